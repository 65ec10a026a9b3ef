//! Reads the usual forms of record in one pass. It gives up, with no cause, on any other form and
//! on any fault, and `record` then reads the same text.

use std::collections::BTreeMap;
use std::fmt;

use hedgerow_model::Urn;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::entry::{Change, ChangeType, Content, Entry, Subject, aspect_name};
use crate::aspects::Aspects;

/// The entries of the record with which `text` begins, and its length.
pub(super) fn entries(text: &str) -> Option<(Vec<Entry>, usize)> {
    let mut records = serde_json::Deserializer::from_str(text).into_iter();
    let Record(entries) = records.next()?.ok()?;
    Some((entries, records.byte_offset()))
}

fn unusual<E: Error>() -> E {
    E::custom("")
}

/// A repeated key is a fault.
fn once<T, E: Error>(place: &mut Option<T>, value: T) -> Result<(), E> {
    place.replace(value).map_or(Ok(()), |_| Err(unusual()))
}

/// Implements a visitor of objects, and lets it be used as a seed.
macro_rules! object {
    ($reader:ty => $value:ty, |$this:ident, $map:ident| $body:block $($more:item)?) => {
        impl<'de> Visitor<'de> for $reader {
            type Value = $value;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            #[allow(unused_mut, reason = "one reader hands its map on")]
            fn visit_map<A: MapAccess<'de>>($this, mut $map: A) -> Result<$value, A::Error> $body

            $($more)?
        }

        impl<'de> DeserializeSeed<'de> for $reader {
            type Value = $value;

            fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<$value, D::Error> {
                json.deserialize_any(self)
            }
        }
    };
}

struct Record(Vec<Entry>);
struct RecordReader;

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        RecordReader.deserialize(json)
    }
}

object!(RecordReader => Record, |self, map| {
    let (mut urn, mut kind, mut name) = (None, None, None::<&str>);
    let (mut subject, mut early, mut snapshots) = (None, None::<&RawValue>, None);
    while let Some(key) = map.next_key()? {
        match (key, name) {
            ("entityUrn", _) => once(&mut urn, map.next_value()?)?,
            ("changeType", _) => match map.next_value()? {
                ChangeType::Patch | ChangeType::Delete => return Err(unusual()),
                other => once(&mut kind, other)?,
            },
            ("aspectName", _) => once(&mut name, map.next_value()?)?,
            ("aspect", Some(name)) => once(&mut subject, map.next_value_seed(Body(name))?)?,
            ("aspect", None) => once(&mut early, map.next_value()?)?,
            ("proposedSnapshot", _) => {
                once(&mut snapshots, map.next_value::<BTreeMap<&str, Snapshot>>()?)?;
            }
            ("bucket" | "hedgerowFixture", _) => return Err(unusual()),
            _ => drop(map.next_value::<IgnoredAny>()?),
        }
    }
    if let Some(body) = early {
        let mut json = serde_json::Deserializer::from_str(body.get());
        let read = name.and_then(|name| Body(name).deserialize(&mut json).ok());
        once(&mut subject, read.ok_or_else(unusual)?)?;
    }
    match (urn, subject, snapshots) {
        (Some(urn), Some(subject), None) => {
            let kind = kind.unwrap_or_default();
            Ok(Record(vec![Entry::Change(Change { urn, kind, subject })]))
        }
        (None, None, Some(snapshots)) => {
            Ok(Record(snapshots.into_values().flat_map(Snapshot::entries).collect()))
        }
        _ => Err(unusual()),
    }
});

/// What stands under `aspect`, for the aspect of this name.
struct Body<'a>(&'a str);

object!(Body<'_> => Subject, |self, map| {
    let mut subject = None;
    while let Some(key) = map.next_key()? {
        match key {
            "json" | "value" => once(&mut subject, next_subject(&mut map, self.0)?)?,
            _ => drop(map.next_value::<IgnoredAny>()?),
        }
    }
    subject.ok_or_else(unusual)
});

fn next_subject<'de, A: MapAccess<'de>>(map: &mut A, name: &str) -> Result<Subject, A::Error> {
    let subject = Subject::named(Some(name), |name| map.next_value_seed(Aspect(name)))?;
    if !matches!(subject, Subject::Aspect(..)) {
        map.next_value::<IgnoredAny>()?;
    }
    Ok(subject)
}

/// The value of the aspect of this name, as an object or inside a string.
struct Aspect(&'static str);

object!(Aspect => Content, |self, map| {
    // These have a limit on their size, which only their whole text can be held to.
    if Aspects::is_verbatim(self.0) {
        return Err(unusual());
    }
    let mut aspects = Box::<Aspects>::default();
    aspects.read(self.0, MapAccessDeserializer::new(map))?;
    Content::of(aspects).map_err(|_| unusual())
}
fn visit_str<E: Error>(self, json: &str) -> Result<Content, E> {
    Content::parse(self.0, json).map_err(|_| unusual())
});

#[derive(Deserialize)]
struct Snapshot {
    urn: Urn,
    aspects: Vec<Classed>,
}

impl Snapshot {
    fn entries(self) -> impl Iterator<Item = Entry> {
        let subjects = self.aspects.into_iter().map(|Classed(subject)| subject);
        std::iter::once(Subject::Entity).chain(subjects).map(move |subject| {
            Entry::Change(Change { urn: self.urn.clone(), kind: ChangeType::Upsert, subject })
        })
    }
}

/// One aspect, under the name of its class.
struct Classed(Subject);
struct ClassedReader;

impl<'de> Deserialize<'de> for Classed {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        ClassedReader.deserialize(json)
    }
}

object!(ClassedReader => Classed, |self, map| {
    let class = map.next_key()?.ok_or_else(unusual)?;
    next_subject(&mut map, &aspect_name(class)).map(Classed)
});

#[cfg(test)]
mod tests {
    use super::*;

    fn read_in_full(text: &str) -> Option<String> {
        super::super::record::entries(text).ok().map(|entries| format!("{entries:?}"))
    }

    #[test]
    fn both_readers_agree_wherever_this_one_answers() {
        let example = include_str!("../../../../examples/catalog.json");
        let usual = example.lines().filter(|line| line.len() > 1);
        let usual = usual.map(|line| (line.trim_end_matches(',').to_owned(), true));
        let proposals = [
            (r#""aspect":{"json":{"removed":true}},"aspectName":"status""#, true),
            (r#""aspectName":"status","aspect":{"value":"{\"removed\":true}","a":1}"#, true),
            (r#""aspectName":"tagKey","aspect":{"json":{"name":"x"}}"#, true),
            (r#""aspectName":"other","aspect":{"json":[1]},"changeType":"CREATE""#, true),
            (r#""aspectName":"status","aspect":{"json":{}},"changeType":"PATCH""#, false),
            (r#""aspectName":"status","aspect":{"json":[true]}"#, false),
            (r#""aspectName":"status","aspect":{"json":{},"value":"{}"}"#, false),
            (r#""aspectName":"status","aspect":{"json":{}},"aspectName":"domains""#, false),
            (r#""aspect":{"json":{}},"aspectName":"status","aspect":{"json":{}}"#, false),
            (r#""aspect":{"json":{}}"#, false),
        ]
        .map(|(rest, is_usual)| (format!(r#"{{"entityUrn":"urn:li:tag:x",{rest}}}"#), is_usual));
        let snapshots = [
            (r#"{"a.Status":{"removed":true}},{"a.Other":{}}"#, true),
            (r#"{"a.Status":{},"a.Domains":{"domains":[]}}"#, false),
        ]
        .map(|(aspects, is_usual)| {
            let snapshot = format!(r#"{{"urn":"urn:li:tag:x","aspects":[{aspects}]}}"#);
            (format!(r#"{{"proposedSnapshot":{{"a.TagSnapshot":{snapshot}}}}}"#), is_usual)
        });
        for (text, is_usual) in usual.chain(proposals).chain(snapshots) {
            let quick =
                entries(&format!("{text},")).map(|(it, length)| (format!("{it:?}"), length));
            let expected = is_usual.then(|| (read_in_full(&text).unwrap(), text.len()));
            assert_eq!(quick, expected, "{text}");
        }
    }
}
