//! Connection strings: a name, a URL or `key=value` pairs. Only the database and the schema are
//! taken from one, because the rest may hold a password.

use hedgerow_model::HOLE;

/// A database's or a schema's name, unless only running the call would reveal it.
pub fn known(name: &str) -> Option<String> {
    let name = name.trim_matches(['"', '\'', '`', ';', ' ', '{', '}']);
    (!name.is_empty() && !name.contains(HOLE)).then(|| name.to_lowercase())
}

pub fn database_in(address: &str) -> Option<String> {
    // The last is SQL Server's `Initial Catalog`.
    let names = |key: &str| {
        ["dbname", "database", "databasename", "catalog"].contains(&&*key.to_lowercase())
    };
    match pairs(address).rfind(|(key, _)| names(key)) {
        Some((_, name)) => known(name),
        None if address.contains("://") => known(url_path(address).next()?),
        None if address.contains('=') => None,
        None if address.contains('@') => known(url_path(address).next()?),
        None => known(address),
    }
}

pub fn pairs(address: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    address.split([' ', '?', '&', ';']).filter_map(|pair| pair.split_once('='))
}

/// The host, and then each segment of the path.
pub fn url_parts(url: &str) -> impl Iterator<Item = &str> {
    let url = without_parameters(url);
    let after_scheme = url.split_once("://").map_or("", |(_, rest)| rest);
    let after_password = url.rsplit_once('@').map_or(after_scheme, |(_, rest)| rest);
    after_password.split(['?', ';']).next().unwrap_or_default().split('/')
}

/// Where a Supabase project's database is reached directly.
pub fn supabase_host(project: &str) -> String {
    format!("db.{project}.supabase.co")
}

/// A parameter may hold an `@`, and a password a `?`. Parameters begin only after a host.
fn without_parameters(url: &str) -> &str {
    let Some((start, parameters)) = url.split_once(['?', ';']) else { return url };
    let place = start.rsplit_once('@').or(start.split_once("://")).map_or("", |(_, it)| it);
    let port = place.split('/').next().and_then(|host| host.rsplit_once(':'));
    let has_host = port.is_none_or(|(_, port)| port.parse::<u16>().is_ok());
    let name = parameters.split_once('=').map(|(name, _)| name);
    if has_host && name.is_some_and(|name| !name.contains('@')) { start } else { url }
}

/// A database, and for some systems a schema.
pub fn url_path(url: &str) -> impl Iterator<Item = &str> {
    url_parts(url).skip(1).take_while(|segment| !segment.contains(' '))
}

/// The first schema of a `search_path` among PostgreSQL's options.
pub fn search_path(options: &str) -> Option<String> {
    let decoded = options.replace("%3D", "=").replace("%3d", "=");
    let (_, path) = decoded.split_once("search_path=")?;
    Some(path.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_part_of_a_password_is_taken_for_the_database() {
        for address in [
            "postgres://h/db?password=a@b/c",
            "postgres://u@h:5432/db?sslmode=require&password=a@b/c",
            "postgres://u:a?b=c@h/db",
            "postgres://u:a/b@c@h/db?x=1",
        ] {
            assert_eq!(super::database_in(address).as_deref(), Some("db"), "{address}");
        }
    }
}
