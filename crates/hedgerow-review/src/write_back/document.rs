//! The words of a session's document.
//!
//! It is built from rule ids, titles and asset names alone. Excerpts, explanations, paths and tool
//! names are left out, since any of them may quote the call or name another client.

use std::collections::BTreeMap;

use hedgerow_audit::{Outcome, Record};
use hedgerow_model::text::{clip, code_span, counted, escape_controls};
use hedgerow_model::{Match, ToolKind, Urn, Verdict};
use hedgerow_policy::{Policy, WriteBack};

use super::discretion::{has_built_in_title, has_plain_id};
use super::review::{Contact, Handling, Review};

const MOST_CALLS: usize = 50;
const MOST_MATCHES: usize = 4;
const MOST_COLUMNS: usize = 5;
const MOST_NAMED: usize = 100;
const MOST_LINKS: usize = 5_000;
const LONGEST_TEXT: usize = 160;

pub(super) struct Document {
    pub client: String,
    pub title: String,
    /// Markdown.
    pub text: String,
    pub links: Vec<Urn>,
}

struct Writer<'a> {
    policy: &'a Policy,
    review: &'a Review,
    assets: &'a BTreeMap<Urn, Contact>,
    own_only: bool,
}

/// `assets` are those to link. Under `write_back: own` nothing else is named.
pub(super) fn render(
    policy: &Policy,
    session_id: &str,
    review: &Review,
    assets: &BTreeMap<Urn, Contact>,
) -> Document {
    let writer = Writer { policy, review, assets, own_only: policy.write_back == WriteBack::Own };
    let mut links: Vec<_> = assets.iter().collect();
    links.sort_by_key(|(_, contact)| contact.handling);

    let sections = [
        (Handling::Stopped, "Stopped", Some("Nothing was stopped.")),
        (Handling::Asked, "Asked", Some("Nothing was asked.")),
        (Handling::WouldStop, "Would have been stopped (audit mode)", None),
        (Handling::WouldAsk, "Would have been asked (audit mode)", None),
    ];
    let mut text = String::new();
    for (handling, heading, if_empty) in sections {
        let calls = writer.calls(handling).into_iter().map(|call| writer.describe(call));
        let list = bounded(calls, MOST_CALLS, "- ").join("\n");
        if let Some(body) = if list.is_empty() { if_empty } else { Some(list.as_str()) } {
            text += &format!("## {heading}\n\n{body}\n\n");
        }
    }
    if !links.is_empty() {
        let named = links.iter().map(|(urn, contact)| {
            format!("- {}: {}", code(urn.short_name()), contact.handling.as_str())
        });
        let list = bounded(named, MOST_NAMED, "- ").join("\n");
        text += &format!("## Assets\n\n{list}\n\n");
    }
    text += &format!(
        "## Session\n\nhedgerow judged {} and allowed {} without a prompt, in session {} of \
         workspace {} ({}). `hedgerow audit show ID` gives a decision in full, on the machine \
         that made it.\n",
        counted(review.calls.len(), "call"),
        review.calls.iter().filter(|call| call.verdict == Verdict::Allow).count(),
        code(session_id),
        code(&policy.workspace_id),
        prose(&policy.active_client),
    );
    if links.len() > MOST_LINKS {
        text += &format!("\nOnly the first {MOST_LINKS} assets are linked.\n");
    }

    let tally = sections.iter().filter_map(|(handling, _, always)| {
        let count = writer.calls(*handling).len();
        (count > 0 || always.is_some()).then(|| format!("{count} {}", handling.as_str()))
    });
    let client = clip(&escape_controls(&policy.active_client), LONGEST_TEXT).into_owned();
    let title = format!("Agent session for {client}: {}", tally.collect::<Vec<_>>().join(", "));
    let links = links.into_iter().take(MOST_LINKS).map(|(urn, _)| urn.clone()).collect();
    Document { client, title, text, links }
}

impl Writer<'_> {
    fn calls(&self, handling: Handling) -> Vec<&Record> {
        self.review.calls.iter().filter(|call| Handling::of(call) == handling).collect()
    }

    fn describe(&self, call: &Record) -> String {
        let kind = match call.action.tool_kind {
            ToolKind::Shell => "a shell command",
            ToolKind::FileWrite | ToolKind::FileEdit => "a change to a file",
            ToolKind::McpCatalog => "a catalog tool",
            ToolKind::Mcp | ToolKind::Other => "a tool call",
        };
        let outcome = match (call.outcome, call.verdict) {
            (Some(Outcome::Ran), _) => " It ran.",
            (Some(Outcome::Failed), _) => " It ran, and failed.",
            (None, Verdict::Deny) => "",
            (None, _) => " It was not seen to run.",
        };
        let time = call.time.strftime("%Y-%m-%d %H:%M:%S UTC");
        let mut lines = vec![format!("- {time}, {kind}, decision {}.{outcome}", code(&call.id))];
        let stops = call.decision.matches.iter().filter(|it| it.effect() != Verdict::Allow);
        let reasons =
            Vec::from_iter(stops).into_iter().map(|found| format!("  - {}", self.reason(found)));
        lines.extend(bounded(reasons, MOST_MATCHES, "  - "));
        lines.join("\n")
    }

    fn reason(&self, found: &Match) -> String {
        let subject = &found.subject;
        let rule = if self.own_only && !has_plain_id(found) {
            "A rule of the workspace's own".to_owned()
        } else {
            prose(&found.rule_id)
        };
        let is_own = !subject.foreign
            && !subject.urns.is_empty()
            && subject.urns.iter().all(|urn| self.assets.contains_key(urn));
        if self.own_only && !is_own {
            return format!("{rule}, with details withheld by `write_back: own`");
        }
        let mut reason = rule;
        if !self.own_only || has_built_in_title(self.policy, found) {
            reason += &format!(", {}", prose(&found.title));
        }
        if subject.touch.is_some() && !subject.name.is_empty() {
            reason += &format!(": {}", code(&subject.name));
        }
        reason.extend(subject.client.iter().map(|client| format!(" ({})", prose(client))));
        if !subject.sensitive_columns.is_empty() {
            let columns = subject.sensitive_columns.iter().map(|column| code(column));
            let columns = bounded(columns, MOST_COLUMNS, "").join(", ");
            reason += &format!("; sensitive columns: {columns}");
        }
        reason
    }
}

/// The first `most` items, and then one that counts the rest.
fn bounded(items: impl ExactSizeIterator<Item = String>, most: usize, lead: &str) -> Vec<String> {
    let rest = (items.len() > most).then(|| format!("{lead}and {} more", items.len() - most));
    items.take(most).chain(rest).collect()
}

fn code(text: &str) -> String {
    code_span(&clip(&escape_controls(text), LONGEST_TEXT))
}

fn prose(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphanumeric)
        && text.chars().all(|c| c.is_alphanumeric() || " ,'-".contains(c));
    if is_plain { clip(text, LONGEST_TEXT).into_owned() } else { code(text) }
}
