//! Deadlines, and lengths of time as people write them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use jiff::{Span, SpanRelativeTo};

/// The time since a piece of work began. A test can give a clock that is stopped, or is late already.
#[derive(Clone)]
pub struct Clock {
    elapsed: Arc<dyn Fn() -> Duration + Send + Sync>,
    /// How long each of its deadlines is, as a percentage of what was set.
    percent: Arc<AtomicU64>,
}

/// A reading of a [`Clock`] by which work must end.
#[derive(Clone)]
pub struct Deadline {
    clock: Clock,
    at: Duration,
}

impl Clock {
    pub fn start() -> Self {
        let started = Instant::now();
        Self::reading(move || started.elapsed())
    }

    pub fn reading(elapsed: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self { elapsed: Arc::new(elapsed), percent: Arc::new(100.into()) }
    }

    pub fn deadline(&self, at: Duration) -> Deadline {
        Deadline { clock: self.clone(), at }
    }
}

impl Deadline {
    pub fn left(&self) -> Duration {
        let percent = u32::try_from(self.clock.percent.load(Ordering::Relaxed)).unwrap_or(u32::MAX);
        (self.at.saturating_mul(percent) / 100).saturating_sub((self.clock.elapsed)())
    }

    /// Lengthens all the clock's deadlines alike, so that each later step keeps its share.
    pub fn lengthen_to(&self, percent: u64) {
        self.clock.percent.fetch_max(percent, Ordering::Relaxed);
    }

    pub fn has_passed(&self) -> bool {
        self.left().is_zero()
    }

    /// For a wait that only the system's clock can end, such as one for a server.
    pub fn instant(&self) -> Instant {
        Instant::now() + self.left()
    }
}

/// Reads `90s`, `15m`, `2h`, `1d` and the like. Months and years have no fixed length.
pub fn length(text: &str) -> Option<Duration> {
    let span: Span = text.trim().parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}
