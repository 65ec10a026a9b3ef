//! The hook's one deadline of 2 s, and how work is held to it even if it hangs or crashes.
//!
//! Each step stops early enough for the next to use its work. So a table that was seen before
//! reading ran out of time can still be denied. A large dbt project lengthens all the steps alike.

pub mod abort;
mod supervisor;

use std::time::Duration;

pub use supervisor::{Failure, Work, supervise};

pub const READ_BY: Duration = Duration::from_millis(1_300);
pub const CATALOG_BY: Duration = Duration::from_millis(1_600);
pub const DECIDE_BY: Duration = Duration::from_millis(1_800);
pub const RECORD_BY: Duration = Duration::from_millis(1_950);
pub const ANSWER_BY: Duration = Duration::from_millis(2_000);
