//! The file in which one scan leaves what it saw for the next.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use hedgerow_disk::json::{self, FileError, Versioned};
use hedgerow_model::Urn;
use jiff::Timestamp;
use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::findings::Ranked;
use super::{Extent, Point, SCAN_VERSION};
use crate::Kind;

/// A gap in one dataset.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Mark {
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<Arc<str>>,
    /// From the last scan that looked for it. `None` if it was waived, dismissed or never reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<u32>,
    /// Only where it says more than the kind does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<Arc<str>>,
    /// It was waived or dismissed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_set_aside: bool,
}

/// All of the file but the open gaps, which are too many to hold in this form.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Memory {
    pub time: Option<Timestamp>,
    /// The first and the last scan of each day that read everything, oldest first.
    pub trend: Vec<Point>,
    #[serde(default)]
    pub extent: Extent,
}

type Visit<'a> = &'a mut dyn FnMut(Urn, Vec<Mark>);

impl Memory {
    /// `visit` is given the open gaps of each dataset.
    pub(super) fn read(path: &Path, visit: Visit<'_>) -> Result<Self, FileError> {
        Ok(json::read_with(path, SCAN_VERSION, WholeFile(visit))?.unwrap_or_default())
    }

    /// `open` lists each dataset's URN with its open gaps.
    pub(super) fn write<'a, I>(&self, path: &Path, open: impl Fn() -> I) -> Result<(), FileError>
    where
        I: Iterator<Item = (&'a str, &'a Vec<Mark>)>,
    {
        #[derive(Serialize)]
        struct Body<'a, T> {
            #[serde(flatten)]
            memory: &'a Memory,
            open: T,
        }
        let body = Body { memory: self, open: Entries(open) };
        json::write(path, &Versioned { version: SCAN_VERSION, body })
    }
}

impl Mark {
    pub(super) fn new(kind: Kind, column: Option<Arc<str>>) -> Self {
        Self { kind, column, score: None, evidence: None, client: None, is_set_aside: false }
    }

    pub(super) fn report(&mut self, finding: &Ranked) {
        let varies =
            matches!(self.kind, Kind::PiiUntagged | Kind::DeprecatedInUse | Kind::MissingProperty);
        (self.score, self.client) = (Some(finding.score), finding.client.clone());
        self.evidence = varies.then(|| Arc::clone(&finding.evidence));
    }

    pub(super) fn set_aside(&mut self, client: Option<&Arc<str>>) {
        (self.is_set_aside, self.client) = (true, client.cloned());
    }

    pub(super) fn is(&self, kind: Kind, column: Option<&str>) -> bool {
        let (ours, theirs) =
            (self.column.as_deref().unwrap_or_default(), column.unwrap_or_default());
        let lower = |name| str::chars(name).flat_map(char::to_lowercase);
        self.kind == kind && lower(ours).eq(lower(theirs))
    }
}

struct Entries<F>(F);

impl<F: Fn() -> I, I: Iterator<Item = (K, V)>, K: Serialize, V: Serialize> Serialize
    for Entries<F>
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0())
    }
}

struct WholeFile<'a>(Visit<'a>);

impl<'de> DeserializeSeed<'de> for WholeFile<'_> {
    type Value = Memory;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Memory, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for WholeFile<'_> {
    type Value = Memory;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the record of a scan")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Memory, A::Error> {
        let (mut rest, mut open) = (Map::new(), None);
        while let Some(key) = map.next_key::<String>()? {
            if key == "open" {
                open = Some(map.next_value_seed(OpenGaps(self.0))?);
            } else {
                rest.insert(key, map.next_value()?);
            }
        }
        open.ok_or_else(|| Error::missing_field("open"))?;
        serde_json::from_value(Value::Object(rest)).map_err(Error::custom)
    }
}

struct OpenGaps<'a>(Visit<'a>);

impl<'de> DeserializeSeed<'de> for OpenGaps<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for OpenGaps<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the gaps of each dataset")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((urn, marks)) = map.next_entry()? {
            self.0(urn, marks);
        }
        Ok(())
    }
}
