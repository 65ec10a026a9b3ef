//! `clients.yaml` and its commands.

use serde_json::json;

use crate::sandbox::Sandbox;

const FILE: &str = "../state/clients.yaml";
const SERVICES: &str = "[acme]\nhost=db.acme.example\ndbname=shop\npassword=hunter2\n[acme_dev]\nhost=db.acme.example\ndbname=shop_dev\n[birch]\nhost=db.birch.example\n";

fn two_clients() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.pg_service.conf", SERVICES);
    for command in [
        "client add acme --name Acme",
        "client add birch --name Birch",
        "claim . --client acme",
        "claim acme",
        "claim acme_dev --env dev",
        "claim birch --client birch",
    ] {
        sandbox.run(&Vec::from_iter(command.split(' '))).exits(0);
    }
    sandbox
}

#[test]
fn claims_alone_make_a_guard() {
    let sandbox = two_clients();
    let psql = |service: &str, sql: &str| {
        sandbox.bash(&format!("psql service={service} -c '{sql} orders'"))
    };
    psql("acme", "table").is_silent();
    psql("acme_dev", "drop table").is_silent();
    psql("acme", "drop table").stops(
        "deny",
        &["ZR-005", "Acme's production", "same call on postgres://db.acme.example/shop_dev"],
    );
    psql("birch", "table")
        .stops("ask", &["db.birch.example (service `birch` in ~/.pg_service.conf)"]);
    sandbox.run(&["status"]).exits(0).prints("postgres://db.acme.example/shop_dev (DEV)");
}

#[test]
fn the_claim_in_an_answer_ends_the_stop() {
    let (sandbox, call) = (two_clients(), "mysql -h new.example -P 3307 -e 'select * from orders'");
    let (_, reason) = sandbox.bash(call).stops("ask", &["ZR-021"]).answer();
    let advice = reason.split('`').find_map(|it| it.strip_prefix("hedgerow claim ")).unwrap();
    sandbox.run(&["claim", advice]).exits(0);
    sandbox.bash(call).is_silent();
}

#[test]
fn connections_shows_no_secret_and_no_other_client() {
    let shown = two_clients().run(&["connections"]).exits(0).prints("service `acme_dev`").stdout;
    assert!(!shown.contains("hunter2") && !shown.contains("birch"), "{shown}");
}

#[test]
fn a_refused_claim_changes_nothing() {
    let sandbox = two_clients();
    let before = sandbox.read(FILE);
    sandbox.run(&["claim", "acme"]).exits(0);
    sandbox.run(&["claim", "birch"]).exits(1).complains("already birch's");
    sandbox.run(&["claim", "nothing"]).exits(1).complains("not an address");
    sandbox.run(&["client", "add", "ACME"]).exits(1).complains("already a client acme");
    sandbox.run(&["client", "add", "two words"]).exits(2).complains("one word");
    let run = sandbox.run(&["claim", "postgres://me:hunter2@db"]).exits(1).complains("password");
    assert!(!run.stderr.contains("hunter2"));
    assert_eq!(sandbox.read(FILE), before);
}

#[test]
fn a_claim_keeps_comments_and_layout() {
    for body in [
        "clients:\n  - id: a # first\n    connections:\n      # ours\n      - at: s3://old\n",
        "clients:\n- id: a # first\n  connections: [{ at: \"s3://old\" }] # ours\n",
        "clients:\n  # ours\n  - id: a # first\n",
        "clients:\n  # ours\n  - id: a # first\n    connections: []\n",
        "clients:\n  # ours\n  - id: a # first\n    connections:\n    name: A\n",
    ] {
        for line_end in ["\n", "\r\n"] {
            let sandbox = Sandbox::new();
            sandbox.write(FILE, format!("version: 1\n{body}").replace('\n', line_end));
            sandbox.run(&["claim", "s3://new", "--client", "a"]).exits(0);
            sandbox.run(&["claim", "s3://public", "--shared"]).exits(0);
            sandbox.run(&["client", "add", "b"]).exits(0);
            let text = sandbox.read(FILE);
            assert!(text.contains("# first") && text.contains("# ours"), "{text}");
            assert_eq!(text.matches('\n').count(), text.matches(line_end).count());
            let listed = sandbox.run(&["client", "list"]).exits(0).prints("s3://new (PROD)").stdout;
            assert_eq!(listed.contains("s3://old"), body.contains("s3://old"));
        }
    }
}

#[test]
fn a_broken_file_asks_about_data_and_nothing_else() {
    for (body, fault) in [
        ("clients:\n  - id: a\n    folder: [/a]\n", "clients.yaml:4:"),
        ("clients:\n  - id: a\n    folders: [a]\n", "clients.yaml:4:"),
        (
            "clients:\n  - { id: a, connections: [at: s3://x] }\n  - { id: b, connections: [at: S3://X] }\n",
            "already given on line 3",
        ),
    ] {
        let sandbox = Sandbox::northstar();
        sandbox.write(FILE, format!("version: 1\n{body}"));
        sandbox.bash("psql -c 'table orders'").stops("ask", &[fault]);
        assert_eq!(sandbox.bash("ls").answer().0, "allow");
        sandbox.run(&["client", "list"]).exits(1).complains(fault);
    }
}

#[test]
fn a_policy_adds_connections_and_cannot_take_or_soften_one() {
    let sandbox = two_clients();
    sandbox.run(&["init", "--client", "Acme", "--domain", "urn:li:domain:acme"]).exits(0);
    let dev = ["db.acme.example", "db.birch.example", "dev.example"]
        .map(|host| json!({ "at": format!("postgres://{host}"), "env": "DEV" }));
    let policy = ".hedgerow/policy.yaml";
    sandbox.write(policy, format!("{}\nconnections: {}\n", sandbox.read(policy), json!(dev)));
    let drop = |host: &str| sandbox.bash(&format!("psql -h {host} shop -c 'drop table orders'"));
    drop("dev.example").is_silent();
    drop("db.acme.example").stops("deny", &["ZR-005"]);
    drop("db.birch.example").stops("deny", &["ZR-003"]);
}

#[test]
fn a_session_starts_with_our_connections_and_a_warning_for_the_user_alone() {
    let sandbox = two_clients();
    let start =
        json!({ "hook_event_name": "SessionStart", "session_id": "s", "cwd": sandbox.dir() });
    assert_eq!(sandbox.hook(start.to_string()).json().get("systemMessage"), None);
    sandbox.write(".env", "DATABASE_URL=postgres://me:hunter2@db.birch.example/x\n");
    let answer = sandbox.hook(start.to_string()).json();
    let context = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(context.contains("shop_dev (DEV)") && !context.contains("birch"), "{context}");
    let warning = answer["systemMessage"].as_str().unwrap();
    assert!(warning.contains("Birch's") && !warning.contains("hunter2"), "{warning}");
}

#[test]
fn a_cloud_proxy_is_not_a_local_database() {
    let (sandbox, drop) = (two_clients(), "psql -h 127.0.0.1 -p 15987 shop -c 'drop table orders'");
    sandbox.bash(drop).is_silent();
    sandbox
        .bash(&format!("cloud-sql-proxy p:eu:db --port 15987 & {drop}"))
        .stops("ask", &["hedgerow claim postgres://localhost:15987"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_change_is_judged_by_the_far_end_of_a_tunnel_that_a_person_opened() {
    let sandbox = two_clients();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let drop = format!("psql -h localhost -p {port} shop -c 'drop table orders'");
    sandbox.bash(&drop).is_silent();

    // A shell under ssh's name holds the port until its input ends.
    let ssh = sandbox.dir().join("ssh");
    std::os::unix::fs::symlink("/bin/sh", &ssh).unwrap();
    let args = ["-c", "read line", "-L", &format!("{port}:db.birch.example:5432"), "jump"];
    let mut tunnel = sandbox
        .program(ssh.to_str().unwrap(), &args)
        .stderr(std::os::fd::OwnedFd::from(listener))
        .spawn()
        .unwrap();
    let run = sandbox.bash(&drop);
    tunnel.wait().unwrap();
    run.stops("deny", &["ZR-003", "through jump"]);
}

#[test]
fn a_blank_file_lists_no_clients_and_can_be_added_to() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "# mine");
    sandbox.bash("psql -c 'table orders'").is_silent();
    sandbox.run(&["client", "add", "a"]).exits(0);
    assert!(sandbox.read(FILE).starts_with("# mine\n"));
}

#[test]
fn a_password_in_the_file_is_refused_and_not_shown() {
    let sandbox = Sandbox::new();
    sandbox
        .write(FILE, "version: 1\nshared:\n  connections:\n    - at: postgres://me:hunter2@db\n");
    let run = sandbox.run(&["client", "list"]).exits(1).complains("clients.yaml:4:");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn a_clients_folder_needs_no_policy_and_no_catalog() {
    let sandbox = two_clients();
    sandbox.run(&["doctor"]).prints("judged by connections and folders");
    sandbox.run(&["policy", "validate"]).exits(0).prints("clients.yaml is valid");
    assert_eq!(sandbox.run(&["status", "--json"]).exits(0).json()["warnings"], json!([]));
}
