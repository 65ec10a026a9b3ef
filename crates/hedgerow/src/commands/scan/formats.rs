//! A scan as a table, as CSV and as Markdown.

use hedgerow_model::text::code_span;
use hedgerow_steward::{Finding, Findings, Severity};

use super::report::{Report, describe_dataset, describe_ranking, describe_unknown, whose};
use crate::output::{self, BAD, BOLD, CAUTION, DIM, Output, PLAIN};

pub(super) fn table(report: &Report, out: &mut Output) {
    let (listed, cut) = report.listed();
    print_findings(out, &listed, report.change());
    if let Some(note) = cut {
        out.paragraph(&note);
    }
    for (label, value) in report.summary(str::to_owned) {
        out.field(label, &value);
    }
    let fixed = report.changes.map_or(&[][..], |changes| &changes.fixed);
    let fixed = fixed.iter().map(|it| {
        format!("{} {}", it.kind.as_str(), describe_dataset(&it.urn, it.column.as_deref()))
    });
    some_of(out, "Fixed", fixed, report.limit);
    some_of(out, "Unknown", report.scan.unknown.iter().map(describe_unknown), report.limit);
}

fn some_of(out: &mut Output, label: &str, all: impl ExactSizeIterator<Item = String>, most: usize) {
    let rest = all.len().saturating_sub(most);
    let counted = if most == 0 { rest.to_string() } else { format!("and {rest} more") };
    let more = (rest > 0).then(|| format!("{counted}, which --json lists"));
    out.list(label, all.take(most).chain(more));
}

/// Each is followed by a blank line.
pub(crate) fn print_findings(
    out: &mut Output,
    findings: &Findings,
    change: impl Fn(&Finding) -> &'static str,
) {
    if !findings.is_empty() {
        out.spans(&[(DIM, "ID            SCORE  SEVERITY  KIND")]);
    }
    for finding in findings.iter() {
        let style = match finding.severity {
            Severity::Critical => BAD,
            Severity::High => CAUTION,
            Severity::Medium | Severity::Low => PLAIN,
        };
        out.spans(&[
            (DIM, &format!("{}  {:>5}  ", finding.id, finding.score)),
            (style, &format!("{:10}", finding.severity.into_str())),
            (BOLD, finding.kind.as_str()),
            (CAUTION, format!("  {}", change(&finding)).trim_end()),
        ]);
        out.hanging(PLAIN, "  ", &describe_dataset(&finding.urn, finding.column.as_deref()));
        out.hanging(PLAIN, "  ", &finding.evidence);
        out.hanging(DIM, "  Client: ", whose(&finding).as_deref().unwrap_or("not known"));
        out.hanging(DIM, "  Rank: ", &describe_ranking(&finding));
        out.blank();
    }
}

/// What is unknown gets rows too, so that the file cannot pass for a complete one.
pub(super) fn csv(report: &Report, out: &mut Output) {
    let ((listed, cut), change) = (report.listed(), report.change());
    // Only ever append, since people's spreadsheets count columns.
    out.raw("id,kind,urn,column,severity,evidence,score,ranking,change,client\r\n");
    for finding in listed.iter() {
        out.csv_row(&[
            finding.id.clone(),
            finding.kind.as_str().to_owned(),
            finding.urn.to_string(),
            finding.column.as_deref().unwrap_or_default().to_owned(),
            finding.severity.into_str().to_owned(),
            finding.evidence.to_string(),
            finding.score.to_string(),
            describe_ranking(&finding),
            change(&finding).to_owned(),
            whose(&finding).unwrap_or_default(),
        ]);
    }
    for unknown in &report.scan.unknown {
        let urn = unknown.urn.as_ref().map_or("", |urn| urn.as_str());
        let evidence = format!("{}: {}", unknown.what, unknown.cause);
        out.csv_row(&["", "unknown", urn, "", "", &evidence, "", "", "", ""].map(str::to_owned));
    }
    cut.iter().for_each(|note| output::log(note));
}

pub(super) fn markdown(report: &Report, out: &mut Output) {
    let ((listed, cut), change) = (report.listed(), report.change());
    out.raw("# Catalog scan\n\n");
    for (label, value) in report.summary(code_span) {
        out.raw(format_args!("- **{label}:** {value}\n"));
    }
    if !listed.is_empty() {
        out.raw(
            "\n| ID | Score | Severity | Kind | Dataset | Evidence | Rank | Change | Client |\n",
        );
        out.raw("|---|---|---|---|---|---|---|---|---|\n");
    }
    for finding in listed.iter() {
        out.raw(format_args!(
            "| {} | {} | {} | {} | {} | {} | {} | {} | {} |\n",
            finding.id,
            finding.score,
            finding.severity.into_str(),
            finding.kind.as_str(),
            cell(&describe_dataset(&finding.urn, finding.column.as_deref())),
            cell(&finding.evidence),
            cell(&describe_ranking(&finding)),
            change(&finding),
            whose(&finding).as_deref().map(cell).unwrap_or_default()
        ));
    }
    cut.iter().for_each(|note| out.raw(format_args!("\n{note}\n")));
    if !report.scan.unknown.is_empty() {
        out.raw("\n## Unknown\n\n");
    }
    for unknown in &report.scan.unknown {
        out.raw(format_args!("- {}\n", code_span(&describe_unknown(unknown))));
    }
}

/// A bar ends a cell even inside a code span, and a backslash before it could undo its escape.
fn cell(text: &str) -> String {
    code_span(text).replace("\\|", "\\ |").replace('|', "\\|")
}
