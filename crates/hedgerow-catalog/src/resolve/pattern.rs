//! Which datasets a pattern picks, and how little of the catalog has to be listed to find them.

use hedgerow_model::{Pattern, Sieve, Urn};
use regex_lite::{Regex, RegexBuilder};

use super::plan::{Filter, Outcome, Scope, Step};
use crate::names::{Name, Space};
use crate::source::NameQuery;

/// With more starts than this, one listing of the platform is cheaper.
const MOST_STARTS: usize = 25;

pub(super) fn steps(pattern: &Pattern) -> Vec<Step> {
    let mut steps = vec![matching(pattern)];
    if pattern.instance.is_some() {
        steps.push(matching(&Pattern { instance: None, ..pattern.clone() }));
    }
    // Tables that are not catalogued yet belong to whoever has their database.
    let database_of = |start: &String| start.split('.').next().unwrap_or(start).to_owned();
    let named = || Some(pattern.table.starts()?.iter().map(database_of).collect());
    if let Some(databases) = pattern.database.starts().or_else(named) {
        let around = Pattern {
            database: Sieve { deny: pattern.database.deny.clone(), ..Sieve::of_names(&databases) },
            environment: pattern.environment.clone(),
            ..Pattern::default()
        };
        steps.push(Step {
            queries: databases
                .iter()
                .map(|it| NameQuery::Sample(Space::Table, it.clone()))
                .collect(),
            filter: Filter::Pattern(Box::new(Matcher::new(around))),
            outcome: Outcome::Placed(Scope::of(&pattern.to_string(), &databases.join(", "))),
        });
    }
    steps
}

fn matching(pattern: &Pattern) -> Step {
    let limits = [&pattern.table, &pattern.database, &pattern.schema];
    let narrowest = (limits.into_iter().filter_map(Sieve::starts))
        .filter(|starts| starts.len() <= MOST_STARTS)
        .chain(pattern.instance.iter().map(|instance| vec![format!("{instance}.")]))
        .max_by_key(|starts| starts.iter().map(String::len).min().unwrap_or(usize::MAX));
    let query = |start| NameQuery::Starting { platform: pattern.platform.clone(), start };
    let matcher = Matcher::new(pattern.clone());
    let takes_whole_databases = pattern.schema.allow.is_none() && pattern.table.allow.is_none();
    Step {
        queries: narrowest.unwrap_or_else(|| vec![String::new()]).into_iter().map(query).collect(),
        // Where the match is too wide, any one dataset may or may not be meant.
        outcome: match (matcher.is_exact(), takes_whole_databases) {
            (true, true) => Outcome::Everything(Scope::of(&pattern.to_string(), "")),
            (true, false) => Outcome::Together,
            (false, _) => Outcome::Each,
        },
        filter: Filter::Pattern(Box::new(matcher)),
    }
}

pub(super) struct Matcher {
    pattern: Pattern,
    database: Compiled,
    schema: Compiled,
    table: Compiled,
}

/// An expression that does not compile, such as a look-ahead, allows all and denies nothing.
struct Compiled {
    allow: Option<Vec<Regex>>,
    deny: Vec<Regex>,
    is_exact: bool,
}

impl Matcher {
    fn new(pattern: Pattern) -> Self {
        let [database, schema, table] =
            [&pattern.database, &pattern.schema, &pattern.table].map(Compiled::new);
        Self { pattern, database, schema, table }
    }

    fn is_exact(&self) -> bool {
        self.database.is_exact && self.schema.is_exact && self.table.is_exact
    }

    pub(super) fn admits(&self, urn: &Urn) -> bool {
        let (Some(name), Some(key)) = (Name::of(urn), urn.dataset()) else { return false };
        let is = |wanted: &Option<String>, it| wanted.as_ref().is_none_or(|wanted| wanted == it);
        if !is(&self.pattern.platform, key.platform)
            || !is(&self.pattern.environment, key.environment)
        {
            return false;
        }
        let bare = match &self.pattern.instance {
            Some(instance) => name.text.strip_prefix(instance).and_then(|it| it.strip_prefix('.')),
            None => Some(name.without_instance(&[])),
        };
        let Some(bare) = bare else { return false };
        // Expressions see the warehouse's spelling, and DataHub lower-cases Snowflake's.
        let whole = match key.platform {
            "snowflake" => name.text.to_uppercase(),
            _ if key.name.len() == name.text.len() => key.name.to_owned(),
            _ => name.text.clone(),
        };
        let table = whole.get(name.text.len() - bare.len()..).unwrap_or(&whole);
        let qualified = table.rsplit_once('.').map_or("", |(qualified, _)| qualified);
        // In a name of two parts, the first may be either.
        let (database, schema) = qualified.rsplit_once('.').unwrap_or((qualified, qualified));
        self.database.passes(&[database])
            && self.schema.passes(&[if self.pattern.qualified_schemas {
                qualified
            } else {
                schema
            }])
            && self.table.passes(&[table, &whole])
    }
}

impl Compiled {
    fn new(sieve: &Sieve) -> Self {
        let compile = |expression: &String, case_sensitive: bool| {
            let anchored = format!("^(?:{})", expression.replace(r"\Z", r"\z"));
            RegexBuilder::new(&anchored).case_insensitive(!case_sensitive).build().ok()
        };
        // The catalog may not keep the warehouse's letter case, so an allow never depends on it.
        let allow: Option<Vec<Regex>> =
            sieve.allow.as_ref().and_then(|all| all.iter().map(|it| compile(it, false)).collect());
        let deny: Vec<Regex> =
            sieve.deny.iter().filter_map(|it| compile(it, sieve.case_sensitive)).collect();
        let is_exact = allow.is_some() == sieve.allow.is_some() && deny.len() == sieve.deny.len();
        Self { allow, deny, is_exact }
    }

    fn passes(&self, spellings: &[&str]) -> bool {
        let any = |list: &Vec<Regex>| {
            list.iter().any(|regex| spellings.iter().any(|name| regex.is_match(name)))
        };
        !any(&self.deny) && self.allow.as_ref().is_none_or(any)
    }
}
