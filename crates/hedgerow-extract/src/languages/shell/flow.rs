//! Lists, pipes, branches and loops.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{self, AndOr, Command, CompoundCommand};

use super::state::State;
use super::{Function, Shell, Stdin};
use crate::base::{EASY_STEPS, Stream, Text, listed};
use crate::connections::Defaults;
use crate::programs::may_run_code;

/// Beyond this many paths through a script, what differs between them becomes unknown.
const MAX_STATES: usize = 8;
/// Beyond this many rounds of a loop, one last round stands for the rest.
const MAX_ROUNDS: usize = 1_000;

impl Shell<'_, '_> {
    pub(super) fn list(&mut self, list: &ast::CompoundList, stdin: Stdin<'_>) -> Stream {
        if !self.walker.descend() {
            return Stream::output_of("a command that is nested too deeply");
        }
        let output = list
            .0
            .iter()
            .map(|item| self.in_each_state(|shell| shell.and_or(&item.0, stdin)))
            .collect();
        self.walker.ascend();
        output
    }

    fn and_or(&mut self, list: &ast::AndOrList, stdin: Stdin<'_>) -> Stream {
        let mut output = self.pipeline(&list.first, stdin);
        let (mut skipped, mut previous, mut defaults) = (Vec::new(), &list.first, None);
        for next in &list.additional {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = next;
            // Commands are taken to succeed: after `cd x && a; b`, b runs in x. A test may not.
            let is_test =
                listed("[ test grep", first_word(previous)) || first_word(pipeline) == "exit";
            if is_test || matches!(next, AndOr::Or(_)) {
                skipped.extend(self.alternatives.iter().chain([&self.state]).cloned());
                defaults.get_or_insert_with(|| Defaults::of(self.walker));
            }
            output.append(self.in_each_state(|shell| shell.pipeline(pipeline, stdin)));
            previous = pipeline;
        }
        defaults.into_iter().for_each(|it| it.doubt_changes(self.walker));
        if !skipped.is_empty() {
            skipped.extend(self.take_states());
            self.restore_states(skipped);
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, stdin: Stdin<'_>) -> Stream {
        if let [only] = pipeline.seq.as_slice() {
            return self.command(only, stdin);
        }
        let mut flowing = stdin.cloned();
        for command in &pipeline.seq {
            flowing = Some(self.subshell(|shell| shell.command(command, flowing.as_ref())));
        }
        flowing.unwrap_or_default()
    }

    pub(super) fn subshell(&mut self, read: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let outer = (self.state.clone(), mem::take(&mut self.alternatives));
        let output = read(self);
        (self.state, self.alternatives) = outer;
        self.walker.cwd.clone_from(&self.state.cwd);
        output
    }

    fn command(&mut self, command: &Command, stdin: Stdin<'_>) -> Stream {
        if !self.walker.step() {
            return Stream::default();
        }
        self.walker.cwd.clone_from(&self.state.cwd);
        match command {
            Command::Simple(simple) => self.simple(simple, stdin),
            Command::Compound(compound, redirects) => {
                self.redirected(compound, redirects.as_ref(), stdin)
            }
            Command::Function(definition) => {
                let function =
                    Function { body: definition.body.clone(), outline: Rc::clone(&self.outline) };
                let name = &definition.fname.value;
                self.functions.insert(name.clone(), Rc::new(function));
                if !self.walker.executes {
                    // Whoever sources this file may call it.
                    self.subshell(|shell| shell.call(name, None, None).unwrap_or_default());
                }
                Stream::default()
            }
            // The lexer has turned these into `test`.
            Command::ExtendedTest(..) => Stream::default(),
        }
    }

    pub(super) fn compound(&mut self, command: &CompoundCommand, stdin: Stdin<'_>) -> Stream {
        match command {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, stdin),
            CompoundCommand::Subshell(group) => {
                self.subshell(|shell| shell.list(&group.list, stdin))
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.subshell(|shell| shell.command(&coprocess.body, None))
            }
            CompoundCommand::IfClause(clause) => {
                let mut output = self.list(&clause.condition, stdin);
                let mut bodies = vec![Some(&clause.then)];
                for other in clause.elses.iter().flatten() {
                    output.append(other.condition.iter().map(|it| self.list(it, stdin)).collect());
                    bodies.push(Some(&other.body));
                }
                if clause.elses.iter().flatten().all(|other| other.condition.is_some()) {
                    bodies.push(None);
                }
                output.append(self.branches(&bodies, stdin));
                output
            }
            CompoundCommand::CaseClause(clause) => {
                self.joined(&clause.value);
                let mut bodies: Vec<_> =
                    clause.cases.iter().map(|case| case.cmd.as_ref()).collect();
                let mut patterns = clause.cases.iter().flat_map(|case| &case.patterns);
                if !patterns.any(|word| word.value == "*") {
                    bodies.push(None);
                }
                self.branches(&bodies, stdin)
            }
            CompoundCommand::ForClause(clause) => {
                let values = match &clause.values {
                    Some(words) => words.iter().flat_map(|word| self.fields(word)).collect(),
                    None => self.state.arguments.clone().unwrap_or_else(|| vec![Text::hole()]),
                };
                self.rounds(values.into_iter(), |shell, value| {
                    shell.set(&clause.variable_name, value.clone());
                    shell.list(&clause.body.list, stdin)
                })
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.while_loop(&clause.0, &clause.1.list, stdin)
            }
            CompoundCommand::ArithmeticForClause(clause) => self.list(&clause.body.list, stdin),
            CompoundCommand::Arithmetic(_) => Stream::default(),
        }
    }

    fn while_loop(
        &mut self,
        condition: &ast::CompoundList,
        body: &ast::CompoundList,
        stdin: Stdin<'_>,
    ) -> Stream {
        let reads = condition.0.first().is_some_and(|item| first_word(&item.0.first) == "read");
        if let Some(input) = stdin.filter(|_| reads) {
            let input = self.walker.load(input).text;
            let lines =
                input.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
            return self.rounds(lines.map(|line| input.part(line)), |shell, line| {
                shell.list(condition, Some(&Stream::line(line.clone())));
                shell.list(body, Some(&Stream::default()))
            });
        }
        // A second round sees what the first one assigned.
        let before = self.state.clone();
        self.list(condition, stdin);
        let mut output = self.list(body, stdin);
        if self.state != before && !self.walker.is_strained() {
            output.append(self.list(body, stdin));
        }
        output
    }

    fn rounds(
        &mut self,
        mut values: impl Iterator<Item = Text>,
        mut body: impl FnMut(&mut Self, &Text) -> Stream,
    ) -> Stream {
        let (mut output, mut round) = (Stream::default(), 0);
        while let Some(value) = values.next() {
            if round < MAX_ROUNDS && (round == 0 || !self.walker.is_strained()) {
                output.append(self.in_each_state(|shell| body(shell, &value)));
                round += 1;
                continue;
            }
            let before = self.walker.left_out.clone();
            self.walker.leave_out(format_args!(
                "a loop is over the limit of {MAX_ROUNDS} rounds, or of {EASY_STEPS} steps before it"
            ));
            output.append(self.in_each_state(|shell| body(shell, &Text::hole())));
            // The loop may have kept or printed its values for a later command.
            if ![value].into_iter().chain(values).any(|value| may_matter(&value)) {
                self.walker.left_out = before;
            }
            break;
        }
        output
    }

    /// Reads each body from the same start. None stands for taking no branch.
    fn branches(&mut self, bodies: &[Option<&ast::CompoundList>], stdin: Stdin<'_>) -> Stream {
        let (start, mut ends, mut output) = (self.take_states(), Vec::new(), Stream::default());
        for body in bodies {
            self.restore_states(start.clone());
            let defaults = Defaults::of(self.walker);
            output.append(body.map(|body| self.list(body, stdin)).unwrap_or_default());
            defaults.doubt_changes(self.walker);
            ends.extend(self.take_states());
        }
        self.restore_states(ends);
        output
    }

    pub(super) fn in_each_state(&mut self, mut read: impl FnMut(&mut Self) -> Stream) -> Stream {
        if self.alternatives.is_empty() {
            return read(self);
        }
        let (mut ends, mut output) = (Vec::new(), Stream::default());
        for state in self.take_states() {
            self.state = state;
            output.append(read(self));
            ends.extend(self.take_states());
        }
        self.restore_states(ends);
        output
    }

    fn take_states(&mut self) -> Vec<State> {
        [mem::take(&mut self.state)].into_iter().chain(mem::take(&mut self.alternatives)).collect()
    }

    fn restore_states(&mut self, mut states: Vec<State>) {
        if states.iter().any(|state| !state.exited) {
            states.retain(|state| !state.exited);
        }
        let limit = if self.walker.is_strained() { 1 } else { MAX_STATES };
        let mut distinct: Vec<State> = Vec::new();
        for state in states {
            if distinct.contains(&state) {
                continue;
            }
            let is_full = distinct.len() >= limit;
            match distinct.last_mut() {
                Some(last) if is_full => {
                    if last.absorb(&state).iter().any(|lost| may_matter(lost)) {
                        self.walker.leave_out(format_args!(
                            "a script is over the limit of {MAX_STATES} paths through its branches"
                        ));
                    }
                }
                _ => distinct.push(state),
            }
        }
        let mut distinct = distinct.into_iter();
        self.state = distinct.next().unwrap_or_default();
        self.alternatives = distinct.collect();
    }
}

/// Whether a value that is dropped could be a script, a command or a bucket.
fn may_matter(value: &str) -> bool {
    may_run_code(value) || hedgerow_sql::object_path(value).is_some()
}

fn first_word(pipeline: &ast::Pipeline) -> &str {
    match pipeline.seq.last() {
        Some(Command::Simple(ast::SimpleCommand { word_or_name: Some(word), .. })) => &word.value,
        _ => "",
    }
}
