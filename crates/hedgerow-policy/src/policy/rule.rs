//! One rule: compiled from its YAML, and tried on a subject's fields.

use hedgerow_model::{Confidence, Risk, Verdict};

use crate::condition::{Condition, check_word};
use crate::facts::workspace_value;
use crate::field::{Field, Type, Value};
use crate::format::{At, ByField, ExamplesFile, Operand, RuleFile};
use crate::template::Template;
use crate::{Policy, PolicyError};

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub verdict: Verdict,
    pub enabled: bool,
    pub built_in: bool,
    pub required_approver: Option<String>,
    pub(crate) risk: Risk,
    pub(crate) min_confidence: Confidence,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) explanation: Template,
    pub(crate) remediation: Template,
}

impl Rule {
    /// A rule with no `when` of its own amends `base`, the built-in rule with the same id.
    pub(crate) fn compile(file: &RuleFile, base: Option<&Self>) -> Result<Self, PolicyError> {
        let rule = match (&file.when, base) {
            (None, Some(base)) => Self { built_in: false, ..base.clone() },
            _ => Self::bare(file)?,
        };
        let text = |text: &At<String>| Template::compile(&text.value, text.place);
        Ok(Self {
            explanation: file.explanation.as_ref().map_or(Ok(rule.explanation), text)?,
            remediation: file.remediation.as_ref().map_or(Ok(rule.remediation), text)?,
            title: file.title.clone().unwrap_or(rule.title),
            verdict: file.decision.unwrap_or(rule.verdict),
            risk: file.risk.unwrap_or(rule.risk),
            min_confidence: file.min_confidence.unwrap_or(rule.min_confidence),
            enabled: file.enabled.unwrap_or(true),
            required_approver: file.required_approver.clone(),
            ..rule
        })
    }

    fn bare(file: &RuleFile) -> Result<Self, PolicyError> {
        let id = canonical_id(&file.id.value);
        let lacks = |key: &str| file.id.place.error(format!("rule {id} has no `{key}`"));
        let verdict =
            file.decision.ok_or_else(|| lacks("decision").help("add allow, ask or deny"))?;
        let mut conditions = Vec::new();
        for (name, tests) in file.when.iter().flat_map(|when| &when.0) {
            conditions.extend(Condition::compile(name, tests)?);
        }
        if conditions.is_empty() {
            return Err(lacks("when").help("add a condition such as `asset.name: { equals: x }`"));
        }
        let title = file.title.clone().unwrap_or_else(|| format!("Rule {id}"));
        Ok(Self {
            explanation: Template::plain(&title),
            remediation: Template::default(),
            risk: match verdict {
                Verdict::Allow => Risk::None,
                Verdict::Ask => Risk::Medium,
                Verdict::Deny => Risk::High,
            },
            min_confidence: Confidence::Low,
            enabled: true,
            built_in: false,
            required_approver: None,
            id,
            title,
            verdict,
            conditions,
        })
    }

    pub(crate) fn holds<'a>(&self, value: impl Fn(Field) -> Value<'a>, policy: &Policy) -> bool {
        self.conditions.iter().all(|condition| condition.holds(&value(condition.field), policy))
    }

    pub(crate) fn uses_lineage(&self) -> bool {
        self.conditions.iter().any(|condition| condition.field == Field::CriticalCount)
            || self.explanation.uses_lineage()
            || self.remediation.uses_lineage()
    }

    /// A field that an example leaves out is unknown, unless it is one of the workspace's.
    pub(crate) fn check(
        &self,
        examples: &ExamplesFile,
        policy: &Policy,
    ) -> Result<(), PolicyError> {
        let matching = examples.matching.iter().map(|example| (example, true));
        for (example, wanted) in matching.chain(examples.no_match.iter().map(|e| (e, false))) {
            let given = example_values(&example.value)?;
            let value = |field| match given.iter().find(|(named, _)| *named == field) {
                Some((_, value)) => value.clone(),
                None => workspace_value(field, policy),
            };
            let unmet = self.conditions.iter().find(|it| !it.holds(&value(it.field), policy));
            let fault = match unmet {
                Some(unmet) if wanted => format!("fails on `{}`", unmet.field.name()),
                None if !wanted => "matches, and is listed under `no_match`".to_owned(),
                _ => continue,
            };
            let error = example.place.error(format!("this example of rule {} {fault}", self.id));
            return Err(error.help("correct the rule or the example"));
        }
        Ok(())
    }
}

/// `zr-001` is taken for `ZR-001`, and not for a new rule beside it.
pub(crate) fn canonical_id(id: &str) -> String {
    let id = id.trim();
    match id.split_once('-') {
        Some((prefix, number)) if prefix.eq_ignore_ascii_case("ZR") => format!("ZR-{number}"),
        _ => id.to_owned(),
    }
}

fn example_values(example: &ByField<Operand>) -> Result<Vec<(Field, Value<'_>)>, PolicyError> {
    let mut values = Vec::new();
    for (name, operand) in &example.0 {
        let field = Field::parse(name)?;
        let kind = field.value_type();
        let word = |text: &String| check_word(text, kind, name.place);
        let value = match (kind, operand) {
            (Type::Flag, Operand::Flag(flag)) => Value::Flag(*flag),
            (Type::Number, Operand::Number(number)) => Value::Number(*number),
            (Type::Text | Type::Word(_) | Type::List | Type::Words(_), Operand::Text(text)) => {
                word(text)?;
                Value::text(text)
            }
            (Type::List | Type::Words(_), Operand::List(texts)) => {
                texts.iter().try_for_each(word)?;
                Value::list(texts.iter().map(String::as_str))
            }
            _ => return Err(name.place.error(format!("`{}` is {}", name.value, kind.describe()))),
        };
        values.push((field, value));
    }
    Ok(values)
}
