//! A scratch machine for the binary: its own home and state, and an empty environment.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A file under the repository's `examples/`.
pub(crate) fn example(path: &str) -> String {
    format!("{}/../../examples/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn piped(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped())
}

impl Sandbox {
    /// An empty working folder, with `../home` and `../state` beside it.
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["work", "home"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { _folder: folder, root, variables: Vec::new() }
    }

    /// The working folder is Northstar's workspace, with no catalog.
    pub(crate) fn northstar() -> Self {
        let sandbox = Self::new();
        let policy = fs::read(example("northstar/.hedgerow/policy.yaml")).unwrap();
        sandbox.write(".hedgerow/policy.yaml", policy);
        sandbox
    }

    /// Imports the example catalog.
    pub(crate) fn with_catalog(self) -> Self {
        self.run(&["catalog", "import", &example("catalog.json")]).exits(0);
        self
    }

    /// Sets a variable for every later command.
    pub(crate) fn with_env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn variable(&self, name: &str) -> &str {
        &self.variables.iter().rfind(|(set, _)| set == name).unwrap().1
    }

    /// The working folder.
    pub(crate) fn dir(&self) -> PathBuf {
        self.root.join("work")
    }

    /// `$HEDGEROW_HOME`, which does not exist until something is stored.
    pub(crate) fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    /// Writes a file, relative to the working folder, and makes the folders above it.
    pub(crate) fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.dir().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir().join(path)).unwrap()
    }

    /// To set variables or the folder, adjust this and give it to [`Run::of`].
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        // `.ci/release` names the optimised build.
        let other = std::env::var("HEDGEROW_BINARY");
        self.program(other.as_deref().unwrap_or(env!("CARGO_BIN_EXE_hedgerow")), args)
    }

    pub(crate) fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.dir()).env_clear();
        command.env("HOME", self.root.join("home")).env("HEDGEROW_HOME", self.state());
        command.env("TZ", "UTC").envs(self.variables.iter().cloned());
        piped(&mut command);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Run {
        self.run_with_stdin(args, "")
    }

    pub(crate) fn run_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        Run::of(&mut self.command(args), stdin)
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().expect("the command was ended by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let mut child = command.spawn().unwrap();
        let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.as_ref());
        let output = std::thread::scope(|scope| {
            // A command may exit without reading its input.
            scope.spawn(move || pipe.write_all(bytes).ok());
            child.wait_with_output().unwrap()
        });
        output.into()
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        self
    }

    /// Asserts that stdout has `text`, wherever its lines were wrapped.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        let unwrapped = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unwrapped.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Asserts that stderr has `text`.
    #[track_caller]
    pub(crate) fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }
}
