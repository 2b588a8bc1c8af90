//! The exchange with the driver.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

/// Nanoseconds per call, over one call for each of `inputs`.
pub fn time<T>(inputs: &[T], call: impl FnMut(&T) -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    inputs.iter().try_for_each(call)?;
    Ok(start.elapsed().as_secs_f64() * 1e9 / inputs.len() as f64)
}

/// Prints `facts`, then runs each pass that the driver names.
pub fn serve(facts: &serde_json::Value, mut pass: impl FnMut(&str) -> Result<f64>) -> Result<()> {
    println!("{facts}");
    for name in std::io::stdin().lines() {
        println!("{}", pass(&name?)?);
    }
    Ok(())
}

/// Leaves an array for the driver, as bare numbers.
pub fn save<T: bytemuck::Pod>(folder: &Path, name: &str, values: &[T]) -> Result<()> {
    Ok(std::fs::write(folder.join(name), bytemuck::cast_slice(values))?)
}
