//! `hedgerow finalize`

use hedgerow_model::text::counted;
use hedgerow_review::{Finalized, Finalizer, Sessions, WriteBackError, Written};
use hedgerow_workspace::Settings;
use serde_json::{Value, json};

use crate::output::Output;
use crate::{CommandResult, Context, Failure};

/// Write the record of agent sessions to DataHub
///
/// Each session gets one document, and its assets get the property hedgerow.last_review. Both are
/// read back. Without --session it writes every session of this workspace that has something
/// unwritten, and retries those that failed or were parked. Repeating it changes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow finalize
  hedgerow finalize --session 617b26d1-b415-41f1-8435-546f21461060 --json")]
pub(crate) struct Args {
    /// Write this session alone, even if it was written before
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// Write only what the outbox has due, as the hook asks
    #[arg(long, hide = true, conflicts_with = "session")]
    due: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let (server, results) = self.finalize(context).inspect_err(|failure| {
            if context.json {
                let report = json!({ "ok": false, "error": failure.message });
                context.out.raw(format_args!("{report:#}\n"));
            }
        })?;
        let failures: Vec<_> = results.iter().filter_map(|it| it.result.as_ref().err()).collect();
        let sessions: Vec<Value> = results.iter().map(to_json).collect();
        let report = json!({ "ok": failures.is_empty(), "server": server, "sessions": sessions });
        context.show(report, |out| match results.as_slice() {
            [] => out.paragraph(&format!("No session has anything new for {server}.")),
            all => all.iter().for_each(|finalized| print(out, finalized)),
        })?;
        if failures.is_empty() {
            return Ok(());
        }
        let help = failures.iter().any(|error| error.parks()).then_some(
            "A refused session is parked. Give the token the Edit Entity and Manage Structured Properties privileges, and run \
             `hedgerow finalize` again.",
        );
        let failed = counted(failures.len(), "session");
        let failure = Failure::new(format!("{failed} could not be written to {server}"))
            .with_details(results.iter().filter_map(describe_failure).collect());
        Err(Failure { help: help.map(str::to_owned), ..failure })
    }

    fn finalize(&self, context: &Context) -> Result<(String, Vec<Finalized>), Failure> {
        let refused = |error: WriteBackError| Failure::new(format!("nothing was written: {error}"));
        let workspace = context.require_workspace()?;
        let finalizer = Finalizer::new(&Settings::from_env()?, &workspace).map_err(refused)?;
        let scope = match &self.session {
            Some(id) => Sessions::Session(id),
            None if self.due => Sessions::Due,
            None => Sessions::Unwritten,
        };
        Ok((finalizer.server().to_owned(), finalizer.run(scope).map_err(refused)?))
    }
}

fn to_json(Finalized { session_id, result }: &Finalized) -> Value {
    match result {
        Ok(Written { document, linked, marked, refused }) => json!({
            "session_id": session_id,
            "status": if document.is_some() { "written" } else { "property_only" },
            "document": document,
            "linked": linked,
            "marked": marked,
            "refused": refused,
        }),
        Err(error) => json!({
            "session_id": session_id,
            "status": if error.parks() { "parked" } else { "failed" },
            "error": error.to_string(),
        }),
    }
}

fn print(out: &mut Output, finalized: &Finalized) {
    let (Some(session_id), Ok(written)) = (&finalized.session_id, &finalized.result) else {
        return;
    };
    out.heading(&format!("Session {session_id} was written and read back"));
    let document = match &written.document {
        Some(urn) => format!("{urn}, linked to {}", counted(written.linked.len(), "asset")),
        None => "none: this server has no documents, so it got the property alone".to_owned(),
    };
    out.field("Document", &document);
    let marked = counted(written.marked.len(), "asset");
    out.field("Property", &format!("hedgerow.last_review on {marked}"));
    if !written.refused.is_empty() {
        let types = written.refused.join(", ");
        out.field(
            "Refused",
            &format!("the token may not write these types, so they were left out: {types}"),
        );
    }
}

fn describe_failure(Finalized { session_id, result }: &Finalized) -> Option<String> {
    let error = result.as_ref().err()?;
    Some(session_id.as_ref().map_or_else(|| error.to_string(), |id| format!("{id}: {error}")))
}
