//! Write-back against a DataHub server.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use hedgerow_model::Urn;
use hedgerow_review::{PendingWrite, pending_write_backs};
use hedgerow_workspace::Home;
use serde_json::{Value, json};

use crate::calls::{BAD, JOIN};
use crate::roles::Role;
use crate::sandbox::{Run, Sandbox, example};
use crate::server::{Server, required};

const PROPERTY: &str = "urn:li:structuredProperty:hedgerow.last_review";
const THEIRS: &str = "bluepeak.patient_contacts";
const OURS: &str = "northstar.marketing_leads";
const ORDERS: &str = "northstar_prod.analytics.fct_orders";

/// A session with one call that was stopped, and one that was asked about and ran.
struct Session {
    sandbox: Sandbox,
    id: String,
}

impl Session {
    fn on(server: &Server) -> Self {
        Self::in_sandbox(Sandbox::northstar().connected(server))
    }

    fn in_sandbox(sandbox: Sandbox) -> Self {
        // A real server keeps the documents of earlier runs.
        let id = format!("contract-{}", jiff::Timestamp::now().as_microsecond());
        let update = format!("snowsql -q 'update {ORDERS} set amount = 0'");
        sandbox.event("PreToolUse", &id, "1", &format!("snowsql -q '{JOIN}'")).stops("deny", &[]);
        sandbox.event("PreToolUse", &id, "2", &update).stops("ask", &["ZR-008"]);
        sandbox.event("PostToolUse", &id, "2", &update).is_silent();
        Self { sandbox, id }
    }

    fn finalize(&self) -> Run {
        self.sandbox.run(&["finalize", "--session", &self.id, "--json"])
    }

    fn document(&self) -> Urn {
        let digest = hedgerow_model::digest::sha256(format!("northstar-analytics::{}", self.id));
        format!("urn:li:document:hedgerow-{digest}").parse().unwrap()
    }

    fn send(&self, event: &str) {
        self.sandbox.event(event, &self.id, "", "").is_silent();
    }

    fn pending(&self) -> Vec<PendingWrite> {
        pending_write_backs(&Home::at(self.sandbox.state())).unwrap()
    }

    /// Waits for the detached process to leave the outbox in this state.
    #[track_caller]
    fn wait_until(&self, done: impl Fn(&[PendingWrite]) -> bool) {
        let give_up = Instant::now() + Duration::from_secs(120);
        while !done(&self.pending()) {
            assert!(Instant::now() < give_up, "{:?}", self.pending());
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

fn table(name: &str) -> Urn {
    Urn::for_dataset("snowflake", name, "PROD").unwrap()
}

/// The catalog has this name in two environments, and a query may mean either.
fn ours_in_dev() -> Urn {
    Urn::for_dataset("snowflake", OURS, "DEV").unwrap()
}

fn aspect(server: &Server, urn: Urn, name: &str) -> Value {
    server.client().read_aspect(&[urn], name).unwrap().remove(0).value.unwrap_or_default()
}

fn holds(path: &Path, text: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), text)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
    }
}

#[test]
#[ignore = "needs a DataHub server"]
fn ten_finalizations_leave_one_document_that_the_sdk_reads() {
    let server = Server::from_env();
    let assets = [table(THEIRS), ours_in_dev(), table(OURS), table(ORDERS)];
    let labels = || {
        ["globalTags", "glossaryTerms", "ownership", "domains", "editableSchemaMetadata"]
            .map(|name| server.client().read_aspect(&assets, name).unwrap())
    };
    let (before, session) = (labels(), Session::on(&server));
    session.sandbox.change_policy("mode: enforce", "write_back: all");
    let mut runs: Vec<Run> = std::thread::scope(|scope| {
        let at_once: Vec<_> = (0..7).map(|_| scope.spawn(|| session.finalize())).collect();
        at_once.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    runs.extend((0..3).map(|_| session.finalize()));
    let token = server.token.as_deref().filter(|token| !token.is_empty());
    for run in runs {
        let run = run.exits(0);
        assert_eq!(run.json()["sessions"][0]["document"], json!(session.document()));
        assert!(token.is_none_or(|token| !format!("{run:?}").contains(token)));
    }
    let stored = server.client().read_aspect(&[session.document()], "documentInfo").unwrap();
    assert_eq!(stored[0].version, "1", "it was written more than once");
    assert_eq!(labels(), before);
    assert!(token.is_none_or(|token| !holds(&session.sandbox.state(), token)));
    session.sandbox.run(&["finalize"]).exits(0).prints("No session has anything new");

    let sdk = Command::new(required("HEDGEROW_TEST_PYTHON"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/read_back.py"))
        .arg(session.document().as_str())
        .env("HOME", session.sandbox.dir())
        .env("DATAHUB_TELEMETRY_ENABLED", "false")
        .output()
        .unwrap();
    assert!(sdk.status.success(), "{}", String::from_utf8_lossy(&sdk.stderr));
    let read: Value = serde_json::from_slice(&sdk.stdout).unwrap();
    let text = read["text"].as_str().unwrap();
    assert!(text.starts_with("## Stopped") && text.contains(THEIRS), "{text}");
    assert!(text.contains("It ran.") && !text.contains("select"), "{text}");
    assert_eq!(read["assets"].as_object().unwrap().len(), assets.len());
    for urn in assets {
        let review = read["assets"][urn.as_str()][PROPERTY][0].as_str().unwrap();
        assert!(review.ends_with(session.document().as_str()), "{review}");
    }
}

#[test]
#[ignore = "needs a DataHub server"]
fn stop_and_session_end_write_in_the_background() {
    let server = Server::from_env();
    let session = Session::on(&server);
    session.send("Stop");
    session.wait_until(<[_]>::is_empty);
    let title = || aspect(&server, session.document(), "documentInfo")["title"].to_string();
    assert!(title().contains("1 stopped, 1 asked"), "{}", title());

    session.sandbox.event("PreToolUse", &session.id, "3", BAD);
    session.send("SessionEnd");
    session.wait_until(<[_]>::is_empty);
    assert!(title().contains("2 stopped"), "{}", title());
    session.send("Stop");
    assert_eq!(session.pending(), []);
}

#[test]
#[ignore = "needs a DataHub server"]
fn own_leaves_other_clients_out_and_audit_mode_waits_for_finalize() {
    let server = Server::from_env();
    let session = Session::on(&server);
    let theirs = || aspect(&server, table(THEIRS), "structuredProperties");
    let before = theirs();
    session.sandbox.change_policy("mode: enforce", "mode: audit");
    session.send("Stop");
    assert!(!session.sandbox.state().join("outbox").exists());

    let run = session.sandbox.run(&["finalize", "--json"]).exits(0);
    assert_eq!(
        run.json()["sessions"][0]["marked"],
        json!([ours_in_dev(), table(OURS), table(ORDERS)])
    );
    let document = aspect(&server, session.document(), "documentInfo").to_string().to_lowercase();
    assert!(document.contains("zr-001") && document.contains(ORDERS), "{document}");
    assert!(!document.contains("bluepeak") && !document.contains("patient"), "{document}");
    assert_eq!(theirs(), before);
}

mod standin {
    use hedgerow_datahub::Write;

    use super::*;

    #[test]
    #[ignore = "needs a DataHub server"]
    fn a_dropped_write_is_a_failure_and_a_later_stop_retries_it() {
        for dropped in ["documentInfo", "propertyDefinition", "structuredProperties"] {
            let server = Server::standin();
            let session = Session::on(&server);
            server.fault(json!({ "kind": "drop_write", "match": dropped }));
            session.finalize().exits(1).complains("a fresh read does not show it");
            assert!(session.pending()[0].last_error.as_ref().unwrap().contains(dropped));
            server.clear_faults();
            session.sandbox.event("Stop", "a later session", "", "").is_silent();
            session.wait_until(<[_]>::is_empty);
            assert!(aspect(&server, table(OURS), "structuredProperties").is_object());
            server.assert_no_warnings();
        }
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn an_asset_that_an_outage_left_unchecked_is_still_linked() {
        let server = Server::standin();
        server.fault(json!({ "kind": "status", "code": 500 }));
        let session = Session { sandbox: Sandbox::northstar().connected(&server), id: "s".into() };
        let call = format!("snowsql -q '{JOIN}'");
        session.sandbox.event("PreToolUse", "s", "1", &call).stops("ask", &["ZR-017"]);
        server.clear_faults();
        session.finalize().exits(0);
        assert!(aspect(&server, table(OURS), "structuredProperties").is_object());
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_type_that_an_editor_may_not_mark_holds_up_nothing_else() {
        let server = Server::standin();
        let model: Urn = "urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)".parse().unwrap();
        server.put([(
            model.clone(),
            "domains",
            json!({ "domains": ["urn:li:domain:northstar-commerce"] }),
        )]);
        let session = Session::in_sandbox(
            Sandbox::northstar()
                .connected(&server)
                .with_env("DATAHUB_GMS_URL", &Role::Editor.on(&server)),
        );
        session.sandbox.event(
            "PreToolUse",
            &session.id,
            "3",
            &format!("datahub delete --urn '{model}' --hard"),
        );
        let written = session.finalize().exits(0).json()["sessions"][0].clone();
        assert_eq!(
            (&written["status"], &written["refused"]),
            (&json!("written"), &json!(["mlModel"]))
        );
        assert!(written["marked"].to_string().contains(ORDERS) && session.pending().is_empty());
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn a_403_parks_until_finalize_and_only_for_its_own_server() {
        let server = Server::standin();
        let token = required("HEDGEROW_TEST_GMS_READ_ONLY_TOKEN");
        let sandbox = Sandbox::northstar().connected(&server).with_env("DATAHUB_GMS_TOKEN", &token);
        let session = Session::in_sandbox(sandbox);
        session.send("Stop");
        session.wait_until(|pending| pending[0].parked);
        assert!(!holds(&session.sandbox.state(), &token));

        let session = Session { sandbox: session.sandbox.connected(&server), ..session };
        server.clear_requests();
        session.send("SessionEnd");
        session.sandbox.run(&["finalize", "--due"]).exits(0);
        let mut elsewhere = session.sandbox.command(&["finalize"]);
        elsewhere.env("DATAHUB_GMS_URL", format!("{}/another", server.url));
        Run::of(&mut elsewhere, "").exits(1).complains("is written only there");
        assert_eq!(server.requests(), [] as [Value; 0]);

        session.sandbox.run(&["finalize"]).exits(0).prints("linked to 3 assets");
        assert_eq!(session.pending(), []);
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn machines_that_race_keep_the_newest_document_and_other_properties() {
        let server = Server::standin();
        let other = "urn:li:structuredProperty:retention";
        let definition = json!({
            "qualifiedName": "retention",
            "valueType": "urn:li:dataType:datahub.string",
            "entityTypes": ["urn:li:entityType:datahub.dataset"],
        });
        let assignment = json!({ "propertyUrn": other, "values": [{ "string": "30d" }] });
        for (urn, aspect, value) in [
            (other.parse().unwrap(), "propertyDefinition", definition),
            (table(OURS), "structuredProperties", json!({ "properties": [assignment] })),
        ] {
            let write = Write { urn, aspect: aspect.into(), value, if_version: None };
            server.client().write(&[write]).unwrap();
        }
        // Separate state folders share no lock, so only the server's conditions order them.
        let machines = [1, 2, 3, 4].map(|calls| {
            let sandbox = Sandbox::northstar().connected(&server);
            (0..calls).for_each(|_| drop(sandbox.snowsql(JOIN)));
            Session { sandbox, id: "session".into() }
        });
        server.fault(json!({ "kind": "latency", "ms": 50, "match": "async=false" }));
        std::thread::scope(|scope| {
            for machine in &machines {
                scope.spawn(|| machine.finalize().exits(0));
            }
        });
        machines[0].finalize().exits(0);
        let document = aspect(&server, machines[0].document(), "documentInfo");
        assert!(document["title"].as_str().unwrap().contains("4 stopped"), "{document}");
        let properties = &aspect(&server, table(OURS), "structuredProperties")["properties"];
        assert_eq!(properties.as_array().unwrap().len(), 2);
        assert_eq!(
            (&properties[0], &properties[1]["propertyUrn"]),
            (&assignment, &json!(PROPERTY))
        );
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn only_a_server_without_documents_gets_the_property_alone() {
        let server = Server::standin();
        let session = Session::on(&server);
        let refuse = |error: &str| {
            let body = json!({ "error": error }).to_string();
            server.clear_faults();
            server.fault(
                json!({ "kind": "status", "code": 400, "match": "/document", "body": body }),
            );
        };
        refuse("Something else is wrong");
        session.finalize().exits(1).complains("Something else");
        refuse("Failed to find entity with name document in EntityRegistry");
        assert_eq!(session.finalize().exits(0).json()["sessions"][0]["status"], "property_only");
        let properties = aspect(&server, table(OURS), "structuredProperties").to_string();
        assert!(properties.contains(" stopped in ") && !properties.contains("urn:li:document"));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn an_asset_that_the_server_lacks_is_neither_linked_nor_created() {
        let server = Server::standin();
        let (sandbox, absent) = (Sandbox::northstar(), "bluepeak.only_in_a_file");
        let catalog = fs::read_to_string(example("catalog.json")).unwrap();
        sandbox.write("catalog.json", catalog.replace(THEIRS, absent));
        sandbox.run(&["catalog", "import", "catalog.json"]).exits(0);
        sandbox.snowsql(&JOIN.replace(THEIRS, absent)).stops("deny", &[absent]);
        let run = sandbox.connected(&server).run(&["finalize", "--json"]).exits(0);
        assert_eq!(run.json()["sessions"][0]["linked"], json!([ours_in_dev(), table(OURS)]));
        assert!(!server.client().read_aspect(&[table(absent)], "status").unwrap()[0].exists);
    }
}
