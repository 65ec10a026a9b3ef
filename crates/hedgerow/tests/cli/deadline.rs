//! The shipped deadline, on a clock that the test moves.

use std::io::{Cursor, Read};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hedgerow_hook::Hook;
use hedgerow_hosts::Installable;
use hedgerow_model::time::Clock;
use hedgerow_workspace::{Home, Settings};
use serde_json::{Value, json};

use crate::calls::BAD;
use crate::sandbox::{Run, Sandbox};

#[derive(Clone, Default)]
struct Time {
    milliseconds: Arc<AtomicU64>,
    readings: Arc<AtomicU64>,
}

impl Time {
    fn set(&self, milliseconds: u64) -> &Self {
        self.milliseconds.store(milliseconds, Ordering::SeqCst);
        self
    }

    fn clock(&self) -> Clock {
        let time = self.clone();
        Clock::reading(move || {
            time.readings.fetch_add(1, Ordering::SeqCst);
            Duration::from_millis(time.milliseconds.load(Ordering::SeqCst))
        })
    }
}

impl Sandbox {
    /// The hook with its clock stopped, for work whose length is not what is tested.
    pub(crate) fn unhurried(&self, host: &str, payload: &Value) -> Run {
        self.hook_at(&Time::default(), host, Cursor::new(payload.to_string()))
    }

    pub(crate) fn unhurried_in(&self, dir: PathBuf, payload: String) -> Run {
        self.hook_in(dir, &Time::default(), "claude-code", Cursor::new(payload))
    }

    fn hook_at(&self, time: &Time, host: &str, input: impl Read + Send + 'static) -> Run {
        self.hook_in(self.dir(), time, host, input)
    }

    fn hook_in(
        &self,
        dir: PathBuf,
        time: &Time,
        host: &str,
        input: impl Read + Send + 'static,
    ) -> Run {
        let hook = Hook {
            host: Installable::named(host).unwrap().host,
            clock: time.clock(),
            settings: Ok(Settings::isolated(Home::at(self.state()))),
            dir: Some(dir),
            variable: |_| None,
            spawn: |_, _| Ok(()),
        };
        let mut output = Vec::new();
        hook.answer(input, &mut output).unwrap();
        Run { status: 0, stdout: String::from_utf8(output).unwrap(), stderr: String::new() }
    }

    /// Time runs out while the catalog's server is being waited for.
    fn with_a_silent_catalog(&self, payload: &Value) -> Run {
        let (server, time) = (TcpListener::bind("127.0.0.1:0").unwrap(), Time::default());
        let project = format!("datahub:\n  url: http://{}\n", server.local_addr().unwrap());
        self.write(".hedgerow/project.yaml", project);
        std::thread::scope(|scope| {
            let hook = scope
                .spawn(|| self.hook_at(&time, "claude-code", Cursor::new(payload.to_string())));
            let _held_open = server.accept().unwrap();
            time.set(1_800);
            hook.join().unwrap()
        })
    }
}

#[test]
fn reading_stops_after_1300_ms() {
    let sandbox = Sandbox::northstar().with_catalog();
    let at = |milliseconds| {
        let payload = Cursor::new(sandbox.bash_payload(BAD).to_string());
        sandbox.hook_at(Time::default().set(milliseconds), "claude-code", payload)
    };
    at(1_299).stops("deny", &["ZR-001"]);
    at(1_300).stops("ask", &["ZR-018", "time ran out"]);
}

#[test]
fn a_payload_that_never_ends_is_waited_for_until_1800_ms() {
    let (sandbox, time) = (Sandbox::northstar(), Time::default());
    let (input, _held_open) = std::io::pipe().unwrap();
    time.set(1_799);
    std::thread::scope(|scope| {
        let hook = scope.spawn(|| sandbox.hook_at(&time, "claude-code", input));
        while time.readings.load(Ordering::SeqCst) < 50 {
            assert!(!hook.is_finished(), "it answered early");
            std::thread::yield_now();
        }
        time.set(1_800);
        hook.join().unwrap().stops("ask", &["the deadline"]);
    });
    assert_eq!(sandbox.decisions().len(), 1);
}

#[test]
fn a_call_asks_when_the_catalog_outlasts_the_deadline() {
    let sandbox = Sandbox::northstar();
    sandbox.with_a_silent_catalog(&sandbox.bash_payload(BAD)).stops("ask", &["ZR-017"]);
}

#[test]
fn a_result_is_withheld_when_its_filter_outlasts_the_deadline_unless_in_audit_mode() {
    for (mode, is_withheld) in [("enforce", true), ("audit", false)] {
        let sandbox = Sandbox::northstar();
        let policy = sandbox
            .read(".hedgerow/policy.yaml")
            .replace("mode: enforce", &format!("mode: {mode}"));
        sandbox.write(".hedgerow/policy.yaml", policy);
        let mut payload = sandbox.payload("mcp__datahub__search", json!({}));
        payload["hook_event_name"] = "PostToolUse".into();
        payload["tool_response"] = "bluepeak.patient_contacts".into();
        let said = sandbox.with_a_silent_catalog(&payload).stdout;
        assert_eq!(said.contains("hedgerow withheld this result"), is_withheld, "{said}");
        assert_eq!(sandbox.decisions()[0]["rule_id"], "ZR-020");
    }
}

#[test]
fn a_hook_that_waited_in_vain_leaves_the_waiting_to_another_process() {
    let (sandbox, server) = (Sandbox::northstar(), TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.write(
        ".hedgerow/project.yaml",
        format!("datahub:\n  url: http://{}\n", server.local_addr().unwrap()),
    );
    sandbox.bash(BAD).stops("ask", &["ZR-017"]);
    let (sender, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        // Each request ends when its sender gives up. Two tests outlast the pause that the hook left.
        let all =
            server.incoming().map(|it| std::io::read_to_string(it.unwrap()).unwrap_or_default());
        all.filter(|it| it.contains("hedgerow.test")).take(2).try_for_each(|it| sender.send(it))
    });
    for _ in 0..2 {
        requests.recv_timeout(Duration::from_secs(60)).unwrap();
    }
}
