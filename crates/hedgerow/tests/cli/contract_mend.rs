//! `mend` and `undo` on a real pseudo-terminal, with writes counted by the server.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use hedgerow_datahub::Write;
use hedgerow_model::Urn;
use serde_json::{Value, json};

use crate::pty::Terminal;
use crate::roles::Role;
use crate::sandbox::Sandbox;
use crate::server::{Server, Standin};

const OWNER: &str = "urn:li:corpuser:freelancer";
const MEND: [&str; 5] = ["mend", "--target", "missing-owner@loose.", "--owner", OWNER];
const WRITE: &str = "async=false";

/// A server with one more table, which has no owner and no description.
struct Scene {
    server: Standin,
    sandbox: Sandbox,
    table: Urn,
}

impl Scene {
    fn new(name: &str) -> Self {
        let server = Server::standin();
        let sandbox = Sandbox::new().connected(&server).with_env("USER", "ana");
        let table = Urn::for_dataset("hive", &format!("loose.{name}"), "PROD").unwrap();
        let scene = Self { server, sandbox, table };
        scene.colleague_writes("datasetProperties", json!({"name": name}));
        scene
    }

    fn colleague_writes(&self, aspect: &str, value: Value) {
        let write =
            Write { urn: self.table.clone(), aspect: aspect.into(), value, if_version: None };
        self.server.client().write(&[write]).unwrap();
        self.server.clear_requests();
    }

    fn stored(&self, aspect: &str) -> Value {
        let stored = self.server.client().read_aspect(std::slice::from_ref(&self.table), aspect);
        stored.unwrap().remove(0).value.unwrap_or_default()
    }

    fn owner(&self) -> Value {
        self.stored("ownership")["owners"][0]["owner"].clone()
    }

    /// Every request that is not known to be a read.
    fn writes(&self) -> usize {
        let is_read = |request: &Value| {
            let target = request["target"].as_str().unwrap();
            request["method"] == "GET"
                || ["/batchGet", "/scroll"].iter().any(|route| target.contains(route))
                || target.contains("graphql") && !request["body"].to_string().contains("mutation")
        };
        self.server.requests().iter().filter(|request| !is_read(request)).count()
    }

    fn prompt(&self) -> Terminal {
        self.sandbox.at_keyboard(&MEND).wait_for("[y/N]")
    }

    /// The first round's record.
    fn record(&self, extension: &str) -> String {
        let list = |dir: PathBuf| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
        let catalog = list(self.sandbox.state().join("steward")).next().unwrap();
        let suffix = format!("-1.{extension}");
        let path = list(catalog.join("rounds")).find(|it| it.to_str().unwrap().ends_with(&suffix));
        fs::read_to_string(path.unwrap()).unwrap()
    }

    fn step(&self) -> Value {
        serde_json::from_str::<Value>(&self.record("json")).unwrap()["steps"][0].take()
    }

    /// Applies a fault to the read that follows the write. Call it at the prompt.
    fn at_read_back(&self, mut fault: Value) {
        // Between the yes and the write, the gate and the editor each read the slot once.
        (fault["match"], fault["skip"]) = (r#""datasetKey":{},"ownership":{}}"#.into(), 2.into());
        self.server.fault(fault);
    }
}

#[track_caller]
fn shows(screen: &str, text: &str) {
    let unwrapped = screen.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(unwrapped.contains(text), "no {text:?} in:\n{screen}");
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_yes_writes_once_and_undo_reverses_it() {
    let scene = Scene::new("orders");
    shows(&scene.prompt().types("y\n").exits(0), "1 verified");
    assert_eq!((scene.writes(), scene.owner()), (1, OWNER.into()));
    let step = scene.step();
    assert!(step["decisions"][0]["by"].as_str().unwrap().starts_with("ana"), "{step}");
    assert!(step["acknowledgement"].is_string(), "{step}");
    assert_eq!(step["change"]["before"]["values"], json!([]));
    assert_eq!(step["read_back"]["values"], json!([OWNER]));

    let undo = ["undo", step["id"].as_str().unwrap()];
    scene.sandbox.at_keyboard(&undo).answer("n\n").exits(1);
    assert_eq!(scene.writes(), 1);
    scene.sandbox.at_keyboard(&undo).answer("y\n").exits(0);
    assert_eq!((scene.writes(), scene.owner()), (2, Value::Null));
    shows(&scene.sandbox.at_keyboard(&undo).exits(1), "already undone");
    scene.server.assert_no_warnings();
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_nothing_but_a_fresh_yes_writes() {
    let scene = Scene::new("orders");
    for keys in ["n\n", "\n", "yy\n", "ok\n", "q\n"] {
        shows(&scene.prompt().types(keys).exits(0), "0 verified");
    }
    for keys in ["\x04", "y\x04\x04"] {
        shows(&scene.prompt().types(keys).exits(1), "end of input");
    }
    let start = |ahead, piped| Terminal::start(scene.sandbox.command(&MEND), ahead, piped);
    shows(&start("", Some("y\ny\n")).exits(1), "needs a terminal");
    shows(&start("y\ny\n", None).answer("\n").exits(0), "1 declined");
    scene.sandbox.run_with_stdin(&MEND, "y\n").exits(1).complains("needs a terminal");
    assert_eq!((scene.writes(), scene.owner()), (0, Value::Null));
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_colleagues_edit_is_never_overwritten() {
    let (scene, theirs) = (Scene::new("orders"), "urn:li:corpuser:kestrel-engineer");
    let ownership = |owners: Value| json!({"owners": owners});
    let their_ownership = ownership(json!([{"owner": theirs, "type": "TECHNICAL_OWNER"}]));
    scene.prompt().types("y\n").exits(0);
    scene.colleague_writes("ownership", their_ownership.clone());
    let undo = scene.sandbox.at_keyboard(&["undo", scene.step()["id"].as_str().unwrap()]);
    shows(&undo.exits(1), "has changed since");
    assert_eq!(scene.writes(), 0);

    scene.colleague_writes("ownership", ownership(json!([])));
    let prompt = scene.prompt();
    scene.sandbox.run(&MEND).exits(1).complains("another round");
    scene.colleague_writes("ownership", their_ownership);
    shows(&prompt.types("y\n").exits(1), "changed while the prompt was open");
    assert_eq!((scene.writes(), scene.owner()), (0, theirs.into()));
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_dropped_write_is_a_failure() {
    let scene = Scene::new("orders");
    scene.server.fault(json!({"kind": "drop_write", "match": WRITE}));
    shows(&scene.prompt().types("y\n").exits(1), "0 verified, 1 not kept");
    assert_eq!((scene.writes(), scene.owner()), (1, Value::Null));
    assert!(scene.step()["acknowledgement"].is_string());
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_failed_read_back_is_a_failure_until_it_is_settled() {
    let scene = Scene::new("orders");
    let prompt = scene.prompt();
    scene.at_read_back(json!({"kind": "status", "code": 500}));
    shows(&prompt.types("y\n").exits(1), "0 verified, 1 unverified");
    scene.server.clear_faults();
    scene.sandbox.run(&["undo", "none"]).exits(1).complains("Settled an earlier write");
    assert_eq!((scene.writes(), scene.step()["outcome"].take()), (1, "verified".into()));
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_kill_after_the_write_loses_no_record() {
    let scene = Scene::new("orders");
    let prompt = scene.prompt();
    scene.at_read_back(json!({"kind": "hang"}));
    let running = prompt.types("y\n");
    let is_written = |_| {
        std::thread::sleep(Duration::from_millis(20));
        scene.writes() == 1
    };
    assert!((0..1000).any(is_written));
    running.kill();
    scene.server.clear_faults();

    shows(&scene.sandbox.at_keyboard(&MEND).exits(1), "Settled an earlier write");
    let step = scene.step();
    assert_eq!((scene.writes(), step["outcome"].as_str()), (1, Some("verified")));
    assert!(step["settled_at"].is_string() && step["decisions"][0]["answer"] == "yes", "{step}");
    shows(&scene.record("md"), "interrupted");
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_names_and_values_stay_text() {
    let scene = Scene::new("=1+1\u{1b}[2J<b>`x`![i]\n# h|www.example.com");
    let text = format!("=SUM(A1) [a](https://example.com) é {}end", "word ".repeat(200));
    let round = scene.sandbox.at_keyboard(&["mend", "--target", "missing-description@loose."]);
    let round = round.answer("e\n").wait_for("a description").types(&format!("{text}\n"));
    let screen = round.answer("y\n").exits(0);
    assert!(screen.contains(&format!("After     \"{text}\"")), "{screen}");
    assert!(screen.contains("\\u{1b}[2J") && !screen.contains("\u{1b}[2J"), "{screen:?}");
    assert_eq!(scene.stored("editableDatasetProperties")["description"], text);
    assert_eq!(scene.step()["finding"]["urn"], scene.table.as_str());
    let markdown = scene.record("md");
    for live in ["\u{1b}", "<b>", "`x`", "![", "\n# h", "[a](", "www.e", "s://"] {
        assert!(!markdown.contains(live), "{live:?} in:\n{markdown}");
    }
    assert_eq!(scene.writes(), 1);
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_two_columns_are_one_write_that_can_be_undone() {
    let (scene, term) = (Scene::new("customers"), "urn:li:glossaryTerm:PersonalData");
    let field = |name| {
        json!({"fieldPath": name, "nativeDataType": "string",
            "type": {"type": {"com.linkedin.schema.StringType": {}}}})
    };
    let schema = json!({"schemaName": "s", "platform": "urn:li:dataPlatform:hive", "version": 0,
        "hash": "", "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "fields": [field("email"), field("phone_number")]});
    scene.colleague_writes("schemaMetadata", schema);
    let args = ["mend", "--json", "--target", "pii-untagged@loose.", "--pii-term", term];
    shows(&scene.sandbox.at_keyboard(&args).answer("y\n").exits(0), "\"outcome\": \"verified\"");
    let terms = || scene.stored("editableSchemaMetadata").to_string().matches(term).count();
    assert_eq!(terms(), 2);
    let undo = scene.sandbox.at_keyboard(&["undo", scene.step()["id"].as_str().unwrap()]);
    undo.answer("y\n").exits(0);
    assert_eq!((scene.writes(), terms()), (2, 0));
    scene.server.assert_no_warnings();
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_a_proposal_is_one_document_for_the_owner_and_no_repair() {
    let scene = Scene::new("proposed");
    scene.colleague_writes("ownership", json!({"owners": [{"owner": OWNER, "type": "NONE"}]}));
    let args = ["mend", "--propose", "--target", "missing-description@loose."];
    let prompt = || {
        let asked = scene.sandbox.at_keyboard(&args).answer("e\n").wait_for("a description");
        asked.types("Orders by day.\n")
    };
    let screen = prompt().answer("y\n").exits(0);
    shows(&screen, &format!("assigned to its owners: {OWNER}"));
    shows(&screen, "Send this proposal?");
    shows(&screen, "1 proposed");
    let step = scene.step();
    let urn = step["proposal"]["urn"].as_str().unwrap().parse().unwrap();
    let stored = |aspect| {
        scene
            .server
            .client()
            .read_aspect(std::slice::from_ref(&urn), aspect)
            .unwrap()
            .remove(0)
            .value
            .unwrap()
    };
    assert!(stored("documentInfo").to_string().contains("Orders by day."));
    assert_eq!(stored("ownership")["owners"][0]["owner"], OWNER);

    shows(&prompt().answer("y\n").exits(0), "Already proposed");
    shows(&scene.sandbox.at_keyboard(&["undo", step["id"].as_str().unwrap()]).exits(1), "proposed");
    assert_eq!((scene.writes(), scene.stored("editableDatasetProperties")), (1, Value::Null));
    scene.server.assert_no_warnings();
}

#[test]
#[ignore = "needs a stand-in"]
fn standin_someone_with_no_role_mends_only_their_own_table() {
    let mut scene = Scene::new("narrow");
    scene.sandbox = scene.sandbox.with_env("DATAHUB_GMS_URL", &Role::Reader.on(&scene.server));
    let describe = || {
        let asked = scene.sandbox.at_keyboard(&["mend", "--target", "missing-description@loose."]);
        asked.answer("e\n").wait_for("a description").types("Orders.\n").answer("y\n")
    };
    shows(&describe().exits(1), "Unauthorized");
    let me = scene.server.client().me().unwrap();
    scene.colleague_writes("ownership", json!({"owners": [{"owner": me, "type": "NONE"}]}));
    describe().exits(0);
    assert_eq!(scene.stored("editableDatasetProperties")["description"], "Orders.");
}
