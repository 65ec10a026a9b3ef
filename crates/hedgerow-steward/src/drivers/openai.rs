//! Chat completions, as OpenAI, Ollama, llama.cpp and Moonshot serve them.

use serde_json::{Map, Value, json};

use super::{Api, BadReply, Call, INSTRUCTIONS, ModelReply, Stop, text_at};
use crate::tools::{ToolError, ToolResult, definitions};

/// Thinking models refuse a history without their reasoning. Other fields are for replies only.
const ECHOED: [&str; 4] = ["content", "reasoning_content", "reasoning", "reasoning_details"];

pub(super) const API: Api =
    Api { url, headers: &[], key_header: ("authorization", "Bearer "), request, reply, results };

fn url(base: &str) -> String {
    let has_path = base.split('/').nth(3).is_some();
    format!("{base}{}/chat/completions", if has_path { "" } else { "/v1" })
}

/// Servers disagree on the name of the token limit and on temperatures, so neither is sent.
fn request(model: &str, messages: &[Value]) -> Value {
    let tools = definitions().map(|it| {
        let function =
            json!({ "name": it.name, "description": it.description, "parameters": it.schema });
        json!({ "type": "function", "function": function })
    });
    let system = json!({ "role": "system", "content": INSTRUCTIONS });
    let messages: Vec<&Value> = [&system].into_iter().chain(messages).collect();
    json!({ "model": model, "tools": tools, "messages": messages })
}

fn reply(body: &Value) -> Result<ModelReply, BadReply> {
    let said = body.pointer("/choices/0/message").ok_or(BadReply::Lacks("message"))?;
    let refusal = text_at(said, "/refusal").filter(|text| !text.is_empty());
    let stop = match text_at(body, "/choices/0/finish_reason") {
        _ if refusal.is_some() => Stop::Refused,
        None | Some("stop" | "tool_calls") => Stop::Whole,
        Some("length") => Stop::CutOff,
        Some("content_filter") => Stop::Refused,
        Some(other) => return Err(BadReply::Stopped("finish_reason", other.to_owned())),
    };
    let asked = said.get("tool_calls").and_then(Value::as_array).into_iter().flatten();
    let (calls, echoes): (Vec<Call>, Vec<Value>) = asked.enumerate().map(call).unzip();
    let kept = ECHOED.iter().filter_map(|key| Some(((*key).to_owned(), said.get(key)?.clone())));
    let mut message: Map<String, Value> = kept.collect();
    message.insert("role".into(), "assistant".into());
    message.insert("tool_calls".into(), echoes.into());
    let words = refusal.or_else(|| text_at(said, "/content")).unwrap_or_default().to_owned();
    Ok(ModelReply { words, calls, message: message.into(), stop })
}

/// The call, and its copy for the history. Local servers may give no id, and may refuse a history
/// that holds arguments which they cannot parse.
fn call((position, asked): (usize, &Value)) -> (Call, Value) {
    let id = text_at(asked, "/id").filter(|id| !id.is_empty());
    let id = id.map_or_else(|| format!("call_{position}"), str::to_owned);
    let name = text_at(asked, "/function/name").unwrap_or_default().to_owned();
    let arguments = match asked.pointer("/function/arguments") {
        Some(Value::String(text)) if text.trim().is_empty() => Ok(Value::Null),
        Some(Value::String(text)) => serde_json::from_str(text).map_err(ToolError::NotJson),
        other => Ok(other.cloned().unwrap_or_default()),
    };
    let text = arguments.as_ref().ok().filter(|it| it.is_object()).map(Value::to_string);
    let mut echo = asked.as_object().cloned().unwrap_or_default();
    echo.insert("id".into(), id.as_str().into());
    echo.insert("type".into(), "function".into());
    let function = json!({ "name": name, "arguments": text.as_deref().unwrap_or("{}") });
    echo.insert("function".into(), function);
    (Call { id, name, arguments }, echo.into())
}

fn results(results: &[(String, ToolResult)]) -> Vec<Value> {
    let message = |(id, result): &(String, ToolResult)| {
        let content = result.json.to_string();
        json!({ "role": "tool", "tool_call_id": id, "content": content })
    };
    results.iter().map(message).collect()
}
