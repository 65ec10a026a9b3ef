//! Finds a catalog's gaps, and repairs each only after a person's yes.

mod detectors;
pub mod drivers;
mod finding;
pub mod mend;
mod profile;
mod scan;
pub mod tools;
mod trace;
pub mod via_mcp;
mod whose;

pub use detectors::{Detector, Kind};
pub use finding::{Factor, Finding, Severity};
pub use mend::fixed_ids;
pub use profile::{Measure, Profile};
pub use scan::{
    Baseline, Changes, Counts, Coverage, Extent, Filter, Findings, Fixed, Goal, History, Point,
    Queued, SCAN_VERSION, Scan, Steward, StewardError, Timed,
};
pub use trace::Span;
