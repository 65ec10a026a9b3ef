use crate::sandbox::Sandbox;

const NORTHSTAR: &str = "urn:li:domain:northstar-commerce";

#[test]
fn any_name_gives_a_valid_policy_in_enforce_mode() {
    for client in ["Acme", "no", "O'Neil: \"R&D\" #1 {domain} \\", "北星"] {
        let sandbox = Sandbox::new();
        let run = sandbox.run(&["init", "--client", client, "--domain", "urn:li:domain:a"]);
        run.exits(0).prints("catalog import");
        let status = sandbox.run(&["status", "--json"]).exits(0).json();
        assert_eq!(
            (&status["active_client"], &status["mode"]),
            (&client.into(), &"enforce".into())
        );
        assert!(sandbox.read(".hedgerow/policy.yaml").contains("\nunknown_reads: ask\n"));
    }
}

#[test]
fn a_new_workspace_stops_calls_unless_a_trial_is_asked_for() {
    for (mode, verdict) in
        [(&[][..], "deny"), (&["--mode", "enforce"], "deny"), (&["--mode", "audit"], "allow")]
    {
        let sandbox = Sandbox::new().with_catalog();
        let run = sandbox.run(&[&["init", "--client", "N", "--domain", NORTHSTAR], mode].concat());
        assert_eq!(run.exits(0).stdout.contains("audit"), verdict == "allow");
        sandbox.bash(crate::calls::BAD).stops(verdict, &[]);
        assert!(sandbox.read(".hedgerow/policy.yaml").contains("\nwrite_back: own\n"));
    }
}

#[test]
fn a_policy_is_never_overwritten_or_shadowed() {
    for path in [".hedgerow/policy.yaml", ".zence/policy.yaml"] {
        let sandbox = Sandbox::new();
        sandbox.write(path, "mine");
        sandbox.run(&["init", "--client", "A", "--domain", NORTHSTAR]).exits(1).complains(path);
        assert_eq!(sandbox.read(path), "mine");
    }
}

#[test]
fn the_domain_is_checked_and_the_catalog_s_are_offered() {
    let sandbox = Sandbox::new().with_catalog();
    let init = |more: &[&str]| sandbox.run(&[&["init", "--client", "Northstar"], more].concat());

    init(&["--domain", "urn:li:tag:PII"]).exits(2).complains("urn:li:domain:");
    init(&["--domain", "urn:li:domain:nortstar"]).exits(1).complains(NORTHSTAR);
    assert!(!sandbox.dir().join(".hedgerow").exists());
    let linked = init(&["--json"]).exits(0).json();
    assert_eq!(linked["active_domain"], NORTHSTAR);
    assert_eq!(linked["domain_checked"], true);

    sandbox.write("../other/README", "");
    let unchecked =
        init(&["--domain", "urn:li:domain:x", "--no-check", "-C", "../other", "--json"]);
    assert_eq!(unchecked.exits(0).json()["domain_checked"], false);
}

#[test]
fn a_catalog_that_cannot_be_read_is_said_to_be_unchecked() {
    let sandbox = Sandbox::new();
    sandbox.write(".hedgerow/project.yaml", "catalog: [gone.json]");
    let run = sandbox.run(&["init", "--client", "A", "--domain", NORTHSTAR]);
    run.exits(0).complains("not checked").complains("gone.json");
}
