//! How many round trips in sequence the hook makes for a read, from an empty cache to its exit.

use hedgerow_model::Urn;
use serde_json::{Value, json};

use crate::relay::Relay;
use crate::sandbox::Sandbox;
use crate::server::{Server, in_domain, table};

const TABLES: usize = 20;
/// A slow machine can make a count too high or cut a run short. It cannot make a test pass.
const TRIES: usize = 40;

type Aspect = (Urn, &'static str, Value);

fn urn(text: &str) -> Urn {
    Urn::parse(format!("urn:li:{text}")).unwrap()
}

fn catalog() -> Vec<Aspect> {
    let stamp = json!({ "time": 0, "actor": "urn:li:corpuser:datahub" });
    let termed = |term| json!({ "terms": [{ "urn": urn(term) }], "auditStamp": stamp });
    let is_a = |term, broader| {
        (urn(term), "glossaryRelatedTerms", json!({ "isRelatedTerms": [urn(broader)] }))
    };
    let inside = |child, parent: &str| (child, "container", json!({ "container": urn(parent) }));
    let sub_domain = json!({ "domains": [urn("domain:northstar-marketing")] });
    let mut all = vec![
        is_a("glossaryTerm:A", "glossaryTerm:B"),
        is_a("glossaryTerm:B", "glossaryTerm:C"),
        is_a("glossaryTerm:C", "glossaryTerm:D"),
        is_a("glossaryTerm:D", "glossaryTerm:PersonalData"),
        (urn("container:big"), "domains", sub_domain),
    ];
    for schema in 0..TABLES {
        let container = format!("container:s{schema}");
        all.push(inside(urn(&container), "container:big"));
        all.extend((0..45).map(|n| inside(table(&format!("big.s{schema}.t{n}")), &container)));
    }
    for n in 0..TABLES {
        let named = |name: &str| table(&format!("{name}.visits_{n}"));
        all.extend(in_domain(&format!("ours.s.visits_{n}"), "northstar-commerce"));
        for theirs in ["near.s", "far.s", "flat"] {
            all.extend(in_domain(&format!("{theirs}.visits_{n}"), "bluepeak-health"));
        }
        all.extend([
            (named("near.s"), "glossaryTerms", termed("glossaryTerm:C")),
            (named("far.s"), "glossaryTerms", termed("glossaryTerm:A")),
            (named("twin.s"), "datasetProperties", json!({})),
            (named("model"), "siblings", json!({ "siblings": [named("twin.s")], "primary": true })),
            (named("model"), "domains", json!({ "domains": [urn("domain:northstar-marketing")] })),
        ]);
    }
    all
}

#[test]
#[ignore = "needs a DataHub server"]
fn a_cold_read_takes_at_most_four_round_trips() {
    let server = Server::standin();
    server.put(catalog());
    let relay = Relay::to(&server);
    for (names, most, verdict, saying) in [
        ("ours.s.visits_#", 2, "allow", ""),
        ("visits_#", 2, "allow", ""),
        ("big.s#.t1", 2, "allow", ""),
        ("twin.s.visits_#", 3, "allow", ""),
        ("big.new#.t", 4, "allow", ""),
        ("near.s.visits_#", 4, "deny", "ZR-001"),
        ("flat.visits_#", 4, "ask", "ZR-00"),
        ("far.s.visits_#", 4, "deny", "ZR-001"),
        ("near.s.new_#", 4, "ask", "ZR-002"),
        ("far.s.visits_#, big.new#.t, twin.s.visits_#", 4, "deny", "ZR-001"),
    ] {
        for count in [1, TABLES / names.split(',').count()] {
            let tables = Vec::from_iter((0..count).map(|n| names.replace('#', &n.to_string())));
            let command = format!("snowsql -d ours -s s -q 'select * from {}'", tables.join(", "));
            let mut seen = Vec::new();
            let is_met = (0..TRIES).any(|_| {
                let sandbox = Sandbox::northstar().with_env("DATAHUB_GMS_URL", &relay.url);
                let (run, tally) = relay.tally(|| sandbox.bash(&command));
                let (given, reason) = run.answer();
                let is_right = given == verdict
                    && reason.contains(saying)
                    && !run.stdout.contains("could not")
                    && !run.stdout.contains("no alternative");
                seen.push((tally.depth, given, reason));
                is_right && tally.forwarded == 0 && (1..=most).contains(&tally.depth)
            });
            assert!(is_met, "{command}: {:?}", seen.last());
        }
    }
    server.assert_no_warnings();
}

#[test]
#[ignore = "needs a DataHub server"]
fn a_stranger_is_found_in_any_schema_of_a_large_database() {
    let server = Server::standin();
    server.put(catalog());
    server.put([(urn("container:s9"), "domains", json!({ "domains": [urn("domain:other")] }))]);
    let relay = Relay::to(&server);
    let is_found = (0..TRIES).any(|_| {
        let sandbox = Sandbox::northstar().with_env("DATAHUB_GMS_URL", &relay.url);
        let (verdict, reason) = sandbox.snowsql("select * from big.new.t").answer();
        assert_eq!(verdict, "ask");
        reason.contains("ZR-016")
    });
    assert!(is_found);
}

#[test]
#[ignore = "needs a DataHub server"]
fn expired_evidence_is_read_again_in_one_round_trip() {
    let server = Server::standin();
    let relay = Relay::to(&server);
    let is_met = (0..TRIES).any(|_| {
        let sandbox = Sandbox::northstar().with_env("DATAHUB_GMS_URL", &relay.url);
        let policy = sandbox.read(".hedgerow/policy.yaml");
        sandbox.write(".hedgerow/policy.yaml", format!("{policy}\nmax_evidence_age: 0s\n"));
        let read = || sandbox.snowsql("select * from northstar_prod.analytics.fct_revenue_daily");
        read();
        let (run, tally) = relay.tally(read);
        run.stdout.is_empty() && tally.depth == 1
    });
    assert!(is_met);
}
