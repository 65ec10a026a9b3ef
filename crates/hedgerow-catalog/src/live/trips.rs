//! How many round trips in sequence a call has made, and how many it may make.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Clones share the count.
#[derive(Clone, Default)]
pub(crate) struct RequestCount {
    made: Arc<AtomicUsize>,
    ran_out: Arc<AtomicBool>,
    /// Only optional work has a limit.
    pub most: Option<usize>,
}

impl RequestCount {
    /// Whether work that is of no use with fewer than `needed` more can begin.
    pub(super) fn afford(&self, needed: usize) -> bool {
        let fits = self.most.is_none_or(|most| self.made.load(Relaxed) + needed <= most);
        self.ran_out.fetch_or(!fits, Relaxed);
        fits
    }

    pub(super) fn count_one(&self) {
        self.made.fetch_add(1, Relaxed);
    }

    pub(crate) fn ran_out(&self) -> bool {
        self.ran_out.load(Relaxed)
    }
}
