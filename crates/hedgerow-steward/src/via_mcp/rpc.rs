//! A blocking MCP client: JSON-RPC, one message to a line and one call at a time.

use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hedgerow_model::LookupError;
use hedgerow_model::text::clip;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::process::{LONGEST_MESSAGE, Pipes};
use super::text;

pub(super) struct Rpc {
    link: Mutex<Link>,
    token: Option<SecretString>,
    call_limit: Duration,
}

struct Link {
    pipes: Pipes,
    calls: u64,
    /// A server that ended or hung is not waited for again.
    broken: Option<LookupError>,
}

#[derive(Debug, thiserror::Error)]
enum Broken {
    #[error("the MCP server did not answer within {0:?}")]
    Late(Duration),
    #[error("the MCP server sent a message over the limit of {} MiB", LONGEST_MESSAGE >> 20)]
    TooLong,
    #[error("the MCP server ended without a word")]
    EndedSilently,
    #[error("the MCP server ended, saying: {0}")]
    Ended(String),
}

pub(super) struct CallError {
    pub cause: LookupError,
    /// The server's words prove that it changed nothing. After any others, only a read can tell.
    pub is_refusal: bool,
}

/// The server gives no code for these.
const REFUSALS: [&str; 4] =
    ["Unknown tool", "not exist in DataHub", "Unauthorized", "403 Client Error"];

impl From<LookupError> for CallError {
    fn from(cause: LookupError) -> Self {
        Self { cause, is_refusal: false }
    }
}

impl Rpc {
    pub(super) fn new(pipes: Pipes, token: Option<SecretString>, call_limit: Duration) -> Self {
        Self { link: Mutex::new(Link { pipes, calls: 0, broken: None }), token, call_limit }
    }

    pub(super) fn initialize(&self, limit: Duration) -> Result<(), LookupError> {
        let client = json!({ "name": "hedgerow", "version": env!("CARGO_PKG_VERSION") });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        self.request("initialize", &hello, limit).map_err(|it| it.cause)?;
        self.link().send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        Ok(())
    }

    /// The JSON that the tool answers with.
    pub(super) fn call(&self, tool: &str, arguments: &Value) -> Result<Value, LookupError> {
        self.try_call(tool, arguments).map_err(|it| it.cause)
    }

    pub(super) fn try_call(&self, tool: &str, arguments: &Value) -> Result<Value, CallError> {
        let params = json!({ "name": tool, "arguments": arguments });
        let result = self.request("tools/call", &params, self.call_limit)?;
        let body = text(&result, "/content/0/text").unwrap_or_default();
        if result.get("isError") == Some(&Value::Bool(true)) {
            return Err(self.refused(&format!("{tool} failed"), body));
        }
        serde_json::from_str(body).map_err(|cause| {
            self.error(&format!("{tool} did not answer with JSON: {cause}")).into()
        })
    }

    pub(super) fn is_broken(&self) -> bool {
        self.link().broken.is_some()
    }

    fn refused(&self, what: &str, said: &str) -> CallError {
        CallError {
            cause: self.error(&format!("{what}: {said}")),
            is_refusal: REFUSALS.iter().any(|it| said.contains(it)),
        }
    }

    /// For any words of the server's, which may quote the token.
    pub(super) fn error(&self, words: &str) -> LookupError {
        let token =
            self.token.as_ref().map(ExposeSecret::expose_secret).filter(|it| !it.is_empty());
        let cleared =
            token.map_or_else(|| words.to_owned(), |token| words.replace(token, "[token]"));
        LookupError::new(clip(&cleared, 1000))
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn request(&self, method: &str, params: &Value, limit: Duration) -> Result<Value, CallError> {
        let mut link = self.link();
        link.broken.clone().map_or(Ok(()), Err)?;
        link.calls += 1;
        link.send(
            &json!({ "jsonrpc": "2.0", "id": link.calls, "method": method, "params": params }),
        );
        let mut answer = link
            .answer(limit)
            .map_err(|why| link.broken.insert(self.error(&why.to_string())).clone())?;
        answer.get_mut("result").map(Value::take).ok_or_else(|| {
            let message = text(&answer, "/error/message").unwrap_or("it gave no reason");
            self.refused(&format!("the MCP server refused {method}"), message)
        })
    }
}

impl Link {
    /// If the server has ended, waiting for its answer says so.
    fn send(&self, message: &Value) {
        let _ = self.pipes.input.send(Some(format!("{message}\n")));
    }

    fn answer(&self, limit: Duration) -> Result<Value, Broken> {
        let asked = Instant::now();
        loop {
            let left = limit.checked_sub(asked.elapsed()).ok_or(RecvTimeoutError::Timeout);
            let line = match left.and_then(|left| self.pipes.output.recv_timeout(left)) {
                Ok(line) => line.ok_or(Broken::TooLong)?,
                Err(RecvTimeoutError::Timeout) => return Err(Broken::Late(limit)),
                Err(RecvTimeoutError::Disconnected) => return Err(self.ending()),
            };
            // A launcher may print lines of its own.
            let Ok(message) = serde_json::from_str::<Value>(&line) else { continue };
            match (message.get("id"), text(&message, "/method")) {
                (Some(id), None) if *id == self.calls => return Ok(message),
                (Some(id), Some("ping")) => {
                    self.send(&json!({ "jsonrpc": "2.0", "id": id, "result": {} }))
                }
                (Some(id), Some(_)) => {
                    let error = json!({ "code": -32601, "message": "Method not found" });
                    self.send(&json!({ "jsonrpc": "2.0", "id": id, "error": error }));
                }
                _ => {}
            }
        }
    }

    fn ending(&self) -> Broken {
        let _ = self.pipes.silence.recv_timeout(Duration::from_secs(2));
        let words = self.pipes.last_lines.lock().unwrap_or_else(PoisonError::into_inner);
        match words.join(" ") {
            words if words.is_empty() => Broken::EndedSilently,
            words => Broken::Ended(words),
        }
    }
}
