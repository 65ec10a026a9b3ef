//! Task runners. A target is judged by the commands that it would hand to a shell.

mod just;
mod make;
mod make_expand;
mod makefile;
mod npm;
mod scripts;
mod task;
mod workflow;

use std::path::{Path, PathBuf};

use crate::Walker;
use crate::base::{Env, Invocation, Stream, Text, listed, tail};
use crate::languages::shell;

pub(crate) use just::just;
pub(crate) use make::make;
pub(crate) use npm::{bun, npm, several, turbo};
pub(crate) use scripts::named;
pub(crate) use task::task;

/// Reads every task of a file that is being written.
type Reader = fn(&mut Walker<'_>, &Text);

const FILES: &[(&str, Reader)] = &[
    (make::FILES, make::read_all),
    (just::FILES, just::read_all),
    (task::FILES, task::read_all),
    (npm::FILES, npm::read_all),
];

fn reader(path: &Path) -> Option<Reader> {
    if workflow::root_of(path).is_some() {
        return Some(workflow::read_all);
    }
    let name = path.file_name()?.to_str()?;
    let name = if name.ends_with(".mk") { "Makefile" } else { name };
    FILES.iter().find(|(names, _)| listed(names, name)).map(|(_, read)| *read)
}

pub(crate) fn is_task_file(path: &Path) -> bool {
    reader(path).is_some()
}

pub(crate) fn read_task_file(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    let path = walker.path(&call.program);
    if let Some((read, folder)) = reader(&path).zip(workflow::root_of(&path).or(path.parent())) {
        walker.nested(|walker| {
            walker.cwd = folder.to_owned();
            read(walker, code);
        });
    }
    Stream::default()
}

/// Finds a runner's file here or in a folder above, and moves to its folder. A runner is no data
/// client, so a file that is missing is no reason to ask.
fn open_nearest(
    walker: &mut Walker<'_>,
    names: &str,
    given: Option<&Text>,
) -> Option<(PathBuf, Text)> {
    let candidates =
        walker.cwd.ancestors().flat_map(|it| names.split(' ').map(|name| it.join(name)));
    let path = given.map(|name| walker.path(name)).into_iter().chain(candidates);
    let path = path.into_iter().find(|path| walker.exists(path))?;
    let text = walker.read(&path).ok()?;
    walker.cwd = path.parent()?.to_owned();
    Some((path, text))
}

fn run_line(walker: &mut Walker<'_>, line: &Text, env: &Env) -> Stream {
    shell::run(walker, line, &Invocation::bare("sh", env))
}

/// What a command prints, without the line break at its end.
fn output_of(walker: &mut Walker<'_>, line: &Text, env: &Env) -> Text {
    let output = run_line(walker, line, env);
    let text = walker.load(&output).text;
    text.part(text.trim_end())
}

/// Replaces each `{{ name }}`, by a hole if it has no value.
fn interpolate(line: &Text, value: impl Fn(&str) -> Option<Text>) -> Text {
    let (mut changes, mut done) = (Vec::new(), 0);
    while let Some((before, rest)) = tail(line, done).split_once("{{")
        && let Some((name, _)) = rest.split_once("}}")
    {
        let start = done + before.len();
        done = start + name.len() + 4;
        changes.push((start..done, value(name.trim()).unwrap_or_else(Text::hole)));
    }
    line.spliced(changes)
}

/// Lines, where a backslash at the end of one joins it to the next.
fn logical_lines(text: &Text) -> Vec<Text> {
    let joined = text.replaced("\\\r\n", &" ".into()).replaced("\\\n", &" ".into());
    joined.lines().map(|line| joined.part(line)).collect()
}

/// Arguments as a shell would have to be given them.
fn quoted(words: &[Text]) -> Text {
    Text::join(words.iter().map(Text::single_quoted), " ")
}
