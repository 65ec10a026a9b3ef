use crate::sandbox::{Sandbox, example};

#[test]
fn the_example_policies_are_valid() {
    let sandbox = Sandbox::northstar();
    sandbox.run(&["policy", "validate"]).exits(0).prints("is valid");
    let other = example("bluepeak/.hedgerow/policy.yaml");
    assert_eq!(sandbox.run(&["policy", "validate", &other, "--json"]).json()["valid"], true);
}

#[test]
fn a_fault_is_shown_on_its_line_with_help() {
    let sandbox = Sandbox::new();
    let start = "policy_version: \"1.0.0\"\r\nworkspace_id: w\r\nactive_client: A\r\n";
    sandbox.write(".hedgerow/policy.yaml", format!("{start}mode: enforse\r\n"));
    for args in [&["policy", "validate"][..], &["status"]] {
        let run = sandbox.run(args).exits(1).complains("policy.yaml:4:7: ");
        run.complains("  4 | mode: enforse\n    |       ^\nhelp: ").complains("enforce");
    }
    let report = sandbox.run(&["policy", "validate", "--json"]).exits(1).json();
    assert_eq!((&report["valid"], &report["error"]["line"]), (&false.into(), &4.into()));
    sandbox
        .run(&["policy", "validate", "gone.yaml"])
        .exits(1)
        .complains("gone.yaml: cannot be read");
}

#[test]
fn the_schema_needs_no_workspace() {
    let schema = Sandbox::new().run(&["policy", "schema"]).exits(0).json();
    assert!(schema["properties"]["allowed_domains"].is_object());
}
