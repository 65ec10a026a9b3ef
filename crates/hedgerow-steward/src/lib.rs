//! Finds a catalog's gaps, and repairs each only after a person's yes.

mod finding;
pub mod mend;
mod profile;
mod scan;

pub use finding::{Factor, Finding, Kind, Severity};
pub use mend::fixed_ids;
pub use profile::{Measure, Profile};
pub use scan::{
    Baseline, Changes, Counts, Coverage, Filter, Fixed, Goal, SCAN_VERSION, Scan, Steward,
    StewardError, Timed,
};
