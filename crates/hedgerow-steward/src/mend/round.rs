//! One sitting: findings go through the gate one at a time, and the journal keeps what happened.

use std::cell::OnceCell;
use std::collections::HashSet;

use hedgerow_model::{Approval, Editor, Urn, digest};
use jiff::Timestamp;

use super::MendError;
use super::agree::Stop;
use super::gate::{self, Person};
use super::journal::{Event, Journal};
use super::plan::{self, Container, Task};
use super::propose::CatalogSummary;
use super::proposer::Proposer;
use super::record::Record;
use super::step::{Answer, Ending, Outcome, Step};
use super::value::Choices;
use crate::{Finding, Steward};

pub struct Round<'a> {
    pub(super) steward: &'a Steward,
    pub(super) editor: &'a dyn Editor,
    pub(super) proposer: Option<&'a Proposer>,
    pub(super) journal: Journal,
    pub(super) choices: Choices,
    pub(super) summary: OnceCell<CatalogSummary>,
    /// Whether a change may close several findings, or create an entity.
    pub(super) is_planned: bool,
    /// What the person was asked to create, which is asked only once.
    pub(super) offered: HashSet<Urn>,
    /// The steps that have ended since a driver was last told.
    untold: Vec<Step>,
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
        Ok(Self {
            steward,
            editor,
            proposer: None,
            journal,
            choices,
            summary,
            is_planned: false,
            offered: HashSet::new(),
            untold: Vec::new(),
            id,
            steps_taken: 0,
        })
    }

    /// With a proposer, a yes suggests the change and does not make it.
    pub fn proposing(self, proposer: Option<&'a Proposer>) -> Self {
        Self { proposer, ..self }
    }

    /// The changes that would close these findings, the most pressing first. A proposal, and a write
    /// through the MCP server, can close only one.
    pub fn plan(&mut self, findings: Vec<Finding>) -> Vec<Task> {
        self.is_planned = self.proposer.is_none() && !self.steward.is_via_mcp;
        if !self.is_planned {
            return findings.into_iter().map(|it| Task::of(vec![it])).collect();
        }
        let summary =
            || self.summary.get_or_init(|| CatalogSummary::take(self.steward.inventory()));
        plan::tasks(findings, summary, &self.steward.clients, self.choices.domain.as_ref())
    }

    /// Takes a task to its end, and tells of each step. False if the person has ended the round.
    pub fn work(
        &mut self,
        task: Task,
        person: &mut dyn Person,
        tell: &mut dyn FnMut(&Step),
    ) -> Result<bool, MendError> {
        let Task { findings, container } = task;
        let Some(first) = findings.first().cloned() else { return Ok(true) };
        let step = self.repair(&first, findings, container.as_ref(), None, person)?;
        self.untold.drain(..).for_each(|it| tell(&it));
        if step.decisions.last().is_some_and(|it| it.answer == Answer::Split) {
            for part in container.into_iter().flat_map(|it| it.parts) {
                if !self.work(part, person, tell)? {
                    return Ok(false);
                }
            }
        }
        Ok(!step.outcome.ends_round())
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
        self.repair(finding, vec![finding.clone()], None, draft, person)
    }

    fn repair(
        &mut self,
        first: &Finding,
        findings: Vec<Finding>,
        container: Option<&Container>,
        draft: Option<&str>,
        person: &mut dyn Person,
    ) -> Result<Step, MendError> {
        let mut step = self.new_step(first);
        let approval = match self.agree_on_repair(&mut step, findings, container, draft, person) {
            Ok(approval) => Ok(approval),
            Err(Stop::Ended(ending)) => Err(ending),
            Err(Stop::Journal(fault)) => return Err(fault),
        };
        self.carry_out(step, approval)
    }

    /// Reverses a step from [`Journal::repair`], if its slot is still as that step left it.
    pub fn undo(&mut self, repair: &Step, person: &mut dyn Person) -> Result<Step, MendError> {
        let mut step = Step {
            undoes: Some(repair.id.clone()),
            also_closes: repair.also_closes.clone(),
            entity: repair.entity.clone(),
            ..self.new_step(&repair.finding)
        };
        let approval = self.agree_on_undo(&mut step, repair, person);
        self.carry_out(step, approval)
    }

    /// Writes the record, and gives it as the journal has it.
    pub fn finish(mut self) -> Result<Record, MendError> {
        self.journal.append(&self.id, Event::Ended)?;
        self.journal.publish(&self.id)
    }

    pub(super) fn new_step(&mut self, finding: &Finding) -> Step {
        self.steps_taken += 1;

        Step {
            id: digest::short(format!("{}\n{}\n{}", self.id, self.steps_taken, finding.id), 10),
            finding: finding.clone(),
            also_closes: Vec::new(),
            entity: None,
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

    pub(super) fn carry_out(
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
        self.untold.push(step.clone());
        Ok(step)
    }
}
