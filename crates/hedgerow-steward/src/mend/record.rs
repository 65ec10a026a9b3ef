//! The Markdown and JSON files that a round leaves. The journal can always make them again.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use hedgerow_disk::{AtomicFile, FileError};
use hedgerow_model::SlotState;
use hedgerow_model::text::escape_controls;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::step::{Outcome, Step, spell};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Record {
    version: u32,
    pub round: String,
    pub catalog: String,
    /// What the route to the catalog could not see or guarantee.
    pub limits: Vec<String>,
    pub began_at: Timestamp,
    /// `None` if the round was interrupted.
    pub ended_at: Option<Timestamp>,
    pub steps: Vec<Step>,
    pub markdown_path: PathBuf,
    pub json_path: PathBuf,
    #[serde(skip)]
    positions: HashMap<String, usize>,
}

impl Record {
    pub(super) fn new(round: &str, began_at: Timestamp, state_dir: &Path) -> Self {
        let path = |extension| state_dir.join("rounds").join(format!("{round}.{extension}"));
        Self {
            version: VERSION,
            round: round.to_owned(),
            began_at,
            markdown_path: path("md"),
            json_path: path("json"),
            ..Self::default()
        }
    }

    /// Such as `2 verified, 1 declined`.
    pub fn summary(&self) -> String {
        let outcomes = self.steps.iter().map(|step| step.outcome);
        let counts = outcomes.clone().counts();
        let listed = [Outcome::Verified].into_iter().chain(outcomes).unique();
        listed.map(|it| format!("{} {it}", counts.get(&it).unwrap_or(&0))).join(", ")
    }

    pub(super) fn put(&mut self, step: Step) {
        let position = *self.positions.entry(step.id.clone()).or_insert(self.steps.len());
        match self.steps.get_mut(position) {
            Some(earlier) => *earlier = step,
            None => self.steps.push(step),
        }
    }

    pub(super) fn save(&self) -> Result<(), FileError> {
        let json = serde_json::to_string_pretty(self).map_err(io::Error::from);
        (json.and_then(|json| AtomicFile::store(&self.json_path, (json + "\n").as_bytes())))
            .map_err(FileError::at(&self.json_path))?;
        AtomicFile::store(&self.markdown_path, self.markdown().as_bytes())
            .map_err(FileError::at(&self.markdown_path))
    }

    fn markdown(&self) -> String {
        let item = |label: &str, value: &str| format!("- **{label}:** {}\n", escape(value));
        let state = |it: &SlotState| format!("{}, at version {}", spell(&it.values), it.version);
        let ended = self.ended_at.map_or("interrupted".to_owned(), |time| time.to_string());
        let mut text = format!("# Round {}\n\n", escape(&self.round));
        text += &item("Catalog", &self.catalog);
        text.extend(self.limits.iter().map(|limit| item("Limit", limit)));
        text += &item("Began", &self.began_at.to_string());
        text += &item("Ended", &ended);
        text += &item("Result", &self.summary());
        for step in &self.steps {
            text += &format!("\n## {}: {}\n\n", step.outcome, escape(&step.subject()));
            text += &item("Id", &step.id);
            text.extend(step.undoes.iter().map(|id| item("Undoes", id)));
            text += &item("Finding", &format!("{}. {}", step.finding.id, step.finding.evidence));
            text += &item(
                if step.entity.is_some() { "Entity" } else { "Dataset" },
                step.target().as_str(),
            );
            text.extend(
                (!step.also_closes.is_empty())
                    .then(|| item("Also closes", &step.also_closes.join(", "))),
            );
            if let Some(change) = &step.change {
                text += &item("Before", &state(&change.before));
                text += &item("Change", &format!("{} to {}", change.field(), spell(&change.after)));
                text += &item("Source", &change.source);
            }
            text.extend(step.proposal.iter().map(|it| item("Proposal", &it.to)));
            for it in &step.decisions {
                text += &item("Decision", &format!("{} at {}: {}", it.by, it.at, it.answer));
            }
            text.extend(step.acknowledgement.iter().map(|it| item("Acknowledgement", it)));
            text.extend(step.read_back.iter().map(|it| item("Read back", &state(it))));
            text.extend(step.settled_at.iter().map(|time| item("Settled", &time.to_string())));
            text += &item("Outcome", &step.detail);
        }
        text
    }
}

/// Text that Markdown shows as it is, anywhere but at the start of a line.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let text = escape_controls(text);
    let mut rest = text.chars().peekable();
    while let Some(c) = rest.next() {
        let in_word = escaped.ends_with(char::is_alphanumeric)
            && rest.peek().is_some_and(|next| next.is_alphanumeric());
        let starts_link =
            c == ':' && rest.peek() == Some(&'/') || c == '.' && escaped.ends_with("www");
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '_' if in_word => escaped.push(c),
            _ if starts_link || "\\`*_[]#|!~$&@".contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

const VERSION: u32 = 1;
