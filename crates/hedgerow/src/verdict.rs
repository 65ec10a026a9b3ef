//! Shows a decision in a terminal, and the steps that led to it.

use hedgerow_guard::{WorkspaceDecision, explain};
use hedgerow_model::{Action, Asset, Basis, Decision, Lookup, Resolution, Touch};
use hedgerow_policy::Policy;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::output::{DIM, Output, PLAIN, verdict_style};

const MOST_ASSETS: usize = 10;

/// The verdict, then the very words that the hook would give.
pub(crate) fn print(out: &mut Output, decision: &Decision, action: &Action) {
    let verdict = decision.verdict.into_str().to_uppercase();
    out.spans(&[(verdict_style(decision.verdict), &verdict)]);
    for line in explain(decision, action, Timestamp::now()).lines() {
        let text = line.trim_start();
        // A URN is too long to wrap, and is left whole beside its label.
        if text.contains("URN: ") {
            out.spans(&[(DIM, line)]);
        } else {
            out.hanging(PLAIN, line.strip_suffix(text).unwrap_or_default(), text);
        }
    }
}

pub(crate) fn print_steps(out: &mut Output, action: &Action, deciding: &WorkspaceDecision) {
    out.field("Workspace", &deciding.workspace_root.to_string_lossy());
    out.field("Tool", &format!("{} ({})", action.tool_name, action.tool_kind.into_str()));
    for (index, touch) in action.touches.iter().enumerate() {
        out.blank();
        let when = if touch.executes { "runs now" } else { "only written" };
        out.field("Touch", &format!("{} {} ({when})", touch.intent.into_str(), touch.target));
        let confidence = touch.confidence.into_str();
        out.field("Found", &format!("at {}, by {}, {confidence}", touch.position, touch.extractor));
        out.list("Connects", touch.connection.iter().flat_map(|it| &it.route));
        if let (Some(resolution), Some(policy)) = (resolution(deciding, index), &deciding.policy) {
            out.list("Placed", resolution.placement.as_ref().map(|it| &it.how));
            out.list("Catalog", describe(resolution, policy));
        }
        out.list("Rules", rules(&deciding.decision, Some(index)));
    }
    out.blank();
    let unreadable = action.unreadable.iter();
    out.list("Unreadable", unreadable.map(|part| format!("{}: {}", part.position, part.cause)));
    out.list("Tampering", action.tampering.iter().map(|it| format!("{}: {}", it.target, it.cause)));
    out.list("Rules", rules(&deciding.decision, None));
}

pub(crate) fn steps_json(action: &Action, deciding: &WorkspaceDecision) -> Value {
    let step = |(index, touch): (usize, &Touch)| {
        let catalog = resolution(deciding, index).zip(deciding.policy.as_deref());
        json!({
            "touch": touch,
        "placed_by": catalog.and_then(|(it, _)| Some(&it.placement.as_ref()?.how)),
            "catalog": catalog.map(|(resolution, policy)| describe(resolution, policy)),
            "rules": rules(&deciding.decision, Some(index)),
        })
    };
    let touches: Vec<Value> = action.touches.iter().enumerate().map(step).collect();
    json!({ "touches": touches, "unreadable": action.unreadable, "tampering": action.tampering })
}

fn resolution(deciding: &WorkspaceDecision, touch: usize) -> Option<&Resolution> {
    deciding.evidence.as_ref()?.resolutions.get(touch)
}

fn rules(decision: &Decision, touch: Option<usize>) -> Vec<String> {
    let on_touch = decision.matches.iter().filter(|found| found.subject.touch == touch);
    on_touch
        .map(|it| format!("{} {}: {}", it.rule_id, it.effect().into_str(), it.shown_title()))
        .collect()
}

fn describe(resolution: &Resolution, policy: &Policy) -> Vec<String> {
    let mut lines = match &resolution.lookup {
        Lookup::Found(_) => Vec::new(),
        Lookup::Absent => vec!["neither it nor its database is catalogued".to_owned()],
        Lookup::Ambiguous(candidates) => vec![format!("{} candidates:", candidates.len())],
        Lookup::Failed(cause) => vec![format!("not checked: {cause}")],
    };
    let candidates = resolution.lookup.answers().unwrap_or_default();
    let mut assets = candidates.iter().flat_map(|candidate| &candidate.assets);
    lines.extend(assets.by_ref().take(MOST_ASSETS).map(|asset| describe_asset(asset, policy)));
    lines.extend(
        Some(assets.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")),
    );
    lines.dedup();
    lines.extend(resolution.doubt.iter().map(|cause| format!("in doubt: {cause}")));
    lines
}

fn describe_asset(asset: &Asset, policy: &Policy) -> String {
    if asset.basis == Basis::Placed {
        return format!(
            "{}: no entry is needed, because its connection or its folder says whose it is",
            asset.name
        );
    } else if asset.is_inferred() {
        return format!("{}: {}", asset.name, describe_inferred(asset, Some(policy)));
    }
    let mut facts = vec![match policy.deciding_domain(asset) {
        Some(domain) if policy.allows(domain) => format!("{} (ours)", domain.name),
        Some(domain) => format!("{} (another client)", domain.name),
        None => "no domain".to_owned(),
    }];
    facts.extend(policy.environment(asset).map(str::to_owned));
    facts.extend(policy.is_sensitive(asset).then(|| "sensitive".to_owned()));
    facts.extend(asset.deprecation.iter().map(|_| "deprecated".to_owned()));
    facts.extend((asset.basis == Basis::Stub).then(|| "no schema or properties".to_owned()));
    format!("{}: {}", asset.name, facts.join(", "))
}

/// What is probable of an asset that is not catalogued, and what that rests on.
pub(crate) fn describe_inferred(asset: &Asset, policy: Option<&Policy>) -> String {
    let source = asset.inferred_from().unwrap_or_default();
    let is_foreign = policy.and_then(|policy| policy.boundary(asset)) == Some(false);
    if asset.is_guess() && !is_foreign {
        return format!(
            "not catalogued, and it could be any client's: the only evidence is {source}"
        );
    }
    let domain = policy.map_or(asset.domains.first(), |policy| policy.deciding_domain(asset));
    let mut facts = vec![match domain {
        Some(domain) if is_foreign => format!("{} (another client)", domain.name),
        Some(domain) if policy.is_some() => format!("{} (ours)", domain.name),
        Some(domain) => domain.name.clone(),
        None => "no domain".to_owned(),
    }];
    let environment = policy.map_or(asset.environment.as_deref(), |it| it.environment(asset));
    facts.extend(environment.filter(|_| !asset.is_guess()).map(str::to_owned));
    format!("not catalogued; probably {}, as inferred from {source}", facts.join(", "))
}
