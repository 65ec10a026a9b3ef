//! Every entity of one type, a page at a time, past the 10,000 at which a search stops.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, Hash};

use hedgerow_datahub::{Client, ErrorKind};
use hedgerow_model::Urn;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::value::RawValue;

use super::CopyError;
use super::kinds::Kind;
use crate::aspects::Aspects;

/// Pages are empty at the end, and where the index lists entities that are gone. Not for ever.
const MOST_EMPTY_PAGES: u32 = 200;
/// Ten million datasets.
const MOST_PAGES: usize = 20_000;

/// An entity as the server's OpenAPI sends it.
#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, Box<RawValue>>")]
pub(crate) struct Entity {
    pub urn: Urn,
    envelopes: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    scroll_id: Option<String>,
    entities: Vec<Entity>,
}

/// Where a scroll has been, in a few bytes for each page.
#[derive(Default)]
struct Trail {
    seen: HashSet<u64>,
    pages: usize,
    empty_pages: u32,
}

/// Yields pages, soft-deleted entities included, and ends after the last or after an error.
pub(crate) fn scroll(
    client: &Client,
    kind: &Kind,
) -> impl Iterator<Item = Result<Vec<Entity>, CopyError>> {
    let mut trail = Trail::default();
    // Empty before the first page, and `None` after the last.
    let mut cursor = Some(String::new());
    std::iter::from_fn(move || {
        Some(fetch(client, kind, &cursor.take()?).and_then(|Page { scroll_id, entities }| {
            // A short or empty page is not the end: only a missing cursor is.
            let next = scroll_id.filter(|next| !next.is_empty());
            let urns: Vec<&Urn> = entities.iter().map(|entity| &entity.urn).collect();
            if next.as_ref().is_some_and(|next| !trail.advances(next, &urns)) {
                return Err(CopyError::Loop(kind.name));
            }
            cursor = next;
            Ok(entities)
        }))
    })
}

fn fetch(client: &Client, kind: &Kind, cursor: &str) -> Result<Page, CopyError> {
    let Kind { name, page, .. } = kind;
    let mut target =
        format!("/openapi/v3/entity/{name}?count={page}&includeSoftDelete=true&skipCache=true");
    target.extend(kind.aspects().map(|aspect| format!("&aspects={aspect}")));
    if !cursor.is_empty() {
        target += &format!("&scrollId={}", utf8_percent_encode(cursor, NON_ALPHANUMERIC));
    }
    client.get(&target).map_err(|error| match error.kind {
        ErrorKind::BadRequest if error.lacks_entity_type() => {
            CopyError::UnknownType((*name).to_owned())
        }
        _ => error.into(),
    })
}

impl Trail {
    /// Cursors can hold a time, so a loop may show only in the pages.
    fn advances(&mut self, cursor: &str, page: &[impl Hash]) -> bool {
        self.empty_pages = if page.is_empty() { self.empty_pages + 1 } else { 0 };
        self.pages += 1;
        self.pages <= MOST_PAGES
            && self.is_new(cursor)
            && (page.is_empty() || self.is_new(page))
            && self.empty_pages < MOST_EMPTY_PAGES
    }

    fn is_new(&mut self, mark: impl Hash) -> bool {
        let hash = self.seen.hasher().hash_one(mark);
        self.seen.insert(hash)
    }
}

impl Entity {
    pub(crate) fn aspects(&self) -> Result<Aspects, CopyError> {
        let (aspects, malformed) = self.readable_aspects();
        match malformed.into_iter().next() {
            Some((aspect, cause)) => Err(CopyError::Shape { urn: self.urn.clone(), aspect, cause }),
            None => Ok(aspects),
        }
    }

    /// Also gives the name of each aspect that is malformed, and why.
    pub(crate) fn readable_aspects(&self) -> (Aspects, Vec<(String, serde_json::Error)>) {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            #[serde(borrow)]
            value: &'a RawValue,
        }
        let (mut aspects, mut malformed) = (Aspects::default(), Vec::new());
        for (name, json) in
            self.envelopes.iter().filter(|(name, _)| Aspects::NAMES.contains(&name.as_str()))
        {
            let read = serde_json::from_str(json.get())
                .and_then(|Envelope { value }| aspects.set(name, value.get()));
            malformed.extend(read.err().map(|cause| (name.clone(), cause)));
        }
        (aspects, malformed)
    }
}

impl TryFrom<BTreeMap<String, Box<RawValue>>> for Entity {
    type Error = serde_json::Error;

    fn try_from(mut envelopes: BTreeMap<String, Box<RawValue>>) -> Result<Self, Self::Error> {
        let urn = envelopes.remove("urn").ok_or_else(|| Self::Error::missing_field("urn"))?;
        Ok(Self { urn: serde_json::from_str(urn.get())?, envelopes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scroll_is_stopped_when_it_gets_nowhere_or_never_ends() {
        type Pages = fn(u32) -> (u32, Vec<u32>);
        let cases: [(&str, Pages, Option<u32>); 5] = [
            ("ever new", |n| (n, vec![n]), Some(20_000)),
            ("with gaps", |n| (n, Vec::from_iter((n % 50 == 0).then_some(n))), Some(20_000)),
            ("cursors come round", |n| (n % 3, vec![n]), Some(3)),
            ("pages come round", |n| (n, vec![n % 4]), Some(4)),
            ("nothing, for ever", |n| (n, vec![]), Some(MOST_EMPTY_PAGES - 1)),
        ];
        for (name, pages, stopped_at) in cases {
            let mut trail = Trail::default();
            let stopped = (0..30_000).find(|n| {
                let (cursor, page) = pages(*n);
                !trail.advances(&cursor.to_string(), &page)
            });
            assert_eq!(stopped, stopped_at, "{name}");
        }
    }
}
