//! The hook's engine over saved files, each under the workspace that holds it. Nothing is recorded.
//!
//! `files` and `git` choose the files, `read` finds what they touch on every core, and `rule` asks
//! each workspace's catalog about all of its files together.

mod files;
mod git;
mod read;
mod rule;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_catalog::ImportError;
use hedgerow_extract::{ExtractContext, may_hold_code};
use hedgerow_model::{Match, Mode, Provenance, Verdict};
use hedgerow_workspace::{Settings, Workspace, WorkspaceError};

use files::{Content, File};

/// Which files to check, and which version of them.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Absolute. Relative paths start here, and with no paths all of it is checked.
    pub dir: PathBuf,
    pub paths: Vec<PathBuf>,
    /// Only the staged files, as git's index has them.
    pub staged: bool,
    /// Only what has changed since the history left this revision.
    pub since: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error("{}: {cause}", path.display())]
    Path { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Git(#[from] git::GitError),
    #[error(transparent)]
    Policy(#[from] WorkspaceError),
    #[error(transparent)]
    Catalog(#[from] ImportError),
}

#[derive(Debug, Default)]
pub struct Report {
    /// In order of place.
    pub findings: Vec<Finding>,
    /// In order of place.
    pub gaps: Vec<Gap>,
    /// The files that were read, in full or in part.
    pub checked: usize,
    /// Binaries, and files whose name shows that they are in no language that is read.
    pub skipped: usize,
    /// The files that no workspace holds.
    pub outside: usize,
    pub workspaces: Vec<CheckedWorkspace>,
}

#[derive(Debug)]
pub struct CheckedWorkspace {
    pub root: PathBuf,
    pub mode: Mode,
    /// `None` if no file needed the catalog.
    pub provenance: Option<Provenance>,
}

/// An absolute path, and a line and a column in characters that both start at 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

/// One occurrence of a name that the rules would stop.
#[derive(Debug)]
pub struct Finding {
    pub place: Place,
    pub mode: Mode,
    /// The match that decides.
    pub cause: Match,
    /// The ids of the other rules that would stop it.
    pub also: Vec<String>,
}

/// A part of a file that could not be read.
#[derive(Debug, PartialEq, Eq)]
pub struct Gap {
    pub place: Place,
    pub mode: Mode,
    pub cause: String,
}

impl Report {
    /// What the rules say. A gap is an ask, because not knowing is never permission.
    pub fn policy_verdict(&self) -> Verdict {
        self.verdicts().map(|(verdict, _)| verdict).max().unwrap_or(Verdict::Allow)
    }

    /// The same, without the workspaces that are in audit mode.
    pub fn verdict(&self) -> Verdict {
        let enforced = self.verdicts().filter(|(_, mode)| *mode != Mode::Audit);
        enforced.map(|(verdict, _)| verdict).max().unwrap_or(Verdict::Allow)
    }

    /// How many files have a gap.
    pub fn unread(&self) -> usize {
        self.gaps.chunk_by(|a, b| a.place.file == b.place.file).count()
    }

    fn verdicts(&self) -> impl Iterator<Item = (Verdict, Mode)> {
        let gaps = self.gaps.iter().map(|gap| (Verdict::Ask, gap.mode));
        self.findings.iter().map(|it| (it.cause.effect(), it.mode)).chain(gaps)
    }
}

pub fn check(settings: &Settings, selection: &Selection) -> Result<Report, CheckError> {
    let is_change = selection.staged || selection.since.is_some();
    let files =
        if is_change { git::changed(settings, selection)? } else { files::walk(selection)? };
    let mut report = Report::default();
    let mut context = ExtractContext::of_process(None);
    for (workspace, files) in by_workspace(settings, files, &mut report) {
        let policy = workspace.policy()?;
        context.clients = Arc::clone(&workspace.clients);
        let catalog = settings.catalog(Some(&workspace));
        catalog.refresh(&mut |_| {})?;
        let whole = files.iter().filter(|_| !is_change).map(|file| file.path.clone());
        context.read_apart = Arc::new(whole.collect());
        let actions = read::all(&files, &workspace.root, &context);
        report.checked += actions.len();
        report.skipped += files.len() - actions.len();
        report.gaps.extend(rule::gaps(&actions, policy.mode));
        let (findings, provenance) =
            rule::findings(&actions, &workspace, &policy, catalog, is_change);
        report.findings.extend(findings);
        let (root, mode) = (workspace.root, policy.mode);
        report.workspaces.push(CheckedWorkspace { root, mode, provenance });
    }
    // A file that others include is met once for each of them.
    let key = |it: &Finding| {
        (
            it.place.clone(),
            it.cause.rule_id.clone(),
            it.cause.subject.name.clone(),
            it.mode.into_str(),
        )
    };
    report.findings.sort_by_cached_key(key);
    report.findings.dedup_by(|a, b| key(a) == key(b));
    report.gaps.sort_by(|a, b| (&a.place, &a.cause).cmp(&(&b.place, &b.cause)));
    report.gaps.dedup();
    Ok(report)
}

/// Counts the files that are left out.
fn by_workspace(
    settings: &Settings,
    files: Vec<File>,
    report: &mut Report,
) -> Vec<(Workspace, Vec<File>)> {
    let mut of_folder: HashMap<PathBuf, Option<Workspace>> = HashMap::new();
    let mut groups: BTreeMap<PathBuf, (Workspace, Vec<File>)> = BTreeMap::new();
    for file in files {
        if !may_hold_code(&file.path) && !matches!(file.content, Content::Unreachable(_)) {
            report.skipped += 1;
            continue;
        }
        let folder = file.path.parent().unwrap_or(Path::new("/")).to_owned();
        match of_folder.entry(folder).or_insert_with_key(|folder| settings.workspace(folder)) {
            Some(workspace) => {
                let group = groups.entry(workspace.root.clone());
                group.or_insert_with(|| (workspace.clone(), Vec::new())).1.push(file);
            }
            None => report.outside += 1,
        }
    }
    groups.into_values().collect()
}
