//! What the guard's audit trail says about each asset.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hedgerow_audit::{AuditError, Filter, Order, Record, Trail};
use hedgerow_model::{Unknown, Urn, Verdict};
use jiff::Timestamp;

use crate::Kind;

pub(crate) const RECENT_DAYS: i64 = 30;

#[derive(Default)]
pub(crate) struct Usage {
    touches: HashMap<Urn, usize>,
    asks: HashMap<Urn, HashMap<Kind, usize>>,
    /// The first part of the trail that could not be read.
    pub doubt: Option<Unknown>,
}

impl Usage {
    /// The recent calls of every workspace, since they all suffer from the same gaps.
    pub(crate) fn read(path: &Path, now: Timestamp) -> Self {
        let mut usage = Self::default();
        let trail = Trail::open_existing(path).unwrap_or_else(|error| {
            usage.fail(&error);
            None
        });
        let is_recent = |time| now.duration_since(time).as_hours() < 24 * RECENT_DAYS;
        for row in trail.iter().flat_map(|it| it.records(Filter::default(), Order::NewestFirst)) {
            match row {
                Ok(record) if is_recent(record.time) => usage.count(&record),
                Ok(_) => break,
                Err(error) => usage.fail(&error),
            }
        }
        usage
    }

    pub(crate) fn touches(&self, urn: &Urn) -> usize {
        self.touches.get(urn).copied().unwrap_or(0)
    }

    pub(crate) fn asks(&self, urn: &Urn, kind: Kind) -> usize {
        self.asks.get(urn).and_then(|kinds| kinds.get(&kind)).copied().unwrap_or(0)
    }

    fn count(&mut self, record: &Record) {
        for urn in &record.decision.evidence_urns {
            *self.touches.entry(urn.clone()).or_default() += 1;
        }
        // A call that is denied for another reason prompts nobody.
        if record.policy_verdict != Verdict::Ask {
            return;
        }
        let mut asked = HashSet::new();
        for found in record.decision.matches.iter().filter(|it| it.effect() != Verdict::Allow) {
            if let Some(kind) =
                Kind::ALL.into_iter().find(|it| it.detector().rule == Some(&found.rule_id))
            {
                asked.extend(found.subject.urns.iter().map(|urn| (urn, kind)));
            }
        }
        for (urn, kind) in asked {
            *self.asks.entry(urn.clone()).or_default().entry(kind).or_default() += 1;
        }
    }

    fn fail(&mut self, error: &AuditError) {
        let what = "the audit trail".to_owned();
        self.doubt.get_or_insert(Unknown { urn: None, what, cause: error.to_string() });
    }
}
