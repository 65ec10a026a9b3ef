//! The tasks of a `Taskfile.yml`.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use serde_json::Value;

use super::{interpolate, open_nearest, output_of, quoted, run_line};
use crate::base::{Arguments, Env, Invocation, Stream, Text, json_items, leading_name};
use crate::connections::dotenv;
use crate::{Walker, paths};

pub(super) const FILES: &str = "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml";

#[derive(Clone, Default)]
struct TaskScope {
    variables: BTreeMap<String, Text>,
    env: Env,
    /// What the runner was started with, which no dotenv file overrides.
    given: Env,
}

struct Taskfile {
    root: Value,
    /// The calls that have been followed.
    done: HashSet<String>,
}

pub(crate) fn task(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let mut halves = call.args.splitn(2, |word| word.as_str() == "--");
    let args = Arguments::parse(halves.next()?, "-d --dir -t --taskfile -o -C");
    if args.has("-n --dry -l --list -a --list-all --summary --status -h --help --version") {
        return None;
    }
    for folder in args.values("-d --dir") {
        walker.cwd = walker.path(folder);
    }
    let (path, text) = open_nearest(walker, FILES, args.value("-t --taskfile"))?;
    let mut file = Taskfile::parse(walker, &text)?;
    let mut scope =
        TaskScope { env: call.env.clone(), given: call.env.clone(), ..TaskScope::default() };
    scope.variables.insert("CLI_ARGS".into(), quoted(halves.next().unwrap_or_default()));
    scope.variables.extend(
        ["ROOT_DIR", "TASKFILE_DIR"].map(|it| (it.to_owned(), walker.cwd.as_path().into())),
    );
    let given = args.operands.iter().filter_map(|word| word.split_once('='));
    let given: Vec<(String, Text)> =
        given.map(|(name, value)| (name.into(), value.into())).collect();
    let mut names: Vec<&str> =
        args.operands.iter().map(Text::as_str).filter(|word| !word.contains('=')).collect();
    names.extend(names.is_empty().then_some("default"));
    walker.within_file(&path, |walker| {
        scope.variables.extend(given.clone());
        scope.declare(walker, &file.root);
        scope.variables.extend(given);
        names.iter().for_each(|name| file.run(walker, &(*name).into(), scope.clone()));
    });
    None
}

pub(super) fn read_all(walker: &mut Walker<'_>, text: &Text) {
    let Some(mut file) = Taskfile::parse(walker, text) else { return };
    let mut scope = TaskScope::default();
    scope.declare(walker, &file.root);
    let names: Vec<Value> =
        members(&file.root, "tasks").map(|(name, _)| name.as_str().into()).collect();
    names.iter().for_each(|name| file.run(walker, name, scope.clone()));
}

fn members<'a>(
    value: &'a Value,
    key: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    value.get(key).and_then(Value::as_object).into_iter().flatten()
}

impl Taskfile {
    fn parse(walker: &mut Walker<'_>, text: &str) -> Option<Self> {
        Some(Self { root: crate::languages::jobs::parse_yaml(walker, text)?, done: HashSet::new() })
    }

    fn run_included(&self, walker: &mut Walker<'_>, name: &str, scope: &TaskScope) {
        let (namespace, inner) = name.split_once(':').unwrap_or((name, "default"));
        let Some((_, include)) = members(&self.root, "includes").find(|it| it.0 == namespace)
        else {
            return;
        };
        let Some(file) = include.get("taskfile").unwrap_or(include).as_str() else { return };
        let given = walker.path(&scope.expand(file));
        let inside = FILES.split(' ').map(|name| given.join(name)).find(|path| path.is_file());
        let path = inside.unwrap_or(given);
        let Some(mut file) = walker.read(&path).ok().and_then(|text| Self::parse(walker, &text))
        else {
            return;
        };
        walker.within_file(&path, |walker| {
            walker.cwd = walker.path(include.get("dir").and_then(Value::as_str).unwrap_or("."));
            let mut scope = scope.clone();
            scope.variables.extend(path.parent().map(|it| ("TASKFILE_DIR".to_owned(), it.into())));
            scope.declare(walker, &file.root);
            scope.declare(walker, include);
            file.run(walker, &inner.into(), scope);
        });
    }

    /// `call` is a task's name, or a mapping with its name and variables.
    fn run(&mut self, walker: &mut Walker<'_>, call: &Value, mut scope: TaskScope) {
        let name = call.get("task").unwrap_or(call).as_str().unwrap_or_default();
        let Some(task) = self.root.get("tasks").and_then(|tasks| tasks.get(name)) else {
            return self.run_included(walker, name, &scope);
        };
        if !self.done.insert(call.to_string()) {
            return;
        }
        let task = task.clone();
        walker.nested(|walker| {
            scope.declare(walker, call);
            scope.declare(walker, &task);
            for dependency in task.get("deps").and_then(Value::as_array).into_iter().flatten() {
                self.run(walker, dependency, scope.clone());
            }
            let commands = task.get("cmds").unwrap_or(&task);
            for command in json_items(commands) {
                let line = command.get("cmd").or(command.get("defer")).unwrap_or(command);
                let Some(line) = line.as_str() else {
                    self.run(walker, command, scope.clone());
                    continue;
                };
                walker.nested(|walker| {
                    let folder = task.get("dir").and_then(Value::as_str).unwrap_or(".");
                    walker.cwd = walker.path(&scope.expand(folder));
                    run_line(walker, &scope.expand(line), &scope.env);
                });
            }
        });
    }
}

impl TaskScope {
    /// The names of dotenv files may use the variables beside them, and those may use what the files set.
    fn declare(&mut self, walker: &mut Walker<'_>, owner: &Value) {
        if let Some(files) = owner.get("dotenv").and_then(Value::as_array) {
            let mut first = self.clone();
            first.assign(walker, owner);
            let expanded = |value: &Value| first.expand(value.as_str().unwrap_or_default());
            let folder = walker.path(&expanded(owner.get("dir").unwrap_or(&Value::Null)));
            // The first file wins, so none counts after one that cannot be found.
            let files = files.iter().map(|it| folder.join(expanded(it).as_str()));
            for file in Vec::from_iter(files.take_while(|it| paths::is_real(it))).iter().rev() {
                self.env.extend(dotenv::optional(walker, file, &self.given, false));
            }
        }
        self.assign(walker, owner);
    }

    fn assign(&mut self, walker: &mut Walker<'_>, owner: &Value) {
        for key in ["vars", "env"] {
            for (name, value) in members(owner, key) {
                let value = match (value.get("sh").and_then(Value::as_str), value.as_str()) {
                    (Some(command), _) => output_of(walker, &self.expand(command), &self.env),
                    (_, Some(text)) => self.expand(text),
                    _ => value.to_string().into(),
                };
                if !walker.spend_bytes(value.len()) {
                    return;
                }
                if key == "env" {
                    self.env.insert(name.clone(), Some(Rc::new(value.clone())));
                }
                self.variables.insert(name.clone(), value);
            }
        }
    }

    /// `{{.NAME}}`, with or without a default.
    fn expand(&self, text: &str) -> Text {
        interpolate(&text.into(), |expression| {
            let name = leading_name(expression.split_once('.')?.1);
            let default = expression.split('"').nth(1).filter(|_| expression.contains("default"));
            let in_env = || self.env.get(name)?.as_deref().cloned();
            self.variables.get(name).cloned().or_else(in_env).or(default.map(Text::from))
        })
    }
}
