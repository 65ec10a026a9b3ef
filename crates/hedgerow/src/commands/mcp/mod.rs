//! `hedgerow mcp`
//!
//! The runtime's one thread only speaks the protocol. [`check`] and [`find`] run on its blocking
//! pool, and the steward's tools on the thread of [`steward`], which asks through [`confirm`].

mod check;
mod confirm;
mod find;
mod steward;

use std::borrow::Cow;
use std::path::PathBuf;

use hedgerow_model::text::visible;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{QuitReason, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use self::steward::StewardThread;
use crate::{CommandResult, Context, Failure};

/// Later versions do not let a server put a question in the middle of a call.
static VERSIONS: [ProtocolVersion; 4] = [
    ProtocolVersion::V_2024_11_05,
    ProtocolVersion::V_2025_03_26,
    ProtocolVersion::V_2025_06_18,
    ProtocolVersion::V_2025_11_25,
];

/// Serve the guard's and the steward's tools over MCP, on stdin and stdout
///
/// The workspace is that of -C, else of CLAUDE_PROJECT_DIR, else of the current folder.
#[derive(clap::Args)]
#[expect(clippy::doc_markdown, reason = "this text is the command's help")]
#[command(after_help = "\
Examples:
  claude mcp add hedgerow -- hedgerow mcp
  hedgerow mcp -C ~/clients/acme")]
pub(crate) struct Args {}

/// The host may start a server in any folder, and names the project in this variable.
pub(crate) fn project_dir() -> Option<PathBuf> {
    std::env::var_os("CLAUDE_PROJECT_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

pub(crate) fn run(context: &Context) -> CommandResult {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (steward, worker) = StewardThread::open(context.dir.clone())?;
    let ended = runtime.block_on(serve(Server { dir: context.dir.clone(), steward }));
    // A read of stdin cannot be interrupted, but a write to the catalog must be seen to its end.
    runtime.shutdown_background();
    worker.join().map_err(|_| Failure::new("the steward crashed"))?;
    ended
}

async fn serve(server: Server) -> CommandResult {
    match server.serve(rmcp::transport::stdio()).await {
        Ok(service) => match service.waiting().await? {
            QuitReason::JoinError(cause) => Err(cause.into()),
            _ => Ok(()),
        },
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

struct Server {
    dir: PathBuf,
    steward: StewardThread,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hedgerow", env!("CARGO_PKG_VERSION")))
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Cow::Borrowed(&VERSIONS)
    }

    fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> impl Future<Output = Result<ListToolsResult, ErrorData>> {
        let tools = [check::definition(), find::definition()].into_iter();
        let tools = tools.chain(steward::definitions()).collect();
        std::future::ready(Ok(ListToolsResult::with_all_items(tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        client: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let tool = match request.name.as_ref() {
            check::NAME => check::call,
            find::NAME => find::call,
            name if steward::definitions().any(|tool| tool.name == name) => {
                return Ok(self.steward.call(name, arguments, &client).await.into());
            }
            name => {
                return Err(ErrorData::invalid_params(format!("no tool is named {name}"), None));
            }
        };
        let dir = self.dir.clone();
        let work = move || tool(&Context::new(Some(dir), true)?, arguments);
        let result = tokio::task::spawn_blocking(work).await.unwrap_or_else(|it| Err(it.into()));
        Ok(result.map_or_else(|failure| failed(&failure), succeeded).into())
    }
}

fn succeeded(value: Value) -> CallToolResult {
    CallToolResult::structured(shown(value))
}

fn refused(value: Value) -> CallToolResult {
    CallToolResult::structured_error(shown(value))
}

fn failed(failure: &Failure) -> CallToolResult {
    refused(json!({ "error": failure.message, "help": failure.help }))
}

/// A client decodes JSON's own escapes before its model reads a result, so the values must change.
fn shown(value: Value) -> Value {
    match value {
        Value::String(text) => visible(&text).into(),
        Value::Array(items) => items.into_iter().map(shown).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, it)| (visible(&key).into_owned(), shown(it))).collect()
        }
        other => other,
    }
}
