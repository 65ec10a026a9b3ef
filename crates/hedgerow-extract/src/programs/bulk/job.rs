//! One run of a [`Tool`], and the ways in which it names what it touches.

use hedgerow_model::{Confidence, Intent, Namespace, TableName, Target};
use hedgerow_sql::Session;

use super::{Act, Object, Tool};
use crate::Walker;
use crate::base::{Arguments, Change, Finding, HOLE, Invocation, Stream, Text};
use crate::programs::grammar::is_set;
use crate::programs::sql_clients::DUMP;

pub(crate) struct Job<'a, 'w> {
    pub(crate) walker: &'a mut Walker<'w>,
    pub(crate) call: &'a Invocation,
    pub(crate) tool: &'static Tool,
    /// Without the subcommand.
    pub(crate) args: Arguments,
    pub(crate) session: Session,
    pub(crate) printed: Stream,
}

impl Job<'_, '_> {
    pub(super) fn perform(&mut self, act: Act) {
        match act {
            Act::Each(object, intent) => self.each(&self.args.operands.clone(), object, intent),
            Act::First(object, intent) => match self.operand(0) {
                Some(name) => self.name(&name, object, intent),
                None => self.default(object, intent),
            },
            Act::Named(options, object, intent) => self.each(&self.values(options), object, intent),
            Act::Keyed(bucket, key, intent) => self.keyed(bucket, key, intent),
            Act::With(read) => read(self),
        }
    }

    pub(crate) fn operand(&self, index: usize) -> Option<Text> {
        self.args.operands.get(index).cloned()
    }

    pub(crate) fn values(&self, options: &str) -> Vec<Text> {
        self.args.values(options).cloned().collect()
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        is_set(&self.args, self.tool.dry_run)
    }

    pub(crate) fn each(&mut self, names: &[Text], object: Object, intent: Intent) {
        names.iter().for_each(|name| self.name(name, object, intent));
    }

    pub(crate) fn name(&mut self, name: &Text, object: Object, intent: Intent) {
        if object == Object::Path {
            self.path(name, intent);
            return;
        }
        let unquoted = |part: &str| part.trim_matches(['"', '`', '[', ']', ' ']).to_lowercase();
        let mut parts: Vec<String> = name.split(['.', ':']).map(unquoted).collect();
        let Some(last) = parts.pop() else { return };
        let Session { database, schema, .. } = self.session.clone();
        let target = match object {
            _ if last == HOLE || parts.iter().any(|part| part.contains(HOLE)) => Target::Unknown,
            Object::Table => {
                parts.push(last.replace(HOLE, "*").replace('%', "*"));
                Target::Table(TableName { parts, database, schema })
            }
            _ if last.contains(HOLE) => Target::Unknown,
            Object::Schema | Object::AllInSchema => {
                whole(object, Namespace { database: parts.pop().or(database), schema: Some(last) })
            }
            _ => whole(object, Namespace { database: Some(last), schema: None }),
        };
        self.record(target, intent, self.confidence(), name);
    }

    /// For a command line that names nothing, and so means the connection's database or schema.
    pub(crate) fn default(&mut self, object: Object, intent: Intent) {
        let Session { database, schema, .. } = self.session.clone();
        let namespace = Namespace { database, schema };
        let target = match object {
            Object::Table | Object::Path => return,
            _ if namespace == Namespace::default() => Target::Unknown,
            _ => whole(object, namespace),
        };
        self.record(target, intent, self.confidence(), &Text::default());
    }

    /// Among an unknown program's arguments, `pg_dump jq` may be a list of things to install.
    fn confidence(&self) -> Confidence {
        let is_doubtful = self.call.guessed && self.args.options.is_empty();
        if is_doubtful { Confidence::Low } else { Confidence::High }
    }

    pub(crate) fn record(
        &mut self,
        target: Target,
        mut intent: Intent,
        confidence: Confidence,
        place: &Text,
    ) {
        if self.is_dry_run() {
            intent = intent.min(Intent::Search);
        }
        if target == Target::Unknown {
            // A program's name among another's arguments, with nothing to work on, is a mere word.
            let is_word = self.call.guessed && !self.call.args.iter().any(Text::has_hole);
            if is_word {
                return;
            }
            if intent == Intent::Search {
                self.walker.report_limit();
                return;
            }
            if !intent.changes() {
                let name = self.call.name();
                return self.walker.unreadable(format!("{name} does not say which data it reads"));
            }
        }
        // The argument itself may be a URL that holds a password or a signature.
        self.walker.touch(Finding::new(target, intent, confidence, "shell"), place);
    }

    /// Prints a dump, so that a client which is given it is known to restore one.
    pub(super) fn print_dump(&mut self, preamble: &str) {
        self.printed = Text::from(format!("{preamble}{DUMP}\n").as_str()).into();
    }

    pub(crate) fn save(&mut self, file: &str) {
        if file != "-" && !file.contains("://") && !self.is_dry_run() {
            self.walker.change(&self.walker.path(file), Change::Write(self.printed.clone()));
        }
    }
}

fn whole(object: Object, namespace: Namespace) -> Target {
    match object {
        Object::AllInSchema | Object::AllInDatabase => Target::Contents(namespace),
        _ => Target::Namespace(namespace),
    }
}

/// The items of a list written with commas.
pub(super) fn items(lists: &[Text]) -> Vec<Text> {
    lists.iter().flat_map(|list| list.split(',').map(|item| list.part(item))).collect()
}
