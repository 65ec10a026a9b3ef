//! Connection strings: a name, a URL or `key=value` pairs. Only the database and the schema are
//! taken from one, because the rest may hold a password.

use hedgerow_sql::HOLE;

use crate::text::{leading_name, listed};

/// A database's or a schema's name, unless only running the call would reveal it.
pub(crate) fn known(name: &str) -> Option<String> {
    let name = name.trim_matches(['"', '\'', '`', ';', ' ', '{', '}']);
    (!name.is_empty() && !name.contains(HOLE)).then(|| name.to_lowercase())
}

pub(crate) fn database_in(address: &str) -> Option<String> {
    // The last is SQL Server's `Initial Catalog`.
    let names = |key: &str| listed("dbname database databasename catalog", &key.to_lowercase());
    match pairs(address).rfind(|(key, _)| names(key)) {
        Some((_, name)) => known(name),
        None if address.contains("://") => known(url_path(address).next()?),
        None if address.contains('=') => None,
        None if address.contains('@') => known(url_path(address).next()?),
        None => known(address),
    }
}

pub(crate) fn pairs(address: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    address.split([' ', '?', '&', ';']).filter_map(|pair| pair.split_once('='))
}

/// The host, and then each segment of the path.
pub(crate) fn url_parts(url: &str) -> impl Iterator<Item = &str> {
    let after_scheme = url.split_once("://").map_or("", |(_, rest)| rest);
    let after_password = url.rsplit_once('@').map_or(after_scheme, |(_, rest)| rest);
    after_password.split(['?', ';']).next().unwrap_or_default().split('/')
}

/// A database, and for some systems a schema.
pub(crate) fn url_path(url: &str) -> impl Iterator<Item = &str> {
    url_parts(url).skip(1)
}

/// The first schema of a `search_path` among PostgreSQL's options.
pub(crate) fn search_path(options: &str) -> Option<String> {
    let decoded = options.replace("%3D", "=").replace("%3d", "=");
    decoded.split_once("search_path=").map(|(_, path)| leading_name(path).to_owned())
}
