//! Sending tool calls to the hook.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

pub(crate) const BAD_QUERY: &str = "select email from bluepeak.patient_contacts";
pub(crate) const BAD: &str = "psql -c \"select email from bluepeak.patient_contacts\"";
pub(crate) const JOIN: &str = "select l.email, p.phone from northstar.marketing_leads l \
    join bluepeak.patient_contacts p on l.email = p.email";

impl Sandbox {
    pub(crate) fn payload(&self, tool: &str, input: Value) -> Value {
        json!({
            "session_id": "session",
            "cwd": self.dir(),
            "hook_event_name": "PreToolUse",
            "tool_name": tool,
            "tool_input": input,
        })
    }

    pub(crate) fn bash_payload(&self, command: &str) -> Value {
        self.payload("Bash", json!({ "command": command }))
    }

    pub(crate) fn hook(&self, payload: impl AsRef<[u8]>) -> Run {
        self.run_with_stdin(&["hook", "claude-code"], payload).exits(0)
    }

    pub(crate) fn bash(&self, command: &str) -> Run {
        self.hook(self.bash_payload(command).to_string())
    }

    pub(crate) fn snowsql(&self, sql: &str) -> Run {
        self.bash(&format!("snowsql -q '{sql}'"))
    }

    pub(crate) fn decisions(&self) -> Vec<Value> {
        let run = self.run(&["audit", "list", "--json", "--limit", "1000"]).exits(0);
        run.json().as_array().unwrap().clone()
    }
}

impl Run {
    /// The hook's verdict and reason. Silence is an allow.
    pub(crate) fn answer(&self) -> (String, String) {
        if self.stdout.is_empty() {
            return ("allow".to_owned(), String::new());
        }
        let output = &self.json()["hookSpecificOutput"];
        assert_ne!(output["permissionDecision"], "allow", "this skips the user's own prompt");
        let text =
            |key: &str, otherwise: &str| output[key].as_str().unwrap_or(otherwise).to_owned();
        (text("permissionDecision", "allow"), text("permissionDecisionReason", ""))
    }

    #[track_caller]
    pub(crate) fn stops(self, verdict: &str, saying: &[&str]) -> Self {
        let (given, reason) = self.answer();
        assert_eq!(given, verdict, "{reason}");
        for text in saying {
            assert!(reason.contains(text), "no {text:?} in:\n{reason}");
        }
        self
    }

    #[track_caller]
    pub(crate) fn is_silent(&self) {
        assert_eq!((self.stdout.as_str(), self.stderr.as_str()), ("", ""));
    }
}
