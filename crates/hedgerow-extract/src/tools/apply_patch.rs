//! Codex's `apply_patch`, as a tool and as a program. Its hunks, and a diff's, are applied in memory.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::iter::successors;

use serde_json::Value;

use crate::Walker;
use crate::base::{Change, Invocation, Stream, Text, tail};

enum Section<'a> {
    Add { name: &'a str, content: String },
    Delete { name: &'a str },
    Update { name: &'a str, moved_to: Option<&'a str>, hunks: Vec<Hunk> },
}

/// An empty one changes nothing. Each file starts with one, for lines that come before any `@@`.
#[derive(Default)]
pub(crate) struct Hunk {
    /// A line that comes somewhere before it.
    pub(crate) anchor: Option<String>,
    /// How many lines a diff says come before it.
    pub(crate) start: Option<usize>,
    /// Each with its mark: `+`, `-` or a space.
    pub(crate) lines: Vec<(char, String)>,
    pub(crate) ends_file: bool,
}

pub(crate) fn tool(walker: &mut Walker<'_>, input: &Value) {
    let patch = ["command", "input", "patch"].iter().find_map(|key| input.get(key)?.as_str());
    if !patch.is_some_and(|patch| apply(walker, patch)) {
        walker.unreadable("the call's patch is missing or names no file");
    }
}

pub(crate) fn program(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let patch = call.args.first().cloned().map_or_else(|| call.open(walker, "-"), Into::into);
    let patch = walker.load(&patch).text;
    apply(walker, &patch);
    None
}

/// False if the patch names no file.
fn apply(walker: &mut Walker<'_>, patch: &str) -> bool {
    let sections = parse(patch);
    let names_a_file = !sections.is_empty();
    for section in sections {
        match section {
            Section::Add { name, content } => {
                let path = walker.path(name);
                let content = Text::source(Some(&path), content.trim_start_matches('\u{feff}'));
                walker.change(&path, Change::Write(content.into()));
            }
            Section::Delete { name } => walker.change(&walker.path(name), Change::Remove),
            Section::Update { name, moved_to, hunks } => {
                let (old, new) = (walker.path(name), walker.path(moved_to.unwrap_or(name)));
                if old != new {
                    walker.change(&new, Change::Copy(walker.open(&old)));
                    walker.change(&old, Change::Remove);
                }
                walker.change(&new, Change::Edit(Box::new(move |text| patched(&text, &hunks))));
            }
        }
    }
    names_a_file
}

/// More lenient than Codex, so that whatever it would apply has been read.
fn parse(patch: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    for line in patch.lines() {
        // Among hunks, an indented line is context whatever it says.
        let among_hunks = matches!(sections.last(), Some(Section::Update { .. }));
        let header = if among_hunks { line } else { line.trim_start() };
        let named = |mark| header.strip_prefix(mark).map(str::trim);
        if let Some(name) = named("*** Add File:") {
            sections.push(Section::Add { name, content: String::new() });
        } else if let Some(name) = named("*** Delete File:") {
            sections.push(Section::Delete { name });
        } else if let Some(name) = named("*** Update File:") {
            sections.push(Section::Update { name, moved_to: None, hunks: vec![Hunk::default()] });
        } else {
            match (sections.last_mut(), named("*** Move to:"), line.strip_prefix('+')) {
                (Some(Section::Add { content, .. }), _, Some(added)) => {
                    content.extend([added, "\n"]);
                }
                (Some(Section::Update { moved_to, .. }), Some(name), _) => *moved_to = Some(name),
                (Some(Section::Update { hunks, .. }), ..) => add_line(hunks, line),
                _ => {}
            }
        }
    }
    sections
}

fn add_line(hunks: &mut Vec<Hunk>, line: &str) {
    if let Some(anchor) = line.strip_prefix("@@") {
        let anchor = anchor.strip_prefix(' ').filter(|anchor| !anchor.trim().is_empty());
        hunks.push(Hunk { anchor: anchor.map(str::to_owned), ..Hunk::default() });
        return;
    }
    let Some(hunk) = hunks.last_mut() else { return };
    match line.chars().next().unwrap_or(' ') {
        mark @ ('+' | '-' | ' ') => hunk.lines.push((mark, tail(line, 1).to_owned())),
        _ => hunk.ends_file |= line.trim_end() == "*** End of File",
    }
}

/// From the first hunk that does not apply, the new lines go to the end, where they still count.
pub(crate) fn patched(text: &Text, hunks: &[Hunk]) -> Text {
    let file = Lines::of(text);
    let (mut changes, mut appended, mut cursor) = (Vec::new(), String::new(), Some(0));
    for hunk in hunks {
        let found = cursor.and_then(|from| hunk.locate(&file, from));
        cursor = found.map(|(start, length)| start + length);
        let Some((mut line, _)) = found.filter(|(_, length)| *length > 0 || hunk.start.is_some())
        else {
            let new = hunk.lines.iter().filter(|(mark, _)| *mark != '-');
            appended.extend(new.flat_map(|(_, content)| [content, "\n"]));
            continue;
        };
        for (mark, content) in &hunk.lines {
            let (start, end) = (file.start(line), file.start(line + 1));
            match mark {
                '+' => changes.push((start..start, format!("{content}\n").into())),
                '-' => changes.push((start..end, Text::default())),
                _ => {}
            }
            line += usize::from(*mark != '+');
        }
    }
    let mut after = file.text.spliced(changes);
    after.push_str(&appended);
    after
}

impl Hunk {
    /// The first line that it covers, and how many. One that only adds covers none.
    fn locate(&self, file: &Lines, from: usize) -> Option<(usize, usize)> {
        let from = match &self.anchor {
            Some(anchor) => file.find(&[anchor], from)? + 1,
            None => from,
        };
        let old = self.lines.iter().filter(|(mark, _)| *mark != '+');
        let old: Vec<&str> = old.map(|(_, content)| content.as_str()).collect();
        let seek = |old: &[&str]| {
            let last = file.count().saturating_sub(old.len()).max(from);
            let stated = self.start.map(|start| start.min(last).max(from));
            let start = match stated {
                _ if old.is_empty() => stated.unwrap_or(from),
                Some(stated) => file.find_near(old, from, stated)?,
                None => file.find(old, if self.ends_file { last } else { from })?,
            };
            Some((start, old.len()))
        };
        // A last empty line may stand for the end of the line before it.
        seek(&old).or_else(|| seek(old.strip_suffix(&[""])?))
    }
}

type Loosen = fn(&str) -> Cow<'_, str>;

/// Codex looks for lines in each of these ways in turn.
const LOOSENINGS: [Loosen; 4] = [
    |line| line.into(),
    |line| line.trim_end().into(),
    |line| line.trim().into(),
    |line| line.trim().chars().map(plain_punctuation).collect(),
];

fn plain_punctuation(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    }
}

struct Lines {
    /// Its last line is ended too.
    text: Text,
    starts: Vec<usize>,
    /// For each loosening, the lines between line ends, and where each one's opening line end is.
    searchable: [OnceCell<(String, Vec<usize>)>; 4],
}

impl Lines {
    fn of(text: &Text) -> Self {
        let mut text = text.clone();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str("\n");
        }
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Self { starts: starts.collect(), text, searchable: Default::default() }
    }

    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    fn start(&self, line: usize) -> usize {
        self.starts.get(line).copied().unwrap_or(self.text.len())
    }

    /// A diff's line numbers choose among lines that are alike, and may be a little out of date.
    fn find_near(&self, wanted: &[&str], from: usize, stated: usize) -> Option<usize> {
        let distance = |line: &usize| line.abs_diff(stated);
        let later = self.find(wanted, stated);
        if later == Some(stated) {
            return later;
        }
        let earlier = successors(self.find(wanted, from), |line| self.find(wanted, line + 1));
        earlier.take_while(|line| *line < stated).chain(later).min_by_key(distance)
    }

    fn find(&self, wanted: &[&str], from: usize) -> Option<usize> {
        LOOSENINGS.iter().zip(&self.searchable).find_map(|(loosen, searchable)| {
            let (all, offsets) = searchable.get_or_init(|| joined(self.text.lines(), *loosen));
            let offset = *offsets.get(from)?;
            let at = tail(all, offset).find(&joined(wanted.iter().copied(), *loosen).0)?;
            offsets.binary_search(&(offset + at)).ok()
        })
    }
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>, loosen: Loosen) -> (String, Vec<usize>) {
    let (mut all, mut offsets) = ("\n".to_owned(), Vec::new());
    for line in lines {
        offsets.push(all.len() - 1);
        all.extend([&*loosen(line), "\n"]);
    }
    (all, offsets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_land_where_codex_puts_them() {
        for (before, hunks, after) in [
            ("a\nb\na\n", "@@\n-a\n+x", "x\nb\na\n"),
            ("a\nb\na\n", "@@ b\n-a\n+x", "a\nb\nx\n"),
            ("a\nb\na", "@@\n-a\n+x\n*** End of File", "a\nb\nx\n"),
            ("a\nb\na\n", "-a\n+x\n@@\n-a\n+y", "x\nb\ny\n"),
            ("-- a\na\n", "@@\n a\n+x", "-- a\na\nx\n"),
            ("  a \r\nb\r\n", "@@\n-a\n+x\n b", "x\nb\r\n"),
            ("a \u{2014} b\n", "@@\n-a - b\n+x", "x\n"),
            ("a\n", "@@\n-a\n+x\n", "x\n"),
            ("a\nb\n", "@@ a\n+x", "a\nb\nx\n"),
            ("a\n", "@@\n-gone\n+x\n@@\n-a\n+y", "a\nx\ny\n"),
        ] {
            let patch = format!("*** Begin Patch\n*** Update File: f\n{hunks}\n*** End Patch\n");
            let Some(Section::Update { hunks, .. }) = parse(&patch).pop() else { panic!() };
            assert_eq!(patched(&before.into(), &hunks).as_str(), after, "{patch}");
        }
    }
}
