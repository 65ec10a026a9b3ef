//! Sends the steward's spans to an OTLP collector, if the standard variables ask for that.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hedgerow_datahub::Endpoint;
use hedgerow_steward::Span;
use opentelemetry::{Key, KeyValue};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{Protocol, RetryPolicy, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;

use crate::{CommandResult, output};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

/// No message quotes a variable, since an address can hold a login.
#[derive(Debug, thiserror::Error)]
enum TraceError {
    #[error("the OTLP protocol must be http/protobuf or http/json; grpc is not supported")]
    Protocol,
    #[error("the OTLP endpoint is not an address")]
    Endpoint,
    #[error("the collector cannot be used: {0}")]
    Setup(#[from] hedgerow_datahub::SetupError),
    #[error("the collector was not reached ({0})")]
    Unreached(std::io::ErrorKind),
    #[error("the collector did not answer in time")]
    Late,
    #[error("the collector answered {0}")]
    Refused(ureq::http::StatusCode),
}

/// Runs a command under a root span. Nothing that befalls the traces changes its result.
pub(crate) fn traced(command: &'static str, run: impl FnOnce() -> CommandResult) -> CommandResult {
    if !is_wanted() {
        return run();
    }
    let first_fault = Arc::new(OnceLock::new());
    let provider = match provider(Arc::clone(&first_fault)) {
        Ok(provider) => provider,
        Err(why) => {
            output::warn(&format!("no traces will be sent: {why}"));
            return run();
        }
    };
    opentelemetry::global::set_tracer_provider(provider.clone());
    let mut root = Span::command(command);
    let result = run();
    if result.is_err() {
        root.fail("the exit status was not 0");
    }
    drop(root);
    let unflushed = provider.shutdown_with_timeout(FLUSH_TIMEOUT).err();
    let unflushed = unflushed.map(|_| "the last of them could not be sent in time");
    if let Some(why) = first_fault.get().map(String::as_str).or(unflushed) {
        output::warn(&format!("traces may have been lost: {why}"));
    }
    result
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

/// The setting for traces, else the one for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn is_wanted() -> bool {
    if variable("OTEL_SDK_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true")) {
        return false;
    }
    match variable("OTEL_TRACES_EXPORTER").map(|it| it.to_lowercase()).as_deref() {
        None => setting("ENDPOINT").is_some(),
        Some("none") => false,
        Some(list) if list.split(',').any(|name| name.trim() == "otlp") => true,
        Some(_) => {
            output::warn("no traces will be sent: OTEL_TRACES_EXPORTER must be otlp or none");
            false
        }
    }
}

fn provider(first_fault: Arc<OnceLock<String>>) -> Result<SdkTracerProvider, TraceError> {
    let protocol = match setting("PROTOCOL").map(|it| it.to_lowercase()).as_deref() {
        None | Some("http/protobuf") => Protocol::HttpBinary,
        Some("http/json") => Protocol::HttpJson,
        Some(_) => return Err(TraceError::Protocol),
    };
    let endpoint = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").unwrap_or_else(|| {
        let base = variable("OTEL_EXPORTER_OTLP_ENDPOINT");
        let base = base.as_deref().unwrap_or("http://localhost:4318");
        format!("{}/v1/traces", base.trim_end_matches('/'))
    });
    let mut connection = Endpoint::to(&endpoint);
    connection.tls.ca_bundle = setting("CERTIFICATE").map(Into::into);
    connection.tls.client_certificate = setting("CLIENT_CERTIFICATE").map(Into::into);
    connection.tls.client_key = setting("CLIENT_KEY").map(Into::into);
    let agent = hedgerow_datahub::agent(&connection)?;
    let exporter = SpanExporter::builder()
        .with_http()
        .with_http_client(Collector { agent, first_fault })
        .with_endpoint(endpoint)
        .with_protocol(protocol)
        .with_retry_policy(RetryPolicy::disabled())
        .build()
        .map_err(|_| TraceError::Endpoint)?;
    Ok(SdkTracerProvider::builder().with_resource(resource()).with_batch_exporter(exporter).build())
}

fn resource() -> Resource {
    let name = Resource::builder().build().get(&Key::new("service.name"));
    let name = name.filter(|name| !name.as_str().starts_with("unknown_service"));
    Resource::builder()
        .with_service_name(name.unwrap_or_else(|| "hedgerow".into()))
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .build()
}

/// It blocks, which only the exporter's own thread feels.
#[derive(Debug)]
struct Collector {
    agent: ureq::Agent,
    /// The SDK drops the errors of its background exports.
    first_fault: Arc<OnceLock<String>>,
}

impl Collector {
    fn post(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TraceError> {
        let request = self.agent.configure_request(request.map(Vec::from));
        let request = request.timeout_global(Some(REQUEST_TIMEOUT)).build();
        let reply = self.agent.run(request).map_err(|error| match error {
            ureq::Error::Io(cause) => TraceError::Unreached(cause.kind()),
            ureq::Error::Timeout(_) => TraceError::Late,
            _ => TraceError::Unreached(std::io::ErrorKind::Other),
        })?;
        if !reply.status().is_success() {
            return Err(TraceError::Refused(reply.status()));
        }
        Ok(reply.map(|_| Bytes::new()))
    }
}

impl HttpClient for Collector {
    fn send_bytes<'client: 'future, 'future>(
        &'client self,
        request: Request<Bytes>,
    ) -> Pin<Box<dyn Future<Output = Result<Response<Bytes>, HttpError>> + Send + 'future>> {
        Box::pin(async move {
            self.post(request)
                .map_err(|why| self.first_fault.get_or_init(|| why.to_string()).as_str().into())
        })
    }
}
