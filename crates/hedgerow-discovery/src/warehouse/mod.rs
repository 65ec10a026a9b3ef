//! A database's tables and columns, through the client program that the user is logged in to.
//!
//! Only the information schema is read, and never a row. hedgerow holds no driver and no password.

mod programs;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use hedgerow_clients::saved::Saved;
use hedgerow_model::{Address, PII_CANDIDATE, Urn};
use hedgerow_pii::{ColumnInfo, candidates};
use serde_json::json;

pub enum Warehouse {
    /// With the saved connection that logs in there, if there is one.
    Server(Address, Option<Saved>),
    /// A SQLite or DuckDB database.
    File(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum WarehouseError {
    #[error("`{0}` is not on the PATH, and it is what reads this kind of database")]
    Missing(&'static str),
    #[error("`{0}` could not be started: {1}")]
    NotStarted(&'static str, std::io::Error),
    #[error("`{0}` failed: {1}")]
    Failed(&'static str, String),
    #[error("`{0}` printed something other than a list of tables")]
    Unexpected(&'static str),
    #[error("`{0}` has no saved connection to that server, and cannot log in without one")]
    NoLogin(&'static str),
    #[error(
        "only PostgreSQL, MySQL, Snowflake, BigQuery, Databricks, DuckDB and SQLite can be read"
    )]
    Unsupported,
    #[error("that file is neither a SQLite nor a DuckDB database")]
    NotADatabase,
    #[error("that file could not be read: {0}")]
    File(std::io::Error),
}

/// Each table's columns with their types, by the parts of its name.
#[derive(Default)]
pub struct Tables {
    /// DataHub's name for the kind of database.
    pub platform: &'static str,
    pub columns: BTreeMap<Vec<String>, Vec<(String, String)>>,
}

impl Warehouse {
    /// `progress` is told how many tables there are so far.
    pub fn tables(&self, progress: &mut dyn FnMut(usize)) -> Result<Tables, WarehouseError> {
        programs::read(self, progress)
    }
}

impl Tables {
    /// Writes DataHub's records for each table that `place` gives a domain and an environment.
    /// Returns how many columns are candidates for personal data.
    pub fn write(
        &self,
        to: &mut dyn Write,
        place: impl Fn(&[String]) -> Option<(Urn, String)>,
    ) -> std::io::Result<usize> {
        let mut marked = 0;
        for (parts, columns) in &self.columns {
            let Some((domain, environment)) = place(parts) else { continue };
            let name = parts.join(".").to_lowercase();
            let urn = Urn::for_dataset(self.platform, &name, &environment)
                .map_err(std::io::Error::other)?;
            let described = Vec::from_iter(
                columns.iter().map(|(name, kind)| ColumnInfo { name, data_type: Some(kind) }),
            );
            let fields = columns.iter().zip(candidates(&name, &described)).map(|((name, kind), candidate)| {
                marked += usize::from(candidate.is_some());
                json!({ "fieldPath": name, "nativeDataType": kind, "globalTags": candidate.map(|_| json!({ "tags": [{ "tag": PII_CANDIDATE }] })) })
            });
            let aspects = [
                ("schemaMetadata", json!({ "fields": Vec::from_iter(fields) })),
                ("domains", json!({ "domains": [domain] })),
            ];
            for (aspect, body) in aspects {
                writeln!(
                    to,
                    "{}",
                    json!({ "entityType": "dataset", "entityUrn": urn, "changeType": "UPSERT", "aspectName": aspect, "aspect": { "json": body } })
                )?;
            }
        }
        Ok(marked)
    }
}
