//! Deadlines, and lengths of time as people write them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{Span, SpanRelativeTo};

/// The time since a piece of work began. A test can give a clock that is stopped, or is late already.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Duration + Send + Sync>);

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
        Self(Arc::new(elapsed))
    }

    pub fn deadline(&self, at: Duration) -> Deadline {
        Deadline { clock: self.clone(), at }
    }
}

impl Deadline {
    pub fn left(&self) -> Duration {
        self.at.saturating_sub((self.clock.0)())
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
