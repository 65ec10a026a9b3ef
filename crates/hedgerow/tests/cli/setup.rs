//! A client's whole life: `setup`, `init`, `doctor`, `audit summary` and `client retire`.

use serde_json::{Value, json};

use crate::pty::Terminal;
use crate::sandbox::{Run, Sandbox};

const CLIENTS: &str = "../state/clients.yaml";
pub(crate) const ACME: &str = "../home/clients/acme/shop";
pub(crate) const BIRCH: &str = "../home/clients/birch";

/// Two clients' folders, and one saved connection that is neither's.
pub(crate) fn laptop() -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in [
        (
            "clients/acme/shop/.env",
            "DATABASE_URL=postgres://app:hunter2@dev.db.acme.example/shop\n",
        ),
        (
            "clients/acme/shop/.env.production",
            "DATABASE_URL=postgres://app:hunter2@db.acme.example/shop\n",
        ),
        ("clients/acme/shop/node_modules/pg/.env", "DATABASE_URL=postgres://db.vendor.example/x\n"),
        ("clients/birch/.env", "DB_CONNECTION=mysql\nDB_HOST=db.birch.example\n"),
        ("clients/_archive/.env", "DATABASE_URL=postgres://db.old.example/x\n"),
        (".pg_service.conf", "[reports]\nhost=reports.other.example\ndbname=reports\n"),
    ] {
        sandbox.write(format!("../home/{path}"), text);
    }
    sandbox
}

pub(crate) fn set_up(sandbox: Sandbox) -> Sandbox {
    sandbox.run(&["setup", "../home/clients", "--yes"]).exits(0);
    sandbox
}

/// Each connection as `CLIENT ADDRESS ENV`, and then each address that is left.
pub(crate) fn proposed(sandbox: &Sandbox) -> Vec<String> {
    let plan = sandbox.run(&["setup", "../home/clients", "--dry-run", "--json"]).exits(0).json();
    let list = |of: &Value| of.as_array().unwrap().clone();
    let claimed = list(&plan["clients"]).into_iter().flat_map(|client| {
        list(&client["connections"])
            .into_iter()
            .map(move |it| format!("{} {} {}", client["id"], it["at"], it["env"]))
    });
    claimed
        .chain(list(&plan["unclaimed"]).iter().map(|it| it["at"].to_string()))
        .map(|it| it.replace('"', ""))
        .collect()
}

pub(crate) fn evaluate(sandbox: &Sandbox, folder: &str, command: &str) -> Run {
    sandbox.run(&["-C", folder, "evaluate", "--command", command])
}

fn hook(sandbox: &Sandbox, folder: &str, command: &str, id: &str) {
    let mut payload = sandbox.bash_payload(command);
    payload["cwd"] = json!(sandbox.dir().join(folder).canonicalize().unwrap());
    (payload["session_id"], payload["tool_use_id"]) = (json!(id), json!(id));
    sandbox.run_with_stdin(&["-C", folder, "hook", "claude-code"], payload.to_string()).exits(0);
}

#[test]
fn a_dry_run_proposes_and_writes_nothing() {
    let sandbox = laptop();
    assert_eq!(
        proposed(&sandbox),
        [
            "acme postgres://dev.db.acme.example DEV",
            "acme postgres://db.acme.example PROD",
            "birch mysql://db.birch.example PROD",
            "postgres://reports.other.example/reports"
        ]
    );
    sandbox.run(&["setup", "../home/clients"]).exits(1).complains("--yes");
    sandbox.run(&["setup", "nowhere"]).exits(2).complains("not a folder of clients");
    assert!(!sandbox.dir().join(CLIENTS).exists());
}

#[test]
fn one_key_assigns_an_address_and_a_no_writes_nothing() {
    let sandbox = laptop();
    sandbox.write("../home/.claude/settings.json", "{}");
    let start = || {
        Terminal::start(sandbox.command(&["setup", "../home/clients"]), "", None)
            .wait_for("/reports? ")
            .types("2")
    };
    start().answer("n\n").exits(1);
    assert!(!sandbox.dir().join(CLIENTS).exists());
    assert!(start().answer("y\n").exits(0).contains("ZR-003"));
    assert!(sandbox.read("../home/.claude/settings.json").contains("PreToolUse"));
    assert!(!sandbox.read(CLIENTS).contains("hunter2"));
    evaluate(&sandbox, ACME, "psql service=reports -c 'delete from t'").exits(6).prints("birch");
    evaluate(&sandbox, ACME, "psql -h dev.db.acme.example shop -c 'drop table t'").exits(0);
}

#[test]
fn a_second_run_shows_what_is_new_and_keeps_every_edit() {
    let sandbox = set_up(laptop());
    let edited = sandbox
        .read(CLIENTS)
        .replace(", env: DEV", "")
        .replace(r#"{ at: "postgres://db.acme.example" }"#, "at: s3://acme-own  # Mine.");
    sandbox.write(CLIENTS, &edited);
    assert_eq!(sandbox.run(&["setup", "--yes", "--json"]).exits(0).json()["clients"], json!([]));
    assert_eq!(sandbox.read(CLIENTS), edited);

    sandbox.write("../home/clients/birch/load.sh", "aws s3 cp out.csv s3://birch-lake/in/\n");
    sandbox.write("../home/clients/Cedar Co/.env", "");
    assert_eq!(proposed(&sandbox)[0], "birch s3://birch-lake PROD");
    let text = set_up(sandbox).read(CLIENTS);
    assert!(edited.lines().all(|line| text.contains(line)) && text.contains("cedar-co"), "{text}");
}

#[test]
fn a_dbt_project_is_imported_without_a_manifest_and_a_broken_one_is_reported() {
    let sandbox = laptop();
    for (path, text) in [
        ("dbt/dbt_project.yml", "name: care\nprofile: care\n"),
        (
            "dbt/profiles.yml",
            "care:\n  target: prod\n  outputs:\n    prod: {type: snowflake, account: birch-1, database: care, schema: marts}\n",
        ),
        ("dbt/models/patients.sql", "select 1 as email"),
        ("dbt/models/schema.yml", "models:\n  - name: patients\n    meta: {contains_pii: true}\n"),
        ("old/dbt_project.yml", "name: [\n"),
    ] {
        sandbox.write(format!("{BIRCH}/{path}"), text);
    }
    sandbox
        .run(&["setup", "../home/clients", "--yes"])
        .exits(0)
        .prints("Imported 1 table")
        .complains("birch/old");
    let stop =
        evaluate(&sandbox, ACME, "snowsql -a birch-1 -q 'select * from care.marts.patients'")
            .exits(6);
    assert!(
        stop.stdout.contains("ZR-001") && !stop.stdout.contains("birch/dbt"),
        "{}",
        stop.stdout
    );
}

#[test]
fn a_teammates_clone_is_guarded_and_learns_of_no_other_client() {
    let sandbox = set_up(laptop());
    sandbox.write(format!("{ACME}/.env.local"), "OLD=mysql://db.birch.example/crm\n");
    sandbox.run(&["-C", ACME, "init"]).exits(0).prints("postgres://db.acme.example");
    let policy = sandbox.read(&format!("{ACME}/.hedgerow/policy.yaml"));
    assert!(!policy.contains("birch") && !policy.contains("hunter2"), "{policy}");

    let teammate = Sandbox::new();
    teammate.write(".hedgerow/policy.yaml", policy);
    evaluate(&teammate, ".", "psql -h db.acme.example shop -c 'drop table t'").exits(6);
    evaluate(&teammate, ".", "psql -h dev.db.acme.example shop -c 'drop table t'").exits(0);
}

#[test]
fn doctor_is_not_green_while_a_client_is_unprotected() {
    let faults = |sandbox: &Sandbox, folder| {
        let report = sandbox.run(&["-C", folder, "doctor", "--json"]).json();
        let failed = report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["name"] == "clients" && it["status"] == "fail");
        failed.map(|it| it["detail"].to_string()).collect::<String>()
    };
    assert_eq!(faults(&set_up(laptop()), "."), "");
    for (path, text, wanted) in [
        ("birch/.env.live", "URL=postgres://new.example.net/a", "which nobody claims"),
        ("birch/.env.local", "URL=postgres://db.acme.example/shop", "another client's"),
        ("cedar/notes.txt", "", "has no client"),
    ] {
        let sandbox = set_up(laptop());
        sandbox.write(format!("../home/clients/{path}"), text);
        assert!(faults(&sandbox, ".").contains(wanted), "{wanted}");
        assert_eq!(faults(&sandbox, ACME), "\"1 fault elsewhere on this machine\"");
    }
    let sandbox = Sandbox::new().with_catalog();
    for id in ["northstar-commerce", "bluepeak-health"] {
        sandbox.run(&["client", "add", id]).exits(0);
    }
    assert!(faults(&sandbox, ".").contains("no connection tells them apart"));
}

#[test]
fn the_summarys_command_ends_the_prompts() {
    let (sandbox, read) = (set_up(laptop()), "psql service=reports -c 'select 1 from t'");
    for id in ["a", "b"] {
        hook(&sandbox, ACME, read, id);
    }
    let summary = sandbox.run(&["audit", "summary", "--json"]).exits(0).json();
    assert_eq!(summary["causes"][0]["count"], 2, "{summary}");
    let command = summary["causes"][0]["command"].as_str().unwrap();
    sandbox.run(&Vec::from_iter(command.split(' ').skip(1))).exits(0);
    evaluate(&sandbox, ACME, read).exits(0);
}

#[test]
fn retiring_needs_the_whole_word_and_erases_only_that_client() {
    let sandbox = set_up(laptop().with_catalog());
    sandbox.write(
        CLIENTS,
        sandbox
            .read(CLIENTS)
            .replace("id: \"birch\"", "id: birch\n    domain: urn:li:domain:bluepeak-health"),
    );
    hook(&sandbox, BIRCH, "mysql -h db.birch.example crm -e 'select 1 from birchs_own'", "a");
    hook(&sandbox, ACME, "psql -h db.acme.example shop -c 'select 1 from t'", "b");
    let decisions =
        || sandbox.run(&["audit", "list", "--all", "--json"]).json().as_array().unwrap().len();
    let start = || Terminal::start(sandbox.command(&["client", "retire", "birch"]), "", None);
    sandbox.run(&["client", "retire", "birch"]).exits(1).complains("terminal");
    start().answer("n\n").wait_for("erase them: ").types("y\n").exits(1);
    assert_eq!(decisions(), 2);

    assert!(
        start()
            .answer("y\n")
            .wait_for("erase them: ")
            .types("yes\n")
            .exits(0)
            .contains("~/clients/birch")
    );
    assert!(sandbox.read("birch-record.jsonl").contains("birchs_own"));
    assert_eq!(decisions(), 1);
    for (file, gone) in [("audit.db", "birchs_own"), ("catalog.db", "bluepeak.patient_contacts")] {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(sandbox.state().join(file)).unwrap())
                .contains(gone),
            "{file}"
        );
    }
    sandbox.run(&["catalog", "show", "northstar_prod.raw.customers"]).exits(0);
    evaluate(&sandbox, ACME, "mysql -h db.birch.example crm -e 'delete from t'").exits(6);
}

#[test]
fn a_catalog_that_comes_later_is_linked_to_the_clients() {
    let sandbox = Sandbox::new();
    for id in ["northstar", "bluepeak"] {
        sandbox.write(format!("../home/clients/{id}/notes.txt"), "");
    }
    let (sandbox, folder) = (set_up(sandbox), "../home/clients/northstar");
    sandbox
        .run(&["catalog", "import", &crate::sandbox::example("catalog.json")])
        .exits(0)
        .complains("hedgerow setup");
    sandbox.run(&["doctor"]).exits(1).prints("not linked");
    sandbox.write("../home/clients/bluepeak/app/notes.txt", "");
    assert_eq!(
        sandbox.run(&["-C", "../home/clients/bluepeak/app", "init", "--json"]).json()["active_domain"],
        "urn:li:domain:bluepeak-health"
    );
    let sandbox = set_up(sandbox);
    evaluate(&sandbox, folder, "snowsql -q 'select * from northstar_prod.raw.customers'").exits(0);
    evaluate(&sandbox, folder, "snowsql -q 'select * from bluepeak_prod.crm.customers'").exits(6);
    assert_eq!(sandbox.run(&["setup", "--dry-run", "--json"]).json()["links"], json!([]));
}

#[test]
fn the_users_own_files_complete_a_clients() {
    let sandbox = Sandbox::new();
    let folder = sandbox.dir().with_file_name("home").join("clients/acme");
    sandbox.write(folder.join("dbt_project.yml"), "name: a\nprofile: a\n");
    sandbox.write("../home/.dbt/profiles.yml", "a:\n  target: dev\n  outputs:\n    dev: {type: snowflake, account: \"{{ env_var('SF') }}\", database: d_dev, schema: s}\n");
    let servers = json!({ "mcpServers": { "db": { "args": ["postgres://db.x.example/a"] } } });
    sandbox.write(
        "../home/.claude.json",
        json!({ "projects": { folder.to_str().unwrap(): servers } }).to_string(),
    );
    sandbox.run(&["setup", "--dry-run"]).complains("a variable that is not set");
    sandbox.write("../home/.bashrc", "export SF=xy1\n");
    assert_eq!(
        proposed(&sandbox),
        [
            "acme postgres://db.x.example PROD",
            "acme snowflake://xy1 PROD",
            "acme snowflake://xy1/d_dev DEV"
        ]
    );
}

#[test]
fn folders_with_like_or_odd_names_stay_apart() {
    let sandbox = Sandbox::new();
    for name in ["Acme-Co", "acme co", "acme*"] {
        sandbox.write(format!("../home/clients/{name}/notes.txt"), "");
    }
    sandbox.run(&["setup", "--yes"]).exits(0).complains("acme* is left out");
    evaluate(&sandbox, "../home/clients/acme co", "rm ../Acme-Co/notes.txt").exits(6);
}

#[test]
fn while_the_list_is_broken_a_file_elsewhere_asks() {
    let sandbox = set_up(laptop());
    sandbox.write(CLIENTS, "clients: [");
    for (command, status) in
        [("cat ../../birch/.env", 7), ("rm -r ../../birch", 7), ("cat .env /etc/hosts > out", 0)]
    {
        evaluate(&sandbox, ACME, command).exits(status);
    }
}

#[test]
fn a_policy_for_a_client_that_the_catalog_lacks_is_well() {
    let sandbox = set_up(laptop().with_catalog());
    sandbox.run(&["-C", BIRCH, "init", "--client", "Birch"]).exits(0);

    let report = sandbox.run(&["-C", BIRCH, "doctor", "--json"]).json();

    let checks = report["checks"].as_array().unwrap();
    assert!(
        checks.iter().any(|it| it["name"] == "catalog")
            && checks.iter().all(|it| it["name"] != "domains"),
        "{report:#}"
    );
}

#[test]
fn a_development_login_that_names_production_is_not_offered_as_the_way_out() {
    let sandbox = laptop();
    sandbox.write("../state/clients.yaml", "version: 1\nclients:\n- id: acme\n  folders: [~/clients/acme]\n  connections: [{at: snowflake://a1}, {at: snowflake://a1/work, env: DEV}]\n");
    let reason = |database, table| {
        let command = format!("snowsql -a a1 -d {database} -q 'update {table} set a = 1'");
        evaluate(&sandbox, ACME, &command)
            .exits(7)
            .stdout
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };

    let from_development = reason("work", "live.s.t");
    assert!(
        from_development.contains("where live is")
            && !from_development.contains("Safe alternative"),
        "{from_development}"
    );
    assert!(reason("live", "s.t").contains("Safe alternative"));
}
