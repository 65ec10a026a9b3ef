//! `INSERT`, `UPDATE`, `DELETE`, `MERGE` and `TRUNCATE`.

use hedgerow_model::{Intent, Target};

use super::record::Standing;
use super::{Scanner, Verb};
use crate::Dialect::*;
use crate::tokens::Kind;

/// How many tables one statement can change through their aliases.
const MAX_TARGETS: usize = 64;

impl Scanner<'_, '_> {
    /// Whether this verb names an event, a privilege, a lock or a column, and starts no statement.
    fn is_mention(&self, at: usize) -> bool {
        let tokens = self.tokens;
        let follows_clause = match tokens.before(at) {
            // In T-SQL, `SET NOCOUNT ON` may come just before a statement.
            "on" => self.session.dialect != Tsql || self.defined.is_some(),
            "for" | "key" | "of" | "or" | "before" | "after" | "," | "select" | "by" | "="
            | "where" | "and" => true,
            _ => false,
        };
        follows_clause || matches!(tokens.key(at + 1), "," | ")" | "on" | "as" | "=")
    }

    /// The index after a verb's modifiers.
    fn after_modifiers(&self, at: usize) -> usize {
        let tokens = self.tokens;
        let mut next =
            tokens.skip(at + 1, &["low_priority", "high_priority", "delayed", "quick", "ignore"]);
        if tokens.key(next) == "or" {
            next += 2;
        }
        if tokens.key(next) == "top" && matches!(tokens.kind(next + 1), Kind::Open | Kind::Number) {
            next = tokens.skip(tokens.after(next + 1), &["percent"]);
        }
        next
    }

    /// Whether this is one of the actions of a `MERGE`.
    fn is_merge_action(&self, at: usize) -> bool {
        self.frame.verb == Verb::Merge && self.tokens.before(at) == "then"
    }

    pub(super) fn insert(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let start = self.after_modifiers(at);
        let is_insert = tokens.key(at) == "insert";
        let is_statement = is_insert || self.at_start(at) || tokens.key(start) == "into";
        let is_trigger_event =
            tokens.key(at + 1) == "or" && matches!(tokens.key(at + 2), "update" | "delete");
        if !is_statement
            || is_trigger_event
            || self.is_mention(at)
            || self.is_merge_action(at)
            || tokens.key(start) == "("
        {
            return None;
        }
        let name = tokens.skip(start, &["overwrite", "into"]);
        let replaces = !is_insert
            || (at..name).any(|at| matches!(tokens.key(at), "overwrite" | "replace" | "update"));
        let intent = if replaces { Intent::Mutate } else { Intent::Write };
        self.begin(Verb::None);
        match (tokens.key(name), tokens.key(name + 1)) {
            ("all" | "first", "into" | "when") | ("when", _) => {
                self.frame.verb = Verb::MultiInsert;
                return Some(name);
            }
            ("directory", _) | ("local", "directory") if replaces => {
                self.paths(name..name + 3, intent);
                return Some(name + 1);
            }
            ("function", _) | ("table", "function") if self.session.dialect == ClickHouse => {
                let function = tokens.name(tokens.skip(name, &["table", "function"]))?;
                self.function_arguments(function.leaf(), function.next, intent);
                return Some(function.next);
            }
            _ => {}
        }
        let name = self.skip_table_keyword(name);
        let next = self.required_table(name, intent)?;
        self.expect_sql(if tokens.key(next) == "(" { tokens.after(next) } else { next });
        if tokens.key(next) == "replace" {
            self.raise_latest(Intent::Mutate);
        }
        if tokens.before(at) == "bulk" {
            self.paths(next..next + 2, Intent::Read);
            return Some(next + 1);
        }
        Some(next)
    }

    /// `TABLE` is optional in places, and is also some tables' name.
    pub(super) fn skip_table_keyword(&self, at: usize) -> usize {
        let tokens = self.tokens;
        let named = tokens.name(at + 1).is_some() || tokens.kind(at + 1) == Kind::Text;
        if tokens.key(at) == "table" && named { at + 1 } else { at }
    }

    pub(super) fn raise_latest(&mut self, intent: Intent) {
        if let Some(found) = self.found.last_mut() {
            found.reference.intent = found.reference.intent.max(intent);
        }
    }

    /// `SELECT ... INTO t`, `OUTPUT ... INTO t` and the branches of `INSERT ALL`.
    pub(super) fn select_into(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        if matches!(tokens.before(at), "changes" | "cdc") && self.frame.verb == Verb::None {
            // Databricks's `APPLY CHANGES INTO t FROM source`.
            self.begin(Verb::Select);
            return self.table(at + 1, Intent::Mutate);
        }
        let dialect = self.session.dialect;
        let is_table = match self.frame.verb {
            Verb::MultiInsert => true,
            Verb::Select if matches!(dialect, MySql | Oracle | Snowflake | ClickHouse | DuckDb) => {
                false
            }
            Verb::Select => {
                dialect == Tsql
                    || !self.context.procedural
                    || tokens.key(at + 2) == "."
                    || tokens.key(at + 1).starts_with('#')
            }
            Verb::None => dialect == Tsql && tokens.key(at.wrapping_sub(2)) == ".",
            _ => dialect == Tsql || dialect == Generic && !self.context.procedural,
        };
        self.frame.in_list = false;
        let name = tokens.skip(at + 1, &["temp", "temporary", "unlogged", "table"]);
        let name = if tokens.name(name).is_some() { name } else { at + 1 };
        if matches!(tokens.key(name), "outfile" | "dumpfile")
            || tokens.key(name) == "name"
                && tokens.kind(name + 1) == Kind::Word
                && tokens.key(name + 1) != "from"
        {
            self.paths(name..name + 3, Intent::Write);
            return None;
        }
        if !is_table
            || matches!(tokens.kind(name), Kind::Variable)
            || tokens.get(name).text.starts_with(':')
        {
            self.forget_variables(at + 1);
            return None;
        }
        let overwrites = self.frame.verb == Verb::MultiInsert && tokens.key(1) == "overwrite";
        let next = self.table(name, if overwrites { Intent::Mutate } else { Intent::Write });
        if name > at + 1 && tokens.key(at + 1).starts_with("temp") {
            self.make_latest_temporary();
        }
        next
    }

    /// Records what a statement changes, which a later `FROM` may show to be an alias.
    fn target(&mut self, at: usize, intent: Intent) -> Option<usize> {
        let tokens = self.tokens;
        let at = tokens.skip(at, &["only"]);
        if tokens.key(at) == "(" {
            let inside = self.open(at);
            self.frame.source_intent = Some(intent);
            return Some(inside);
        }
        let Some(mut name) = self.name(at) else { return self.required_table(at, intent) };
        if name.parts.len() > 1 && name.leaf() == "*" {
            name.parts.pop();
        }
        let next = name.next;
        if matches!(name.bare(), Some("openquery" | "openrowset")) {
            let before = self.nested.references.len();
            self.function_arguments(name.leaf(), next, intent);
            self.nested.references.iter_mut().skip(before).for_each(|r| r.intent = intent);
            return Some(next);
        }
        let updatable = self.cte(&name).filter(|_| matches!(self.session.dialect, Tsql | Generic));
        if let Some(body) = updatable.map(|cte| cte.body.clone()) {
            self.change_cte(body, intent);
            return Some(self.dismiss(name));
        }
        self.record(name, intent);
        let mut targets = std::mem::take(&mut self.frame.targets);
        self.note_alias(next);
        if targets.len() < MAX_TARGETS {
            targets.push(self.found.len().saturating_sub(1));
        } else if matches!(self.frame.verb, Verb::UpdateTargets | Verb::Update | Verb::Delete) {
            self.report_targets();
        }
        self.frame.targets = targets;
        Some(next)
    }

    fn report_targets(&mut self) {
        self.gap(&format!("a change is over the limit of {MAX_TARGETS} tables"));
    }

    /// Changing a CTE changes the tables behind it.
    fn change_cte(&mut self, body: std::ops::Range<usize>, intent: Intent) {
        if self.found.len() > MAX_TARGETS {
            self.report_targets();
        }
        let latest = self.found.iter_mut().rev().take(MAX_TARGETS);
        for found in latest.filter(|found| body.contains(&found.name.at)) {
            found.reference.intent = found.reference.intent.max(intent);
        }
    }

    /// If a target was only this alias, withdraws it and gives its intent.
    pub(super) fn take_target(&mut self, alias: &str) -> Option<Intent> {
        let is_it = |index: &usize| {
            self.found
                .get(*index)
                .is_some_and(|found| found.alias.is_none() && found.name.bare() == Some(alias))
        };
        let takes_aliases = matches!(self.frame.verb, Verb::Update | Verb::Delete);
        let position = self.frame.targets.iter().position(is_it).filter(|_| takes_aliases)?;
        let found = self.found.get_mut(self.frame.targets.remove(position))?;
        found.standing = Standing::NoTable;
        Some(found.reference.intent)
    }

    /// Moves a target's intent to this table, if the target was its alias.
    pub(super) fn resolve_target(&mut self, index: usize) {
        let Some(found) = self.found.get(index).filter(|_| !self.frame.targets.is_empty()) else {
            return;
        };
        let alias = found.alias.clone().unwrap_or_else(|| found.name.leaf().to_owned());
        let body = self.cte(&found.name).map(|cte| cte.body.clone());
        if let Some(intent) = self.take_target(&alias) {
            self.raise_latest(intent);
            if let Some(body) = body {
                self.change_cte(body, intent);
            }
        }
    }

    pub(super) fn update(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let name = self.after_modifiers(at);
        if matches!((tokens.before(at), tokens.key(name)), ("do", "set") | ("key", _)) {
            self.begin(Verb::None);
            let inserted = self
                .found
                .iter_mut()
                .rev()
                .take(MAX_TARGETS)
                .find(|found| found.reference.intent == Intent::Write);
            if let Some(inserted) = inserted {
                inserted.reference.intent = Intent::Mutate;
            } else if self.found.len() > MAX_TARGETS {
                self.report_targets();
            }
            return None;
        }
        let is_function = tokens.key(name) == "(" && tokens.key(name + 1) != "select";
        let is_trigger_event =
            tokens.key(at + 1) == "or" && matches!(tokens.key(at + 2), "insert" | "delete");
        if self.is_mention(at)
            || self.is_merge_action(at)
            || is_function
            || is_trigger_event
            || matches!(tokens.key(name), "set" | "of" | "extensions")
            || self.is_altering() && tokens.key(name + 1) == "="
        {
            return None;
        }
        if tokens.key(name) == "statistics" && tokens.key(name + 1) != "set" {
            return self.table(name + 1, Intent::Read);
        }
        self.begin(Verb::UpdateTargets);
        self.frame.in_list = true;
        self.target(name, Intent::Mutate)
    }

    /// In MySQL's `UPDATE a JOIN b ... SET b.x = 1`, the assignments say which tables change.
    pub(super) fn assignments(&mut self, set: usize) {
        let tokens = self.tokens;
        self.frame.verb = Verb::Update;
        self.frame.in_list = false;
        let Some(&first) =
            self.frame.targets.first().filter(|first| **first + 1 < self.found.len())
        else {
            return;
        };
        let clause = tokens
            .level(set)
            .take_while(|at| !matches!(tokens.key(*at), "where" | "from" | "update"));
        let columns = clause
            .filter(|at| matches!(tokens.key(*at), "set" | ","))
            .filter_map(|at| tokens.name(at + 1));
        let owners: Vec<Option<String>> =
            columns.map(|column| column.parts.into_iter().rev().nth(1)).collect();
        if self.found.len() > first + MAX_TARGETS {
            self.report_targets();
        }
        let mut placed = 0;
        for found in self.found.iter_mut().skip(first).take(MAX_TARGETS).rev() {
            let alias = found.alias.as_deref().unwrap_or_else(|| found.name.leaf());
            let assigned = owners.iter().filter(|owner| owner.as_deref() == Some(alias)).count();
            placed += assigned;
            if assigned > 0 {
                found.reference.intent = Intent::Mutate;
            } else if placed >= owners.len() && placed > 0 {
                found.reference.intent = Intent::Read;
            }
        }
    }

    pub(super) fn delete(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let name = self.after_modifiers(at);
        // Oracle's `MERGE` and ClickHouse's `ALTER TABLE` both have a `DELETE WHERE`.
        if self.is_merge_action(at) || tokens.key(name) == "where" {
            let defined = self.defined.as_ref().map(|defined| defined.found);
            let target = self.frame.targets.first().copied().or(defined);
            self.found.get_mut(target?)?.reference.intent = Intent::Destructive;
            return None;
        }
        let is_clause = self.defined.is_some()
            && self.session.dialect != Tsql
            && tokens.key(name) != "from"
            && !self.context.procedural
            && tokens.before(at) != "as";
        let is_clause = is_clause || tokens.key(name) == "rows";
        if self.is_mention(at) || is_clause || tokens.key(at + 1) == "or" {
            return None;
        }
        self.begin(Verb::Delete);
        let mut next = self.target(tokens.skip(name, &["from"]), Intent::Destructive)?;
        while tokens.key(next) == "," {
            next = self.target(next + 1, Intent::Destructive)?;
        }
        Some(next)
    }

    pub(super) fn merge(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let name = tokens.skip(self.after_modifiers(at), &["with", "schema", "evolution"]);
        let has_into = tokens.key(name) == "into";
        let is_hint = matches!(tokens.key(name), "join" | "union" | "(" | "range" | "partitions");
        if !has_into && (is_hint || self.is_mention(at) || tokens.find(name, &["using"]).is_none())
        {
            return None;
        }
        self.begin(Verb::Merge);
        self.target(name + usize::from(has_into), Intent::Mutate)
    }

    pub(super) fn truncate(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let name = tokens.skip(at + 1, &["temporary", "table", "materialized", "view"]);
        if self.is_mention(at) || (name == at + 1 && !self.at_start(at)) {
            return None;
        }
        let database = match [name, name + 1].into_iter().find(|at| tokens.key(*at) == "tables") {
            Some(tables) => tokens.skip(tables + 1, &["from"]),
            None if tokens.key(name) == "database" && tokens.name(name + 1).is_some() => name + 1,
            None => return self.tables(tokens.skip_condition(name), Intent::Destructive),
        };
        self.namespace(tokens.skip_condition(database), true, Target::Contents, Intent::Destructive)
    }
}
