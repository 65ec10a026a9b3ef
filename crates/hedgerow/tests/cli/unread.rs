//! What was not read asks, through the hook.

use serde_json::json;

use crate::calls::{BAD, BAD_QUERY};
use crate::sandbox::Sandbox;

#[test]
fn listed_files_are_judged_and_a_listing_past_its_limit_asks() {
    let sandbox = Sandbox::northstar().with_catalog();
    let run = |files: &str| {
        let script =
            format!("from pathlib import Path\nfor p in {files}: c.execute(p.read_text())");
        sandbox.write("job.py", script);
        sandbox.bash("python job.py")
    };
    sandbox.write("deep/a/b/y.sql", "select 1");
    run("Path('deep').rglob('*.sql')").is_silent();
    sandbox.write("deep/a/b/z.sql", BAD_QUERY);
    run("Path('deep').rglob('*.sql')").stops("deny", &["ZR-001"]);
    (0..2_100).for_each(|n| sandbox.write(format!("jobs/{n}/notes"), ""));
    run("Path('jobs').glob('*/*.sql')").stops("ask", &["limit of 2000 folders"]);
}

#[test]
fn a_workspace_that_only_the_unread_part_enters_asks() {
    let (sandbox, outside) = (Sandbox::northstar().with_catalog(), tempfile::tempdir().unwrap());
    let from_outside = |inner: &str| {
        let command = format!("{}{inner}{}", "echo $(".repeat(30), ")".repeat(30));
        let mut payload = sandbox.bash_payload(&command);
        payload["cwd"] = json!(outside.path());
        let mut hook = sandbox.command(&["hook", "claude-code"]);
        hook.current_dir(outside.path()).env_remove("CLAUDE_PROJECT_DIR");
        crate::sandbox::Run::of(crate::sandbox::piped(&mut hook), payload.to_string())
    };
    from_outside(&format!("cd {} && {BAD}", sandbox.dir().display())).stops("ask", &["24 levels"]);
    from_outside(&format!("python -c \"open(r'{}/a')\"", sandbox.dir().display()))
        .stops("ask", &["24 levels"]);
    from_outside(BAD).is_silent();
}

#[test]
fn an_unknown_tool_is_judged_by_its_command() {
    let sandbox = Sandbox::northstar().with_catalog();
    let run = |command: &str| {
        sandbox.hook(sandbox.payload("run_terminal_cmd", json!({ "command": command })).to_string())
    };
    run(BAD).stops("deny", &["ZR-001"]);
    run("ls").is_silent();
}
