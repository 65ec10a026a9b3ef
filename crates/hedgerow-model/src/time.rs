//! Time limits that mean the same in every build.

use std::time::Duration;

/// The time for work of our own, as opposed to a wait for a server.
///
/// An unoptimised build gets seven times as long, so that a test's verdict does not depend on the
/// machine's load. The hook then still answers before its host gives up.
pub const fn for_work(milliseconds: u64) -> Duration {
    Duration::from_millis(if cfg!(debug_assertions) { 7 * milliseconds } else { milliseconds })
}
