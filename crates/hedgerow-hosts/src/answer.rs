//! What a host is told, and the forms in which Claude Code takes it.

use hedgerow_model::Verdict;
use hedgerow_model::text::{clip, escape_controls};
use serde_json::{Map, Value, json};

/// The verdict on a call.
pub struct Answer {
    pub verdict: Verdict,
    pub reason: String,
    /// For the user alone.
    pub notices: Vec<String>,
}

/// The answer to any event but a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// Context for the model, a title for the session, and a notice for the user alone.
    Start { context: String, title: Option<String>, notice: Option<String> },
    /// Context for the model, beside the prompt.
    Prompt { context: String },
    /// Blocks of text that the model gets in place of the result. The last says what was withheld.
    Result { blocks: Vec<String> },
    /// The running session keeps its old settings.
    BlockChange { reason: String },
}

impl Answer {
    /// `stop` is for a call that is not allowed. Saying `allow` would skip the user's own prompt.
    pub(crate) fn in_form(&self, stop: Value) -> Option<Value> {
        let output = if self.verdict == Verdict::Allow { Map::new().into() } else { stop };
        let notice =
            (!self.notices.is_empty()).then(|| format!("hedgerow: {}", self.notices.join("; ")));
        Some(with_notice(output, notice.as_deref())).filter(|output| *output != json!({}))
    }
}

pub(crate) fn usual_answer(answer: &Answer) -> Option<Value> {
    answer.in_form(json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": answer.verdict.into_str(),
        "permissionDecisionReason": answer.reason,
    } }))
}

/// The usual answer with a refusal under a host's own keys too, since it may read either.
pub(crate) fn with_own_refusal(answer: &Answer, verdict: &str, reasons: &[&str]) -> Option<Value> {
    let mut output = usual_answer(answer)?;
    if let (Some(fields), Verdict::Deny) = (output.as_object_mut(), answer.verdict) {
        fields.insert(verdict.to_owned(), "deny".into());
        fields.extend(reasons.iter().map(|key| ((*key).to_owned(), answer.reason.as_str().into())));
    }
    Some(output)
}

pub(crate) fn usual_reply(reply: &Reply) -> String {
    let output = match reply {
        Reply::BlockChange { reason } => {
            return json!({ "decision": "block", "reason": reason, "systemMessage": reason })
                .to_string();
        }
        Reply::Start { context, title: Some(title), .. } => json!({
            "hookEventName": "SessionStart",
            "additionalContext": context,
            "sessionTitle": title,
        }),
        Reply::Start { context, title: None, .. } => {
            json!({ "hookEventName": "SessionStart", "additionalContext": context })
        }
        Reply::Prompt { context } => {
            json!({ "hookEventName": "UserPromptSubmit", "additionalContext": context })
        }
        Reply::Result { blocks } => {
            let blocks = blocks.iter().map(|text| json!({ "type": "text", "text": text }));
            json!({ "hookEventName": "PostToolUse", "updatedToolOutput": Value::from_iter(blocks) })
        }
    };
    let notice = if let Reply::Start { notice, .. } = reply { notice.as_deref() } else { None };
    with_notice(json!({ "hookSpecificOutput": output }), notice).to_string()
}

pub(crate) fn with_notice(mut output: Value, notice: Option<&str>) -> Value {
    if let (Some(fields), Some(notice)) = (output.as_object_mut(), notice) {
        fields.insert("systemMessage".to_owned(), notice.into());
    }
    output
}

/// For an event whose answers are not known. The user is told, in case the host obeys no form.
pub(crate) fn refuse_in_every_form(event: &str, answer: &Answer) -> Value {
    let Answer { reason, notices, .. } = answer;
    let warning = format!(
        "hedgerow does not know the event {}, so the agent may have run this call anyway.\n{reason}",
        escape_controls(&clip(event, 100))
    );
    json!({
        "hookSpecificOutput": {
            "hookEventName": event,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        },
        "decision": "block",
        "reason": reason,
        "systemMessage": ([&[warning], notices.as_slice()].concat().join("\n")),
    })
}
