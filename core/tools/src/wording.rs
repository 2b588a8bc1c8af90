//! Pieces of messages.

/// The first `max` items, and how many more there are.
pub fn listed(mut items: Vec<String>, max: usize) -> String {
    if items.len() > max {
        let rest = format!("and {} more", items.len() - max);
        items.splice(max.., [rest]);
    }
    items.join(", ")
}
