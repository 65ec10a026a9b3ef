//! The DataHub server of the contract tests. `docs/datahub.md` says how to run them.

use std::io::{self, BufRead};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hedgerow_datahub::{Client, Endpoint, Write};
use hedgerow_model::Urn;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The tests share one server and its faults, so they take turns.
static TURN: Mutex<()> = Mutex::new(());

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) token: Option<String>,
    _turn: MutexGuard<'static, ()>,
}

/// A variable that the contract tests cannot do without.
pub(crate) fn required(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set {name}: see docs/datahub.md"))
}

impl Server {
    /// Any DataHub that holds the example catalog.
    pub(crate) fn from_env() -> Self {
        Self {
            url: required("HEDGEROW_TEST_GMS_URL"),
            token: std::env::var("HEDGEROW_TEST_GMS_TOKEN").ok(),
            _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// A stand-in that can inject faults, put back to the example catalog now and when dropped.
    pub(crate) fn standin() -> Standin {
        let standin = Standin(Self::from_env());
        standin.control("POST", "reset", &Value::Null);
        standin
    }

    pub(crate) fn put(&self, aspects: impl IntoIterator<Item = (Urn, &'static str, Value)>) {
        let write = |(urn, aspect, value): (Urn, &'static str, Value)| Write {
            urn,
            aspect: aspect.into(),
            value,
            if_version: None,
        };
        self.client().write(&Vec::from_iter(aspects.into_iter().map(write))).unwrap();
    }

    pub(crate) fn client(&self) -> Client {
        let mut connection = Endpoint::to(&self.url);
        connection.token = self.token.clone().map(Into::into);
        Client::new(connection)
    }
}

pub(crate) fn table(name: &str) -> Urn {
    Urn::for_dataset("snowflake", name, "DEV").unwrap()
}

pub(crate) fn in_domain(name: &str, domain: &str) -> [(Urn, &'static str, Value); 2] {
    let domains = json!({ "domains": [format!("urn:li:domain:{domain}")] });
    [(table(name), "domains", domains), (table(name), "datasetProperties", json!({}))]
}

pub(crate) struct Standin(Server);

impl Standin {
    pub(crate) fn fault(&self, fault: Value) {
        self.control("POST", "faults", &fault);
    }

    pub(crate) fn clear_faults(&self) {
        self.control("DELETE", "faults", &Value::Null);
    }

    /// Each has `method`, `target`, `body` and `status`.
    pub(crate) fn requests(&self) -> Vec<Value> {
        self.control("GET", "requests", &Value::Null).as_array().unwrap().clone()
    }

    pub(crate) fn clear_requests(&self) {
        self.control("DELETE", "requests", &Value::Null);
    }

    /// Its warnings are the mistakes that a real server would accept in silence.
    #[track_caller]
    pub(crate) fn assert_no_warnings(&self) {
        assert_eq!(self.control("GET", "", &Value::Null)["warnings"], json!([]));
    }

    fn control(&self, method: &str, route: &str, body: &Value) -> Value {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/_standin/{route}", self.url));
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let reply = match method {
            "POST" => agent.run(request.body(body.to_string()).unwrap()),
            _ => agent.run(request.body(()).unwrap()),
        };
        let mut reply =
            reply.expect("this test needs a stand-in; for a real server add `--skip standin`");
        serde_json::from_reader(reply.body_mut().as_reader()).unwrap_or_default()
    }
}

impl std::ops::Deref for Standin {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0
    }
}

impl Drop for Standin {
    fn drop(&mut self) {
        self.control("POST", "reset", &Value::Null);
    }
}

impl Sandbox {
    pub(crate) fn connected(self, server: &Server) -> Self {
        let sandbox = self.with_env("DATAHUB_GMS_URL", &server.url);
        sandbox.with_env("DATAHUB_GMS_TOKEN", server.token.as_deref().unwrap_or_default())
    }
}

/// What a test's own server was sent.
pub(crate) struct Request {
    pub(crate) target: String,
    pub(crate) token: Option<String>,
    pub(crate) body: Vec<u8>,
}

impl Request {
    /// None once the client has gone.
    pub(crate) fn read(reader: &mut impl BufRead) -> io::Result<Option<Self>> {
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else {
            return Ok(None);
        };
        let header = |name| {
            head.iter()
                .find_map(|it| it.split_once(": ").filter(|it| it.0.eq_ignore_ascii_case(name)))
        };
        let mut body = vec![0; header("content-length").map_or(0, |it| it.1.parse().unwrap())];
        reader.read_exact(&mut body)?;
        let token = header("authorization").map(|it| it.1.replace("Bearer ", ""));
        Ok(Some(Self { target: target.to_owned(), token, body }))
    }
}
