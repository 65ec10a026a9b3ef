//! From a model, a hook, a macro or an inline query to the tables that it touches.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use hedgerow_clients::{Field, Found};
use hedgerow_dbt::{Node, Placed, Relation, Rendered, Run, Scan, Use};
use hedgerow_model::{Confidence, Connection, Intent, Namespace, ServerKind, TableName, Target};
use hedgerow_sql::{Analysis, looks_like_sql};
use itertools::Itertools;

use super::compiled::{Compiled, analyze};
use crate::Walker;
use crate::base::{Finding, HOLE, Invocation, Text, TextPlace};
use crate::languages::sql::without_jinja;

/// What to do about SQL whose tables cannot all be told.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    Report,
    /// It may change anything where the target builds, which matters only outside development.
    InTarget,
    /// The hole is a column or a subquery from a macro that is given its tables, or is of our making.
    Ignore,
}

pub(super) struct Reader<'a, 'w> {
    pub(super) walker: &'a mut Walker<'w>,
    pub(super) run: &'a Arc<Run>,
    /// Where the findings are placed.
    code: Text,
    /// Tables that `ref` and `source` gave, which rendered SQL names a second time.
    resolved: HashSet<String>,
    /// One of those has a name that is only partly known, and has been judged as such.
    resolved_in_part: bool,
    /// Ephemeral models that have been met, and those of them that are yet to be read.
    inlined: (HashSet<usize>, Vec<usize>),
}

fn known(part: &str) -> Option<String> {
    (!part.contains(HOLE) && !part.is_empty()).then(|| part.to_lowercase())
}

pub(super) fn namespace(relation: &Relation) -> Namespace {
    Namespace {
        database: relation.database.as_deref().and_then(known),
        schema: known(&relation.schema),
    }
}

/// As much of a table's name as is known.
pub(super) fn table_name(relation: &Relation) -> Option<TableName> {
    let (Namespace { database, schema }, leaf) = (namespace(relation), known(&relation.name)?);
    Some(match schema {
        Some(schema) => TableName {
            parts: database.into_iter().chain([schema, leaf]).collect(),
            ..TableName::default()
        },
        None => TableName { parts: vec![leaf], database, schema: None },
    })
}

impl<'a, 'w> Reader<'a, 'w> {
    pub(super) fn new(walker: &'a mut Walker<'w>, run: &'a Arc<Run>, code: Text) -> Self {
        Self {
            walker,
            run,
            code,
            resolved: HashSet::new(),
            resolved_in_part: false,
            inlined: Default::default(),
        }
    }

    pub(super) fn touch(&mut self, relation: &Relation, intent: Intent, offset: usize) {
        let output = &self.run.output;
        if output.is_local && relation.database == output.database {
            return;
        }
        let (place, executes) = (namespace(relation), self.walker.executes);
        let is_vague = relation.database.is_some() && place.database.is_none();
        let target = match table_name(relation) {
            _ if place == Namespace::default() || (is_vague && intent.changes()) => Target::Unknown,
            Some(name) => Target::Table(name),
            None => Target::Namespace(place),
        };
        let confidence = if is_vague && !executes { Confidence::Low } else { Confidence::Exact };
        self.record(target, intent, confidence, offset);
    }

    /// Touches the schema that the target builds in, and none of its tables.
    pub(super) fn touch_target(&mut self, intent: Intent) {
        self.touch(&self.run.in_target(HOLE), intent, 0);
    }

    fn record(&mut self, target: Target, intent: Intent, confidence: Confidence, offset: usize) {
        let finding = Finding::new(target, intent, confidence, "dbt");
        let connections = self.connections();
        let outer = std::mem::replace(&mut self.walker.connections, connections);
        self.walker.touch(finding, TextPlace { offset, ..(&self.code).into() });
        self.walker.connections = outer;
    }

    /// The target's server, which is looked for once in a call.
    fn connections(&mut self) -> Vec<Arc<Connection>> {
        let output = &self.run.output;
        let Some(kind) = ServerKind::of_scheme(&output.adapter) else { return Vec::new() };
        if let Some((_, known)) = self.walker.dbt_targets.iter().find(|(it, _)| it == output) {
            return known.clone();
        }
        let mut found = Found::default();
        for (field, value) in [
            (Field::Host, &output.host),
            (Field::Port, &output.port),
            (Field::Database, &output.database),
        ] {
            value.iter().for_each(|it| found.set(field, it));
        }
        // Without a host, dbt does not fall back on a socket.
        let is_given = output.host.is_some() || kind == ServerKind::Bigquery;
        let found = if is_given {
            found.from(&format!("dbt's target `{}`", output.name))
        } else {
            Found::default()
        };
        let connections = self.walker.reach(&Invocation::default(), kind, &found);
        self.walker.dbt_targets.push((output.clone(), connections.clone()));
        connections
    }

    fn unreadable(&mut self, cause: impl ToString, offset: usize) {
        self.walker.unreadable_at(cause, TextPlace { offset, ..(&self.code).into() });
    }

    /// Reads what a node's query reads. False if some of that may have been missed.
    pub(super) fn node(
        &mut self,
        node: &Node,
        placed: &Placed,
        compiled: Option<Compiled>,
    ) -> bool {
        if let Some(cause) = &placed.doubt {
            self.unreadable(cause, 0);
        }
        let is_whole = self.own_code(node, placed, compiled);
        self.ephemeral_models();
        is_whole
    }

    fn ephemeral_models(&mut self) {
        let own = self.code.clone();
        while let Some((node, placed)) = self.inlined.1.pop().and_then(|at| self.run.node(at)) {
            self.own_code(node, placed, None);
        }
        self.code = own;
    }

    fn own_code(&mut self, node: &Node, placed: &Placed, compiled: Option<Compiled>) -> bool {
        let code = match self.run.project.code(node) {
            Ok(code) if self.walker.step() => code,
            Ok(_) => return true,
            Err(cause) => {
                self.unreadable(cause, 0);
                return true;
            }
        };
        if code.is_empty() {
            return true;
        }
        self.code = Text::source(Some(&node.path), code);
        self.remember(&placed.relation);
        if node.is_python() {
            node.scan(code).uses.iter().for_each(|(used, offset)| self.depend(used, *offset));
            return true;
        }
        let compiled = compiled.unwrap_or_else(|| Compiled::of_node(self.run, node, placed, code));
        let is_whole = !compiled.rendered.is_partial && !compiled.rendered.calls_unknown_macro;
        self.query(code, compiled);
        is_whole
    }

    /// A query given to `show` or `compile`. Compiling runs only what the template itself sends.
    pub(super) fn inline(&mut self, is_run: bool) {
        let code = self.code.clone();
        let rendered = self.run.render(self.run.project.root(), &code, None);
        if is_run {
            self.query(&code, Compiled::of(self.run, &code, rendered));
            self.ephemeral_models();
        } else {
            rendered.queries.iter().for_each(|sql| self.sql(sql, Doubt::InTarget));
        }
    }

    pub(super) fn hook(&mut self, code: &str, this: Option<&Relation>) {
        let rendered = self.run.render(self.run.project.root(), code, this);
        self.statements(&rendered);
        if rendered.is_partial {
            self.scan(code);
        }
    }

    /// What a hook or an operation runs.
    pub(super) fn statements(&mut self, rendered: &Rendered) {
        self.report_limit(rendered);
        rendered.sql.iter().chain(&rendered.queries).for_each(|sql| self.sql(sql, Doubt::InTarget));
        if rendered.is_partial {
            rendered.macros.iter().for_each(|code| self.scan(code));
            self.doubt_target();
        }
    }

    pub(super) fn doubt_target(&mut self) {
        if self.walker.executes {
            self.touch_target(Intent::Unknown);
        }
    }

    /// A scan finds only the names that are written out.
    fn report_limit(&mut self, rendered: &Rendered) {
        if rendered.is_over_limit && self.walker.executes {
            let cause =
                "a dbt template is over the limit of 500000 instructions or 12 levels of macros";
            self.walker.unreadable(cause);
        }
    }

    fn query(&mut self, code: &str, Compiled { rendered, written, sql, queries }: Compiled) {
        self.report_limit(&rendered);
        for used in &rendered.uses {
            let offset = written.iter().find(|(it, _)| it == used).map_or(0, |(_, offset)| *offset);
            self.depend(used, offset);
        }
        // Code that is only written may yet run down any of its branches.
        if rendered.is_partial || (!self.walker.executes && code.contains("{%")) {
            self.scan(code);
        }
        if rendered.is_partial {
            rendered.macros.iter().for_each(|code| self.scan(code));
        }
        let is_explained = rendered.calls_unknown_macro || self.resolved_in_part;
        let doubt = if is_explained { Doubt::Ignore } else { Doubt::Report };
        sql.into_iter().for_each(|it| self.analysis(it, doubt));
        queries.into_iter().for_each(|it| self.analysis(it, Doubt::Ignore));
    }

    /// Finds what is written out in a template, without rendering it.
    pub(super) fn scan(&mut self, code: &str) {
        let scan = Scan::of_template(code);
        let is_placed = self.code.as_str() == code;
        for (used, offset) in &scan.uses {
            // A branch that is never taken may name a source that nobody has declared.
            if self.run.relation(used).is_ok() {
                self.depend(used, if is_placed { *offset } else { 0 });
            }
        }
        let strings = scan.strings.iter().filter_map(|range| code.get(range.clone()));
        for sql in [code].into_iter().chain(strings.filter(|text| looks_like_sql(text))) {
            self.sql(&without_jinja(&sql.into(), &BTreeMap::new()), Doubt::Ignore);
        }
    }

    fn remember(&mut self, relation: &Relation) {
        self.resolved.extend(table_name(relation).map(|name| name.to_string()));
        let mut parts = relation.database.iter().chain([&relation.schema]);
        self.resolved_in_part |= parts.any(|part| part.contains(HOLE));
    }

    fn depend(&mut self, used: &Use, offset: usize) {
        let relation = match self.run.relation(used) {
            Ok(relation) => relation,
            Err(cause) => return self.unreadable(cause.to_string().replace(HOLE, "…"), offset),
        };
        self.remember(&relation);
        if self.run.is_elsewhere(used) {
            return self.record(
                Target::Table(TableName::dotted(&relation.name)),
                Intent::Read,
                Confidence::High,
                offset,
            );
        }
        let is_inlined = |at: &usize| self.run.node(*at).is_some_and(|(_, it)| it.is_ephemeral());
        match self.run.referent(used).filter(is_inlined) {
            Some(at) => self.inlined.1.extend(self.inlined.0.insert(at).then_some(at)),
            None => self.touch(&relation, Intent::Read, offset),
        }
    }

    fn sql(&mut self, sql: &str, doubt: Doubt) {
        if !sql.trim().is_empty() && self.walker.step() {
            self.analysis(analyze(self.run, sql), doubt);
        }
    }

    fn analysis(&mut self, analysis: Analysis, doubt: Doubt) {
        let output = &self.run.output;
        let is_placed = namespace(&self.run.in_target(HOLE)) != Namespace::default();
        let mut cause = analysis.unreadable.into_iter().next().map(|gap| gap.cause);

        let public = analysis.references.into_iter().filter(|found| !found.private);
        for found in public.unique_by(|it| (it.target.clone(), it.intent, it.confidence)) {
            let is_read = found.intent == Intent::Read;
            let name = if let Target::Table(name) = &found.target { Some(name) } else { None };
            let is_local = output.is_local
                && name.is_some_and(|it| {
                    it.namespace().database == output.database.as_deref().and_then(known)
                });
            if found.target == Target::Unknown {
                cause.get_or_insert_with(|| "a table's name is known only at run time".into());
            } else if !(is_local
                || (is_read && self.resolved.contains(&found.target.to_string()))
                // A macro may have defined it as a CTE, and otherwise it is in the target's schema.
                || (is_read && name.is_some_and(|it| it.parts.len() == 1) && (doubt == Doubt::Ignore || !is_placed)))
            {
                let offset = offset_of(&self.code.to_ascii_lowercase(), &found.written);
                self.record(found.target, found.intent, found.confidence, offset);
            }
        }
        match (cause, doubt) {
            (Some(cause), Doubt::Report) => self.unreadable(cause, 0),
            (Some(_), Doubt::InTarget) => self.doubt_target(),
            _ => {}
        }
    }
}

/// Where the code spells a name, or else its last part.
fn offset_of(code: &str, name: &str) -> usize {
    code.find(name).or_else(|| code.find(name.rsplit('.').next()?)).unwrap_or(0)
}
