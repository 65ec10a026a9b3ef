//! Facts, from the store behind `batchGet`, which is never behind a write.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;

use hedgerow_datahub::{ErrorKind, ServerError};
use hedgerow_model::Urn;
use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{MOST_THREADS, Server, parallel};
use crate::aspects::field_of;
use crate::live::question::{Answer, Fault, Reply};
use crate::server::{Entity, KINDS};

pub(super) const MOST_SPLITS: usize = 48;
const BATCH: usize = 1_000;
/// The route that takes several entity types at once.
const GENERIC: &str = "generic";

/// These can be large, and no verdict on a server's evidence rests on them.
const SKIPPED: [&str; 2] = ["upstreamLineage", "structuredProperties"];

/// An entity as the server sends it: its URN, and each aspect in an envelope.
type Sent = BTreeMap<String, Box<RawValue>>;

impl Server {
    pub(super) fn aspects(&self, urns: &[&Urn]) -> Vec<Answer> {
        let batches: Vec<&[&Urn]> = urns.chunks(BATCH).collect();
        let read = parallel(&batches, |batch| self.read_or_split(batch));
        let mut read: HashMap<&Urn, Answer> = read.into_iter().flatten().collect();
        let missing = || Err(Fault::local("an entity was asked for twice in one batch"));
        urns.iter().map(|urn| read.remove(urn).unwrap_or_else(missing)).collect()
    }

    /// One hidden or malformed URN fails its whole batch, and must not hide the others.
    fn read_or_split<'a>(&self, urns: &[&'a Urn]) -> Vec<(&'a Urn, Answer)> {
        let fault = match self.batch_get(urns).map(by_urn) {
            Ok(Ok(mut sent)) => {
                let mut reply = |urn| sent.remove(urn).map_or(Ok(Reply::Absent), parse);
                return urns.iter().map(|urn| (*urn, reply(*urn))).collect();
            }
            Ok(Err(fault)) => fault,
            Err(error) => {
                let is_refusal = matches!(error.kind, ErrorKind::Forbidden | ErrorKind::BadRequest);
                let parts = if is_refusal { split(urns) } else { Vec::new() };
                let spend = |left: usize| left.checked_sub(parts.len());
                if parts.len() > 1 && self.splits_left.try_update(Relaxed, Relaxed, spend).is_ok() {
                    let read = parallel(&parts, |part| self.read_or_split(part));
                    return read.into_iter().flatten().collect();
                }
                error.into()
            }
        };
        urns.iter().map(|urn| (*urn, Err(fault.clone()))).collect()
    }

    fn batch_get(&self, urns: &[&Urn]) -> Result<Vec<Sent>, ServerError> {
        let mut by_type: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for urn in urns {
            by_type.entry(urn.entity_type()).or_default().push(request_for(urn));
        }
        let route = |name: &str| format!("/openapi/v3/entity/{name}/batchGet");
        let tries_generic = by_type.len() > 1 && !self.lacks.has(GENERIC);
        if tries_generic {
            use ErrorKind::{BadRequest, NotFound, Server};
            match self.client.post::<HashMap<String, Vec<Sent>>>(&route(GENERIC), &by_type) {
                // An older server takes `generic` for an entity type, and fails in any of these ways.
                Err(error) if matches!(error.kind, BadRequest | NotFound | Server) => {}
                outcome => return Ok(outcome?.into_values().flatten().collect()),
            }
        }
        let sent = parallel(&Vec::from_iter(by_type), |(entity_type, requests)| {
            self.client.post::<Vec<Sent>>(&route(entity_type), requests)
        });
        let sent = sent.into_iter().collect::<Result<Vec<_>, _>>()?;
        if tries_generic {
            self.lacks.add(GENERIC);
        }
        Ok(sent.into_iter().flatten().collect())
    }
}

/// An entity of an unfamiliar type gets no names, which means all of its aspects.
fn request_for(urn: &Urn) -> Value {
    let kind = KINDS.iter().filter(|kind| kind.name == urn.entity_type());
    let names = kind.flat_map(|kind| kind.aspects()).filter(|it| !SKIPPED.contains(&it.as_str()));
    let urn = std::iter::once(("urn".to_owned(), json!(urn)));
    Value::Object(Map::from_iter(urn.chain(names.map(|name| (name, json!({}))))))
}

/// A dataset's columns stay with it, since they are hidden when it is.
fn split<'a>(urns: &[&'a Urn]) -> Vec<Vec<&'a Urn>> {
    let mut families: BTreeMap<Urn, Vec<&Urn>> = BTreeMap::new();
    for urn in urns {
        let head = field_of(urn).map_or_else(|| (*urn).clone(), |(dataset, _)| dataset);
        families.entry(head).or_default().push(urn);
    }
    let families = Vec::from_iter(families.into_values());
    if families.len() == 1 {
        let (columns, others) = urns.iter().partition(|urn| urn.entity_type() == "schemaField");
        return [columns, others].into_iter().filter(|part: &Vec<_>| !part.is_empty()).collect();
    }
    families.chunks(families.len().div_ceil(MOST_THREADS).max(1)).map(<[_]>::concat).collect()
}

fn by_urn(sent: Vec<Sent>) -> Result<HashMap<Urn, Entity>, Fault> {
    let all = sent.into_iter().map(Entity::try_from).map_ok(|it| (it.urn.clone(), it));
    all.try_collect().map_err(|_| Fault::local("the server sent an entity without a valid URN"))
}

fn parse(entity: Entity) -> Answer {
    let (urn, (aspects, malformed)) = (&entity.urn, entity.readable_aspects());
    match malformed.first() {
        Some((name, error)) => {
            Err(Fault::local(format!("the {name} of {urn} is malformed ({error})")))
        }
        None => Ok(Reply::Entity(aspects.into())),
    }
}
