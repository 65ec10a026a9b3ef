//! Where a server is, and how to be let in.

use std::path::PathBuf;

use secrecy::SecretString;

#[derive(Clone, Debug, Default)]
pub struct Endpoint {
    url: String,
    pub token: Option<SecretString>,
    /// For a gateway in front of the server. The values may be credentials.
    pub headers: Vec<(String, SecretString)>,
    pub tls: Tls,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tls {
    /// PEM certificates to trust beside the platform's.
    pub ca_bundle: Option<PathBuf>,
    pub client_certificate: Option<PathBuf>,
    /// Without it, the key is in the certificate's file.
    pub client_key: Option<PathBuf>,
    pub skip_verification: bool,
}

impl Endpoint {
    pub fn to(url: &str) -> Self {
        Self { url: normalise(url.trim()), ..Self::default() }
    }

    /// One spelling for each server, without any login or query, so that it is safe to show.
    pub fn url(&self) -> &str {
        &self.url
    }
}

fn normalise(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let scheme = scheme.to_ascii_lowercase();
    let after_login = rest.rsplit('@').next().unwrap_or_default();
    let address = after_login.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let host = host.to_ascii_lowercase();
    // DataHub's own SDK mends the addresses that people give for DataHub Cloud in this way.
    let cloud_host = host.trim_end_matches(":8080").trim_end_matches(":443");
    if cloud_host.ends_with(".acryl.io") {
        let path = if matches!(path, "" | "/api/gms") { "/gms" } else { path };
        return format!("https://{cloud_host}{path}");
    }
    match scheme.as_str() {
        "" => format!("{host}{path}"),
        "http" => format!("http://{}{path}", host.trim_end_matches(":80")),
        _ => format!("{scheme}://{}{path}", host.trim_end_matches(":443")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_one_spelling() {
        for (given, wanted) in [
            (" HTTP://Hub.example:8080/ ", "http://hub.example:8080"),
            ("https://hub.example:443/API/gms/", "https://hub.example/API/gms"),
            ("http://ada:pw@hub.example:9002/api/gms?x=1", "http://hub.example:9002/api/gms"),
            ("http://acme.acryl.io:8080", "https://acme.acryl.io/gms"),
            ("https://acme.acryl.io/api/gms", "https://acme.acryl.io/gms"),
            ("https://acme.acryl.io/gms/", "https://acme.acryl.io/gms"),
            ("http://acryl.io.example", "http://acryl.io.example"),
        ] {
            assert_eq!(Endpoint::to(given).url(), wanted);
        }
    }
}
