//! The gate's question, at the controlling terminal.

use std::io;

use hedgerow_model::text::counted;
use hedgerow_steward::mend::{Answer, Entity, Person, Question, spell};
use itertools::Itertools;

use crate::commands::scan::whose;
use crate::terminal::{Terminal, is_yes};

const TABLES_NAMED: usize = 10;

impl Person for Terminal {
    fn name(&self) -> String {
        self.user()
    }

    fn ask(&mut self, question: &Question<'_>) -> io::Result<Answer> {
        let ended = || io::Error::new(io::ErrorKind::UnexpectedEof, "end of input");
        let is_repair = question.undoes.is_none();
        let (has_several, creates) =
            (question.closes.len() > 1, is_repair && question.closes.is_empty());
        let more = match question.entity {
            _ if !has_several => "",
            Some(_) => "s split, ",
            None => "s strike a column, ",
        };
        let prompt = match question.change {
            _ if !is_repair => "Undo this change?".to_owned(),
            _ if creates => "Create it? (e edit its name, q quit)".to_owned(),
            Some(_) if question.proposed_to.is_some() => {
                "Send this proposal? (e edit, d dismiss, q quit)".to_owned()
            }
            Some(_) => format!("Write this change? (e edit, {more}d dismiss, q quit)"),
            None => format!("Enter a value yourself? ({more}d dismiss, q quit)"),
        };
        let key =
            self.choose(&describe(question), &prompt)?.ok_or_else(ended)?.to_ascii_lowercase();
        let mut follow_up = |what: &str, answer: fn(String) -> Answer| {
            let text = self.read_line(&format!("Type {what}, or nothing to skip:"))?;
            text.map(|text| if text.is_empty() { Answer::No } else { answer(text) })
                .ok_or_else(ended)
        };
        match key.as_str() {
            key if is_yes(key) && question.change.is_some() => Ok(Answer::Yes),
            key if is_repair && (is_yes(key) || matches!(key, "e" | "edit")) => {
                follow_up(question.wanted, Answer::Edit)
            }
            "s" | "split" if has_several && question.entity.is_some() => Ok(Answer::Split),
            "s" | "strike" if has_several => follow_up("the column", Answer::Strike),
            "d" | "dismiss" if is_repair && !creates => follow_up("the reason", Answer::Dismiss),
            "q" | "quit" => Ok(Answer::Quit),
            _ => Ok(Answer::No),
        }
    }
}

/// Nothing is clipped or wrapped: what is shown is what is written.
pub(crate) fn describe(
    Question { finding, closes, entity, undoes, change, proposed_to, notes, .. }: &Question<'_>,
) -> Vec<String> {
    let mut lines = vec![String::new()];
    let mut field = |label: &str, value: &str| lines.push(format!("{label:10}{value}"));
    field("Finding", &format!("{} {}", finding.kind.as_str(), finding.id));
    if let Some(client) =
        whose(finding).filter(|_| closes.iter().all(|it| it.client == finding.client))
    {
        field("Client", &client);
    }
    match entity {
        Some(Entity { urn, name }) if urn.entity_type() == "container" => {
            field("Container", &format!("{name} ({urn})"))
        }
        Some(Entity { urn, .. }) => {
            field(if undoes.is_some() { "Removes" } else { "Creates" }, urn.as_str())
        }
        None => field("Dataset", finding.urn.as_str()),
    }
    match (undoes, *closes, entity) {
        (Some(id), ..) => field("Undoes", id),
        (None, [], _) => field("Evidence", "The next change needs it, and the catalog lacks it."),
        (None, [_], None) => {
            finding.column.iter().for_each(|column| field("Column", column));
            field("Evidence", &finding.evidence);
        }
        (None, _, None) => closes.iter().for_each(|it| {
            field(
                "Column",
                &format!("{}: {}", it.column.as_deref().unwrap_or_default(), it.evidence),
            )
        }),
        (None, _, Some(_)) => {
            let names = closes.iter().take(TABLES_NAMED).map(|it| it.urn.short_name()).join(", ");
            let more = if closes.len() > TABLES_NAMED { " and others" } else { "" };
            field(
                "Evidence",
                &format!(
                    "No domain on {names}{more}. Tables that are added to it later get its domain too."
                ),
            );
        }
    }
    if !closes.is_empty() {
        field("Closes", &counted(closes.len(), "gap"));
    }
    for note in *notes {
        field("Note", note);
    }
    match change {
        Some(change) => {
            field("Source", &change.source);
            field("Changes", &change.field());
            field("Before", &spell(&change.before.values));
            field("After", &spell(&change.after));
            if let Some(to) = proposed_to {
                field("Proposal", "A yes only suggests this change. The asset stays as it is.");
                field("Goes to", to);
            }
        }
        None => field("Proposal", "None. hedgerow does not invent a value."),
    }
    lines
}
