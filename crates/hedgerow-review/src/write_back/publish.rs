//! Puts one session's review on a server.

use std::collections::BTreeMap;
use std::slice;

use hedgerow_audit::Revision;
use hedgerow_catalog::{Catalog, LineageRequest};
use hedgerow_datahub::{Client, ErrorKind, ServerError, key_aspect};
use hedgerow_model::{Confidence, Intent, Position, Target, Touch, Urn, UrnError};
use hedgerow_policy::{Policy, WriteBack};
use serde::Serialize;
use serde_json::{Value, json};

use super::converge::{converge, overlay};
use super::discretion::is_clients_own;
use super::document::{Document, render};
use super::property::{self, ASSET_TYPES};
use super::review::{Contact, Review};
use super::{Refusals, WriteBackError, digest};

const INFO: &str = "documentInfo";
const REVISION: &str = "hedgerow.revision";
const CLIENT: &str = "hedgerow.client";

/// What `relatedAssets` accepts beside [`ASSET_TYPES`].
const LABEL_TYPES: [&str; 3] = ["domain", "glossaryTerm", "tag"];

/// What a fresh read found on the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Written {
    /// `None` if the server has no documents.
    pub document: Option<Urn>,
    /// The assets that the document links to.
    pub linked: Vec<Urn>,
    /// The assets that have the property.
    pub marked: Vec<Urn>,
    /// The types of entity that the token may not write, which were left as they were.
    pub refused: Vec<&'static str>,
}

pub(super) fn publish(
    client: &Client,
    policy: &Policy,
    session_id: &str,
    review: &Review,
) -> Result<Written, WriteBackError> {
    let mut assets = linkable(client, review)?;
    let mut left_out: Vec<Urn> = assets.keys().cloned().collect();
    if policy.write_back == WriteBack::Own {
        keep_own(&Catalog::uncached(client.clone()), policy, &mut assets)?;
    }
    left_out.retain(|urn| !assets.contains_key(urn));

    let document = render(policy, session_id, review, &assets);
    let urn = document_urn(&[&policy.workspace_id, session_id])?;
    let mut refused = Refusals::default();
    let (document, linked) = match client.read_aspect(slice::from_ref(&urn), INFO) {
        Ok(stored) => {
            // Two clients' workspaces may have the same id, and one session may reach both.
            let mut clients = stored.iter().filter_map(|it| custom(it.value.as_ref(), CLIENT));
            let urn = match clients.find(|name| *name != document.client) {
                Some(_) => document_urn(&[&policy.workspace_id, session_id, &document.client])?,
                None => urn,
            };
            let written =
                refused.pass("document", upsert(client, &urn, &document, review.revision))?;
            written.map(|()| (Some(urn), document.links)).unwrap_or_default()
        }
        Err(error) if lacks_documents(client, &error)? => (None, Vec::new()),
        Err(error) => return Err(error.into()),
    };
    property::unmark(client, left_out, &policy.workspace_id, document.as_ref())?;
    let marked =
        property::mark(client, &assets, &policy.workspace_id, document.as_ref(), &mut refused)?;
    let (refused, errors): (Vec<_>, Vec<_>) = refused.0.into_iter().unzip();
    // A session stays in the outbox until its main record is written.
    let is_unwritten = refused.contains(&"document") || (document.is_none() && marked.is_empty());
    match errors.into_iter().next().filter(|_| is_unwritten) {
        Some(error) => Err(error),
        None => Ok(Written { document, linked, marked, refused }),
    }
}

fn document_urn(parts: &[&str]) -> Result<Urn, UrnError> {
    Urn::parse(format!("urn:li:document:hedgerow-{}", digest(parts)))
}

fn custom<'a>(info: Option<&'a Value>, key: &str) -> Option<&'a str> {
    info?.get("customProperties")?.get(key)?.as_str()
}

/// The touched assets that exist on this server.
fn linkable(client: &Client, review: &Review) -> Result<BTreeMap<Urn, Contact>, WriteBackError> {
    let mut touched = review.assets();
    let mut assets = BTreeMap::new();
    for entity_type in ASSET_TYPES.into_iter().chain(LABEL_TYPES) {
        let urns = touched.keys().filter(|urn| urn.entity_type() == entity_type);
        let urns: Vec<Urn> = urns.cloned().collect();
        let stored = client.read_aspect(&urns, &key_aspect(entity_type))?;
        let existing = stored.iter().filter(|stored| stored.exists);
        assets.extend(existing.filter_map(|stored| touched.remove_entry(&stored.urn)));
    }
    Ok(assets)
}

/// A decision says whose an asset is only where a rule matched, so the catalog is asked again.
fn keep_own(
    catalog: &Catalog,
    policy: &Policy,
    assets: &mut BTreeMap<Urn, Contact>,
) -> Result<(), WriteBackError> {
    let touch = |urn: &Urn| Touch {
        target: Target::Urn(urn.clone()),
        raw: urn.to_string(),
        intent: Intent::Read,
        executes: false,
        confidence: Confidence::Exact,
        extractor: String::new(),
        position: Position::default(),
        connection: None,
    };
    let touches: Vec<Touch> = assets.keys().map(touch).collect();
    let no_lineage = LineageRequest { critical: &[], wanted: &|_| false };
    let mut is_own = BTreeMap::new();
    for resolution in catalog.evidence(&touches, &no_lineage).resolutions {
        resolution.doubt.map_or(Ok(()), Err)?;
        let candidates = resolution.lookup.answers().map_err(Clone::clone)?;
        for asset in candidates.iter().flat_map(|candidate| &candidate.assets) {
            *is_own.entry(asset.urn.clone()).or_insert(true) &= is_clients_own(policy, asset);
        }
    }
    assets.retain(|urn, _| is_own.get(urn) == Some(&true));
    Ok(())
}

/// Only the server's own word or its version counts, since a bad request can have other causes.
fn lacks_documents(client: &Client, error: &ServerError) -> Result<bool, ServerError> {
    if !matches!(error.kind, ErrorKind::BadRequest | ErrorKind::NotFound | ErrorKind::Server) {
        return Ok(false);
    }
    if error.lacks_entity_type() {
        return Ok(true);
    }
    Ok(!client.describe()?.has_documents())
}

fn upsert(
    client: &Client,
    urn: &Urn,
    document: &Document,
    revision: Revision,
) -> Result<(), WriteBackError> {
    let stamp = json!({ "time": revision.latest_ms, "actor": client.me()? });
    let urn = slice::from_ref(urn);
    converge(client, urn, INFO, |it| revised(it.value.as_ref(), document, revision, &stamp))?;
    // Out of global navigation and search, where an agent working for another client could meet it.
    let settings = ("documentSettings", json!({ "showInGlobalContext": false }));
    for (aspect, initial) in [settings, ("subTypes", json!({ "typeNames": ["Decision"] }))] {
        converge(client, urn, aspect, |it| it.value.is_none().then(|| initial.clone()))?;
    }
    Ok(())
}

/// `None` if the server holds this rendering already, or one of a later revision.
pub(super) fn revised(
    stored: Option<&Value>,
    document: &Document,
    revision: Revision,
    stamp: &Value,
) -> Option<Value> {
    let field = |key: &str| stored?.get(key);
    let stored_revision = || {
        let (latest, events) = custom(stored, REVISION)?.split_once('.')?;
        Some(Revision { latest_ms: latest.parse().ok()?, events: events.parse().ok()? })
    };
    if stored_revision() > Some(revision) {
        return None;
    }
    let links: Vec<Value> = document.links.iter().map(|urn| json!({ "asset": urn })).collect();
    let properties = json!({
        REVISION: format!("{}.{}", revision.latest_ms, revision.events),
        CLIENT: document.client,
    });
    let content = json!({
        "title": document.title,
        "contents": { "text": document.text },
        "relatedAssets": links,
        "customProperties": overlay(field("customProperties"), properties),
    });
    let content = overlay(stored, content);
    if stored == Some(&content) {
        return None;
    }
    let initial = json!({
        "status": { "state": "PUBLISHED" },
        "source": { "sourceType": "NATIVE" },
        "created": stamp,
    });
    let content = overlay(Some(&initial), content);
    Some(overlay(Some(&content), json!({ "lastModified": stamp })))
}
