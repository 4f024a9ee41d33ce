//! Finds the end of a JSON string, 64 bytes at a time.
//!
//! Agent requests consist mostly of source code in strings, with an escape every few dozen bytes, so a search that
//! stops at each backslash is dominated by branch mispredictions. This module resolves escapes with bit masks, and
//! validates only the uncommon ones individually.

use wide::u8x16;

use super::{Error, Result};

const BLOCK_BYTES: usize = 64;
const ODD_BITS: u64 = 0xAAAA_AAAA_AAAA_AAAA;

/// The result of scanning a string.
pub struct StringEnd {
    /// The offset of the closing quote.
    pub quote_offset: usize,
    /// Whether the string contains an escape sequence.
    pub has_escapes: bool,
}

/// Validates the string whose contents begin at the offset `start`, and returns its end.
#[inline(always)]
pub fn find_end(bytes: &[u8], start: usize) -> Result<StringEnd> {
    // Fast path for keys and other strings shorter than 16 bytes.
    if let Some(&lane) = bytes[start..].first_chunk() {
        let lane = u8x16::from_array(lane);
        let special_bytes =
            lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\')) | match_control_bytes(lane);
        let first_special = start + special_bytes.to_bitmask().trailing_zeros() as usize;
        if special_bytes.any() && bytes[first_special] == b'"' {
            return Ok(StringEnd { quote_offset: first_special, has_escapes: false });
        }
    }
    find_end_by_blocks(bytes, start)
}

#[inline(always)]
fn match_control_bytes(lane: u8x16) -> u8x16 {
    lane.min(u8x16::splat(0x1f)).simd_eq(lane)
}

fn find_end_by_blocks(bytes: &[u8], start: usize) -> Result<StringEnd> {
    let mut first_is_escaped = 0;
    let mut all_escaped = 0;
    for offset in (start..bytes.len()).step_by(BLOCK_BYTES) {
        let masks = match bytes[offset..].first_chunk() {
            Some(block) => Masks::from_block(block),
            None => Masks::from_partial_block(&bytes[offset..]),
        };
        let escaped = find_escaped_bytes(masks.backslash, &mut first_is_escaped);
        let closing_quotes = masks.quote & !escaped;
        let string_mask = closing_quotes.wrapping_sub(1) & !closing_quotes;
        let common = masks.quote | masks.backslash | masks.n_or_t;
        let uncommon = (masks.control | escaped & !common) & string_mask;
        if uncommon != 0 {
            validate_uncommon_bytes(bytes, offset, uncommon)?;
        }
        all_escaped |= escaped & string_mask;
        if closing_quotes != 0 {
            return Ok(StringEnd {
                quote_offset: offset + closing_quotes.trailing_zeros() as usize,
                has_escapes: all_escaped != 0,
            });
        }
    }
    Err(Error::from_syntax("unterminated string", start - 1))
}

/// Bit masks of character classes, with one bit per byte of a block.
#[derive(Default)]
struct Masks {
    quote: u64,
    backslash: u64,
    control: u64,
    n_or_t: u64,
}

impl Masks {
    #[inline(always)]
    fn from_block(block: &[u8; BLOCK_BYTES]) -> Self {
        let mut masks = Self::default();
        for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
            let lane = u8x16::from_array(*lane);
            let match_byte = |byte| lane.simd_eq(u8x16::splat(byte));
            let to_block_mask = |matches: u8x16| u64::from(matches.to_bitmask()) << (16 * index);
            masks.quote |= to_block_mask(match_byte(b'"'));
            masks.backslash |= to_block_mask(match_byte(b'\\'));
            masks.control |= to_block_mask(match_control_bytes(lane));
            masks.n_or_t |= to_block_mask(match_byte(b'n') | match_byte(b't'));
        }
        masks
    }

    #[inline(never)]
    fn from_partial_block(tail: &[u8]) -> Self {
        // `\n` is a valid escape, so the padding never causes an error.
        let mut block = [b'n'; BLOCK_BYTES];
        block[..tail.len()].copy_from_slice(tail);
        Self::from_block(&block)
    }
}

/// Returns the mask of the bytes that follow an odd-length run of backslashes. As in simdjson, subtracting a run from
/// an alternating bit pattern leaves the run's parity in the next bit.
#[inline(always)]
fn find_escaped_bytes(backslash: u64, first_is_escaped: &mut u64) -> u64 {
    let escape_starts = backslash & !*first_is_escaped;
    let parity = (escape_starts << 1 | ODD_BITS).wrapping_sub(escape_starts) ^ ODD_BITS;
    let escaped = parity ^ (backslash | *first_is_escaped);
    *first_is_escaped = (parity & backslash) >> 63;
    escaped
}

/// Validates the control characters and uncommon escapes that `uncommon` marks in the block at `block_offset`.
#[inline(never)]
fn validate_uncommon_bytes(bytes: &[u8], block_offset: usize, mut uncommon: u64) -> Result {
    while uncommon != 0 {
        let offset = block_offset + uncommon.trailing_zeros() as usize;
        uncommon &= uncommon - 1;
        match bytes[offset..] {
            [b'r' | b'/' | b'b' | b'f', ..] => {}
            [b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => {}
            [0..0x20, ..] => return Err(Error::from_syntax("control character in a string", offset)),
            _ => return Err(Error::from_syntax("invalid escape", offset - 1)),
        }
    }
    Ok(())
}
