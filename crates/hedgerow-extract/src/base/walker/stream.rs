//! What flows through a pipe or lies in a file. Nothing is read until something needs the text.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::Walker;
use crate::base::{HOLE, MAX_TEXT_BYTES, NotKnown, Text};

const MAX_CHUNKS: usize = 20_000;
const MAX_FILTERS: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct Stream {
    chunks: Vec<Chunk>,
    /// How deeply filters are nested in it.
    filters: usize,
    /// It holds the names of files that a program has listed.
    pub(crate) is_listing: bool,
}

#[derive(Clone)]
enum Chunk {
    Text(Rc<Text>),
    /// As it is on disk before the call.
    File(PathBuf),
    Unknown(NotKnown),
    /// What lies past a limit, which the clause names.
    LeftOut(String),
    Listing(Rc<dyn Fn(&mut Walker<'_>) -> Text>),
    Filtered(Rc<Stream>, Rc<dyn Fn(Text) -> Text>),
}

/// A stream's text, with a hole for each part that is not known.
#[derive(Default)]
pub(crate) struct Loaded {
    pub(crate) text: Text,
    /// Why the first such part is not known.
    pub(crate) gap: Option<NotKnown>,
}

impl Stream {
    pub(crate) fn unknown(cause: impl Into<String>) -> Self {
        NotKnown::Other(cause.into()).into()
    }

    pub(crate) fn output_of(program: &str) -> Self {
        Self::unknown(format!("the output of {program} is known only at run time"))
    }

    pub(crate) fn line(mut text: Text) -> Self {
        text.push_str("\n");
        text.into()
    }

    /// File names, one on each line.
    pub(crate) fn listing(list: impl Fn(&mut Walker<'_>) -> Text + 'static) -> Self {
        Self { is_listing: true, ..Self::of(Chunk::Listing(Rc::new(list))) }
    }

    fn of(chunk: Chunk) -> Self {
        Self { chunks: vec![chunk], ..Self::default() }
    }

    pub(crate) fn has_room_for(&self, other: &Self) -> bool {
        self.chunks.len() + other.chunks.len() <= MAX_CHUNKS
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.is_listing |= other.is_listing;
        if self.has_room_for(&other) {
            self.filters = self.filters.max(other.filters);
            self.chunks.extend(other.chunks);
        } else if !matches!(self.chunks.last(), Some(Chunk::LeftOut(_))) {
            self.chunks
                .push(Chunk::LeftOut(format!("the input is over the limit of {MAX_CHUNKS} parts")));
        }
    }

    pub(crate) fn filtered(self, filter: impl Fn(Text) -> Text + 'static) -> Self {
        if self.filters >= MAX_FILTERS {
            let limit = format!("the input is over the limit of {MAX_FILTERS} filters");
            return Self::of(Chunk::LeftOut(limit));
        }
        let (filters, is_listing) = (self.filters + 1, self.is_listing);
        Self { filters, is_listing, ..Self::of(Chunk::Filtered(Rc::new(self), Rc::new(filter))) }
    }
}

impl From<Text> for Stream {
    fn from(text: Text) -> Self {
        Self::of(Chunk::Text(Rc::new(text)))
    }
}

impl From<NotKnown> for Stream {
    fn from(cause: NotKnown) -> Self {
        Self::of(Chunk::Unknown(cause))
    }
}

impl FromIterator<Self> for Stream {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.append(part));
        all
    }
}

impl Walker<'_> {
    /// A file as the call has left it so far.
    pub(crate) fn open(&self, path: &Path) -> Stream {
        match self.overlay.get(path) {
            Some(content) => content.clone(),
            None if path == Path::new("/dev/null") => Stream::default(),
            None => Stream::of(Chunk::File(path.to_owned())),
        }
    }

    pub(crate) fn load(&mut self, stream: &Stream) -> Loaded {
        let mut loaded = Loaded::default();
        for chunk in &stream.chunks {
            let part = match chunk {
                Chunk::Text(text) => Ok(Text::clone(text)),
                Chunk::File(path) => self.read_from_disk(path),
                Chunk::Unknown(cause) => Err(cause.clone()),
                Chunk::LeftOut(limit) => {
                    self.leave_out(limit);
                    Err(NotKnown::Other(limit.clone()))
                }
                Chunk::Listing(list) => Ok(list(self)),
                Chunk::Filtered(source, filter) => {
                    let input = self.load(source);
                    loaded.gap = loaded.gap.or(input.gap);
                    let output = filter(input.text);
                    self.left_out.has_listing |= source.is_listing && output.has_hole();
                    Ok(output)
                }
            };
            let part = part.unwrap_or_else(|cause| {
                loaded.gap.get_or_insert(cause);
                format!("{HOLE}\n").into()
            });
            if !self.spend_bytes(part.weight()) {
                loaded.gap.get_or_insert_with(|| {
                    NotKnown::Other("there is too much text to read".into())
                });
                break;
            }
            if loaded.text.is_empty() && part.len() <= MAX_TEXT_BYTES {
                loaded.text = part;
            } else {
                loaded.text.push(&part);
            }
            if loaded.text.is_cut() {
                break;
            }
        }
        self.report_cut(&loaded.text);
        loaded
    }
}
