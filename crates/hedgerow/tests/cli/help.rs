use crate::sandbox::Sandbox;

#[test]
fn every_command_has_examples_and_fits_the_screen() {
    let sandbox = Sandbox::new();
    let (mut waiting, mut seen) = (vec![String::new()], Vec::new());
    while let Some(command) = waiting.pop() {
        let args: Vec<&str> = command.split_whitespace().chain(["--help"]).collect();
        let help = sandbox.run(&args).exits(0).prints("Examples:").stdout;
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        waiting.extend(names.map(|name| format!("{command} {name}")));
        seen.push(command);
    }
    assert!(seen.contains(&" audit prune".to_owned()), "{seen:?}");
}

#[test]
fn version_completions_and_usage_errors() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--version"]).exits(0).prints(env!("CARGO_PKG_VERSION"));
    sandbox.run(&["completions", "bash"]).exits(0).prints("--older-than");
    sandbox.run(&["stauts"]).exits(2).complains("status");
    sandbox.run(&["status", "-C", "missing"]).exits(1).complains("missing is not a folder");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(&["extract"]).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
