use crate::sandbox::{Run, Sandbox};

#[test]
fn the_demo_judges_for_real_and_leaves_the_users_state_alone() {
    let sandbox = Sandbox::new();
    let mut demo = sandbox.command(&["demo", "--json"]);
    let report = Run::of(demo.env("DATAHUB_GMS_URL", "http://127.0.0.1:9"), "").exits(0).json();
    let calls = report["calls"].as_array().unwrap();
    let rules: Vec<_> = calls.iter().map(|call| call["rule_id"].as_str().unwrap()).collect();
    assert_eq!(rules, ["ZR-001", "ZR-009", "ZR-008", "ZR-006", "ZR-009", "ZR-001"]);
    let first = report["after_setup"].as_array().unwrap().iter().map(|it| &it["verdict"]);
    assert_eq!(Vec::from_iter(first), ["allow", "deny", "deny"]);
    assert_eq!(report["setup"]["clients"].as_array().unwrap().len(), 3);
    sandbox.run(&["demo"]).exits(0).prints("email, phone, postcode").prints("Rank:");
    assert!(!report["scan"]["findings"].as_array().unwrap().is_empty());
    assert!(!sandbox.state().exists());
    assert_eq!(std::fs::read_dir(sandbox.dir().join("../home")).unwrap().count(), 0);
}
