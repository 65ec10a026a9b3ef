//! Why a server gave no usable answer.

use std::path::PathBuf;

use hedgerow_model::LookupError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("DataHub at {url} {problem}")]
pub struct ServerError {
    pub kind: ErrorKind,
    pub url: String,
    /// A clause such as "refused the token (HTTP 401)".
    pub problem: String,
    pub status: Option<u16>,
    /// The server's own words, cleared of credentials.
    pub(crate) said: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No connection, a failed TLS handshake, or a reply that broke off.
    Unreachable,
    Timeout,
    Unauthenticated,
    /// A privilege is missing, perhaps for just one URN of a batch.
    Forbidden,
    /// An unknown route or a wrong address, as well as a missing entity.
    NotFound,
    /// Also a GraphQL query with a field that this server does not know.
    BadRequest,
    /// A conditional write lost.
    Conflict,
    Throttled,
    Server,
    /// A redirect, a login page, or JSON of another shape.
    NotDataHub,
    /// HTTP 200 with GraphQL errors that none of the other kinds describes.
    GraphQl,
    /// Our own settings are at fault: the address, a certificate or the proxy.
    Setup,
}

/// DataHub has no code for these faults, so its words are matched, here and nowhere else.
impl ServerError {
    /// A bare 400 or 404 may as well be a wrong address.
    pub fn lacks_entity_type(&self) -> bool {
        matches!(self.kind, ErrorKind::BadRequest | ErrorKind::NotFound | ErrorKind::Server)
            && self.said.to_lowercase().replace(' ', "").contains("entityregistry")
    }

    /// Whether the server refused a field or a flag that only newer ones know.
    pub fn rejects(&self, name: &str) -> bool {
        self.said.contains(name)
    }
}

impl ErrorKind {
    pub(crate) fn of_status(status: u64) -> Self {
        match status {
            300..400 => Self::NotDataHub,
            401 => Self::Unauthenticated,
            403 => Self::Forbidden,
            404 | 405 => Self::NotFound,
            409 | 412 => Self::Conflict,
            429 | 503 => Self::Throttled,
            400..500 => Self::BadRequest,
            _ => Self::Server,
        }
    }
}

impl From<ServerError> for LookupError {
    fn from(error: ServerError) -> Self {
        Self::new(error)
    }
}

/// A fault in our own settings for a server. No message quotes an address, which can hold a login.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("it is not an address")]
    NotAnAddress,
    #[error("its address must begin with http:// or https://")]
    NoScheme,
    #[error("the proxy in the environment is not an address")]
    BadProxy,
    #[error("{}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("{} is not PEM", .0.display())]
    NotPem(PathBuf),
    #[error("{} holds no {}", .0.display(), .1)]
    Lacks(PathBuf, &'static str),
}
