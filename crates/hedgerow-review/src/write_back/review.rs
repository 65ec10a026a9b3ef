//! One session's decisions, sorted by what became of each call.

use std::collections::{BTreeMap, HashMap};

use hedgerow_audit::{Record, Revision, redact};
use hedgerow_catalog::{Catalog, LineageRequest};
use hedgerow_model::{LookupError, Provider, Urn, Verdict};
use jiff::Timestamp;

/// What the guard did with a call, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Handling {
    Stopped,
    Asked,
    WouldStop,
    WouldAsk,
    Allowed,
}

/// The gravest handling among the calls that touched an asset, and the time of the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Contact {
    pub handling: Handling,
    pub time: Timestamp,
}

pub(super) struct Review {
    pub calls: Vec<Record>,
    pub revision: Revision,
}

impl Handling {
    pub(super) fn of(call: &Record) -> Self {
        match (call.verdict, call.policy_verdict) {
            (Verdict::Deny, _) => Self::Stopped,
            (Verdict::Ask, _) => Self::Asked,
            (_, Verdict::Deny) => Self::WouldStop,
            (_, Verdict::Ask) => Self::WouldAsk,
            _ => Self::Allowed,
        }
    }

    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::Asked => "asked",
            Self::WouldStop => "would have been stopped",
            Self::WouldAsk => "would have been asked",
            Self::Allowed => "allowed",
        }
    }
}

impl Review {
    /// `None` if nothing in the session is for this server. What one server said about its assets
    /// is never told to another.
    pub(super) fn for_server(mut calls: Vec<Record>, server: &str) -> Option<Self> {
        let revision = calls.iter().map(Record::revision).reduce(Revision::merge)?;
        let server = redact::without_credentials(server);
        let judged_here = |call: &Record| {
            let source = &call.decision.provenance;
            (source.provider == Provider::Live && !source.origin.is_empty())
                .then(|| source.origin.eq_ignore_ascii_case(&server))
        };
        if calls.iter().filter_map(judged_here).max() == Some(false) {
            return None;
        }
        calls.retain(|call| judged_here(call) != Some(false));
        // A checkout and its worktree share a workspace id, and both record the same call.
        let mut first_root = HashMap::new();
        calls.retain(|call| {
            let root = || call.workspace_root.clone();
            let first = |id| *first_root.entry(id).or_insert_with(root) == call.workspace_root;
            call.tool_use_id.clone().is_none_or(first)
        });
        Some(Self { calls, revision })
    }

    /// Looks again for the assets of calls that were judged while the server could not be read.
    /// It adds all that it finds, and then gives the first lookup that failed.
    pub(super) fn fill_gaps(&mut self, catalog: &Catalog) -> Result<(), LookupError> {
        let (no_lineage, mut outcome) =
            (LineageRequest { critical: &[], wanted: &|_| false }, Ok(()));
        for call in &mut self.calls {
            let source = &call.decision.provenance;
            if source.degraded && source.provider == Provider::Live && !source.origin.is_empty() {
                let found = catalog.evidence(&call.action.touches, &no_lineage);
                let looked_up =
                    found.resolutions.iter().try_for_each(|it| it.lookup.answers().map(drop));
                outcome = outcome.and(looked_up.map_err(Clone::clone));
                call.decision.evidence_urns.extend(found.catalogued_urns());
            }
        }
        outcome
    }

    /// Every catalogued asset that a call touched, or would have.
    pub(super) fn assets(&self) -> BTreeMap<Urn, Contact> {
        let mut assets = BTreeMap::new();
        for call in &self.calls {
            let (handling, time) = (Handling::of(call), call.time);
            for urn in &call.decision.evidence_urns {
                let known = assets.entry(urn.clone()).or_insert(Contact { handling, time });
                *known =
                    Contact { handling: known.handling.min(handling), time: known.time.max(time) };
            }
        }
        assets
    }
}
