//! A check's report for code hosts: SARIF 2.1.0, and GitHub's workflow commands.

use std::collections::BTreeMap;
use std::path::Path;

use hedgerow_guard::{Place, Report};
use hedgerow_model::text::escape_controls;
use hedgerow_model::{Verdict, rule_id};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::relative;

const NOT_IN_A_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

struct Annotation<'a> {
    place: &'a Place,
    /// Both formats have the same two words.
    level: &'static str,
    rule_id: &'a str,
    title: &'a str,
    message: String,
}

fn annotations(report: &Report) -> impl Iterator<Item = Annotation<'_>> {
    let findings = report.findings.iter().map(|it| Annotation {
        place: &it.place,
        level: if it.cause.effect() == Verdict::Deny { "error" } else { "warning" },
        rule_id: &it.cause.rule_id,
        title: &it.cause.title,
        message: escape_controls(
            format!("{} {}", it.cause.explanation, it.cause.remediation).trim(),
        )
        .into(),
    });
    findings.chain(report.gaps.iter().map(|gap| Annotation {
        place: &gap.place,
        level: "warning",
        rule_id: rule_id::UNREADABLE,
        title: "The file could not be read in full",
        message: format!("This was not checked: {}.", escape_controls(&gap.cause)),
    }))
}

pub(super) fn sarif(report: &Report, root: &Path) -> Value {
    let rules: BTreeMap<_, _> = annotations(report).map(|it| (it.rule_id, it.title)).collect();
    let rules =
        rules.iter().map(|(id, it)| json!({ "id": id, "shortDescription": { "text": it } }));
    let results = annotations(report).map(|it| {
        let uri = utf8_percent_encode(&relative(&it.place.file, root), NOT_IN_A_URI).to_string();
        // Square brackets would make a link.
        let text = it.message.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        json!({
            "ruleId": it.rule_id,
            "level": it.level,
            "message": { "text": text },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" },
                "region": { "startLine": it.place.line, "startColumn": it.place.column },
            } }],
        })
    });
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "hedgerow",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules),
            } },
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(results),
        }],
    })
}

pub(super) fn github(report: &Report, root: &Path) -> String {
    let data = |text: &str| {
        escape_controls(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
            .into_owned()
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |Annotation { place, level, rule_id, title, message }| {
        format!(
            "::{level} file={},line={},col={},title={}::{}\n",
            property(&relative(&place.file, root)),
            place.line,
            place.column,
            property(&format!("{rule_id} {title}")),
            data(&message)
        )
    };
    annotations(report).map(command).collect()
}
