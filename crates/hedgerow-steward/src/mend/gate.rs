//! The only way to a write: one person's fresh yes to one displayed change.

use std::io;

use hedgerow_model::{Approval, Editor, LookupError, SlotState, WriteError};
use jiff::Timestamp;

use super::MendError;
use super::step::{Answer, Change, Decision, Ending, Entity, Outcome, Step, spell};
use crate::{Finding, Span};

/// All that a person must see before answering. Its text comes from the catalog, and is not escaped.
pub struct Question<'a> {
    pub finding: &'a Finding,
    /// All that the change closes. It is empty for a creation and for an undo.
    pub closes: &'a [Finding],
    /// What is changed, unless that is the finding's dataset.
    pub entity: Option<&'a Entity>,
    /// The step that the change would reverse. An undo can be neither edited nor dismissed.
    pub undoes: Option<&'a str>,
    /// `None` if there is no value to propose. Then only [`Answer::Edit`] leads on.
    pub change: Option<&'a Change>,
    /// Where a yes sends the change as a proposal. `None` if a yes writes it.
    pub proposed_to: Option<&'a str>,
    /// What kind of value an edit must be.
    pub wanted: &'a str,
    /// Evidence that could not be read or disagrees, or why the last value was refused.
    pub notes: &'a [String],
}

/// Whoever decides. An implementation must put each question to a human, and never to a model.
pub trait Person {
    fn name(&self) -> String;

    /// An error, such as the end of input, is a no that also ends the round.
    fn ask(&mut self, question: &Question<'_>) -> io::Result<Answer>;
}

/// Shows the step's change, and adds the answer to its decisions.
pub(super) fn confirm(
    step: &mut Step,
    closes: &[Finding],
    wanted: &str,
    notes: &[String],
    person: &mut dyn Person,
) -> Result<Result<Approval, Answer>, Ending> {
    let target = step.target().clone();
    let (finding, entity, undoes) = (&step.finding, step.entity.as_ref(), step.undoes.as_deref());
    let proposed_to = step.proposal.as_ref().map(|proposal| proposal.to.as_str());
    let mut ask = |change: Option<&Change>| {
        let mut span = Span::about("hedgerow.confirmation", finding);
        let answer = person.ask(&Question {
            finding,
            closes,
            entity,
            undoes,
            change,
            proposed_to,
            wanted,
            notes,
        });
        let answer = answer.map_err(|cause| {
            span.fail("there was no answer");
            (Outcome::Unanswered, format!("No answer ({cause}), so nothing was written."))
        })?;
        span.answer(&answer);
        step.decisions.push(Decision {
            by: person.name(),
            at: Timestamp::now(),
            answer: answer.clone(),
        });
        Ok(answer)
    };
    #[expect(clippy::disallowed_methods, reason = "this is the gate")]
    match &step.change {
        Some(change) => Approval::ask(&target, change, |shown| ask(Some(shown))),
        None => ask(None).map(Err),
    }
}

/// Journals the intent, writes and reads back. `journal` must not return before the step is on disk.
pub(super) fn spend(
    approval: Approval,
    editor: &dyn Editor,
    step: &mut Step,
    journal: &mut dyn FnMut(&Step) -> Result<(), MendError>,
) -> Result<Ending, MendError> {
    let change = approval.parts().1.clone();
    match editor.read(approval.parts().0, &change.slot) {
        Ok(now) if now == change.before => {}
        Ok(_) => return Ok(changed_meanwhile()),
        Err(cause) => return Ok(unreadable(&cause)),
    }
    step.conclude((Outcome::Unverified, "The write was approved, and not yet read back.".into()));
    journal(step)?;
    let doubt = match write(editor, approval, &step.finding) {
        Ok(acknowledgement) => {
            step.acknowledgement = Some(acknowledgement);
            journal(step)?;
            None
        }
        Err(WriteError::Changed) => return Ok(changed_meanwhile()),
        Err(WriteError::Refused(cause)) => {
            return Ok((Outcome::Failed, format!("The catalog refused the write: {cause}.")));
        }
        Err(WriteError::Uncertain(cause)) => Some(cause),
    };
    Ok(verify(editor, &change, step, doubt))
}

fn write(editor: &dyn Editor, approval: Approval, finding: &Finding) -> Result<String, WriteError> {
    let mut span = Span::about("hedgerow.write", finding);
    let reply = editor.write(approval);
    let word = match reply {
        Ok(_) => "acknowledged",
        Err(WriteError::Changed) => "conflict",
        Err(WriteError::Refused(_)) => "refused",
        Err(WriteError::Uncertain(_)) => "uncertain",
    };
    span.word("hedgerow.reply", word);
    reply.inspect_err(|_| span.fail("the write was not acknowledged"))
}

/// Reads back after a write. `doubt` says why the write got no clear answer.
pub(super) fn verify(
    editor: &dyn Editor,
    change: &Change,
    step: &mut Step,
    doubt: Option<String>,
) -> Ending {
    let mut span = Span::about("hedgerow.verification", &step.finding);
    let state = editor.read(step.target(), &change.slot);
    step.read_back = state.as_ref().ok().cloned();
    let ending = match (judge(change, &state), doubt) {
        // A write that got no answer may still land, so one read that misses it proves nothing.
        ((Outcome::NotKept, _), Some(cause)) => (
            Outcome::Unverified,
            format!("The write got no clear answer ({cause}), and a fresh read does not show it."),
        ),
        (ending, _) => ending,
    };
    span.outcome(ending.0);
    if ending.0.is_failure() {
        span.fail("no fresh read saw the value");
    }
    ending
}

/// What a read after a write proves.
fn judge(change: &Change, state: &Result<SlotState, LookupError>) -> Ending {
    match state {
        Ok(state) if change.is_in(state) => {
            (Outcome::Verified, "Written, and a fresh read saw the exact value.".to_owned())
        }
        Ok(state) => (
            Outcome::NotKept,
            format!("The change is not in the catalog: a fresh read saw {}.", spell(&state.values)),
        ),
        Err(cause) => (
            Outcome::Unverified,
            format!("The change may have been written, but could not be read back: {cause}."),
        ),
    }
}

pub(super) fn changed_meanwhile() -> Ending {
    let detail = "The asset changed while the prompt was open, so nothing was written.";
    (Outcome::Conflict, detail.to_owned())
}

pub(super) fn unreadable(cause: &LookupError) -> Ending {
    (Outcome::Failed, format!("The asset could not be read, so nothing was written: {cause}."))
}
