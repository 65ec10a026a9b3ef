//! The words of a stop, as the model and the person read them.

use hedgerow_model::text::{ago, clip, escape_controls};
use hedgerow_model::{Action, Decision, Match, Provenance, Provider, Standing, Verdict, rule_id};
use itertools::Itertools;
use jiff::Timestamp;

/// Hosts cut a hook's text at 10,000 characters, and people stop reading far sooner.
const MOST_SUBJECTS: usize = 4;
const MOST_ITEMS: usize = 12;
const LONGEST_LINE: usize = 700;
const LONGEST_BODY: usize = 8_000;

/// Says what was stopped, why, on what evidence, and what to do instead.
pub fn explain(decision: &Decision, action: &Action, now: Timestamp) -> String {
    let stops: Vec<&Match> =
        decision.matches.iter().filter(|it| it.effect() != Verdict::Allow).collect();
    let Some(first) = stops.first() else {
        return match decision.deciding_match() {
            Some(found) => format!("{}: {}{}", found.rule_id, found.explanation, standing(found)),
            None if action.touches.is_empty() => "This call touches no data.".to_owned(),
            None => "No rule objects to this call.".to_owned(),
        };
    };
    let opening = match (decision.verdict, decision.policy_verdict) {
        (Verdict::Deny, _) => "hedgerow denied this call",
        (Verdict::Ask, _) => "hedgerow asks before this call runs",
        (_, Verdict::Deny) => "hedgerow is in audit mode, and would have denied this call",
        _ => "hedgerow is in audit mode, and would have asked about this call",
    };
    let mut lines = vec![format!("{opening}. {}: {}.", first.rule_id, first.shown_title())];
    let mut subjects: Vec<&str> = Vec::new();
    let mut stories = Vec::new();
    for stop in &stops {
        let name = stop.subject.name.as_str();
        // Ten names that one outage left unchecked need its cause only once.
        let story = stop.explanation.replacen(name, "", 1);
        let is_retold = stop.subject.urns.is_empty() && stories.contains(&story);
        if subjects.len() < MOST_SUBJECTS && !subjects.contains(&name) && !is_retold {
            subjects.push(name);
            stories.push(story);
        }
    }
    for (index, name) in subjects.iter().enumerate() {
        let about: Vec<&Match> =
            stops.iter().copied().filter(|it| it.subject.name == *name).collect();
        lines.extend(describe_subject(&about, action, index == 0));
    }
    let rest = stops.iter().filter(|stop| !subjects.contains(&stop.subject.name.as_str()));
    let rest = rest.map(|Match { rule_id, subject, .. }| {
        let hedge = if subject.inferred_from.is_some() { " (probably)" } else { "" };
        format!("{rule_id} {}{hedge}", subject.name)
    });
    let safe = |line: &String| escape_controls(&clip(line, LONGEST_LINE)).into_owned();
    let mut lines = vec![clip(&lines.iter().map(safe).join("\n"), LONGEST_BODY).into_owned()];
    lines.extend(labelled("Likewise", rest).as_ref().map(safe));
    let is_placed =
        decision.provenance.provider == Provider::None && first.subject.placed_by.is_some();
    if !action.touches.is_empty() && !is_placed {
        lines.push(format!("Evidence: {}.", describe_evidence(&decision.provenance, now)));
    }
    lines.join("\n")
}

/// `stops` are the matches on one subject, the strictest first.
fn describe_subject(stops: &[&Match], action: &Action, leads: bool) -> Vec<String> {
    let Some((first, others)) = stops.split_first() else { return Vec::new() };
    let subject = &first.subject;
    let lead_in = if leads { String::new() } else { format!("Also {}: ", first.rule_id) };
    let mut lines = vec![format!("{lead_in}{}{}", first.explanation, standing(first))];
    let mut detail = |line: Option<String>| lines.extend(line.map(|line| format!("  {line}")));

    let place =
        subject.touch.and_then(|index| action.touches.get(index)).map(|touch| &touch.position);
    detail(place.filter(|place| place.file.is_some()).map(|place| format!("In: {place}")));
    detail(labelled("Client", subject.shown_client().into_iter()));
    detail(subject.placed_by.as_ref().map(|how| format!("How we know: {how}")));
    detail(labelled("Sensitive columns", subject.sensitive_columns.iter().cloned()));
    for path in subject.lineage.iter().take(MOST_SUBJECTS) {
        detail(Some(format!("Lineage: {path}")));
    }
    let urns = stops.iter().flat_map(|stop| &stop.subject.urns).sorted().dedup();
    for urn in urns.take(MOST_SUBJECTS) {
        detail(Some(format!("URN: {urn}")));
    }
    let mut told = vec![&first.explanation];
    for other in others {
        // The second of each pair holds wherever the first does, and has nothing to add.
        let pair = (first.rule_id.as_str(), other.rule_id.as_str());
        if matches!(
            pair,
            (rule_id::OTHER_CLIENTS_SENSITIVE, rule_id::OTHER_CLIENTS)
                | (rule_id::PRODUCTION_DESTRUCTION, rule_id::PRODUCTION_CHANGE)
        ) {
            detail(Some(format!("Also {}: {}.", other.rule_id, other.shown_title())));
        } else if !told.contains(&&other.explanation) {
            detail(Some(format!(
                "Also {}: {}{}",
                other.rule_id,
                other.explanation,
                standing(other)
            )));
        }
        told.push(&other.explanation);
    }
    detail(labelled(
        "Needs the approval of",
        stops.iter().filter_map(|it| it.required_approver.clone()),
    ));
    detail((!first.remediation.is_empty()).then(|| format!("What to do: {}", first.remediation)));
    if let Some(alternative) = stops.iter().find_map(|stop| stop.alternative.as_ref()) {
        detail(Some(format!("Safe alternative: {}, {}", alternative.name, alternative.why)));
        detail(Some(format!("Its URN: {}", alternative.urn)));
    } else if let Some(address) = &subject.development {
        detail(Some(format!(
            "Safe alternative: the same call on {address}, this client's own DEV connection"
        )));
    }
    lines
}

fn standing(found: &Match) -> String {
    match &found.standing {
        Standing::Applies => String::new(),
        Standing::Excepted { approver, expires_at, .. } => {
            format!(" (ZR-012: {approver} allowed this until {expires_at}.)")
        }
        Standing::ExceptionExpired { expired_at } => {
            format!(" (ZR-013: the exception for this expired at {expired_at}.)")
        }
        Standing::AskedBefore => " (You agreed to this earlier in the session.)".to_owned(),
    }
}

fn labelled(label: &str, mut items: impl Iterator<Item = String>) -> Option<String> {
    let first: Vec<String> = items.by_ref().take(MOST_ITEMS).collect();
    let more = match items.count() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!first.is_empty()).then(|| format!("{label}: {}{more}", first.join(", ")))
}

/// Where evidence came from and how old it is, such as `local catalog (agency), imported 2 days ago`.
pub fn describe_evidence(provenance: &Provenance, now: Timestamp) -> String {
    let obtained = match provenance.provider {
        Provider::None => return "none, from no catalog".to_owned(),
        Provider::Live => "read",
        Provider::Local => "imported",
        Provider::Fixture => "recorded",
    };
    let mut text = format!("{} catalog", provenance.provider.into_str());
    if !provenance.origin.is_empty() {
        text += &format!(" ({})", escape_controls(&clip(&provenance.origin, 200)));
    }
    if let Some(then) = provenance.observed_at {
        text += &format!(", {obtained} {}", ago(then, now));
    }
    if provenance.degraded {
        text += ", degraded";
    }
    text
}
