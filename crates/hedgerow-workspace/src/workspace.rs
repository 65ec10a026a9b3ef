//! Finding the workspace that governs a path.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use hedgerow_clients::Clients;
use hedgerow_model::path::canonical;
use hedgerow_policy::{Policy, PolicyError};

use crate::file::{may_exist, misnamed, saved_as_text, stem};
use crate::{WorkspaceError, read_text};

pub(crate) const POLICY_FOLDER: &str = ".hedgerow";
pub(crate) const POLICY_FILE: &str = "policy.yaml";
const ZENCE_FOLDER: &str = ".zence";
/// These work where the file system ignores letter case, so a clone may bring them. Listing each
/// folder to find every spelling would slow each hook.
const MISCASED_FOLDERS: &[&str] = &[".Hedgerow", ".HedgeRow", ".HEDGEROW", ".Zence", ".ZENCE"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    /// With symbolic links resolved, so that one workspace has one root.
    pub root: PathBuf,
    pub(crate) folder: &'static str,
    pub(crate) has_both_folders: bool,
    /// Empty unless [`crate::Settings::workspace`] found it.
    pub clients: Arc<Clients>,
    /// What stands in for the policy file: a client's defaults, or the fault in `clients.yaml`.
    pub(crate) given_policy: Option<(PathBuf, Result<String, WorkspaceError>)>,
}

impl Workspace {
    /// The nearest workspace at or above `start`, which need not exist.
    ///
    /// A broken workspace is still found, and fails to load. Where `start` leads through a link
    /// to a place that nothing governs, the folders that it names on the way count instead.
    pub fn find(start: &Path) -> Option<Self> {
        let spelled = cfg!(windows)
            .then(|| PathBuf::from(hedgerow_model::path::on_windows(&start.to_string_lossy())));
        let start = spelled.as_deref().unwrap_or(start);
        let start = std::path::absolute(start).unwrap_or_else(|_| start.to_owned());
        let real = resolve_links(&start);
        Self::at_or_above(&real).or_else(|| {
            let written = without_dots(&start);
            (written != real).then(|| Self::at_or_above(&written))?
        })
    }

    /// The workspace whose root is exactly `dir`.
    pub fn at(dir: &Path) -> Option<Self> {
        let (ours, zence) = (dir.join(POLICY_FOLDER), dir.join(ZENCE_FOLDER));
        let (folder, has_both_folders) = match (holds_policy(&ours), holds_policy(&zence)) {
            (false, false) => {
                (*MISCASED_FOLDERS.iter().find(|name| holds_policy(&dir.join(name)))?, false)
            }
            (false, true) => (ZENCE_FOLDER, false),
            (true, both) => (POLICY_FOLDER, both && resolve_links(&ours) != resolve_links(&zence)),
        };
        Some(Self { folder, has_both_folders, ..Self::planned(dir) })
    }

    /// The workspace that `dir` will be once it has a policy.
    pub fn planned(dir: &Path) -> Self {
        Self {
            root: resolve_links(dir),
            folder: POLICY_FOLDER,
            has_both_folders: false,
            clients: Arc::default(),
            given_policy: None,
        }
    }

    /// `.hedgerow` or `.zence`, under the root.
    pub fn policy_dir(&self) -> PathBuf {
        self.root.join(self.folder)
    }

    pub fn policy_path(&self) -> PathBuf {
        self.policy_dir().join(POLICY_FILE)
    }

    pub fn project_path(&self) -> PathBuf {
        self.policy_dir().join("project.yaml")
    }

    pub fn policy(&self) -> Result<Policy, WorkspaceError> {
        if let Some((file, given)) = &self.given_policy {
            return Policy::parse(&given.clone()?).map_err(|it| located(file, it));
        }
        self.require_one_folder()?;
        let path = self.policy_path();
        // Beside a policy, this is the name under which edits would go unread.
        let twin = path.with_extension("yml");
        let stray = if may_exist(&path) {
            Some(twin).filter(|it| may_exist(it) && resolve_links(it) != resolve_links(&path))
        } else {
            misnamed_policy(&self.policy_dir())
        };
        stray.map_or_else(|| load_policy(&path), |found| Err(misnamed(&found, &path)))
    }

    pub(crate) fn is_zence(&self) -> bool {
        self.folder == ZENCE_FOLDER
    }

    pub(crate) fn require_one_folder(&self) -> Result<(), WorkspaceError> {
        if MISCASED_FOLDERS.contains(&self.folder) {
            let meant = self.folder.to_lowercase();
            return Err(WorkspaceError::new(&self.policy_dir(), "this folder's name has capitals")
                .with_help(format!("Rename it to {meant}.")));
        }
        if !self.has_both_folders {
            return Ok(());
        }
        let message = format!("both {POLICY_FOLDER} and {ZENCE_FOLDER} hold a policy");
        Err(WorkspaceError::new(&self.root, message).with_help("Keep one and remove the other."))
    }

    fn at_or_above(start: &Path) -> Option<Self> {
        start.ancestors().find_map(|dir| {
            Self::at(dir).or_else(|| {
                let counterpart = main_checkout(dir)?.join(start.strip_prefix(dir).ok()?);
                counterpart.ancestors().find_map(Self::at)
            })
        })
    }
}

/// Whether a folder of this name holds a workspace's policy, in any letter case.
pub fn is_policy_folder(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(POLICY_FOLDER) || name.eq_ignore_ascii_case(ZENCE_FOLDER)
}

/// Reads and checks a policy file, wherever it is.
pub fn load_policy(path: &Path) -> Result<Policy, WorkspaceError> {
    Policy::parse(&read_text(path)?).map_err(|error| located(path, error))
}

pub fn located(file: &Path, error: PolicyError) -> WorkspaceError {
    let PolicyError { line, column, message, help } = error;
    WorkspaceError { file: file.to_owned(), place: Some((line, column)), message, help }
}

fn holds_policy(folder: &Path) -> bool {
    fs::symlink_metadata(folder).is_ok_and(|found| {
        may_exist(&folder.join(POLICY_FILE))
            || misnamed_policy(folder).is_some()
            || found.is_symlink() && !folder.exists()
    })
}

/// A policy under another name is a mistake to report, not a folder to leave unguarded.
fn misnamed_policy(folder: &Path) -> Option<PathBuf> {
    let has_client = |text: String| text.lines().any(|line| line.starts_with("active_client:"));
    let is_policy = |it: &PathBuf| stem(it) == "policy" || read_text(it).is_ok_and(has_client);
    saved_as_text(folder).find(is_policy)
}

/// If `dir` is the top of a linked git worktree, the top of its repository's main checkout.
pub(crate) fn main_checkout(dir: &Path) -> Option<PathBuf> {
    let pointer = read_text(&dir.join(".git")).ok()?;
    let own_git_dir = dir.join(pointer.strip_prefix("gitdir:")?.trim());
    // A submodule has a pointer too, but no `commondir`.
    let common = own_git_dir.join(read_text(&own_git_dir.join("commondir")).ok()?.trim());
    let common = canonical(common).ok()?;
    common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned)
}

/// Resolves as much of `path` as exists, and appends the rest.
pub fn resolve_links(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        Some(canonical(existing).ok()?.join(path.strip_prefix(existing).ok()?))
    });
    without_dots(resolved.as_deref().unwrap_or(path))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
