//! Our own copy of each request: one file for each server, workspace, rule and asset.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hedgerow_model::Urn;
use hedgerow_workspace::{Draft, Home};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{RequestError, Terms};
use crate::approval::digest;

pub(super) const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sent {
    pub format: u64,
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
        folder(self.home).join(format!("{}.json", digest(key)))
    }
}

pub(super) fn folder(home: &Home) -> PathBuf {
    home.dir().join("requests")
}

pub(super) fn load(file: &Path) -> Result<Option<Sent>, RequestError> {
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|cause| fault(file, cause))?,
    };
    let value: Value = serde_json::from_slice(&bytes).map_err(|cause| fault(file, cause))?;
    if value.get("format").and_then(Value::as_u64) > Some(FORMAT) {
        return Err(fault(file, "it was written by a newer hedgerow: upgrade"));
    }
    serde_json::from_value(value).map_err(|cause| fault(file, cause))
}

/// Oldest first.
pub(super) fn load_all(home: &Home) -> Result<Vec<Sent>, RequestError> {
    let (folder, mut all) = (folder(home), Vec::new());
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(all),
        entries => entries.map_err(|cause| fault(&folder, cause))?,
    };
    for entry in entries {
        let file = entry.map_err(|cause| fault(&folder, cause))?.path();
        if file.extension().is_some_and(|it| it == "json") {
            all.extend(load(&file)?);
        }
    }
    all.sort_by_key(|sent| sent.sent_at);
    Ok(all)
}

pub(super) fn save(file: &Path, sent: &Sent) -> Result<(), RequestError> {
    let write = || Draft::store(file, &serde_json::to_vec_pretty(sent)?);
    write().map_err(|cause| fault(file, cause))
}

fn fault(file: &Path, cause: impl ToString) -> RequestError {
    RequestError::Store { file: file.to_owned(), cause: cause.to_string() }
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
