//! No output flag replaces one of hedgerow's own inputs or stores.

use std::fs;
use std::os::unix::fs::symlink;

use crate::sandbox::{Sandbox, example};
use crate::server::Server;

const REPORT: &[&str] = &["report", "--out"];
const RECORD: &[&str] = &["catalog", "record", "--out"];

#[track_caller]
fn assert_kept(sandbox: &Sandbox, command: &[&str], path: &str) {
    let read = || fs::read(sandbox.dir().join(path)).ok();
    let before = read();
    sandbox.run(&[command, &[path]].concat()).exits(1).complains("will not write");
    assert_eq!(read(), before, "{path}");
}

#[test]
fn our_own_files_are_refused_by_any_route() {
    let sandbox = Sandbox::northstar().with_catalog();
    let policy = sandbox.read(".hedgerow/policy.yaml");
    sandbox.write(".hedgerow/project.yaml", "catalog: data/metadata.json\n");
    sandbox.write("data/metadata.json", "[]");
    sandbox.write("../other/.zence/policy.yaml", "broken: [");
    sandbox.write("../other/.claude/settings.local.json", "{}");
    sandbox.write("../policies/shared.yaml", &policy);
    sandbox.write("../catalog.json", fs::read(example("catalog.json")).unwrap());
    sandbox.write("../home/.datahubenv", "gms: {}");
    sandbox.run(&["install", "codex"]).exits(0);
    symlink(".hedgerow/project.yaml", sandbox.dir().join("link.html")).unwrap();
    symlink(sandbox.state(), sandbox.dir().join("door")).unwrap();
    symlink(env!("CARGO_BIN_EXE_hedgerow"), sandbox.dir().join("program")).unwrap();
    fs::hard_link(sandbox.dir().join("data/metadata.json"), sandbox.dir().join("twin")).unwrap();
    for path in [
        ".hedgerow/policy.yaml",
        ".hedgerow/profile.yaml",
        ".HEDGEROW/Policy.yaml",
        "data/../.hedgerow/project.yaml",
        "data/metadata.json",
        "data/Metadata.JSON",
        "link.html",
        "twin",
        "door/catalog.db",
        "program",
        "../state/audit.db",
        "../other/.zence/policy.yaml",
        "../other/.claude/settings.local.json",
        "../policies/shared.yaml",
        "../catalog.json",
        "../home/.datahubenv",
        "../home/.codex/hooks.json",
    ] {
        for command in [REPORT, &["demo", "report", "--out"], RECORD] {
            assert_kept(&sandbox, command, path);
        }
    }
    sandbox.write(".hedgerow/project.yaml", "fixture: recorded\n");
    assert_kept(&sandbox, REPORT, "recorded");
}

#[test]
fn an_earlier_report_is_replaced() {
    let sandbox = Sandbox::northstar().with_catalog();
    for path in ["report.html", ".hedgerow/report.html", ".hedgerow/../report"] {
        sandbox.write(path, "earlier");
        for _ in 0..2 {
            sandbox.run(&["report", "--out", path]).exits(0);
        }
        assert!(sandbox.read(path).contains("Northstar"));
    }
}

#[test]
#[ignore = "needs a DataHub server"]
fn contract_the_default_fixture_is_replaced_and_kept_out_of_git() {
    let sandbox = Sandbox::northstar().connected(&Server::from_env());
    sandbox.write(".hedgerow/.gitignore", "notes");
    for _ in 0..2 {
        sandbox.run(&["catalog", "record"]).exits(0);
    }
    let ignored = sandbox.read(".hedgerow/.gitignore");
    let entries: Vec<_> = ignored.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(entries, ["notes", "/fixture.json"]);
}
