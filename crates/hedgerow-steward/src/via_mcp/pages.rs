//! Whole lists from the server's paged tools. A list that does not add up is an error.

use std::collections::HashSet;

use hedgerow_model::{LookupError, Urn};
use serde_json::{Value, json};

use super::{Route, count, list, text, urn_at};

const SEARCH_PAGE: usize = 50;
const ENTITY_PAGE: usize = 10;
/// `get_lineage` fetches this many neighbours, and its offset moves only among them.
const MOST_NEIGHBOURS: usize = 1000;
const MOST_ENTRIES: usize = 1_000_000;

/// An entity, or `None` if there is no such thing.
pub(super) type Fetched = Result<Option<Value>, LookupError>;

/// Where a tool's answer has its total and its entries, and where an entry has its identity.
pub(super) struct Shape<'a> {
    pub total: &'a str,
    pub entries: &'a str,
    pub key: &'a str,
}

/// Fills `all`, which keeps what was read if the rest fails.
pub(super) fn gather(
    shape: &Shape<'_>,
    all: &mut Vec<Value>,
    mut page_at: impl FnMut(usize) -> Result<Value, LookupError>,
) -> Result<(), LookupError> {
    let (mut offset, mut seen, mut first_total) = (0, HashSet::new(), None);
    loop {
        let page = page_at(offset)?;
        let (total, entries) = (count(&page, shape.total)?, list(&page, shape.entries));
        let known = all.len();
        let is_new =
            |entry: &&Value| text(entry, shape.key).is_some_and(|key| seen.insert(key.to_owned()));
        all.extend(entries.iter().filter(is_new).cloned());
        offset += entries.len();
        if *first_total.get_or_insert(total) != total {
            return Err(LookupError::new("the list changed while it was being read"));
        } else if total > MOST_ENTRIES {
            let why = format!("the MCP server counted {total}, over the limit of {MOST_ENTRIES}");
            return Err(LookupError::new(why));
        } else if all.len() == total {
            return Ok(());
        } else if all.len() == known || offset >= total {
            let given = all.len();
            return Err(LookupError::new(format!(
                "the MCP server counted {total}, and gave {given}"
            )));
        }
    }
}

impl Route {
    /// Every entity of a type, and why the list is not whole if it is not.
    pub(super) fn search(&self, entity_type: &str) -> (Vec<Urn>, Result<(), LookupError>) {
        let shape = Shape { total: "/total", entries: "/searchResults", key: "/entity/urn" };
        let (mut entries, filter) = (Vec::new(), format!("entity_type = {entity_type}"));
        let mut outcome = gather(&shape, &mut entries, |offset| {
            // Relevance gives no stable order to page through.
            let arguments = json!({ "filter": filter, "sort_by": "urn", "sort_order": "asc",
                "num_results": SEARCH_PAGE, "offset": offset });
            self.rpc.call("search", &arguments)
        });
        let parsed = entries.iter().map(|entry| urn_at(entry, shape.key));
        let found =
            parsed.filter_map(|urn| urn.map_err(|cause| outcome = Err(cause)).ok()).collect();
        (found, outcome)
    }

    pub(super) fn fetch(&self, urn: &Urn) -> Fetched {
        self.entity_in(&self.rpc.call("get_entities", &json!({ "urns": [urn] }))?, urn)
    }

    /// Asks for each page only when it is reached.
    pub(super) fn fetch_all<'a>(
        &'a self,
        urns: &'a [Urn],
    ) -> impl Iterator<Item = (&'a Urn, Fetched)> {
        urns.chunks(ENTITY_PAGE).flat_map(move |page| {
            let answer = self.rpc.call("get_entities", &json!({ "urns": page }));
            page.iter().map(move |urn| {
                (urn, answer.as_ref().map_err(Clone::clone).and_then(|it| self.entity_in(it, urn)))
            })
        })
    }

    /// The whole schema of a dataset that was just fetched.
    pub(super) fn fields(&self, urn: &Urn, entity: &Value) -> Result<Vec<Value>, LookupError> {
        if entity.pointer("/schemaMetadata/schemaFieldsTruncated").is_none() {
            return Ok(list(entity, "/schemaMetadata/fields").to_vec());
        }
        let shape = Shape { total: "/totalFields", entries: "/fields", key: "/fieldPath" };
        let mut fields = Vec::new();
        gather(&shape, &mut fields, |offset| {
            self.rpc
                .call("list_schema_fields", &json!({ "urn": urn, "limit": 1000, "offset": offset }))
        })?;
        Ok(fields)
    }

    pub(super) fn neighbours(&self, urn: &Urn, upstream: bool) -> Result<Vec<Urn>, LookupError> {
        let side = if upstream { "/upstreams" } else { "/downstreams" };
        let (total, entries) = (format!("{side}/total"), format!("{side}/searchResults"));
        let (shape, mut all) =
            (Shape { total: &total, entries: &entries, key: "/entity/urn" }, Vec::new());
        gather(&shape, &mut all, |offset| {
            let arguments = json!({ "urn": urn, "upstream": upstream, "max_hops": 1,
                "max_results": MOST_NEIGHBOURS, "offset": offset });
            self.rpc.call("get_lineage", &arguments)
        })?;
        let found = all.iter().map(|entry| urn_at(entry, shape.key));
        found.filter(|other| other.as_ref() != Ok(urn)).collect()
    }

    fn entity_in(&self, answer: &Value, urn: &Urn) -> Fetched {
        let entity = list(answer, "").iter().find(|it| text(it, "/urn") == Some(urn.as_str()));
        let entity = entity.ok_or_else(|| LookupError::new("get_entities left it out"))?;
        match entity.get("error").map(|error| error.as_str().unwrap_or_default()) {
            None => Ok(Some(entity.clone())),
            Some(error) if error == format!("Entity {urn} not found") => Ok(None),
            Some(error) => Err(self.rpc.error(&format!("get_entities failed: {error}"))),
        }
    }
}
