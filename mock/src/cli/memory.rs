//! Returns freed memory to the operating system.
//!
//! mimalloc reuses freed memory only within a size class, and purges it after a delay of seconds. When the request size
//! changes, the memory of the evicted journal records would therefore stay resident.

use std::ffi::c_long;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The number of request bytes between two reads of the resident set size (RSS).
const CHECK_INTERVAL_BYTES: usize = 4 << 20;
/// The default is one huge page, which a single live block keeps resident.
const MIN_PURGE_KB: c_long = 64;
const MAX_GROWTH_BYTES: usize = 12 << 20;
/// Growth up to this multiple of the latest request's size is likely to be reused, and is not purged.
const SPARE_REQUEST_COUNT: usize = 4;

/// Purges freed memory when RSS grows. With constant RSS, the only cost is one read of `/proc/self/status` per
/// [`CHECK_INTERVAL_BYTES`].
pub(super) struct MemoryTrimmer {
    unchecked_bytes: AtomicUsize,
    /// The minimum RSS since the last purge.
    min_rss_bytes: AtomicUsize,
}

impl MemoryTrimmer {
    /// Creates a trimmer, and sets mimalloc's minimum purge size.
    pub fn new() -> Self {
        mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, MIN_PURGE_KB);
        Self { unchecked_bytes: AtomicUsize::new(0), min_rss_bytes: AtomicUsize::new(0) }
    }

    /// Counts `request_bytes`, and purges freed memory if RSS has grown.
    pub fn record_request(&self, request_bytes: usize) {
        if self.unchecked_bytes.fetch_add(request_bytes, Relaxed) + request_bytes < CHECK_INTERVAL_BYTES {
            return;
        }
        self.unchecked_bytes.store(0, Relaxed);
        let Some(rss_bytes) = read_rss_bytes() else {
            return;
        };
        if rss_bytes
            > self.min_rss_bytes.fetch_min(rss_bytes, Relaxed)
                + MAX_GROWTH_BYTES.max(SPARE_REQUEST_COUNT * request_bytes)
        {
            mimalloc::collect(true);
            self.min_rss_bytes.store(read_rss_bytes().unwrap_or(rss_bytes), Relaxed);
        }
    }
}

/// Returns `None` on systems other than Linux.
fn read_rss_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: usize = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}

/// Disables transparent huge pages, which would make the unused parts of connection buffers resident. Child processes
/// inherit the setting.
pub(super) fn disable_huge_pages() {
    // A failure only increases memory usage.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
