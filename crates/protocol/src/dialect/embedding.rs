//! Deterministic pseudo-random embeddings, derived from a hash of the text.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::json::{Error, Reader, Result};

const MAX_INPUT_COUNT: usize = 2048;
const MAX_DIMENSION_COUNT: usize = 4096;

/// Returns a unit vector with `dimensions` components.
pub fn compute_embedding(text: &str, dimensions: usize) -> Vec<f32> {
    let digest = xxh3_64(text.as_bytes()).to_le_bytes();
    let compute_component = |axis| f64::from(xxh3_64_with_seed(&digest, axis) as i32) + 0.5;
    let vector: Vec<f64> = (0..dimensions as u64).map(compute_component).collect();
    let norm = vector.iter().map(|component| component * component).sum::<f64>().sqrt();
    vector.iter().map(|component| (component / norm) as f32).collect()
}

/// Reads a dimension count, and checks its range.
pub fn read_dimensions(reader: &mut Reader) -> Result<usize> {
    match reader.read_u64()? as usize {
        dimensions @ 1..=MAX_DIMENSION_COUNT => Ok(dimensions),
        _ => Err(Error::from_schema_violation(format_args!("expected 1 to {MAX_DIMENSION_COUNT}"))),
    }
}

/// Checks the number of inputs in one request.
pub fn validate_input_count(input_count: usize) -> Result {
    match input_count {
        1..=MAX_INPUT_COUNT => Ok(()),
        _ => {
            Err(Error::from_schema_violation(format_args!("expected 1 to {MAX_INPUT_COUNT} inputs, not {input_count}")))
        }
    }
}
