//! Lengths of time: our own limits, and those that people write.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// The time for work of our own, as opposed to a wait for a server.
///
/// An unoptimised build gets seven times as long, so that a test's verdict does not depend on the
/// machine's load. The hook then still answers before its host gives up.
pub const fn for_work(milliseconds: u64) -> Duration {
    Duration::from_millis(if cfg!(debug_assertions) { 7 * milliseconds } else { milliseconds })
}

/// Reads `90s`, `15m`, `2h`, `1d` and the like. Months and years have no fixed length.
pub fn length(text: &str) -> Option<Duration> {
    let span: Span = text.trim().parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}
