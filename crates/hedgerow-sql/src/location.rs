//! Addresses in object stores.

use hedgerow_model::ObjectPath;

use crate::HOLE;

/// The bucket and folders that an S3, Google Cloud Storage or Azure address names, in any of its
/// spellings. A [`HOLE`] becomes `*`. Any other address gives `None`.
pub fn object_path(url: &str) -> Option<ObjectPath> {
    let (scheme, rest) = url.trim().split_once("://")?;
    let scheme = scheme.to_ascii_lowercase();
    let rest = rest.to_lowercase().replace(HOLE, "*");
    let rest = if scheme.starts_with("http") { &rest } else { without_login(&rest) };
    // A query string may hold a signature, and is no part of the name.
    let rest = match rest.split_once('?') {
        Some((address, query)) if query.contains('=') => address,
        _ => rest,
    };
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let azure_account = host.contains(".blob.core.") || host.contains(".dfs.core.");
    let (platform, bucket) = match scheme.as_str() {
        "s3" | "s3a" | "s3n" => ("s3", host),
        "gs" | "gcs" => ("gcs", host),
        "abfs" | "abfss" | "wasb" | "wasbs" | "az" | "azure" => {
            ("abs", if azure_account || !user.is_empty() { user } else { host })
        }
        "http" | "https" if azure_account => ("abs", ""),
        "http" | "https" => web_bucket(host)?,
        _ => return None,
    };
    let segments: Vec<String> = std::iter::once(bucket)
        .chain(path.split('/'))
        .filter(|segment| !segment.is_empty())
        .map(str::to_owned)
        .collect();
    let account =
        host.split('.').next().filter(|it| azure_account && *it != "*").map(str::to_owned);
    (!segments.is_empty()).then(|| ObjectPath { platform: platform.into(), segments, account })
}

/// No bucket's name has a colon, and a secret key may hold both `/` and `@`.
fn without_login(address: &str) -> &str {
    let has_login = address.split('/').next().is_some_and(|first| first.contains(':'));
    let folders = address.rsplit_once('/').map_or(address, |(folders, _)| folders);
    let end = folders.rfind('@').or(address.rfind('@')).filter(|_| has_login);
    end.and_then(|at| address.get(at + 1..)).unwrap_or(address)
}

/// The store, and the bucket if the host names it. Otherwise the path starts with the bucket.
fn web_bucket(host: &str) -> Option<(&'static str, &str)> {
    let google = ["storage.googleapis.com", "storage.cloud.google.com"];
    if let Some(bucket) = google.iter().find_map(|suffix| host.strip_suffix(suffix)) {
        return Some(("gcs", bucket.trim_end_matches('.')));
    }
    let labels = host.trim_end_matches(".cn").strip_suffix("amazonaws.com")?;
    let hosted = labels.rsplit_once(".s3.").or_else(|| labels.rsplit_once(".s3-"));
    match hosted {
        Some((bucket, _)) => Some(("s3", bucket)),
        None => (labels.starts_with("s3.") || labels.starts_with("s3-")).then_some(("s3", "")),
    }
}
