//! `WITH`, `FROM` and `JOIN`: the tables that a query reads.

use std::ops::Range;

use hedgerow_model::Intent;

use super::record::Standing;
use super::{Scanner, Verb};
use crate::Dialect::*;
use crate::keywords::follows_table;
use crate::name::Name;
use crate::tokens::Kind;

/// How many CTEs of one name a lookup tries, innermost first.
const MAX_SHADOWED: usize = 32;

pub(super) struct Cte {
    /// The tokens in which its name means it.
    visible: Range<usize>,
    pub(super) body: Range<usize>,
}

impl Scanner<'_, '_> {
    /// Declares all of a list of CTEs. Their bodies are then scanned like any other brackets.
    pub(super) fn with(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let recursive = tokens.key(at + 1) == "recursive";
        let implicitly_recursive = !matches!(
            self.session.dialect,
            Postgres | Redshift | MySql | BigQuery | DuckDb | Trino
        );
        let scope_end = self.frame.end.unwrap_or(usize::MAX);
        let mut name = at + 1;
        loop {
            name = tokens.skip(name, &["recursive"]);
            let keyword =
                if tokens.key(name + 1) == "(" { tokens.after(name + 1) } else { name + 1 };
            let keyword =
                if tokens.key(keyword) == "using" { tokens.after(keyword + 2) } else { keyword };
            let open = tokens.skip(keyword + 1, &["not", "materialized"]);
            // Spark allows `WITH name (SELECT ...)`.
            let omits_as = tokens.key(name + 1) == "(" && tokens.key(name + 2) == "select";
            let open = if omits_as { name + 1 } else { open };
            let mut end = name;
            if omits_as || (tokens.key(keyword) == "as" && tokens.key(open) == "(") {
                if self.session.dialect == Tsql {
                    self.begin(Verb::None);
                }
                end = tokens.after(open);
                self.expect_sql(open);
                // Without recursion, a CTE's own name inside it means the table of that name.
                let union = tokens.level(open + 1).find(|at| tokens.key(*at) == "union");
                let start = if recursive {
                    at
                } else {
                    union.filter(|_| implicitly_recursive).unwrap_or(end)
                };
                let cte = Cte { visible: start..scope_end, body: open..end };
                self.ctes.entry(tokens.get(name).text.to_lowercase()).or_default().push(cte);
                self.frame.in_list = false;
            } else if !matches!(self.session.dialect, ClickHouse | Tsql) {
                return None;
            }
            // `SEARCH` and `CYCLE` clauses, and ClickHouse's scalars, come before the comma.
            let comma = tokens.find(
                end,
                &[",", "select", "insert", "update", "delete", "merge", "from", "with"],
            )?;
            if tokens.key(comma) != "," {
                return None;
            }
            name = comma + 1;
        }
    }

    pub(super) fn cte(&self, name: &Name) -> Option<&Cte> {
        let same_name = self.ctes.get(name.bare()?)?;
        same_name.iter().rev().take(MAX_SHADOWED).find(|cte| cte.visible.contains(&name.at))
    }

    pub(super) fn from(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let before = tokens.before(at);
        let is_operator = (before == "distinct"
            && matches!(tokens.key(at.wrapping_sub(2)), "is" | "not"))
            || matches!(before, "system_time" | "fetch")
            || (tokens.key(at.wrapping_sub(2)) == "fetch" || tokens.key(at + 1) == "infile")
            || (matches!(tokens.key(at + 1), "first" | "last")
                && matches!(tokens.key(at + 2), "over" | "ignore" | "respect"))
            || (before == "rows" && tokens.key(at + 1) == "(")
            || (tokens.key(at.wrapping_sub(3)) == "portion");
        let starts_query = self.at_start(at)
            || matches!(before, "(" | "as" | "all" | "union" | "describe" | "summarize")
            || (self.outer.is_empty()
                && (before == ")" && !self.ctes.is_empty() || tokens.key(0) == "insert"));
        let is_bounds = before == "(" && matches!(tokens.key(at.wrapping_sub(2)), "trim");
        if is_operator || is_bounds || (self.frame.verb == Verb::None && !starts_query) {
            return None;
        }
        if self.frame.verb == Verb::None {
            self.frame.verb = Verb::Select;
        }
        self.expect_table(at + 1)
    }

    pub(super) fn expect_table(&mut self, at: usize) -> Option<usize> {
        self.frame.in_list = true;
        self.frame.table_at = Some(at);
        Some(at)
    }

    pub(super) fn join(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let before = tokens.before(at);
        let joins = match tokens.key(at) {
            "apply" => matches!(before, "cross" | "outer"),
            "straight_join" => self.frame.in_list,
            // ClickHouse's `ARRAY JOIN` takes columns.
            _ if before == "array" => {
                self.frame.in_list = false;
                false
            }
            _ => {
                self.frame.verb != Verb::None
                    && !matches!(before, "for" | "as")
                    && !matches!(tokens.key(at + 1), ")" | ",")
            }
        };
        if joins { self.expect_table(at + 1) } else { None }
    }

    pub(super) fn using(&mut self, at: usize) -> Option<usize> {
        let is_first =
            !self.frame.in_list || self.frame.verb == Verb::Delete && !self.is_column_list(at + 1);
        let takes_tables = matches!(self.frame.verb, Verb::Merge | Verb::Delete);
        if takes_tables && is_first {
            return self.expect_table(at + 1);
        }
        // ClickHouse lists a join's columns without brackets.
        self.frame.in_list &= self.tokens.key(at + 2) != "," || self.tokens.key(at + 1) == "(";
        None
    }

    /// `x IN db.table`, in ClickHouse and SQLite.
    pub(super) fn membership(&mut self, at: usize) -> Option<usize> {
        let name = self.tokens.name(at + 1).filter(|name| name.parts.len() > 1)?;
        (self.tokens.key(name.next) != "(").then(|| self.record(name, Intent::Read))
    }

    fn is_column_list(&self, at: usize) -> bool {
        self.tokens.key(at) == "(" && matches!(self.tokens.key(at + 2), "," | ")")
    }

    pub(super) fn symbol_in_list(&mut self, at: usize) -> Option<usize> {
        match self.tokens.key(at) {
            "," => return self.expect_table(at + 1),
            "|" if self.tokens.key(at + 1) == ">" => self.frame.in_list = false,
            _ => {}
        }
        None
    }

    /// `TABLE t` as a whole query or as an argument.
    pub(super) fn table_keyword(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let before = tokens.before(at);
        let is_query = at == 0
            || matches!(
                before,
                "(" | "," | ">" | "as" | "union" | "all" | "intersect" | "except" | "explain"
            )
            || (tokens.key(0) == "insert" && self.frame.verb == Verb::None);
        if tokens.key(at + 1) == "(" {
            let name = tokens.name(at + 2).filter(|name| {
                is_query
                    && before != "as"
                    && tokens.key(name.next) == ")"
                    && self.frame.verb == Verb::None
                    && !self.outer.is_empty()
            })?;
            self.source(name, Intent::Read);
            return None;
        }
        let name = tokens.name(tokens.skip(at + 1, &["only"])).filter(|_| is_query)?;
        Some(self.source(name, Intent::Read))
    }

    /// Reads one item of a `FROM` clause, and gives the index to go on from.
    pub(super) fn table_factor(&mut self, mut at: usize) -> usize {
        let tokens = self.tokens;
        let intent = self.frame.source_intent.unwrap_or(Intent::Read);
        let prefixes = ["lateral", "only", "stream"];
        if prefixes.contains(&tokens.key(at))
            && !follows_table(tokens.key(at + 1))
            && matches!(tokens.kind(at + 1), Kind::Word | Kind::Quoted | Kind::Open)
        {
            at += 1;
        }
        // DuckDB can put the alias first.
        if tokens.key(at + 1) == ":" && !tokens.is_attached(at + 2) {
            at += 2;
        }
        match (tokens.key(at), tokens.key(at + 1)) {
            ("(", _) => return self.derived_table(at),
            ("{", "oj") => return self.expect_table(at + 2).unwrap_or(at),
            ("lateral", "view") | ("values" | "[" | "{", _) | ("rows", "from") => {
                self.frame.in_list &= tokens.key(at) != "values";
                return at;
            }
            ("table", "(") => return self.table_literal(at, intent),
            ("unpivot", _) if self.session.dialect == Redshift => return at + 1,
            _ => {}
        }
        let Some(name) = self.name(at) else {
            return self.required_table(at, intent).unwrap_or(at);
        };
        let hints = [
            "nolock",
            "readuncommitted",
            "readpast",
            "holdlock",
            "updlock",
            "rowlock",
            "tablock",
            "tablockx",
            "index",
            "noexpand",
        ];
        if tokens.key(name.next) == "(" && !hints.contains(&tokens.key(name.next + 1)) {
            self.table_function(&name);
            return name.next;
        }
        let next = self.source(name, intent);
        self.note_alias(next);
        next
    }

    /// Records a name that may be a CTE's.
    pub(super) fn source(&mut self, name: Name, intent: Intent) -> usize {
        if self.cte(&name).is_some() { self.dismiss(name) } else { self.record(name, intent) }
    }

    fn alias(&self, at: usize) -> Option<(String, usize)> {
        let tokens = self.tokens;
        let named = tokens.skip(at, &["as"]);
        let is_alias = match tokens.kind(named) {
            Kind::Word => named > at || !follows_table(tokens.key(named)),
            kind => kind == Kind::Quoted,
        };
        is_alias.then(|| (tokens.get(named).text.to_lowercase(), named + 1))
    }

    /// Gives the latest table the alias that is here, if any.
    pub(super) fn note_alias(&mut self, at: usize) {
        let tokens = self.tokens;
        let alias = self.alias(at);
        let after = alias.as_ref().map_or(at, |(_, next)| *next);
        if tokens.key(at) == crate::HOLE || tokens.key(after) == crate::HOLE {
            self.gap("what follows a table is known only at run time, and may join another");
        }
        let index = self.found.len().saturating_sub(1);
        let Some(found) = self.found.last_mut() else { return };
        let has_condition = matches!(tokens.key(after), "on" | "using");
        let nests = match self.session.dialect {
            BigQuery => true,
            Generic | Redshift | Hive | Spark | Databricks => {
                !has_condition || tokens.key(at + 2) == "true"
            }
            _ => false,
        };
        let is_first = tokens.before(found.name.at) == "from" && self.outer.is_empty();
        let is_one_token = found.name.next == found.name.at + 1;
        if nests
            && !is_first
            && !is_one_token
            && found.standing == Standing::Certain
            && found.reference.intent == Intent::Read
        {
            found.standing = Standing::MaybeColumn;
        }
        found.alias = alias.map(|(alias, _)| alias);
        let implicit = found.name.bare().filter(|_| {
            matches!(self.session.dialect, BigQuery) || found.standing == Standing::NoTable
        });
        if let Some(alias) = found.alias.as_deref().or(implicit) {
            self.aliases.entry(alias.to_owned()).or_insert(index);
        }
        self.resolve_target(index);
    }

    /// A subquery, or joins in brackets.
    fn derived_table(&mut self, at: usize) -> usize {
        let tokens = self.tokens;
        let alias = self.alias(tokens.after(at)).map(|(alias, _)| alias);
        let changed = alias.as_deref().and_then(|alias| self.take_target(alias));
        if let Some(alias) = alias {
            self.aliases.entry(alias).or_insert(usize::MAX);
        }
        let inside = self.open(at);
        self.frame.source_intent = changed.or(self.frame.source_intent);
        let queries = [
            "select",
            "with",
            "values",
            "from",
            "table",
            "insert",
            "update",
            "delete",
            "merge",
            "pivot",
            "unpivot",
            "describe",
            "summarize",
            "show",
        ];
        if !queries.contains(&tokens.key(inside))
            || (tokens.key(inside) == "table" && tokens.key(inside + 1) == "(")
        {
            self.frame.verb = Verb::Select;
            self.expect_table(inside);
        }
        inside
    }

    /// `TABLE('name')`, `TABLE($variable)` or `TABLE(function(...))`.
    fn table_literal(&mut self, at: usize, intent: Intent) -> usize {
        let tokens = self.tokens;
        if matches!(tokens.kind(at + 2), Kind::Text | Kind::Verbatim | Kind::Parameter) {
            let name = Name::from_text(&self.text(at + 2).0, at, tokens.after(at + 1));
            return self.record(name, intent);
        }
        if let Some(name) = tokens.name(at + 2).filter(|name| tokens.key(name.next) == "(") {
            self.table_function(&name);
            self.open(at + 1);
            return name.next;
        }
        at + 1
    }
}
