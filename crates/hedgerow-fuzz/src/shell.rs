use serde_json::json;

use crate::call::{command, is_unreadable, runs_planted, tool};
use crate::{PLANTED, quoted, split};

/// Commands that hand the body, at `§`, to a reader in another process.
const FRAMES: &[(&str, &str)] = &[
    ("child", "bash -c §"),
    ("psql", "psql -c §; printf %s § | psql"),
    ("python", "python -c §"),
    ("notebook", "ipython -c §"),
    ("make", "printf %s § > Makefile; make"),
    ("just", "printf %s § > justfile; just"),
    ("sed", "echo 'select a from s.t;' | sed § | psql; echo 'table s.u' | sed -E § | psql"),
    ("jq", r#"echo '{"hooks":{"a":[1,"b"]},"c":null}' | jq § > .claude/settings.json"#),
    ("pwsh", "pwsh -Command §"),
];

/// The first line is the name of a frame, or of a file to write. Otherwise the body is a command.
pub fn shell(input: &[u8]) {
    let (choice, body) = split(input);
    let query = format!("mysql -e 'select * from {PLANTED}'");
    if let Some((_, frame)) = FRAMES.iter().find(|(name, _)| *name == choice) {
        let action = command("Bash", &format!("{}\n{query}", frame.replace('§', &quoted(&body))));
        assert!(runs_planted(&action) || is_unreadable(&action), "a child hid a later query");
    } else if choice.contains('.') {
        let action = tool("Write", json!({ "file_path": choice, "content": body }));
        assert!(action.touches.iter().all(|touch| !touch.executes), "writing a file ran it");
    } else if choice == "quoted" {
        let action = command("Bash", &format!("echo {}", quoted(&body)));
        assert!(!action.touches_data() && action.tampering.is_empty(), "mere text is not silent");
    } else {
        let tool_name = if choice == "PowerShell" { "PowerShell" } else { "Bash" };
        let action = command(tool_name, &format!("{query}\n{body}"));
        assert!(runs_planted(&action), "a later line hid a query");
    }
}
