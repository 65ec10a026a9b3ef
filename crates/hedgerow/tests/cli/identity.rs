//! The record follows a client's workspace, and not its folder.

use std::fs;

use serde_json::json;

use crate::calls::BAD;
use crate::sandbox::{Run, Sandbox};
use crate::stores::with_dead_server;

fn write_policy(sandbox: &Sandbox, folder: &str, id: &str, client: &str, domain: &str) {
    let policy = format!(
        "workspace_id: {id}\nactive_client: {client}\nactive_domain: urn:li:domain:{domain}\n"
    );
    sandbox.write(format!("{folder}/.hedgerow/policy.yaml"), policy);
}

fn call_in(sandbox: &Sandbox, folder: &str) {
    let (mut payload, folder) = (sandbox.bash_payload(BAD), sandbox.dir().join(folder));
    payload["cwd"] = json!(folder);
    let mut hook = sandbox.command(&["hook", "claude-code"]);
    Run::of(hook.current_dir(folder), payload.to_string()).exits(0);
}

/// Every command that reads the record must agree on this.
#[track_caller]
fn count_in(sandbox: &Sandbox, folder: &str) -> usize {
    let run = |args: &str| {
        let args = format!("-C {folder} --json {args}");
        sandbox.run(&Vec::from_iter(args.split(' '))).exits(0).json()
    };
    let count = run("audit list").as_array().unwrap().len();
    assert_eq!(run("audit export").as_array().unwrap().len(), count);
    assert_eq!(run("audit prune --before 9000-01-01 --dry-run")["matched"], count);
    let report = sandbox.dir().join("report.html");
    assert_eq!(run(&format!("report --for-client --out {}", report.display()))["decisions"], count);
    count
}

#[test]
fn a_moved_folder_and_a_second_clone_have_the_record() {
    let sandbox = Sandbox::new().with_catalog();
    write_policy(&sandbox, "first", "work", "Northstar", "northstar-commerce");
    call_in(&sandbox, "first");
    fs::rename(sandbox.dir().join("first"), sandbox.dir().join("moved")).unwrap();
    assert_eq!(count_in(&sandbox, "moved"), 1);

    write_policy(&sandbox, "clone", "work", "Northstar Ltd", "northstar-commerce");
    call_in(&sandbox, "clone");
    assert_eq!((count_in(&sandbox, "moved"), count_in(&sandbox, "clone")), (2, 2));

    write_policy(&sandbox, "another", "other-work", "Northstar", "northstar-commerce");
    let run = |args: &[&str]| sandbox.run(&[&["-C", "another", "--json"], args].concat()).json();
    assert_eq!(run(&["audit", "list"]), serde_json::json!([]));
    assert_eq!(run(&["report", "--out", "r.html"])["decisions"], 0);
    assert_eq!(run(&["report", "--out", "r.html", "--for-client"])["decisions"], 2);
}

#[test]
fn the_next_client_in_a_folder_gets_none_of_the_record_even_under_the_same_id() {
    let sandbox = Sandbox::new().with_catalog();
    write_policy(&sandbox, "here", "work", "Northstar", "northstar-commerce");
    call_in(&sandbox, "here");
    sandbox.write("here/.hedgerow/policy.yaml", "[");
    call_in(&sandbox, "here");
    let listed = sandbox.run(&["-C", "here", "audit", "list", "--json"]).json();
    assert_eq!(listed.as_array().unwrap().len(), 2);

    for id in ["bluepeak", "work"] {
        write_policy(&sandbox, "here", id, "BluePeak", "bluepeak-health");
        assert_eq!(count_in(&sandbox, "here"), 0);
    }
    call_in(&sandbox, "here");
    assert_eq!(count_in(&sandbox, "here"), 1);

    write_policy(&sandbox, "elsewhere", "work", "Northstar", "northstar-commerce");
    assert_eq!(count_in(&sandbox, "elsewhere"), 2);
}

#[test]
fn a_trail_of_format_1_is_shared_out_in_the_same_way_even_if_it_is_read_only() {
    for is_read_only in [false, true] {
        let sandbox = Sandbox::new().with_catalog();
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores/audit-v1.db");
        sandbox.write("../state/audit.db", fs::read(sample).unwrap());
        let trail = sandbox.state().join("audit.db");
        let mut permissions = fs::metadata(&trail).unwrap().permissions();
        if is_read_only {
            permissions.set_readonly(true);
        }
        fs::set_permissions(&trail, permissions).unwrap();

        write_policy(&sandbox, "moved", "acme", "Acme", "acme");
        write_policy(&sandbox, "namesake", "acme", "Acme Two", "two");
        assert_eq!((count_in(&sandbox, "moved"), count_in(&sandbox, "namesake")), (3, 0));
        assert!(!is_read_only || fs::read(trail).unwrap() == fs::read(sample).unwrap());
    }
}

#[test]
fn the_last_scan_moves_with_the_workspace_and_the_next_client_starts_afresh() {
    let sandbox = Sandbox::new().with_catalog();
    let follows_a_scan = |folder| {
        !sandbox.run(&["-C", folder, "scan", "--json"]).json()["changes"]["since"].is_null()
    };
    write_policy(&sandbox, "first", "work", "Northstar", "northstar-commerce");
    assert!(!follows_a_scan("first"));
    fs::rename(sandbox.dir().join("first"), sandbox.dir().join("moved")).unwrap();
    assert!(follows_a_scan("moved"));
    write_policy(&sandbox, "moved", "work", "BluePeak", "bluepeak-health");
    assert!(!follows_a_scan("moved"));
}

#[test]
fn the_next_client_in_a_folder_writes_back_none_of_the_earlier_sessions() {
    let sandbox = Sandbox::new().with_catalog();
    write_policy(&sandbox, "here", "work", "Northstar", "northstar-commerce");
    call_in(&sandbox, "here");
    let (sandbox, _) = with_dead_server(sandbox);
    write_policy(&sandbox, "here", "work", "BluePeak", "bluepeak-health");
    let finalize = || sandbox.run(&["-C", "here", "finalize", "--json"]).json()["sessions"].clone();
    assert_eq!(finalize(), json!([]));
    write_policy(&sandbox, "here", "work", "Northstar", "northstar-commerce");
    assert_eq!(finalize()[0]["session_id"], "session");
}
