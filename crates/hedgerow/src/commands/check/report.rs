//! A check's report for people, and as JSON.

use std::path::Path;

use hedgerow_guard::{Finding, Gap, Place, Report, describe_evidence};
use hedgerow_model::Verdict;
use hedgerow_model::text::counted;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::relative;
use crate::output::{BOLD, CAUTION, Output, PLAIN, verdict_style};

pub(super) fn print(out: &mut Output, report: &Report, dir: &Path) {
    let shown = |it: &Place| format!("{}:{}:{}: ", relative(&it.file, dir), it.line, it.column);
    for Finding { place, cause, .. } in &report.findings {
        let (verdict, rule) =
            (cause.effect(), format!(" {}: {}", cause.rule_id, cause.shown_title()));
        out.spans(&[
            (BOLD, &shown(place)),
            (verdict_style(verdict), verdict.into_str()),
            (PLAIN, &rule),
        ]);
        out.hanging(PLAIN, "  ", &format!("{} {}", cause.explanation, cause.remediation));
    }
    for Gap { place, cause, .. } in &report.gaps {
        out.spans(&[(BOLD, &shown(place)), (CAUTION, "not read in full")]);
        out.hanging(PLAIN, "  ", cause);
    }
    out.paragraph(&summary(report));
    for provenance in report.workspaces.iter().filter_map(|it| it.provenance.as_ref()) {
        out.paragraph(&format!("Evidence: {}.", describe_evidence(provenance, Timestamp::now())));
    }
}

pub(super) fn summary(report: &Report) -> String {
    let count = |verdict| report.findings.iter().filter(|it| it.cause.effect() == verdict).count();
    format!(
        "Checked {}: {} deny, {} ask, {} not read in full.",
        counted(report.checked, "file"),
        count(Verdict::Deny),
        count(Verdict::Ask),
        report.unread()
    )
}

pub(super) fn json(report: &Report, dir: &Path) -> Value {
    let findings = report.findings.iter().map(|Finding { place, mode, cause, also }| {
        json!({
            "file": relative(&place.file, dir),
            "line": place.line,
            "column": place.column,
            "verdict": cause.effect(),
            "rule_id": cause.rule_id,
            "also": also,
            "title": cause.title,
            "name": cause.subject.name,
            "client": cause.subject.client,
            "reason": cause.explanation,
            "remediation": cause.remediation,
            "evidence_urns": cause.subject.urns,
            "lineage": cause.subject.lineage,
            "mode": mode,
        })
    });
    let gaps = report.gaps.iter().map(|Gap { place, cause, .. }| {
        let file = relative(&place.file, dir);
        json!({ "file": file, "line": place.line, "column": place.column, "cause": cause })
    });
    let workspaces = report.workspaces.iter().map(
        |it| json!({ "root": relative(&it.root, dir), "mode": it.mode, "evidence": it.provenance }),
    );
    json!({
        "verdict": report.verdict(),
        "policy_verdict": report.policy_verdict(),
        "files": {
            "checked": report.checked,
            "unreadable": report.unread(),
            "skipped": report.skipped,
            "outside_workspace": report.outside,
        },
        "findings": Value::from_iter(findings),
        "unreadable": Value::from_iter(gaps),
        "workspaces": Value::from_iter(workspaces),
    })
}
