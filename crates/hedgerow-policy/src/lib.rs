//! The policy format, the built-in rules and the engine. Nothing here does I/O or reads a clock.
//!
//! [`Policy::parse`] checks a policy file and compiles its rules. [`Policy::decide`] then turns an
//! action and its evidence into a decision: it splits the call into subjects (each asset, each part
//! that could not be read, each act of tampering) and tries every rule on each.

mod agreement;
mod builtin;
mod claim;
mod condition;
mod engine;
mod error;

mod facts;
mod field;
mod format;
mod load;
mod name_pattern;
mod policy;
mod reach;

mod sensitive;
mod spelling;
mod template;
mod unjudged;

pub use agreement::{Agreement, may_ask_once};
pub use engine::{BEFORE_A_CALL, DecisionContext};
pub use error::{Place, PolicyError};
pub use field::field_reference;
pub use format::{At, ClaimFile, UnknownReads, WriteBack, json_schema};
pub use name_pattern::NamePattern;
pub use policy::Policy;
pub use policy::exception::{Exception, ExceptionScope, may_be_excepted};
pub use policy::rule::Rule;
pub use sensitive::USUAL_TAGS;
pub use spelling::is_environment;
pub use unjudged::{Obstacle, decide_without_policy, unjudged};
