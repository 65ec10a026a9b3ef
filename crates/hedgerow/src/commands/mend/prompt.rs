//! The gate's question, at the controlling terminal.

use std::io;

use hedgerow_steward::mend::{Answer, Person, Question, spell};

use crate::terminal::{Terminal, is_yes};

impl Person for Terminal {
    fn name(&self) -> String {
        self.user()
    }

    fn ask(&mut self, question: &Question<'_>) -> io::Result<Answer> {
        let ended = || io::Error::new(io::ErrorKind::UnexpectedEof, "end of input");
        let is_repair = question.undoes.is_none();
        let prompt = match question.change {
            _ if !is_repair => "Undo this change?",
            Some(_) if question.proposed_to.is_some() => {
                "Send this proposal? (e edit, d dismiss, q quit)"
            }
            Some(_) => "Write this change? (e edit, d dismiss, q quit)",
            None => "Enter a value yourself? (d dismiss, q quit)",
        };
        let key = self.choose(&describe(question), prompt)?.ok_or_else(ended)?.to_ascii_lowercase();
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
            "d" | "dismiss" if is_repair => follow_up("the reason", Answer::Dismiss),
            "q" | "quit" => Ok(Answer::Quit),
            _ => Ok(Answer::No),
        }
    }
}

/// Nothing is clipped or wrapped: what is shown is what is written.
pub(crate) fn describe(
    Question { finding, undoes, change, proposed_to, notes, .. }: &Question<'_>,
) -> Vec<String> {
    let mut lines = vec![String::new()];
    let mut field = |label: &str, value: &str| lines.push(format!("{label:10}{value}"));
    field("Finding", &format!("{} {}", finding.kind.as_str(), finding.id));
    field("Dataset", finding.urn.as_str());
    if let Some(column) = &finding.column {
        field("Column", column);
    }
    match undoes {
        Some(id) => field("Undoes", id),
        None => field("Evidence", &finding.evidence),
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
