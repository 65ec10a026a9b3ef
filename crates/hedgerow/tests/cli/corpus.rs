//! The verdict corpus, through the hook.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) id: String,
    group: String,
    tool_name: String,
    tool_input: Value,
    expect: Vec<String>,
    rule: Option<String>,
}

pub(crate) fn cases() -> Vec<Case> {
    let files =
        [include_str!("../corpus/verdicts.jsonl"), include_str!("../corpus/rough-inputs.jsonl")];
    files
        .iter()
        .flat_map(|file| file.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

impl Sandbox {
    /// The working folder is the corpus's repository, with no catalog.
    pub(crate) fn corpus() -> Self {
        let sandbox = Self::new();
        let files: BTreeMap<String, String> =
            serde_json::from_str(include_str!("../corpus/workspace.json")).unwrap();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }
}

impl Case {
    pub(crate) fn payload(&self, sandbox: &Sandbox) -> String {
        let payload = sandbox.payload(&self.tool_name, self.tool_input.clone());
        payload.to_string().replace("{workspace}", sandbox.dir().to_str().unwrap())
    }

    /// What is wrong with the hook's answer, if anything is.
    pub(crate) fn fault(&self, run: &Run) -> Option<String> {
        let (verdict, reason) = run.answer();
        let names_rule = verdict == "allow" || self.rule.iter().all(|rule| reason.contains(rule));
        let right = self.expect.contains(&verdict) && names_rule;
        (!right).then(|| {
            format!(
                "{}: wanted {:?} {:?}, got {verdict}\n{reason}\n",
                self.id, self.expect, self.rule
            )
        })
    }
}

#[test]
fn every_case_gets_its_verdict() {
    const GROUPS: [&str; 5] =
        ["safe-", "sql-client", "name-resolution", "catalog-facts", "prod-change"];
    let sandbox = Sandbox::corpus().with_catalog();
    let cases =
        cases().into_iter().filter(|case| GROUPS.iter().any(|it| case.group.starts_with(it)));
    let faults: Vec<_> =
        cases.filter_map(|case| case.fault(&sandbox.hook(case.payload(&sandbox)))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
