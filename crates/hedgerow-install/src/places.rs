//! Where each host keeps its settings.

use std::path::{Path, PathBuf};

use hedgerow_hosts::Installable;
use hedgerow_model::path::canonical;
use hedgerow_workspace::Workspace;
use strum::IntoStaticStr;

use crate::InstallError;
use crate::program::is_same_file;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Scope {
    User,
    Project,
    Plugin,
}

pub struct Places {
    pub(crate) host: Installable,
    /// The host's folder for the user.
    pub(crate) user: PathBuf,
    /// The nearest workspace or git repository, else the starting folder.
    pub(crate) project: PathBuf,
}

impl Places {
    pub fn from_env(host: Installable, dir: &Path) -> Result<Self, InstallError> {
        let home = std::env::home_dir();
        let moved = std::env::var_os(host.folder_variable).filter(|it| !it.is_empty());
        let user = match moved.map(PathBuf::from) {
            Some(parent) if host.variable_is_home => parent.join(host.folder),
            Some(folder) => folder,
            None => {
                let configured = std::env::var_os("XDG_CONFIG_HOME")
                    .map(PathBuf::from)
                    .filter(|it| it.is_absolute());
                match host.folder.strip_prefix(".config/").zip(configured) {
                    Some((name, parent)) => parent.join(name),
                    None => home.as_ref().ok_or(InstallError::NoHome)?.join(host.folder),
                }
            }
        };
        let user = std::path::absolute(&user).map_err(InstallError::file(&user))?;
        let dir = if dir.iter().any(|part| part == "..") {
            canonical(dir).map_err(InstallError::file(dir))?
        } else {
            dir.to_owned()
        };
        let mut folders = dir.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
        let root = folders.find(|it| Workspace::at(it).is_some() || it.join(".git").exists());
        Ok(Self { host, user, project: root.unwrap_or(&dir).to_owned() })
    }

    pub fn user_folder(&self) -> &Path {
        &self.user
    }

    pub fn user_file(&self) -> PathBuf {
        self.user.join(self.host.hooks_file)
    }

    /// None in the home folder, where the project's settings would be the user's.
    pub fn project_file(&self) -> Option<PathBuf> {
        let folder = self.project.join(self.host.folder_in_project());
        (!is_same_file(&folder, &self.user)).then(|| folder.join(self.host.hooks_file))
    }

    /// The files that the user or a project can give the host, with each outranking those before it.
    pub(crate) fn files(&self) -> Vec<(Scope, PathBuf)> {
        let scopes = [
            (Scope::User, Some(self.user_file()), self.host.user_file),
            (Scope::Project, self.project_file(), self.host.project_file),
        ];
        let mut files = Vec::new();
        for (scope, file, other) in scopes {
            let folder = file
                .as_ref()
                .and_then(|it| it.ancestors().nth(self.host.hooks_file.split('/').count()));
            let other = folder.zip(other).map(|(folder, name)| folder.join(name));
            files.extend(file.into_iter().chain(other).map(|file| (scope, file)));
        }
        files
    }
}
