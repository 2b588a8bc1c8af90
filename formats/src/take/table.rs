//! The cells of a take.

use std::collections::HashSet;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::clock::{Stamp, Unit};
use crate::error::quote;
use crate::reader::Reader;
use crate::text::explain_number;
use crate::{Error, Result, limits};

/// Live Link Face's count of the weights in a row. It is 0, and the row ends, while the face is lost.
const COUNT: &str = "blendshapecount";

/// It has at least one row.
pub(super) struct Table {
    /// The headings of the columns of weights.
    pub names: Vec<String>,
    pub unit: Unit,
    /// For each row: its line, its time, and a weight for each of `names`, which is NaN where the cell is empty.
    pub lines: Vec<u64>,
    pub stamps: Vec<Stamp>,
    pub rows: Vec<Vec<f32>>,
}

impl Table {
    pub fn read(text: &str, reader: &mut Reader) -> Result<Self> {
        // Spreadsheets separate by semicolons where the decimal mark is a comma, and may say so in a line of its own.
        let is_note = |line: &str| line.starts_with('#') || line.starts_with("sep=");
        let heading = text
            .split(['\n', '\r'])
            .find(|line| !line.trim().is_empty() && !is_note(line))
            .unwrap_or_default();
        let separator =
            [b'\t', b';', b','].into_iter().max_by_key(|&own| heading.matches(char::from(own)).count());
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator.unwrap_or(b',')).has_headers(false).flexible(true).trim(Trim::All);
        let records =
            builder.from_reader(text.as_bytes()).into_records().map(|record| record.map_err(Error::new));
        let is_blank = |own: &StringRecord| {
            own.iter().all(|cell| cell.trim_matches(['\0', '\x1A']).is_empty())
                || is_note(&own[0]) && !is_spreadsheet_error(&own[0])
        };
        let mut records = records.filter(|record| !record.as_ref().is_ok_and(is_blank)).peekable();

        let headings = records.next().ok_or_else(|| Error::new("it has no rows"))??;
        let (clock, unit, columns) =
            columns(&headings).map_err(|cause| Error::at(place(&headings), cause))?;
        let names = columns.iter().map(|&column| headings[column].into()).collect();
        let mut table = Self { names, unit, lines: Vec::new(), stamps: Vec::new(), rows: Vec::new() };
        let count = headings.iter().position(|heading| heading.eq_ignore_ascii_case(COUNT));
        // For each column, its first cell that is no number.
        let mut faults: Vec<Option<Error>> = columns.iter().map(|_| None).collect();
        while let Some(record) = records.next() {
            let record = record?;
            let is_lost = count.and_then(|count| record.get(count)) == Some("0");
            let length =
                (0..record.len()).rfind(|&column| !record[column].is_empty()).map_or(0, |last| last + 1);
            if length > headings.len() || !is_lost && record.len() <= columns[columns.len() - 1].max(clock) {
                let cause = format!("it has {} cells, and the heading has {}", record.len(), headings.len());
                if length > headings.len() || records.peek().is_some() {
                    return Err(Error::at(place(&record), cause));
                }
                reader.warn(
                    place(&record),
                    format!("{cause}; the take was cut off there, and the row is left out"),
                );
                break;
            }
            let at = |column: usize| format!("{}, column {}", place(&record), quote(&headings[column]));
            let stamp = Stamp::parse(record.get(clock).unwrap_or_default(), number);
            table.stamps.push(stamp.map_err(|cause| Error::at(at(clock), cause))?);
            limits::check("rows", table.stamps.len(), limits::FRAMES)
                .map_err(|cause| Error::at(place(&record), cause))?;
            // A key has its time beside its value, and this row holds it once more.
            reader.budget.spend::<[f32; 4]>(columns.len(), "")?;
            let weight =
                |&column: &usize| match record.get(column).filter(|cell| !is_lost && !cell.is_empty()) {
                    None => Ok(f32::NAN),
                    Some(cell) => {
                        let percent = cell
                            .strip_suffix('%')
                            .and_then(|cell| number(cell.trim_end()))
                            .map(|own| own / 100.0);
                        let weight = number(cell).or(percent).map(|weight| weight as f32);
                        weight.ok_or_else(|| Error::at(at(column), explain_number(cell)))
                    }
                };
            let or_gap = |(found, fault): (Result<f32>, &mut Option<Error>)| {
                found.map_err(|error| fault.get_or_insert(error)).unwrap_or(f32::NAN)
            };
            table.rows.push(columns.iter().map(weight).zip(&mut faults).map(or_gap).collect());
            table.lines.push(line(&record));
        }
        if table.rows.is_empty() {
            return Err(Error::new("it has no rows below its heading"));
        }
        table.drop_remarks(faults, reader).map(|()| table)
    }

    /// Leaves out each column that has text and no number. Text among numbers is an error.
    fn drop_remarks(&mut self, faults: Vec<Option<Error>>, reader: &mut Reader) -> Result<()> {
        let is_kept = Vec::from_iter(faults.iter().map(Option::is_none));
        let has_weights = is_kept.contains(&true);
        for (column, fault) in faults.into_iter().enumerate().filter_map(|(at, own)| Some((at, own?))) {
            if !has_weights || self.rows.iter().any(|row| !row[column].is_nan()) {
                return Err(fault);
            }
            reader
                .warn(format!("column {}", quote(&self.names[column])), "it has no numbers, and is left out");
        }
        fn retain<T>(cells: &mut Vec<T>, is_kept: &[bool]) {
            let mut flags = is_kept.iter();
            cells.retain(|_| flags.next() == Some(&true));
        }
        retain(&mut self.names, &is_kept);
        self.rows.iter_mut().for_each(|row| retain(row, &is_kept));
        Ok(())
    }
}

/// Such as `#DIV/0!`, which starts as a comment does.
fn is_spreadsheet_error(cell: &str) -> bool {
    cell == "#N/A" || cell.ends_with(['!', '?']) && !cell.contains(' ')
}

/// The column of the times, their unit, and the columns of the weights, of which there is at least one.
fn columns(headings: &StringRecord) -> std::result::Result<(usize, Unit, Vec<usize>), String> {
    let clocks =
        headings.iter().enumerate().filter_map(|(column, heading)| Some((Unit::of(heading)?, column)));
    let (unit, clock) = clocks.min().ok_or("no column is headed Time, Timecode, Seconds or Frame")?;
    // A column without a heading holds the row numbers that some programs add.
    let is_weight =
        |own: &str| !own.is_empty() && !own.eq_ignore_ascii_case(COUNT) && Unit::of(own).is_none();
    let (columns, mut seen) =
        (Vec::from_iter((0..headings.len()).filter(|&own| is_weight(&headings[own]))), HashSet::new());
    limits::check("columns", columns.len(), limits::COLUMNS)?;
    match columns.iter().find(|&&column| !seen.insert(&headings[column])) {
        Some(&column) => Err(format!("two columns are headed {}", quote(&headings[column]))),
        None if columns.is_empty() => Err("it has no column of weights".into()),
        None => Ok((clock, unit, columns)),
    }
}

/// Within one cell a comma can only be a decimal mark.
fn number(cell: &str) -> Option<f64> {
    let number =
        fast_float2::parse::<f64, _>(cell).or_else(|_| fast_float2::parse(cell.replace(',', "."))).ok();
    number.filter(|number| number.abs() <= f64::from(f32::MAX))
}

fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

fn place(record: &StringRecord) -> String {
    format!("line {}", line(record))
}
