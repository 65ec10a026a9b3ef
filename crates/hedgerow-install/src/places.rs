//! Where each host keeps its settings.

use std::path::{Path, PathBuf};

use hedgerow_guard::Host;
use hedgerow_workspace::Workspace;

use crate::error::InstallError;
use crate::profile::Profile;
use crate::program::is_same_file;
use crate::survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    Plugin,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Plugin => "plugin",
        }
    }
}

/// Every file that may hold a host's hooks or switch them off, for the user and for `dir`'s project.
pub fn settings_files(dir: &Path) -> Vec<PathBuf> {
    let of_host = |host| {
        let profile = Profile::of(host);
        let names = [profile.file].into_iter().chain(profile.other_file);
        let mut files: Vec<_> = names.map(|name| dir.join(profile.folder).join(name)).collect();
        // With no home folder, the user has no settings.
        if let Ok(places) = Places::from_env(host, dir) {
            files.extend(places.files().into_iter().map(|(_, file)| file));
            files.extend(Survey::of(&places).installations.into_iter().map(|it| it.path));
        }
        files
    };
    Host::ALL.into_iter().flat_map(of_host).collect()
}

pub struct Places {
    pub(crate) host: Host,
    /// The host's folder for the user.
    pub(crate) user: PathBuf,
    /// The nearest workspace or git repository, else the starting folder.
    pub(crate) project: PathBuf,
}

impl Places {
    pub fn from_env(host: Host, dir: &Path) -> Result<Self, InstallError> {
        let (profile, home) = (Profile::of(host), dirs::home_dir());
        let moved = std::env::var_os(profile.folder_variable).filter(|it| !it.is_empty());
        let user = match moved.map(PathBuf::from) {
            Some(parent) if profile.variable_is_home => parent.join(profile.folder),
            Some(folder) => folder,
            None => home.as_ref().ok_or(InstallError::NoHome)?.join(profile.folder),
        };
        let user = std::path::absolute(&user).map_err(InstallError::file(&user))?;
        let dir = if dir.iter().any(|part| part == "..") {
            dir.canonicalize().map_err(InstallError::file(dir))?
        } else {
            dir.to_owned()
        };
        let mut folders = dir.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
        let root = folders.find(|it| Workspace::at(it).is_some() || it.join(".git").exists());
        Ok(Self { host, user, project: root.unwrap_or(&dir).to_owned() })
    }

    pub fn user_file(&self) -> PathBuf {
        self.user.join(Profile::of(self.host).file)
    }

    /// None in the home folder, where the project's settings would be the user's.
    pub fn project_file(&self) -> Option<PathBuf> {
        let profile = Profile::of(self.host);
        let folder = self.project.join(profile.folder);
        (!is_same_file(&folder, &self.user)).then(|| folder.join(profile.file))
    }

    /// All that the host reads, with each file outranking those before it.
    pub(crate) fn files(&self) -> Vec<(Scope, PathBuf)> {
        let other = Profile::of(self.host).other_file;
        let scopes = [(Scope::User, Some(self.user_file())), (Scope::Project, self.project_file())];
        let mut files = Vec::new();
        for (scope, file) in scopes {
            // Claude Code has local settings only in a project.
            let other = other.filter(|_| (self.host, scope) != (Host::ClaudeCode, Scope::User));
            let other = file.as_ref().zip(other).map(|(file, name)| file.with_file_name(name));
            files.extend(file.into_iter().chain(other).map(|file| (scope, file)));
        }
        files
    }
}
