//! Names in the Facial Action Coding System, in which `AU6_12` and `AU6+12` are action units 6 and 12 together.

use std::collections::BTreeSet;

/// The units of the face's muscles are numbered up to this. A larger number is a percentage.
const LAST_UNIT: u16 = 46;
/// These after a unit's name show that it has in-betweens, among which 25 could be one.
const OTHER_QUARTERS: [u16; 2] = [50, 75];

/// The number and the side of `12`, `06` or `12L`.
fn number(token: &str) -> Option<(u16, &str)> {
    let digits = token.trim_end_matches(['L', 'R']);
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
    Some((digits.parse().ok().filter(|_| is_plain)?, &token[digits.len()..]))
}

/// The number and the side of `AU12`.
fn unit(token: &str) -> Option<(u16, &str)> {
    number(token.strip_prefix("AU").or(token.strip_prefix("au"))?)
}

/// Whether a name starts with an action unit.
pub(super) fn is_coded(name: &str) -> bool {
    name.split(['_', '+']).next().and_then(unit).is_some()
}

/// The name with each unit written as its slider has it, such as `AU6_AU12`, or `None` if that changes nothing.
/// The error is a question that gives both readings.
pub(super) fn spelt_out(
    name: &str,
    known: &BTreeSet<&str>,
    declared: &[&str],
    is_listed: impl Fn(&str) -> bool,
) -> Result<Option<String>, String> {
    let is_in_between = name.rsplit_once('_').is_some_and(|(slider, _)| declared.contains(&slider));
    if is_in_between || !name.split(['_', '+']).any(|token| unit(token).is_some()) {
        return Ok(None);
    }
    let heads = || known.iter().filter_map(|slider| slider.split('_').next());
    let (mut tokens, mut last_unit) = (Vec::new(), None);
    for token in name.split(['_', '+']) {
        let token = match (number(token), last_unit) {
            (Some(wanted @ (number, _)), Some(before)) => {
                let so_far = tokens.join("_");
                let has_in_betweens = OTHER_QUARTERS.iter().any(|at| is_listed(&format!("{so_far}_{at}")));
                let is_usual_percentage = number % 25 == 0 && has_in_betweens && !name.contains('+');
                match heads().find(|head| unit(head) == Some(wanted)) {
                    Some(head) if !is_usual_percentage => head,
                    None if number > LAST_UNIT || is_usual_percentage => token,
                    found => {
                        let lacking = if found.is_some() { "" } else { ", which has no shape" };
                        return Err(format!(
                            "is it a combo of {before} and AU{token}{lacking}, or {so_far:?} at {number}%? Write \
                             {so_far}_AU{token} for the combo, or declare {so_far:?} as a slider for the in-between."
                        ));
                    }
                }
            }
            _ => token,
        };
        last_unit = if unit(token).is_some() { Some(token) } else { last_unit.filter(|_| token.len() == 1) };
        tokens.push(token);
    }
    Ok(Some(tokens.join("_")).filter(|whole| whole != name))
}
