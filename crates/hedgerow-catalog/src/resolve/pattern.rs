//! Which datasets a pattern picks.

use hedgerow_model::{NameFilter, Pattern, Urn};
use regex_lite::{Regex, RegexBuilder};

use crate::names::Name;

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
    pub(super) fn new(pattern: Pattern) -> Self {
        let [database, schema, table] =
            [&pattern.database, &pattern.schema, &pattern.table].map(Compiled::new);
        Self { pattern, database, schema, table }
    }

    pub(super) fn is_exact(&self) -> bool {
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
    fn new(names: &NameFilter) -> Self {
        let compile = |expression: &String, case_sensitive: bool| {
            let anchored = format!("^(?:{})", expression.replace(r"\Z", r"\z"));
            RegexBuilder::new(&anchored).case_insensitive(!case_sensitive).build().ok()
        };
        // The catalog may not keep the warehouse's letter case, so an allow never depends on it.
        let allow: Option<Vec<Regex>> =
            names.allow.as_ref().and_then(|all| all.iter().map(|it| compile(it, false)).collect());
        let deny: Vec<Regex> =
            names.deny.iter().filter_map(|it| compile(it, names.case_sensitive)).collect();
        let is_exact = allow.is_some() == names.allow.is_some() && deny.len() == names.deny.len();
        Self { allow, deny, is_exact }
    }

    fn passes(&self, spellings: &[&str]) -> bool {
        let any = |list: &Vec<Regex>| {
            list.iter().any(|regex| spellings.iter().any(|name| regex.is_match(name)))
        };
        !any(&self.deny) && self.allow.as_ref().is_none_or(any)
    }
}
