//! One simple command: its assignments, its redirects, and who it calls.

use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;
use std::rc::Rc;

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind as Kind,
    IoFileRedirectTarget as Target, IoRedirect, ProcessSubstitutionKind,
};

use super::{Shell, Stdin, builtins};
use crate::base::{Change, Invocation, Stream, Text, listed};
use crate::programs;

/// Where a command's input comes from, and where its output goes.
#[derive(Default)]
struct Redirects<'a> {
    stdin: Option<Stream>,
    files: Vec<Sink>,
    /// The commands of `>(…)`.
    readers: Vec<&'a ast::CompoundList>,
    /// Nothing is left for a pipe.
    diverted: bool,
}

struct Sink {
    path: PathBuf,
    appends: bool,
    is_stdout: bool,
}

impl Shell<'_, '_> {
    pub(super) fn simple(&mut self, command: &ast::SimpleCommand, stdin: Stdin<'_>) -> Stream {
        let mut redirects = Redirects { stdin: stdin.cloned(), ..Redirects::default() };
        let mut words: Vec<Text> =
            command.word_or_name.iter().flat_map(|word| self.fields(word)).collect();
        let declares = words.first().is_some_and(|name| listed(builtins::DECLARATIONS, name));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut redirects),
                Item::AssignmentWord(assignment, word) if declares => {
                    let (ast::AssignmentName::VariableName(name)
                    | ast::AssignmentName::ArrayElementName(name, _)) = &assignment.name;
                    if words.first().is_some_and(|builtin| builtin.as_str() == "local") {
                        self.hide(name);
                    }
                    words.push(self.assign(assignment, word).into());
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.fields(word)),
                Item::ProcessSubstitution(kind, inner) => {
                    let path = PathBuf::from(format!("/dev/fd/{}", 63 + words.len()));
                    let content = self.substitute_process(kind, &inner.list, &mut redirects);
                    words.push(path.as_path().into());
                    self.walker.remember(&path, content);
                }
            }
        }
        // Assignments before a command last only as long as it does.
        let mut hidden = BTreeMap::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut redirects),
                Item::AssignmentWord(assignment, word) if words.is_empty() => {
                    self.assign(assignment, word);
                }
                Item::AssignmentWord(assignment, word) => {
                    let name = assignment.name.to_string();
                    hidden.entry(name.clone()).or_insert_with(|| self.state.get(&name));
                    self.assign(assignment, word);
                    self.state.export(&name);
                }
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        let output = self.dispatch(words, redirects.stdin.as_ref());
        self.reveal(&hidden);
        self.deliver(output, redirects)
    }

    /// Runs a function, a builtin or a program.
    pub(super) fn dispatch(&mut self, words: Vec<Text>, stdin: Stdin<'_>) -> Stream {
        let mut words = words.into_iter();
        let Some(program) = words.next() else { return Stream::default() };
        let args: Vec<Text> = words.collect();
        if program.position(0).is_some() {
            self.walker.here = program.clone();
        }
        self.call(&program, Some(&args), stdin)
            .or_else(|| self.builtin(&program, &args, stdin))
            .unwrap_or_else(|| {
                let (stdin, env) = (stdin.cloned(), self.state.exported());
                let call = Invocation { program, args, stdin, env, guessed: false };
                programs::run(self.walker, &call)
            })
    }

    /// None if there is no such function, or if it is calling the program of its own name.
    pub(super) fn call(
        &mut self,
        name: &str,
        args: Option<&[Text]>,
        stdin: Stdin<'_>,
    ) -> Option<Stream> {
        let function = Rc::clone(self.functions.get(name)?);
        let depth = self.calls.iter().filter(|(active, _)| active == name).count();
        // A function that walks folders is followed for as long as it is given one.
        let walks = args.unwrap_or_default().iter().any(|arg| self.is_new_folder(arg));
        if depth > 1 && (!walks || programs::knows(name)) {
            return None;
        }
        self.calls.push((name.into(), BTreeMap::new()));
        let arguments = mem::replace(&mut self.state.arguments, args.map(<[Text]>::to_vec));
        let outline = mem::replace(&mut self.outline, Rc::clone(&function.outline));
        let output = self.redirected(&function.body.0, function.body.1.as_ref(), stdin);
        self.outline = outline;
        for state in self.alternatives.iter_mut().chain([&mut self.state]) {
            state.arguments.clone_from(&arguments);
        }
        let (_, hidden) = self.calls.pop()?;
        self.reveal(&hidden);
        Some(output)
    }

    fn is_new_folder(&self, name: &Text) -> bool {
        !name.is_empty()
            && self.state.arguments.as_ref().is_some_and(|own| !own.contains(name))
            && self.walker.path(name).is_dir()
    }

    /// Makes a variable local to the function in progress.
    pub(super) fn hide(&mut self, name: &str) {
        if let Some((_, hidden)) = self.calls.last_mut() {
            hidden.entry(name.into()).or_insert_with(|| self.state.get(name));
        }
    }

    fn reveal(&mut self, hidden: &BTreeMap<String, Option<super::Variable>>) {
        for state in self.alternatives.iter_mut().chain([&mut self.state]) {
            for (name, variable) in hidden {
                state.put(name, variable.clone());
            }
        }
    }

    /// Returns the variable's name.
    fn assign<'n>(&mut self, assignment: &'n ast::Assignment, word: &ast::Word) -> &'n str {
        let (name, key) = match &assignment.name {
            ast::AssignmentName::VariableName(name) => (name, "0".to_owned()),
            ast::AssignmentName::ArrayElementName(name, key) => {
                (name, self.joined_text(&key.as_str().into()).to_string())
            }
        };
        let mut items = self.items(name).map(Rc::unwrap_or_clone).unwrap_or_default();
        match &assignment.value {
            ast::AssignmentValue::Scalar(value) => {
                let whole = self.located(word);
                let value = self.joined_text(
                    &whole.slice(whole.len().saturating_sub(value.value.len())..whole.len()),
                );
                match items.iter_mut().find(|(known, _)| *known == key) {
                    Some((_, old)) if assignment.append => old.push(&value),
                    Some((_, old)) => *old = value,
                    None => items.push((key, value)),
                }
            }
            ast::AssignmentValue::Array(elements) => {
                items.truncate(if assignment.append { items.len() } else { 0 });
                for (key, element) in elements {
                    if let Some(key) = key {
                        items.push((self.joined(key).to_string(), self.joined(element)));
                        continue;
                    }
                    for value in self.fields(element) {
                        items.push((items.len().to_string(), value));
                    }
                }
            }
        }
        self.set_items(name, items);
        name
    }

    pub(super) fn redirected(
        &mut self,
        command: &ast::CompoundCommand,
        written: Option<&ast::RedirectList>,
        stdin: Stdin<'_>,
    ) -> Stream {
        let mut redirects = Redirects { stdin: stdin.cloned(), ..Redirects::default() };
        for redirect in written.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut redirects);
        }
        let output = self.compound(command, redirects.stdin.as_ref());
        self.deliver(output, redirects)
    }

    fn redirect<'c>(&mut self, redirect: &'c IoRedirect, redirects: &mut Redirects<'c>) {
        let (descriptor, input) = match redirect {
            IoRedirect::HereString(descriptor, word) => {
                (descriptor, Stream::line(self.joined(word)))
            }
            // The lexer has turned heredocs into here-strings.
            IoRedirect::HereDocument(descriptor, _) => (descriptor, Stream::output_of("a heredoc")),
            IoRedirect::OutputAndError(word, appends) => {
                return self.sink(word, *appends, true, redirects);
            }
            IoRedirect::File(descriptor, _, Target::ProcessSubstitution(kind, inner)) => {
                let content = self.substitute_process(kind, &inner.list, redirects);
                if matches!(kind, ProcessSubstitutionKind::Write) {
                    return;
                }
                (descriptor, content)
            }
            IoRedirect::File(descriptor, Kind::Read, Target::Filename(word)) => {
                let name = self.fields(word).pop().unwrap_or_default();
                (descriptor, {
                    self.walker.use_file(&name, hedgerow_model::Intent::Read, false, true);
                    self.walker.open(&self.walker.path(&name))
                })
            }
            IoRedirect::File(descriptor, Kind::DuplicateInput, _) => {
                (descriptor, Stream::output_of("another descriptor"))
            }
            IoRedirect::File(
                descriptor,
                kind,
                Target::Filename(word) | Target::Duplicate(word),
            ) => {
                let is_stdout = descriptor.is_none_or(|number| number == 1);
                if matches!(kind, Kind::DuplicateOutput)
                    && word.value.chars().all(|c| c.is_ascii_digit() || c == '-')
                {
                    redirects.diverted |= is_stdout && word.value != "1";
                } else {
                    let appends = matches!(kind, Kind::Append | Kind::ReadAndWrite);
                    self.sink(word, appends, is_stdout, redirects);
                }
                return;
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return,
        };
        if descriptor.is_none_or(|number| number == 0) {
            redirects.stdin = Some(input);
        }
    }

    fn sink(
        &mut self,
        word: &ast::Word,
        appends: bool,
        is_stdout: bool,
        redirects: &mut Redirects<'_>,
    ) {
        for name in self.fields(word).iter().filter(|name| name.as_str() != "/dev/stdout") {
            redirects.diverted |= is_stdout;
            redirects.files.push(Sink { path: self.walker.path(name), appends, is_stdout });
        }
    }

    fn substitute_process<'c>(
        &mut self,
        kind: &ProcessSubstitutionKind,
        list: &'c ast::CompoundList,
        redirects: &mut Redirects<'c>,
    ) -> Stream {
        match kind {
            ProcessSubstitutionKind::Read => self.subshell(|shell| shell.list(list, None)),
            ProcessSubstitutionKind::Write => {
                redirects.readers.push(list);
                Stream::default()
            }
        }
    }

    /// Sends a command's output where it was redirected, and returns what is left for a pipe.
    fn deliver(&mut self, output: Stream, redirects: Redirects<'_>) -> Stream {
        for Sink { path, appends, is_stdout } in redirects.files {
            let content = if is_stdout { output.clone() } else { Stream::output_of("a command") };
            self.walker.change(&path, Change::write_or_append(content, appends));
        }
        for reader in redirects.readers {
            self.subshell(|shell| shell.list(reader, Some(&output)));
        }
        if redirects.diverted { Stream::default() } else { output }
    }
}
