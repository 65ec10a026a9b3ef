//! One request to a model, tried again while the fault is a passing one and there is time.

use std::time::Duration;

use hedgerow_model::text::clip;
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;
use ureq::Agent;
use ureq::http::HeaderMap;

use super::clock::Clock;
use super::{DriveError, Event, ModelEndpoint, text_at};

const RETRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_BODY: u64 = 8 << 20;
const LONGEST_COMPLAINT: usize = 300;
/// These come as a 429, but no wait cures them.
const OUT_OF_CREDIT: [&str; 2] = ["insufficient_quota", "exceeded_current_quota_error"];

struct Fault {
    why: String,
    is_passing: bool,
    retry_after: Option<Duration>,
}

impl ModelEndpoint {
    pub(super) fn post(
        &self,
        agent: &Agent,
        request: &Value,
        clock: &Clock,
        tell: &mut dyn FnMut(Event<'_>),
    ) -> Result<Value, DriveError> {
        let (request, mut retries) = (request.to_string(), 0);
        loop {
            let fault = match self.attempt(agent, &request, clock.left()?) {
                Ok(body) => return Ok(body),
                Err(fault) => fault,
            };
            let left = clock.left()?;
            if !fault.is_passing || retries == RETRIES {
                return Err(self.failed(&fault.why));
            }
            let pause = fault.retry_after.unwrap_or(FIRST_PAUSE * 2_u32.pow(retries));
            if pause >= left {
                return Err(self.failed(&format!("no time is left to wait after {}", fault.why)));
            }
            tell(Event::Waiting { pause, why: &self.quotable(&fault.why) });
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    pub(super) fn failed(&self, why: &str) -> DriveError {
        DriveError::Provider { url: self.url().to_owned(), why: self.quotable(why) }
    }

    /// A server may quote the key that it turned down.
    fn quotable(&self, text: &str) -> String {
        let text = self.key().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
        clip(&text, LONGEST_COMPLAINT).into_owned()
    }

    fn key(&self) -> Option<&str> {
        self.connection.token.as_ref().map(ExposeSecret::expose_secret)
    }

    fn attempt(&self, agent: &Agent, body: &str, time: Duration) -> Result<Value, Fault> {
        let mut request = agent.post(self.url()).content_type("application/json");
        for (name, value) in self.api.headers {
            request = request.header(*name, *value);
        }
        if let Some(key) = self.key() {
            let (name, scheme) = self.api.key_header;
            request = request.header(name, format!("{scheme}{key}"));
        }
        let mut response = request.config().timeout_global(Some(time)).build().send(body)?;
        let bytes = response.body_mut().with_config().limit(LONGEST_BODY).read_to_vec()?;
        let (status, body) = (response.status(), serde_json::from_slice::<Value>(&bytes));
        if status.is_success() {
            return body.map_err(|why| Fault {
                why: format!("the reply is not JSON: {why}"),
                is_passing: false,
                retry_after: None,
            });
        }
        let field = |path| text_at(body.as_ref().ok()?, path);
        let is_out_of_credit = (["/error/code", "/error/type"].into_iter().filter_map(field))
            .any(|code| OUT_OF_CREDIT.contains(&code));
        let message = field("/error/message").or_else(|| field("/error"));
        let message = message.or(status.canonical_reason()).unwrap_or("no reason given");
        Err(Fault {
            why: format!("HTTP {}: {message}", status.as_u16()),
            is_passing: matches!(status.as_u16(), 408 | 409 | 429 | 500..) && !is_out_of_credit,
            retry_after: retry_after(response.headers()),
        })
    }
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        let is_passing = matches!(&error, ureq::Error::Io(cause)
            if matches!(cause.kind(), BrokenPipe | ConnectionReset | UnexpectedEof));
        let why = match error {
            ureq::Error::BodyExceedsLimit(_) => {
                format!("the reply is over the limit of {} MiB", LONGEST_BODY >> 20)
            }
            error => error.to_string(),
        };
        Self { why, is_passing, retry_after: None }
    }
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("retry-after")?.to_str().ok()?.trim();
    let seconds = text.parse().ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(date.duration_since(Timestamp::now()).as_secs_f64())
    })?;
    Duration::try_from_secs_f64(seconds).ok()
}
