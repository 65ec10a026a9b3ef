//! The verdict corpus, through the hook.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

const POLICY: &str = ".zence/policy.yaml";
const ASK_ABOUT_EVERYTHING: &str =
    "\nrules: [{id: ZR-999, decision: ask, when: {action.tool_name: {exists: true}}}]\n";

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) id: String,
    pub(crate) tool_name: String,
    pub(crate) tool_input: Value,
    expect: Vec<String>,
    rule: Option<String>,
    /// These hold for this case alone.
    #[serde(default)]
    pub(crate) env: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) files: BTreeMap<String, String>,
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

    /// Silence is also what a hook gives that never looked. One that did obeys a rule that always asks.
    fn was_judged(&self, marked: &Sandbox) -> bool {
        marked.hook(self.payload(marked)).answer().1.contains("ZR-999")
    }

    /// What is wrong with the hook's answer, if anything is.
    pub(crate) fn fault(&self, run: &Run) -> Option<String> {
        let (verdict, reason) = run.answer();
        let names_rule = verdict == "allow" || self.rule.iter().all(|rule| reason.contains(rule));
        // These stop a call too, and would pass any case that accepts an ask.
        let has_failed =
            ["ZR-000", "deadline", "time ran out"].iter().any(|it| run.stdout.contains(it));
        let right =
            self.expect.contains(&verdict) && names_rule && !has_failed && run.stderr.is_empty();
        (!right).then(|| {
            format!(
                "{}: wanted {:?} {:?}, got {verdict}\n{reason}\n{}",
                self.id, self.expect, self.rule, run.stderr
            )
        })
    }
}

#[test]
fn every_case_gets_its_verdict() {
    let sandboxes = |case: &Case| {
        let [plain, marked] = [(); 2].map(|()| {
            let sandbox =
                case.env.iter().fold(Sandbox::corpus().with_catalog(), |it, (name, value)| {
                    it.with_env(name, value)
                });
            case.files.iter().for_each(|(path, text)| sandbox.write(path, text));
            sandbox
        });
        marked.write(POLICY, marked.read(POLICY) + ASK_ABOUT_EVERYTHING);
        (plain, marked)
    };
    let (usual, mut faults) = (sandboxes(&cases()[0]), Vec::new());
    let cases = all_cases();
    assert!(cases.len() >= 292);
    for case in &cases {
        let own = (!case.env.is_empty() || !case.files.is_empty()).then(|| sandboxes(case));
        let (sandbox, marked) = own.as_ref().unwrap_or(&usual);
        let run = sandbox.hook(case.payload(sandbox));
        faults.extend(case.fault(&run));
        if run.answer().0 == "allow" && !case.was_judged(marked) {
            faults.push(format!("{}: the hook was silent without judging the call\n", case.id));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let replay = usual.0.run(&["replay", "--json"]).exits(0).json();
    assert!(
        replay["replayed"].as_u64() > Some(150) && replay["changes"] == Value::from([0; 0]),
        "{}",
        replay["changes"]
    );
}

#[test]
fn a_hook_that_fails_or_does_not_judge_passes_no_case() {
    let case =
        r#"{"id": "a", "tool_name": "Bash", "tool_input": {"command": "psql"}, "expect": ["ask"]}"#;
    let (case, sandbox) = (&parse(case)[0], Sandbox::corpus());
    assert_eq!(case.fault(&sandbox.hook(case.payload(&sandbox))), None);
    sandbox.write(POLICY, "[");
    assert!(case.fault(&sandbox.hook(case.payload(&sandbox))).is_some());
    assert!(!case.was_judged(&Sandbox::new()));
}
