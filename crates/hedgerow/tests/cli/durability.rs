//! Commands that are killed, or that run out of room. What they store is as it was or as they
//! would have left it, wherever they stopped, and the next run finishes the work.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::calls::BAD;
use crate::install::CLAUDE;
use crate::pty::Terminal;
use crate::sandbox::{Run, Sandbox};
use crate::server::Server;

/// How many times a command is killed, each time later than the last.
const KILLS: u32 = 8;
/// In blocks of 512 bytes. SQLite needs 64 before it writes any row.
const ROOM: [u32; 10] = [0, 1, 3, 9, 64, 90, 130, 200, 300, 450];
const MEND: [&str; 5] =
    ["mend", "--target", "missing-domain@loose", "--domain-value", "urn:li:domain:a"];

struct Job<'a> {
    prepare: &'a dyn Fn() -> Sandbox,
    args: &'a [&'a str],
    /// What is stored, as the user would see it.
    observe: fn(&Sandbox) -> Value,
}

impl Job<'_> {
    fn survives(&self) {
        let reference = (self.prepare)();
        let before = (self.observe)(&reference);
        let started = Instant::now();
        self.finish(&reference, reference.command(self.args));
        let (lasts, after) = (started.elapsed(), (self.observe)(&reference));
        assert_ne!(before, after);
        let states = [before, after];

        self.interrupt(&states, 0..KILLS, |sandbox, step| {
            self.kill(sandbox, lasts * (step + 1) / KILLS);
        });
        self.interrupt(&states, ROOM, |sandbox, blocks| {
            let (succeeded, said) = self.finish(sandbox, limited(sandbox, self.args, blocks));
            let is_done = (self.observe)(sandbox) == states[1];
            let has_cause = ["too large", "full"].iter().any(|cause| said.contains(cause));
            let claims_it = succeeded && !said.contains("not recorded");
            assert!(if claims_it { is_done } else { has_cause }, "{blocks} blocks: {said}");
        });
    }

    /// Each attempt meets what the last one left.
    fn interrupt(
        &self,
        [before, after]: &[Value; 2],
        points: impl IntoIterator<Item = u32>,
        attempt: impl Fn(&Sandbox, u32),
    ) {
        let sandbox = (self.prepare)();
        for point in points {
            attempt(&sandbox, point);
            let now = (self.observe)(&sandbox);
            if now == *after {
                return;
            }
            assert_eq!(now, *before, "{:?} at {point}", self.args);
        }
        let (succeeded, said) = self.finish(&sandbox, sandbox.command(self.args));
        assert!(succeeded, "{said}");
        assert_eq!((self.observe)(&sandbox), *after);
        assert!(!holds_draft(sandbox.dir().parent().unwrap()));
    }

    fn needs_person(&self) -> bool {
        ["mend", "undo"].contains(&self.args[0])
    }

    /// Whether it succeeded, and all that it said.
    fn finish(&self, sandbox: &Sandbox, mut command: Command) -> (bool, String) {
        if self.needs_person() {
            let (status, screen) = Terminal::start(command, "", None).agree_if_asked().ends();
            return (status == Some(0), screen);
        }
        let run = Run::of(&mut command, payload(sandbox));
        (run.status == 0, run.stdout + &run.stderr)
    }

    fn kill(&self, sandbox: &Sandbox, after: Duration) {
        let mut command = sandbox.command(self.args);
        if self.needs_person() {
            let terminal = Terminal::start(command, "", None).agree_if_asked();
            // Most of its time comes before the question, and its writes come after.
            std::thread::sleep(after / 4);
            return terminal.kill();
        }
        let mut child = command.spawn().unwrap();
        // Only the hook reads it.
        child.stdin.take().unwrap().write_all(payload(sandbox).as_bytes()).ok();
        std::thread::sleep(after);
        child.kill().unwrap();
        child.wait().unwrap();
    }
}

fn payload(sandbox: &Sandbox) -> String {
    sandbox.bash_payload(BAD).to_string()
}

/// The command, unable to make any file longer than this.
fn limited(sandbox: &Sandbox, args: &[&str], blocks: u32) -> Command {
    let script = format!("ulimit -f {blocks} && exec \"$@\"");
    let shell = ["-c", &script, "sh", env!("CARGO_BIN_EXE_hedgerow")];
    sandbox.program("/bin/sh", &[&shell, args].concat())
}

fn holds_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap().to_string_lossy();
    name.contains("draft")
        || name.contains("unfinished")
        || fs::read_dir(path).into_iter().flatten().any(|it| holds_draft(&it.unwrap().path()))
}

fn text_of(sandbox: &Sandbox, path: &str) -> Value {
    json!(fs::read_to_string(sandbox.dir().join(path)).ok())
}

fn with_tables(names: &[&str]) -> Sandbox {
    let record = |urn: &str, aspect| json!({ "entityUrn": urn, "aspectName": aspect, "aspect": { "json": { "name": "a" } } });
    let table = |name| format!("urn:li:dataset:(urn:li:dataPlatform:snowflake,{name},DEV)");
    let mut records = vec![record("urn:li:domain:a", "domainProperties")];
    records.extend(names.iter().map(|name| record(&table(name), "datasetProperties")));
    let sandbox = Sandbox::northstar();
    sandbox.write("tables.json", json!(records).to_string());
    sandbox
}

fn imported() -> Sandbox {
    let sandbox = with_tables(&["loose.x.a"]);
    sandbox.run(&["catalog", "import", "tables.json"]).exits(0);
    sandbox
}

fn rows(sandbox: &Sandbox) -> Value {
    json!(sandbox.decisions().len())
}

#[test]
fn import() {
    let sources = |sandbox: &Sandbox| {
        let listed = sandbox.run(&["catalog", "list", "--json"]).exits(0).stdout;
        json!(listed.lines().filter(|it| it.contains("\"datasets\"")).collect::<Vec<_>>())
    };
    let again = || {
        let sandbox = imported();
        sandbox.write("tables.json", with_tables(&["b.x.a", "b.x.b"]).read("tables.json"));
        sandbox
    };
    let args = &["catalog", "import", "tables.json"];
    Job { prepare: &|| with_tables(&["loose.x.a"]), args, observe: sources }.survives();
    Job { prepare: &again, args, observe: sources }.survives();
}

#[test]
fn init_install_and_uninstall() {
    let args = &["init", "--client", "A", "--domain", "urn:li:domain:a"];
    Job { prepare: &Sandbox::new, args, observe: |it| text_of(it, ".hedgerow/policy.yaml") }
        .survives();

    let theirs = || {
        let sandbox = Sandbox::new();
        sandbox.write(CLAUDE, json!({ "note": "x".repeat(2000) }).to_string());
        sandbox
    };
    let installed = || {
        let sandbox = theirs();
        sandbox.run(&["install", "claude-code"]).exits(0);
        sandbox
    };
    let observe = |it: &Sandbox| text_of(it, CLAUDE);
    Job { prepare: &theirs, args: &["install", "claude-code"], observe }.survives();
    Job { prepare: &installed, args: &["uninstall", "claude-code"], observe }.survives();
}

#[test]
fn the_hook_and_prune() {
    let recorded = || {
        let sandbox = Sandbox::northstar();
        (0..2).for_each(|_| drop(sandbox.bash(BAD)));
        sandbox
    };
    Job { prepare: &Sandbox::northstar, args: &["hook", "claude-code"], observe: rows }.survives();
    let args = &["audit", "prune", "--before", "9000-01-01"];
    Job { prepare: &recorded, args, observe: rows }.survives();
}

#[test]
fn the_hook_still_stops_a_call_when_nothing_can_be_written() {
    let sandbox = Sandbox::northstar().with_catalog();
    let run = Run::of(&mut limited(&sandbox, &["hook", "claude-code"], 0), payload(&sandbox));
    assert_ne!(run.exits(0).prints("not recorded").answer().0, "allow");
}

#[test]
fn mend_and_undo() {
    let observe = |sandbox: &Sandbox| {
        let shown = sandbox.run(&["catalog", "show", "loose.x.a"]).exits(0).stdout;
        json!(shown.contains("urn:li:domain:a"))
    };
    Job { prepare: &imported, args: &MEND, observe }.survives();

    let scan = imported().run(&["scan", "--kind", "missing-domain", "--json"]).json();
    let mended = || {
        let sandbox = imported();
        sandbox.at_keyboard(&MEND).answer("y\n").exits(0);
        sandbox
    };
    let args = &["undo", scan["findings"][0]["id"].as_str().unwrap()];
    Job { prepare: &mended, args, observe }.survives();
}

#[test]
#[ignore = "needs the stand-in"]
fn contract_standin_record_sync_and_finalize() {
    let server = Server::standin();
    let connected = || Sandbox::northstar().connected(&server);
    let records = |sandbox: &Sandbox| {
        let bytes = fs::read(sandbox.dir().join(".hedgerow/fixture.json")).ok();
        json!(bytes.map(|it| serde_json::from_slice::<Vec<Value>>(&it).unwrap().len()))
    };
    Job { prepare: &connected, args: &["catalog", "record"], observe: records }.survives();

    let mirrored = |sandbox: &Sandbox| {
        let caches = fs::read_dir(sandbox.state().join("cache")).into_iter().flatten();
        let mirror = caches.map(|it| it.unwrap().path().join("mirror.db")).find(|it| it.exists());
        json!(mirror.map(|it| hedgerow_catalog::Store::is_filled(it).unwrap()))
    };
    Job { prepare: &connected, args: &["catalog", "sync"], observe: mirrored }.survives();

    let stopped = || {
        let sandbox = connected();
        sandbox.bash(BAD);
        sandbox
    };
    // Until the server is seen to hold the session, it stays in the trail for the next run.
    let written = |sandbox: &Sandbox| {
        let receipts = fs::read_dir(sandbox.state().join("written")).into_iter().flatten();
        let receipts = receipts.map(|it| it.unwrap().path()).filter(|it| !holds_draft(it));
        let events = |path| {
            serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["events"].take()
        };
        json!([rows(sandbox), receipts.map(events).collect::<Vec<_>>()])
    };
    Job { prepare: &stopped, args: &["finalize"], observe: written }.survives();
}
