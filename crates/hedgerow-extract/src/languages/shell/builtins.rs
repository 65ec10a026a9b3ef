//! The commands that change the shell's own state.

use std::path::PathBuf;
use std::rc::Rc;

use super::state::numbered;
use super::{Function, Shell, Stdin};
use crate::base::{Arguments, HOLE, Stream, Text, listed};
use crate::{paths, programs};

pub(super) const DECLARATIONS: &str = "export declare typeset local readonly";

impl Shell<'_, '_> {
    /// None if `name` is no builtin of this kind.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        args: &[Text],
        stdin: Stdin<'_>,
    ) -> Option<Stream> {
        match (name, args) {
            ("eval", _) => {
                self.walker.has_unseen_variables |=
                    args.iter().any(|it| it.as_str() == hedgerow_model::HOLE);
                return Some(self.script(&Text::join(args, " "), stdin));
            }
            ("source" | ".", [file, args @ ..]) => return Some(self.source(file, args, stdin)),
            ("trap", [handler, _, ..]) => {
                return Some(self.subshell(|shell| shell.script(handler, None)));
            }
            ("cd" | "pushd" | "popd", _) => self.change_folder(name, args),
            ("read" | "mapfile" | "readarray", _) => self.read(name, args, stdin),
            ("printf", [flag, variable, rest @ ..]) if flag.as_str() == "-v" => {
                self.set(variable, programs::printf(rest))
            }
            ("set", _) => self.set_options(args),
            ("shift", _) => {
                let count = args.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                self.state
                    .arguments
                    .iter_mut()
                    .for_each(|all| drop(all.drain(..all.len().min(count))));
            }
            ("getopts", _) => self.set("OPTARG", Text::hole()),
            ("unset", _) => args.iter().for_each(|name| self.set_items(name, Vec::new())),
            ("alias", _) => args.iter().for_each(|definition| self.alias(definition)),
            ("exit", _) => self.state.exited = true,
            _ if listed(DECLARATIONS, name) => self.declare(name, args),
            _ => return None,
        }
        Some(Stream::default())
    }

    fn source(&mut self, file: &Text, args: &[Text], stdin: Stdin<'_>) -> Stream {
        let path = self.walker.path(file);
        self.walker.visit(&path);
        self.walker.use_file(file, hedgerow_model::Intent::Read, false, false);
        if !self.walker.exists(&path) {
            self.walker.report_missing_script(&path);
        }
        // A shell is no data client, so a file that it cannot read is no reason to ask.
        let script = self.walker.load(&self.walker.open(&path)).text;
        self.walker.require_text(&path, &script);
        self.walker.has_unseen_variables |= script.has_hole() && !path.ends_with("activate");
        let outer = (self.value("BASH_SOURCE").unwrap_or_default(), self.state.arguments.clone());
        let mark = format!("source {}", path.display());
        if self.calls.iter().any(|(active, _)| *active == mark) {
            return Stream::default();
        }
        self.calls.push((mark, Default::default()));
        self.set("BASH_SOURCE", file.clone());
        if !args.is_empty() {
            self.state.arguments = Some(args.to_vec());
        }
        let output = self.script(&script, stdin);
        self.set("BASH_SOURCE", outer.0);
        self.state.arguments = outer.1;
        self.calls.pop();
        output
    }

    fn change_folder(&mut self, builtin: &str, args: &[Text]) {
        let named = |name: Option<Text>| match name {
            Some(name) if !name.starts_with(HOLE) => {
                paths::absolute(&self.state.cwd, name.as_str())
            }
            _ => PathBuf::from("/").join(HOLE),
        };
        let folder = match Arguments::parse(args, "").operands.pop() {
            _ if builtin == "popd" => {
                self.state.folders.pop().unwrap_or_else(|| self.state.cwd.clone())
            }
            Some(name) if name.as_str() == "-" => named(self.value("OLDPWD")),
            name => named(name.or_else(|| self.value("HOME"))),
        };
        self.walker.visit(&folder);
        let old = std::mem::replace(&mut self.state.cwd, folder);
        self.set("OLDPWD", old.as_path().into());
        if builtin == "pushd" {
            self.state.folders.push(old);
        }
    }

    fn read(&mut self, builtin: &str, args: &[Text], stdin: Stdin<'_>) {
        let args = Arguments::parse(
            args,
            if builtin == "read" { "-a -d -n -N -p -t -u" } else { "-d -n -s -u" },
        );
        let input = stdin
            .filter(|_| !args.has("-u"))
            .map_or_else(Text::hole, |input| self.walker.load(input).text);
        if builtin != "read" {
            let name = args.operands.first().map_or("MAPFILE", Text::as_str);
            return self.set_items(name, numbered(input.lines().map(|line| input.part(line))));
        }
        let mut rest = if args.has("-d") {
            input.trim()
        } else {
            input.lines().next().unwrap_or_default().trim()
        };
        let separators = self.value("IFS").unwrap_or_else(|| " \t\n".into());
        let is_separator = |c| separators.contains(c);
        if let Some(array) = args.value("-a") {
            let words = rest.split(is_separator).filter(|word| !word.is_empty());
            return self.set_items(array, numbered(words.map(|word| input.part(word))));
        }
        let names = if args.operands.is_empty() { vec!["REPLY".into()] } else { args.operands };
        for (index, name) in names.iter().enumerate() {
            let split = rest.split_once(is_separator).filter(|_| index + 1 < names.len());
            let (value, after) = split.unwrap_or((rest, if rest == HOLE { rest } else { "" }));
            self.set(name, input.part(value));
            rest = after.trim_start();
        }
    }

    fn set_options(&mut self, args: &[Text]) {
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let Some(letters) = arg.strip_prefix(['-', '+']).filter(|letters| *letters != "-")
            else {
                let values = [arg].into_iter().filter(|arg| arg.as_str() != "--").chain(args);
                self.state.arguments = Some(values.cloned().collect());
                return;
            };
            let long = if letters.ends_with('o') { args.next() } else { None };
            if letters.contains('a') || long.is_some_and(|name| name.as_str() == "allexport") {
                self.state.exports_all = arg.starts_with('-');
            }
        }
    }

    fn declare(&mut self, builtin: &str, args: &[Text]) {
        let args = Arguments::parse(args, "");
        for word in &args.operands {
            // Assignments that were written out are done by now. These came from an expansion.
            let (name, value) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            if builtin == "local" {
                self.hide(name);
            }
            self.walker.has_unseen_variables |=
                builtin == "export" && name.contains(hedgerow_model::HOLE);
            if let Some(value) = value {
                self.set(name, word.part(value));
            }
            if builtin == "export" || args.has("-x") {
                self.state.export(name);
            }
            if args.has("-f") && builtin == "export" {
                // The shell that inherits it is not followed, so read it here, for any arguments.
                self.subshell(|shell| shell.call(name, None, None).unwrap_or_default());
            }
        }
    }

    /// An alias is a function that passes its arguments on.
    fn alias(&mut self, definition: &Text) {
        let Some((name, command)) = definition.split_once('=') else { return };
        let script =
            Text::join([&"f() {".into(), &definition.part(command), &"\"$@\"\n}".into()], " ");
        let outer = std::mem::take(&mut self.functions);
        self.subshell(|shell| shell.script(&script, None));
        let defined: Option<Rc<Function>> =
            std::mem::replace(&mut self.functions, outer).remove("f");
        self.functions.extend(defined.map(|function| (name.to_owned(), function)));
    }
}
