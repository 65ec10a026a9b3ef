//! The events after a call, and `finalize` where no server takes part.

use serde_json::json;

use crate::calls::BAD;
use crate::sandbox::{Run, Sandbox};

impl Sandbox {
    /// Sends one event about the call `id`, which runs `command`.
    pub(crate) fn event(&self, event: &str, session: &str, id: &str, command: &str) -> Run {
        let mut payload = self.bash_payload(command);
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(session);
        payload["tool_use_id"] = json!(id);
        self.hook(payload.to_string())
    }

    pub(crate) fn change_policy(&self, from: &str, to: &str) {
        let policy = self.read(".hedgerow/policy.yaml");
        assert!(policy.contains(from));
        self.write(".hedgerow/policy.yaml", policy.replace(from, to));
    }
}

const EVENTS: [&str; 4] = ["PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"];

#[test]
fn outcomes_are_recorded_against_their_own_decisions() {
    let sandbox = Sandbox::northstar().with_catalog();
    for id in ["ran", "failed", "refused"] {
        sandbox.event("PreToolUse", "s", id, BAD);
    }
    sandbox.event("PostToolUse", "s", "ran", BAD).is_silent();
    sandbox.event("PostToolUseFailure", "s", "failed", BAD).is_silent();
    sandbox.event("PostToolUse", "another", "refused", BAD).is_silent();
    sandbox.event("Stop", "s", "", "").is_silent();
    let outcomes: Vec<_> = sandbox.decisions().iter().map(|it| it["outcome"].clone()).collect();
    assert_eq!(outcomes, [json!(null), json!("failed"), json!("ran")]);
    assert!(!sandbox.state().join("outbox").exists());
}

#[test]
fn later_events_create_nothing_and_never_answer() {
    let (outside, broken) = (Sandbox::new(), Sandbox::northstar());
    broken.write(".hedgerow/policy.yaml", "mode: [");
    broken.write("../state/audit.db", "this is not a database");
    for event in EVENTS {
        outside.event(event, "s", "1", BAD).is_silent();
        assert_eq!(broken.event(event, "s", "1", BAD).complains("audit.db").stdout, "");
    }
    assert!(!outside.state().exists());
}

#[test]
fn finalize_says_why_it_writes_nothing() {
    let (local, off) = (Sandbox::northstar().with_catalog(), Sandbox::northstar());
    off.change_policy("mode: enforce", "write_back: off");
    let two = Sandbox::northstar().with_env("DATAHUB_GMS_URL", "https://one.example");
    two.write(".hedgerow/project.yaml", "version: 1\ndatahub: {url: \"https://two.example\"}");
    for (sandbox, cause) in [(local, "server"), (off, "write_back: off"), (two, "make them agree")]
    {
        let run = sandbox.run(&["finalize", "--json"]).exits(1);
        assert_eq!(run.complains("nothing was written").complains(cause).json()["ok"], false);
        assert!(!sandbox.state().join("outbox").exists());
    }
}
