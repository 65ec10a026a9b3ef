use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::calls::{BAD, JOIN};
use crate::sandbox::{Sandbox, example};

/// The page without its data, and the data.
fn split(page: &str) -> (String, &str) {
    let (head, rest) = page.split_once("id=\"data\">").unwrap();
    let (data, tail) = rest.split_once("</script>").unwrap();
    (format!("{head}{tail}"), data)
}

fn data(page: &str) -> Value {
    serde_json::from_str(split(page).1).unwrap()
}

fn report(sandbox: &Sandbox, flags: &[&str], status: i32) -> String {
    sandbox.run(&[&["report", "--out", "report.html"], flags].concat()).exits(status);
    sandbox.read("report.html")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn words(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

#[test]
fn the_clients_version_names_nothing_of_anyone_elses() {
    let sandbox = Sandbox::northstar().with_catalog();
    let rule = "rules:\n  - id: NO-KESTREL\n    title: Keep off Kestrel's couriers\n    \
        decision: ask\n    explanation: Ask bluepeak-steward about lab_results.\n    \
        when:\n      action.intent: { intersects: [mutate] }\n";
    sandbox.write(".hedgerow/policy.yaml", sandbox.read(".hedgerow/policy.yaml") + rule);

    let catalog = fs::read_to_string(example("catalog.json")).unwrap();
    let catalog: Vec<Value> = serde_json::from_str(&catalog).unwrap();
    let (mut ours, mut theirs, mut datasets) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for entry in &catalog {
        let (urn, aspect) = (entry["entityUrn"].as_str().unwrap(), &entry["aspect"]["json"]);
        if ["container", "tag", "glossaryTerm"].contains(&entry["entityType"].as_str().unwrap()) {
            continue;
        }
        let fields = aspect["fields"].as_array().into_iter().flatten();
        let columns = Vec::from_iter(fields.map(|it| it["fieldPath"].as_str().unwrap()));
        let names = words(&format!("{urn} {} {columns:?}", aspect["name"].as_str().unwrap_or("")));
        if ["northstar", "storefront", "reference"].iter().any(|it| urn.contains(it)) {
            ours.extend(names);
        } else {
            theirs.extend(names);
            datasets.extend((entry["entityType"] == "dataset").then_some(urn));
        }
    }
    // Two of the data's own keys are also parts of `bluepeak-steward` and of typed field paths.
    ours.extend(words("steward version"));
    theirs.retain(|word| !ours.contains(word) && word.parse::<u8>().is_err());

    for urn in &datasets {
        let name = urn.split(',').nth(1).unwrap();
        let sql = format!("select * from \"{}\"", name.replace('.', "\".\""));
        sandbox.snowsql(&sql);
        let call = sandbox.payload("mcp__kestrel__get_entities", json!({ "urns": [urn] }));
        sandbox.hook(call.to_string());
    }
    for sql in [
        JOIN,
        "drop schema bluepeak_prod.clinical cascade",
        "select * from customers",
        "update nowhere.kestrel.couriers set mobile = null",
        "create table northstar_prod.raw.bluepeak_copy (national_id int)",
        "update northstar_prod.analytics.fct_orders set amount = 0 -- as for BluePeak",
    ] {
        assert_ne!(sandbox.snowsql(sql).answer().0, "allow", "{sql}");
    }
    for command in ["psql -f bluepeak/lab_results.sql", "touch .hedgerow/kestrel.yaml"] {
        assert_ne!(sandbox.bash(command).answer().0, "allow", "{command}");
    }
    let file = json!({ "file_path": sandbox.dir().join("bluepeak.sql"), "content": JOIN });
    sandbox.hook(sandbox.payload("Write", file).to_string());
    sandbox.run(&["scan"]).exits(0);

    let (full, client) = (report(&sandbox, &[], 0), report(&sandbox, &["--for-client"], 0));
    let found = |text: &str| BTreeSet::from_iter(words(text).intersection(&theirs).cloned());
    assert_eq!(found(split(&client).1), BTreeSet::new());
    let in_full = found(split(&full).1);
    for word in ["bluepeak", "kestrel", "freight", "patient_contacts", "couriers", "postcode"] {
        assert!(in_full.contains(word) && !client.to_lowercase().contains(word), "{word}");
    }
    // The page's own code has everyday words that are also columns, so it is compared instead.
    assert_eq!(split(&client).0, split(&report(&Sandbox::northstar(), &[], 0)).0);

    for own in ["another client's data", "analytics.fct_orders", "Northstar Marketing", "custom-1"]
    {
        assert!(split(&client).1.contains(own), "{own}");
    }
    let (full, client) = (data(&full), data(&client));
    let proof = |data: &Value| {
        let stops = items(&data["stops"]).iter();
        Vec::from_iter(stops.map(|it| json!([it["time"], it["verdict"], it["outcome"]])))
    };
    assert_eq!((proof(&client), &client["days"]), (proof(&full), &full["days"]));
    let open = |data: &Value| data["steward"]["open"].as_u64().unwrap();
    assert!(0 < open(&client) && open(&client) < open(&full));
}

#[test]
fn the_demos_report_agrees_with_a_real_run_of_the_hook() {
    let sandbox = Sandbox::northstar();
    let run = sandbox.run(&["demo", "report", "--out", "demo.html", "--json"]).exits(0).json();
    assert!(!sandbox.state().exists());
    let (demo, sandbox) = (data(&sandbox.read("demo.html")), sandbox.with_catalog());
    let mut stops = items(&demo["stops"]).iter();
    for (id, call) in items(&run["calls"]).iter().enumerate() {
        let mut payload = sandbox.bash_payload(call["command"].as_str().unwrap());
        payload["tool_use_id"] = json!(id.to_string());
        let (verdict, reason) = sandbox.hook(payload.to_string()).answer();
        if verdict != "allow" {
            let stop = stops.next().unwrap();
            let deciding = &items(&demo["cases"])[stop["case"].as_u64().unwrap() as usize];
            assert_eq!(stop["verdict"], verdict, "{call}");
            assert!(reason.contains(deciding["matches"][0]["rule_id"].as_str().unwrap()), "{call}");
            assert_eq!(stop["outcome"] == "ran", call["ran"] == true, "{call}");
        }
        if call["ran"] == true {
            payload["hook_event_name"] = json!("PostToolUse");
            sandbox.hook(payload.to_string());
        }
    }
    assert_eq!(stops.next(), None);
    assert_eq!(run["decisions"], items(&run["calls"]).len());
    let real = data(&report(&sandbox, &[], 0));
    for key in ["cases", "prompts", "rules"] {
        assert_eq!(demo[key], real[key]);
    }
    assert_eq!(demo["prompts"][0], json!({ "rule_id": "ZR-006", "asks": 2, "ran": 1 }));
    assert!(!items(&demo["steward"]["queue"]).is_empty());
}

#[test]
fn a_report_is_private_keeps_text_as_text_and_admits_what_it_could_not_read() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.bash(BAD);
    sandbox.snowsql("drop table northstar_prod.raw.\"</script><b>\"");
    let page = report(&sandbox, &[], 0);
    assert!(!split(&page).1.contains('<') && data(&page).to_string().contains("</script><b>"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(sandbox.dir().join("report.html")).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0);
    }
    for (since, stops) in [("2001-01-01", 2), ("2999-01-01", 0)] {
        assert_eq!(items(&data(&report(&sandbox, &["--since", since], 0))["stops"]).len(), stops);
    }
    sandbox.run(&["report", "--out", "absent/report.html"]).exits(1).complains("cannot write");

    sandbox.write("../state/steward/embedded/journal.jsonl", "{\"version\":\"bluepeak\"}\n");
    for (flags, has_cause) in [(&[][..], true), (&["--for-client"], false)] {
        let notes = data(&report(&sandbox, flags, 1))["notes"].to_string();
        assert!(notes.contains("Repairs could not be read"), "{notes}");
        assert_eq!(notes.contains("bluepeak"), has_cause, "{notes}");
    }
}

#[cfg(unix)]
#[test]
fn a_client_sees_only_its_own_repairs_and_each_shortens_the_queue() {
    let sandbox = Sandbox::northstar().with_catalog();
    let scan = sandbox.run(&["scan", "--json"]).exits(0).json();
    let findings = items(&scan["findings"]);
    assert_eq!(data(&report(&sandbox, &[], 0))["steward"]["open"], findings.len());
    let mut repaired = Vec::new();
    for client in ["kestrel", "northstar"] {
        let is_theirs = |it: &&Value| it["urn"].as_str().unwrap().contains(client);
        let gap = findings.iter().filter(is_theirs).find(|it| it["kind"] == "pii-untagged");
        let [column, urn, id] =
            ["column", "urn", "id"].map(|key| gap.unwrap()[key].as_str().unwrap());
        repaired.push(id);
        let target = format!("pii-untagged/{column}@{}", urn.split(',').nth(1).unwrap());
        sandbox.at_keyboard(&["mend", "--target", &target]).answer("y\n").exits(0);
    }
    assert_eq!(data(&report(&sandbox, &[], 0))["steward"]["open"], findings.len() - 2);
    sandbox.run(&["scan", "--kind", "pii-untagged"]).exits(0);
    let (full, client) = (data(&report(&sandbox, &[], 0)), report(&sandbox, &["--for-client"], 0));
    assert_eq!(full["steward"]["open"], findings.len() - 2);
    assert_eq!(items(&full["steward"]["repairs"]).len(), 2);
    let mut own = full["steward"]["repairs"][1].clone();
    own["by"] = json!("a person");
    assert_eq!(data(&client)["steward"]["repairs"], json!([own]));
    assert!(!client.contains("kestrel"));

    let is_reopened = |flags| data(&report(&sandbox, flags, 0))["steward"]["is_reopened"] == true;
    assert!(!is_reopened(&[]));
    for (id, is_theirs) in repaired.iter().zip([false, true]) {
        sandbox.at_keyboard(&["undo", id]).answer("y\n").exits(0);
        assert_eq!((is_reopened(&[]), is_reopened(&["--for-client"])), (true, is_theirs));
    }
    sandbox.run(&["scan"]).exits(0);
    assert!(!is_reopened(&[]));
}

#[test]
fn clients_of_one_name_have_copies_of_their_own() {
    let sandbox = Sandbox::new();
    for (id, folder) in [("one", "."), ("two", "../home/two")] {
        sandbox.write(format!("{folder}/notes.txt"), "");
        sandbox.run(&["client", "add", id, "--name", "Acme"]).exits(0);
        sandbox
            .run(&["claim", sandbox.dir().join(folder).to_str().unwrap(), "--client", id])
            .exits(0);
    }
    sandbox.bash("cat ../home/two/notes.txt").stops("ask", &["ZR-002"]);
    let stops =
        |id| items(&data(&report(&sandbox, &["--for-client", "--client", id], 0))["stops"]).len();
    assert_eq!(["one", "two"].map(stops), [1, 0]);
}
