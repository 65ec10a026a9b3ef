//! The conversation that leads to one approval: a value is proposed, and the person may change it.

use hedgerow_model::text::counted;
use hedgerow_model::{Approval, Dataset, Lookup, LookupError, Slot, Urn};

use super::gate::{self, Person, changed_meanwhile, unreadable};
use super::plan::Container;
use super::propose::{Proposal, Search};
use super::step::{Answer, Change, Ending, Entity, Outcome, Step, spell};
use super::value::{BadValue, Need};
use super::{MendError, Round};
use crate::{Finding, Kind, whose};

/// Why there is no approval.
pub(super) enum Stop {
    Ended(Ending),
    Journal(MendError),
}

impl From<Ending> for Stop {
    fn from(ending: Ending) -> Self {
        Self::Ended(ending)
    }
}

impl Round<'_> {
    pub(super) fn agree_on_repair(
        &mut self,
        step: &mut Step,
        mut findings: Vec<Finding>,
        container: Option<&Container>,
        draft: Option<&str>,
        person: &mut dyn Person,
    ) -> Result<Approval, Stop> {
        let for_review = || (Outcome::ForReview, "It has no automatic fix.".to_owned());
        let need = step.finding.kind.detector().repair.ok_or_else(for_review)?;
        let shown = self.keep_open_gaps(&mut findings)?;
        step.entity = container.map(|it| self.named(&it.urn)).transpose()?;
        let address = self.proposer.map(|it| it.address(&shown.asset, self.steward.inventory()));
        step.proposal = address.transpose().map_err(|cause| {
            (
                Outcome::Failed,
                format!("Its owners could not be read, so nothing was sent: {cause}."),
            )
        })?;
        let mut notes = Vec::new();
        let mut proposal = container.map_or_else(
            || self.propose(need, &shown, draft, &mut notes),
            |it| it.proposal.clone(),
        );
        loop {
            let (first, others) = findings.split_first().ok_or_else(|| refusal(&Answer::No))?;
            (step.finding, step.also_closes) =
                (first.clone(), others.iter().map(|it| it.id.clone()).collect());
            // A refused edit must not leave the earlier value waiting for a yes.
            step.change = None;
            if let Some(offered) = &proposal {
                match self.change_to(step, &findings, need, offered, person)? {
                    Ok(change) => step.change = Some(change),
                    Err(why) => notes.push(format!("That value cannot be used: {why}.")),
                }
                proposal = proposal.filter(|_| step.change.is_some());
            }
            let mut with_limits = [self.steward.limits(), notes.clone()].concat();
            with_limits.extend(self.word_on_repeating(step));
            with_limits.extend(self.word_on_claims(step));
            match gate::confirm(step, &findings, need.wanted(), &with_limits, person)? {
                Ok(approval) => {
                    return Ok(self.check_again(step, need, &shown).map(|()| approval)?);
                }
                Err(Answer::Edit(value)) => {
                    notes.clear();
                    proposal = Some(Proposal { value, source: "Entered at the prompt.".into() });
                }
                Err(Answer::Strike(column)) => {
                    notes = Vec::from_iter(strike(&mut findings, &column))
                }
                Err(Answer::Dismiss(reason)) => {
                    return Err(Stop::Ended(
                        match findings
                            .iter()
                            .try_for_each(|it| self.steward.dismiss(it, &person.name(), &reason))
                        {
                            Ok(()) => (Outcome::Dismissed, "Later scans will leave it out.".into()),
                            Err(why) => (Outcome::Failed, format!("It was not dismissed: {why}.")),
                        },
                    ));
                }
                Err(answer) => return Err(refusal(&answer).into()),
            }
        }
    }

    /// What `clients.yaml` says of a table that is about to get another domain than its client's.
    fn word_on_claims(&self, step: &Step) -> Option<String> {
        let change = step.change.as_ref().filter(|_| step.finding.kind == Kind::MissingDomain)?;
        let hint = whose::by_claims(&self.steward.clients, &step.finding.urn)?;
        let domain = &hint.client.domain;
        let differs = change.after.iter().all(|it| it != domain.as_str());
        differs.then(|| format!("{} Their domain is {domain}.", hint.why))
    }

    /// Reads afresh the first dataset that still has its gap, and drops what is seen to be gone.
    fn keep_open_gaps(&self, findings: &mut Vec<Finding>) -> Result<Dataset, Ending> {
        while let Some(first) = findings.first() {
            let Some(dataset) = self.read_gap(first)? else {
                findings.remove(0);
                continue;
            };
            for at in (1..findings.len()).rev() {
                let own = findings.get(at).filter(|it| it.urn == dataset.asset.urn);
                if !own
                    .map_or(Ok(true), |it| self.steward.has_gap(&dataset, it))
                    .map_err(|cause| unreadable(&cause))?
                {
                    findings.remove(at);
                }
            }
            return Ok(dataset);
        }
        Err((Outcome::Gone, "The gap is no longer there.".to_owned()))
    }

    /// Every database has a schema named `public`, so a container is named after those above it too.
    fn named(&self, container: &Urn) -> Result<Entity, Ending> {
        let mut names = Vec::new();
        for urn in
            self.summary.get().map_or(std::slice::from_ref(container), |it| it.path_to(container))
        {
            let found = self.steward.inventory().entity(urn);
            names.insert(
                0,
                found
                    .answers()
                    .map_err(unreadable)?
                    .first()
                    .map_or(urn.id(), |it| &it.name)
                    .to_owned(),
            );
        }
        Ok(Entity { urn: container.clone(), name: names.join(".") })
    }

    /// The inner error is the value's fault, and another value may do.
    fn change_to(
        &mut self,
        step: &Step,
        findings: &[Finding],
        need: Need,
        Proposal { value, source }: &Proposal,
        person: &mut dyn Person,
    ) -> Result<Result<Change, BadValue>, Stop> {
        if let Err(why) = need.check(value, self.steward.inventory()) {
            let is_created = match &why {
                BadValue::Absent(urn)
                    if self.is_planned && need.can_create() && self.offered.insert(urn.clone()) =>
                {
                    self.create(&step.finding, urn, source, person)?
                }
                _ => false,
            };
            if !is_created {
                return Ok(Err(why));
            }
        }
        let slot = need.slot(findings, value);
        let before = self.editor.read(step.target(), &slot).map_err(|cause| unreadable(&cause))?;
        let mut parts = slot.parts(&before.values).into_iter().map(|(_, values)| values);
        if parts.clone().all(|values| values.contains(value)) {
            return Ok(Err(BadValue::AlreadyThere(value.clone())));
        }
        let after = slot.gathered(|_| need.after(&parts.next().unwrap_or_default(), value));
        Ok(Ok(Change { slot, before, after, source: source.clone() }))
    }

    /// Creating a domain, a tag or a term is a change of its own, with its own yes. True if it now exists.
    fn create(
        &mut self,
        finding: &Finding,
        urn: &Urn,
        source: &str,
        person: &mut dyn Person,
    ) -> Result<bool, Stop> {
        let before = self.editor.read(urn, &Slot::Entity).map_err(|cause| unreadable(&cause))?;
        let client = self.steward.clients.clients.iter().find(|it| it.domain == *urn);
        let (mut step, mut name) =
            (self.new_step(finding), client.map_or(urn.id(), |it| &it.name).to_owned());
        let approval = loop {
            step.entity = Some(Entity { urn: urn.clone(), name: name.clone() });
            step.change = Some(Change {
                slot: Slot::Entity,
                before: before.clone(),
                after: vec![name],
                source: source.to_owned(),
            });
            match gate::confirm(&mut step, &[], "its name", &[], person) {
                Ok(Err(Answer::Edit(edited))) => name = edited,
                answer => break answer.and_then(|it| it.map_err(|answer| refusal(&answer))),
            }
        };
        let Step { outcome, detail, .. } = self.carry_out(step, approval).map_err(Stop::Journal)?;
        if outcome.ends_round() {
            Err((outcome, detail).into())
        } else {
            Ok(outcome == Outcome::Verified)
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

    pub(super) fn agree_on_undo(
        &self,
        step: &mut Step,
        repair: &Step,
        person: &mut dyn Person,
    ) -> Result<Approval, Ending> {
        let made = repair.change.as_ref().filter(|_| repair.outcome == Outcome::Verified);
        let made = made.ok_or((Outcome::Failed, "It is not a verified change.".to_owned()))?;
        let before = self.editor.read(repair.target(), &made.slot);
        let before = before.map_err(|cause| unreadable(&cause))?;
        if !made.is_in(&before) {
            let now = spell(&before.values);
            let detail = format!("It has changed since, to {now}, so nothing was written.");
            return Err((Outcome::Conflict, detail));
        }
        let (slot, after) = (made.slot.clone(), made.before.values.clone());
        let source = format!("What it held before change {}.", repair.id);
        step.change = Some(Change { slot, before, after, source });
        let uses = if repair.creates() { self.journal.uses_of(repair.target()) } else { 0 };
        let mut notes = self.steward.limits();
        notes.extend((uses > 0).then(|| {
            format!("It is still used by {}, which this does not undo.", counted(uses, "repair"))
        }));
        notes.extend((repair.creates() && repair.target().entity_type() == "domain").then(|| {
 "In DataHub this deletes the domain for good, with any owner or description that it has gained.".to_owned() }));
        gate::confirm(step, &[], "", &notes, person)?.map_err(|answer| refusal(&answer))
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
            return Some(Proposal::chosen(urn));
        }
        let (inventory, profile) = (self.steward.inventory(), self.steward.profile());
        let mut search = Search {
            inventory,
            clients: &self.steward.clients,
            may_create: self.is_planned,
            summary: &self.summary,
            dataset,
            notes,
        };
        match need {
            Need::Owner => search.owner(profile.default_owner(&dataset.asset)),
            Need::Domain => search.domain(),
            Need::Label => search.label(profile.pii_labels(&dataset.asset)),
            Need::Description => draft
                .map(|text| given(text, "Drafted by a model."))
                .or_else(|| search.description()),
        }
    }

    /// A prompt can stay open for hours, and a gap can be closed from outside its slot.
    fn check_again(&self, step: &Step, need: Need, shown: &Dataset) -> Result<(), Ending> {
        let now = self.read_gap(&step.finding)?;
        if now.is_none_or(|now| now.asset != shown.asset || now.columns != shown.columns) {
            return Err(changed_meanwhile());
        }
        let value = step.change.as_ref().and_then(|change| change.added().pop());
        let checked = value.map_or(Ok(()), |value| need.check(&value, self.steward.inventory()));
        checked.map_err(|why| (Outcome::Failed, format!("Nothing was written: {why}.")))
    }
}

/// Gives a note if a name is not a column of the change. Several may be given, with commas between.
fn strike(findings: &mut Vec<Finding>, typed: &str) -> Option<String> {
    let is = |finding: &Finding, name: &str| {
        finding.column.as_ref().is_some_and(|it| it.to_lowercase() == name.trim().to_lowercase())
    };
    let names = if findings.iter().any(|it| is(it, typed)) {
        vec![typed]
    } else {
        typed.split(',').collect()
    };
    if let Some(unknown) = names.iter().find(|name| !findings.iter().any(|it| is(it, name))) {
        return Some(format!(
            "Nothing was struck, since this change has no column `{}`.",
            unknown.trim()
        ));
    }
    findings.retain(|it| !names.iter().any(|name| is(it, name)));
    None
}

fn refusal(answer: &Answer) -> Ending {
    let outcome = if *answer == Answer::Quit { Outcome::Quit } else { Outcome::Declined };
    (outcome, "Nothing was written.".to_owned())
}
