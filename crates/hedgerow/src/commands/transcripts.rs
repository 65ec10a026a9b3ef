//! `hedgerow replay --transcripts`

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use hedgerow_guard::{Guard, PastSession};
use hedgerow_hosts::Installable;
use hedgerow_hosts::transcripts::{self, PastCall};
use hedgerow_install::Places;
use hedgerow_model::Verdict;
use hedgerow_model::text::counted;
use hedgerow_policy::may_ask_once;
use hedgerow_workspace::Settings;
use jiff::Timestamp;
use serde_json::json;

use super::causes::Causes;
use super::policy::with_source_line;
use crate::{CommandResult, Context, Failure, progress};

const NOTE: &str = "Nothing was run or stored. The calls were judged against today's files, so one whose script is gone may ask.";

#[derive(Default, serde::Serialize)]
struct Tally {
    sessions: usize,
    calls: usize,
    /// Made in no client's workspace, and touching none.
    outside: usize,
    asked: usize,
    denied: usize,
    unread_lines: usize,
}

/// Every transcript of the user's.
pub(super) fn files(dir: &Path) -> Vec<PathBuf> {
    let folder = |(host, name): &(&str, &str)| {
        Some(Places::from_env(Installable::named(host)?, dir).ok()?.user_folder().join(name))
    };
    let (mut waiting, mut files) =
        (Vec::from_iter(transcripts::FOLDERS.iter().filter_map(folder)), Vec::new());
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            match entry.path() {
                path if entry.file_type().is_ok_and(|it| it.is_dir()) => waiting.push(path),
                path if path.extension().is_some_and(|it| it == "jsonl") && path.is_file() => {
                    files.push(path)
                }
                _ => {}
            }
        }
    }
    files.sort();
    files
}

pub(super) fn run(context: &mut Context, since: Option<Timestamp>) -> CommandResult {
    let settings = Settings::from_env()?;
    let clients = settings.clients().map_err(with_source_line)?;
    let (files, mut tally, mut causes, mut faults) =
        (files(&context.dir), Tally::default(), Causes::default(), Vec::new());
    if files.is_empty() {
        return Err(Failure::new("no transcript of Claude Code or Codex was found")
            .with_help("They are under ~/.claude/projects and ~/.codex/sessions."));
    }
    let size = |path: &PathBuf| path.metadata().map_or(0, |it| it.len());
    let (total, mut done) = (files.iter().map(size).sum(), 0);
    progress::with_bar("Reading", |progress| {
        for path in &files {
            let (session, mut agreed, before) =
                (PastSession::default(), HashSet::new(), tally.calls);
            let mut judge = |PastCall { project, call, time }| {
                if since.is_some() && time.and_then(|it| it.parse().ok()) < since {
                    return;
                }
                let decided =
                    Guard { past_session: Some(session.clone()), ..Guard::new(settings.clone()) }
                        .evaluate(project, call);
                tally.calls += 1;
                let Some(deciding) = decided.deciding() else { return tally.outside += 1 };
                let (decision, policy) = (&deciding.decision, deciding.policy.as_deref());
                let asked_once = decision.deciding_match().filter(|it| {
                    it.verdict == Verdict::Ask
                        && may_ask_once(&it.rule_id)
                        && decided.action.touches.iter().all(|it| !it.intent.changes())
                });
                match decision.policy_verdict {
                    Verdict::Allow => return,
                    Verdict::Ask
                        if asked_once.is_some_and(|it| {
                            !agreed.insert((it.rule_id.clone(), it.subject.name.clone()))
                        }) =>
                    {
                        return;
                    }
                    Verdict::Ask => tally.asked += 1,
                    Verdict::Deny => tally.denied += 1,
                }
                let listed = clients.clients.iter().find(|it| {
                    policy.is_some_and(|policy| policy.active_domain.as_ref() == Some(&it.domain))
                });
                let client = listed
                    .map(|it| &it.id)
                    .or(policy.map(|it| &it.active_client))
                    .map_or("A broken workspace", |it| it);
                causes.add((client, listed.is_some()), decision, &decided.action, None);
            };
            match File::open(path)
                .and_then(|file| transcripts::read(BufReader::new(file), &mut judge))
            {
                Ok(unread) => tally.unread_lines += unread,
                Err(cause) => faults.push(format!("{}: {cause}", path.display())),
            }
            tally.sessions += usize::from(tally.calls > before);
            done += size(path);
            progress(hedgerow_catalog::Progress { done, total });
        }
    });
    context.show(
        crate::output::joined(json!({ "causes": causes.sorted(), "note": NOTE }), &tally),
        |out| {
            let Tally { sessions, calls, outside, asked, denied, unread_lines } = tally;
            out.field(
                "Read",
                &format!("{} in {}", counted(calls, "call"), counted(sessions, "session")),
            );
            out.field(
                "Silent",
                &format!("{}, of which {outside} were for no client", calls - asked - denied),
            );
            out.field("Asked", &asked.to_string());
            out.field("Denied", &denied.to_string());
            out.list(
                "Not read",
                (unread_lines > 0)
                    .then(|| format!("{}, damaged or over 16 MiB", counted(unread_lines, "line"))),
            );
            causes.print(out);
            out.blank();
            out.paragraph(NOTE);
        },
    )?;
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Failure::new("some transcripts could not be read").with_details(faults))
    }
}
