//! The addresses that one kind of file declares under keys of its own.

use std::path::Path;

use hedgerow_clients::settings::{self, Setting};
use hedgerow_clients::{Field, Found};
use hedgerow_model::{Address, HOLE, ServerKind};

use crate::files::name_of;
use crate::text::{Labelled, words};

/// Terraform's kinds of resource, each with the key that holds its name.
const RESOURCES: [(&str, &str, ServerKind); 3] = [
    ("aws_s3_bucket", "bucket", ServerKind::S3),
    ("google_storage_bucket", "name", ServerKind::Gs),
    ("azurerm_storage_account", "name", ServerKind::Azure),
];

pub(crate) fn in_file(path: &Path, text: &str) -> Vec<Labelled> {
    let read = || settings::read(path, text, &mut |_| Some(HOLE.to_owned()));
    let mut found = match name_of(path).as_str() {
        "storage.yml" => rails_buckets(&read()),
        "databricks.yml" | "databricks.yaml" => bundle_hosts(&read()),
        name if name.ends_with(".tf") => terraform_buckets(text),
        _ => Vec::new(),
    };
    found.extend(azure_accounts(text).map(|it| (it, String::new())));
    found
}

fn rails_buckets(all: &[Setting]) -> Vec<Labelled> {
    let bucket = |bucket: &Setting| {
        let section = bucket.path.first()?;
        let service = all.iter().find(|it| it.key() == "service" && it.is_within(section))?;
        let kind =
            ServerKind::of_scheme(&service.value.to_lowercase()).filter(|it| it.is_store())?;
        Some((Address::new(kind, &bucket.value)?, section.clone()))
    };
    all.iter().filter(|it| it.key() == "bucket").filter_map(bucket).collect()
}

fn bundle_hosts(all: &[Setting]) -> Vec<Labelled> {
    let host = |it: &Setting| {
        let address =
            Found::one(Field::Host, &it.value).addresses(ServerKind::Databricks).pop()??;
        Some((
            address,
            it.path.get(1).filter(|_| it.is_within("targets")).cloned().unwrap_or_default(),
        ))
    };
    all.iter()
        .filter(|it| it.key() == "host" && it.is_within("workspace"))
        .filter_map(host)
        .collect()
}

fn terraform_buckets(text: &str) -> Vec<Labelled> {
    let bucket = |block: &str| {
        let (_, key, kind) =
            RESOURCES.iter().find(|(resource, ..)| words(block).next() == Some(resource))?;
        let (_, value) =
            block.lines().filter_map(|it| it.split_once('=')).find(|(it, _)| it.trim() == *key)?;
        Some((
            Address::new(*kind, value.trim().strip_prefix('"')?.split('"').next()?)?,
            String::new(),
        ))
    };
    text.split("resource ").filter_map(bucket).collect()
}

/// In a connection string, or in the address of a whole account.
fn azure_accounts(text: &str) -> impl Iterator<Item = Address> {
    let has_any = text.contains("AccountName=") || text.contains(".blob.core.windows.net");
    let lines = text
        .lines()
        .take_while(move |_| has_any)
        .filter(|it| !it.trim_start().starts_with(['#', '/']));
    let names = lines.flat_map(|it| it.split([';', '"', '\'', ' '])).filter_map(|it| {
        let in_url =
            || it.trim_end_matches('/').strip_suffix(".blob.core.windows.net")?.rsplit('/').next();
        it.strip_prefix("AccountName=").or_else(in_url)
    });
    // That one is the emulator's.
    names
        .filter(|it| *it != "devstoreaccount1")
        .filter_map(|it| Address::new(ServerKind::Azure, it))
}
