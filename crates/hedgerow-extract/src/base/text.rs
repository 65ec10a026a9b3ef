//! Text that remembers where each of its bytes was written.
//!
//! A query may be put together from a variable, a heredoc and a file. Whatever is found in it is
//! still reported at the line and column where a person would look for it.

use std::borrow::Borrow;
use std::cell::OnceCell;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hedgerow_model::Position;
use serde_json::Value;

use crate::base::HOLE;

pub(crate) const MAX_TEXT_BYTES: usize = 32 << 20;
/// No more than this is counted to find a column, however long the line.
const BLOCK: usize = 512;

/// A file, or a string of the call itself.
#[derive(Debug, Default)]
struct Source {
    file: Option<PathBuf>,
    content: Rc<String>,
    /// What an edit has just put there, in order.
    edited: Vec<Range<usize>>,
    line_starts: OnceCell<Vec<usize>>,
    /// How many characters come before each block.
    block_starts: OnceCell<Vec<usize>>,
}

/// Says that the bytes from `at` to the next mark were copied from `origin`, or were made up.
#[derive(Clone, Debug)]
struct Mark {
    at: usize,
    origin: Option<(Rc<Source>, usize)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    /// Copies share it, and a whole file shares it with its source.
    value: Rc<String>,
    marks: Vec<Mark>,
    /// It, or the text that it came from, lost what did not fit in [`MAX_TEXT_BYTES`].
    is_cut: bool,
}

impl Text {
    /// The whole of a file, or a string of the call when there is no file.
    pub(crate) fn source(file: Option<&Path>, content: &str) -> Self {
        Self::edited_source(file, &Rc::new(content.to_owned()), Vec::new())
    }

    /// The same without a copy.
    pub(crate) fn as_source(&self, file: &Path) -> Self {
        Self::edited_source(Some(file), &self.value, Vec::new())
    }

    fn edited_source(file: Option<&Path>, content: &Rc<String>, edited: Vec<Range<usize>>) -> Self {
        let file = file.map(Path::to_owned);
        let source = Source { file, content: Rc::clone(content), edited, ..Source::default() };
        let mark = Mark { at: 0, origin: Some((Rc::new(source), 0)) };
        Self { value: Rc::clone(content), marks: vec![mark], is_cut: false }
    }

    /// This text as the new content of `file`. What was not copied from `before` counts as edited.
    pub(crate) fn saved_over(&self, before: &Self, file: &Path) -> Self {
        let old = before.marks.first().and_then(|mark| mark.origin.as_ref());
        let kept = |mark: &Mark| {
            mark.origin.as_ref().zip(old).is_some_and(|(a, b)| Rc::ptr_eq(&a.0, &b.0))
        };
        let edited = self.runs(0..self.len()).filter(|(mark, _)| !kept(mark)).map(|(_, run)| run);
        Self::edited_source(Some(file), &self.value, edited.collect())
    }

    /// A value that only running the call would reveal.
    pub(crate) fn hole() -> Self {
        HOLE.into()
    }

    pub(crate) fn has_hole(&self) -> bool {
        self.value.contains(HOLE)
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// The memory that it takes.
    pub(crate) fn weight(&self) -> usize {
        self.len() + self.marks.len() * size_of::<Mark>()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.value
    }

    pub(crate) fn push(&mut self, other: &Self) {
        self.push_slice(other, 0..other.len());
    }

    pub(crate) fn push_str(&mut self, made_up: &str) {
        if !made_up.is_empty() && self.marks.last().is_none_or(|mark| mark.origin.is_some()) {
            self.marks.push(Mark { at: self.len(), origin: None });
        }
        Rc::make_mut(&mut self.value).push_str(made_up);
    }

    pub(crate) fn push_slice(&mut self, other: &Self, range: Range<usize>) {
        let Some(piece) = other.get(range.clone()) else { return };
        let fits = piece.floor_char_boundary(MAX_TEXT_BYTES.saturating_sub(self.weight()));
        self.is_cut |= other.is_cut || fits < piece.len();
        for (mark, run) in other.runs(range.start..range.start + fits) {
            let origin = mark.origin.clone().map(|(source, at)| (source, at + run.start - mark.at));
            let mark = Mark { at: self.len() + run.start - range.start, origin };
            if !self.marks.last().is_some_and(|last| last.leads_to(&mark)) {
                self.marks.push(mark);
            }
        }
        Rc::make_mut(&mut self.value).push_str(piece.get(..fits).unwrap_or_default());
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.push_slice(self, range);
        slice
    }

    /// `part`, which was borrowed from this text by `trim`, `split` or the like, with its origins.
    pub(crate) fn part(&self, part: &str) -> Self {
        match part.as_ptr().addr().checked_sub(self.value.as_ptr().addr()) {
            Some(start) if start + part.len() <= self.len() => {
                self.slice(start..start + part.len())
            }
            _ => part.into(),
        }
    }

    pub(crate) fn join(
        parts: impl IntoIterator<Item = impl Borrow<Self>>,
        separator: &str,
    ) -> Self {
        let mut joined = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            joined.push_str(if index == 0 { "" } else { separator });
            joined.push(part.borrow());
        }
        joined
    }

    pub(crate) fn between(&self, before: &str, after: &str) -> Self {
        Self::join([&before.into(), self, &after.into()], "")
    }

    /// As one word for a shell.
    pub(crate) fn single_quoted(&self) -> Self {
        self.replaced("'", &"'\\''".into()).between("'", "'")
    }

    /// Replaces ranges, given in order. One that overlaps the one before it is left out.
    pub(crate) fn spliced(&self, changes: impl IntoIterator<Item = (Range<usize>, Self)>) -> Self {
        let (mut result, mut copied) = (Self::default(), 0);
        for (range, replacement) in changes {
            if range.start >= copied {
                result.push_slice(self, copied..range.start);
                result.push(&replacement);
                copied = range.end;
            }
            if result.is_cut && result.weight() >= MAX_TEXT_BYTES {
                return result;
            }
        }
        result.push_slice(self, copied..self.len());
        result
    }

    pub(crate) fn replaced(&self, from: &str, to: &Self) -> Self {
        let found = self.match_indices(from).filter(|_| !from.is_empty());
        self.spliced(found.map(|(at, _)| (at..at + from.len(), to.clone())))
    }

    /// Where the byte at `offset` was written, unless it was made up.
    pub(crate) fn position(&self, offset: usize) -> Option<Position> {
        let (mark, _) = self.runs(offset..offset + 1).next()?;
        let (source, start) = mark.origin.as_ref()?;
        Some(source.position(start + offset - mark.at))
    }

    /// Whether an edit has just changed any of these bytes.
    pub(crate) fn is_edited(&self, range: Range<usize>) -> bool {
        self.runs(range).any(|(mark, run)| {
            mark.origin.as_ref().is_some_and(|(source, at)| {
                let start = at + run.start - mark.at;
                let next = source.edited.partition_point(|edit| edit.end <= start);
                source.edited.get(next).is_some_and(|edit| edit.start < start + run.len())
            })
        })
    }

    /// Each mark that covers some of `range`, with the part that it covers.
    fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (&Mark, Range<usize>)> {
        let first = self.marks.partition_point(|mark| mark.at <= range.start).saturating_sub(1);
        let marks = self.marks.get(first..).unwrap_or_default();
        let ends = marks.iter().skip(1).map(|mark| mark.at).chain([self.len()]);
        let covering = marks.iter().zip(ends).take_while(move |(mark, _)| mark.at < range.end);
        covering
            .map(move |(mark, end)| (mark, mark.at.max(range.start)..end.min(range.end)))
            .filter(|(_, run)| !run.is_empty())
    }
}

impl Mark {
    /// Whether `next` says only what this one already implies.
    fn leads_to(&self, next: &Self) -> bool {
        match (&self.origin, &next.origin) {
            (Some((ours, from)), Some((theirs, to))) => {
                Rc::ptr_eq(ours, theirs) && from + next.at == to + self.at
            }
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}

impl Source {
    fn characters(&self, range: Range<usize>) -> usize {
        let count = |range| {
            let bytes: &[u8] = self.content.as_bytes().get(range).unwrap_or_default();
            bytes.iter().filter(|byte| !matches!(byte, 0x80..0xC0)).count()
        };
        if range.len() <= BLOCK {
            return count(range);
        }
        let starts = self.block_starts.get_or_init(|| {
            let blocks = (0..=self.content.len()).step_by(BLOCK).map(|at| count(at..at + BLOCK));
            blocks.scan(0, |sum, block| Some(std::mem::replace(sum, *sum + block))).collect()
        });
        let before = |at: usize| starts.get(at / BLOCK).unwrap_or(&0) + count(at - at % BLOCK..at);
        before(range.end).saturating_sub(before(range.start))
    }

    fn position(&self, offset: usize) -> Position {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.content.match_indices('\n').map(|(at, _)| at + 1);
            [0].into_iter().chain(breaks).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        let start = starts.get(line.saturating_sub(1)).copied().unwrap_or(0);
        let column = self.characters(start..offset) + 1;
        let narrow = |number| u32::try_from(number).unwrap_or(u32::MAX);
        Position { file: self.file.clone(), line: narrow(line), column: narrow(column) }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl From<&str> for Text {
    fn from(made_up: &str) -> Self {
        let mut text = Self::default();
        text.push_str(made_up);
        text
    }
}

impl From<String> for Text {
    fn from(made_up: String) -> Self {
        made_up.as_str().into()
    }
}

impl From<&Path> for Text {
    fn from(path: &Path) -> Self {
        hedgerow_model::path::slashed(path).as_ref().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Eq for Text {}

/// The rest of `text` from a byte offset, or nothing if that is no place in it.
pub(crate) fn tail(text: &str, from: usize) -> &str {
    text.get(from..).unwrap_or_default()
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The letters, digits and underscores that `text` starts with.
pub(crate) fn leading_name(text: &str) -> &str {
    text.split(|c| !is_name_char(c)).next().unwrap_or_default()
}

/// Whether a file's name has this ending, in any letter case.
pub(crate) fn ends_in(name: &str, ending: &str) -> bool {
    let end = name.len().checked_sub(ending.len()).and_then(|at| name.get(at..));
    end.is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

/// The text before and after the next delimiter that is not escaped.
pub(crate) fn delimited(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut escaped = false;
    text.split_once(|c| {
        let ends = c == delimiter && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    })
}

/// A list's items, or the value itself.
pub(crate) fn json_items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_counts_characters_however_long_the_line() {
        let text = Text::source(None, &format!("first\n{}", "aé€".repeat(1_000)));
        for (column, (offset, _)) in text.char_indices().skip(6).enumerate() {
            let position = text.position(offset).unwrap();
            assert_eq!((position.line, position.column as usize), (2, column + 1));
        }
    }
}
