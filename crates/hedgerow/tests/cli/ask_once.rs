//! What a yes covers for the rest of a session.

use crate::sandbox::Sandbox;

fn workspace() -> Sandbox {
    let sandbox = Sandbox::new().with_catalog();
    let init = ["init", "--client", "N", "--domain", "urn:li:domain:northstar-commerce"];
    sandbox.run(&init).exits(0);
    sandbox
}

fn agree(sandbox: &Sandbox, id: &str, command: &str, rule: &str) {
    sandbox.event("PreToolUse", "s", id, command).stops("ask", &[rule]);
    sandbox.event("PostToolUse", "s", id, command).is_silent();
}

#[test]
fn a_yes_to_a_read_does_not_cover_a_drop() {
    let sandbox = workspace();
    let on = |verb: &str| format!("psql -c '{verb} sandbox.public.import_2024'");
    agree(&sandbox, "1", &on("select * from"), "ZR-015");
    sandbox.event("PreToolUse", "s", "2", &on("select 1 from")).is_silent();
    let both = format!("{} && {}", on("select 1 from"), on("drop table"));
    agree(&sandbox, "3", &both, "ZR-015");
    sandbox.event("PreToolUse", "s", "4", &on("truncate")).is_silent();
}

#[test]
fn a_yes_does_not_cover_a_namesake_in_another_database() {
    let sandbox = workspace();
    let read = |database: &str| {
        format!("psql -h db.example -d {database} -c 'select * from public.people'")
    };
    agree(&sandbox, "1", &read("first"), "ZR-019");
    sandbox.event("PreToolUse", "s", "2", "psql -c 'table first.public.people'").is_silent();
    sandbox.event("PreToolUse", "s", "3", &read("second")).stops("ask", &["ZR-019"]);
}
