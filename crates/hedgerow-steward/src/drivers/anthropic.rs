//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Api, BadReply, Call, INSTRUCTIONS, ModelReply, Stop, text_at};
use crate::tools::{ToolError, ToolResult, definitions};

const MAX_TOKENS: u32 = 8192;

pub(super) const API: Api = Api {
    url: |base| format!("{}/v1/messages", base.trim_end_matches("/v1")),
    headers: &[("anthropic-version", "2023-06-01")],
    key_header: ("x-api-key", ""),
    request,
    reply,
    results,
};

fn request(model: &str, messages: &[Value]) -> Value {
    let tools = definitions().map(
        |it| json!({ "name": it.name, "description": it.description, "input_schema": it.schema }),
    );
    json!({
        "model": model,
        "max_tokens": MAX_TOKENS,
        "system": INSTRUCTIONS,
        "tools": tools,
        "messages": messages,
    })
}

fn reply(body: &Value) -> Result<ModelReply, BadReply> {
    let content =
        body.get("content").and_then(Value::as_array).ok_or(BadReply::Lacks("content"))?;
    let stop = match text_at(body, "/stop_reason") {
        Some("end_turn" | "tool_use" | "stop_sequence") => Stop::Whole,
        Some("pause_turn") => Stop::Paused,
        Some("max_tokens") => Stop::CutOff,
        Some("model_context_window_exceeded") => return Err(BadReply::ContextFull),
        Some("refusal") => Stop::Refused,
        other => {
            return Err(BadReply::Stopped("stop_reason", other.unwrap_or("missing").to_owned()));
        }
    };
    let blocks = |kind| content.iter().filter(move |it| text_at(it, "/type") == Some(kind));
    let call = |block| {
        Ok(Call {
            id: text_at(block, "/id").ok_or(BadReply::NoCallId)?.to_owned(),
            name: text_at(block, "/name").unwrap_or_default().to_owned(),
            arguments: block.get("input").cloned().ok_or(ToolError::NoInput),
        })
    };
    Ok(ModelReply {
        words: blocks("text").filter_map(|it| text_at(it, "/text")).collect::<Vec<_>>().join("\n"),
        calls: blocks("tool_use").map(call).collect::<Result<_, BadReply>>()?,
        // Thinking blocks are signed, and must go back untouched.
        message: json!({ "role": "assistant", "content": content }),
        stop,
    })
}

/// The results of parallel calls go back in one message.
fn results(results: &[(String, ToolResult)]) -> Vec<Value> {
    let blocks = results.iter().map(|(id, result)| {
        json!({
            "type": "tool_result",
            "tool_use_id": id,
            "content": result.json.to_string(),
            "is_error": result.is_error,
        })
    });
    vec![json!({ "role": "user", "content": blocks.collect::<Value>() })]
}
