//! Reads a facial take: a table with a column of times and one for each weight, as Live Link Face and spreadsheets save
//! it. It becomes a scene with a slider for each column, and one clip.

mod clock;
mod table;

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::scene::Scene;

use crate::reader::Reader;
use crate::{Error, Result};
use table::Table;

/// The usual step between rows is taken for one of these rates if it is within `RATE_SLACK` of it, as a fraction.
const RATES: [f64; 10] = [15.0, 24.0, 25.0, 30.0, 48.0, 50.0, 60.0, 90.0, 100.0, 120.0];
const RATE_SLACK: f64 = 0.03;
/// Rows that are slower than the first of these many a second are keys, and faster than the second are no frames.
const FRAME_RATES: std::ops::Range<f64> = 10.0..1000.0;
/// A clock may be set back by this many seconds during a take. More means that the rows are out of order.
const MAX_SETBACK: f64 = 1.0;
/// A longer time without a row is reported. A shorter one is a few dropped frames.
const MIN_GAP: f64 = 0.25;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let text = reader.decode(bytes)?;
    let Table { names, unit, lines, stamps, rows } = Table::read(&text, reader)?;
    let mut times = clock::seconds(&stamps, unit, reader)?;
    let start = times[0];
    times.iter_mut().for_each(|time| *time -= start);
    let kept = in_order(&times, &lines, reader)?;
    let rate = clock::usual_step(&times).map(f64::recip).filter(|rate| FRAME_RATES.contains(rate));
    let rate = rate
        .map(|rate| RATES.into_iter().find(|usual| (rate / usual - 1.0).abs() < RATE_SLACK).unwrap_or(rate));

    let tracked: Vec<_> =
        kept.iter().copied().filter(|&row| rows[row].iter().any(|value| !value.is_nan())).collect();
    let gaps: Vec<_> = tracked.windows(2).filter(|pair| times[pair[1]] - times[pair[0]] > MIN_GAP).collect();
    if let Some(first) = gaps.first().filter(|_| rate.is_some()) {
        let total: f64 = gaps.iter().map(|pair| times[pair[1]] - times[pair[0]]).sum();
        let cause = format!(
            "the face is lost after it, and for {total:.2} s in all; the weights are interpolated there"
        );
        reader.warn(format!("line {}", lines[first[0]]), cause);
    }
    let mut scene = Scene::default();
    let mut clip = Clip { name: reader.stem(), frame_time: rate.map(f64::recip), ..Clip::default() };
    clip.end = kept.last().map_or(0.0, |&row| times[row]);
    for (column, name) in names.into_iter().enumerate() {
        let keys =
            tracked.iter().map(|&row| (times[row], rows[row][column])).filter(|(_, value)| !value.is_nan());
        let (times, values): (_, Vec<_>) = keys.unzip();
        if !values.is_empty() {
            let (target, times) = (Target::Slider(scene.drivers.sliders.len()), Times::Listed(times));
            clip.channels.push(Channel { target, interpolation: Interpolation::Linear, times, values });
            scene.drivers.sliders.push(name);
        }
    }
    if clip.channels.is_empty() {
        return Err(Error::new("it has times, but no weights"));
    }
    scene.clips.push(clip);
    Ok(scene)
}

/// The rows that are later than all before them, and of several at one time the last.
fn in_order(times: &[f64], lines: &[u64], reader: &mut Reader) -> Result<Vec<usize>> {
    let (mut kept, mut dropped) = (Vec::<usize>::new(), Vec::new());
    for (row, &time) in times.iter().enumerate() {
        match kept.last().map_or(1.0, |&last| time - times[last]) {
            0.0 => dropped.extend(kept.splice(kept.len() - 1.., [row])),
            0.0.. => kept.push(row),
            step if step >= -MAX_SETBACK && row > 1 => dropped.push(row),
            step => {
                let cause =
                    format!("its time is {:.3} s before an earlier row's; sort the rows by time", -step);
                return Err(Error::at(format!("line {}", lines[row]), cause));
            }
        }
    }
    if let Some(&first) = dropped.first() {
        let cause = format!(
            "this and other rows, {} in all, repeat a time or go back, and are left out",
            dropped.len()
        );
        reader.warn(format!("line {}", lines[first]), cause);
    }
    Ok(kept)
}
