//! Takes other clients' assets out of a catalog tool's result before the model sees it.
//!
//! `response` reads the result, `placing` asks the catalog whose each name in it is, and `prune`
//! removes those that are foreign. A result that cannot be checked is withheld whole.

mod placing;
mod prune;
mod response;

use std::fmt::Display;

use hedgerow_audit::{AuditError, Record};
use hedgerow_catalog::Limits;
use hedgerow_extract::{ExtractContext, extract};
use hedgerow_model::text::{counted, escape_controls, visible};
use hedgerow_model::time::Clock;
use hedgerow_model::{
    Action, Decision, LookupError, Match, Provenance, Risk, Standing, Subject, ToolCall, ToolKind,
    Verdict, rule_id,
};
use hedgerow_workspace::{Settings, Workspace, WorkspaceError};
use serde_json::Value;

use crate::deadline::CATALOG_BY;
use crate::earlier_answers::put_to_person;
use crate::{LoadedWorkspace, WorkspaceDecision};
use placing::Places;
use response::Blocks;

const MOST_RECORDED: usize = 50;

/// The workspaces that have a say in a result.
pub struct ResultFilter(Vec<LoadedWorkspace>);

/// A call that has run.
pub struct ToolResult<'a> {
    pub call: &'a ToolCall,
    pub session_id: Option<&'a str>,
    pub tool_use_id: Option<&'a str>,
}

#[derive(Default)]
pub struct FilteredResult {
    /// Blocks of text for the model, of which the last says what was withheld. With `None`, the
    /// result goes to it as it is.
    pub replacement: Option<Vec<String>>,
    /// One for each workspace that withheld something, or would have outside audit mode.
    pub decisions: Vec<WorkspaceDecision>,
}

#[derive(Debug, thiserror::Error)]
enum FilterError {
    #[error(transparent)]
    Policy(#[from] WorkspaceError),
    #[error(transparent)]
    Catalog(#[from] LookupError),
    #[error(transparent)]
    Trail(#[from] AuditError),
}

impl ResultFilter {
    pub fn of(mut workspaces: Vec<Workspace>) -> Self {
        workspaces.dedup();
        Self(workspaces.into_iter().map(LoadedWorkspace::load).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `response` is `None` if it could not be read.
    pub fn apply(
        &self,
        result: &ToolResult<'_>,
        response: Option<Value>,
        settings: &Settings,
        clock: &Clock,
    ) -> FilteredResult {
        let blocks = Blocks::read(response);
        let is_catalog =
            is_catalog_call(result.call) || blocks.as_ref().is_ok_and(Blocks::look_like_datahub);
        let mut blocks = match blocks {
            Ok(blocks) if is_catalog && !blocks.targets().is_empty() => blocks,
            Err(cause) if is_catalog => return self.unchecked(&cause),
            _ => return FilteredResult::default(),
        };
        let (mut withheld, mut failed, mut decisions) = (None, None, Vec::new());
        for loaded in &self.0 {
            match places(&blocks, loaded, result, settings, clock) {
                Ok(places) => {
                    let mut pruned = blocks.clone();
                    let Some(assets) = prune::prune(&mut pruned, &places) else { continue };
                    let matches = places.foreign.iter().take(MOST_RECORDED).map(foreign).collect();
                    decisions.push(decision(loaded, matches, places.provenance));
                    if loaded.enforces() {
                        (blocks, withheld) = (pruned, Some(withheld.unwrap_or(0) + assets));
                    }
                }
                Err(cause) => {
                    decisions.push(unchecked(loaded, &cause));
                    failed = failed.or(loaded.enforces().then(|| withhold(&cause)));
                }
            }
        }
        let texts = blocks.into_texts().map(|text| visible(&text).into_owned());
        let pruned = withheld.map(|assets| texts.chain([notice(assets)]).collect());
        FilteredResult { replacement: failed.or(pruned), decisions }
    }

    /// For a result that could not be checked. It is withheld, unless no workspace enforces.
    pub fn unchecked(&self, cause: &dyn Display) -> FilteredResult {
        FilteredResult {
            replacement: self.0.iter().any(LoadedWorkspace::enforces).then(|| withhold(cause)),
            decisions: self.0.iter().map(|loaded| unchecked(loaded, cause)).collect(),
        }
    }
}

impl FilteredResult {
    /// For a failure that came before any workspace was known.
    pub fn withheld(cause: &dyn Display) -> Self {
        Self { replacement: Some(withhold(cause)), decisions: Vec::new() }
    }
}

fn is_catalog_call(call: &ToolCall) -> bool {
    let name = call.tool_name.to_lowercase();
    ["datahub", "acryl"].iter().any(|word| name.contains(word))
        || extract(call, &ExtractContext::default()).tool_kind == ToolKind::McpCatalog
}

fn places(
    blocks: &Blocks,
    loaded: &LoadedWorkspace,
    result: &ToolResult<'_>,
    settings: &Settings,
    clock: &Clock,
) -> Result<Places, FilterError> {
    let policy = loaded.policy.clone()?;
    let limits =
        Limits { deadline: clock.deadline(CATALOG_BY).instant(), max_age: policy.max_evidence_age };
    let catalog = settings.catalog(Some(&loaded.workspace)).within(limits);
    let approved = || {
        let Some(session_id) = result.session_id else { return Ok(Vec::new()) };
        let is_this_call = |record: &Record| {
            // A host without ids numbers each attempt at a call after a slash.
            let call = record.tool_use_id.as_deref().and_then(|id| id.split('/').next());
            call.is_some() && call == result.tool_use_id
        };
        let urns = |found: &Match, _: &Action| found.subject.urns.clone();
        put_to_person(&settings.home, &policy, session_id, is_this_call, urns)
    };
    Places::find(blocks.targets(), &policy, &catalog, approved)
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

fn withhold(cause: &dyn Display) -> Vec<String> {
    vec![format!(
        "hedgerow withheld this result, because it could not be checked for other clients' assets: \
         {}. The call itself ran.",
        escape_controls(cause.to_string().trim_end_matches('.'))
    )]
}

fn foreign(subject: &Subject) -> Match {
    let words = match &subject.inferred_from {
        Some(source) => format!("probably another client's. That is inferred from {source}"),
        None => "another client's".to_owned(),
    };
    mark(format!("{} is {words}.", subject.name), subject.clone())
}

fn unchecked(loaded: &LoadedWorkspace, cause: &dyn Display) -> WorkspaceDecision {
    let mark = mark(format!("The result could not be checked: {cause}"), Subject::default());
    decision(loaded, vec![mark], Provenance { degraded: true, ..Provenance::default() })
}

fn mark(explanation: String, subject: Subject) -> Match {
    Match {
        rule_id: rule_id::WITHHELD.to_owned(),
        title: "Withheld from a catalog result".to_owned(),
        verdict: Verdict::Deny,
        risk: Risk::Low,
        standing: Standing::Applies,
        explanation,
        remediation: "Narrow the request to this client's domain.".to_owned(),
        required_approver: None,
        subject,
        alternative: None,
    }
}

fn decision(
    loaded: &LoadedWorkspace,
    matches: Vec<Match>,
    provenance: Provenance,
) -> WorkspaceDecision {
    let verdict = if loaded.enforces() { Verdict::Deny } else { Verdict::Allow };
    let (policy_verdict, mode, evidence_urns) = (Verdict::Deny, loaded.mode(), Vec::new());
    loaded.decides(Decision { verdict, policy_verdict, mode, matches, evidence_urns, provenance })
}
