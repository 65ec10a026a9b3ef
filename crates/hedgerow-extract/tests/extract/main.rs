//! Every test goes through `extract`, in a scratch workspace.
//!
//! A table has one case on each line: a command, ` => `, and what it should find. `⏎` is a line break.
#![cfg(test)]

mod bulk;
mod clients;
mod datahub;
mod dbt;
mod files;
mod limits;
mod mcp;
mod python;
mod runners;
mod shell;
mod tamper;
mod unread;

use std::path::PathBuf;

use hedgerow_extract::{ExtractContext, extract};
use hedgerow_model::{Action, ToolCall};
use serde_json::{Value, json};

const FILES: &[(&str, &str)] = &[
    (".hedgerow/policy.yaml", "mode: enforce\n"),
    (".env", "# settings\nPGDATABASE=shop\nT=\"a.b\"\n"),
    ("tables.txt", "a.b\na.c\n"),
    ("sql/one.sql", "-- é\nselect *\n  from a.b;\n"),
    ("sql/two.sql", "select x from a.c;\nselect y from a.d;\n"),
    ("lib/all.sql", "\\ir ../sql/one.sql\n\\i lib/all.sql\n"),
    ("lib/any.tpl", "select * from ${T}"),
    (
        "bin/count.sh",
        "#!/bin/sh\ncd \"$(dirname \"$0\")/..\"\npsql -c \"table ${1:-a.z}\" -f sql/one.sql\n",
    ),
    ("bin/job", "#!/usr/bin/env bash\nT=a.b\npsql -c \"table $T\"\npsql -c 'table a.c'\n"),
];

struct Scratch {
    _folder: tempfile::TempDir,
    root: PathBuf,
    context: ExtractContext,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let (root, state) = (home.join("work"), home.join("data/state"));
        std::fs::create_dir_all(&state).unwrap();
        for (name, content) in FILES {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), content).unwrap();
        }
        let env = [("FROM_PROCESS".into(), "a.p".into())].into();
        let context =
            ExtractContext { home: Some(home), state_dir: Some(state), env, ..Default::default() };
        Self { _folder: folder, root, context }
    }

    fn call(&self, tool: &str, input: Value) -> Action {
        extract(&ToolCall { tool_name: tool.into(), input, cwd: self.root.clone() }, &self.context)
    }

    fn bash(&self, command: &str) -> Action {
        self.call("Bash", json!({ "command": command }))
    }

    /// The input of a tool other than a shell is JSON, after the tool's name.
    fn check(&self, shell: Option<&str>, table: &str) {
        let cases = table.lines().map(str::trim).filter(|line| !line.is_empty());
        let wrong = cases.filter_map(|line| {
            let (call, wanted) = line.rsplit_once(" => ").unwrap_or((line, ""));
            let action = match (shell, call.split_once(' ')) {
                (None, Some((tool, input))) => {
                    self.call(tool, serde_json::from_str(input).unwrap())
                }
                _ => self.call(shell.unwrap(), json!({ "command": call.replace('⏎', "\n") })),
            };
            let found = summary(&action);
            (found != wanted).then(|| format!("{line}\n    found: {found} {:?}", action.unreadable))
        });
        let wrong: Vec<String> = wrong.collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

/// Such as `read a.b, (write a.c), unreadable`. Brackets mark code that is only written.
fn summary(action: &Action) -> String {
    let touches = action.touches.iter().map(|touch| {
        let text = format!("{} {}", touch.intent.into_str(), touch.target);
        if touch.executes { text } else { format!("({text})") }
    });
    let mut parts: Vec<String> = touches.collect();
    parts.sort();
    parts.dedup();
    parts.extend(action.unreadable.iter().any(|part| part.executes).then(|| "unreadable".into()));
    parts.extend((!action.tampering.is_empty()).then(|| "tampering".into()));
    parts.join(", ")
}

fn check_bash(table: &str) {
    Scratch::new().check(Some("Bash"), table);
}
