//! One sitting: findings go through the gate one at a time, and the journal keeps what happened.

use std::cell::OnceCell;

use hedgerow_model::{Approval, Dataset, Editor, Lookup, LookupError, digest};
use jiff::Timestamp;

use super::MendError;
use super::gate::{self, Person, changed_meanwhile, unreadable};
use super::journal::{Event, Journal};
use super::propose::{CatalogSummary, Proposal, Search};
use super::proposer::Proposer;
use super::record::Record;
use super::step::{Answer, Change, Ending, Outcome, Step, spell};
use super::value::{BadValue, Choices, Need};
use crate::{Finding, Steward};

pub struct Round<'a> {
    steward: &'a Steward,
    editor: &'a dyn Editor,
    proposer: Option<&'a Proposer>,
    journal: Journal,
    choices: Choices,
    summary: OnceCell<CatalogSummary>,
    id: String,
    steps_taken: usize,
}

impl<'a> Round<'a> {
    /// Call [`Journal::settle`] first, and tell the person what it found. `catalog` names the
    /// catalog in the record.
    pub fn begin(
        steward: &'a Steward,
        editor: &'a dyn Editor,
        mut journal: Journal,
        choices: Choices,
        catalog: &str,
    ) -> Result<Self, MendError> {
        let time = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let id = format!("{time}-{}", journal.round_count() + 1);
        let (catalog, limits) = (catalog.to_owned(), steward.limits());
        journal.append(&id, Event::Began { catalog, limits })?;
        let summary = OnceCell::new();
        Ok(Self { steward, editor, proposer: None, journal, choices, summary, id, steps_taken: 0 })
    }

    /// With a proposer, a yes suggests the change and does not make it.
    pub fn proposing(self, proposer: Option<&'a Proposer>) -> Self {
        Self { proposer, ..self }
    }

    /// Takes one finding of the latest scan to its end. An error means that the journal failed.
    ///
    /// `draft` is a model's text for a missing description. It has no effect on another kind.
    pub fn mend(
        &mut self,
        finding: &Finding,
        draft: Option<&str>,
        person: &mut dyn Person,
    ) -> Result<Step, MendError> {
        let mut step = self.new_step(finding);
        let approval = self.agree_on_repair(&mut step, draft, person);
        self.carry_out(step, approval)
    }

    /// Reverses a step from [`Journal::repair`], if its slot is still as that step left it.
    pub fn undo(&mut self, repair: &Step, person: &mut dyn Person) -> Result<Step, MendError> {
        let mut step = Step { undoes: Some(repair.id.clone()), ..self.new_step(&repair.finding) };
        let approval = self.agree_on_undo(&mut step, repair, person);
        self.carry_out(step, approval)
    }

    /// Writes the record, and gives it as the journal has it.
    pub fn finish(mut self) -> Result<Record, MendError> {
        self.journal.append(&self.id, Event::Ended)?;
        self.journal.publish(&self.id)
    }

    fn new_step(&mut self, finding: &Finding) -> Step {
        self.steps_taken += 1;

        Step {
            id: digest::short(format!("{}\n{}\n{}", self.id, self.steps_taken, finding.id), 10),
            finding: finding.clone(),
            undoes: None,
            change: None,
            proposal: None,
            decisions: Vec::new(),
            acknowledgement: None,
            read_back: None,
            settled_at: None,
            outcome: Outcome::Unanswered,
            detail: String::new(),
        }
    }

    fn carry_out(
        &mut self,
        mut step: Step,
        approval: Result<Approval, Ending>,
    ) -> Result<Step, MendError> {
        let ending = match (approval, self.proposer.filter(|_| step.proposal.is_some())) {
            (Ok(approval), None) => {
                let mut journal = |step: &Step| self.journal.add_step(&self.id, step);
                gate::spend(approval, self.editor, &mut step, &mut journal)?
            }
            (Ok(approval), Some(proposer)) => {
                // Found first, since the next lines make this step an attempt too.
                let earlier = self.journal.earlier_proposal(&step).cloned();
                let detail = "It was approved, and not yet read back.";
                step.conclude((Outcome::Unconfirmed, detail.into()));
                self.journal.add_step(&self.id, &step)?;
                proposer.submit(approval, &mut step, earlier.as_ref())
            }
            (Err(ending), _) => ending,
        };
        step.conclude(ending);
        self.journal.add_step(&self.id, &step)?;
        Ok(step)
    }

    fn agree_on_repair(
        &self,
        step: &mut Step,
        draft: Option<&str>,
        person: &mut dyn Person,
    ) -> Result<Approval, Ending> {
        let finding = step.finding.clone();
        let for_review = || (Outcome::ForReview, "It has no automatic fix.".to_owned());
        let gone = || (Outcome::Gone, "The gap is no longer there.".to_owned());
        let need = finding.kind.detector().repair.ok_or_else(for_review)?;
        let shown = self.read_gap(&finding)?.ok_or_else(gone)?;
        let address = self.proposer.map(|it| it.address(&shown.asset, self.steward.inventory()));
        step.proposal = address.transpose().map_err(|cause| {
            (
                Outcome::Failed,
                format!("Its owners could not be read, so nothing was sent: {cause}."),
            )
        })?;
        let mut notes = Vec::new();
        let mut proposal = self.propose(need, &shown, draft, &mut notes);
        loop {
            if let Some(proposal) = proposal.take() {
                match self.change_to(&finding, need, proposal)? {
                    Ok(change) => step.change = Some(change),
                    Err(why) => notes.push(format!("That value cannot be used: {why}.")),
                }
            }
            let mut with_limits = [self.steward.limits(), notes.clone()].concat();
            with_limits.extend(self.word_on_repeating(step));
            match gate::confirm(step, need.wanted(), &with_limits, person)? {
                Ok(approval) => return self.check_again(step, need, &shown).map(|()| approval),
                Err(Answer::Edit(value)) => {
                    // A refused edit must not leave the earlier value waiting for a yes.
                    step.change = None;
                    notes.clear();
                    proposal = Some(Proposal { value, source: "Entered at the prompt.".into() });
                }
                Err(Answer::Dismiss(reason)) => {
                    return Err(match self.steward.dismiss(&finding, &person.name(), &reason) {
                        Ok(()) => (Outcome::Dismissed, "Later scans will leave it out.".into()),
                        Err(why) => (Outcome::Failed, format!("It was not dismissed: {why}.")),
                    });
                }
                Err(answer) => return Err(refusal(&answer)),
            }
        }
    }

    fn word_on_repeating(&self, step: &Step) -> Option<String> {
        let earlier = self.proposer.and_then(|_| self.journal.earlier_proposal(step))?;
        let word = if earlier.outcome == Outcome::Proposed || earlier.acknowledgement.is_some() {
            "This was proposed before. A yes checks that it is there."
        } else {
            "An earlier attempt got no clear answer. On DataHub Cloud, a yes may make a second one."
        };
        Some(word.to_owned())
    }

    fn agree_on_undo(
        &self,
        step: &mut Step,
        repair: &Step,
        person: &mut dyn Person,
    ) -> Result<Approval, Ending> {
        let made = repair.change.as_ref().filter(|_| repair.outcome == Outcome::Verified);
        let made = made.ok_or((Outcome::Failed, "It is not a verified change.".to_owned()))?;
        let before = self.editor.read(&repair.finding.urn, &made.slot);
        let before = before.map_err(|cause| unreadable(&cause))?;
        if !made.is_in(&before) {
            let now = spell(&before.values);
            let detail = format!("It has changed since, to {now}, so nothing was written.");
            return Err((Outcome::Conflict, detail));
        }
        let (slot, after) = (made.slot.clone(), made.before.values.clone());
        let source = format!("What it held before change {}.", repair.id);
        step.change = Some(Change { slot, before, after, source });
        gate::confirm(step, "", &self.steward.limits(), person)?.map_err(|answer| refusal(&answer))
    }

    /// `None` if the gap is gone.
    fn read_gap(&self, finding: &Finding) -> Result<Option<Dataset>, Ending> {
        match self.steward.still_holds(finding) {
            Lookup::Found(dataset) => Ok(Some(dataset)),
            Lookup::Absent => Ok(None),
            Lookup::Ambiguous(_) => Err(unreadable(&LookupError::new("its sources disagree"))),
            Lookup::Failed(cause) => Err(unreadable(&cause)),
        }
    }

    fn propose(
        &self,
        need: Need,
        dataset: &Dataset,
        draft: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Option<Proposal> {
        let given = |value: &str, source: &str| Proposal {
            value: value.to_owned(),
            source: source.to_owned(),
        };
        if let Some(urn) = self.choices.get(need) {
            return Some(given(urn.as_str(), "Set for this round."));
        }
        let (inventory, profile) = (self.steward.inventory(), self.steward.profile());
        let mut search = Search { inventory, summary: &self.summary, dataset, notes };
        match need {
            Need::Owner => search.owner(profile.default_owner(&dataset.asset)),
            Need::Domain => search.domain(),
            Need::Label => search.label(profile.pii_labels(&dataset.asset)),
            Need::Description => draft
                .map(|text| given(text, "Drafted by a model."))
                .or_else(|| search.description()),
        }
    }

    /// The inner error is the value's fault, and another value may do.
    fn change_to(
        &self,
        finding: &Finding,
        need: Need,
        Proposal { value, source }: Proposal,
    ) -> Result<Result<Change, BadValue>, Ending> {
        if let Err(why) = need.check(&value, self.steward.inventory()) {
            return Ok(Err(why));
        }
        let slot = need.slot(finding, &value);
        let before = self.editor.read(&finding.urn, &slot).map_err(|cause| unreadable(&cause))?;
        if before.values.contains(&value) {
            return Ok(Err(BadValue::AlreadyThere(value)));
        }
        Ok(Ok(Change { after: need.after(&before.values, &value), slot, before, source }))
    }

    /// A prompt can stay open for hours, and a gap can be closed from outside its slot.
    fn check_again(&self, step: &Step, need: Need, shown: &Dataset) -> Result<(), Ending> {
        let now = self.read_gap(&step.finding)?;
        if now.is_none_or(|now| now.asset != shown.asset || now.columns != shown.columns) {
            return Err(changed_meanwhile());
        }
        let value = step.change.as_ref().and_then(|change| change.after.last());
        let checked = value.map_or(Ok(()), |value| need.check(value, self.steward.inventory()));
        checked.map_err(|why| (Outcome::Failed, format!("Nothing was written: {why}.")))
    }
}

fn refusal(answer: &Answer) -> Ending {
    let outcome = if *answer == Answer::Quit { Outcome::Quit } else { Outcome::Declined };
    (outcome, "Nothing was written.".to_owned())
}
