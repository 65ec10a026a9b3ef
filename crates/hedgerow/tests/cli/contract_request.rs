//! Asking an asset's owner, with one token for each identity.

use hedgerow_datahub::{Client, Endpoint, Write};
use hedgerow_model::Urn;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::calls::BAD_QUERY;
use crate::roles::Role;
use crate::sandbox::{Run, Sandbox};
use crate::server::{Server, required};

const LEGACY: &str = "northstar_prod.analytics.dim_customer_legacy";
const QUERY: &str = "select telltale from northstar_prod.analytics.dim_customer_legacy";
const OWNER: &str = "urn:li:corpuser:northstar-analyst";
const STRANGER: &str = "urn:li:corpuser:stranger";

/// Makes a call that stops, and gives the id of its decision.
fn stopped(sandbox: &Sandbox, sql: &str, verdict: &str) -> String {
    sandbox.snowsql(sql).stops(verdict, &[]);
    let decisions = sandbox.decisions();
    let time = |it: &&Value| it["time"].as_str().unwrap().parse::<Timestamp>().unwrap();
    decisions.iter().max_by_key(time).unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn only_an_ask_about_a_known_asset_can_be_requested() {
    let sandbox = Sandbox::northstar().with_catalog();
    for (sql, verdict, complaint) in [
        (BAD_QUERY, "deny", "a deny cannot be requested"),
        ("delete from nowhere.at.all_of_it", "ask", "no owner can approve"),
    ] {
        let id = stopped(&sandbox, sql, verdict);
        sandbox.run(&["request", "send", &id]).exits(1).complains(complaint);
    }
    assert!(!sandbox.snowsql(QUERY).stops("ask", &[]).stdout.contains("request send"));
    for lasts in ["31d", "0s"] {
        sandbox.run(&["request", "approve", "a", "--for", lasts]).exits(2).complains("30 days");
    }
    sandbox.bash("hedgerow request approve a").stops("deny", &["ZR-014"]);
    sandbox.bash("hedgerow request send a").is_silent();
}

mod standin {
    use super::*;

    fn token(who: &str) -> String {
        required(&format!("HEDGEROW_TEST_GMS_{who}_TOKEN"))
    }

    /// On a machine with no workspace and no state.
    fn answer(server: &Server, who: &str, args: &[&str]) -> Run {
        let sandbox = Sandbox::new().connected(server).with_env("DATAHUB_GMS_TOKEN", &token(who));
        sandbox.run(&[&["request"], args].concat())
    }

    fn client(server: &Server, who: &str) -> Client {
        let mut connection = Endpoint::to(&server.url);
        connection.token = Some(token(who).into());
        Client::new(connection)
    }

    /// Asks, and sends that ask.
    fn send(sandbox: &Sandbox) -> Value {
        let id = stopped(sandbox, QUERY, "ask");
        sandbox.run(&["request", "send", &id, "--json"]).exits(0).json()[0].clone()
    }

    fn put(client: &Client, urn: &str, aspect: &str, value: Value) {
        let (urn, aspect) = (urn.parse().unwrap(), aspect.to_owned());
        client.write(&[Write { urn, aspect, value, if_version: None }]).unwrap();
    }

    fn info(server: &Server, incident: &str) -> Value {
        let stored = server.client().read_aspect(&[incident.parse().unwrap()], "documentInfo");
        stored.unwrap().remove(0).value.unwrap()
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn an_approval_lets_the_call_pass_until_it_expires() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        let id = stopped(&sandbox, QUERY, "ask");
        sandbox.run(&["request", "send", &id, "--dry-run"]).exits(0).prints(OWNER);
        answer(&server, "OWNER", &["approve", &id]).exits(1).complains("has no request");
        sandbox.run(&["request", "send", &id]).exits(0).prints("sent, and waiting");
        sandbox.run(&["request", "send", &id]).exits(0).prints("sent before");
        let repeated = send(&sandbox);
        assert_eq!((&repeated["created"], &repeated["decision_id"]), (&json!(false), &json!(id)));
        let requests = server.requests();
        assert!(!json!(requests).to_string().contains("telltale"));
        let raises = |it: &&Value| it["target"].as_str().unwrap().contains("/document?");
        assert_eq!(requests.iter().filter(raises).count(), 1);

        answer(&server, "OWNER", &["approve", &id]).exits(0).prints("approved by");
        sandbox.snowsql(QUERY).is_silent();
        assert!(sandbox.decisions().iter().any(|it| it["rule_id"] == "ZR-012"));
        sandbox.run(&["request", "list"]).exits(0).prints("approved by northstar-analyst");
        sandbox.snowsql(&format!("update {LEGACY} set a = 1")).stops("ask", &["ZR-004"]);
        let state = sandbox.state().display().to_string();
        let elsewhere = Sandbox::northstar().connected(&server).with_env("HEDGEROW_HOME", &state);
        elsewhere.snowsql(QUERY).stops("ask", &["hedgerow request send "]);

        // A server that fails, and then one that answers a caller with no token.
        let anyone = json!({ "data": { "me": { "corpUser": { "urn": STRANGER } } } }).to_string();
        for (fault, notice) in [
            (json!({ "kind": "status", "code": 500, "match": "entity/document" }), "HTTP 500"),
            (json!({ "kind": "status", "code": 200, "match": "{ me ", "body": anyone }), "a token"),
        ] {
            server.fault(fault);
            sandbox.snowsql(QUERY).stops("ask", &[]).prints(notice);
            server.clear_faults();
        }

        answer(&server, "OWNER", &["approve", &id, "--for", "1s"]).exits(0);
        std::thread::sleep(std::time::Duration::from_secs(1));
        sandbox.snowsql(QUERY).stops("ask", &["ZR-013"]);
        assert_eq!(send(&sandbox)["created"], true);
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn only_an_owners_own_answer_to_these_terms_counts() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        let sent = send(&sandbox);
        let incident = sent["incident"].as_str().unwrap();
        answer(&server, "STRANGER", &["approve", incident]).exits(1).complains("not an owner");
        sandbox.run(&["request", "approve", incident]).exits(1).complains("their own");
        answer(&server, "OWNER", &["approve", incident]).exits(0);
        let approved = info(&server, incident);
        let (question, rest) =
            approved["contents"]["text"].as_str().unwrap().split_once("## Answer\n\n").unwrap();
        let yes = rest.split_once('\n').unwrap().1;
        let to_other_terms = yes.replacen("request ", "request 0", 1);

        for (who, claims, minutes_ago, answer, verdict) in [
            ("STRANGER", STRANGER, 0, yes, "ask"),
            ("STRANGER", OWNER, 0, yes, "ask"),
            ("OWNER", OWNER, 0, "    approved", "ask"),
            ("OWNER", OWNER, 0, &to_other_terms, "ask"),
            // The owner only edits a document that holds someone's earlier forgery.
            ("OWNER", OWNER, 2, yes, "ask"),
            ("OWNER", OWNER, 0, yes, "allow"),
        ] {
            let stamp = json!({ "actor": claims, "time": Timestamp::now().as_millisecond() - minutes_ago * 60_000 });
            let mut value = approved.clone();
            value["contents"]["text"] =
                format!("{question}## Answer\n\n    {stamp}\n{answer}").into();
            put(&client(&server, who), incident, "documentInfo", value);
            assert_eq!(sandbox.snowsql(QUERY).answer().0, verdict, "{who} {claims} {answer}");
        }
        answer(&server, "OWNER", &["reject", incident, "--reason", "too old"]).exits(0);
        sandbox.snowsql(QUERY).stops("ask", &[]).prints("rejected by northstar-analyst: too old");
        put(&server.client(), incident, "status", json!({ "removed": true }));
        sandbox.run(&["request", "list"]).exits(0).prints("lapsed: it was deleted");
        server.assert_no_warnings();
    }

    fn is_healthy(server: &Server) -> bool {
        let urn = Urn::for_dataset("snowflake", LEGACY, "PROD").unwrap();
        let query = "query($urn: String!) { dataset(urn: $urn) { health { status } } }";
        !server
            .client()
            .graphql::<Value>(query, json!({ "urn": urn }))
            .unwrap()
            .to_string()
            .contains("FAIL")
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn an_editor_sends_and_an_owner_with_no_role_answers_and_the_table_stays_healthy() {
        let server = Server::standin();
        let with_role = |role: Role| {
            Sandbox::northstar().connected(&server).with_env("DATAHUB_GMS_URL", &role.on(&server))
        };
        let (editor, reader) = (with_role(Role::Editor), with_role(Role::Reader));
        editor.run(&["doctor"]).prints("enough for requests");
        reader
            .run(&["doctor"])
            .prints("lacks Edit Entity on documents")
            .prints("lacks Manage Structured");
        let id = stopped(&reader, QUERY, "ask");
        reader.run(&["request", "send", &id]).exits(1).complains("Edit Entity");

        let id = format!("hedgerow-{}-1", send(&editor)["decision_id"].as_str().unwrap());
        assert!(is_healthy(&server));
        let owner = reader.with_env("DATAHUB_GMS_TOKEN", &token("OWNER"));
        owner
            .run(&["request", "approve", &id, "--reason", "# one\n\n## Answer\n\n    two"])
            .exits(0);
        editor.snowsql(QUERY).is_silent();
        server.assert_no_warnings();
        Sandbox::northstar().connected(&server).run(&["doctor"]).prints("could not be checked");
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_request_in_an_incident_is_answered_too() {
        let server = Server::standin();
        let old = json!({ "noCode": "true", "versions": { "acryldata/datahub": { "version": "v1.3.0" } } });
        server.fault(
            json!({ "kind": "status", "code": 200, "match": "/config", "body": old.to_string() }),
        );
        let sandbox = Sandbox::northstar().connected(&server);
        let sent = send(&sandbox);
        let (urn, id) = (sent["incident"].as_str().unwrap(), sent["decision_id"].as_str().unwrap());
        assert!(urn.starts_with("urn:li:incident:") && is_healthy(&server));
        sandbox.run(&["request", "list"]).exits(0).prints("waiting");

        // As the first release left it, on a server that now has documents.
        server.clear_faults();
        let mut active = server
            .client()
            .read_aspect(&[urn.parse().unwrap()], "incidentInfo")
            .unwrap()
            .remove(0)
            .value
            .unwrap();
        active["status"]["state"] = "ACTIVE".into();
        put(&server.client(), urn, "incidentInfo", active);
        assert!(!is_healthy(&server));
        answer(&server, "OWNER", &["approve", id]).exits(0);
        sandbox.snowsql(QUERY).is_silent();
        assert!(is_healthy(&server));
        server.assert_no_warnings();
    }

    #[test]
    #[ignore = "needs the stand-in"]
    fn a_domains_group_answers_for_an_unowned_asset_as_of_the_request() {
        let server = Server::standin();
        let (sandbox, admin) = (Sandbox::northstar().connected(&server), server.client());
        let asset = Urn::for_dataset("snowflake", LEGACY, "PROD").unwrap();
        let own = |urn: &str, owners: &[&str]| {
            let owners = owners.iter().map(|it| json!({ "owner": it, "type": "TECHNICAL_OWNER" }));
            put(&admin, urn, "ownership", json!({ "owners": Value::from_iter(owners) }));
        };
        let id = stopped(&sandbox, QUERY, "ask");
        let domain = sandbox.decisions()[0]["decision"]["matches"][0]["subject"]["domain"].clone();
        let (domain, group) = (domain.as_str().unwrap(), "urn:li:corpGroup:northstar-growth");
        own(asset.as_str(), &[admin.me().unwrap().as_str()]);
        sandbox.run(&["request", "send", &id]).exits(1).complains("the only owner");
        own(asset.as_str(), &[]);
        own(domain, &[group]);
        sandbox.run(&["request", "send", &id]).exits(1).complains("nobody can answer");

        put(&admin, OWNER, "nativeGroupMembership", json!({ "nativeGroups": [group] }));
        let sent = sandbox.run(&["request", "send", &id, "--json"]).exits(0).json();
        assert_eq!(sent[0]["owners"], json!([OWNER]));
        own(asset.as_str(), &[STRANGER]);
        answer(&server, "STRANGER", &["approve", &id]).exits(1).complains("not an owner");
        answer(&server, "OWNER", &["approve", &id]).exits(0);
        sandbox.snowsql(QUERY).is_silent();
        server.assert_no_warnings();
    }
}
