//! An abstract interpreter for the shell. It follows every branch, and runs nothing.
//!
//! `lexer` and `pieces` prepare a script for the parser. `flow` walks lists, pipes and compound
//! commands, `command` one simple command, and `expand` and `parameter` its words. What is neither
//! a function nor one of the `builtins` goes to [`crate::programs`]. A value that only running the
//! script would reveal is a hole.

mod builtins;
mod command;
mod expand;
mod flow;
mod lexer;
mod parameter;
mod pieces;
mod powershell;
mod state;

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::{Parser, ParserOptions, ast};

use self::lexer::Outline;
use self::state::{State, Variable, scalar};
use crate::base::{Invocation, Stream, Text, listed};
use crate::{Walker, programs};

pub(crate) use powershell::from_powershell;

/// None when nothing is piped or redirected in.
type Stdin<'a> = Option<&'a Stream>;

struct Shell<'a, 'w> {
    walker: &'a mut Walker<'w>,
    state: State,
    /// The states that other branches have left. Each command is read in every one of them.
    alternatives: Vec<State>,
    /// The script that the command in hand belongs to.
    outline: Rc<Outline>,
    functions: BTreeMap<String, Rc<Function>>,
    /// The functions in progress, each with the variables that its `local` hides.
    calls: Vec<(String, BTreeMap<String, Option<Variable>>)>,
    /// `$0`.
    name: Text,
}

struct Function {
    body: ast::FunctionBody,
    outline: Rc<Outline>,
}

/// Reads the command of a tool call.
pub(crate) fn run_call(walker: &mut Walker<'_>, command: &Text) {
    run(walker, command, &Invocation { program: "bash".into(), ..Invocation::default() });
}

/// Reads a script in a new shell, and returns what it prints.
pub(crate) fn run(walker: &mut Walker<'_>, script: &Text, call: &Invocation) -> Stream {
    walker.nested(|walker| {
        let arguments = (walker.executes || !call.args.is_empty()).then(|| call.args.clone());
        let state = State::new(call.env.clone(), arguments, walker.cwd.clone());
        let mut shell = Shell {
            walker,
            state,
            alternatives: Vec::new(),
            outline: Rc::default(),
            functions: BTreeMap::new(),
            calls: Vec::new(),
            name: call.program.clone(),
        };
        shell.set("BASH_SOURCE", call.program.clone());
        shell.script(script, call.stdin.as_ref())
    })
}

impl Shell<'_, '_> {
    /// Reads a script in this shell.
    fn script(&mut self, script: &Text, stdin: Stdin<'_>) -> Stream {
        if !self.walker.spend(script) {
            return Stream::default();
        }
        let outline = Rc::new(lexer::outline(script));
        let program = if outline.too_deep { None } else { parse(&outline.text) };
        if program.is_none() || outline.broken {
            self.report_unparsed(script, outline.too_deep);
        }
        let outer = std::mem::replace(&mut self.outline, Rc::clone(&outline));
        let output = match program {
            Some(program) => self.program(&program, stdin),
            None => self.salvage(&outline.text, stdin),
        };
        self.outline = outer;
        output
    }

    /// The simple commands of a broken script are still read. Those that lie too deep are not.
    fn report_unparsed(&mut self, script: &Text, too_deep: bool) {
        // zsh's qualifiers and bash's extended patterns are beyond the parser.
        self.walker.left_out.has_listing |= script.contains('*');
        if programs::names_data_program(script)
            || self.walker.names_guarded_path(script)
            || (too_deep && programs::may_run_code(script))
        {
            let cause = if too_deep {
                "a shell command is nested over the limit of 24 levels, or of 8 brackets"
            } else {
                "a shell command could not be parsed"
            };
            self.walker.is_incomplete |= self.walker.executes;
            self.walker.unreadable_at(cause, script);
        }
    }

    fn program(&mut self, program: &ast::Program, stdin: Stdin<'_>) -> Stream {
        program.complete_commands.iter().map(|list| self.list(list, stdin)).collect()
    }

    /// Reads the simple commands of a script whose grammar is beyond the parser.
    fn salvage(&mut self, outline: &Text, stdin: Stdin<'_>) -> Stream {
        const KEYWORDS: &str =
            "if then elif else fi for while until do done case esac function coproc { } !";
        let segments = outline
            .split(['\n', ';', '(', ')'])
            .flat_map(|line| line.split("&&"))
            .flat_map(|part| part.split("||"));
        for segment in segments.filter(|segment| !segment.trim().is_empty()) {
            if !self.walker.step() {
                break;
            }
            let words = segment
                .trim_matches([' ', '\t', '|', '&'])
                .trim_end_matches(['<', '>'])
                .split([' ', '\t']);
            // Without its keywords, nothing in it can nest.
            let words: Vec<Text> = words
                .filter(|word| !word.split(['|', '&']).any(|part| listed(KEYWORDS, part)))
                .map(|word| outline.part(word))
                .collect();
            let line = Text::join(&words, " ");
            if let Some(program) = parse(&line) {
                let outer = self.walker.here.clone();
                self.walker.here = line;
                self.program(&program, stdin);
                self.walker.here = outer;
            }
        }
        Stream::output_of("a command that could not be parsed")
    }

    fn set(&mut self, name: &str, value: Text) {
        self.set_items(name, scalar(value));
    }

    fn set_items(&mut self, name: &str, items: Vec<(String, Text)>) {
        let exported = self.state.exports_all || self.walker.context.env.contains_key(name);
        let exported = exported || self.state.get(name).is_some_and(|it| it.exported);
        self.state.put(name, Some(Variable { items: Rc::new(items), exported }));
    }
}

fn parse(outline: &str) -> Option<ast::Program> {
    Parser::new(outline.as_bytes(), &ParserOptions::default()).parse_program().ok()
}
