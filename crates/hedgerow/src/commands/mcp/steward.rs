//! The steward's tools, on a thread of their own that takes one call at a time.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use hedgerow_model::Editor;
use hedgerow_model::text::visible;
use hedgerow_policy::Policy;
use hedgerow_steward::mend::{Answer, Choices, Journal, Person, Question, Round};
use hedgerow_steward::tools::{self, ToolError, Tools};
use hedgerow_steward::{Finding, Steward};
use hedgerow_workspace::{Settings, Workspace};
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, Tool, object};
use rmcp::service::RequestContext;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::confirm::{self, Form};
use super::{failed, refused, succeeded};
use crate::Failure;
use crate::commands::mend::run::describe;
use crate::output::log;

pub(super) fn definitions() -> impl Iterator<Item = Tool> {
    tools::definitions().into_iter().map(|it| Tool::new(it.name, it.description, object(it.schema)))
}

/// The runtime's side of the thread.
pub(super) struct StewardThread(mpsc::Sender<Call>);

struct Call {
    name: String,
    arguments: Value,
    can_ask: bool,
    client: Client,
}

enum Event {
    Question(Form, mpsc::Sender<io::Result<Answer>>),
    Done(CallToolResult),
}

/// The way back to the request, from whose task alone a question may be sent.
struct Client(UnboundedSender<Event>);

impl StewardThread {
    /// The thread ends when this has been dropped.
    pub(super) fn open(dir: PathBuf) -> io::Result<(Self, JoinHandle<()>)> {
        let (sender, calls) = mpsc::channel::<Call>();
        let work = move || {
            let mut next = calls.recv().ok();
            while let Some(call) = next {
                let client = Client(call.client.0.clone());
                next = serve(&dir, call, &calls).unwrap_or_else(|failure| {
                    client.finish(failed(&failure));
                    calls.recv().ok()
                });
            }
        };
        Ok((Self(sender), thread::Builder::new().spawn(work)?))
    }

    pub(super) async fn call(
        &self,
        name: &str,
        arguments: Value,
        request: &RequestContext<RoleServer>,
    ) -> CallToolResult {
        let (sender, mut events) = unbounded_channel();
        let (name, can_ask) = (name.to_owned(), confirm::is_possible(request));
        if self.0.send(Call { name, arguments, can_ask, client: Client(sender) }).is_ok() {
            while let Some(event) = events.recv().await {
                match event {
                    Event::Question(form, answer) => drop(answer.send(form.put(request).await)),
                    Event::Done(result) => return result,
                }
            }
        }
        failed(&Failure::new("the steward crashed, so the outcome is not known"))
    }
}

/// Answers calls from one latest scan. Gives back the first call that needs a fresh start, because
/// the policy changed or a question went unanswered. An error belongs to the first call.
fn serve(dir: &Path, first: Call, calls: &mpsc::Receiver<Call>) -> Result<Option<Call>, Failure> {
    let settings = Settings::from_env()?;
    let workspace = settings.workspace(dir);
    let policy = workspace.as_ref().map(Workspace::policy).transpose()?;
    let steward = Steward::open(&settings, workspace.as_ref(), None)?;
    let catalog = settings.catalog(workspace.as_ref());
    // A catalog that cannot be repaired can still be scanned.
    let editor = catalog.editor();
    let name = format!("{} ({})", catalog.provider().into_str(), catalog.origin());
    let mut tools = Tools::new(&steward, policy.as_ref(), || {
        let editor = editor.as_deref().map_err(|it| ToolError::NoEditor(it.clone()))?;
        begin(&steward, editor, &name)
    });
    // Fresh settings, since they keep the list of clients that they first read.
    let is_current = || {
        Settings::from_env().is_ok_and(|it| {
            let now = it.workspace(dir).map(|it| it.policy()).transpose();
            now.is_ok_and(|now| now.as_ref().map(Policy::hash) == policy.as_ref().map(Policy::hash))
        })
    };
    let mut call = first;
    loop {
        let result = answer(&mut tools, &mut call, dir).unwrap_or_else(|it| failed(&it));
        call.client.finish(result);
        match calls.recv().ok() {
            Some(next) if !tools.has_ended() && is_current() => call = next,
            other => return Ok(other),
        }
    }
}

fn begin<'a>(
    steward: &'a Steward,
    editor: &'a dyn Editor,
    catalog: &str,
) -> Result<Round<'a>, ToolError> {
    let mut journal = Journal::open(steward.state_dir())?;
    for step in journal.settle(editor)?.iter().flat_map(|settlement| &settlement.steps) {
        log(&format!("An earlier write: {}", describe(step)));
    }
    Ok(Round::begin(steward, editor, journal, Choices::default(), catalog)?)
}

fn answer(tools: &mut Tools<'_>, call: &mut Call, dir: &Path) -> Result<CallToolResult, Failure> {
    restore_names(tools, &mut call.arguments);
    if call.name == tools::FIX && !call.can_ask {
        let finding = tools.target(&call.arguments)?;
        return Ok(refused(json!({
            "error": "this client cannot ask the person (it has no MCP elicitation), so nothing \
                was written; give the person this command to run in their own terminal",
            "written": false,
            "command": mend_command(&finding, dir)?,
        })));
    }
    let mut result = tools.call(&call.name, &call.arguments, &mut call.client);
    // Each fix is a round of its own, so that the journal is free between calls.
    if let (Err(cause), Some(fields)) = (tools.finish(), result.json.as_object_mut()) {
        fields.insert("error".to_owned(), format!("the record was not kept: {cause}").into());
        result.is_error = true;
    }
    Ok(if result.is_error { refused(result.json) } else { succeeded(result.json) })
}

/// The model names a finding as it was shown, with its escapes.
fn restore_names(tools: &Tools<'_>, arguments: &mut Value) {
    for finding in tools.latest_scan().iter().flat_map(|scan| scan.findings.iter()) {
        let column = finding.column.as_deref().map(|name| ("column", name));
        for (key, name) in column.into_iter().chain([("urn", finding.urn.as_str())]) {
            if let Some(given) = arguments.get_mut(key).filter(|it| **it == *visible(name)) {
                *given = name.into();
            }
        }
    }
}

fn mend_command(finding: &Finding, dir: &Path) -> Result<String, Failure> {
    // A target's column ends at the first @.
    let column = finding.column.as_ref().filter(|name| !name.contains('@'));
    let column = column.map(|name| format!("/{name}")).unwrap_or_default();
    let target = format!("{}{column}@{}", finding.kind.as_str(), finding.urn);
    Ok(shlex::try_join(["hedgerow", "mend", "--target", &target, "-C", &dir.to_string_lossy()])?)
}

impl Client {
    /// A client that has left misses nothing that the journal does not have.
    fn finish(&self, result: CallToolResult) {
        drop(self.0.send(Event::Done(result)));
    }
}

impl Person for Client {
    fn name(&self) -> String {
        "the user of an MCP client".to_owned()
    }

    fn ask(&mut self, question: &Question<'_>) -> io::Result<Answer> {
        let gone = || io::Error::other("the client has left");
        let (sender, answer) = mpsc::channel();
        self.0.send(Event::Question(Form::of(question), sender)).map_err(|_| gone())?;
        answer.recv().map_err(|_| gone())?
    }
}
