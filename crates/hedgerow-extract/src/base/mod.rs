//! What every reader works with. Nothing here knows a language, a program or a tool.

mod arguments;
mod context;
mod glob;
mod invocation;
mod not_known;
pub(crate) mod paths;
mod text;
mod walker;

pub(crate) use hedgerow_model::HOLE;
pub(crate) use hedgerow_model::text::listed;

pub(crate) use self::arguments::*;
pub use self::context::ExtractContext;
pub(crate) use self::glob::*;
pub(crate) use self::invocation::*;
pub(crate) use self::not_known::*;
pub(crate) use self::text::*;
pub(crate) use self::walker::change::*;
pub(crate) use self::walker::stream::*;
pub(crate) use self::walker::*;
