//! Serves requests from a tape.

mod barrier;
mod miss;
mod nearest;
mod player;
mod progress;
mod template;

pub(crate) use barrier::{MISS_SIGNAL, ReplayBarrier};
pub use miss::Miss;
pub use player::{Player, ReplayOptions};
pub(crate) use progress::{ReplayProgress, UnusedEntry};
