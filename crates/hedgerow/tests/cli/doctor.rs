use crate::sandbox::{Run, Sandbox, example};

/// Each check that is not ok, as `status name`. Every one must say how to mend it.
fn complaints(run: Run) -> Vec<String> {
    let report = run.json();
    assert_eq!(run.status == 0, report["ok"] == true);
    let unwell =
        report["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "ok");
    let describe = |check: &serde_json::Value| {
        assert!(!check["fix"].as_str().unwrap().is_empty(), "{check}");
        format!("{} {}", check["status"].as_str().unwrap(), check["name"].as_str().unwrap())
    };
    unwell.map(describe).collect()
}

/// With a hook installed, so that only the fault under test is left.
fn examine(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&["install", "claude-code"]).exits(0);
    complaints(sandbox.run(&["doctor", "--json"]))
}

fn misspell_everything(sandbox: &Sandbox) {
    let policy = sandbox.read(".hedgerow/policy.yaml");
    let names = ["shared-reference", "Confidential", "PersonalData", "northstar_revenue"];
    sandbox.write(
        ".hedgerow/policy.yaml",
        names.iter().fold(policy, |text, name| text.replace(name, "typo")),
    );
}

const ALL_MISSING: [&str; 4] = ["fail domains", "fail tags", "fail terms", "fail critical"];

#[test]
fn each_missing_part_is_named() {
    assert_eq!(examine(&Sandbox::new()), ["fail workspace", "fail catalog"]);
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.run(&["doctor"]).exits(0).prints("nothing is pending");
    assert!(examine(&sandbox).is_empty());
    misspell_everything(&sandbox);
    assert_eq!(examine(&sandbox), ALL_MISSING);
    sandbox.write(".hedgerow/policy.yaml", "mdoe: audit");
    sandbox.run(&["doctor"]).exits(1).prints("policy.yaml:1:1");
}

#[test]
fn a_new_workspace_is_well() {
    let sandbox = Sandbox::new().with_catalog();
    sandbox
        .run(&["init", "--client", "N", "--domain", "urn:li:domain:northstar-commerce"])
        .exits(0);
    assert_eq!(examine(&sandbox), [""; 0]);
}

#[test]
fn what_init_writes_is_well_with_a_catalog_that_comes_later() {
    let sandbox = Sandbox::new();
    let domain = "urn:li:domain:northstar-commerce";
    sandbox.run(&["init", "--client", "N", "--domain", domain, "--no-check"]).exits(0);
    assert_eq!(examine(&sandbox.with_catalog()), [""; 0]);
}

/// It cannot say what a token may do.
const OF_THE_STANDIN: [&str; 2] = ["warn version", "warn privileges"];

fn finds_what_matches_nothing(sandbox: &Sandbox) {
    let policy = sandbox.read(".hedgerow/policy.yaml");
    let rule = |test| format!("rules: [{{ id: A, decision: ask, when: {{ {test} }} }}]");
    for (addition, wanted) in [
        (
            r"environments: [{ match: 'northstr_prod\.raw\..*', env: DEV }]".into(),
            &["warn patterns"][..],
        ),
        (r"environments: [{ match: 'NORTHSTAR_prod\.raw\..*', env: DEV }]".into(), &[]),
        (rule("asset.name: { matches: 'finance.*' }"), &["warn patterns"]),
        (rule("asset.name: { matches: '.*finance.*' }"), &[]),
        (rule("action.tool_name: { in: [Bsah, Write] }"), &["warn policy"]),
        (rule("action.tool_name: { in: [bash, mcp__db__query] }"), &[]),
    ] {
        sandbox.write(".hedgerow/policy.yaml", format!("{policy}\n{addition}\n"));
        let mut found = examine(sandbox);
        found.retain(|complaint| !OF_THE_STANDIN.contains(&complaint.as_str()));
        assert_eq!(found, wanted, "{addition}");
    }
}

#[test]
fn a_pattern_or_a_tool_that_matches_nothing_is_pointed_out() {
    finds_what_matches_nothing(&Sandbox::northstar().with_catalog());
}

#[test]
fn a_catalog_of_one_client_and_one_environment_is_pointed_out() {
    let sandbox = Sandbox::northstar();
    let catalog =
        std::fs::read_to_string(example("catalog.json")).unwrap().replace(",DEV)", ",PROD)");
    let merge = |text: String, id| text.replace(id, "northstar-commerce");
    sandbox.write(
        "flat.json",
        ["bluepeak-health", "kestrel-freight"].into_iter().fold(catalog, merge),
    );
    sandbox.run(&["catalog", "import", "flat.json"]).exits(0);
    assert_eq!(examine(&sandbox), ["warn visibility", "warn environments"]);
}

mod contract {
    use super::*;
    use crate::server::Server;

    #[test]
    #[ignore = "needs a DataHub server"]
    fn the_policy_is_checked_against_the_server() {
        let server = Server::from_env();
        let sandbox = Sandbox::northstar().connected(&server);
        assert!(
            examine(&sandbox).iter().all(|complaint| OF_THE_STANDIN.contains(&complaint.as_str()))
        );
        misspell_everything(&sandbox);
        assert!(examine(&sandbox).ends_with(&ALL_MISSING.map(String::from)));
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn standin_patterns_are_checked_or_said_not_to_be() {
        let server = Server::standin();
        let sandbox = Sandbox::northstar().connected(&server);
        finds_what_matches_nothing(&sandbox);
        server.put((0..500).flat_map(|n| crate::server::in_domain(&format!("a.b.t{n}"), "a")));
        let policy = sandbox.read(".hedgerow/policy.yaml");
        sandbox
            .write(".hedgerow/policy.yaml", policy + "environments: [{ match: '.*x7', env: DEV }]");
        sandbox.run(&["doctor"]).prints("could not be checked");
    }

    #[test]
    #[ignore = "needs a DataHub server"]
    fn standin_faults_and_bad_tokens_are_told_apart() {
        let server = Server::standin();
        let wrong = ["not", "this", "one"].join("-");
        for (token, said) in [("", "absent"), (wrong.as_str(), "present")] {
            let sandbox =
                Sandbox::northstar().connected(&server).with_env("DATAHUB_GMS_TOKEN", token);
            let run =
                sandbox.run(&["doctor"]).exits(1).prints(&format!("{said}, and not accepted"));
            assert!(!run.stdout.contains(&wrong));
        }
        let sandbox = Sandbox::northstar()
            .connected(&server)
            .with_env("DATAHUB_GMS_URL", &crate::roles::Role::Editor.on(&server));
        sandbox.run(&["doctor"]).exits(0);
        server.assert_no_warnings();
        server.fault(
            serde_json::json!({ "kind": "status", "code": 403, "match": "dataset/batchGet" }),
        );
        assert_eq!(examine(&sandbox), ["fail visibility"]);
        for (fault, wanted) in [
            (serde_json::json!({ "kind": "graphql_error", "field": "lineage" }), "fail lineage"),
            (serde_json::json!({ "kind": "status", "code": 401 }), "fail token"),
            (serde_json::json!({ "kind": "reset" }), "fail server"),
        ] {
            server.clear_faults();
            server.fault(fault);
            assert_eq!(examine(&sandbox), [wanted]);
        }
    }
}
