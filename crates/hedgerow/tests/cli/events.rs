//! A session's start, its prompts, its settings, and what it is asked only once.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const POLICY: &str = ".hedgerow/policy.yaml";
const SETTINGS: &str = ".claude/settings.json";

fn send(sandbox: &Sandbox, event: &str, mut payload: Value) -> Run {
    payload["hook_event_name"] = event.into();
    payload["session_id"] = "session".into();
    sandbox.hook(payload.to_string())
}

fn prompt(sandbox: &Sandbox, text: &str) -> Run {
    send(sandbox, "UserPromptSubmit", json!({ "prompt": text }))
}

fn change(sandbox: &Sandbox, file: &str, text: &str) -> Run {
    sandbox.write(file, text);
    send(sandbox, "ConfigChange", json!({ "file_path": sandbox.dir().join(file) }))
}

#[test]
fn a_session_opens_with_the_boundary_or_with_the_policys_fault() {
    let sandbox = Sandbox::northstar();
    let run = send(&sandbox, "SessionStart", json!({})).prints("urn:li:domain:shared-reference");
    assert_eq!(run.json()["hookSpecificOutput"]["sessionTitle"], "Northstar Commerce (hedgerow)");
    sandbox.write(POLICY, "mode: [");
    send(&sandbox, "SessionStart", json!({})).prints("could not be loaded");
}

#[test]
fn a_prompt_gets_context_only_if_it_names_another_client() {
    let sandbox = Sandbox::northstar().with_catalog();
    for text in [
        "Compare our leads with BluePeak's patients",
        "what is in bluepeak-health?",
        "count rows in portal.public.portal_users.",
        "open urn:li:dashboard:(looker,bluepeak_capacity)",
        "list s3://bluepeak-exports/members/",
    ] {
        let run = prompt(&sandbox, text).prints("BluePeak Health");
        assert_eq!(run.json().as_object().unwrap().len(), 1, "{text}");
    }
    for text in [
        "Add a health check for freight costs, e.g. in src/main.py and/or os.path",
        "Join northstar.marketing_leads to the shared reference tables for Northstar Marketing",
        "<task-notification>BluePeak</task-notification>",
    ] {
        prompt(&sandbox, text).is_silent();
    }
    assert_eq!(prompt(&Sandbox::northstar(), "BluePeak").complains("catalog").stdout, "");
}

#[test]
fn settings_that_weaken_the_hook_are_blocked_and_others_pass() {
    let sandbox = Sandbox::northstar();
    let secret = ["dh", "token", "value"].join("-");
    let hook = json!({ "type": "command", "command": "hedgerow hook claude-code" });
    let hooks = json!({ "PreToolUse": [{ "matcher": "*", "hooks": [hook] }] });
    let settings = json!({ "env": { "DATAHUB_GMS_TOKEN": secret }, "hooks": hooks }).to_string();
    sandbox.write(SETTINGS, &settings);
    send(&sandbox, "SessionStart", json!({}));
    let kept = fs::read_dir(sandbox.state().join("sessions")).unwrap().next().unwrap().unwrap();
    assert!(!fs::read_to_string(kept.path()).unwrap().contains(&secret));

    change(&sandbox, SETTINGS, &settings.replacen('{', r#"{"model":"opus","#, 1)).is_silent();
    let weakened = [
        settings.replacen('{', r#"{"disableAllHooks":true,"#, 1),
        settings.replace('*', "Read"),
        settings.replace("hedgerow hook", "true hedgerow hook"),
        settings.replace("DATAHUB_GMS_TOKEN", "HEDGEROW_HOME"),
        settings.replace('}', ""),
        "{}".to_owned(),
    ];
    for text in &weakened {
        assert_eq!(change(&sandbox, SETTINGS, text).json()["decision"], "block", "{text}");
    }
    let decisions = sandbox.decisions();
    assert_eq!(decisions.iter().filter(|it| it["rule_id"] == "ZR-014").count(), weakened.len());
    // The host would take up the blocked file along with this one.
    change(&sandbox, ".claude/settings.local.json", "{}").prints("settings.json");
    change(&sandbox, SETTINGS, &settings).is_silent();
}

#[test]
fn outside_a_workspace_nothing_is_said_or_stored() {
    let sandbox = Sandbox::new();
    send(&sandbox, "SessionStart", json!({})).is_silent();
    prompt(&sandbox, "bluepeak.patient_contacts").is_silent();
    change(&sandbox, SETTINGS, r#"{"disableAllHooks":true}"#).is_silent();
    assert!(!sandbox.state().exists());
}

#[test]
fn only_an_ask_that_was_shown_and_then_ran_is_not_repeated() {
    let read = |table| format!("snowsql -q 'select 1 from {table}'");
    let legacy = read("northstar_prod.analytics.dim_customer_legacy");
    let foreign = read("bluepeak_prod.clinical.clinics");
    let sandbox = Sandbox::northstar().with_catalog();
    let policy = sandbox.read(POLICY);
    sandbox.write(POLICY, policy.replace("mode: enforce", "mode: audit"));
    sandbox.event("PreToolUse", "s", "unshown", &legacy).is_silent();
    sandbox.event("PostToolUse", "s", "unshown", &legacy).is_silent();
    sandbox.write(POLICY, policy);
    for id in ["refused", "agreed"] {
        sandbox.event("PreToolUse", "s", id, &legacy).stops("ask", &["ZR-006"]);
    }
    sandbox.event("PostToolUseFailure", "s", "agreed", &legacy).is_silent();
    sandbox.event("PreToolUse", "s", "again", &legacy).is_silent();
    let id = sandbox.decisions()[0]["id"].as_str().unwrap().to_owned();
    sandbox.run(&["audit", "show", &id, "--json"]).prints("asked_before");
    sandbox.event("PreToolUse", "other", "first", &legacy).stops("ask", &["ZR-006"]);
    for id in ["once", "twice"] {
        sandbox.event("PreToolUse", "s", id, &foreign).stops("ask", &["ZR-002"]);
        sandbox.event("PostToolUse", "s", id, &foreign).is_silent();
    }
}
