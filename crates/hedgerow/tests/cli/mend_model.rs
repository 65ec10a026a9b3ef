//! `mend --model`, through both adapters, against a scripted server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::pty::Terminal;
use crate::sandbox::Sandbox;

const TABLE: &str = "urn:li:dataset:(urn:li:dataPlatform:snowflake,loose.x.alpha,DEV)";
const SCAN: &str = "scan_governance_gaps";
const FIX: &str = "apply_governance_fix";

/// A status with any further headers, and a body.
type Reply = (&'static str, Value);

struct Scene {
    sandbox: Sandbox,
    url: String,
    /// Each request's head and body.
    requests: Receiver<(String, Value)>,
}

fn key() -> String {
    ["not", "a", "real", "key"].join("-")
}

impl Scene {
    /// After the last reply, the server listens and says nothing.
    fn new(replies: Vec<Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            let mut replies = replies.into_iter();
            for stream in listener.incoming() {
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut head).unwrap() > 2 {}
                let length = head.lines().find_map(|it| it.strip_prefix("content-length: "));
                let mut body = vec![0; length.unwrap().parse().unwrap()];
                stream.read_exact(&mut body).unwrap();
                sender.send((head, serde_json::from_slice(&body).unwrap())).unwrap();
                match replies.next() {
                    Some((status, body)) => {
                        let reply = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}");
                        stream.get_mut().write_all(reply.as_bytes()).unwrap();
                    }
                    None => drop(stream.read_line(&mut String::new())),
                }
            }
        });
        let mut sandbox = Sandbox::new();
        for provider in ["ANTHROPIC", "OPENAI"] {
            sandbox = sandbox.with_env(&format!("{provider}_API_KEY"), &key());
            sandbox = sandbox.with_env(&format!("{provider}_BASE_URL"), &url);
        }
        let table = json!([{"entityType": "dataset", "entityUrn": TABLE, "changeType": "UPSERT",
            "aspectName": "datasetProperties", "aspect": {"json": {"name": "alpha"}}}]);
        sandbox.write("loose.json", table.to_string());
        sandbox.run(&["catalog", "import", "loose.json"]).exits(0);
        Self { sandbox, url, requests }
    }

    fn mend(&self, model: &str, more: &[&str]) -> Terminal {
        self.sandbox.at_keyboard(&[&["mend", "--model", model], more].concat())
    }

    fn lacks_description(&self) -> bool {
        let scan = self.sandbox.run(&["scan", "--kind", "missing-description", "--json"]);
        scan.json()["findings"] != json!([])
    }
}

fn draft() -> Value {
    json!({"urn": TABLE, "kind": "missing-description", "description": "Alpha's rows."})
}

fn anthropic(stop: &str, words: &str, calls: &[(&str, Value)]) -> Reply {
    let mut content = vec![
        json!({"type": "thinking", "thinking": "hm", "signature": "signed"}),
        json!({"type": "text", "text": words}),
    ];
    content.extend(calls.iter().enumerate().map(|(n, (name, input))| {
        json!({"type": "tool_use", "id": format!("c{n}"), "name": name, "input": input})
    }));
    ("200 OK", json!({"content": content, "stop_reason": stop}))
}

fn openai(stop: &str, calls: &[(&str, &str)]) -> Reply {
    let calls = calls.iter().enumerate().map(|(n, (name, arguments))| {
        json!({"id": format!("c{n}"), "function": {"name": name, "arguments": arguments}})
    });
    let calls: Value = calls.collect();
    let message = json!({"content": null, "reasoning_content": "hm", "tool_calls": calls});
    ("200 OK", json!({"choices": [{"message": message, "finish_reason": stop}]}))
}

#[test]
fn anthropic_gets_its_thinking_back_and_one_result_for_each_call() {
    let turn = anthropic("tool_use", "Go", &[(SCAN, json!({})), (FIX, draft()), (FIX, draft())]);
    let scene = Scene::new(vec![
        ("529 Overloaded\r\nretry-after: 0", json!({})),
        turn.clone(),
        anthropic("end_turn", "Result  9 verified", &[]),
    ]);
    let screen = scene.mend("anthropic:m", &[]).answer("y\n").exits(0);
    for shown in ["in 0.0 s", "Drafted by a model.", "model | Result  9", "  1 verified"] {
        assert!(screen.contains(shown), "{shown}: {screen}");
    }
    assert!(!scene.lacks_description());
    let (head, body) = scene.requests.try_iter().nth(2).unwrap();
    assert!(head.starts_with("POST /v1/messages ") && head.contains("anthropic-version"), "{head}");
    assert!(head.contains(&format!("x-api-key: {}", key())), "{head}");
    assert_eq!(body["messages"][1]["content"], turn.1["content"]);
    let results = body["messages"][2]["content"].as_array().unwrap().iter();
    let results: Value = results.map(|it| json!([it["tool_use_id"], it["is_error"]])).collect();
    assert_eq!(results, json!([["c0", false], ["c1", false], ["c2", true]]));
}

#[test]
fn openai_is_told_of_malformed_arguments_and_a_cut_off_call_is_never_run() {
    let fix = draft().to_string();
    let scene = Scene::new(vec![
        openai("tool_calls", &[(SCAN, ""), (FIX, "{\"urn\":")]),
        openai("length", &[(FIX, &fix)]),
        openai("stop", &[]),
    ]);
    let screen = scene.mend("openai:m", &[]).exits(0);
    assert!(screen.contains("cut off") && scene.lacks_description(), "{screen}");
    let (head, body) = scene.requests.try_iter().nth(2).unwrap();
    assert!(head.contains(&format!("authorization: Bearer {}", key())), "{head}");
    let messages = body["messages"].as_array().unwrap();
    let roles: Value = messages.iter().map(|it| it["role"].clone()).collect();
    assert_eq!(roles, json!(["system", "user", "assistant", "tool", "tool", "user"]));
    assert_eq!(messages[2]["reasoning_content"], "hm");
    assert_eq!(messages[4]["tool_call_id"], "c1");
    assert!(messages[4]["content"].as_str().unwrap().contains("not JSON"));
}

#[test]
fn a_round_that_cannot_go_on_fails_with_its_cause_and_its_record() {
    let scan = || openai("tool_calls", &[(SCAN, "{}")]);
    let error = |status, error: Value| vec![(status, json!({ "error": error }))];
    for (replies, more, cause, requests) in [
        (vec![scan(), scan()], &["--max-turns", "2"][..], "limit on turns", 2),
        (vec![], &["--max-seconds", "1"], "limit on time", 1),
        (vec![openai("content_filter", &[(SCAN, "{}")])], &[], "refused", 1),
        (vec![("200 OK", json!({}))], &[], "no message", 1),
        (vec![("200 OK", json!("x".repeat(8 << 20)))], &[], "limit of 8 MiB", 1),
        (vec![("307 Moved\r\nlocation: /other", json!({}))], &[], "HTTP 307", 1),
        (vec![("429 Slow\r\nretry-after: 0", json!({})); 5], &[], "HTTP 429", 5),
        (vec![("429 Slow\r\nretry-after: 9000", json!({}))], &[], "no time is left", 1),
        (error("429 Slow", json!({"code": "insufficient_quota"})), &[], "HTTP 429", 1),
        (error("401 No", json!({"message": format!("bad {}", key())})), &[], "bad [key]", 1),
    ] {
        let scene = Scene::new(replies);
        let screen = scene.mend("openai:m", more).exits(1);
        let screen = screen.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(screen.contains(cause) && screen.contains("Record"), "{cause}: {screen}");
        // On a loaded machine the second may be over before the request is made.
        let least = if cause == "limit on time" { 0 } else { requests };
        assert!((least..=requests).contains(&scene.requests.try_iter().count()), "{cause}");
    }
}

#[test]
fn keys_alone_send_nothing_and_a_local_preset_gets_no_key() {
    let fix = draft().to_string();
    let scene = Scene::new(vec![openai("tool_calls", &[(SCAN, "{}"), (FIX, &fix), (FIX, &fix)])]);
    scene.sandbox.at_keyboard(&["mend"]).answer("q\n").exits(0);
    assert_eq!(scene.requests.try_iter().count(), 0);
    scene.mend("ollama:m", &["--model-url", &scene.url]).answer("q\n").exits(0);
    let heads: Vec<String> = scene.requests.try_iter().map(|(head, _)| head).collect();
    assert!(heads.len() == 1 && !heads[0].contains(&key()), "{heads:?}");
    scene.sandbox.run(&["mend", "--model", "kimi:m"]).exits(1).complains("MOONSHOT_API_KEY");
    scene.sandbox.run(&["mend", "--prompt", "hello"]).exits(2).complains("--model");
}
