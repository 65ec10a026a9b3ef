//! Why a server gave no usable answer.

use hedgerow_model::LookupError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("DataHub at {url} {problem}")]
pub struct ServerError {
    pub kind: ErrorKind,
    pub url: String,
    /// A clause such as "refused the token (HTTP 401)".
    pub problem: String,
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
