//! The steward's spans, as a collector on the loopback receives them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::calls::JOIN;
use crate::sandbox::Sandbox;

struct Collector {
    url: String,
    /// The head of each request, in lower case, and its body.
    requests: Receiver<(String, String)>,
}

impl Collector {
    fn answering(status: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut head).unwrap() > 2 {}
                let head = head.to_lowercase();
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
                let mut body = vec![0; length.unwrap().parse().unwrap()];
                stream.read_exact(&mut body).unwrap();
                sender.send((head, String::from_utf8_lossy(&body).into_owned())).unwrap();
                let rest = "content-length: 0\r\nconnection: close\r\n\r\n";
                write!(stream.get_mut(), "HTTP/1.1 {status}\r\n{rest}").unwrap();
            }
        });
        Self { url, requests }
    }

    fn bodies(&self) -> Vec<String> {
        self.requests.try_iter().map(|(_, body)| body).collect()
    }
}

fn spans(bodies: &[String]) -> Vec<Value> {
    let of = |body: &String| {
        let export: Value = serde_json::from_str(body).unwrap();
        export["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()
    };
    bodies.iter().flat_map(of).collect()
}

fn exporting(url: &str) -> Sandbox {
    Sandbox::northstar().with_catalog().with_env("OTEL_EXPORTER_OTLP_ENDPOINT", url)
}

#[cfg(unix)]
#[test]
fn a_repair_is_one_trace_with_no_text_in_it() {
    let (collector, secret) = (Collector::answering("200 OK"), ["hush", "4711"].concat());
    let sandbox = exporting(&collector.url.replace("//", &format!("//ada:{secret}@")))
        .with_env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
        .with_env("OTEL_EXPORTER_OTLP_HEADERS", &format!("x-key={secret}"));
    let table = json!([{"entityType": "dataset", "changeType": "UPSERT",
        "entityUrn": "urn:li:dataset:(urn:li:dataPlatform:snowflake,loose.x.alpha,DEV)",
        "aspectName": "datasetProperties", "aspect": {"json": {"name": "alpha"}}}]);
    sandbox.write("loose.json", table.to_string());
    sandbox.run(&["catalog", "import", "loose.json"]).exits(0);

    let round = sandbox.at_keyboard(&["mend", "--target", "missing-description@x.alpha"]);
    let round = round.answer("e\n").wait_for("description").types(&format!("It is {secret}\n"));
    assert!(round.answer("y\n").exits(0).contains(&secret));

    let bodies = collector.bodies();
    for text in [secret.as_str(), "loose.x", "urn:li:"] {
        assert!(!bodies.concat().contains(text), "{text} in {bodies:?}");
    }
    let spans = spans(&bodies);
    let root = spans.iter().find(|span| span["name"] == "hedgerow.command").unwrap();
    for (name, key, value) in [
        ("scan", "unknown", json!({"intValue": "0"})),
        ("confirmation", "answer", json!({"stringValue": "edit"})),
        ("confirmation", "answer", json!({"stringValue": "yes"})),
        ("write", "finding.kind", json!({"stringValue": "missing-description"})),
        ("verification", "outcome", json!({"stringValue": "verified"})),
        ("audit", "outcome", json!({"stringValue": "verified"})),
        ("audit", "store", json!({"stringValue": "record"})),
    ] {
        let attribute = json!({"key": format!("hedgerow.{key}"), "value": value});
        let is_it = |span: &&Value| {
            span["name"] == format!("hedgerow.{name}")
                && span["attributes"].as_array().unwrap().contains(&attribute)
        };
        let span = spans.iter().find(is_it).unwrap_or_else(|| panic!("{attribute}: {spans:?}"));
        assert_eq!((&span["traceId"], &span["parentSpanId"]), (&root["traceId"], &root["spanId"]));
    }
    assert!(spans.iter().all(|span| span["status"]["code"] != 2));
}

#[test]
fn a_failed_command_is_an_error_without_its_message() {
    let collector = Collector::answering("200 OK");
    let sandbox = exporting(&collector.url).with_env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
    sandbox.run(&["undo", "no-such-id"]).exits(1).complains("no-such-id");
    let bodies = collector.bodies();
    assert_eq!(spans(&bodies).last().unwrap()["status"]["code"], 2);
    assert!(!bodies.concat().contains("no-such-id"));
}

#[test]
fn the_mcp_server_is_traced_from_its_worker_thread() {
    let collector = Collector::answering("200 OK");
    let sandbox = exporting(&collector.url).with_env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
    let mut server = sandbox.command(&["mcp"]).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call",
            "params": {"name": "scan_governance_gaps", "arguments": {}}}),
    ] {
        writeln!(input, "{message}").unwrap();
        if message.get("id").is_some() {
            replies.next().unwrap().unwrap();
        }
    }
    drop(input);
    assert!(server.wait().unwrap().success());
    let spans = spans(&collector.bodies());
    let named = |name: &str| spans.iter().find(|span| span["name"] == name).unwrap();
    assert_eq!(named("hedgerow.scan")["parentSpanId"], named("hedgerow.command")["spanId"]);
}

#[test]
fn the_standard_variables_shape_the_request() {
    let collector = Collector::answering("200 OK");
    let sandbox = exporting(&collector.url)
        .with_env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &format!("{}/own", collector.url))
        .with_env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=data")
        .with_env("OTEL_SERVICE_NAME", "nightly");
    assert_eq!(sandbox.run(&["scan", "--json"]).exits(0).stderr, "");
    let (head, body) = collector.requests.try_recv().unwrap();
    for line in ["post /own ", "x-team: data", "content-type: application/x-protobuf"] {
        assert!(head.contains(line), "{head}");
    }
    assert!(body.contains("nightly") && body.contains("hedgerow.scan"), "{body}");
}

#[test]
fn nothing_is_sent_by_the_hook_or_when_switched_off() {
    let collector = Collector::answering("200 OK");
    let sandbox = exporting(&collector.url);
    sandbox.snowsql(JOIN).stops("deny", &["ZR-001"]);
    sandbox.run(&["status"]).exits(0);
    for (name, value, warning) in [
        ("OTEL_SDK_DISABLED", "TRUE", None),
        ("OTEL_TRACES_EXPORTER", "none", None),
        ("OTEL_TRACES_EXPORTER", "zipkin", Some("otlp or none")),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", Some("grpc is not supported")),
    ] {
        let run = exporting(&collector.url).with_env(name, value).run(&["scan", "--json"]).exits(0);
        match warning {
            Some(warning) => drop(run.complains(warning)),
            None => assert_eq!(run.stderr, ""),
        }
    }
    assert_eq!(collector.bodies(), [""; 0]);
}

#[test]
fn a_broken_collector_warns_and_changes_no_result() {
    let findings = |sandbox: Sandbox, warning| {
        sandbox.run(&["scan", "--json"]).exits(0).complains(warning).json()["findings"].take()
    };
    let wanted = findings(Sandbox::northstar().with_catalog(), "");
    let (failing, mute) =
        (Collector::answering("503 Down"), TcpListener::bind("127.0.0.1:0").unwrap());
    assert_eq!(findings(exporting(&failing.url), "answered 503"), wanted);
    let mute = format!("http://{}", mute.local_addr().unwrap());
    assert_eq!(findings(exporting(&mute), "traces may have been lost"), wanted);
}
