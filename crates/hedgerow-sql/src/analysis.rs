//! What reading a script yields.

use std::collections::BTreeSet;
use std::ops::Range;

use hedgerow_model::{Confidence, Intent, Target};

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub references: Vec<Reference>,
    pub unreadable: Vec<Gap>,
}

#[derive(Clone, Debug)]
pub struct Reference {
    /// Completed from the session.
    pub target: Target,
    /// Lower-cased, unquoted and dot-joined, qualified as in the SQL.
    pub written: String,
    pub intent: Intent,
    pub confidence: Confidence,
    /// A temporary table, a local one, or a system view of no named database: nobody's asset.
    pub private: bool,
    /// The byte offset of the name.
    pub offset: usize,
    /// The bytes of the statement that holds it.
    pub statement: Range<usize>,
}

/// SQL whose tables cannot all be told.
#[derive(Clone, Debug)]
pub struct Gap {
    /// A clause that quotes no query text.
    pub cause: String,
    pub statement: Range<usize>,
}

/// Table names as written, sorted, private ones included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tables {
    /// Read and never changed.
    pub reads: Vec<String>,
    /// Created, changed or dropped.
    pub writes: Vec<String>,
    /// The part of `writes` that is dropped, truncated or deleted from.
    pub destroys: Vec<String>,
    /// False when the script may touch tables that are not listed.
    pub complete: bool,
}

impl Analysis {
    pub fn tables(&self) -> Tables {
        let names = |wanted: fn(Intent) -> bool| -> BTreeSet<&String> {
            let tables = self.references.iter().filter(|r| matches!(r.target, Target::Table(_)));
            tables.filter(|r| wanted(r.intent)).map(|r| &r.written).collect()
        };
        let writes = names(Intent::changes);
        let hides_tables = |reference: &Reference| match reference.target {
            Target::Unknown | Target::Contents(_) => true,
            _ => reference.confidence < Confidence::High || reference.intent == Intent::Unknown,
        };
        Tables {
            reads: names(|_| true).difference(&writes).copied().cloned().collect(),
            destroys: names(|intent| intent == Intent::Destructive).into_iter().cloned().collect(),
            writes: writes.into_iter().cloned().collect(),
            complete: self.unreadable.is_empty() && !self.references.iter().any(hides_tables),
        }
    }
}
