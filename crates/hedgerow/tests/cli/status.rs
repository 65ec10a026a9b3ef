use crate::sandbox::{Run, Sandbox, example};

#[test]
fn the_folder_may_be_given_before_or_after_the_command() {
    let (sandbox, bluepeak) = (Sandbox::new(), example("bluepeak/sql"));
    sandbox.run(&["status"]).exits(1).complains("hedgerow init");
    for args in [["-C", &bluepeak, "status"], ["status", "-C", &bluepeak]] {
        sandbox.run(&args).exits(0).prints("BluePeak").prints("Catalog local");
    }
}

#[test]
fn it_says_which_catalog_applies_or_how_to_connect_one() {
    let sandbox = Sandbox::northstar();
    sandbox.run(&["status"]).exits(0).prints("Catalog none").prints("hedgerow catalog import");
    assert!(!sandbox.state().exists());

    let sandbox = sandbox.with_catalog();
    let status = sandbox.run(&["status", "--json"]).exits(0).json();
    assert_eq!((&status["provider"], &status["catalog_ready"]), (&"local".into(), &true.into()));

    sandbox.write(".hedgerow/project.yaml", "version: 1\ncatalogs: []");
    let status = sandbox.run(&["status", "--json"]).prints("project.yaml:2:1").json();
    assert_eq!(status["catalog_ready"], false);
}

#[test]
fn colour_is_used_only_when_wanted() {
    let sandbox = Sandbox::northstar();
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Run::of(sandbox.command(&["status"]).envs(variables), "").stdout.contains('\u{1b}')
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(!is_coloured(&[]));
}
