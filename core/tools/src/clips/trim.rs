//! Cuts a clip, and starts it at zero. Its keys stay as they are.

use myoform_core::clip::{Clip, Interpolation, Times};
use myoform_core::error::{Error, Result};

/// Keeps the frames from `first` to `last`, or all.
pub(super) fn trim(clip: &mut Clip, frames: Option<[usize; 2]>) -> Result<()> {
    let count = clip.frame_count();
    let [first, last] = frames.unwrap_or([0, count - 1]);
    if first > last || last >= count {
        return Err(Error::new(
            format!("frames {first} to {last}"),
            format!("the clip has {count}, counted from 0"),
        ));
    }
    let start = clip.time_of_frame(first);
    let end = if last + 1 == count { clip.end.max(start) } else { clip.time_of_frame(last) };
    for channel in &mut clip.channels {
        let kept = match &mut channel.times {
            Times::Frames(keys) => {
                let kept = first.min(*keys - 1)..(last + 1).min(*keys);
                *keys = kept.len();
                kept
            }
            Times::Listed(times) => {
                // The keys on either side still shape the curve.
                let from = times.partition_point(|&time| time as f32 <= start as f32).saturating_sub(1);
                let to =
                    times.partition_point(|&time| (time as f32) < end as f32).clamp(from, times.len() - 1);
                let from_start = |&time: &f64| if time as f32 == start as f32 { 0.0 } else { time - start };
                *times = times[from..=to].iter().map(from_start).collect();
                from..to + 1
            }
        };
        let width =
            channel.target.width() * if channel.interpolation == Interpolation::Cubic { 3 } else { 1 };
        channel.values = channel.values[kept.start * width..kept.end * width].to_vec();
    }
    (clip.start, clip.end) = (0.0, end - start);
    Ok(())
}
