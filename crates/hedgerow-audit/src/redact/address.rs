//! Addresses, without their logins and their parameters.

use hedgerow_sql::MASK;

use super::known::Known;
use super::vocabulary;

/// A URL's scheme, host and port, and the parts of its path that the call touches.
pub(super) fn outline(text: &str, known: &Known) -> Option<String> {
    let (scheme, rest) = text.split_once("://").filter(|it| vocabulary::is_scheme(it.0))?;
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (place, parameters) = place.split_at(place.find(['?', ';', '#']).unwrap_or(place.len()));
    let mut parts = place.split('/');
    // After one of these, the `@` may be in a path or a parameter, and then no host follows it.
    let is_sure = !login.contains(['/', '?', ';', ' ']);
    let Some(host) = parts.next().filter(|host| is_sure && is_name(host)) else {
        return is_sure.then(|| format!("{scheme}://{MASK}")).filter(|_| rest.contains('@'));
    };
    let mut shown = format!("{scheme}://{}{host}", if login.is_empty() { "" } else { "***@" });
    for part in parts {
        shown.extend(["/", if part.is_empty() || known.has_name(part) { part } else { MASK }]);
    }
    shown.extend(parameters.get(..1).into_iter().flat_map(|sign| [sign, MASK]));
    Some(shown)
}

/// A host with its port, or the plain name of a database, a target or a model.
pub(super) fn is_name(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "0"));
    port.parse::<u16>().is_ok()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
        && (name.contains(|c: char| c.is_ascii_alphabetic())
            || name.parse::<std::net::Ipv4Addr>().is_ok())
}

/// A sentence, a path or a name of our own making, without the login or the parameters of any URL.
pub fn without_credentials(text: &str) -> String {
    let clean = |word: &str| {
        let Some((scheme, rest)) = word.split_once("://") else { return word.to_owned() };
        let (place, space) = rest.split_at(rest.trim_end().len());
        let (place, parameters) =
            place.split_once(['?', ';']).map_or((place, ""), |(it, _)| (it, "?***"));
        match place.rsplit_once('@') {
            Some((_, host)) => format!("{scheme}://{MASK}@{host}{parameters}{space}"),
            // What came before the `?` was then part of the login.
            None if rest.contains('@') => format!("{scheme}://{MASK}{space}"),
            None => format!("{scheme}://{place}{parameters}{space}"),
        }
    };
    text.split_inclusive(char::is_whitespace).map(clean).collect()
}
