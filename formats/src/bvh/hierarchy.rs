//! The joints, and the channels that each frame gives them.

use myoform_core::clip::Property;
use myoform_core::math::Vec3;
use myoform_core::skeleton::{Node, NodeKind, RotateOrder, Rotation};

use crate::error::quote;
use crate::text::Cursor;
use crate::{Result, limits};

/// What one number of a frame sets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Column {
    pub node: usize,
    pub property: Property,
    pub axis: usize,
}

/// Reads up to the motion. End Sites become nodes too.
pub(super) fn read(cursor: &mut Cursor) -> Result<(Vec<Node>, Vec<Column>)> {
    cursor.skip_space_and_comments();
    cursor.expect("HIERARCHY")?;
    let (mut nodes, mut columns) = (Vec::<Node>::new(), Vec::new());
    let mut open: Option<usize> = None;
    loop {
        cursor.skip_space_and_comments();
        let (name, kind) = if cursor.eat("ROOT") || cursor.eat("JOINT") {
            (name(cursor), NodeKind::Joint)
        } else if open.is_some() && (cursor.eat("End") || cursor.eat("EndSite")) {
            name(cursor);
            (String::new(), NodeKind::EndSite)
        } else if let Some(node) = open {
            if cursor.eat("}") {
                open = nodes[node].parent;
            } else if cursor.eat("OFFSET") {
                for axis in 0..3 {
                    cursor.skip_space();
                    nodes[node].transform.translation[axis] = cursor.number()?;
                }
            } else if cursor.eat("CHANNELS") {
                nodes[node].transform.rotation = channels(cursor, node, &mut columns)?;
            } else {
                let inside = quote(&nodes[node].name);
                return Err(cursor
                    .unexpected(&format!("OFFSET, CHANNELS, JOINT, End Site or \"}}\" inside {inside}")));
            }
            continue;
        } else if nodes.is_empty() {
            return Err(cursor.unexpected("ROOT"));
        } else if cursor.eat("HIERARCHY") {
            continue;
        } else {
            break;
        };
        cursor.expect("{")?;
        limits::check("joints", nodes.len() + 1, limits::NODES).map_err(|cause| cursor.error(cause))?;
        let mut node = Node { kind, ..Node::joint(name, open, Vec3::zeros()) };
        node.transform.rotation = Rotation::Euler { angles: Vec3::zeros(), order: RotateOrder::default() };
        open = Some(nodes.len());
        nodes.push(node);
    }
    Ok((nodes, columns))
}

/// The rest of the line, up to a brace that opens the joint. Any other brace is part of the name.
fn name(cursor: &mut Cursor) -> String {
    let start = cursor.rest();
    loop {
        cursor.until(|byte| byte == b'{');
        let mut ahead = *cursor;
        let in_name = ahead.rest().starts_with('{')
            && ahead.eat("{")
            && ahead.skip_blanks().is_some()
            && !["OFFSET", "CHANNELS", "JOINT", "End", "}", "#"].iter().any(|keyword| ahead.eat(keyword));
        if !in_name {
            return start[..start.len() - cursor.rest().len()].trim().into();
        }
        cursor.advance(1);
    }
}

/// Adds the node's columns, and returns its rotation at rest, which has their order.
fn channels(cursor: &mut Cursor, node: usize, columns: &mut Vec<Column>) -> Result<Rotation> {
    let properties =
        [("position", Property::Translation), ("rotation", Property::Angles), ("scale", Property::Scale)];
    if columns.last().is_some_and(|column| column.node >= node) {
        return Err(cursor.error("CHANNELS must come once in a joint, before its children"));
    }
    cursor.skip_space();
    let first = columns.len();
    for _ in 0..cursor.count("the number of channels")? {
        let mut known =
            properties.iter().flat_map(|&named| [(0, "X"), (1, "Y"), (2, "Z")].map(|axis| (axis, named)));
        let found = known.find(|((_, letter), (name, _))| cursor.eat(&format!("{letter}{name}")));
        let Some(((axis, letter), (name, property))) = found else {
            return Err(cursor.unexpected("a channel such as Xposition or Zrotation"));
        };
        let column = Column { node, property, axis };
        if columns[first..].contains(&column) {
            return Err(cursor.error(format!("the joint lists {letter}{name} twice")));
        }
        columns.push(column);
    }
    // The last listed is applied first. Axes without a channel stay at 0, so they can go anywhere.
    let turned = columns[first..].iter().filter(|column| column.property == Property::Angles);
    let mut axes = [0, 1, 2];
    axes.sort_by_key(|&axis| std::cmp::Reverse(turned.clone().position(|column| column.axis == axis)));
    Ok(Rotation::Euler { angles: Vec3::zeros(), order: RotateOrder::from_axes(axes).unwrap_or_default() })
}
