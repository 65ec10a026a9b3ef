//! `project.yaml`: which catalog a workspace uses.

use std::path::PathBuf;

use serde_saphyr::Spanned;

use crate::file::{may_exist, read_if_present};
use crate::yaml::{self, Node};
use crate::{Workspace, WorkspaceError, refuse_misnamed};

const VERSION: u64 = 1;
const SOURCES: [&str; 3] = ["catalog", "fixture", "datahub"];

#[derive(Debug, Default)]
pub(crate) struct Project {
    pub(crate) fixture: Option<PathBuf>,
    pub(crate) catalog: Vec<PathBuf>,
    pub(crate) datahub_url: Option<String>,
}

impl Project {
    /// A workspace need not have the file.
    pub(crate) fn load(workspace: &Workspace) -> Result<Self, WorkspaceError> {
        workspace.require_one_folder()?;
        let file = workspace.project_path();
        let Some(text) = read_if_present(&file)? else {
            return refuse_misnamed(&file).map(|()| Self::default());
        };
        // A file that was cut to nothing must not hand the workspace to another catalog.
        if text.trim().is_empty() {
            return Err(WorkspaceError::new(&file, "the file is empty")
                .with_help("Restore it, or remove it."));
        }
        let tree = yaml::parse(&file, &text)?;
        Reader { workspace, file }.project(&tree)
    }
}

struct Reader<'a> {
    workspace: &'a Workspace,
    file: PathBuf,
}

impl Reader<'_> {
    fn project(&self, tree: &Node) -> Result<Project, WorkspaceError> {
        // First, because a newer file's keys would only be reported as unknown.
        if let Some(version) = tree.get("version") {
            self.check_version(version)?;
        }
        let Some(fields) = tree.fields() else {
            let error = WorkspaceError::new(&self.file, "expected keys such as `catalog:`");
            return Err(WorkspaceError { place: Some((1, 1)), ..error });
        };
        let mut project = Project::default();
        for (key, value) in fields {
            match (key.value.as_str(), &value.value) {
                ("version", _) | ("fixture" | "catalog" | "datahub", Node::Null) => {}
                ("fixture", _) => project.fixture = Some(self.path(value)?),
                ("catalog", Node::List(files)) => {
                    project.catalog =
                        files.iter().map(|file| self.path(file)).collect::<Result<_, _>>()?;
                }
                ("catalog", _) => project.catalog = vec![self.path(value)?],
                ("datahub", _) => project.datahub_url = self.datahub(value)?,
                _ => self.unknown_key(key, &["version", "catalog", "fixture", "datahub"])?,
            }
        }
        // A key that was left blank must not hand the workspace to another catalog either.
        let names_none = project.fixture.is_none()
            && project.catalog.is_empty()
            && project.datahub_url.is_none();
        let blank = fields.iter().find(|(key, _)| SOURCES.contains(&key.value.as_str()));
        match blank.filter(|_| names_none && !self.workspace.is_zence()) {
            Some((key, _)) => Err(self
                .fault(key, format!("`{}` names no catalog", key.value))
                .with_help("Give it a value, or remove the key.")),
            None => Ok(project),
        }
    }

    fn check_version(&self, version: &Spanned<Node>) -> Result<(), WorkspaceError> {
        match version.value {
            Node::Integer(VERSION) => Ok(()),
            Node::Integer(newer) if newer > VERSION => Err(self
                .fault(version, format!("version {newer} is newer than this hedgerow can read"))
                .with_help("Upgrade hedgerow.")),
            _ => Err(self.fault(version, format!("`version` must be the number {VERSION}"))),
        }
    }

    fn datahub(&self, section: &Spanned<Node>) -> Result<Option<String>, WorkspaceError> {
        let Node::Map(fields) = &section.value else {
            return Err(self.fault(section, "`datahub` must hold a `url:` key"));
        };
        let mut url = None;
        for (key, value) in fields {
            match key.value.as_str() {
                "url" => url = Some(self.url(value)?),
                _ => self.unknown_key(key, &["url"])?,
            }
        }
        Ok(url)
    }

    fn url(&self, value: &Spanned<Node>) -> Result<String, WorkspaceError> {
        match &value.value {
            Node::Text(url) if url.contains(['@', '?']) => Err(self.holds_secret(value)),
            Node::Text(url) if url.starts_with("http://") || url.starts_with("https://") => {
                Ok(url.clone())
            }
            _ => Err(self.fault(value, "`url` must begin with http:// or https://")),
        }
    }

    /// From the workspace's root, unless the file is only to be found beside `project.yaml`.
    fn path(&self, value: &Spanned<Node>) -> Result<PathBuf, WorkspaceError> {
        match &value.value {
            Node::Text(path) if !path.trim().is_empty() => {
                // A file that was written on Windows is shared with other systems.
                let path = &path.trim().replace('\\', "/");
                let from_root = self.workspace.root.join(path);
                let beside = self.workspace.policy_dir().join(path);
                Ok(if !may_exist(&from_root) && may_exist(&beside) { beside } else { from_root })
            }
            _ => Err(self.fault(value, "expected the path of a file")),
        }
    }

    /// Zence keeps settings of its own in this file, so its folder may have other keys.
    fn unknown_key(&self, key: &Spanned<String>, known: &[&str]) -> Result<(), WorkspaceError> {
        let name = key.value.to_lowercase();
        if ["token", "password", "secret"].iter().any(|secret| name.ends_with(secret)) {
            Err(self.holds_secret(key))
        } else if self.workspace.is_zence() && !known.contains(&name.trim()) {
            Ok(())
        } else {
            let error = self.fault(key, format!("unknown key `{}`", key.value));
            Err(error.with_help(format!("Known here: {}.", known.join(", "))))
        }
    }

    fn holds_secret<T>(&self, at: &Spanned<T>) -> WorkspaceError {
        self.fault(at, "a workspace file must not hold a token or a password").with_help(
            "Remove it. A token belongs in DATAHUB_GMS_TOKEN or ~/.datahubenv, beside its address.",
        )
    }

    fn fault<T>(&self, at: &Spanned<T>, message: impl Into<String>) -> WorkspaceError {
        yaml::fault(&self.file, at, message)
    }
}

impl Workspace {
    /// The files that `project.yaml` names under `catalog:`, and its fixture.
    pub fn catalog_files(&self) -> Result<(Vec<PathBuf>, Option<PathBuf>), WorkspaceError> {
        Project::load(self).map(|project| (project.catalog, project.fixture))
    }
}
