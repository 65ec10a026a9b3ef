//! The gate's question, put to the person through MCP elicitation.

use std::io;
use std::time::Duration;

use hedgerow_model::text::escape_controls;
use hedgerow_steward::mend::{Answer, Question};
use itertools::Itertools;
use rmcp::RoleServer;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use crate::commands::mend::prompt::describe;

/// The journal is locked while a question is open.
const PATIENCE: Duration = Duration::from_secs(600);

pub(super) fn is_possible(request: &RequestContext<RoleServer>) -> bool {
    let elicitation = request.client_capabilities().and_then(|it| it.elicitation);
    elicitation.is_some_and(|it| it.supports_form())
}

pub(super) struct Form {
    message: String,
    /// What to ask for when there is no proposal. The gate then shows that value and asks again.
    wanted: Option<String>,
}

impl Form {
    pub(super) fn of(question: &Question<'_>) -> Self {
        let lines = describe(question).iter().map(|line| escape_controls(line)).join("\n");
        Self {
            message: format!("hedgerow asks before it changes the catalog.\n{lines}"),
            wanted: question.change.is_none().then(|| question.wanted.to_owned()),
        }
    }

    /// An error says why there is no answer.
    pub(super) async fn put(&self, request: &RequestContext<RoleServer>) -> io::Result<Answer> {
        let (name, field) = match &self.wanted {
            Some(wanted) => {
                ("value", json!({ "type": "string", "title": format!("Type {wanted}") }))
            }
            None => (
                "confirm",
                json!({ "type": "boolean", "title": "Write this change", "default": false }),
            ),
        };
        let schema = json!({ "type": "object", "properties": { name: field }, "required": [name] });
        let question = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: self.message.clone(),
            requested_schema: serde_json::from_value(schema)?,
        };
        let reply = request.peer.create_elicitation_with_timeout(question, Some(PATIENCE));
        match request.ct.run_until_cancelled(reply).await {
            Some(Ok(reply)) if !request.ct.is_cancelled() => Ok(self.read(&reply, name)),
            Some(Err(cause)) => Err(io::Error::other(cause.to_string())),
            _ => Err(io::Error::other("the call was cancelled")),
        }
    }

    fn read(&self, reply: &ElicitResult, name: &str) -> Answer {
        let content = reply.content.as_ref().filter(|_| reply.action == ElicitationAction::Accept);
        match (content.and_then(|content| content.get(name)), &self.wanted) {
            (Some(Value::Bool(true)), None) => Answer::Yes,
            (Some(Value::String(text)), Some(_)) if !text.trim().is_empty() => {
                Answer::Edit(text.trim().to_owned())
            }
            _ => Answer::No,
        }
    }
}
