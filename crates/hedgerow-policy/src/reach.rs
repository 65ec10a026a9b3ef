//! Refuses an ask or deny rule that can never fire, since its author believes that it guards.

use hedgerow_model::{Intent, Verdict};

use crate::condition::{Condition, as_written};
use crate::error::Place;
use crate::field::{Field, Type, Value};
use crate::format::RuleFile;
use crate::spelling::{check_platform, entity_types, is_environment, unknown_environment};
use crate::{Policy, PolicyError, Rule};

/// Every host's events are given these names before a rule sees them.
const EVENTS: [&str; 3] = ["PreToolUse", "PostToolUse", "ConfigChange"];

struct Reach<'a> {
    rule: &'a Rule,
    policy: &'a Policy,
}

pub(crate) fn check(file: &RuleFile, rule: &Rule, policy: &Policy) -> Result<(), PolicyError> {
    let Some(when) = file.when.as_ref().filter(|_| rule.enabled && rule.verdict != Verdict::Allow)
    else {
        return Ok(());
    };
    let reach = Reach { rule, policy };
    let never =
        |place: Place, why: &str| place.error(format!("rule {} can never fire: {why}", rule.id));
    for (name, _) in &when.0 {
        let field = Field::parse(name)?;
        for condition in reach.on(field) {
            reach.check_spelling(condition, name.place)?;
            if let Some((why, help)) = misshapen(condition) {
                return Err(never(name.place, why).help(help));
            }
        }
        let values = reach.telling_values(field);
        if values.is_some_and(|values| !values.iter().any(|value| reach.admits(field, value))) {
            let why = format!("no value of `{}` passes its tests", field.name());
            return Err(never(name.place, &why).help("correct them; for OR, write two rules"));
        }
    }
    match reach.contradiction() {
        Some(why) => Err(never(file.id.place, why).help("for OR, write two rules")),
        None => Ok(()),
    }
}

impl<'a> Reach<'a> {
    fn on(&self, field: Field) -> impl Iterator<Item = &'a Condition> + use<'a> {
        self.rule.conditions.iter().filter(move |condition| condition.field == field)
    }

    fn admits(&self, field: Field, value: &Value<'_>) -> bool {
        self.on(field).all(|condition| condition.holds(value, self.policy))
    }

    /// One misspelt name among several leaves a part of the rule dead.
    fn check_spelling(&self, condition: &Condition, place: Place) -> Result<(), PolicyError> {
        let names = condition.wanted_texts();
        for name in &names {
            // PRODUCTION beside PROD is only caution.
            let abridges = |other: &&str| {
                is_environment(other) && name.to_uppercase().starts_with(&other.to_uppercase())
            };
            match condition.field {
                Field::Environment
                    if !self.policy.lists_environment(name) && !names.iter().any(abridges) =>
                {
                    return Err(unknown_environment(name, place));
                }
                Field::Kind if !entity_types().iter().any(|it| it.eq_ignore_ascii_case(name)) => {
                    return Err(place.unknown("entity type", name, &entity_types()));
                }
                Field::Platform => check_platform(name, place)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// If any value passes the field's tests, one of these does. `None` if there is no such list.
    fn telling_values(&self, field: Field) -> Option<Vec<Value<'a>>> {
        let texts = |texts: &[&'a str]| texts.iter().copied().map(Value::text).collect();
        let mut values: Vec<Value<'a>> = match field.value_type() {
            Type::Flag => vec![Value::Flag(true), Value::Flag(false)],
            Type::Word(words) => texts(words),
            Type::Words(words) => words
                .iter()
                .flat_map(|it| [Value::text(it), Value::list([it, "codegen"])])
                .collect(),
            Type::Number => (self.on(field).flat_map(Condition::numbers))
                .flat_map(|bound| [0, bound, bound.saturating_add(1)].map(Value::Number))
                .chain([Value::Number(0)])
                .collect(),
            Type::Text if field == Field::HookEvent => texts(&EVENTS),
            Type::Text => texts(&self.on(field).find_map(Condition::only_texts)?),
            Type::List => return None,
        };
        values.push(Value::Unknown);
        Some(values)
    }

    fn contradiction(&self) -> Option<&'static str> {
        let flag = |field, flag| self.admits(field, &Value::Flag(flag));
        let fields = || self.rule.conditions.iter().map(|condition| condition.field);
        let has_status = |statuses: &[&str]| {
            statuses.iter().any(|status| self.admits(Field::Status, &Value::text(status)))
        };
        let found = flag(Field::Resolved, true) && has_status(&["resolved", "inferred"]);
        let unfound = flag(Field::Resolved, false)
            && has_status(&["not_found", "ambiguous", "lookup_failed"])
            && !fields().any(Field::needs_found_asset);
        let names_data = fields().any(Field::describes_asset);
        if names_data && !found && !unfound {
            Some("an asset is found or it is not, and only a found one has facts")
        } else if names_data && !(flag(Field::Unreadable, false) && flag(Field::Tampers, false)) {
            Some("an unreadable part of a call, or a change to the guard, is not an asset")
        } else if !self.admits_some_action() {
            Some("no action has that intent, `action.executes` and `action.is_sensitive` at once")
        } else {
            None
        }
    }

    fn admits_some_action(&self) -> bool {
        use Intent::{Destructive, Mutate, Read, Search, Unknown, Write};
        let admits = |intent: Value<'_>, executes: Value<'_>, changes| {
            self.admits(Field::Intent, &intent)
                && self.admits(Field::Executes, &executes)
                && self.admits(Field::IsSensitive, &Value::Flag(changes))
        };
        admits(Value::Unknown, Value::Unknown, false)
            || [Read, Search, Write, Mutate, Destructive, Unknown].into_iter().any(|intent| {
                let (word, changes) = (intent.into_str(), intent.changes());
                admits(Value::list([word]), Value::Flag(true), changes)
                    || admits(Value::list([word, "codegen"]), Value::Flag(false), changes)
            })
    }
}

/// A value written in another notation than its operator reads. Gives why, and what to do.
fn misshapen(condition: &Condition) -> Option<(&'static str, &'static str)> {
    let (texts, pattern) = (condition.wanted_texts(), condition.regex().map_or("", as_written));
    let is_relative = |path: &&str| {
        path.starts_with(char::is_alphabetic)
            && path.chars().nth(1) != Some(':')
            && !path.contains('|')
    };
    match condition.field {
        Field::Name | Field::Urn if texts.iter().any(|text| text.contains('*')) => {
            Some(("only `matches` reads a pattern", "use `matches`, with .* for any text"))
        }
        Field::Name if pattern.starts_with('%') || pattern.ends_with('%') => {
            Some(("% is no wildcard in a regular expression", "write .* for any text"))
        }
        Field::Name | Field::Urn if pattern.contains(r"\\.") => Some((
            "its pattern looks for a backslash",
            "double a backslash only between double quotes",
        )),
        Field::Name | Field::ToolName if texts.iter().any(|text| text.contains(", ")) => {
            Some(("several names are written as one", "write a list like [a, b]"))
        }
        Field::TargetPaths if texts.iter().chain([&pattern]).any(is_relative) => {
            Some(("the paths are absolute", "use `matches`, with a pattern that begins with .*/"))
        }
        _ => None,
    }
}
