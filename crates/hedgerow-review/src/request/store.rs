//! Our own copy of each request: one file for each server, workspace, rule and asset.

use std::path::{Path, PathBuf};

use hedgerow_disk::{FileError, json};
use hedgerow_model::{Urn, digest};
use hedgerow_workspace::Home;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Terms;

pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sent {
    pub format: u32,
    pub server: String,
    pub workspace_root: String,
    /// The terms may withhold it. Where this is missing, they do not.
    pub workspace_id: Option<String>,
    pub sent_at: Timestamp,
    pub terms: Terms,
}

/// The requests of one workspace to one server.
pub(super) struct Store<'a> {
    pub home: &'a Home,
    pub server: &'a str,
    pub workspace_root: &'a str,
    pub workspace_id: &'a str,
}

impl Store<'_> {
    pub(super) fn file(&self, rule_id: &str, asset: &Urn) -> PathBuf {
        let key = json!([self.server, self.workspace_root, self.workspace_id, rule_id, asset]);
        folder(self.home).join(format!("{}.json", digest::of_json(key)))
    }
}

pub(super) fn folder(home: &Home) -> PathBuf {
    home.dir().join("requests")
}

pub(super) fn load(file: &Path) -> Result<Option<Sent>, FileError> {
    json::read(file, FORMAT)
}

/// Oldest first.
pub(super) fn load_all(home: &Home) -> Result<Vec<Sent>, FileError> {
    let mut all = Vec::new();
    for file in json::list(&folder(home))? {
        all.extend(load(&file)?);
    }
    all.sort_by_key(|sent| sent.sent_at);
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_of_a_request() {
        let sample =
            concat!(env!("CARGO_MANIFEST_DIR"), "/../hedgerow/tests/stores/request-v1.json");
        let Sent { server, terms, .. } = load(Path::new(sample)).unwrap().unwrap();
        assert_eq!(server, "https://datahub.acme.example");
        assert_eq!(
            (terms.rule_id.as_str(), terms.asset.short_name()),
            ("ZR-004", "acme.shop.orders")
        );
        assert_eq!(json!(terms.owners), json!(["urn:li:corpuser:grace"]));
    }
}
