//! `patch` and `git apply`: a diff changes the files that it names.

use std::path::PathBuf;

use crate::Walker;
use crate::base::{Arguments, Change, Invocation, Stream, Text, listed, tail};
use crate::tools::apply_patch::{Hunk, patched};

/// What a diff does to one file. A name is None on the side where the file does not exist.
struct FileDiff<'a> {
    old: Option<&'a str>,
    new: Option<&'a str>,
    hunks: Vec<Hunk>,
}

pub(crate) fn patch(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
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

pub(crate) fn git_apply(walker: &mut Walker<'_>, call: &Invocation, words: &[Text]) {
    let args = Arguments::parse(words, "-p --directory --exclude --include");
    if args.has("--apply") || !args.has("--check --stat --numstat --summary --cached --abort") {
        apply(walker, &call.input(walker, &args.operands), &args, None);
    }
}

fn apply(walker: &mut Walker<'_>, diff: &Stream, args: &Arguments, target: Option<PathBuf>) {
    let text = walker.load(diff).text;
    let strip = args.value("-p --strip").and_then(|count| count.parse::<usize>().ok());
    // `--recount` is for a diff whose hunks misstate their lengths.
    for file in parse(&text, args.has("-R --reverse"), !args.has("--recount")) {
        let path = |name: &str| {
            let has_prefix = name.split_once('/').is_some_and(|(first, _)| listed("a b", first));
            let count = strip.unwrap_or(has_prefix.into()).saturating_add(1);
            let name = name.splitn(count, '/').last().unwrap_or(name);
            target.clone().unwrap_or_else(|| walker.path(name))
        };
        match (file.old.map(path), file.new.map(path)) {
            (Some(old), None) => walker.change(&old, Change::Remove),
            (None, Some(new)) => {
                let content = patched(&Text::default(), &file.hunks);
                walker.change(&new, Change::Write(Text::source(Some(&new), &content).into()));
            }
            (Some(old), Some(new)) => {
                // `diff -u x.orig x` names two files and changes one.
                if old != new && !walker.exists(&new) {
                    walker.change(&new, Change::Copy(walker.open(&old)));
                    walker.change(&old, Change::Remove);
                }
                let edit = move |text| patched(&text, &file.hunks);
                walker.change(&new, Change::Edit(Box::new(edit)));
            }
            (None, None) => {}
        }
    }
}

fn parse(diff: &str, reversed: bool, trusts_lengths: bool) -> Vec<FileDiff<'_>> {
    fn name(header: &str) -> Option<&str> {
        let name = header.split('\t').next()?.trim().trim_matches('"');
        (name != "/dev/null").then_some(name)
    }
    let (mut files, mut lines) = (Vec::<FileDiff<'_>>::new(), diff.lines().peekable());
    // How many old and new lines the hunk in hand still has.
    let mut left = [0_usize; 2];
    while let Some(line) = lines.next() {
        // Inside a hunk, `--- x` removes a SQL comment.
        let in_hunk = left != [0, 0];
        // Overstated lengths must not hide the next file's header.
        let opens_file = || lines.clone().nth(1).is_some_and(|third| third.starts_with("@@"));
        let is_content = in_hunk && (left == [1, 1] || !opens_file());
        let mut second = |mark| lines.next_if(|next| next.starts_with(mark))?.strip_prefix(mark);
        let after = |mark| line.strip_prefix(mark);
        let names = if let Some(old) = after("--- ").filter(|_| !is_content) {
            second("+++ ").map(|new| (name(old), name(new)))
        } else if let Some(old) = after("rename from ") {
            second("rename to ").map(|new| (name(old), name(new)))
        } else {
            None
        };
        if let Some((old, new)) = names {
            let (old, new) = if reversed { (new, old) } else { (old, new) };
            files.push(FileDiff { old, new, hunks: vec![Hunk::default()] });
            left = [0, 0];
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        if line.starts_with("@@") {
            let [old, new] = ['-', '+'].map(|mark| range(line, mark));
            left =
                [old, new].map(|it| it.filter(|_| trusts_lengths).map_or(0, |(_, length)| length));
            let start = if reversed { new } else { old }.map(|(start, _)| start);
            file.hunks.push(Hunk { start, ..Hunk::default() });
        } else if in_hunk || !matches!(line, "" | "-- ") {
            // A mailed patch ends with `-- ` and a signature.
            let mark = line.chars().next().unwrap_or(' ');
            let [old, new] = left;
            left = match mark {
                ' ' => [old.saturating_sub(1), new.saturating_sub(1)],
                '-' => [old.saturating_sub(1), new],
                '+' => [old, new.saturating_sub(1)],
                '\\' => continue,
                _ => {
                    left = [0, 0];
                    continue;
                }
            };
            let mark = match mark {
                '-' if reversed => '+',
                '+' if reversed => '-',
                _ => mark,
            };
            if let Some(hunk) = file.hunks.last_mut() {
                hunk.lines.push((mark, tail(line, 1).to_owned()));
            }
        }
    }
    files
}

/// From `@@ -3,2 +3,4 @@`, how many lines come before one side of a hunk, and how many it has.
fn range(header: &str, mark: char) -> Option<(usize, usize)> {
    let range = header.split(' ').take(3).find_map(|word| word.strip_prefix(mark))?;
    let (first, length) = range.split_once(',').unwrap_or((range, "1"));
    let (first, length) = (first.parse::<usize>().ok()?, length.parse().ok()?);
    Some((first.saturating_sub(usize::from(length > 0)), length))
}
