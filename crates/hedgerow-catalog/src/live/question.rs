//! The unit in which a server is asked and its evidence is kept.

use hedgerow_model::{LookupError, Urn};
use serde::{Deserialize, Serialize};

use crate::aspects::Aspects;
use crate::source::{Listing, NameQuery, Source};

#[derive(Clone, Debug, Serialize)]
pub(super) enum Ask {
    Name(NameQuery),
    Aspects(Urn),
    /// The labelled schemaField entities of a dataset, and the datasets that call it their sibling.
    Attached(Urn),
    /// What a dataset or a term probably depends on. No fact rests on the reply.
    Hints(Urn),
    Downstream(Urn),
    Resembling {
        features: Vec<String>,
        within: Vec<Urn>,
    },
    Domains,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Reply {
    Listing(Listing),
    Entity(Box<Aspects>),
    Absent,
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub cause: LookupError,
    /// The server as a whole is at fault, and not this question or this caller's token.
    pub is_outage: bool,
}

pub(super) type Answer = Result<Reply, Fault>;

pub(super) trait Upstream {
    /// One answer for each question, in order.
    fn answer(&self, asks: &[&Ask]) -> Vec<Answer>;
}

impl Fault {
    pub(super) fn local(cause: impl ToString) -> Self {
        Self { cause: LookupError::new(cause), is_outage: false }
    }
}

impl Ask {
    /// The mirror's reply. A mirror that cannot be read has none, like one that was never made.
    pub(super) fn put_to(&self, mirror: &dyn Source) -> Option<Reply> {
        let record = |urn| mirror.read(std::slice::from_ref(urn)).pop();
        let listing = match self {
            Self::Aspects(urn) => {
                return match record(urn)?.versions {
                    hedgerow_model::Lookup::Found(aspects) => Some(Reply::Entity(aspects.into())),
                    hedgerow_model::Lookup::Absent => Some(Reply::Absent),
                    _ => None,
                };
            }
            Self::Attached(urn) => {
                Listing::of(record(urn).filter(|it| it.versions.answers().is_ok())?.attached)
            }
            Self::Hints(_) => Listing::of(Vec::new()),
            Self::Name(query) => mirror.find(std::slice::from_ref(query)).pop()?.ok()?,
            Self::Downstream(urn) => mirror.downstream(std::slice::from_ref(urn)).pop()?.ok()?,
            Self::Resembling { features, within } => {
                Listing::of(mirror.resembling(features, within).ok()?)
            }
            Self::Domains => Listing::of(mirror.domains().ok()?),
        };
        Some(Reply::Listing(listing))
    }
}

/// The questions that make up an entity's record.
pub(super) fn about(urn: &Urn) -> impl Iterator<Item = Ask> + use<> {
    let attached = urn.dataset().map(|_| Ask::Attached(urn.clone()));
    std::iter::once(Ask::Aspects(urn.clone())).chain(attached)
}
