//! From a policy file's text to a checked [`Policy`].

use std::time::Duration;

use hedgerow_model::time::length;
use hedgerow_model::{Urn, Verdict, digest};

use crate::builtin::{self, FLOOR, MARKS};
use crate::condition::whole_match;
use crate::error::Place;
use crate::format::{At, Header, PolicyFile, RuleFile};
use crate::policy::rule::canonical_id;
use crate::spelling::{critical_urn, filled, is_environment, unknown_environment, urn_of_type};
use crate::{ClaimFile, Exception, Policy, PolicyError, Rule, reach};

const FORMAT_VERSION: u64 = 1;
const DEFAULT_EVIDENCE_AGE: Duration = Duration::from_secs(15 * 60);

impl Policy {
    /// Checks everything that can be checked without a catalog, the rules' examples included.
    pub fn parse(text: &str) -> Result<Self, PolicyError> {
        let text = text.trim_start_matches('\u{feff}');
        if text.split(['\n', '\r']).map(str::trim).all(|it| it.is_empty() || it.starts_with('#')) {
            let error = Place::START.error("the policy is empty");
            return Err(error.help("restore it, or remove it and run `hedgerow init`"));
        }
        let file: PolicyFile = serde_saphyr::from_str(text).map_err(|error| {
            // A newer file's keys are no mistake of its author's.
            let header = serde_saphyr::from_str::<Header>(text).ok();
            header
                .and_then(|it| check_version(&it.policy_version).err())
                .unwrap_or_else(|| PolicyError::in_yaml(error, text))
        })?;
        file.policy_version.iter().try_for_each(check_version)?;
        let mut policy = Self::from_settings(&file, text)?;
        for rule in &file.rules {
            check_id(rule, &file.rules)?;
            policy.add_rule(rule)?;
        }
        let exceptions = file.exceptions.iter().map(|it| Exception::compile(it, &policy));
        policy.exceptions = exceptions.collect::<Result<_, _>>()?;
        Ok(policy)
    }

    fn from_settings(file: &PolicyFile, text: &str) -> Result<Self, PolicyError> {
        let urns = |list: &[At<String>], entity_type| -> Result<Vec<Urn>, PolicyError> {
            list.iter().map(|urn| urn_of_type(urn, Some(entity_type))).collect()
        };
        let active_domain = urns(file.active_domain.as_slice(), "domain")?.pop();
        let mut allowed_domains = urns(&file.allowed_domains, "domain")?;
        if let Some(active) = active_domain.as_ref().filter(|it| !allowed_domains.contains(it)) {
            allowed_domains.insert(0, active.clone());
        }
        let environment = |name: &String| name.trim().to_uppercase();
        let allowed_environments: Option<Vec<String>> =
            file.allowed_environments.as_ref().map(|names| names.iter().map(environment).collect());
        let mut corrections = Vec::new();
        for entry in &file.environments {
            let pattern = whole_match(&entry.pattern.value, entry.pattern.place)?;
            let name = environment(&entry.env.value);
            if !is_environment(&name)
                && !allowed_environments.iter().flatten().any(|it| *it == name)
            {
                return Err(unknown_environment(&entry.env.value, entry.env.place));
            }
            corrections.push((pattern, name));
        }
        Ok(Self {
            workspace_id: filled(&file.workspace_id, "workspace_id")?,
            mode: file.mode,
            active_client: filled(&file.active_client, "active_client")?,
            active_domain,
            allowed_domains,
            allowed_environments,
            sensitive_tags: urns(&file.sensitive_tags, "tag")?,
            protected_terms: urns(&file.protected_terms, "glossaryTerm")?,
            critical_downstream: (file.critical_downstream.iter().map(critical_urn))
                .collect::<Result<_, _>>()?,
            max_evidence_age: (file.max_evidence_age.as_ref())
                .map_or(Ok(DEFAULT_EVIDENCE_AGE), duration)?,
            connections: file
                .connections
                .iter()
                .map(ClaimFile::compile)
                .collect::<Result<_, _>>()?,
            write_back: file.write_back,
            unknown_reads: file.unknown_reads,
            corrections,
            extends_builtin: file.extends_builtin.unwrap_or(true),
            hash: digest::sha256(text.replace("\r\n", "\n")),
            ..Self::default()
        })
    }

    fn add_rule(&mut self, file: &RuleFile) -> Result<(), PolicyError> {
        let base = builtin::find(&canonical_id(&file.id.value));
        let rule = Rule::compile(file, base)?;
        if let Some(base) = base.filter(|base| FLOOR.contains(&base.id.as_str()))
            && (!rule.enabled || rule.verdict < base.verdict)
        {
            let why = match base.verdict {
                Verdict::Deny => "nothing lets an agent change its own guard",
                _ => "not knowing is never permission",
            };
            let error = file.id.place.error(format!("{} cannot be softened: {why}", rule.id));
            return Err(error.help("remove this rule, or make it at least as strict"));
        }
        reach::check(file, &rule, self)?;
        rule.check(&file.examples, self)?;
        self.example_count += file.examples.matching.len() + file.examples.no_match.len();
        self.own_rules.push(rule);
        Ok(())
    }
}

fn check_version(version: &At<String>) -> Result<(), PolicyError> {
    let At { value, place } = version;
    match value.trim().trim_start_matches('v').split('.').next().map(str::parse::<u64>) {
        Some(Ok(..=FORMAT_VERSION)) => Ok(()),
        Some(Ok(_)) => Err(place
            .error(format!("policy_version {value} is newer than this hedgerow reads"))
            .help("upgrade hedgerow, or write \"1.0.0\"")),
        _ => Err(place.error(format!("`{value}` is not a version")).help("write \"1.0.0\"")),
    }
}

fn check_id(rule: &RuleFile, all: &[RuleFile]) -> Result<(), PolicyError> {
    let id = canonical_id(&filled(&rule.id, "id")?);
    let mut earlier = all.iter().take_while(|other| !std::ptr::eq(*other, rule));
    let fault = match earlier.find(|other| canonical_id(&other.id.value) == id) {
        _ if MARKS.contains(&id.as_str()) => format!("{id} is a mark in the record, not a rule"),
        Some(first) => format!("duplicate rule id {id}, first on line {}", first.id.place.line),
        None => return Ok(()),
    };
    Err(rule.id.place.error(fault).help("choose another id, such as ZR-101"))
}

fn duration(text: &At<String>) -> Result<Duration, PolicyError> {
    length(&text.value).ok_or_else(|| {
        let error = text.place.error(format!("`{}` is not a length of time", text.value));
        error.help("write it like 90s, 15m, 2h or 1d")
    })
}
