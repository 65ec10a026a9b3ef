//! The two tools through which any model drives the steward.
//!
//! A model may look at findings and point at one. The value, the question and the write stay with
//! the [`Round`] and its [`Person`], so nothing that a model says can approve anything.

mod arguments;
mod error;
mod listing;

use std::collections::HashSet;

use hedgerow_model::text::clip;
use hedgerow_policy::Policy;
use serde_json::{Value, json};

use self::arguments::{Fix, Page, parse};
use crate::mend::{MendError, Outcome, Person, Record, Round, Step, Target, is_repairable};
use crate::{Filter, Finding, Kind, Scan, Steward};

pub use self::arguments::{Definition, definitions};
pub use self::error::ToolError;

pub const SCAN: &str = "scan_governance_gaps";
pub const FIX: &str = "apply_governance_fix";

pub struct ToolResult {
    /// For the model. A call that was refused gives `{"error": why}`.
    pub json: Value,
    pub is_error: bool,
    /// The journal's account, if the call reached the gate. It is for the person.
    pub step: Option<Step>,
}

impl ToolResult {
    pub fn error(why: &ToolError) -> Self {
        let json = json!({ "error": clip(&why.to_string(), listing::LONGEST_TEXT) });
        Self { json, is_error: true, step: None }
    }
}

pub struct Tools<'a> {
    steward: &'a Steward,
    boundary: Option<&'a Policy>,
    filter: Filter,
    targets: Vec<Target>,
    begin: Box<dyn FnMut() -> Result<Round<'a>, ToolError> + 'a>,
    round: Option<Round<'a>>,
    /// With the kind that it was asked for.
    latest: Option<(Option<Kind>, Scan)>,
    /// The ids of the latest scan's findings that have been through the gate.
    spent: HashSet<String>,
    declined: HashSet<String>,
    has_ended: bool,
    /// Why the journal could not be kept.
    fault: Option<MendError>,
}

impl<'a> Tools<'a> {
    /// `begin` is called when a fix needs a round and none is open, so that a server which only
    /// reads does not hold the journal. With a boundary, only assets known to be inside it exist.
    pub fn new(
        steward: &'a Steward,
        boundary: Option<&'a Policy>,
        begin: impl FnMut() -> Result<Round<'a>, ToolError> + 'a,
    ) -> Self {
        Self {
            steward,
            boundary,
            filter: Filter::default(),
            targets: Vec::new(),
            begin: Box::new(begin),
            round: None,
            latest: None,
            spent: HashSet::new(),
            declined: HashSet::new(),
            has_ended: false,
            fault: None,
        }
    }

    /// For a round that has begun, and so gets a record whatever the model does.
    pub fn in_round(steward: &'a Steward, boundary: Option<&'a Policy>, round: Round<'a>) -> Self {
        let over = || Err(ToolError::RoundOver);
        Self { round: Some(round), ..Self::new(steward, boundary, over) }
    }

    /// Other findings are neither listed nor fixable. No targets means any.
    #[must_use]
    pub fn limited_to(self, filter: Filter, targets: Vec<Target>) -> Self {
        Self { filter, targets, ..self }
    }

    pub fn call(&mut self, name: &str, arguments: &Value, person: &mut dyn Person) -> ToolResult {
        let result = match name {
            SCAN => self.list(arguments),
            FIX => self.fix(arguments, person),
            _ => Err(ToolError::NoSuchTool(name.to_owned())),
        };
        result.unwrap_or_else(|why| ToolResult::error(&why))
    }

    /// The finding that a fix with these arguments would put to the person, or why it is refused.
    pub fn target(&self, arguments: &Value) -> Result<Finding, ToolError> {
        self.find(&parse(arguments)?)
    }

    pub fn latest_scan(&self) -> Option<&Scan> {
        self.latest.as_ref().map(|(_, scan)| scan)
    }

    /// The person quit or gave no answer, or the journal failed. Nothing more will be asked.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Closes the open round, if any, and lets go of the journal. Refusals are still remembered.
    pub fn finish(&mut self) -> Result<Option<Record>, MendError> {
        let round = self.round.take();
        self.fault.take().map_or_else(|| round.map(Round::finish).transpose(), Err)
    }

    fn list(&mut self, arguments: &Value) -> Result<ToolResult, ToolError> {
        let page: Page = parse(arguments)?;
        let (offset, limit) = (page.offset.unwrap_or(0), page.limit()?);
        let scan = match self.latest.take() {
            Some((kind, scan)) if offset > 0 && kind == page.kind => scan,
            _ => self.scan(page.kind)?,
        };
        let json = listing::page(&scan, offset, limit, self.boundary.is_some());
        self.latest = Some((page.kind, scan));
        Ok(ToolResult { json, is_error: false, step: None })
    }

    fn scan(&mut self, kind: Option<Kind>) -> Result<Scan, ToolError> {
        self.spent.clear();
        let mut scan = self.steward.scan_within(&self.filter, self.boundary, &mut |_, _| {})?;
        scan.findings = scan.findings.filter(&|finding| {
            kind.is_none_or(|kind| kind == finding.kind)
                && (self.targets.is_empty() || self.targets.iter().any(|it| it.matches(finding)))
        });
        Ok(scan)
    }

    fn fix(&mut self, arguments: &Value, person: &mut dyn Person) -> Result<ToolResult, ToolError> {
        let fix: Fix = parse(arguments)?;
        let finding = self.find(&fix)?;
        self.check_boundary(&finding)?;
        let round = self.round.take().map_or_else(&mut self.begin, Ok)?;
        let step = self.round.insert(round).mend(&finding, fix.draft()?, person);
        let step = step.map_err(|fault| {
            let why = ToolError::Journal(fault.to_string());
            (self.has_ended, self.fault) = (true, Some(fault));
            why
        })?;
        self.has_ended = step.outcome.ends_round();
        if matches!(step.outcome, Outcome::Declined | Outcome::Dismissed) {
            self.declined.insert(finding.id.clone());
        }
        self.spent.insert(finding.id);
        let (json, is_error) = (listing::step(&step), step.outcome.is_failure());
        Ok(ToolResult { json, is_error, step: Some(step) })
    }

    fn find(&self, fix: &Fix) -> Result<Finding, ToolError> {
        if self.has_ended {
            return Err(ToolError::RoundEnded);
        }
        fix.draft()?;
        let scan = self.latest_scan().ok_or(ToolError::NoScanYet)?;
        let column = fix.column.as_deref().filter(|name| !name.is_empty());
        let finding = (scan.findings.iter())
            .find(|it| {
                it.kind == fix.kind && it.urn.as_str() == fix.urn && it.column.as_deref() == column
            })
            .ok_or(ToolError::NoSuchFinding)?;
        if !is_repairable(finding.kind) {
            Err(ToolError::ForReview)
        } else if self.declined.contains(&finding.id) {
            Err(ToolError::Declined)
        } else if self.spent.contains(&finding.id) {
            Err(ToolError::DealtWith)
        } else {
            Ok(finding)
        }
    }

    /// An asset may have moved to another client since the scan.
    fn check_boundary(&self, finding: &Finding) -> Result<(), ToolError> {
        let Some(policy) = self.boundary else { return Ok(()) };
        let found = self.steward.inventory().dataset(&finding.urn);
        let found = found.answers().map_err(|why| ToolError::Unreadable(why.clone()))?;
        if found.iter().all(|dataset| policy.boundary(&dataset.asset) == Some(true)) {
            Ok(())
        } else {
            Err(ToolError::LeftBoundary)
        }
    }
}
