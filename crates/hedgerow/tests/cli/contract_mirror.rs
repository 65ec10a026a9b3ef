//! `catalog sync`, `catalog record`, `demo seed` and `demo verify`, against a server.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::corpus::cases;
use crate::sandbox::Sandbox;
use crate::server::Server;

#[test]
#[ignore = "needs a DataHub server"]
fn a_recorded_fixture_gives_the_verdicts_of_the_embedded_catalog() {
    let server = Server::from_env();
    let recorder = Sandbox::new().connected(&server);
    recorder.run(&["catalog", "record", "f.json"]).exits(0).prints("fixture: ");
    let (embedded, recorded) = (Sandbox::corpus().with_catalog(), Sandbox::corpus());
    recorded.write("../f.json", recorder.read("f.json"));
    recorded.write(".zence/project.yaml", "version: 1\nfixture: ../f.json\n");
    let rulings = |sandbox: &Sandbox, provider: &str| {
        let answer = |case: &crate::corpus::Case| sandbox.hook(case.payload(sandbox)).answer().0;
        let verdicts = Vec::from_iter(cases().iter().map(|it| (it.id.clone(), answer(it))));
        let rows = sandbox.decisions();
        let providers =
            rows.iter().filter_map(|row| row.pointer("/decision/provenance/provider")?.as_str());
        let providers = BTreeSet::from_iter(providers.filter(|it| *it != "none"));
        assert_eq!(providers, BTreeSet::from([provider]));
        (verdicts, Vec::from_iter(rows.iter().map(|row| row["rule_id"].clone())))
    };
    assert_eq!(rulings(&recorded, "fixture"), rulings(&embedded, "local"));
    recorded.bash(crate::calls::BAD).stops("deny", &[&server.url, "recorded"]);
}

#[test]
#[ignore = "needs a DataHub server"]
fn recordings_differ_only_in_their_stamp_and_hold_no_token() {
    let server = Server::from_env();
    let inside = Sandbox::northstar().connected(&server);
    inside.run(&["catalog", "record"]).exits(0).prints("fixture: .hedgerow/fixture.json");
    inside.run(&["catalog", "record", "-o", "missing/f.json"]).exits(1).complains("its folder");
    let file = inside.read(".hedgerow/fixture.json");
    let printed = Sandbox::new().connected(&server).run(&["catalog", "record"]).exits(0);
    assert!(file.lines().skip(2).eq(printed.stdout.lines().skip(2)));
    assert_eq!(printed.json()[0]["hedgerowFixture"]["origin"], server.url);
    assert!(server.token.iter().all(|token| !file.contains(token)));
    inside.run(&["catalog", "import", ".hedgerow/fixture.json"]).exits(1).complains("is a fixture");
}

#[test]
#[ignore = "needs a DataHub server"]
fn seeding_again_changes_nothing_and_verifies() {
    let server = Server::from_env();
    let sandbox = Sandbox::new().connected(&server);
    sandbox.run(&["demo", "seed"]).exits(0).prints(&server.url);
    assert_eq!(sandbox.run(&["demo", "seed", "--json"]).exits(0).json()["written"], 0);
    let verified = sandbox.run(&["demo", "verify", "--json"]).exits(0).json();
    assert_eq!((&verified["provider"], &verified["differences"]), (&json!("live"), &json!([])));
}

mod standin {
    use std::fs;

    use hedgerow_datahub::Write;
    use hedgerow_model::Urn;

    use super::*;

    const ORDERS: &str =
        "urn:li:dataset:(urn:li:dataPlatform:snowflake,northstar_prod.analytics.fct_orders,PROD)";

    /// Each file in the server's cache folder, with its contents.
    fn cache(sandbox: &Sandbox, server: &Server) -> Vec<(String, Vec<u8>)> {
        let folder = hedgerow_workspace::Home::at(sandbox.state()).cache_dir(&server.client());
        let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
        let mut files = Vec::from_iter(
            files.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap())),
        );
        files.sort();
        files
    }

    fn set(server: &Server, urn: &str, aspect: &str, value: Value) {
        let (urn, aspect) = (Urn::parse(urn).unwrap(), aspect.to_owned());
        server.client().write(&[Write { urn, aspect, value, if_version: None }]).unwrap();
    }

    fn empty(server: &Server) {
        let seed = hedgerow_catalog::Seed::parse(include_str!("../../../../examples/catalog.json"));
        for urn in seed.unwrap().urns() {
            server.client().post::<Value>("/entities?action=delete", &json!({"urn": urn})).unwrap();
        }
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn a_failed_or_killed_sync_keeps_the_earlier_mirror() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        let summary = sandbox.run(&["catalog", "sync", "--json"]).exits(0).json();
        assert_eq!(
            (&summary["entities"]["dataset"], &summary["datasets"]),
            (&json!(64), &json!(63))
        );
        assert!(!sandbox.state().join("catalog.db").exists());
        server.assert_no_warnings();
        let before = cache(&sandbox, &server);

        let looping = json!({"scrollId": "a+b=", "entities": []}).to_string();
        for (mut fault, cause) in [
            (json!({"kind": "status", "code": 500}), "HTTP 500"),
            (json!({"kind": "status", "code": 400}), "HTTP 400"),
            (json!({"kind": "status", "code": 403}), "HTTP 403"),
            (json!({"kind": "status", "code": 200, "body": "{}"}), "entities"),
            (json!({"kind": "status", "code": 200, "body": looping}), "loop"),
            (json!({"kind": "truncate"}), "broke off"),
        ] {
            fault["match"] = json!("entity/chart");
            server.fault(fault);
            sandbox.run(&["catalog", "sync"]).exits(1).complains(cause);
            server.clear_faults();
            assert!(cache(&sandbox, &server) == before, "{cause}");
        }

        server.fault(json!({"kind": "hang", "match": "entity/chart"}));
        let mut hung = sandbox.command(&["catalog", "sync"]).spawn().unwrap();
        let mut progress = std::io::BufReader::new(hung.stderr.take().unwrap());
        std::io::BufRead::read_line(&mut progress, &mut String::new()).unwrap();
        let second = sandbox.run(&["catalog", "sync"]);
        hung.kill().unwrap();
        hung.wait().unwrap();
        server.clear_faults();
        second.exits(1).complains("another sync");
        assert!(cache(&sandbox, &server).starts_with(&before));
        sandbox.run(&["catalog", "sync"]).exits(0);
        assert_eq!(cache(&sandbox, &server).len(), before.len());

        server.fault(json!({"kind": "status", "code": 500}));
        sandbox.run(&["catalog", "sync"]).exits(1);
        sandbox.bash(crate::calls::BAD).stops("deny", &["ZR-001"]);
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn an_unknown_type_is_skipped_and_an_empty_page_is_not_the_end() {
        let server = Server::standin();
        let lacks = json!({"error": "Failed to find entity with name x in EntityRegistry"});
        let body = lacks.to_string();
        server.fault(json!({"kind": "status", "code": 400, "body": body, "match": "entity/busi"}));
        let first: Value = server.client().get("/openapi/v3/entity/dataset?count=1").unwrap();
        let body = json!({"scrollId": first["scrollId"], "entities": []}).to_string();
        let on = "entity/dataset";
        server.fault(json!({"kind": "status", "code": 200, "body": body, "match": on, "times": 1}));
        let run = Sandbox::new().connected(&server).run(&["catalog", "sync", "--json"]).exits(0);
        let summary = run.complains("does not have: businessAttribute").json();
        assert!(summary["datasets"].as_u64().unwrap() > 60, "{summary}");
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn seed_fills_an_empty_server_around_what_is_the_companys() {
        let server = Server::standin();
        let sandbox = Sandbox::new().connected(&server);
        empty(&server);
        server.fault(json!({"kind": "drop_write", "match": "entity/dashboard"}));
        sandbox.run(&["demo", "seed"]).exits(1).complains("did not keep it: urn:li:dashboard");
        sandbox.run(&["demo", "verify"]).exits(1).prints("urn:li:dashboard:(looker,");
        server.clear_faults();

        empty(&server);
        let theirs = json!({"name": "PII", "description": "As our lawyers define it"});
        set(&server, "urn:li:tag:PII", "tagProperties", theirs.clone());
        server.fault(json!({"kind": "index_lag", "ms": 3000}));
        let seeded = sandbox.run(&["demo", "seed", "--json"]).exits(0).json();
        assert_eq!(seeded["left_alone"], json!(["urn:li:tag:PII"]));
        sandbox.run(&["demo", "verify"]).exits(0);
        let tag = ["urn:li:tag:PII".parse().unwrap()];
        let kept = server.client().read_aspect(&tag, "tagProperties").unwrap().remove(0);
        assert_eq!(kept.value, Some(theirs));
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn verify_names_a_changed_fact_and_lost_lineage() {
        let revenue = ORDERS.replace("fct_orders", "fct_revenue_daily");
        for (urn, aspect, value, fact) in [
            (ORDERS, "ownership", json!({"owners": []}), "owners"),
            (&revenue, "upstreamLineage", json!({"upstreams": []}), "lineage"),
        ] {
            let server = Server::standin();
            set(&server, urn, aspect, value);
            let sandbox = Sandbox::new().connected(&server);
            let report = sandbox.run(&["demo", "verify", "--wait", "0", "--json"]).exits(1).json();
            let found = report["differences"].as_array().unwrap();
            assert!(found.iter().any(|it| it["urn"] == ORDERS && it["fact"] == fact), "{report}");
        }
    }
}
