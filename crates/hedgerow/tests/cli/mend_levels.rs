//! `mend` on a catalog with nothing in order: changes to containers, to several columns, and that create.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::Server;

const KINDS: &str = "missing-domain,pii-untagged";
const CLIENTS: &str = "version: 1\nclients:\n\
    - {id: acme, name: Acme Retail, connections: [{at: 'snowflake://xy1/shop'}]}\n\
    - {id: birch, connections: [{at: 'snowflake://xy1/shop/s4'}, {at: 'snowflake://xy1/shop/s5'}]}\n";

/// One database of 6 schemas with 25 tables each. Every sixth table has three columns of personal data.
fn aspects() -> Vec<(String, &'static str, Value)> {
    let container = |id: &str| format!("urn:li:container:{id}");
    let mut all = vec![(container("shop"), "containerProperties", json!({ "name": "shop" }))];
    for schema in (0..6).map(|n| format!("s{n}")) {
        all.push((container(&schema), "containerProperties", json!({ "name": schema })));
        all.push((container(&schema), "container", json!({ "container": container("shop") })));
    }
    for n in 0..150 {
        let urn =
            format!("urn:li:dataset:(urn:li:dataPlatform:snowflake,shop.s{}.t{n},PROD)", n / 25);
        let names: &[&str] =
            if n % 6 == 0 { &["id", "email", "phone", "date_of_birth"] } else { &["id"] };
        let field = |name| json!({ "fieldPath": name, "nativeDataType": "text", "type": { "type": { "com.linkedin.schema.StringType": {} } } });
        let schema = json!({
            "schemaName": "t", "platform": "urn:li:dataPlatform:snowflake", "version": 0, "hash": "", "fields": Value::from_iter(names.iter().map(field)),
            "platformSchema": { "com.linkedin.schema.OtherSchema": { "rawSchema": "" } },
        });
        all.push((
            urn.clone(),
            "container",
            json!({ "container": container(&format!("s{}", n / 25)) }),
        ));
        all.push((urn, "schemaMetadata", schema));
    }
    all
}

fn embedded() -> Sandbox {
    let proposal = |(urn, name, json): (String, _, _)| json!({ "entityType": urn.split(':').nth(2), "entityUrn": urn, "changeType": "UPSERT", "aspectName": name, "aspect": { "json": json } });
    let sandbox = Sandbox::new();
    sandbox
        .write("catalog.json", Value::from_iter(aspects().into_iter().map(proposal)).to_string());
    sandbox.run(&["catalog", "import", "catalog.json"]).exits(0);
    sandbox
}

fn gaps(sandbox: &Sandbox, more: &[&str]) -> Vec<Value> {
    let scan = sandbox
        .run(&[&["scan", "--json", "--kind", KINDS, "--urn", ",shop.s"], more].concat())
        .exits(0)
        .json();
    scan["findings"].as_array().unwrap().clone()
}

/// The ids under "Written".
fn written(screen: &str) -> Vec<String> {
    let is_id = |word: &&str| word.len() == 10 && word.chars().all(|c| c.is_ascii_hexdigit());
    screen
        .split_once("Result ")
        .unwrap()
        .1
        .split_whitespace()
        .filter(is_id)
        .map(str::to_owned)
        .collect()
}

/// Two domains, six schemas, one tag and 25 tables.
fn is_put_in_order_by_34_yeses(sandbox: &Sandbox) {
    sandbox.write("../state/clients.yaml", CLIENTS);
    let before = gaps(sandbox, &[]);
    assert_eq!((before.len(), gaps(sandbox, &["--client", "birch"]).len()), (225, 74));
    assert!(before.iter().all(|it| it["client"].is_string() && it["client_is_probable"] == true));
    let mend = sandbox.at_keyboard(&["mend", "--kind", KINDS, "--urn", ",shop.s"]);
    let screen = (0..34).fold(mend, |it, _| it.answer("y\n")).exits(0);
    for text in [
        "Closes    25 gaps",
        "Closes    3 gaps",
        "Container shop.s4",
        "Creates   urn:li:domain:acme",
        "\"Acme Retail\"",
        "34 verified",
    ] {
        assert!(screen.contains(text), "{text} in {screen}");
    }
    assert!(
        screen.rfind("25 gaps)").is_some()
            && screen.rfind("Closes    25") < screen.find("Closes    3 ")
    );
    assert_eq!(gaps(sandbox, &[]), [] as [Value; 0]);
    let placed = sandbox
        .run(&["scan", "--json", "--client", "Acme Retail", "--kind", "missing-owner"])
        .json();
    assert_eq!(
        (&placed["total"], &placed["findings"][0]["client_is_probable"]),
        (&json!(100), &json!(false))
    );

    let ids = written(&screen);
    assert_eq!(ids.len(), 34);
    for id in ids {
        sandbox.at_keyboard(&["undo", &id]).answer("y\n").exits(0);
    }
    assert_eq!(gaps(sandbox, &[]), before);
    let again = sandbox
        .at_keyboard(&["mend", "--client", "birch", "--kind", "missing-domain"])
        .answer("y\n")
        .answer("q\n")
        .exits(0);
    assert!(
        again.contains("Creates   urn:li:domain:birch") && again.contains("1 verified"),
        "{again}"
    );
}

#[test]
fn a_few_yeses_put_a_catalog_in_order_and_each_can_be_undone() {
    is_put_in_order_by_34_yeses(&embedded());
}

#[test]
#[ignore = "needs the stand-in"]
fn contract_standin_a_few_yeses_put_a_server_in_order() {
    let server = Server::standin();
    server.put(aspects().into_iter().map(|(urn, name, value)| (urn.parse().unwrap(), name, value)));
    let tag = ("urn:li:tag:PII".parse().unwrap(), "status", json!({ "removed": true }));
    server.put([tag]);
    is_put_in_order_by_34_yeses(&Sandbox::new().connected(&server));
    server.assert_no_warnings();
}

#[test]
fn a_column_can_be_struck_and_a_no_to_a_creation_writes_nothing() {
    let sandbox = embedded();
    let mend = || sandbox.at_keyboard(&["mend", "--target", "pii-untagged@.t6,"]);
    assert!(mend().answer("n\n").answer("n\n").exits(0).contains("0 verified"));
    let strike =
        |it: crate::pty::Terminal, name| it.answer("s\n").wait_for("Type the column").types(name);
    let screen = strike(strike(mend().answer("y\n"), "mail\n"), "EMAIL\n").answer("y\n").exits(0);
    assert!(screen.contains("no column `mail`") && screen.contains("Closes    2 gaps"), "{screen}");
    let left =
        gaps(&sandbox, &[]).into_iter().filter(|it| it["urn"].as_str().unwrap().contains(".t6,"));
    assert_eq!(
        Vec::from_iter(left.filter_map(|it| it["column"].as_str().map(str::to_owned))),
        ["email"]
    );
}

#[test]
fn a_container_is_changed_only_if_all_of_it_was_chosen_and_can_be_split() {
    let sandbox = embedded();
    let mend = |more: &[&str]| {
        sandbox.at_keyboard(
            &[&["mend", "--kind", "missing-domain", "--domain-value", "urn:li:domain:a"], more]
                .concat(),
        )
    };
    let screen = mend(&["--urn", "s0.t1"]).answer("y\n").answer("q\n").exits(0);
    assert!(
        screen.contains("11 findings to go through, in 11 changes")
            && !screen.contains("Container"),
        "{screen}"
    );
    let screen = mend(&[]).answer("s\n").answer("y\n").answer("n\n").answer("q\n").exits(0);
    assert!(screen.contains("Closes    150 gaps"), "{screen}");
    assert_eq!(gaps(&sandbox, &[]).iter().filter(|it| it["kind"] == "missing-domain").count(), 125);
    // The guard sees it at once.
    sandbox.write(
        ".hedgerow/policy.yaml",
        std::fs::read(crate::sandbox::example("northstar/.hedgerow/policy.yaml")).unwrap(),
    );
    sandbox.snowsql("delete from shop.s0.t1").stops("deny", &["ZR-003"]);
    sandbox.run(&["scan", "--client", "nobody"]).exits(1).complains("has a client `nobody`");
}

#[test]
fn a_database_that_clients_share_never_goes_to_one_of_them() {
    let listed = |acme: &str, birch: &str| {
        let claim = |path| json!([{ "at": format!("snowflake://xy1/{path}") }]);
        let clients = json!([{ "id": "acme", "connections": claim(acme) }, { "id": "birch", "connections": claim(birch) }]);
        json!({ "version": 1, "clients": clients }).to_string()
    };
    let chosen = ["--domain-value", "urn:li:domain:acme"];
    for (clients, flags, changes) in [
        (listed("shop", "other"), &[][..], "in 1 change."),
        (listed("shop", "other"), &chosen, "in 1 change."),
        // Birch's schema has no tables yet.
        (listed("shop", "shop/later"), &[], "in 6 changes"),
        (listed("shop/s*", "other"), &[], "in 6 changes"),
        (listed("shop", "shop/s0"), &chosen, "in 6 changes"),
    ] {
        let sandbox = embedded();
        sandbox.write("../state/clients.yaml", &clients);
        let mend = sandbox.at_keyboard(&[&["mend", "--kind", "missing-domain"], flags].concat());
        let screen = mend.answer("y\n").answer("q\n").exits(0);
        assert!(screen.contains(changes), "{clients}: {screen}");
        assert_eq!(
            screen.contains("Their domain is urn:li:domain:birch"),
            clients.contains("s0"),
            "{screen}"
        );
    }
}
