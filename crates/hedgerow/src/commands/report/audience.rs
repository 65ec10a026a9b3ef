//! What the report's reader may see.
//!
//! The client's version starts from nothing. It gains fixed words, counts and times, and the names
//! of assets that today's catalog places inside the boundary. No free text is ever copied into it.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use hedgerow_catalog::Catalog;
use hedgerow_model::{Asset, Inventory, LineageStep, Match, Subject, Urn};
use hedgerow_policy::Policy;
use serde_json::{Value, json};

pub(super) struct Audience<'a> {
    /// `None` in a report on all clients that is made outside every workspace.
    pub policy: Option<&'a Policy>,
    pub is_client: bool,
    pub notes: Vec<String>,
    /// What could not be read, with causes, for whoever runs the command.
    pub faults: Vec<String>,
    /// Of the rules met so far, by the id that is shown.
    pub titles: BTreeMap<String, String>,
    catalog: &'a Catalog,
    pub has_catalog_failed: bool,
    placed: HashMap<Urn, bool>,
    shown_ids: HashMap<String, String>,
    custom_rules: usize,
}

impl<'a> Audience<'a> {
    pub(super) fn new(policy: Option<&'a Policy>, catalog: &'a Catalog, is_client: bool) -> Self {
        Self {
            policy,
            is_client,
            notes: Vec::new(),
            faults: Vec::new(),
            titles: BTreeMap::new(),
            catalog,
            has_catalog_failed: false,
            placed: HashMap::new(),
            shown_ids: HashMap::new(),
            custom_rules: 0,
        }
    }

    /// `what` must be fixed words. The cause may name anything, so a client does not get it.
    pub(super) fn admit(&mut self, what: &str, cause: &dyn Display) {
        let fault = format!("{what}: {cause}");
        self.notes.push(if self.is_client { format!("{what}.") } else { fault.clone() });
        self.faults.push(fault);
    }

    pub(super) fn person<'n>(&self, name: &'n str) -> &'n str {
        if self.is_client { "a person" } else { name }
    }

    pub(super) fn may_name(&mut self, urn: &Urn) -> bool {
        if !self.is_client {
            return true;
        } else if let Some(is_inside) = self.placed.get(urn) {
            return *is_inside;
        } else if self.has_catalog_failed {
            return false;
        }
        let is_inside = |asset: &Asset| self.policy.and_then(|it| it.boundary(asset)) == Some(true);
        let verdicts: Result<Vec<bool>, _> = if urn.dataset().is_some() {
            let found = self.catalog.dataset(urn);
            let answers = found.answers().map_err(Clone::clone);
            answers.map(|all| all.iter().map(|it| is_inside(&it.asset)).collect())
        } else {
            let found = self.catalog.entity(urn);
            found.answers().map_err(Clone::clone).map(|all| all.iter().map(is_inside).collect())
        };
        if let Err(cause) = &verdicts {
            self.has_catalog_failed = true;
            let what = "The catalog could not be read, so some of this client's own names, \
                findings and repairs may be withheld";
            self.admit(what, cause);
        }
        let is_inside = verdicts.is_ok_and(|it| it == [true]);
        self.placed.insert(urn.clone(), is_inside);
        is_inside
    }

    /// The id to show. A custom rule's id is free text too.
    pub(super) fn rule(&mut self, found: &Match) -> String {
        let id = &found.rule_id;
        if !self.is_client {
            self.titles.insert(id.clone(), found.title.clone());
            return id.clone();
        } else if let Some(shown) = self.shown_ids.get(id) {
            return shown.clone();
        }
        let digits = id.strip_prefix("ZR-");
        let shown = if digits.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_digit())) {
            id.clone()
        } else {
            self.custom_rules += 1;
            format!("custom-{}", self.custom_rules)
        };
        let built_in =
            self.policy.into_iter().flat_map(Policy::rules).find(|it| it.built_in && it.id == *id);
        let title = built_in.map_or("A rule that was added for this work", |rule| &rule.title);
        self.titles.insert(shown.clone(), title.to_owned());
        self.shown_ids.insert(id.clone(), shown.clone());
        shown
    }

    pub(super) fn describe(&mut self, found: &Match) -> Value {
        let (subject, rule_id) = (&found.subject, self.rule(found));
        let is_named = !self.is_client
            || !subject.foreign
                && subject.domain.is_some()
                && matches!(subject.urns.as_slice(), [urn] if self.may_name(urn));
        let asset = if is_named { &subject.name } else { stand_in(subject) };
        let explanation = (!self.is_client).then_some(&found.explanation);
        // The domain is as it was recorded, perhaps under another policy.
        let client = match (self.is_client, is_named) {
            (false, _) => subject.client.as_deref(),
            (true, true) => (subject.client.as_deref()).filter(|_| {
                subject.domain.as_ref().is_some_and(|it| {
                    self.policy.is_some_and(|policy| policy.allowed_domains.contains(it))
                })
            }),
            (true, false) => subject.foreign.then_some("another client"),
        };
        let evidence = if is_named { subject } else { &Subject::default() };
        let lineage: Vec<Vec<Value>> = (evidence.lineage.iter())
            .map(|path| path.0.iter().map(|step| self.step(step)).collect())
            .collect();
        // That of a withheld table would hint at that table.
        let alternative =
            found.alternative.as_ref().filter(|it| is_named && self.may_name(&it.urn));
        json!({
            "rule_id": rule_id,
            "explanation": explanation,
            "asset": asset,
            "foreign": subject.foreign,
            "client": client,
        "placed_by": subject.placed_by.as_ref().filter(|_| !self.is_client),
            "urns": evidence.urns,
            "columns": evidence.sensitive_columns,
            "alternative": alternative.map(|it| &it.name),
            "lineage": lineage,
        })
    }

    fn step(&mut self, step: &LineageStep) -> Value {
        match self.may_name(&step.urn) {
            true => json!({ "name": step.name, "kind": step.urn.entity_type() }),
            false => json!({ "name": "name withheld", "kind": "asset" }),
        }
    }
}

fn stand_in(subject: &Subject) -> &'static str {
    match subject {
        Subject { foreign: true, .. } => "another client's data",
        Subject { touch: None, .. } => "the action as a whole",
        _ => "data that this copy does not name",
    }
}
