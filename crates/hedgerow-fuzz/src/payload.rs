use hedgerow_hosts::{CallEvent, Caller, Event, Installable, Payload};
use hedgerow_model::encoding::decode_lossy;
use serde_json::Value;

use crate::call::{WORKSPACE, read};

/// The input is what a host writes to the hook.
pub fn payload(input: &[u8]) {
    let text = decode_lossy(input);
    // Half of a character is mended, where `serde_json` refuses it.
    let is_mended = text.to_lowercase().contains("\\ud");
    let json = serde_json::from_str::<Value>(&text).ok().filter(Value::is_object);
    let mut calls = Vec::new();
    for host in Installable::all() {
        let (_, event) =
            Caller::read(host.host, Payload::read(input), |_| None, Some(WORKSPACE.as_ref()));
        let Event::Call(CallEvent { call, fault, .. }) = event else { continue };
        assert!(json.is_some() || is_mended || fault.is_some(), "broken JSON went unnoticed");
        // An event that is not known may hold its call under other keys.
        if let (Some(json), None, "codex") = (&json, &fault, host.name())
            && json["hook_event_name"].as_str().is_none_or(|name| name == "PreToolUse")
        {
            assert_eq!(json["tool_name"], call.tool_name);
            let given = &json["tool_input"];
            assert!(*given == call.input || given.is_string(), "the call was misread");
        }
        if !calls.contains(&call) {
            read(&call);
            calls.push(call);
        }
    }
}
