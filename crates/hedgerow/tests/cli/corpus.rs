//! The verdict corpus, through the hook.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) id: String,
    tool_name: String,
    tool_input: Value,
    expect: Vec<String>,
    rule: Option<String>,
}

/// Every case of every `.jsonl` file in the corpus's folder.
fn all_cases() -> Vec<Case> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|it| it == "jsonl"));
    let text: String = files.map(|path| std::fs::read_to_string(path).unwrap() + "\n").collect();
    parse(&text)
}

/// For comparing providers. The variations only spell the same touches in other ways.
pub(crate) fn cases() -> Vec<Case> {
    parse(concat!(
        include_str!("../corpus/verdicts.jsonl"),
        include_str!("../corpus/rough-inputs.jsonl")
    ))
}

fn parse(text: &str) -> Vec<Case> {
    let lines = text.lines().filter(|line| !line.is_empty());
    lines.map(|line| serde_json::from_str(line).expect(line)).collect()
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
    let (sandbox, cases) = (Sandbox::corpus().with_catalog(), all_cases());
    assert!(cases.len() >= 292);
    let fault = |case: &Case| case.fault(&sandbox.hook(case.payload(&sandbox)));
    let faults: Vec<_> = cases.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
