//! Verdicts from a server: the same as from the embedded catalog, and careful when it fails.

use serde_json::Value;

use crate::corpus::cases;
use crate::sandbox::Sandbox;
use crate::server::Server;

/// Each recorded decision's verdict and rule, and the providers that they were stamped with.
fn outcomes(sandbox: &Sandbox) -> (Vec<[Value; 2]>, Vec<Value>) {
    let decisions = sandbox.decisions();
    let provider = |it: &Value| it["decision"]["provenance"]["provider"].clone();
    let mut providers: Vec<Value> = decisions.iter().map(provider).collect();
    providers.retain(|provider| provider != "none");
    providers.dedup();
    let outcome = |it: &Value| [it["verdict"].clone(), it["rule_id"].clone()];
    (decisions.iter().map(outcome).collect(), providers)
}

/// `between` runs before each case.
fn compare_corpus(server: &Server, between: impl Fn(&Sandbox)) {
    let (local, live) = (Sandbox::corpus().with_catalog(), Sandbox::corpus().connected(server));
    let mut faults = Vec::new();
    for case in cases() {
        between(&live);
        let [wanted, got] = [&local, &live].map(|it| it.hook(case.payload(it)).answer());
        if wanted.0 != got.0 {
            faults.push(format!("{}: wanted {wanted:?}, got {got:?}", case.id));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let (local, live) = (outcomes(&local), outcomes(&live));
    assert_eq!(local.0, live.0);
    assert_eq!((local.1, live.1), (vec!["local".into()], vec!["live".into()]));
}

#[test]
#[ignore = "needs a DataHub server"]
fn the_corpus_gets_the_embedded_catalogs_verdicts() {
    compare_corpus(&Server::from_env(), |_| {});
}

mod standin {
    use hedgerow_model::Urn;
    use serde_json::json;

    use super::*;
    use crate::calls::BAD_QUERY;
    use crate::sandbox::example;
    use crate::server::{in_domain, table};

    const OURS: &str = "select * from northstar_prod.analytics.fct_orders";

    /// A query on this many of Northstar's own tables, each of which may be read in silence.
    fn join_of(count: usize) -> String {
        let local = Sandbox::northstar().with_catalog();
        let catalog = std::fs::read_to_string(example("catalog.json")).unwrap();
        let urns = catalog.split('"').filter_map(|text| Urn::parse(text).ok());
        let mut names: Vec<String> =
            urns.filter_map(|urn| Some(urn.dataset()?.name.to_owned())).collect();
        names.sort();
        names.dedup();
        let is_silent = |name: &String| {
            name.starts_with("northstar_")
                && local.snowsql(&format!("select * from {name}")).stdout.is_empty()
        };
        let names: Vec<String> = names.into_iter().filter(is_silent).take(count).collect();
        assert_eq!(names.len(), count);
        format!("select * from {}", names.join(", "))
    }

    fn cold(server: &Server) -> Sandbox {
        Sandbox::northstar().connected(server)
    }

    fn with_max_age(sandbox: &Sandbox, age: &str) {
        let policy = std::fs::read_to_string(example("northstar/.hedgerow/policy.yaml")).unwrap();
        sandbox.write(".hedgerow/policy.yaml", format!("{policy}\nmax_evidence_age: {age}\n"));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn the_corpus_gets_them_from_an_empty_cache_and_without_a_warning() {
        let server = Server::standin();
        compare_corpus(&server, |live| {
            let kept =
                std::fs::read_dir(live.state()).into_iter().flatten().map(|it| it.unwrap().path());
            kept.filter(|it| it.is_dir()).for_each(|it| std::fs::remove_dir_all(it).unwrap());
        });
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn no_read_fault_allows_and_each_names_its_cause() {
        let (server, ten) = (Server::standin(), join_of(10));
        let status = |code: u16| json!({ "kind": "status", "code": code });
        let page = json!({ "kind": "status", "code": 200, "body": "<html>Sign in</html>" });
        let faults = [
            (json!({ "kind": "hang" }), "timed out"),
            (json!({ "kind": "latency", "ms": 3_000 }), "timed out"),
            (status(401), "401"),
            (status(403), "403"),
            (status(404), "404"),
            (status(429), "429"),
            (status(500), "500"),
            (page, "JSON"),
            (json!({ "kind": "reset" }), ""),
            (json!({ "kind": "truncate" }), ""),
        ];
        let on_each_route = faults.iter().flat_map(|(fault, cause)| {
            ["graphql", "batchGet"].map(|route| {
                let mut fault = fault.clone();
                fault["match"] = route.into();
                (fault, *cause)
            })
        });
        let errors = json!({ "kind": "graphql_error", "field": "searchAcrossEntities" });
        for (fault, cause) in on_each_route.chain([(errors, "GraphQL")]) {
            server.fault(fault);
            // Only the catalog's own deadline names the server; the guard's later one does not.
            let saying = ["ZR-017", &format!("DataHub at {}", server.url), cause];
            std::thread::scope(|scope| {
                for query in [BAD_QUERY, &ten] {
                    let sandbox = cold(&server);
                    scope.spawn(move || sandbox.snowsql(query).stops("ask", &saying));
                }
            });
            server.clear_faults();
        }
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn a_hung_server_is_not_asked_about_ls_nor_waited_for_twice() {
        let server = Server::standin();
        let sandbox = cold(&server);
        server.fault(json!({ "kind": "hang" }));
        sandbox.bash("ls -la").is_silent();
        assert_eq!(server.requests().len(), 0);
        sandbox.snowsql(OURS).stops("ask", &["ZR-017", "timed out"]);
        server.clear_faults();
        sandbox.snowsql(BAD_QUERY).stops("ask", &["ZR-017", "timed out"]);
        sandbox.bash("ls -la").is_silent();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn requests_do_not_grow_with_tables_and_a_warm_call_makes_none() {
        let server = Server::standin();
        let uncatalogued = (0..10).map(|n| format!("select 1 from northstar_dev.s{n}.t;"));
        let mixed = format!("{}{}", String::from_iter(uncatalogued), join_of(10));
        for (query, most) in [(OURS.to_owned(), 5), (join_of(10), 5), (mixed, 7)] {
            let sandbox = cold(&server);
            for most in [most, 0] {
                server.clear_requests();
                sandbox.snowsql(&query).is_silent();
                let requests = server.requests();
                assert!(requests.len() <= most, "{} for {query}", requests.len());
                assert!(!format!("{requests:?}").contains("lineage("));
            }
        }
        // A new table needs its lineage too, since another may already name it as an upstream.
        let to_create = |tables: usize| {
            let script = (0..tables).map(|n| format!("create table northstar_dev.s.t{n} (a int);"));
            server.clear_requests();
            cold(&server).snowsql(&String::from_iter(script)).is_silent();
            server.requests().len()
        };
        assert_eq!(to_create(10), to_create(1));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn many_names_share_searches_and_each_gets_its_own_tables() {
        let server = Server::standin();
        let requests = |tables: usize| {
            let script = (0..tables).map(|n| format!("create table northstar_dev.s.t{n} (a int);"));
            let script = String::from_iter(script) + OURS;
            cold(&server).snowsql(&script).is_silent();
            server.clear_requests();
            cold(&server).snowsql(&format!("{script}; {BAD_QUERY}")).stops("deny", &["ZR-001"]);
            server.requests().len()
        };
        assert_eq!(requests(150), requests(60));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn old_evidence_denies_and_does_not_allow_and_the_outage_is_told_once() {
        let server = Server::standin();
        let sandbox = cold(&server);
        with_max_age(&sandbox, "1s");
        sandbox.snowsql(OURS).is_silent();
        sandbox.snowsql(BAD_QUERY).stops("deny", &["ZR-001"]);
        std::thread::sleep(std::time::Duration::from_secs(1));
        server.fault(json!({ "kind": "status", "code": 500 }));
        let first = sandbox.snowsql(BAD_QUERY).stops("deny", &["ZR-001", "degraded"]);
        assert!(first.json()["systemMessage"].as_str().unwrap().contains("could not be read"));
        let second = sandbox.snowsql(OURS).stops("ask", &["ZR-017", "500"]);
        assert!(!second.stdout.contains("could not be read"), "{second:?}");
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn one_hidden_table_does_not_hide_a_deny() {
        let server = Server::standin();
        let hidden = "northstar_prod.analytics.fct_orders,PROD)\",\"datasetKey";
        server.fault(json!({ "kind": "status", "code": 403, "match": hidden }));
        cold(&server).snowsql(OURS).stops("ask", &["ZR-017", "403"]);
        cold(&server).snowsql(&format!("{OURS}; {BAD_QUERY}")).stops("deny", &["ZR-001"]);
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn an_older_server_is_asked_in_the_way_that_it_knows() {
        let server = Server::standin();
        server.fault(json!({ "kind": "status", "code": 400, "match": "generic/batchGet" }));
        for flag in ["filterNonLatestVersions", "includeGhostEntities"] {
            let body =
                json!({ "errors": [{ "message": format!("field '{flag}' is not defined") }] });
            server.fault(
                json!({ "kind": "status", "code": 200, "match": flag, "body": body.to_string() }),
            );
        }
        let sandbox = cold(&server);
        let change = "alter table northstar_prod.analytics.fct_orders add column a int";
        sandbox.snowsql(change).stops("ask", &["ZR-008"]);
        server.clear_requests();
        sandbox.snowsql(BAD_QUERY).stops("deny", &["ZR-001"]);
        let requests = format!("{:?}", server.requests());
        assert!(!requests.contains("generic") && !requests.contains("filterNonLatestVersions"));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn a_large_schema_places_a_new_table_and_hides_no_stranger() {
        let server = Server::standin();
        let ours = |n| in_domain(&format!("big.s.t{n}"), "northstar-commerce");
        server.put((0..600).flat_map(ours));
        let create = "create table big.s.fresh (a int)";
        cold(&server).snowsql(create).is_silent();
        server.put(in_domain("big.s.zz", "someone-else"));
        cold(&server).snowsql(create).stops("ask", &["ZR-016"]);
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn the_words_of_a_search_are_not_cached() {
        let server = Server::standin();
        let sandbox = cold(&server);
        let input = json!({ "query": "lovelace.countess patient_contacts" });
        sandbox.hook(sandbox.payload("mcp__datahub__search", input).to_string());
        let stored = crate::privacy::stored(&sandbox.state());
        assert!(stored.contains("patient_contacts") && !stored.contains("countess"));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn labels_are_found_wherever_they_are_kept() {
        let server = Server::standin();
        let pii = || json!({ "tags": [{ "tag": "urn:li:tag:PII" }] });
        let odd = r"x.y.a b\c(d)";
        server.put(["x.y.twin", "x.y.wide", odd].into_iter().flat_map(|it| in_domain(it, "other")));
        let column =
            Urn::parse(format!("urn:li:schemaField:({},email)", table("x.y.wide"))).unwrap();
        let one_way = json!({ "siblings": [table("x.y.twin")], "primary": true });
        server.put([
            (table("elsewhere.model"), "siblings", one_way),
            (table("elsewhere.model"), "globalTags", pii()),
            (column, "globalTags", pii()),
            (table(odd), "globalTags", pii()),
            (table(odd), "status", json!({ "removed": true })),
        ]);
        for name in ["x.y.twin", "x.y.wide", r#"x.y."a b\c(d)""#] {
            cold(&server).snowsql(&format!("select * from {name}")).stops("deny", &["ZR-001"]);
        }
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn lineage_passes_through_a_soft_deleted_table() {
        let server = Server::standin();
        let upstream = json!({ "upstreams": [{ "dataset": table("d.s.first"), "type": "COPY" }] });
        let stamp = json!({ "time": 0, "actor": "urn:li:corpuser:datahub" });
        let dashboard = json!({
            "title": "Revenue", "description": "", "datasets": [table("d.s.middle")],
            "lastModified": { "created": stamp, "lastModified": stamp },
        });
        server.put(in_domain("d.s.first", "northstar-commerce"));
        server.put([
            (table("d.s.middle"), "upstreamLineage", upstream),
            (table("d.s.middle"), "status", json!({ "removed": true })),
            (
                "urn:li:dashboard:(looker,northstar_revenue)".parse().unwrap(),
                "dashboardInfo",
                dashboard,
            ),
        ]);
        let change = "alter table d.s.first drop column a";
        cold(&server).snowsql(change).stops("ask", &["ZR-008", "d.s.middle"]);
        server.fault(json!({ "kind": "graphql_error", "field": "lineage" }));
        cold(&server).snowsql(change).stops("ask", &["ZR-017"]);
    }
}
