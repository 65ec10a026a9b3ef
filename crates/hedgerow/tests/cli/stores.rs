//! A sample of each version of each stored format, which every later release must read. The same
//! samples, marked as newer, must be refused untouched.

use std::fs;
use std::net::TcpListener;

use hedgerow_datahub::{Client, Endpoint};
use hedgerow_model::digest::sha256;
use hedgerow_review::pending_write_backs;
use hedgerow_workspace::Home;
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const POLICY: &str = ".hedgerow/policy.yaml";
const PROJECT: &str = ".hedgerow/project.yaml";
const PROFILE: &str = ".hedgerow/profile.yaml";
const CLIENTS: &str = "../state/clients.yaml";
const AUDIT: &str = "../state/audit.db";
const CATALOG: &str = "../state/catalog.db";
const JOURNAL: &str = "../state/steward/embedded/journal.jsonl";
const DISMISSED: &str = "../state/steward/embedded/dismissed.json";
const THEIRS: &str = "snowsql -q 'select email from other.crm.people'";
const UPDATE: &str = "snowsql -q 'update acme.shop.orders set id = id'";
/// The finding that the sample journal repaired: `loose.x.mended` had no domain.
const MENDED: &str = "fbcfd2bd9151";

fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/stores/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The sample policy, and each of these samples at its path.
fn holding(samples: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, path) in [("policy-v1.yaml", POLICY)].iter().chain(samples) {
        sandbox.write(path, sample(name));
    }
    sandbox
}

/// Names a server that hangs up on every request, and gives the folder of its cache.
pub(crate) fn with_dead_server(sandbox: Sandbox) -> (Sandbox, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let cache = Home::at(sandbox.state()).cache_dir(&Client::new(Endpoint::to(&url)));
    (sandbox.with_env("DATAHUB_GMS_URL", &url), cache.display().to_string())
}

/// The one file in a folder of the state whose name begins so, and ends as a store's does.
fn find(sandbox: &Sandbox, folder: &str, prefix: &str) -> String {
    let names = fs::read_dir(sandbox.state().join(folder)).unwrap();
    let mut names = names.map(|it| it.unwrap().file_name().into_string().unwrap());
    let name =
        names.find(|it| it.starts_with(prefix) && (it.ends_with("json") || it.ends_with("db")));
    format!("../state/{folder}/{}", name.unwrap())
}

fn session_file() -> String {
    format!("../state/sessions/{}.json", sha256("session"))
}

fn send(sandbox: &Sandbox, event: &str) -> Run {
    let file = sandbox.dir().join(".claude/settings.json");
    let payload = json!({ "hook_event_name": event, "session_id": "session", "file_path": file });
    sandbox.hook(payload.to_string())
}

fn evaluate(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.run(&["evaluate", "--json", "--command", command]).json()
}

fn rules(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let mut rules = column(&evaluate(sandbox, command)["matches"], "rule_id");
    rules.sort();
    rules
}

fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap_or("-").to_owned()).collect()
}

fn scan(sandbox: &Sandbox, more: &[&str]) -> Value {
    sandbox.run(&[&["scan", "--json"], more].concat()).json()
}

#[test]
fn version_1_of_the_policy_and_the_catalog() {
    let sandbox = holding(&[("catalog-v1.db", CATALOG)]);
    assert_eq!(rules(&sandbox, THEIRS), ["ZR-001", "ZR-002"]);
    assert_eq!(rules(&sandbox, UPDATE), ["ZR-004", "ZR-008"]);
    let insert = "snowsql -q 'insert into acme.shop.orders values (1)'";
    assert_eq!(rules(&sandbox, insert), ["ZR-004", "ZR-008", "ZR-101"]);
    assert_eq!(rules(&sandbox, "snowsql -q 'select 1 from no.such.name'"), ["ZR-019"]);
    sandbox.run(&["status"]).exits(0).prints("ZR-002 expired at 2020-03-01");
    sandbox.run(&["catalog", "show", "acme.shop.orders"]).exits(0).prints("Acme").prints("grace");
    // A repair is kept apart from the source that it corrects.
    sandbox.run(&["catalog", "show", "loose.x.mended"]).exits(0).prints("urn:li:domain:acme");
    sandbox.run(&["catalog", "remove", "acme"]).exits(0);
}

#[test]
fn version_1_of_the_project_file_a_fixture_and_a_mirror() {
    let sandbox = holding(&[("project-v1.yaml", PROJECT), ("fixture-v1.json", "fixture.json")]);
    assert_eq!(rules(&sandbox, THEIRS), ["ZR-001", "ZR-002"]);
    assert_eq!(rules(&sandbox, UPDATE), ["ZR-004", "ZR-008"]);
    sandbox.run(&["status"]).exits(0).prints("fixture").prints("https://datahub.acme.example");

    let (sandbox, cache) = with_dead_server(holding(&[]));
    sandbox.write(format!("{cache}/mirror.db"), sample("mirror-v1.db"));
    let answer = evaluate(&sandbox, THEIRS);
    assert_eq!((&answer["rule_id"], &answer["provider"]), (&json!("ZR-001"), &json!("live")));
}

#[test]
fn version_2_of_the_audit_trail() {
    let sandbox = holding(&[("audit-v2.db", AUDIT)]);
    let rows = json!(sandbox.decisions());
    assert_eq!(column(&rows, "rule_id"), ["ZR-008", "ZR-001"]);
    assert_eq!(column(&rows, "outcome"), ["ran", "-"]);
    assert_eq!(rows[1]["excerpt"], format!("PW=*** {THEIRS}"));
    sandbox.write(POLICY, "workspace_id: acme\nactive_client: Another\n");
    assert!(sandbox.decisions().is_empty());
}

#[test]
fn version_1_of_the_audit_trail() {
    let sandbox = holding(&[("audit-v1.db", AUDIT), ("catalog-v1.db", CATALOG)]);
    let list = || sandbox.run(&["audit", "list", "--all", "--json"]).exits(0).json();
    let rows = list();
    assert_eq!(column(&rows, "rule_id"), ["ZR-008", "ZR-008", "ZR-001"]);
    assert_eq!(column(&rows, "verdict"), ["ask", "ask", "deny"]);
    assert_eq!(column(&rows, "host"), ["codex", "claude-code", "claude-code"]);
    assert_eq!(column(&rows, "outcome"), ["-", "ran", "-"]);
    assert_eq!(rows[0]["approval"]["by"], "ada (uid 0)");
    assert_eq!(rows[2]["excerpt"], THEIRS);
    assert_eq!(rows[2]["action"]["touches"][0]["raw"], "other.crm.people");
    assert_eq!(rows[2]["decision"]["matches"][0]["subject"]["sensitive_columns"], json!(["email"]));
    sandbox.run(&["audit", "prune", "--all", "--session", "s2", "--before", "9000-01-01"]).exits(0);
    assert_eq!(list().as_array().unwrap()[..], rows.as_array().unwrap()[1..]);
}

#[test]
fn version_1_of_the_stewards_files() {
    let sandbox = holding(&[("catalog-v1.db", CATALOG), ("journal-v1.jsonl", JOURNAL)]);
    // It was filed under the workspace's folder.
    let key = sha256(format!("{}\0", sandbox.dir().display()));
    sandbox
        .write(format!("../state/steward/embedded/scans-{key:.24}.json"), sample("scans-v1.json"));
    sandbox.write(DISMISSED, sample("dismissed-v1.json"));
    let found = scan(&sandbox, &[]);
    assert_eq!((&found["total"], &found["dismissed"]), (&json!(3), &json!(1)));
    assert_eq!(column(&found["changes"]["fixed"], "id"), [MENDED]);

    #[cfg(unix)]
    {
        sandbox.at_keyboard(&["undo", MENDED]).answer("y\n").exits(0);
        sandbox.write("baseline.json", sample("baseline-v1.json"));
        let found = scan(&sandbox, &["--kind", "missing-domain", "--baseline", "baseline.json"]);
        assert_eq!(column(&found["findings"], "id"), [MENDED]);
        assert_eq!(found["not_in_baseline"], json!([]));
    }

    let found = scan(&holding(&[("catalog-v1.db", CATALOG), ("profile-v1.yaml", PROFILE)]), &[]);
    assert_eq!(column(&found["findings"], "kind"), ["orphan"]);
    assert_eq!((&found["waived"], &found["goals"][0]["goal"]), (&json!(1), &json!(95)));
}

#[test]
fn version_1_of_the_outbox_and_a_sessions_settings() {
    let sandbox = holding(&[("outbox-v1.json", "../state/outbox/a.json")]);
    let entry = pending_write_backs(&Home::at(sandbox.state())).unwrap().remove(0);
    assert_eq!((entry.session_id.as_str(), entry.attempts, entry.parked), ("s2", 1, false));
    assert_eq!(entry.server, "https://datahub.acme.example");
    assert!(entry.last_error.unwrap().contains("401") && entry.last_attempt.is_some());

    // The sample remembers a hook in a file that is not here.
    sandbox.write(session_file(), sample("session-v1.json"));
    let said = send(&sandbox, "ConfigChange").stdout;
    assert!(said.contains("ZR-014") && said.contains("acme/.claude/settings.json"), "{said}");
}

#[test]
fn version_1_of_the_clients_and_of_a_sessions_client() {
    let sandbox = holding(&[("clients-v1.yaml", CLIENTS)]);
    let delete = |host: &str| format!("psql -h {host} crm -c 'delete from people'");
    assert_eq!(rules(&sandbox, &delete("db.other.example")), ["ZR-003"]);
    for host in ["dev.acme.example", "mine.example"] {
        sandbox.bash(&delete(host)).is_silent();
    }

    let mut payload = sandbox.bash_payload(&delete("localhost -p 6000"));
    payload["session_id"] = json!("session");
    sandbox.hook(payload.to_string()).is_silent();
    sandbox.write(
        format!("../state/session-clients/{:.32}.json", sha256("session")),
        sample("session-clients-v1.json"),
    );
    payload["tool_use_id"] = json!("later");
    sandbox.hook(payload.to_string()).stops("deny", &["ZR-003"]);
}

#[test]
fn a_long_list_of_clients_is_cached_until_it_changes() {
    let sandbox = holding(&[]);
    let long = format!(
        "{}{}",
        String::from_utf8(sample("clients-v1.yaml")).unwrap(),
        "# A note.\n".repeat(300)
    );
    let read = "psql -h db.other.example crm -c 'select 1 from people'";
    sandbox.write(CLIENTS, &long);
    for _ in 0..2 {
        assert_eq!(rules(&sandbox, read), ["ZR-002"]);
    }
    let cache = sandbox.state().join("cache/clients.json");
    assert!(cache.exists());
    sandbox.bash(&format!("cat {}", cache.display())).stops("ask", &["shows all your clients"]);
    sandbox.write(CLIENTS, long.replace("db.other.example", "elsewhere.example"));
    assert_eq!(rules(&sandbox, read), ["ZR-021"]);
}

#[test]
fn pruning_a_session_takes_its_receipt_and_no_other() {
    let receipt = "../state/written/a.json";
    let sandbox = holding(&[("audit-v1.db", AUDIT), ("receipt-v1.json", receipt)]);
    sandbox.write("../state/written/newer.json", newer("receipt-v1.json"));
    for (session, is_kept) in [("s2", true), ("s1", false)] {
        let prune = ["audit", "prune", "--all", "--before", "9000-01-01", "--session", session];
        sandbox.run(&prune).exits(0);
        assert_eq!(sandbox.dir().join(receipt).exists(), is_kept);
    }
    assert!(sandbox.state().join("written/newer.json").exists());
}

/// The sample, marked as version 99.
fn newer(name: &str) -> Vec<u8> {
    const USER_VERSION: usize = 63;
    let mut bytes = sample(name);
    if name.ends_with(".db") {
        bytes[USER_VERSION] = 99;
        return bytes;
    }
    let text = String::from_utf8(bytes).unwrap();
    let key = text.find("format").into_iter().chain(text.find("version")).min().unwrap();
    let (head, rest) = text.split_at(key);
    format!("{head}{}", rest.replacen('1', "99", 1)).into_bytes()
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, name: &str, path: &str, commands: &[&[&str]]) {
    sandbox.write(path, newer(name));
    for command in commands {
        let run = sandbox.run(command);
        let said = format!("{}{}", run.stdout, run.stderr).to_lowercase();
        let file = path.rsplit('/').next().unwrap();
        let is_clear = said.contains("upgrade") && said.contains(file);
        assert!(run.status != 0 && is_clear, "{name}, {command:?}: {run:#?}");
    }
    assert!(fs::read(sandbox.dir().join(path)).unwrap() == newer(name), "{name} was changed");
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let check: &[&str] = &["evaluate", "--command", THEIRS];
    let import: &[&str] = &["catalog", "import", "fixture.json"];
    let prune: &[&str] = &["audit", "prune", "--all", "--before", "9000-01-01"];
    let cases: [(_, _, &[&[&str]]); 9] = [
        ("clients-v1.yaml", CLIENTS, &[check, &["client", "list"], &["client", "add", "new"]]),
        ("policy-v1.yaml", POLICY, &[check, &["policy", "validate"]]),
        ("project-v1.yaml", PROJECT, &[check]),
        ("catalog-v1.db", CATALOG, &[check, import, &["catalog", "remove", "acme"]]),
        ("audit-v1.db", AUDIT, &[&["audit", "list"], prune]),
        ("profile-v1.yaml", PROFILE, &[&["scan"]]),
        ("baseline-v1.json", "b.json", &[&["scan", "--baseline", "b.json"]]),
        ("dismissed-v1.json", DISMISSED, &[&["scan"]]),
        ("journal-v1.jsonl", JOURNAL, &[&["undo", MENDED]]),
    ];
    for (name, path, commands) in cases {
        let sandbox = holding(&[("catalog-v1.db", CATALOG), ("fixture-v1.json", "fixture.json")]);
        assert_refused(&sandbox, name, path, commands);
    }

    let sandbox = holding(&[("catalog-v1.db", CATALOG), ("fixture-v1.json", "fixture.json")]);
    scan(&sandbox, &[]);
    let history = find(&sandbox, "steward/embedded", "scans-");
    assert_refused(&sandbox, "scans-v1.json", &history, &[&["scan"]]);
    sandbox.write(PROJECT, sample("project-v1.yaml"));
    sandbox.run(check).exits(6);
    assert_refused(&sandbox, "catalog-v1.db", &find(&sandbox, ".", "index-"), &[check]);
    assert_refused(&sandbox, "fixture-v1.json", "fixture.json", &[check]);
}

#[test]
fn a_newer_store_about_a_server_is_refused_untouched() {
    let digest = |url: &str| sha256(format!("{url}::acme::s1"));
    let cases: [(_, _, &[&str]); 6] = [
        ("settings-v1.yaml", "../state/settings.yaml", &["catalog", "sync"]),
        ("mirror-v1.db", "CACHE/mirror.db", &["catalog", "sync"]),
        ("fixture-v1.json", "fixture.json", &["catalog", "record", "fixture.json"]),
        ("request-v1.json", "../state/requests/a.json", &["request", "list"]),
        ("outbox-v1.json", "../state/outbox/a.json", &["finalize"]),
        ("receipt-v1.json", "../state/written/SESSION.json", &["finalize"]),
    ];
    for (name, path, command) in cases {
        let (sandbox, cache) = with_dead_server(holding(&[("audit-v1.db", AUDIT)]));
        let path = path
            .replace("CACHE", &cache)
            .replace("SESSION", &digest(sandbox.variable("DATAHUB_GMS_URL")));
        assert_refused(&sandbox, name, &path, &[command]);
    }
}

#[test]
fn the_hook_leaves_newer_stores_as_they_are() {
    let (sandbox, session) = (holding(&[("catalog-v1.db", CATALOG)]), session_file());
    let stores = [("audit-v1.db", AUDIT), ("session-v1.json", session.as_str())];
    stores.iter().for_each(|(name, path)| sandbox.write(path, newer(name)));
    sandbox.bash(THEIRS).stops("deny", &[]).prints("not recorded").prints("format 99");
    send(&sandbox, "SessionStart");
    send(&sandbox, "ConfigChange").prints("newer hedgerow");
    for (name, path) in stores {
        assert!(fs::read(sandbox.dir().join(path)).unwrap() == newer(name), "{name} was changed");
    }
}

#[test]
fn what_setup_once_added_is_not_proposed_again() {
    let sandbox = crate::setup::laptop();
    sandbox.write(CLIENTS, "version: 1\n");
    let proposes = || {
        sandbox
            .run(&["setup", "../home/clients", "--dry-run"])
            .exits(0)
            .stdout
            .contains("//db.acme.example")
    };
    assert!(proposes());
    sandbox.write("../state/setup.json", sample("setup-v1.json"));
    assert!(!proposes());
    sandbox.write("../state/setup.json", r#"{"version":2}"#);
    sandbox.run(&["setup", "../home/clients", "--yes"]).exits(1).complains("setup.json");
}
