//! Takes other clients' assets out of a catalog tool's result before the model sees it.
//!
//! `response` reads the result, `placing` asks the catalog whose each name in it is, and `prune`
//! removes those that are foreign. A result that cannot be checked is withheld whole.

mod placing;
mod prune;
mod response;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use hedgerow_audit::Record;
use hedgerow_catalog::Limits;
use hedgerow_extract::{Surroundings, extract};
use hedgerow_model::text::{counted, inert};
use hedgerow_model::{
    Action, Decision, Match, Mode, Provenance, Risk, Standing, Subject, ToolKind, Verdict,
};
use hedgerow_policy::Policy;
use hedgerow_workspace::{Settings, Workspace};
use serde_json::Value;

use crate::aftermath::Fault;
use crate::asked::put_to_person;
use crate::events::Note;
use crate::hosts::{Host, Reply, Request};
use crate::judge::{DECIDE_BY, catalog_deadline};
use crate::overflow;
use crate::supervisor::supervise;
use placing::Places;
use response::Blocks;

/// Not a rule: the record's mark for a result from which something was withheld.
const WITHHELD: &str = "ZR-020";

/// A result without what one workspace may not see.
struct Sifted {
    blocks: Blocks,
    assets: usize,
    subjects: Vec<Subject>,
    provenance: Provenance,
}

/// No reply means that the result goes to the model as it is.
pub(crate) fn screen(
    host: Host,
    request: &Request,
    response: Option<Value>,
    project: &Path,
    started: Instant,
) -> (Option<Reply>, Vec<Note>) {
    let tool_name = &request.call.tool_name;
    if !tool_name.starts_with("mcp__") {
        return (None, Vec::new());
    }
    let mut workspaces: Vec<_> =
        [project, &request.call.cwd].into_iter().filter_map(Workspace::find).collect();
    workspaces.dedup();
    if workspaces.is_empty() {
        return (None, Vec::new());
    }
    let mut blocks = Blocks::read(response);
    let is_catalog =
        is_catalog_call(request) || blocks.as_ref().is_ok_and(Blocks::look_like_datahub);
    if !is_catalog || blocks.as_ref().is_ok_and(|blocks| blocks.targets().is_empty()) {
        return (None, Vec::new());
    }
    let (mut withheld, mut notes) = (None, Vec::new());
    for workspace in workspaces {
        let policy = workspace.policy().map(Arc::new).map_err(|error| error.to_string());
        let mode = policy.as_ref().map_or(Mode::Enforce, |policy| policy.mode);
        if mode != Mode::Audit {
            overflow::answer_with(host.reply(&withhold("hedgerow failed")));
        }
        let sifted = policy.and_then(|policy| {
            let (blocks, workspace, request) =
                (blocks.clone()?, workspace.clone(), request.clone());
            let work = move || sift(blocks, &workspace, &policy, &request, started);
            let outcome = supervise(started + DECIDE_BY, work).map_err(|it| it.to_string())?;
            outcome.map_err(|fault| fault.to_string())
        });
        let Some(sifted) = sifted.transpose() else { continue };
        let action = Action {
            tool_name: tool_name.clone(),
            tool_kind: ToolKind::McpCatalog,
            ..Action::default()
        };
        notes.push(Note { workspace, action, decision: decision(&sifted, mode) });
        if mode != Mode::Audit {
            *withheld.get_or_insert(0) += sifted.as_ref().map_or(0, |sifted| sifted.assets);
            blocks = sifted.map(|sifted| sifted.blocks);
        }
    }
    let reply = withheld.map(|assets| match blocks {
        Ok(blocks) => {
            Reply::Result { blocks: blocks.into_texts().chain([notice(assets)]).collect() }
        }
        Err(cause) => withhold(&cause),
    });
    (reply, notes)
}

fn is_catalog_call(request: &Request) -> bool {
    let name = request.call.tool_name.to_lowercase();
    ["datahub", "acryl"].iter().any(|word| name.contains(word))
        || extract(&request.call, &Surroundings::default()).tool_kind == ToolKind::McpCatalog
}

/// `None` if nothing in it is foreign.
fn sift(
    mut blocks: Blocks,
    workspace: &Workspace,
    policy: &Policy,
    request: &Request,
    started: Instant,
) -> Result<Option<Sifted>, Fault> {
    let settings = Settings::from_env()?;
    let catalog = settings.catalog(Some(workspace));
    let deadline = catalog_deadline(&catalog, started);
    let catalog = catalog.within(Limits { deadline, max_age: policy.max_evidence_age });
    let approved = || {
        let Some(session_id) = &request.session_id else { return Ok(Vec::new()) };
        let is_this_call = |record: &Record| {
            // A host without ids numbers each attempt at a call after a slash.
            let call = record.tool_use_id.as_deref().and_then(|id| id.split('/').next());
            call.is_some() && call == request.tool_use_id.as_deref()
        };
        let urns = |found: &Match, _: &Action| found.subject.urns.clone();
        Ok(put_to_person(&settings.home, policy, session_id, is_this_call, urns)?)
    };
    let places = Places::find(blocks.targets(), policy, &catalog, approved)?;
    Ok(prune::prune(&mut blocks, &places).map(|assets| Sifted {
        blocks,
        assets,
        subjects: places.foreign,
        provenance: places.provenance,
    }))
}

fn notice(assets: usize) -> String {
    let what = match assets {
        0 => "0 assets, and some names,".to_owned(),
        _ => counted(assets, "asset"),
    };
    format!(
        "hedgerow withheld {what} of other clients from this result. Totals and facet counts may \
         still include theirs from other pages, and offsets count them too. Do not look for them."
    )
}

fn withhold(cause: &str) -> Reply {
    let text = format!(
        "hedgerow withheld this result, because it could not be checked for other clients' assets: \
         {}. The call itself ran.",
        inert(cause.trim_end_matches('.'))
    );
    Reply::Result { blocks: vec![text] }
}

fn decision(sifted: &Result<Sifted, String>, mode: Mode) -> Decision {
    const MOST_RECORDED: usize = 50;
    let mark = |explanation, subject| Match {
        rule_id: WITHHELD.to_owned(),
        title: "Withheld from a catalog result".to_owned(),
        verdict: Verdict::Deny,
        risk: Risk::Low,
        standing: Standing::Applies,
        explanation,
        remediation: "Narrow the request to this client's domain.".to_owned(),
        required_approver: None,
        subject,
        alternative: None,
    };
    let foreign = |it: &Subject| {
        let words = match &it.inferred_from {
            Some(source) => format!("probably another client's. That is inferred from {source}"),
            None => "another client's".to_owned(),
        };
        mark(format!("{} is {words}.", it.name), it.clone())
    };
    let (matches, provenance) = match sifted {
        Ok(sifted) => (
            sifted.subjects.iter().take(MOST_RECORDED).map(foreign).collect(),
            sifted.provenance.clone(),
        ),
        Err(cause) => (
            vec![mark(format!("The result could not be checked: {cause}"), Subject::default())],
            Provenance { degraded: true, ..Provenance::default() },
        ),
    };
    let verdict = if mode == Mode::Audit { Verdict::Allow } else { Verdict::Deny };
    let evidence_urns = Vec::new();
    Decision { verdict, policy_verdict: Verdict::Deny, mode, matches, evidence_urns, provenance }
}
