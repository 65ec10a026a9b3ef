//! Keeps what the scanner finds, and settles it at the end of the statement.

use hedgerow_model::{Confidence, Intent, Namespace, Target};

use super::Scanner;
use crate::name::Name;
use crate::resolve::has_hole;
use crate::script::insert_head;
use crate::tokens::{Kind, LOOKAHEAD};
use crate::{Analysis, Dialect, Gap, HOLE, Reference, object_path, parser};

pub(super) struct Found {
    pub(super) reference: Reference,
    pub(super) name: Name,
    pub(super) alias: Option<String>,
    pub(super) standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Certain,
    /// Like `c.orders` in `FROM customers c, c.orders`, if `c` turns out to be an alias.
    MaybeColumn,
    /// A CTE, an alias, a stage or a local file.
    NoTable,
}

/// Spark reads a file as ``parquet.`path` ``.
const FILE_FORMATS: [&str; 8] =
    ["parquet", "delta", "json", "csv", "orc", "avro", "text", "binaryfile"];

impl Scanner<'_, '_> {
    pub(super) fn gap(&mut self, cause: &str) {
        if self.nested.unreadable.last().is_none_or(|last| last.cause != cause) {
            self.nested.unreadable.push(Gap { cause: cause.into(), statement: self.tokens.span() });
        }
    }

    /// Finds a word without which the statement's table would be missed.
    pub(super) fn find_or_report(&mut self, from: usize, keys: &[&str]) -> Option<usize> {
        let found = self.tokens.find(from, keys);
        if found.is_none() && self.tokens.level(from).nth(LOOKAHEAD).is_some() {
            self.gap(&format!("a clause is over the limit of {LOOKAHEAD} words"));
        }
        found
    }

    /// The name here, which may be given as `IDENTIFIER('...')`.
    pub(super) fn name(&mut self, at: usize) -> Option<Name> {
        let tokens = self.tokens;
        if tokens.key(at) != "identifier" || tokens.key(at + 1) != "(" {
            return tokens.name(at);
        }
        let mut name = Name::from_text(&self.text(at + 2).0, at, tokens.after(at + 1));
        if tokens.key(name.next) == "."
            && let Some(rest) = tokens.name(name.next + 1)
        {
            name.parts.extend(rest.parts);
            name.next = rest.next;
        }
        Some(name)
    }

    /// Records the table that is named here, and gives the index after its name.
    pub(super) fn table(&mut self, at: usize, intent: Intent) -> Option<usize> {
        let name = self.name(at).or_else(|| self.quoted_table(at))?;
        Some(self.record(name, intent))
    }

    /// As [`Self::table`], where the statement is incomplete without one.
    pub(super) fn required_table(&mut self, at: usize, intent: Intent) -> Option<usize> {
        let next = self.table(at, intent);
        if next.is_none() && matches!(self.tokens.kind(at), Kind::Nothing | Kind::Symbol) {
            self.gap("a table's name is missing");
        }
        next
    }

    /// Records each of a list of tables.
    pub(super) fn tables(&mut self, at: usize, intent: Intent) -> Option<usize> {
        let mut next = self.required_table(self.tokens.skip(at, &["only"]), intent)?;
        loop {
            next = self.tokens.skip(next, &["*"]);
            if self.tokens.key(next) != "," {
                return Some(next);
            }
            next = self.table(self.tokens.skip(next + 1, &["only"]), intent)?;
        }
    }

    /// A string or a stage where a table could be.
    fn quoted_table(&self, at: usize) -> Option<Name> {
        let token = self.tokens.get(at);
        if !matches!(token.kind, Kind::Text | Kind::Variable) {
            return None;
        }
        let Some((schema, table)) = token.text.strip_prefix('@').and_then(|s| s.split_once('%'))
        else {
            let is_file = token.text.contains('/') || is_file_name(token.text);
            return Some(if is_file || token.text.starts_with('@') {
                Name { parts: vec![token.text.to_owned()], at, next: at + 1 }
            } else {
                Name::from_text(token.text, at, at + 1)
            });
        };
        let table = table.split('/').next().unwrap_or_default();
        Some(Name::from_text(&format!("{schema}{table}"), at, at + 1))
    }

    /// Gives the index after the name.
    pub(super) fn record(&mut self, name: Name, intent: Intent) -> usize {
        let next = name.next;
        let is_quoted = matches!(self.tokens.kind(next.wrapping_sub(1)), Kind::Quoted | Kind::Text);
        let is_file = is_quoted
            && match name.parts.as_slice() {
                [format, path, ..] if FILE_FORMATS.contains(&format.as_str()) => {
                    path.contains('/')
                        || name.parts.len() > 2 && is_file_name(&name.parts.join("."))
                }
                [path] if path.contains("://") => true,
                [path] if self.tokens.kind(name.at) == Kind::Text => path.contains(['/', '.']),
                _ => {
                    self.session.dialect == Dialect::DuckDb
                        && next == name.at + 1
                        && (name.leaf().contains('/') || is_file_name(&name.parts.join(".")))
                }
            };
        if is_file || name.leaf().starts_with('@') {
            self.path(name.leaf(), name.at, intent);
            return self.dismiss(name);
        }
        let (target, private) = self.session.table(&name);
        if !self.session.local
            && let Some(namespace) = self.session.listed_by(&name)
        {
            self.keep_namespace(name.clone(), namespace, Target::Namespace, Intent::Search);
        }
        self.keep(name, target, intent, private);
        next
    }

    /// Notes that this name was seen where a table could be, and is not one.
    /// Gives the index after it.
    pub(super) fn dismiss(&mut self, name: Name) -> usize {
        let next = name.next;
        self.keep(name, Target::Unknown, Intent::Read, true);
        if let Some(found) = self.found.last_mut() {
            found.standing = Standing::NoTable;
        }
        next
    }

    pub(super) fn keep(&mut self, name: Name, target: Target, intent: Intent, private: bool) {
        let written = name.parts.join(".");
        let confidence = if written.contains(HOLE) && target != Target::Unknown {
            Confidence::Medium
        } else {
            Confidence::High
        };
        let statement = self.tokens.span();
        let offset = self.tokens.get(name.at).start.min(statement.end);
        let reference =
            Reference { target, written, intent, confidence, private, offset, statement };
        self.found.push(Found { reference, name, alias: None, standing: Standing::Certain });
    }

    /// Records the database or schema that is named here, as a `Namespace` or as its `Contents`.
    pub(super) fn namespace(
        &mut self,
        at: usize,
        is_database: bool,
        target: fn(Namespace) -> Target,
        intent: Intent,
    ) -> Option<usize> {
        let name = self.name(at)?;
        let next = name.next;
        let namespace = self.session.namespace(&name.parts, is_database);
        self.keep_namespace(name, namespace, target, intent);
        Some(next)
    }

    pub(super) fn keep_namespace(
        &mut self,
        name: Name,
        namespace: Namespace,
        target: fn(Namespace) -> Target,
        intent: Intent,
    ) {
        let mut inside = name.clone();
        inside.parts.push("*".into());
        let private = self.session.complete(&inside).1
            || (name.leaf() == "information_schema" && name.parts.len() == 1);
        let target = if has_hole(&namespace) { Target::Unknown } else { target(namespace) };
        self.keep(name, target, intent, private);
    }

    /// Records an address, if it is in an object store.
    pub(super) fn path(&mut self, url: &str, at: usize, intent: Intent) {
        if let Some(path) = object_path(url) {
            // Only the bucket and folders are kept, because an address can hold a credential.
            let name = Name { parts: vec![path.segments.join("/")], at, next: at + 1 };
            let is_unknown = path.segments.first().is_some_and(|bucket| bucket == "*");
            let target = if is_unknown { Target::Unknown } else { Target::Path(path) };
            self.keep(name, target, intent, false);
        }
    }

    /// Records each address among the strings in these tokens.
    pub(super) fn paths(&mut self, indexes: impl Iterator<Item = usize>, intent: Intent) {
        for at in indexes {
            let token = self.tokens.get(at);
            if matches!(token.kind, Kind::Text | Kind::Quoted | Kind::Verbatim) {
                self.path(token.text, at, intent);
            }
        }
    }

    pub(super) fn finish(mut self, analysis: &mut Analysis) {
        self.cross_check();
        let only_plans = self.only_plans();
        for (index, found) in std::mem::take(&mut self.found).into_iter().enumerate() {
            let owner = || self.aliases.get(found.name.parts.first()?);
            let is_column =
                found.standing == Standing::MaybeColumn && owner().is_some_and(|it| *it != index);
            if is_column || found.standing == Standing::NoTable {
                continue;
            }
            let mut reference = found.reference;
            if only_plans {
                reference.intent = reference.intent.min(Intent::Read);
            }
            if reference.target == Target::Unknown
                && !reference.intent.changes()
                && !reference.private
            {
                self.gap("a table's name is known only at run time");
            }
            analysis.references.push(reference);
        }
        self.session.memory.temporary.extend(self.temporary);
        analysis.references.append(&mut self.nested.references);
        analysis.unreadable.append(&mut self.nested.unreadable);
    }

    /// `EXPLAIN` runs its statement only when it is told to analyse it.
    fn only_plans(&self) -> bool {
        let tokens = self.tokens;
        let analyses = |at| {
            matches!(tokens.key(at), "analyze" | "analyse")
                && !matches!(tokens.key(at + 1), "false" | "off" | "0")
        };
        // T-SQL needs no semicolon before the next statement.
        tokens.key(0) == "explain"
            && self.session.dialect != Dialect::Tsql
            && !(0..tokens.list.len()).any(analyses)
    }

    /// Where the parser can read the statement, it confirms the scanner's tables, and adds any
    /// that the scanner passed without a look.
    fn cross_check(&mut self) {
        let (head, confirmed) =
            (insert_head(self.tokens), &mut self.session.memory.confirmed_insert);
        let relations = match head {
            Some(head) if head == confirmed => Some(Vec::new()),
            _ => parser::relations(self.tokens, &mut self.budget.parser),
        };
        let Some(relations) = relations else { return };
        if let Some(head) = head.filter(|_| relations.is_empty()) {
            head.clone_into(confirmed);
        }
        for relation in relations {
            let name = Name::from_text(&relation, 0, 0);
            let considered = self.found.iter().any(|found| {
                found.name.leaf().ends_with(name.leaf())
                    || found.name.parts.first() == name.parts.first()
            });
            // The parser takes some modifiers, such as `LOW_PRIORITY`, for tables.
            if !considered && name.parts.len() > 1 && !relation.contains(['@', '/', ':', '{', '$'])
            {
                self.record(name, Intent::Read);
            }
        }
        for found in &mut self.found {
            if found.reference.confidence == Confidence::High {
                found.reference.confidence = Confidence::Exact;
            }
        }
    }
}

fn is_file_name(text: &str) -> bool {
    let extensions = [
        "csv", "tsv", "parquet", "json", "jsonl", "ndjson", "gz", "zst", "xlsx", "txt", "avro",
        "orc",
    ];
    text.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}
