//! Paths, files and other programs.

use std::path::Path;
use std::rc::Rc;

use super::listing::in_any_case;
use super::value::{Args, Foreign, Value, join_path, path_value};
use super::{Python, listing};
use crate::base::{Change, HOLE, Invocation, Stream, Text, listed};
use crate::languages::shell;
use crate::programs;

pub(super) fn path_attribute(path: &Text, name: &str) -> Value {
    let (whole, path) = (path, Path::new(path.as_str()));
    let part =
        |part: Option<&std::ffi::OsStr>| Text::from(Path::new(part.unwrap_or_default())).into();
    match name {
        "parent" => path.parent().map_or(Value::Unknown, path_value),
        "parents" => Value::list(path.ancestors().skip(1).map(path_value).collect()),
        "name" => part(path.file_name()),
        "stem" => part(path.file_stem()),
        "suffix" => listing::suffix(whole),
        // An entry of `os.scandir`.
        "path" => path_value(whole.clone()),
        _ => Value::Unknown,
    }
}

impl Python<'_, '_> {
    /// None for a call that is not one of these.
    pub(super) fn system(&mut self, owner: &Foreign, name: &str, args: &Args) -> Option<Value> {
        let first = args.value("0 file path src args cmd");
        let joined = || {
            let parts = args.positional.iter();
            parts.fold(Value::from(Text::default()), |whole, part| {
                whole.map(|whole| part.map(|part| join_path(&whole.text(), &part.text()).into()))
            })
        };
        Some(match (owner.trail.as_str(), name) {
            ("" | "pathlib", "Path" | "PurePath" | "PosixPath") => {
                joined().map(|it| path_value(it.text()))
            }
            ("os.path", "join") => joined(),
            ("os.path", "dirname") => {
                first.map(|it| path_attribute(&it.text(), "parent").text().into())
            }
            ("os.path", "abspath" | "realpath" | "normpath" | "expanduser") => {
                first.map(|it| self.file_method(&it.text(), name, args).text().into())
            }
            ("pathlib.Path", "home") => path_value(self.walker.context.home.as_deref()?),
            ("pathlib.Path", "cwd") => path_value(self.walker.cwd.as_path()),
            ("os", "getcwd") => Text::from(self.walker.cwd.as_path()).into(),
            ("os", "chdir") => {
                self.walker.cwd = self.walker.path(first.string()?);
                self.walker.visit(&self.walker.cwd.clone());
                Value::None
            }
            ("glob", "glob" | "iglob") => {
                let recursive = args.get("recursive").is_some_and(|it| it.truth() != Some(false));
                let root = args.text("root_dir");
                args.value("0 pathname").map(|it| self.glob(&it.text(), root.as_ref(), recursive))
            }
            ("os", "listdir" | "scandir" | "walk") => {
                let folder = args.get("0 path top").cloned();
                folder.unwrap_or_else(|| Text::from(".").into()).map(|folder| match name {
                    "listdir" => self.names_in(&folder.text()),
                    "scandir" => self.paths_in(&folder.text(), &"*".into()),
                    _ => self.walk(&folder.text(), Value::from),
                })
            }
            ("os.path", "isdir" | "isfile") => self.is_kind(first.sure()?, name == "isdir"),
            ("os.path", "basename") => first.map(|it| path_attribute(&it.text(), "name")),
            ("os.path", "splitext") => {
                let (name, end) = (first.sure()?, listing::suffix(first.sure()?));
                Value::list(vec![name.part(name.strip_suffix(end.text().as_str())?).into(), end])
            }
            ("fnmatch", "fnmatch" | "fnmatchcase") => {
                Value::Bool(listing::fits(&first, &args.value("1"))?)
            }
            ("fnmatch", "filter") => {
                let mut names = first.items();
                names.retain(|name| listing::fits(name, &args.value("1")) != Some(false));
                Value::list(names)
            }
            ("" | "io" | "codecs", "open") => {
                let mode = Args::of(args.get("1 mode").cloned().into_iter().collect());
                first.map(|it| self.file_method(&it.text(), "open", &mode))
            }
            ("os", "system" | "popen")
            | (
                "subprocess",
                "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput",
            ) => {
                first.options().iter().for_each(|command| self.spawn(command, args));
                Value::Unknown
            }
            ("runpy", "run_path") => {
                if first.text().has_hole() {
                    self.report_unknown(&first.text());
                }
                self.run_here(first.string()?);
                Value::Unknown
            }
            ("os" | "shutil", _) => {
                let rest = Args::of(vec![args.value("1 dst")]);
                first.map(|it| {
                    it.string().map(|it| self.file_method(it, name, &rest)).unwrap_or_default()
                })
            }
            _ => return None,
        })
    }

    pub(super) fn content(&mut self, name: &Text) -> Value {
        // Only these may come to name a table, and a data file may be huge.
        let extension = name.rsplit_once('.').map_or("", |(_, end)| end).to_lowercase();
        let others = "hql ddl dml psql pgsql bql j2 jinja tpl tmpl txt json yml yaml toml py sh";
        if name.has_hole() {
            self.unmarked(name);
            return Value::Unknown;
        }
        if extension != "sql" && !listed(others, &extension) {
            return Value::Unknown;
        }
        let path = self.walker.path(name);
        if extension != "sql" && path.metadata().is_ok_and(|it| it.len() > 1 << 20) {
            self.walker.leave_out("a file that Python reads is over the limit of 1 MiB");
            return Value::Unknown;
        }
        match self.walker.read(&path) {
            Ok(text) => text.into(),
            Err(cause) => Value::Unread(cause.to_string().into()),
        }
    }

    /// A method of a path or an open file, or a function of `os` or `shutil` on that path.
    pub(super) fn file_method(&mut self, file: &Text, name: &str, args: &Args) -> Value {
        let (path, argument) = (self.walker.path(file), args.value("0 mode data target").text());
        match name {
            "read" | "read_text" | "read_bytes" => {
                self.walker.use_file(file, hedgerow_model::Intent::Read, false, true);
                return self.content(file);
            }
            "resolve" | "absolute" | "abspath" | "realpath" => return path_value(path.as_path()),
            "expanduser" => {
                let home = self.walker.context.home.as_ref().zip(file.strip_prefix("~/"));
                return path_value(
                    home.map_or(file.clone(), |(home, rest)| home.join(rest).as_path().into()),
                );
            }
            "normpath" | "as_posix" => return path_value(file.clone()),
            "joinpath" => {
                return path_value(
                    args.positional.iter().fold(file.clone(), |a, b| join_path(&a, &b.text())),
                );
            }
            "with_name" => return path_value(path.with_file_name(argument.as_str()).as_path()),
            "glob" | "rglob" => {
                let mut pattern = args.value("0 pattern").text();
                if matches!(args.get("case_sensitive"), Some(Value::Bool(false))) {
                    pattern = in_any_case(&pattern);
                }
                let deep = join_path(&"**".into(), &pattern);
                return self.paths_in(file, if name == "rglob" { &deep } else { &pattern });
            }
            "iterdir" => return self.paths_in(file, &"*".into()),
            "walk" => return self.walk(file, path_value),
            "is_dir" | "is_file" => return self.is_kind(file, name == "is_dir"),
            "match" if !argument.contains('/') => {
                let fits = listing::fits(&path_attribute(file, "name"), &args.value("0"));
                return fits.map_or(Value::Unknown, Value::Bool);
            }
            // `str` leaves a path as it is.
            "endswith" | "startswith" | "lower" => {
                return super::strings::method(file, name, args).unwrap_or_default();
            }
            "open" => {
                self.walker.use_file(file, hedgerow_model::Intent::Read, false, true);
                if !argument.has_hole() && argument.contains(['w', 'x']) {
                    self.change(file, Change::Write(Stream::output_of("python")));
                    self.emptied.insert(path);
                } else if !argument.has_hole() && argument.contains(['a', '+']) {
                    self.change(file, Change::Attributes);
                }
                return Value::File(Rc::new(file.clone()));
            }
            "write" | "write_text" | "write_bytes" => {
                self.set_aside(&argument.clone().into());
                let replaces = self.emptied.remove(&path) || name != "write";
                self.change(file, Change::write_or_append(argument.into(), !replaces));
            }
            "unlink" | "remove" | "rmdir" | "removedirs" | "rmtree" => {
                self.change(file, Change::Remove)
            }
            "touch" | "chmod" | "chown" | "mkdir" | "makedirs" | "symlink_to" | "truncate" => {
                self.change(file, Change::Attributes)
            }
            "symlink" | "link" => self.change(&argument, Change::Attributes),
            "rename" | "replace" | "move" | "copy" | "copy2" | "copyfile" | "copytree" => {
                let is_folder = name != "copytree" && self.walker.path(&argument).is_dir();
                let leaf = path_attribute(file, "name").text();
                let target = if is_folder { join_path(&argument, &leaf) } else { argument };
                self.change(&target, Change::Copy(self.walker.open(&path)));
                if !name.starts_with("copy") {
                    self.change(file, Change::Remove);
                }
            }
            _ => {}
        }
        Value::Unknown
    }

    pub(super) fn change(&mut self, file: &Text, change: Change) {
        if !self.is_muted() && !file.is_empty() && file.as_str() != HOLE {
            self.walker.change(&self.walker.path(file), change);
        }
    }

    /// Runs a command line, given as a string or as a list of words.
    pub(super) fn spawn(&mut self, command: &Value, args: &Args) {
        if self.is_muted() {
            return;
        }
        self.set_aside(command);
        self.reached += 1;
        let stdin = args.get("input stdin").map(|input| match input {
            Value::File(name) => self.walker.open(&self.walker.path(name)),
            _ => input.text().into(),
        });
        let mut outer = Invocation { stdin, ..Invocation::bare("sh", &self.call.env) };
        let variables = args.get("env").map_or(&[][..], Value::entries).iter();
        outer
            .env
            .extend(variables.map(|(name, value)| (name.to_string(), Some(value.text().into()))));
        let is_python =
            |word: &Value| word.foreign().is_some_and(|it| it.trail == "sys.executable");
        let folder = args.text("cwd").map(|folder| self.unmarked(&folder));
        let Value::List(words, _) = command else {
            let script = self.unmarked(&command.text());
            return self.walker.nested(|walker| {
                walker.cwd = walker.path(folder.as_deref().unwrap_or("."));
                shell::run(walker, &script, &outer);
            });
        };
        // The options of the words are taken side by side.
        for turn in 0..words.iter().map(|word| word.options().len()).max().unwrap_or(0) {
            let word = |it: &Value| match it.options().iter().cycle().nth(turn) {
                _ if is_python(it) => "python".into(),
                option => self.unmarked(&option.map_or_else(Text::hole, Value::text)),
            };
            let words: Vec<Text> = words.iter().map(word).collect();
            self.walker.nested(|walker| {
                walker.cwd = walker.path(folder.as_deref().unwrap_or("."));
                outer.with_words(&words).map(|call| programs::run(walker, &call));
            });
        }
    }
}
