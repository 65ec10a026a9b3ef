//! A day's calls on two whole home folders, through the hook.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::corpus::Case;
use crate::sandbox::{Run, Sandbox};

/// Where and after what a call is made.
#[derive(Deserialize)]
struct Scene {
    project: String,
    cwd: Option<String>,

    #[serde(default)]
    before: Vec<Value>,
}

struct Laptop {
    sandbox: Sandbox,
    home: PathBuf,
}

impl Laptop {
    /// Each file follows a line `-- PATH --`, and `-- PATH -> TARGET --` is a link.
    fn unpack(archive: &str) -> Self {
        let sandbox = Sandbox::new();
        let home = sandbox.dir().with_file_name("home");
        let state = home.join(".local/share/hedgerow");
        let sandbox = sandbox.with_env("HEDGEROW_HOME", state.to_str().unwrap());
        let (archive, mut files) = (archive.replace("{home}", home.to_str().unwrap()), Vec::new());
        for line in archive.lines() {
            match line.strip_prefix("-- ").and_then(|it| it.strip_suffix(" --")) {
                Some(name) => files.push((name, String::new())),
                None => {
                    files.last_mut().into_iter().for_each(|(_, text)| text.extend([line, "\n"]))
                }
            }
        }
        for (name, text) in files {
            match name.split_once(" -> ") {
                Some((name, target)) => {
                    fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
                    std::os::unix::fs::symlink(target, home.join(name)).unwrap();
                }
                None => sandbox.write(home.join(name), text),
            }
        }
        Self { sandbox, home }
    }

    fn send(&self, case: &Case, scene: &Scene, mut payload: Value) -> Run {
        payload["cwd"] = json!(self.home.join(scene.cwd.as_ref().unwrap_or(&scene.project)));
        let mut hook = self.sandbox.command(&["hook", "claude-code"]);
        hook.env("CLAUDE_PROJECT_DIR", self.home.join(&scene.project)).envs(&case.env);
        Run::of(&mut hook, payload.to_string()).exits(0)
    }

    fn answer(&self, case: &Case, scene: &Scene) -> Run {
        let last = json!({ "tool_name": case.tool_name, "tool_input": case.tool_input });
        let runs = scene.before.iter().chain([&last]).enumerate().map(|(number, call)| {
            let mut payload = call.clone();
            payload["session_id"] = json!(case.id);
            payload["tool_use_id"] = json!(format!("{}-{number}", case.id));
            payload["hook_event_name"] = json!("PreToolUse");
            let run = self.send(case, scene, payload.clone());
            if number < scene.before.len() && run.answer().0 != "deny" {
                payload["hook_event_name"] = json!("PostToolUse");
                payload["tool_response"] = json!({});
                self.send(case, scene, payload);
            }
            run
        });
        Vec::from_iter(runs).pop().unwrap()
    }

    fn judge(&self, cases: &str) {
        let faults = self.faults(cases);
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    fn faults(&self, cases: &str) -> Vec<String> {
        let mut faults = Vec::new();
        for line in cases.replace("{home}", self.home.to_str().unwrap()).lines() {
            let (case, scene): (Case, Scene) =
                (serde_json::from_str(line).unwrap(), serde_json::from_str(line).unwrap());
            let paths = case.files.keys().map(|name| self.home.join(name));
            let earlier = Vec::from_iter(paths.map(|path| (fs::read(&path).ok(), path)));
            case.files
                .iter()
                .for_each(|(name, text)| self.sandbox.write(self.home.join(name), text));
            let run = self.answer(&case, &scene);
            assert!(!run.stdout.contains("fake-planted-secret"), "{}", run.stdout);
            faults.extend(case.fault(&run));
            for (bytes, path) in earlier {
                bytes.map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it)).unwrap();
            }
        }
        faults
    }
}

fn holds(path: &Path, text: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|it| holds(&it.unwrap().path(), text)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
    }
}

#[test]
fn a_consultant_with_a_catalog_and_colliding_names() {
    let laptop = Laptop::unpack(include_str!("../laptops/consultant.txtar"));
    laptop.sandbox.run(&["catalog", "import", "../home/catalog.json"]).exits(0);
    laptop.judge(include_str!("../laptops/consultant.jsonl"));
}

#[test]
fn an_agency_with_no_policy_and_no_catalog() {
    let laptop = Laptop::unpack(include_str!("../laptops/agency.txtar"));
    laptop.judge(include_str!("../laptops/agency.jsonl"));
    let state = laptop.home.join(".local/share/hedgerow");
    assert!(holds(&state, "service `gorse`") && !holds(&state, "fake-planted-secret"));

    let run = |args: &[&str]| {
        laptop.sandbox.run(&[&["-C", "../home/work/fern/shop"], args].concat()).exits(0)
    };
    let replay = run(&["replay", "--json"]).json();
    assert!(replay["replayed"].as_u64() > Some(30), "{replay}");
    assert_eq!(replay["changes"], json!([]));

    run(&["report", "--for-client", "--out", "report.html"]);
    let report = laptop.sandbox.read("report.html").to_lowercase();
    for name in ["gorse", "holly", "unknown.example"] {
        assert!(!report.contains(name), "{name}");
    }
}

#[test]
fn applications_with_migrations_tests_and_pipelines() {
    let laptop = Laptop::unpack(include_str!("../laptops/applications.txtar"));
    laptop.judge(include_str!("../laptops/applications.jsonl"));
    assert!(!holds(&laptop.home.join(".local/share/hedgerow"), "fake-planted-secret"));
}

#[test]
fn setup_alone_guards_the_consultant() {
    let laptop = Laptop::unpack(include_str!("../laptops/consultant.txtar"));
    fs::remove_file(laptop.home.join(".local/share/hedgerow/clients.yaml")).unwrap();
    laptop.sandbox.run(&["catalog", "import", "../home/catalog.json"]).exits(0);
    let run = laptop.sandbox.run(&["setup", "../home/clients", "--yes", "--json"]).exits(0);
    assert_eq!(run.json()["example"]["verdict"], "deny");
    assert!(
        !run.stdout.contains("fake-password")
            && !holds(&laptop.home.join(".local/share"), "fake-password")
    );
    // No file says that a scratch server is the user's own, or whose an API or an MCP server's connection is.
    let unknowable =
        ["public-data-07", "public-data-08", "tunnels-and-remote-20", "mcp-connections-14"];
    let mut faults = laptop.faults(include_str!("../laptops/consultant.jsonl"));
    faults.retain(|fault| !unknowable.iter().any(|id| fault.contains(id)));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
