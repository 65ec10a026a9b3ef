//! What `setup` has written before, so that it does not bring back what a person has since removed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hedgerow_disk::{FileError, json};
use serde::{Deserialize, Serialize};

const FILE: &str = "setup.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The folders that hold the clients' folders.
    pub roots: BTreeSet<PathBuf>,
    /// Each folder and address that it has added.
    pub added: BTreeSet<String>,
    /// Each dbt target that it has imported, by the name of its source, with a digest of what it held.
    pub imported: std::collections::BTreeMap<String, String>,
    /// The ids of the clients that `client retire` has retired.
    pub retired: BTreeSet<String>,
}

impl Memory {
    pub fn read(state: &Path) -> Result<Self, FileError> {
        Ok(json::read(&state.join(FILE), VERSION)?.unwrap_or_default())
    }

    pub fn save(&self, state: &Path) -> Result<(), FileError> {
        json::write(&state.join(FILE), &json::Versioned { version: VERSION, body: self })
    }
}
