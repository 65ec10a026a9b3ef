//! With no `write_back` key, nothing on one client's assets in DataHub names another client.

mod standin {
    use hedgerow_model::Urn;
    use serde_json::{Value, json};

    use crate::calls::JOIN;
    use crate::sandbox::{Sandbox, example};
    use crate::server::{Server, required};

    const OURS: &str = "northstar.marketing_leads";
    const THEIRS: &str = "bluepeak.patient_contacts";
    const SHARED: &str = "reference.public.countries";
    const CLINICS: &str = "bluepeak_prod.clinical.clinics";

    fn table(name: &str) -> Urn {
        Urn::for_dataset("snowflake", name, "PROD").unwrap()
    }

    fn aspect(server: &Server, urn: Urn, name: &str) -> Value {
        server.client().read_aspect(&[urn], name).unwrap().remove(0).value.unwrap_or_default()
    }

    /// The table's properties, and the document that they lead to, in lower case.
    fn written_on(server: &Server, name: &str) -> String {
        let properties = aspect(server, table(name), "structuredProperties");
        let review = properties.pointer("/properties/0/values/0/string").and_then(Value::as_str);
        let document = review.and_then(|it| it.split_once("; see ")).map(|(_, urn)| urn);
        let document = document.map(|urn| aspect(server, urn.parse().unwrap(), "documentInfo"));
        json!([properties, document]).to_string().to_lowercase()
    }

    fn read(sandbox: &Sandbox, name: &str) {
        sandbox.snowsql(&format!("select 1 from {name}"));
    }

    #[track_caller]
    fn assert_only_northstars_table_is_marked(server: &Server) {
        let ours = written_on(server, OURS);
        assert!(ours.contains("zr-001") && ours.contains(OURS), "{ours}");
        assert!(!ours.contains("bluepeak") && !ours.contains(SHARED), "{ours}");
        for name in [THEIRS, SHARED] {
            assert!(!written_on(server, name).contains("northstar"), "{name}");
        }
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn neither_a_foreign_nor_a_shared_table_is_marked_or_linked() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        sandbox.snowsql(JOIN).stops("deny", &[]);
        read(&sandbox, SHARED);
        sandbox.run(&["finalize"]).exits(0);
        assert_only_northstars_table_is_marked(&server);
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_waiting_session_takes_back_what_it_wrote_under_all() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        sandbox.change_policy("mode: enforce", "mode: enforce\nwrite_back: all");
        sandbox.snowsql(JOIN).stops("deny", &[]);
        sandbox.run(&["finalize"]).exits(0);
        assert!(written_on(&server, THEIRS).contains("northstar"));
        read(&sandbox, SHARED);
        server.fault(json!({ "kind": "status", "code": 500 }));
        sandbox.run(&["finalize"]).exits(1);
        server.clear_faults();
        sandbox.change_policy("write_back: all", "");
        sandbox.run(&["finalize", "--due"]).exits(0);
        assert_only_northstars_table_is_marked(&server);
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_session_in_two_workspaces_leaves_each_client_its_own_document() {
        for id in ["bluepeak-reporting", "reporting"] {
            let server = Server::standin();
            let sandbox = Sandbox::northstar().connected(&server);
            sandbox.change_policy("northstar-analytics", "reporting");
            let policy = std::fs::read_to_string(example("bluepeak/.hedgerow/policy.yaml"));
            let policy = policy.unwrap().replace("bluepeak-reporting", id);
            sandbox.write("../other/.hedgerow/policy.yaml", policy);
            sandbox.bash(&format!("cd ../other && snowsql -q '{JOIN}'")).stops("deny", &[]);
            for dir in [".", "../other", "."] {
                sandbox.run(&["finalize", "--session", "session", "-C", dir]).exits(0);
            }
            assert_only_northstars_table_is_marked(&server);
            assert!(written_on(&server, THEIRS).contains("agent session for bluepeak"));
        }
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_request_on_another_clients_table_names_neither_the_workspace_nor_its_rules() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        let rule = "rules: [{id: NORTHSTAR-1, title: Northstar asks, decision: ask, \
            when: {asset.name: {matches: '.*clinics'}}}]";
        sandbox.change_policy("mode: enforce", rule);
        let owner = json!({ "owner": "urn:li:corpuser:stranger", "type": "TECHNICAL_OWNER" });
        let (urn, value) = (table(CLINICS), json!({ "owners": [owner] }));
        let write =
            hedgerow_datahub::Write { urn, aspect: "ownership".into(), value, if_version: None };
        server.client().write(&[write]).unwrap();

        let query = format!("select 1 from {CLINICS}");
        sandbox.snowsql(&query).stops("ask", &["ZR-002", "NORTHSTAR-1"]);
        let id = sandbox.decisions()[0]["id"].as_str().unwrap().to_owned();
        let sent = sandbox.run(&["request", "send", &id, "--json"]).exits(0).json();
        assert_eq!(sent.as_array().unwrap().len(), 2);
        for request in sent.as_array().unwrap() {
            let urn = request["incident"].as_str().unwrap().parse().unwrap();
            let text = aspect(&server, urn, "documentInfo").to_string().to_lowercase();
            assert!(text.contains(CLINICS) && !text.contains("northstar"), "{text}");
        }
        let token = required("HEDGEROW_TEST_GMS_STRANGER_TOKEN");
        let owners = Sandbox::new().connected(&server).with_env("DATAHUB_GMS_TOKEN", &token);
        owners.run(&["request", "approve", &id]).exits(0);
        sandbox.snowsql(&query).is_silent();
    }
}
