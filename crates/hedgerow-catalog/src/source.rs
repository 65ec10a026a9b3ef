//! What a provider must be able to answer.
//!
//! Every operation takes a batch, so that round trips to a server do not grow with the number of
//! tables in a call. Answers come in the order of the questions, and each fails on its own.

use hedgerow_model::{Lookup, LookupError, Urn};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::aspects::Aspects;
use crate::names::Space;

pub(crate) trait Records {
    fn read(&self, urns: &[Urn]) -> Vec<Record>;
}

pub(crate) trait Source: Records {
    /// Datasets by name, soft-deleted ones included. An answer may hold more than was asked for.
    fn find(&self, queries: &[NameQuery]) -> Vec<Result<Listing, LookupError>>;

    /// What is one lineage edge downstream of each entity.
    fn downstream(&self, urns: &[Urn]) -> Vec<Result<Listing, LookupError>>;

    fn domains(&self) -> Result<Vec<Urn>, LookupError>;

    /// A short list of datasets in or beneath these domains that share the most of these features.
    fn resembling(&self, features: &[String], within: &[Urn]) -> Result<Vec<Urn>, LookupError>;
}

/// All text is lower-cased, and matches whole segments whatever the catalog's letter case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum NameQuery {
    /// Names that equal this one, or end with a dot and then this one.
    Named(Space, String),
    /// Tables with exactly this name, their platform instance aside.
    Whole(String),
    /// Names at any depth inside the namespace, where what follows it begins with `prefix`.
    /// Without a namespace, the prefix begins a table's last segment or a path's first.
    Inside { space: Space, namespace: String, prefix: String },
    /// Enough of the names inside the namespace to show each distinct domain and environment.
    Sample(Space, String),
    /// Datasets of one platform or of all, in which `start` begins the name or follows a dot.
    Starting { platform: Option<String>, start: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub urns: Vec<Urn>,
    /// False if the list was cut short, so that nothing is known about the rest.
    pub complete: bool,
    /// Entities that the listed ones probably depend on, to be read in the same round as they are.
    pub hints: Vec<Urn>,
}

/// What a source holds about one URN.
#[derive(Debug)]
pub(crate) struct Record {
    /// Ambiguous when several imported sources each hold a version of the entity.
    pub versions: Lookup<Aspects>,
    /// Entities that bear on this one without being named by it: its schemaField entities, and
    /// datasets that call it their sibling.
    pub attached: Vec<Urn>,
    pub observed_at: Option<Timestamp>,
}

impl Listing {
    pub(crate) fn of(urns: Vec<Urn>) -> Self {
        Self { urns, complete: true, hints: Vec::new() }
    }
}

impl Record {
    pub(crate) fn failed(cause: LookupError) -> Self {
        Self { versions: Lookup::Failed(cause), attached: Vec::new(), observed_at: None }
    }
}

/// Pairs questions with answers. A question that the source left unanswered has failed.
pub(crate) fn paired<Q, A>(
    questions: Vec<Q>,
    answers: Vec<A>,
    failed: impl Fn(LookupError) -> A,
) -> impl Iterator<Item = (Q, A)> {
    let missing = move || failed(LookupError::new("the catalog left a question unanswered"));
    questions.into_iter().zip(answers.into_iter().chain(std::iter::repeat_with(missing)))
}
