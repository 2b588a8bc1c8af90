//! The hierarchy, the rest transforms and the list of IK handles.

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Node, RotateOrder, Rotation, Skeleton};

use crate::error::quote;
use crate::reader::Reader;
use crate::text::Cursor;
use crate::{Result, limits};

pub(super) fn read_hierarchy(bytes: &[u8], reader: &mut Reader) -> Result<Vec<Node>> {
    let text = reader.decode(bytes)?;
    let mut cursor = Cursor::new(&text);
    let parents = integers(&mut cursor)?;
    if parents.is_empty() || cursor.skip_space().is_some() {
        return Err(cursor.unexpected("the parent of a joint"));
    }
    let nodes = parents.iter().map(|&(parent, place)| match parent {
        -1 => Ok(Node::default()),
        _ => Ok(Node { parent: Some(joint(parent, place, parents.len())?), ..Node::default() }),
    });
    let nodes: Vec<_> = nodes.collect::<Result<_>>()?;
    // Checked here, so that the error for a cycle names the hierarchy's file.
    Skeleton::new(&nodes)?;
    Ok(nodes)
}

pub(super) fn read_handles(mut cursor: Cursor, joint_count: usize) -> Result<Vec<usize>> {
    integers(&mut cursor)?.into_iter().map(|(index, place)| joint(index, place, joint_count)).collect()
}

fn joint(index: i64, place: Cursor, count: usize) -> Result<usize> {
    let index_in_range = usize::try_from(index).ok().filter(|&index| index < count);
    index_in_range.ok_or_else(|| {
        place.error(format!("joint {index} does not exist; there are {count}, counted from 0"))
    })
}

/// Whole numbers and inclusive ranges `a:b`, between spaces or commas, up to the next key.
fn integers<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<(i64, Cursor<'a>)>> {
    let mut integers = Vec::new();
    while cursor.skip_space_and_comments().is_some_and(|next| next != b'*') {
        if cursor.eat(",") {
            continue;
        }
        let entry = cursor.word_before(b",#");
        let (first, last) = entry.split_once(':').unwrap_or((entry, entry));
        let whole =
            |text: &str| text.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|n| n as i64);
        let Some((first, last)) = whole(first).zip(whole(last)).filter(|(first, last)| first <= last) else {
            return Err(
                cursor.error(format!("{} is neither a whole number nor a rising range a:b", quote(entry)))
            );
        };
        let count = (last.abs_diff(first) as usize).saturating_add(integers.len() + 1);
        limits::check("joints", count, limits::NODES).map_err(|cause| cursor.error(cause))?;
        integers.extend((first..=last).map(|integer| (integer, *cursor)));
    }
    Ok(integers)
}

/// Four blocks: translations, rest angles, joint orients and, optionally, rotate orders.
pub(super) fn read_rest(bytes: &[u8], reader: &mut Reader, nodes: &mut [Node]) -> Result<()> {
    let text = reader.decode(bytes)?;
    let mut cursor = Cursor::new(&text);
    let count = nodes.len();
    let mut numbers = Vec::new();
    while cursor.skip_space_and_comments().is_some_and(|next| !matches!(next, b'x'..=b'z' | b'X'..=b'Z')) {
        numbers.push(cursor.number()?);
    }
    if numbers.len() != 9 * count {
        let cause = format!(
            "there are {} numbers, but the {count} joints of the hierarchy need 9 each",
            numbers.len()
        );
        return Err(cursor.error(cause));
    }
    let mut orders = Vec::new();
    while cursor.skip_space_and_comments().is_some() {
        let word = cursor.word();
        let axes = word.to_ascii_lowercase().into_bytes().try_into().ok();
        let order = axes.and_then(|axes: [u8; 3]| {
            RotateOrder::from_axes(axes.map(|axis| axis.wrapping_sub(b'x').into()))
        });
        orders.push(
            order
                .ok_or_else(|| cursor.error(format!("{} is not a rotate order such as xyz", quote(word))))?,
        );
    }
    if ![0, count].contains(&orders.len()) {
        return Err(cursor.error(format!("there are {} rotate orders for {count} joints", orders.len())));
    }
    for (index, node) in nodes.iter_mut().enumerate() {
        let vector = |block: usize| Vec3::from_column_slice(&numbers[3 * (block * count + index)..][..3]);
        let euler = |block, order| Rotation::Euler { angles: vector(block).map(f64::to_radians), order };
        node.transform.translation = vector(0);
        node.transform.rotation = euler(1, orders.get(index).copied().unwrap_or_default());
        node.pre_rotation = euler(2, RotateOrder::Xyz).quaternion();
    }
    Ok(())
}
