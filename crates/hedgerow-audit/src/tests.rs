use std::fs;
use std::path::{Path, PathBuf};

use hedgerow_model::{Action, Decision, Mode, Provenance, ToolCall, ToolKind, Verdict};
use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::database::LOG_LIMIT;
use crate::{
    Admission, AuditError, Entry, Filter, Identity, Order, Outcome, Problem, Record, Trail,
};

pub(crate) fn decision() -> Decision {
    Decision {
        verdict: Verdict::Allow,
        policy_verdict: Verdict::Deny,
        mode: Mode::Audit,
        matches: Vec::new(),
        evidence_urns: Vec::new(),
        provenance: Provenance::default(),
    }
}

struct Case {
    call: ToolCall,
    action: Action,
    decision: Decision,
}

impl Case {
    fn new(tool_kind: ToolKind, input: Value) -> Self {
        Self {
            call: ToolCall { tool_name: "Tool".into(), input, cwd: "/w".into() },
            action: Action { tool_kind, ..Action::default() },
            decision: decision(),
        }
    }

    fn shell(command: &str) -> Self {
        Self::new(ToolKind::Shell, json!({ "command": command }))
    }

    fn entry<'a>(&'a self, tool_use_id: &'a str) -> Entry<'a> {
        Entry {
            time: Timestamp::UNIX_EPOCH,
            host: "claude-code",
            session_id: Some("s"),
            tool_use_id: Some(tool_use_id),
            workspace_root: Path::new("/w"),
            workspace: None,
            call: Some(&self.call),
            action: &self.action,
            decision: &self.decision,
        }
    }

    fn record(&self, path: &Path, tool_use_id: &str) -> Result<String, AuditError> {
        Trail::open(path)?.record(&self.entry(tool_use_id))
    }
}

fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("state/audit.db");
    (folder, path)
}

fn all(path: &Path) -> Vec<Record> {
    let trail = Trail::open(path).unwrap();
    trail.records(Filter::default(), Order::OldestFirst).map(Result::unwrap).collect()
}

#[test]
fn a_decision_comes_back_by_prefix_with_its_outcome() {
    let ((_folder, path), case) = (scratch(), Case::shell("psql -f a.sql"));
    let id = case.record(&path, "t").unwrap();
    let mut trail = Trail::open(&path).unwrap();
    assert_eq!(trail.record_outcome("s", "t", Outcome::Failed, Timestamp::UNIX_EPOCH).unwrap(), 1);
    let found = trail.find(&id.get(..4).unwrap().to_uppercase()).unwrap().remove(0);
    assert_eq!((found.id, found.excerpt.as_str()), (id, "psql -f a.sql"));
    assert_eq!((found.action, found.decision), (case.action, case.decision));
    assert_eq!(found.outcome, Some(Outcome::Failed));
    assert_eq!(trail.find("%").unwrap(), []);
}

#[test]
fn only_the_very_same_call_shares_a_row() {
    let ((_folder, path), case) = (scratch(), Case::shell("a"));
    assert_eq!(case.record(&path, "t").unwrap(), case.record(&path, "t").unwrap());
    assert_eq!(all(&path).len(), 1);
    let elsewhere = Entry { workspace_root: Path::new("/other"), ..case.entry("t") };
    Trail::open(&path).unwrap().record(&elsewhere).unwrap();
    Case::shell("b").record(&path, "t").unwrap();
    assert_ne!(case.record(&path, "").unwrap(), case.record(&path, "").unwrap());
    assert_eq!(all(&path).len(), 5);
}

#[test]
fn no_secret_value_or_file_content_reaches_the_disk() {
    let (_folder, path) = scratch();
    let hidden = "Zq7hidden";
    let query = format!("select '{hidden}'");
    let mut shell = Case::new(ToolKind::Shell, json!({ "command": ["psql", "-c", query] }));
    shell.decision.provenance.origin = format!("https://ada:{hidden}@example.com");
    let write = Case::new(ToolKind::FileWrite, json!({ "file_path": "a.sql", "content": hidden }));
    let mcp = Case::new(ToolKind::Mcp, json!({ "sql": query, "other": hidden }));
    for case in [shell, write, mcp] {
        case.record(&path, "").unwrap();
    }
    let excerpts: Vec<_> = all(&path).into_iter().map(|record| record.excerpt).collect();
    assert_eq!(excerpts, ["psql -c ***", "a.sql", "***"]);
    for file in fs::read_dir(path.parent().unwrap()).unwrap().map(Result::unwrap) {
        assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains(hidden));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o77, 0);
    }
}

#[test]
fn thirty_writers_at_once_on_a_new_file_give_thirty_rows() {
    let ((_folder, path), case) = (scratch(), Case::shell("a"));
    let start = std::sync::Barrier::new(30);
    std::thread::scope(|scope| {
        for writer in 0..30 {
            let (case, path, start) = (&case, &path, &start);
            scope.spawn(move || {
                start.wait();
                case.record(path, &writer.to_string()).unwrap()
            });
        }
    });
    assert_eq!(all(&path).len(), 30);
}

#[test]
fn tidying_shortens_the_log_and_keeps_every_row() {
    let ((_folder, path), case) = (scratch(), Case::shell("a"));
    let (mut trail, mut rows) = (Trail::open_to_record(&path).unwrap(), 0);
    while !trail.is_untidy() {
        trail.record(&case.entry("")).unwrap();
        rows += 1;
    }
    trail.tidy().unwrap();
    assert!(!trail.is_untidy());
    assert_eq!(all(&path).len(), rows);
}

#[test]
fn the_log_stays_small_and_long_trails_list_and_prune_in_full() {
    let ((_folder, path), case) = (scratch(), Case::shell("a"));
    for second in 0..1100 {
        let entry = Entry { time: Timestamp::from_second(second).unwrap(), ..case.entry("") };
        Trail::open(&path).unwrap().record(&entry).unwrap();
        assert!(fs::metadata(path.with_extension("db-wal")).unwrap().len() < LOG_LIMIT + 65_536);
    }
    let mut trail = Trail::open(&path).unwrap();
    let newest_first = trail.records(Filter::default(), Order::NewestFirst);
    assert!(newest_first.map(|record| record.unwrap().time.as_second()).eq((0..1100).rev()));
    let old = Filter { before: Some(Timestamp::from_second(1050).unwrap()), ..Filter::default() };
    assert_eq!(trail.prune(Filter { session_id: Some("other"), ..old }).unwrap(), 0);
    assert_eq!(trail.prune(old).unwrap(), 1050);
    assert_eq!(trail.count(Filter::default()).unwrap(), 50);
}

#[test]
fn a_file_that_is_not_ours_to_write_is_refused_untouched() {
    let (_folder, path) = scratch();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    for (setup, wanted) in [
        (Some("PRAGMA user_version = 99"), "has format 99"),
        (Some("CREATE TABLE notes (text)"), "some other program"),
        (None, "is damaged"),
    ] {
        fs::write(&path, if setup.is_some() { String::new() } else { "junk".repeat(999) }).unwrap();
        if let Some(sql) = setup {
            Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        }
        let before = fs::read(&path).unwrap();
        let error = Case::shell("a").record(&path, "t").unwrap_err().to_string();
        assert!(error.contains(wanted) && error.contains("audit.db"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}

#[test]
fn a_locked_file_is_an_error_and_loses_nothing() {
    let ((_folder, path), case) = (scratch(), Case::shell("a"));
    case.record(&path, "1").unwrap();
    let holder = Connection::open(&path).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert!(matches!(case.record(&path, "2").unwrap_err().problem, Problem::Locked));
    drop(holder);
    assert_eq!(all(&path).len(), 1);
}

#[test]
fn an_approval_lasts_ten_minutes_from_when_it_was_given() {
    let at = |second| Timestamp::from_second(second).unwrap();
    for (second, passes) in [(900, false), (1_000, true), (1_600, true), (1_601, false)] {
        let ((_folder, path), case) = (scratch(), Case::shell("psql"));
        let mut trail = Trail::open(path).unwrap();
        let identity = Identity { digest: "digest", part_of: None };
        let Ok(Admission::Refused(ids)) = trail.admit(&[case.entry("1")], identity) else {
            panic!("it passed without an approval");
        };
        assert!(trail.approve(&ids[0], "dana", at(1_000)).unwrap());
        assert!(!trail.approve(&ids[0], "dana", at(1_500)).unwrap());
        let again = Entry { time: at(second), ..case.entry("2") };
        assert_eq!(trail.admit(&[again], identity).unwrap() == Admission::Passed, passes);
    }
}

#[test]
fn a_large_record_is_stored_small_and_read_back_whole() {
    let ((_folder, path), mut case) = (scratch(), Case::shell("dbt build"));
    let urn = |n| hedgerow_model::Urn::for_dataset("postgres", &format!("shop.marts.t{n}"), "PROD");
    case.decision.evidence_urns = (0..2_000).map(|n| urn(n).unwrap()).collect();
    case.record(&path, "t").unwrap();
    assert_eq!(all(&path)[0].decision, case.decision);
    let connection = Connection::open(&path).unwrap();
    let length: i64 = connection
        .query_row("SELECT length(decision) FROM decisions", [], |row| row.get(0))
        .unwrap();
    assert!(length < 10_000, "{length}");

    connection.execute("UPDATE decisions SET decision = substr(decision, 1, 100)", []).unwrap();
    let damaged = Trail::open(&path).unwrap().find("").unwrap_err();
    assert!(damaged.to_string().contains("does not decompress"), "{damaged}");
}
