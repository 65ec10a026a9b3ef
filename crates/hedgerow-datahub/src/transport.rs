//! The HTTP agent for one server: its certificates and its proxy.

use std::path::Path;
use std::sync::Arc;

use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use crate::{Endpoint, SetupError, Tls};

const PARALLEL_CONNECTIONS: usize = 16;

pub fn agent(connection: &Endpoint) -> Result<Agent, SetupError> {
    let (scheme, _) = scheme_and_host(connection)?;
    let proxy = proxy(connection).map(|address| Proxy::new(&address)).transpose();
    let proxy = proxy.map_err(|_| SetupError::BadProxy)?;
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(PARALLEL_CONNECTIONS)
        .max_idle_connections_per_host(PARALLEL_CONNECTIONS)
        .user_agent(concat!("hedgerow/", env!("CARGO_PKG_VERSION")));
    if scheme == "https" || proxy.as_ref().is_some_and(|it| it.uri().scheme_str() == Some("https"))
    {
        config = config.tls_config(tls_config(&connection.tls)?);
    }
    Ok(config.proxy(proxy).build().new_agent())
}

pub(crate) fn proxy(connection: &Endpoint) -> Option<String> {
    let (scheme, host) = scheme_and_host(connection).ok()?;
    proxy_for(&scheme, &host, |name: &str| {
        let spellings = [name.to_lowercase(), name.to_uppercase()];
        spellings
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|it| !it.trim().is_empty()))
    })
}

fn scheme_and_host(connection: &Endpoint) -> Result<(String, String), SetupError> {
    let uri: ureq::http::Uri = connection.url().parse().map_err(|_| SetupError::NotAnAddress)?;
    match (uri.scheme_str(), uri.host()) {
        (Some(scheme @ ("http" | "https")), Some(host)) => Ok((scheme.to_owned(), host.to_owned())),
        _ => Err(SetupError::NoScheme),
    }
}

/// As DataHub's Python clients choose. ureq's own choice ignores the scheme, and does not let
/// `example.com` in NO_PROXY stand for its subdomains.
fn proxy_for(
    scheme: &str,
    host: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let bypasses = |entry: &str| {
        let entry = entry.trim().trim_start_matches(['*', '.']).to_lowercase();
        let name = match entry.split_once(':') {
            Some((name, port)) if port.parse::<u16>().is_ok() => name,
            _ => &entry,
        };
        host.trim_matches(['[', ']']) == name
            || host.strip_suffix(name).is_some_and(|rest| !name.is_empty() && rest.ends_with('.'))
    };
    let direct = variable("no_proxy").unwrap_or_default();
    if direct.split(',').any(|entry| entry.trim() == "*" || bypasses(entry)) {
        return None;
    }
    variable(&format!("{scheme}_proxy")).or_else(|| variable("all_proxy"))
}

fn tls_config(tls: &Tls) -> Result<TlsConfig, SetupError> {
    // A platform certificate that cannot be loaded shows up as a failed handshake, if it matters.
    let platform = rustls_native_certs::load_native_certs().certs;
    let mut roots: Vec<_> =
        platform.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    if let Some(bundle) = &tls.ca_bundle {
        roots.extend(certificates(bundle)?);
    }
    let identity = tls.client_certificate.as_ref().map(|path| {
        let key_path = tls.client_key.as_ref().unwrap_or(path);
        let key = PrivateKey::from_pem(&read(key_path)?)
            .map_err(|_| SetupError::Lacks(key_path.clone(), "private key"))?;
        Ok::<_, SetupError>(ClientCert::new_with_certs(&certificates(path)?, key))
    });
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is small")]
    let provider = rustls::crypto::ring::default_provider();
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::Specific(Arc::new(roots)))
        .client_cert(identity.transpose()?)
        .disable_verification(tls.skip_verification)
        .build())
}

fn certificates(path: &Path) -> Result<Vec<Certificate<'static>>, SetupError> {
    let mut found = Vec::new();
    for item in parse_pem(&read(path)?) {
        if let PemItem::Certificate(one) = item.map_err(|_| SetupError::NotPem(path.to_owned()))? {
            found.push(one);
        }
    }
    if found.is_empty() {
        Err(SetupError::Lacks(path.to_owned(), "certificate"))
    } else {
        Ok(found)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, SetupError> {
    std::fs::read(path).map_err(|cause| SetupError::Unreadable(path.to_owned(), cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_follows_the_scheme_and_the_bypass_list() {
        for (scheme, host, bypass, proxied) in [
            ("https", "hub.example.com", "", true),
            ("http", "hub.example.com", "", false),
            ("https", "hub.example.com", "localhost, example.com", false),
            ("https", "hub.example.com", ".example.com:8080", false),
            ("https", "hub.example.com", "*", false),
            ("https", "hub.notexample.com", "example.com,", true),
        ] {
            let variable = |name: &str| match name {
                "https_proxy" => Some("http://proxy".to_owned()),
                "no_proxy" => Some(bypass.to_owned()),
                _ => None,
            };
            assert_eq!(proxy_for(scheme, host, variable).is_some(), proxied, "{host} {bypass}");
        }
    }
}
