//! Requests, and the sorting of replies into answers and errors.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hedgerow_model::text::{clip, escape_controls};
use hedgerow_model::{Urn, digest};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use ureq::http::{HeaderValue, Request};
use ureq::{Agent, AsSendBody};

use crate::{Endpoint, ErrorKind, ServerError, SetupError, transport};

/// After decompression.
const LARGEST_REPLY: u64 = 100 << 20;
/// A refusal that is longer holds no message worth parsing it for.
const LARGEST_REFUSAL: usize = 1 << 20;
const PATIENT_TIMEOUT: Duration = Duration::from_secs(30);
const PATIENT_TRIES: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

/// Clones share their connections. Nothing is set up until the first request.
#[derive(Clone, Debug)]
pub struct Client {
    connection: Arc<Endpoint>,
    agent: Arc<OnceLock<Result<Agent, SetupError>>>,
    deadline: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ServerInfo {
    /// Such as `v1.5.0.2`. DataHub Cloud has its own numbers.
    pub version: Option<String>,
    pub cloud: bool,
}

impl ServerInfo {
    /// The major and minor version of an open-source server.
    pub fn release(&self) -> Option<(u32, u32)> {
        let version = self.version.as_ref().filter(|_| !self.cloud)?;
        let mut numbers = version.trim_start_matches('v').split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    pub fn has_documents(&self) -> bool {
        self.release().is_none_or(|release| release >= (1, 4))
    }
}

struct HttpReply {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

impl Client {
    pub fn new(connection: Endpoint) -> Self {
        Self { connection: Arc::new(connection), agent: Arc::default(), deadline: None }
    }

    /// All requests must end by then, and none is tried again. Without a deadline each gets 30 s,
    /// and one that the server throttles is tried a few more times.
    pub fn with_deadline(&self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self.clone() }
    }

    pub fn url(&self) -> &str {
        self.connection.url()
    }

    pub fn has_token(&self) -> bool {
        self.connection.token.is_some()
    }

    /// The same server, asked by nobody in particular.
    pub fn without_token(&self) -> Self {
        let mut connection = Endpoint::clone(&self.connection);
        connection.token = None;
        Self { deadline: self.deadline, ..Self::new(connection) }
    }

    /// Empty if there is none. It may hold a password.
    pub fn proxy(&self) -> String {
        transport::proxy(&self.connection).unwrap_or_default()
    }

    /// Names the server in a file name.
    pub fn cache_key(&self) -> String {
        digest::short(self.url(), 24)
    }

    pub fn get<T: DeserializeOwned>(&self, path_and_query: &str) -> Result<T, ServerError> {
        self.decode(&self.send("GET", path_and_query, None)?)
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ServerError> {
        let body = serde_json::to_vec(body).map_err(|cause| self.setup_error(cause))?;
        self.decode(&self.send("POST", path, Some(&body))?)
    }

    /// The `data` of the reply. Partial data beside an error is an error.
    pub fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: impl Serialize,
    ) -> Result<T, ServerError> {
        #[derive(Deserialize)]
        struct Envelope {
            data: Option<Box<RawValue>>,
            errors: Option<Vec<Value>>,
        }
        let variables = serde_json::to_value(variables).map_err(|cause| self.setup_error(cause))?;
        let reply: Envelope =
            self.post("/api/graphql", &json!({ "query": query, "variables": variables }))?;
        if let Some(error) = reply.errors.iter().flatten().next() {
            let text = |pointer| error.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
            let kind = match error.pointer("/extensions/code").and_then(Value::as_u64) {
                Some(code @ (400 | 401 | 403 | 409)) => ErrorKind::of_status(code),
                _ if text("/extensions/classification") == "ValidationError" => {
                    ErrorKind::BadRequest
                }
                _ => ErrorKind::GraphQl,
            };
            let said = self.quotable(text("/message").to_owned());
            let problem = format!("answered with a GraphQL error ({said})");
            return Err(ServerError { said, ..self.error(kind, problem) });
        }
        let data =
            reply.data.ok_or_else(|| self.error(ErrorKind::NotDataHub, "answered with no data"))?;
        self.decode(data.get().as_bytes())
    }

    /// This needs no token, so it says nothing about ours.
    pub fn describe(&self) -> Result<ServerInfo, ServerError> {
        let config: Value = self.get("/config")?;
        let text = |pointer| config.pointer(pointer).and_then(Value::as_str);
        if text("/noCode") != Some("true") {
            let problem = "is not the metadata service (behind the web interface, add /api/gms)";
            return Err(self.error(ErrorKind::NotDataHub, problem));
        }
        Ok(ServerInfo {
            version: text("/versions/acryldata~1datahub/version")
                .filter(|it| *it != "null")
                .map(Into::into),
            cloud: text("/datahub/serverEnv").is_some_and(|kind| kind != "core"),
        })
    }

    /// Whom the server takes us for.
    pub fn me(&self) -> Result<Urn, ServerError> {
        let data: Value = self.graphql("{ me { corpUser { urn } } }", json!({}))?;
        let urn =
            data.pointer("/me/corpUser/urn").and_then(Value::as_str).and_then(|it| it.parse().ok());
        urn.ok_or_else(|| self.error(ErrorKind::NotDataHub, "did not say who we are"))
    }

    /// What `user` may do to every entity of a type, such as `DATASET`, and on the platform. The empty URN
    /// matches no grant by ownership or domain, and is how the server itself checks a REST write.
    pub fn privileges(&self, user: &Urn, entity_type: &str) -> Result<Vec<String>, ServerError> {
        let query = "query($input: GetGrantedPrivilegesInput!) { getGrantedPrivileges(input: $input) { privileges } }";
        let input = json!({ "actorUrn": user, "resourceSpec": { "resourceType": entity_type, "resourceUrn": "" } });
        let data: Value = self.graphql(query, json!({ "input": input }))?;
        let granted = data
            .pointer("/getGrantedPrivileges/privileges")
            .and_then(|it| Vec::deserialize(it).ok());
        granted.ok_or_else(|| self.error(ErrorKind::NotDataHub, "did not list the privileges"))
    }

    pub fn error(&self, kind: ErrorKind, problem: impl Into<String>) -> ServerError {
        let (url, problem) = (self.url().to_owned(), self.quotable(problem.into()));
        ServerError { kind, url, problem, status: None, said: String::new() }
    }

    /// Clipped, and cleared of credentials.
    fn quotable(&self, text: String) -> String {
        let Endpoint { token, headers, .. } = &*self.connection;
        let secrets = token.iter().chain(headers.iter().map(|(_, value)| value));
        let secrets = secrets.map(ExposeSecret::expose_secret).filter(|secret| secret.len() > 3);
        escape_controls(&clip(&secrets.fold(text, |text, it| text.replace(it, "[redacted]")), 400))
            .into_owned()
    }

    fn setup_error(&self, cause: impl std::fmt::Display) -> ServerError {
        self.error(ErrorKind::Setup, format!("cannot be asked: {cause}"))
    }

    pub(crate) fn send(
        &self,
        method: &str,
        path: &str,
        body: Option<&[u8]>,
    ) -> Result<Vec<u8>, ServerError> {
        let mut tries = 0;
        loop {
            let reply = match body {
                Some(body) => self.exchange(method, path, body),
                None => self.exchange(method, path, ()),
            }?;
            if (200..300).contains(&reply.status) {
                return Ok(reply.body);
            }
            let error = self.refusal(&reply);
            let pause = reply.retry_after.unwrap_or(Duration::from_millis(250 << tries));
            tries += 1;
            let patient =
                self.deadline.is_none() && tries < PATIENT_TRIES && pause <= LONGEST_PAUSE;
            if error.kind != ErrorKind::Throttled || !patient {
                return Err(error);
            }
            std::thread::sleep(pause);
        }
    }

    fn exchange(
        &self,
        method: &str,
        path: &str,
        body: impl AsSendBody,
    ) -> Result<HttpReply, ServerError> {
        let Self { connection, agent, .. } = self;
        let agent = agent.get_or_init(|| transport::agent(connection)).as_ref();
        let agent = agent.map_err(|cause| self.setup_error(cause))?;
        let timeout = self
            .deadline
            .map_or(PATIENT_TIMEOUT, |end| end.saturating_duration_since(Instant::now()));
        if timeout.is_zero() {
            return Err(self.transport_error(ureq::Error::Timeout(ureq::Timeout::Global)));
        }
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url()))
            .header("Accept", "application/json")
            .header("Content-Type", "application/json");
        let Endpoint { token, headers, .. } = &**connection;
        let bearer =
            token.iter().map(|it| ("Authorization", format!("Bearer {}", it.expose_secret())));
        let extra = headers.iter().map(|(name, it)| (name.as_str(), it.expose_secret().to_owned()));
        for (name, value) in bearer.chain(extra) {
            let mut value = HeaderValue::try_from(value).map_err(|_| {
                self.setup_error(format!("the value for its {name} header has a line break"))
            })?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        let request = request.body(body).map_err(|cause| self.setup_error(cause))?;
        let request = agent.configure_request(request).timeout_global(Some(timeout)).build();
        let mut response = agent.run(request).map_err(|cause| self.transport_error(cause))?;
        let retry_after =
            response.headers().get("Retry-After").and_then(|it| it.to_str().ok()?.parse().ok());
        let body = response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec();
        Ok(HttpReply {
            status: response.status().as_u16(),
            retry_after: retry_after.map(Duration::from_secs),
            body: body.map_err(|cause| self.transport_error(cause))?,
        })
    }

    fn transport_error(&self, cause: ureq::Error) -> ServerError {
        use std::io::ErrorKind::{ConnectionReset, OutOfMemory, TimedOut, UnexpectedEof};
        let late =
            (ErrorKind::Timeout, "timed out: it did not answer before the deadline".to_owned());
        let (kind, problem) = match cause {
            ureq::Error::Timeout(_) => late,
            ureq::Error::Io(cause) if cause.kind() == TimedOut => late,
            ureq::Error::BodyExceedsLimit(_) => (
                ErrorKind::NotDataHub,
                format!("sent a reply over the limit of {} MiB", LARGEST_REPLY >> 20),
            ),
            ureq::Error::Io(cause) if cause.kind() == OutOfMemory => {
                (ErrorKind::NotDataHub, "sent a reply that does not fit in memory".to_owned())
            }
            ureq::Error::Io(cause) if matches!(cause.kind(), UnexpectedEof | ConnectionReset) => (
                ErrorKind::Unreachable,
                format!("broke off the connection before its reply was complete ({cause})"),
            ),
            ureq::Error::Io(cause) => {
                (ErrorKind::Unreachable, format!("could not be reached ({cause})"))
            }
            cause => (ErrorKind::Unreachable, format!("could not be reached ({cause})")),
        };
        self.error(kind, problem)
    }

    fn refusal(&self, reply: &HttpReply) -> ServerError {
        let kind = ErrorKind::of_status(reply.status.into());
        let what = match kind {
            ErrorKind::NotDataHub => "answered with a redirect, which is never followed",
            ErrorKind::Unauthenticated if self.has_token() => "refused the token",
            ErrorKind::Unauthenticated => "needs a token",
            ErrorKind::Forbidden => "refused access",
            ErrorKind::NotFound => "has no such route or entity",
            ErrorKind::Conflict => "found that something had changed meanwhile",
            ErrorKind::Throttled => "is overloaded or rate-limited",
            ErrorKind::BadRequest => "rejected the request",
            _ => "failed",
        };
        let body = reply.body.get(..LARGEST_REFUSAL).unwrap_or(&reply.body);
        let said: Value = serde_json::from_slice(body).unwrap_or_default();
        let said = ["error", "message"].map(|key| said.get(key).and_then(Value::as_str));
        let said: String = said.into_iter().flatten().map(|text| format!(": {text}")).collect();
        let error = self.error(kind, format!("{what} (HTTP {}{said})", reply.status));
        ServerError { status: Some(reply.status), said: self.quotable(said), ..error }
    }

    fn decode<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T, ServerError> {
        serde_json::from_slice(body).map_err(|cause| {
            let problem = match body.trim_ascii_start().first() {
                Some(b'<') => {
                    "answered with an HTML page, such as a login page, and not with JSON".to_owned()
                }
                _ => format!("did not answer with the JSON that was expected ({cause})"),
            };
            self.error(ErrorKind::NotDataHub, problem)
        })
    }
}

#[cfg(test)]
mod tests;
