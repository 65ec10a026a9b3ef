//! `hedgerow mcp`, in raw JSON-RPC and through the official Python client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const JOIN: &str = "select * from northstar.marketing_leads join bluepeak.patient_contacts on true";
const OURS: &str = "urn:li:dataset:(urn:li:dataPlatform:snowflake,loose.x.alpha,DEV)";
const THEIRS: &str = "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak.x.alpha,DEV)";
const DRAFT: &str = "One row for each parcel that left the depot, with its weight.";
const TOOLS: [&str; 4] =
    ["check_action", "find_assets", "scan_governance_gaps", "apply_governance_fix"];

/// The example catalog, and two tables that nobody described. Ours gives way to theirs.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::northstar().with_catalog();
    let aspect = |urn, name, value| {
        json!({"entityType": "dataset", "entityUrn": urn, "changeType": "UPSERT",
            "aspectName": name, "aspect": {"json": value}})
    };
    let retired = json!({"deprecated": true, "note": "See BluePeak", "replacement": THEIRS});
    let aspects = json!([
        aspect(OURS, "datasetProperties", json!({"name": "alpha"})),
        aspect(OURS, "domains", json!({"domains": ["urn:li:domain:northstar-commerce"]})),
        aspect(OURS, "deprecation", retired),
        aspect(THEIRS, "datasetProperties", json!({"name": "alpha"})),
        aspect(THEIRS, "domains", json!({"domains": ["urn:li:domain:bluepeak-health"]})),
    ]);
    sandbox.write("loose.json", aspects.to_string());
    sandbox.run(&["catalog", "import", "loose.json"]).exits(0);
    sandbox
}

fn fix(urn: &str) -> Value {
    json!({"urn": urn, "kind": "missing-description", "description": DRAFT})
}

fn is_written(sandbox: &Sandbox) -> bool {
    sandbox.run(&["catalog", "show", OURS, "--json"]).exits(0).stdout.contains(DRAFT)
}

struct Client {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Client {
    fn start(command: &mut Command, capabilities: &Value) -> Self {
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self { child, lines, last_id: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities,
            "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(
            client.request("initialize", &hello)["result"]["serverInfo"]["name"],
            "hedgerow"
        );
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn plain(sandbox: &Sandbox) -> Self {
        Self::start(&mut sandbox.command(&["mcp"]), &json!({}))
    }

    fn asking(sandbox: &Sandbox) -> Self {
        Self::start(&mut sandbox.command(&["mcp"]), &json!({"elicitation": {}}))
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    /// The next message, which may be a question.
    fn request(&mut self, method: &str, params: &Value) -> Value {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.receive()
    }

    fn call(&mut self, name: &str, arguments: &Value) -> Value {
        self.request("tools/call", &json!({"name": name, "arguments": arguments}))
    }

    #[track_caller]
    fn gets(&mut self, name: &str, arguments: &Value, is_error: bool) -> Value {
        let reply = self.call(name, arguments);
        assert_eq!(reply["result"]["isError"], is_error, "{arguments}: {reply}");
        reply["result"]["structuredContent"].clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn check_action_gives_the_verdict_of_evaluate_and_records_nothing() {
    let (sandbox, command) = (sandbox(), format!("snowsql -q '{JOIN}'"));
    let mut client = Client::plain(&sandbox);
    let listed = client.request("tools/list", &json!({}));
    let names = listed["result"]["tools"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert_eq!(json!(Vec::from_iter(names)), json!(TOOLS));
    let expected = sandbox.run(&["evaluate", "--json", "--command", &command]).exits(6).json();
    for arguments in [
        json!({"command": command}),
        json!({"sql": JOIN}),
        json!({"file": "q.sql", "content": JOIN}),
        json!({"tool_name": "Bash", "input": {"command": command}}),
    ] {
        let report = client.gets("check_action", &arguments, false);
        for key in ["verdict", "rule_id", "evidence_urns"] {
            assert_eq!(report[key], expected[key], "{arguments}");
        }
    }
    assert_eq!(client.gets("check_action", &json!({"command": "ls"}), false)["verdict"], "allow");
    for arguments in [
        json!({}),
        json!({"command": "ls", "sql": JOIN}),
        json!({"command": "ls", "query": JOIN}),
        json!({"tool": "Bash", "sql": JOIN}),
        json!({"tool": "Write", "command": command}),
        json!({"file": "q.sql"}),
        json!({"input": {"sql": JOIN}}),
    ] {
        client.gets("check_action", &arguments, true);
    }
    assert_eq!(client.call("approve", &json!({}))["error"]["code"], -32602);
    assert!(!sandbox.dir().join("q.sql").exists());
    assert!(!sandbox.run(&["audit", "list", "--json"]).stdout.contains("ZR-001"));
}

#[test]
fn find_assets_stays_inside_the_project_s_boundary() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&["mcp"]);
    command.current_dir(sandbox.state()).env("CLAUDE_PROJECT_DIR", sandbox.dir());
    let mut client = Client::start(&mut command, &json!({}));
    let mut find = |query| {
        let found = client.gets("find_assets", &json!({"query": query, "limit": 50}), false);
        assert!(!found.to_string().to_lowercase().contains("bluepeak"), "{found}");
        found["assets"].clone()
    };
    assert!(find("Customers").to_string().contains("northstar_dev.raw.customers"));
    let exact = find("northstar_prod.raw.orders")[0].to_string();
    assert!(exact.contains("northstar_prod.raw.orders,"), "{exact}");
    let readers = &find("newsletter email")[0];
    assert_eq!(readers["sensitive"], true, "{readers}");
    assert!(
        readers["sensitive_columns"].as_array().unwrap().contains(&json!("email")),
        "{readers}"
    );
    assert_eq!(find("bluepeak patient"), json!([]));
    let retired = &find("alpha")[0];
    assert_eq!((&retired["urn"], &retired["deprecated"]), (&json!(OURS), &json!(true)));
    let one = client.gets("find_assets", &json!({"query": "customers", "limit": 1}), false);
    assert_eq!((one["assets"].as_array().unwrap().len(), &one["truncated"]), (1, &json!(true)));
    for arguments in [json!({}), json!({"query": " ?"}), json!({"query": "a", "limit": 0})] {
        client.gets("find_assets", &arguments, true);
    }
}

#[test]
fn a_clients_folder_with_no_policy_bounds_the_steward_too() {
    let sandbox = sandbox();
    std::fs::remove_dir_all(sandbox.dir().join(".hedgerow")).unwrap();
    let listed = json!({"version": 1, "clients": [
        {"id": "northstar", "domain": "urn:li:domain:northstar-commerce", "folders": [sandbox.dir()]},
    ]});
    sandbox.write("../state/clients.yaml", listed.to_string());
    let mut client = Client::asking(&sandbox);
    let scan = client.gets("scan_governance_gaps", &json!({}), false).to_string();
    assert!(scan.contains(OURS) && !scan.contains("bluepeak"), "{scan}");
    client.gets("apply_governance_fix", &fix(THEIRS), true);
}

#[test]
fn a_missing_workspace_or_catalog_is_an_error_and_not_an_empty_list() {
    for sandbox in [Sandbox::new().with_catalog(), Sandbox::northstar()] {
        Client::plain(&sandbox).gets("find_assets", &json!({"query": "customers"}), true);
    }
}

#[test]
fn only_an_explicit_yes_writes() {
    let sandbox = sandbox();
    let mut client = Client::asking(&sandbox);
    let scan = client.gets("scan_governance_gaps", &json!({}), false).to_string();
    assert!(scan.contains(OURS) && !scan.contains("bluepeak"), "{scan}");
    client.gets("apply_governance_fix", &fix(THEIRS), true);
    let reply = |action, confirm| json!({"result": {"action": action, "content": confirm}});
    for (mut answer, writes) in [
        (reply("decline", json!({"confirm": true})), false),
        (reply("cancel", json!({"confirm": true})), false),
        (reply("accept", json!({"confirm": false})), false),
        (reply("accept", json!({"confirm": "true"})), false),
        (reply("accept", json!({})), false),
        (json!({"error": {"code": -32603, "message": "no screen"}}), false),
        (reply("accept", json!({"confirm": true})), true),
    ] {
        // A server does not ask again about what was declined.
        let mut client = Client::asking(&sandbox);
        client.gets("scan_governance_gaps", &json!({}), false);
        let question = client.call("apply_governance_fix", &fix(OURS));
        assert_eq!(question["method"], "elicitation/create", "{question}");
        let message = question["params"]["message"].as_str().unwrap();
        assert!(message.contains(&format!("Before    (none)\nAfter     \"{DRAFT}\"")), "{message}");
        assert_eq!(
            question["params"]["requestedSchema"]["properties"]["confirm"]["default"],
            false
        );
        answer["id"] = question["id"].clone();
        client.send(answer.clone());
        let result = client.receive();
        assert_eq!(is_written(&sandbox), writes, "{answer}: {result}");
        // It gets past the journal's lock.
        sandbox.run(&["undo", "0123"]).exits(1).complains("cannot undo 0123");
    }
    let by_description = client.gets("find_assets", &json!({"query": "parcels depot"}), false);
    assert_eq!(by_description["assets"][0]["urn"], OURS);
}

#[test]
fn a_value_that_the_person_types_is_shown_again_and_an_unanswered_question_is_not_the_end() {
    let sandbox = sandbox();
    let mut client = Client::asking(&sandbox);
    let undrafted = json!({"urn": OURS, "kind": "missing-description"});
    client.gets("scan_governance_gaps", &json!({}), false);
    let id = client.call("apply_governance_fix", &undrafted)["id"].take();
    client.send(json!({"id": id, "error": {"code": -32603, "message": "no screen"}}));
    assert_eq!(client.receive()["result"]["structuredContent"]["written"], false);

    client.gets("scan_governance_gaps", &json!({}), false);
    let mut message = client.call("apply_governance_fix", &undrafted);
    for content in [json!({"value": DRAFT, "confirm": true}), json!({"confirm": true})] {
        assert!(!is_written(&sandbox));
        client
            .send(json!({"id": message["id"], "result": {"action": "accept", "content": content}}));
        message = client.receive();
    }
    assert_eq!(message["result"]["structuredContent"]["written"], true, "{message}");
}

#[test]
fn a_yes_after_the_call_was_cancelled_writes_nothing() {
    let sandbox = sandbox();
    let mut client = Client::asking(&sandbox);
    client.gets("scan_governance_gaps", &json!({}), false);
    let question = client.call("apply_governance_fix", &fix(OURS));
    client.send(
        json!({"method": "notifications/cancelled", "params": {"requestId": client.last_id}}),
    );
    let yes = json!({"action": "accept", "content": {"confirm": true}});
    client.send(json!({"id": question["id"], "result": yes}));
    drop(client);
    assert!(!is_written(&sandbox));
}

#[test]
fn a_client_without_elicitation_is_given_the_command() {
    let sandbox = sandbox();
    let mut client = Client::plain(&sandbox);
    client.gets("scan_governance_gaps", &json!({}), false);
    for _ in 0..2 {
        let refusal = client.gets("apply_governance_fix", &fix(OURS), true);
        let (target, dir) = (format!("missing-description@{OURS}"), sandbox.dir());
        assert_eq!(
            shlex::split(refusal["command"].as_str().unwrap()).unwrap(),
            ["hedgerow", "mend", "--target", &target, "-C", dir.to_str().unwrap()]
        );
    }
    assert!(!is_written(&sandbox));
}

#[test]
#[ignore = "needs the official MCP client in HEDGEROW_TEST_PYTHON"]
fn contract_the_official_client_calls_each_tool() {
    let (sandbox, python) = (sandbox(), std::env::var("HEDGEROW_TEST_PYTHON").unwrap());
    let arguments = [json!({"sql": JOIN}), json!({"query": "alpha"}), json!({}), fix(OURS)];
    let calls = json!(Vec::from_iter(TOOLS.iter().zip(arguments))).to_string();
    for (answer, questions, writes) in [("none", 0, false), ("no", 1, false), ("yes", 1, true)] {
        let ours = sandbox.command(&[]);
        let mut command = Command::new(&python);
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp_client.py"));
        command.arg(ours.get_program()).args([answer, &calls]).current_dir(sandbox.dir());
        command.env_clear().envs(ours.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
        let result = |index: usize| &seen["results"][index]["structuredContent"];
        assert_eq!(seen["tools"], json!(TOOLS));
        assert_eq!(result(0)["verdict"], "deny");
        assert_eq!(result(1)["assets"][0]["urn"], OURS);
        assert_eq!(result(3)["command"].is_string(), answer == "none");
        assert_eq!(seen["questions"].as_array().unwrap().len(), questions);
        assert_eq!(is_written(&sandbox), writes);
    }
}

#[test]
fn a_message_over_the_limit_is_refused_and_the_next_is_served() {
    let sandbox = Sandbox::northstar();
    let mut client = Client::plain(&sandbox);
    let refused = client.request("ping", &json!({ "padding": "x".repeat(16 << 20) }));
    assert!(refused["error"].is_object(), "{refused}");
    assert_eq!(client.request("ping", &json!({}))["result"], json!({}));
}
