//! `patch` and `git apply`: a diff changes the files that it names.

use std::path::PathBuf;

use super::{Arguments, Invocation};
use crate::change::Change;
use crate::file_tools::Replacement;
use crate::stream::Stream;
use crate::text::{Text, listed};
use crate::walker::Walker;

/// What a diff does to one file. A name is None on the side where the file does not exist.
#[derive(Default)]
struct FileDiff<'a> {
    old: Option<&'a str>,
    new: Option<&'a str>,
    /// The lines that each hunk finds, and those that it leaves.
    hunks: Vec<(String, String)>,
}

pub(super) fn patch(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-p --strip -i --input -d --directory -o -r -F");
    if args.has("--dry-run --check") {
        return None;
    }
    for folder in args.values("-d --directory") {
        walker.cwd = walker.path(folder);
    }
    let file = args.value("-i --input").or(args.operands.get(1));
    let diff = call.open(walker, file.map_or("-", Text::as_str));
    let target = args.operands.first().map(|name| walker.path(name));
    if let Some(target) = &target {
        walker.check_write(target);
    }
    apply(walker, &diff, &args, target);
    None
}

pub(super) fn git_apply(walker: &mut Walker<'_>, call: &Invocation, words: &[Text]) {
    let args = Arguments::parse(words, "-p --directory --exclude --include");
    if args.has("--apply") || !args.has("--check --stat --numstat --summary --cached --abort") {
        apply(walker, &call.input(walker, &args.operands), &args, None);
    }
}

fn apply(walker: &mut Walker<'_>, diff: &Stream, args: &Arguments, target: Option<PathBuf>) {
    let text = walker.load(diff).text;
    let strip = args.value("-p --strip").and_then(|count| count.parse::<usize>().ok());
    for mut file in parse(&text) {
        if args.has("-R --reverse") {
            (file.old, file.new) = (file.new, file.old);
            file.hunks.iter_mut().for_each(|(old, new)| std::mem::swap(old, new));
        }
        let path = |name: &str| {
            let has_prefix = name.split_once('/').is_some_and(|(first, _)| listed("a b", first));
            let count = strip.unwrap_or(has_prefix.into()).saturating_add(1);
            let name = name.splitn(count, '/').last().unwrap_or(name);
            target.clone().unwrap_or_else(|| walker.path(name))
        };
        match (file.old.map(path), file.new.map(path)) {
            (Some(old), None) => walker.change(&old, Change::Remove),
            (None, Some(new)) => {
                let content: String = file.hunks.into_iter().map(|(_, lines)| lines).collect();
                walker.change(&new, Change::Write(Text::source(Some(&new), &content).into()));
            }
            (Some(old), Some(new)) => {
                // `diff -u x.orig x` names two files and changes one.
                if old != new && !walker.exists(&new) {
                    walker.change(&new, Change::Copy(walker.open(&old)));
                    walker.change(&old, Change::Remove);
                }
                let hunks = file.hunks.into_iter();
                let edits = hunks.map(|(old, new)| Replacement { old, new, everywhere: false });
                let edits: Vec<Replacement> = edits.collect();
                let edit = move |text| edits.iter().fold(text, |text, next| next.apply(&text));
                walker.change(&new, Change::Edit(Box::new(edit)));
            }
            (None, None) => {}
        }
    }
}

fn parse(diff: &str) -> Vec<FileDiff<'_>> {
    fn name(header: &str) -> Option<&str> {
        let name = header.split('\t').next()?.trim().trim_matches('"');
        (name != "/dev/null").then_some(name)
    }
    let (mut files, mut lines) = (Vec::<FileDiff<'_>>::new(), diff.lines().peekable());
    while let Some(line) = lines.next() {
        let mut second = |mark| lines.next_if(|next| next.starts_with(mark))?.strip_prefix(mark);
        let after = |mark| line.strip_prefix(mark);
        let names = if let Some(old) = after("--- ") {
            second("+++ ").map(|new| (name(old), name(new)))
        } else if let Some(old) = after("rename from ") {
            second("rename to ").map(|new| (name(old), name(new)))
        } else {
            None
        };
        if let Some((old, new)) = names {
            files.push(FileDiff { old, new, hunks: Vec::new() });
        } else if let Some(file) = files.last_mut() {
            file.add(line);
        }
    }
    files
}

impl FileDiff<'_> {
    fn add(&mut self, line: &str) {
        if line.starts_with("@@") || self.hunks.is_empty() {
            self.hunks.push(Default::default());
        }
        let (mark, content) = line.split_at_checked(1).unwrap_or((" ", ""));
        let Some((old, new)) = self.hunks.last_mut() else { return };
        for (side, own) in [(old, "-"), (new, "+")] {
            // A mailed patch ends with `-- ` and a signature.
            if (mark == own || mark == " ") && line != "-- " {
                side.extend([content, "\n"]);
            }
        }
    }
}
