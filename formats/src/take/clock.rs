//! The times of a take's rows: seconds, milliseconds, frames, clock times or SMPTE timecodes.

use crate::error::quote;
use crate::reader::Reader;
use crate::{Error, Result};

/// The rates that timecodes count in, the likeliest first. Live Link Face counts in 60.
const TIMECODE_RATES: [f64; 8] = [60.0, 30.0, 24.0, 25.0, 50.0, 48.0, 120.0, 100.0];
/// The rate of a table that gives only the numbers of its frames.
const FRAME_RATE: f64 = 30.0;
/// Rows that are this many units apart, in a column that names no unit, are timed in milliseconds.
const MIN_MILLISECONDS: f64 = 4.0;
const DAY: f64 = 86_400.0;

/// What the heading of the column of times says of their unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unit {
    Seconds,
    Milliseconds,
    Unnamed,
    Frames,
}

impl Unit {
    /// `None` if the heading is not one of times.
    pub fn of(heading: &str) -> Option<Self> {
        let plain: String =
            heading.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
        let rest = ["timestamp", "timecode", "time", "tc"].iter().find_map(|word| plain.strip_prefix(word));
        match rest.map(|rest| rest.strip_prefix("in").unwrap_or(rest)).unwrap_or(&plain) {
            "s" | "sec" | "secs" | "second" | "seconds" => Some(Self::Seconds),
            "ms" | "millis" | "milliseconds" => Some(Self::Milliseconds),
            "frame" | "frames" | "framenumber" | "frameindex" | "frameid" => Some(Self::Frames),
            "" if rest.is_some() => Some(Self::Unnamed),
            "t" => Some(Self::Unnamed),
            _ => None,
        }
    }
}

/// One row's time, as it is written.
#[derive(Debug, Clone, Copy)]
pub(super) enum Stamp {
    Number(f64),
    /// Seconds since midnight, and for a timecode its frames and whether it is a drop-frame one.
    Clock(f64, Option<(f64, bool)>),
}

impl Stamp {
    pub fn parse(cell: &str, number: impl Fn(&str) -> Option<f64>) -> std::result::Result<Self, String> {
        let parts: Option<Vec<_>> = cell.split([':', ';']).take(5).map(number).collect();
        match parts.as_deref() {
            Some(&[number]) => Ok(Self::Number(number)),
            Some(&[minutes, seconds]) => Ok(Self::Clock(60.0 * minutes + seconds, None)),
            Some(&[hours, minutes, seconds, ref frames @ ..]) if frames.len() <= 1 => {
                let frames = frames.first().map(|&frames| (frames, cell.contains(';')));
                Ok(Self::Clock(3600.0 * hours + 60.0 * minutes + seconds, frames))
            }
            _ => Err(format!("{} is not a time, such as 1.5, 0:01.5 or 00:00:01:30", quote(cell))),
        }
    }
}

/// Each row's time in seconds, from no origin in particular.
pub(super) fn seconds(stamps: &[Stamp], unit: Unit, reader: &mut Reader) -> Result<Vec<f64>> {
    let number = |stamp: &Stamp| if let Stamp::Number(number) = stamp { Some(*number) } else { None };
    if let Some(numbers) = stamps.iter().map(number).collect::<Option<Vec<_>>>() {
        let per_second = match unit {
            Unit::Milliseconds => 1000.0,
            Unit::Frames => {
                reader.warn("", format!("it has frames and no times, and is played at {FRAME_RATE} a second; add a column Time for another rate"));
                FRAME_RATE
            }
            Unit::Unnamed if usual_step(&numbers).is_some_and(|step| step >= MIN_MILLISECONDS) => {
                reader.warn(
                    "",
                    "its times are read as milliseconds; head their column \"Seconds\" if they are not",
                );
                1000.0
            }
            _ => 1.0,
        };
        return Ok(numbers.iter().map(|number| (number - numbers[0]) / per_second).collect());
    }
    let (rate, mut times) = (timecode_rate(stamps, reader)?, Vec::<f64>::new());
    for stamp in stamps {
        let time = match *stamp {
            Stamp::Number(seconds) | Stamp::Clock(seconds, None) => seconds,
            Stamp::Clock(seconds, Some((frames, false))) => seconds + frames / rate,
            Stamp::Clock(seconds, Some((frames, true))) => {
                // The first numbers of each minute but every tenth are skipped, to keep up with 1000/1001 of the rate.
                let minutes = (seconds / 60.0).floor();
                let skipped = rate / 15.0 * (minutes - (minutes / 10.0).floor());
                (seconds * rate + frames - skipped) * 1.001 / rate
            }
        };
        // A take may run past midnight.
        times.push(time + times.last().map_or(0.0, |last| ((last - time) / DAY).round().max(0.0) * DAY));
    }
    Ok(times)
}

/// The median of the steps forward.
pub(super) fn usual_step(times: &[f64]) -> Option<f64> {
    median(times.windows(2).map(|pair| pair[1] - pair[0]))
}

fn median(steps: impl Iterator<Item = f64>) -> Option<f64> {
    let mut steps: Vec<_> = steps.filter(|&step| step > 0.0).collect();
    steps.sort_by(f64::total_cmp);
    steps.get(steps.len().saturating_sub(1) / 2).copied()
}

/// A timecode does not state its rate. It is the one at which the steps into a new second are like all the others.
fn timecode_rate(stamps: &[Stamp], reader: &mut Reader) -> Result<f64> {
    let code = |stamp: &Stamp| {
        if let Stamp::Clock(second, Some((frame, _))) = *stamp { Some([second, frame]) } else { None }
    };
    let codes: Vec<_> = stamps.iter().filter_map(code).collect();
    let highest = codes.iter().map(|[_, frame]| *frame).fold(0.0, f64::max);
    let steps = |seconds: f64| {
        codes
            .windows(2)
            .filter(move |pair| pair[1][0] - pair[0][0] == seconds)
            .map(|pair| pair[1][1] - pair[0][1])
    };
    let usual = median(steps(0.0));
    let fitting = |rate: f64| {
        usual.map_or(0, |usual| steps(1.0).filter(|step| (step + rate - usual).abs() < 0.5).count())
    };
    let possible = TIMECODE_RATES.into_iter().filter(|&rate| rate > highest.floor());
    let too_high = || {
        Error::new(format!("its timecodes count up to frame {highest}, which is more than any usual rate"))
    };
    let rate = possible.rev().max_by_key(|&rate| fitting(rate)).ok_or_else(too_high)?;
    if fitting(rate) == 0 && highest > 0.0 {
        reader.warn(
            "",
            format!("its timecodes do not show their rate, and are read at {rate} frames a second"),
        );
    }
    Ok(rate)
}
