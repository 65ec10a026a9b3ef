//! A loaded policy, and how it sees an asset.

pub(crate) mod exception;
pub(crate) mod rule;

use std::time::Duration;

use hedgerow_model::{Asset, Claim, Domain, Mode, Urn, WorkspaceIdentity, rule_id};
use jiff::Timestamp;
use regex_lite::Regex;

use crate::builtin::{self, FLOOR};
use crate::field::Field;
use crate::spelling::{is_environment, tool_advice};
use crate::{Exception, Rule, UnknownReads, WriteBack};

const DEFAULT_PRODUCTION: [&str; 2] = ["PROD", "PRD"];

/// [`Policy::parse`] makes one. The default has only the rules that no policy can switch off.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub workspace_id: String,
    pub mode: Mode,
    pub active_client: String,
    pub active_domain: Option<Urn>,
    /// Includes the active domain.
    pub allowed_domains: Vec<Urn>,
    pub allowed_environments: Option<Vec<String>>,
    pub sensitive_tags: Vec<Urn>,
    pub protected_terms: Vec<Urn>,
    pub critical_downstream: Vec<Urn>,
    pub max_evidence_age: Duration,
    pub write_back: WriteBack,
    pub unknown_reads: UnknownReads,
    pub exceptions: Vec<Exception>,
    pub connections: Vec<Claim>,
    pub(crate) corrections: Vec<(Regex, String)>,
    pub(crate) extends_builtin: bool,
    pub(crate) own_rules: Vec<Rule>,
    pub(crate) example_count: usize,
    pub(crate) hash: String,
}

impl Policy {
    /// SHA-256 of the file's text, whatever its encoding and line ends.
    pub fn hash(&self) -> String {
        self.hash.clone()
    }

    /// The identity under which a workspace's calls are recorded.
    pub fn identity(&self) -> WorkspaceIdentity {
        WorkspaceIdentity {
            id: self.workspace_id.clone(),
            client: self.active_client.clone(),
            domain: self.active_domain.clone(),
            policy_hash: self.hash(),
        }
    }

    /// The rules in force and those switched off, by id.
    pub fn rules(&self) -> Vec<&Rule> {
        let kept = |rule: &&Rule| {
            let unknown_read =
                rule.id == rule_id::UNKNOWN_READ && self.unknown_reads == UnknownReads::Ask;
            (self.extends_builtin || unknown_read || FLOOR.contains(&rule.id.as_str()))
                && self.own_rules.iter().all(|own| own.id != rule.id)
        };
        let mut rules: Vec<&Rule> =
            builtin::RULES.iter().filter(kept).chain(&self.own_rules).collect();
        rules.sort_by_key(|rule| &rule.id);
        rules
    }

    pub fn example_count(&self) -> usize {
        self.example_count
    }

    /// What is valid, and probably not what its author meant.
    pub fn warnings(&self, now: Timestamp) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.allowed_domains.is_empty() {
            warnings.push("no domain is allowed, so every asset is another client's".to_owned());
        }
        if !self.extends_builtin {
            warnings
                .push("extends_builtin is false, so only your rules hold the boundary".to_owned());
        }
        // Such a name matches nothing, which here only makes more of the catalog production.
        for name in self.allowed_environments.iter().flatten().filter(|it| !is_environment(it)) {
            warnings.push(format!("{name} is not one of DataHub's environments"));
        }
        for rule in self.own_rules.iter().filter(|rule| rule.enabled) {
            if let Some(list) = rule.conditions.iter().find_map(|it| it.empty_list(self)) {
                warnings.push(format!("rule {} does not fire while {list} is empty", rule.id));
            }
            let on_tools = rule.conditions.iter().filter(|it| it.field == Field::ToolName);
            for name in on_tools.flat_map(|it| it.wanted_texts()) {
                warnings.extend(tool_advice(name).map(|advice| {
                    format!(
                        "rule {} names the tool `{name}`, which is not a known one: {advice}",
                        rule.id
                    )
                }));
            }
        }
        for Exception { rule_id, expires_at, .. } in &self.exceptions {
            if FLOOR.contains(&rule_id.as_str()) {
                warnings.push(format!(
                    "the exception to {rule_id} has no effect: none covers an unknown"
                ));
            } else if *expires_at <= now {
                warnings.push(format!("the exception to {rule_id} expired at {expires_at}"));
            }
        }
        warnings
    }

    /// Whether the asset is inside the boundary. `None` if it has no domain.
    pub fn boundary(&self, asset: &Asset) -> Option<bool> {
        self.deciding_domain(asset).map(|domain| self.allows(domain))
    }

    /// Whether nothing but a guess puts the asset inside the boundary, so that it may be anyone's.
    pub fn only_guesses_ours(&self, asset: &Asset) -> bool {
        asset.is_guess() && self.boundary(asset) == Some(true)
    }

    pub fn allows(&self, domain: &Domain) -> bool {
        domain.chain().any(|urn| self.allowed_domains.contains(urn))
    }

    /// A domain outside the boundary if the asset has one, else its first.
    pub fn deciding_domain<'a>(&self, asset: &'a Asset) -> Option<&'a Domain> {
        asset.domains.iter().find(|domain| !self.allows(domain)).or(asset.domains.first())
    }

    /// The asset's environment, after the policy's corrections.
    pub fn environment<'a>(&'a self, asset: &'a Asset) -> Option<&'a str> {
        let correction = self.corrections.iter().find(|(pattern, _)| pattern.is_match(&asset.name));
        correction.map(|(_, name)| name.as_str()).or(asset.environment.as_deref())
    }

    pub fn is_production(&self, environment: &str) -> bool {
        match self.allowed_environments {
            Some(_) => !self.lists_environment(environment),
            None => DEFAULT_PRODUCTION.iter().any(|name| name.eq_ignore_ascii_case(environment)),
        }
    }

    pub(crate) fn lists_environment(&self, environment: &str) -> bool {
        self.allowed_environments
            .iter()
            .flatten()
            .any(|name| name.eq_ignore_ascii_case(environment))
    }
}
