//! Removes what is foreign from a result, and leaves the rest in the shape that it had.
//!
//! A foreign name takes with it the nearest thing that is about it: an item of a list, a field of
//! another asset, or a line of text. In a description only the name goes.

use std::collections::HashSet;
use std::mem::take;
use std::ops::Range;

use hedgerow_model::Target;
use hedgerow_model::text::listed;
use serde_json::{Map, Value, json};

use super::placing::{Places, Whose};
use super::response::{Blocks, COLUMN_KEY};
use crate::mentions::mentions;

const WITHHELD: &str = "[withheld]";
const COUNTS: &str = "count total returned pathCount totalCount numEntities total_matches \
    documents_with_matches";
/// Where a permitted asset lives, which is no secret once the asset is not.
const WHEREABOUTS: &str = "domain domains container parentContainers browsePathV2";
/// SQL gives away a table's columns along with its name.
const SQL_KEYS: &str = "statement sql subjects";

/// How many assets went. `None` if nothing changed.
pub(super) fn prune(blocks: &mut Blocks, places: &Places) -> Option<usize> {
    if places.foreign.is_empty() {
        return None;
    }
    let original = blocks.0.clone();
    let mut pruner = Pruner { places, gone: HashSet::new(), cuts: 0 };
    blocks.0.retain_mut(|block| match block {
        Value::String(text) => {
            *text = pruner.lines(text);
            true
        }
        // The result as a whole is about no one of the things in it.
        Value::Object(fields) if !fields.contains_key("urn") => {
            pruner.fields(fields, None);
            true
        }
        _ => pruner.keeps(block, ""),
    });
    (blocks.0 != original).then_some(pruner.gone.len())
}

struct Pruner<'a> {
    places: &'a Places,
    gone: HashSet<String>,
    cuts: usize,
}

impl Pruner<'_> {
    /// False if the value is about something foreign. The JSON reader bounds the depth.
    fn keeps(&mut self, value: &mut Value, key: &str) -> bool {
        let cuts = self.cuts;
        let kept = match value {
            Value::String(text) => key == COLUMN_KEY || self.keeps_text(text),
            Value::Array(items) if key == "facets" => {
                items.retain_mut(|facet| self.keeps_facet(facet));
                true
            }
            // Dropping a step would invent an edge between its neighbours.
            Value::Array(steps) if key == "path" => {
                for step in steps {
                    if !self.keeps(step, "") {
                        *step = json!({ "urn": WITHHELD });
                    }
                }
                true
            }
            Value::Array(items) => {
                items.retain_mut(|item| self.keeps(item, ""));
                true
            }
            Value::Object(fields) => self.keeps_object(fields),
            _ => true,
        };
        kept && !(listed(SQL_KEYS, key) && self.cuts > cuts)
    }

    fn keeps_object(&mut self, fields: &mut Map<String, Value>) -> bool {
        let urn = fields.get("urn").and_then(Value::as_str).unwrap_or_default().to_owned();
        if !self.foreign_spans(&urn).is_empty() {
            return false;
        }
        let own = mentions(&urn).into_iter().next();
        let place = own.as_ref().and_then(|it| self.places.of.get(&it.target)).copied();
        let lost = self.fields(fields, place);
        match (own, place) {
            (None, _) => lost.is_empty(),
            // The result may know of a domain that the workspace's catalog has not seen yet.
            (Some(_), None) if lost.iter().any(|key| key == "domain") => {
                self.gone.insert(urn);
                false
            }
            _ => true,
        }
    }

    /// Returns the keys that went, and lowers the counts beside a list that shrank.
    fn fields(&mut self, fields: &mut Map<String, Value>, place: Option<Whose>) -> Vec<String> {
        let (mut lost, mut shrunk) = (Vec::new(), 0);
        fields.retain(|key, value| {
            if place == Some(Whose::Permitted) && listed(WHEREABOUTS, key) {
                return true;
            }
            if !self.foreign_spans(key).is_empty() {
                return false;
            }
            let length = |value: &Value| value.as_array().map_or(0, Vec::len);
            let before = length(value);
            let kept = self.keeps(value, key);
            shrunk += if key == "facets" { 0 } else { before - length(value) };
            lost.extend((!kept).then(|| key.clone()));
            kept
        });
        for (_, count) in fields.iter_mut().filter(|(key, _)| listed(COUNTS, key)) {
            if let Some(number) = count.as_u64() {
                *count = number.saturating_sub(shrunk as u64).into();
            }
        }
        lost
    }

    /// Facets sum up pages that we have not seen, so an owner or a container among them may be
    /// another client's with nothing to show it. Only those known to be ours stay.
    fn keeps_facet(&mut self, facet: &mut Value) -> bool {
        let gone = take(&mut self.gone);
        if let Some(buckets) = facet.get_mut("aggregations").and_then(Value::as_array_mut) {
            buckets.retain(|bucket| {
                let value = bucket["value"].as_str().unwrap_or_default();
                let place = mentions(value).first().and_then(|it| self.places.of.get(&it.target));
                !value.starts_with("urn:li:")
                    || value.starts_with("urn:li:dataPlatform:")
                    || place.is_some_and(|place| *place != Whose::Foreign)
            });
        }
        let kept = self.keeps(facet, "");
        self.gone = gone;
        kept && facet.get("aggregations") != Some(&json!([]))
    }

    fn keeps_text(&mut self, text: &mut String) -> bool {
        let spans = self.foreign_spans(text);
        if spans.iter().any(|span| span.len() == text.trim().len()) {
            return false;
        }
        let (mut masked, mut from) = (String::new(), 0);
        for span in spans {
            if let Some(between) = text.get(from..span.start) {
                masked.extend([between, WITHHELD]);
            }
            from = from.max(span.end);
        }
        *text = masked + text.get(from..).unwrap_or_default();
        true
    }

    /// Lines that are indented beneath a foreign one describe it, and go too.
    fn lines(&mut self, text: &str) -> String {
        let mut dropped_at = None;
        let keeps = |line: &&str| {
            let indent = line.len() - line.trim_start().len();
            if dropped_at.is_none_or(|dropped| indent <= dropped) {
                dropped_at = (!self.foreign_spans(line).is_empty()).then_some(indent);
            }
            dropped_at.is_none()
        };
        text.split_inclusive('\n').filter(keeps).collect()
    }

    /// In order of their starts. Each is counted as withheld.
    fn foreign_spans(&mut self, text: &str) -> Vec<Range<usize>> {
        let (mut spans, mut placed) = (Vec::new(), None);
        for mention in mentions(text) {
            // The longest reading that the catalog can place decides.
            let Some(place) = self.places.of.get(&mention.target) else { continue };
            if placed.replace(mention.span.start) == Some(mention.span.start) {
                continue;
            }
            if *place == Whose::Foreign {
                spans.push(mention.span);
                self.gone.extend(match mention.target {
                    Target::Urn(urn) if urn.entity_type() == "domain" => None,
                    Target::Urn(urn) => Some(urn.short_name().to_lowercase()),
                    name => Some(name.to_string()),
                });
            }
        }
        for client in &self.places.clients {
            spans.extend(text.match_indices(client).map(|(at, name)| at..at + name.len()));
        }
        spans.sort_by_key(|span| span.start);
        self.cuts += spans.len();
        spans
    }
}
