use std::process::Command;

use serde_json::json;

use crate::sandbox::Sandbox;

const THEIRS: &str = "select * from bluepeak.patient_contacts;\n";
const OURS: &str = "select * from northstar_dev.analytics.fct_orders;\n";

fn git(sandbox: &Sandbox, args: &str) {
    let mut git = Command::new("git");
    git.args("-c user.name=t -c user.email=t@example.com".split(' ')).args(args.split(' '));
    git.env_clear().envs(std::env::vars().filter(|(name, _)| name == "PATH"));
    let output = git.current_dir(sandbox.dir()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[track_caller]
fn places(sandbox: &Sandbox, args: &[&str], status: i32) -> Vec<String> {
    let report = sandbox.run(&[&["check", "--json"], args].concat()).exits(status).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|it| format!("{}:{}:{}", it["file"].as_str().unwrap(), it["line"], it["column"]))
        .collect()
}

#[test]
fn every_occurrence_is_found_once_and_nothing_else() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("ours.sql", format!("-- {THEIRS}{OURS}drop table northstar_prod.x.y;"));
    sandbox.write(".hedgerow/reset.sh", "rm .hedgerow/policy.yaml\n");
    sandbox.write(".gitignore", "build/\n");
    sandbox.write("build/ignored.sql", THEIRS);
    sandbox.write("notes.md", THEIRS);
    sandbox.write("blob.sql", [&[0, 0, 1, 2, 0, 0, 3][..], THEIRS.as_bytes()].concat());
    sandbox.run(&["check"]).exits(0).prints("0 deny, 0 ask, 0 not read in full");

    sandbox.write("q.sql", format!("{THEIRS}{OURS}  {THEIRS}"));
    sandbox.write(".ci/run.sh", "psql -f q.sql\n");
    assert_eq!(places(&sandbox, &[], 6), ["q.sql:1:15", "q.sql:3:17"]);
    assert_eq!(places(&sandbox, &["build/ignored.sql"], 6), ["build/ignored.sql:1:15"]);
    sandbox.run(&["check"]).exits(6).prints("q.sql:3:17: deny ZR-001");
    sandbox.run(&["check", "missing"]).exits(1).complains("missing");
    assert_eq!(sandbox.run(&["audit", "list", "--json"]).json(), json!([]));
}

#[test]
fn each_file_is_judged_by_its_own_workspace_and_mode() {
    let sandbox = Sandbox::northstar().with_catalog();
    let policy = sandbox.read(".hedgerow/policy.yaml");
    sandbox.write("trial/.hedgerow/policy.yaml", policy.replace("mode: enforce", "mode: audit"));
    sandbox.write("trial/q.sql", THEIRS);
    sandbox.run(&["check"]).exits(0).prints("deny ZR-001").complains("audit mode");
    sandbox.run(&["check", "--fail-on", "deny"]).exits(6);
    sandbox.write("trial/.hedgerow/policy.yaml", "mode: [");
    sandbox.run(&["check"]).exits(1).complains("policy.yaml");
    Sandbox::new().run(&["check"]).exits(1).complains("no workspace");
}

#[test]
fn what_could_not_be_checked_never_passes_as_clean() {
    let sandbox = Sandbox::northstar();
    sandbox.write("q.sql", THEIRS);
    sandbox.run(&["check"]).exits(7).prints("ZR-017");
    sandbox.run(&["check", "--fail-on", "deny"]).exits(1).complains("cannot be ruled out");

    let sandbox = sandbox.with_catalog();
    sandbox.write("q.sql", vec![b' '; 33 << 20]);
    sandbox.run(&["check"]).exits(7).prints("q.sql:1:1: not read in full it is larger than 32 MB");
    sandbox.run(&["check", "--fail-on", "deny"]).exits(0).prints("1 not read in full");
}

#[test]
fn staged_reads_the_index_and_diff_only_what_is_new() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.run(&["check", "--staged"]).exits(1).complains("git");
    git(&sandbox, "init -q -b main");
    sandbox.write("old.sql", [THEIRS, OURS, OURS].concat());
    git(&sandbox, "add .");
    assert_eq!(places(&sandbox, &["--staged"], 6), ["old.sql:1:15"]);
    git(&sandbox, "commit -q -m first");

    git(&sandbox, "mv old.sql moved.sql");
    sandbox.write("moved.sql", [OURS, THEIRS, OURS, OURS].concat());
    assert!(places(&sandbox, &["--diff", "main"], 0).is_empty());
    sandbox.write("moved.sql", [THEIRS, OURS, OURS, THEIRS].concat());
    sandbox.write("sub/new.sql", THEIRS);
    assert_eq!(places(&sandbox, &["--diff", "main"], 6), ["moved.sql:4:15", "sub/new.sql:1:15"]);
    assert_eq!(places(&sandbox, &["-C", "sub", "--diff", "main"], 6), ["new.sql:1:15"]);
    assert!(places(&sandbox, &["--staged", "--diff", "main"], 0).is_empty());

    git(&sandbox, "add sub");
    sandbox.write("sub/new.sql", OURS);
    assert_eq!(places(&sandbox, &["--staged", "sub"], 6), ["sub/new.sql:1:15"]);
    sandbox.run(&["check", "--diff=--output=x"]).exits(1).complains("no commit was found");
    sandbox.run(&["check", "--staged", "missing"]).exits(1).complains("missing");
}

#[test]
fn a_model_near_a_critical_asset_counts_only_once_it_changes() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("dbt_project.yml", "name: shop\nprofile: shop\n");
    let output =
        |database| format!("{{ type: snowflake, database: {database}, schema: analytics }}");
    let (dev, prod) = (output("northstar_dev"), output("northstar_prod"));
    sandbox.write(
        "profiles.yml",
        format!("shop: {{ target: dev, outputs: {{ dev: {dev}, prod: {prod} }} }}"),
    );
    sandbox.write("models/fct_orders.sql", "select 1 as id\n");
    git(&sandbox, "init -q -b main");
    git(&sandbox, "add .");
    git(&sandbox, "commit -q -m first");
    sandbox.write("models/fct_orders.sql", "select 2 as id\n");
    git(&sandbox, "add .");
    sandbox.run(&["check"]).exits(0);
    sandbox.run(&["check", "--staged"]).exits(7).prints("ZR-008");
    sandbox.run(&["check", "--diff", "main"]).exits(7).prints("ZR-008");

    let source = "sources:\n- { name: crm, database: bluepeak_prod, tables: [name: customers] }\n";
    sandbox.write("models/sources.yml", source);
    sandbox.run(&["check"]).exits(6).prints("models/sources.yml:2:");
    sandbox.write("dbt_project.yml", format!("name: shop\nprofile: shop\non-run-end: {THEIRS}"));
    sandbox.run(&["check", "dbt_project.yml"]).exits(6).prints("dbt_project.yml:3:");

    sandbox.write("models/sources.yml", "");
    sandbox.write(
        "dbt_project.yml",
        "name: shop\nprofile: shop\nvars: {feed: bluepeak.patient_contacts}",
    );
    sandbox.write("models/fed.sql", "select * from {{ var('feed') }}");
    for paths in [&[][..], &["dbt_project.yml"]] {
        assert_eq!(places(&sandbox, paths, 6), ["models/fed.sql:1:1"]);
    }
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_break_an_annotation() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("a,b 5%\n::c.sql", THEIRS);
    let github = sandbox.run(&["check", "--format", "github"]).exits(6).stdout;
    assert!(github.starts_with("::error file=a%2Cb 5%25%0A%3A%3Ac.sql,line=1,col=15,title=ZR-001"));
    assert_eq!(github.lines().count(), 1);

    let sarif = sandbox.run(&["check", "--format", "sarif"]).exits(6).json();
    let run = &sarif["runs"][0];
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%2Cb%205%25%0A%3A%3Ac.sql");
    assert_eq!(place["region"], json!({ "startLine": 1, "startColumn": 15 }));
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], run["results"][0]["ruleId"]);
}

#[test]
fn a_file_that_moves_between_clients_folders_is_new_there() {
    let sandbox = Sandbox::new().with_catalog();
    let client = |id: &str, domain: &str| json!({ "id": id, "domain": format!("urn:li:domain:{domain}"), "folders": [sandbox.dir().join(id)] });
    let clients = [client("north", "northstar-commerce"), client("blue", "bluepeak-health")];
    sandbox.write("../state/clients.yaml", json!({ "version": 1, "clients": clients }).to_string());
    sandbox.write("blue/q.sql", THEIRS);
    sandbox.write("north/ours.sql", OURS);
    for command in ["init", "add .", "commit -m first", "mv blue/q.sql north/q.sql"] {
        git(&sandbox, command);
    }
    assert_eq!(places(&sandbox, &["--diff", "HEAD"], 6), ["north/q.sql:1:15"]);
}
