//! All that a model is told about the catalog.

use hedgerow_model::text::clip;
use serde_json::{Value, json};

use crate::mend::{Outcome, Step, is_repairable};
use crate::{Finding, Kind, Scan};

pub(super) const LONGEST_TEXT: usize = 300;
/// Longer than any URN that DataHub accepts.
const LONGEST_NAME: usize = 1000;
const UNKNOWNS_SHOWN: usize = 10;

/// Under a boundary, text that may name an asset on its far side is left out.
pub(super) fn page(scan: &Scan, offset: usize, limit: usize, is_bounded: bool) -> Value {
    let findings = scan.findings.page(offset, limit);
    let unknown = scan.unknown.iter().take(UNKNOWNS_SHOWN).map(|it| {
        json!({
            "urn": it.urn.as_ref().map(|urn| clip(urn.as_str(), LONGEST_NAME)),
            "what": clip(&it.what, LONGEST_TEXT),
            "cause": (!is_bounded).then(|| clip(&it.cause, LONGEST_TEXT)),
        })
    });
    let next = offset.saturating_add(limit);
    json!({
        "datasets": scan.datasets,
        "total": scan.findings.len(),
        "offset": offset,
        "next_offset": (next < scan.findings.len()).then_some(next),
        "findings": findings.iter().map(|it| finding(&it, is_bounded)).collect::<Value>(),
        "unknown_total": scan.unknown.len(),
        "unknown": unknown.collect::<Value>(),
    })
}

fn finding(finding: &Finding, is_bounded: bool) -> Value {
    let evidence = match finding.kind {
        Kind::DeprecatedInUse if is_bounded => "Deprecated, and still in use.",
        Kind::PiiUntagged if is_bounded && finding.evidence.contains("(lineage)") => {
            "PII candidate (lineage): the same column is classified upstream."
        }
        _ => &finding.evidence,
    };
    json!({
        "urn": clip(finding.urn.as_str(), LONGEST_NAME),
        "kind": finding.kind,
        "column": finding.column.as_deref().map(|name| clip(name, LONGEST_NAME)),
        "severity": finding.severity,
        "evidence": clip(evidence, LONGEST_TEXT),
        "fixable": is_repairable(finding.kind),
    })
}

pub(super) fn step(step: &Step) -> Value {
    json!({
        "id": step.id,
        "outcome": step.outcome,
        "written": step.outcome == Outcome::Verified,
        "detail": clip(&step.detail, LONGEST_TEXT),
    })
}
