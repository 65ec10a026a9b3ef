//! The docs show only what a real run gives. `UPDATE_DOCS=1` rewrites them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::Sandbox;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[track_caller]
fn assert_current(path: &Path, wanted: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, wanted).unwrap();
    }
    let found = fs::read_to_string(path).unwrap();
    let difference = found.lines().zip(wanted.lines()).find(|(found, wanted)| found != wanted);
    assert!(
        found == wanted,
        "{} has drifted; rerun with UPDATE_DOCS=1\n{difference:#?}",
        path.display()
    );
}

#[test]
fn the_json_schema_is_generated_from_the_types() {
    let schema = Sandbox::new().run(&["policy", "schema"]).exits(0).stdout;
    assert_current(&repository().join("schema/policy.schema.json"), &schema);
    let schema = Sandbox::new().run(&["client", "schema"]).exits(0).stdout;
    assert_current(&repository().join("schema/clients.schema.json"), &schema);
}

#[cfg(unix)]
#[test]
fn every_transcript_and_generated_table_is_current() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    for path in pages.chain([repository().join("README.md")]) {
        assert_current(&path, &regenerate(&fs::read_to_string(&path).unwrap()));
    }
}

/// A page's commands run in order, in one scratch copy of the examples.
fn regenerate(page: &str) -> String {
    let sandbox = Sandbox::new();
    let copied =
        Command::new("cp").arg("-R").arg(repository().join("examples")).arg(sandbox.dir()).status();
    assert!(copied.unwrap().success());
    let (mut lines, mut fresh) = (page.lines(), String::new());
    while let Some(line) = lines.next() {
        fresh += &format!("{line}\n");
        if line == "```console" {
            let block = lines.by_ref().take_while(|line| *line != "```");
            for command in block.filter_map(|line| line.strip_prefix("$ ")) {
                fresh += &format!("$ {command}\n{}", transcript(&sandbox, command));
            }
            fresh += "```\n";
        } else if let Some(name) = line.strip_prefix("<!-- generated: ") {
            lines.by_ref().find(|line| *line == "<!-- end -->").unwrap();
            fresh += &format!("{}<!-- end -->\n", generated(name.trim_end_matches(" -->")));
        }
    }
    fresh
}

fn transcript(sandbox: &Sandbox, command: &str) -> String {
    let binary = sandbox.command(&[]);
    let programs = Path::new(binary.get_program()).parent().unwrap();
    let output = Command::new("/bin/sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(sandbox.dir())
        .env_clear()
        .envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env("PATH", format!("{}:/usr/bin:/bin", programs.display()))
        .output()
        .unwrap();
    let home = sandbox.dir().with_file_name("home");
    String::from_utf8(output.stdout)
        .unwrap()
        .replace(&format!("{}/", sandbox.dir().display()), "")
        .replace(home.to_str().unwrap(), "~")
}

fn generated(name: &str) -> String {
    match name {
        "fields" => table(["Field", "Type", "Meaning"], hedgerow_policy::field_reference()),
        "clients" => table(["Programs", "What they do"], hedgerow_extract::client_reference()),
        "detectors" => table(
            ["Kind", "Finds", "Points"],
            hedgerow_steward::Kind::ALL
                .iter()
                .map(|kind| {
                    let detector = kind.detector();
                    [detector.name.into(), detector.finds.into(), detector.points.to_string()]
                })
                .collect(),
        ),
        "frameworks" => table(
            ["Programs", "Where it looks, in order", "Destroys"],
            hedgerow_extract::framework_reference(),
        ),
        "programs" => table(["Programs", "What they do"], hedgerow_extract::program_reference()),
        "languages" => table(["Extensions", "After `#!`"], hedgerow_extract::language_reference()),
        other => panic!("nothing generates `{other}`"),
    }
}

/// The first column is set as code.
fn table<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>) -> String {
    let mut text = format!("| {} |\n{}|\n", headings.join(" | "), "|---".repeat(N));
    for mut row in rows {
        row[0] = format!("`{}`", row[0]);
        text += &format!("| {} |\n", row.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
    text
}
