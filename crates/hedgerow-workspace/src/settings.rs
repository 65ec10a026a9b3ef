//! The user's settings, and the choice of one catalog from them and the workspace.

use std::path::{Path, PathBuf};

use hedgerow_catalog::{Catalog, Store};
use hedgerow_model::{LookupError, Provider};

use crate::file::read_if_present;
use crate::project::Project;
use crate::yaml::{self, Node};
use crate::{Home, NoHome, Workspace, WorkspaceError};

/// The variables that name a server, strongest first.
const SERVER_VARIABLES: [&str; 2] = ["CLAUDE_PLUGIN_OPTION_DATAHUB_URL", "DATAHUB_GMS_URL"];

const HOW_TO_CONNECT: &str = "no catalog is connected: run `hedgerow catalog import FILE`, or \
    list DataHub metadata files under `catalog:` in the workspace's project.yaml";

#[derive(Clone, Debug)]
pub struct Settings {
    pub home: Home,
    pub(crate) server: Option<Server>,
    pub(crate) datahubenv: Option<PathBuf>,
}

/// Where evidence comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Live(Server),
    Fixture(PathBuf),
    Files(Vec<PathBuf>),
    Embedded,
    None,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    /// Without any login or query, so that it is safe to show.
    pub url: String,
    /// The variable or the file that names it.
    pub set_by: String,
}

/// Why no source could be chosen. The next one in the order never stands in.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(transparent)]
    File(#[from] WorkspaceError),
    #[error(
        "{} names {}, but {} names {}: make them agree",
        .0.set_by, .0.url, .1.set_by, .1.url
    )]
    TwoServers(Server, Server),
    #[error("{0}")]
    Embedded(String),
}

impl Settings {
    pub fn from_env() -> Result<Self, NoHome> {
        let variable = |name| {
            let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
            (!value.is_empty()).then_some(value)
        };
        let named = |name| Some(Server::new(&variable(name)?, name));
        let skips_file =
            variable("DATAHUB_SKIP_CONFIG").is_some_and(|skip| skip.eq_ignore_ascii_case("true"));
        Ok(Self {
            home: Home::from_env()?,
            server: SERVER_VARIABLES.into_iter().find_map(named),
            datahubenv: dirs::home_dir().filter(|_| !skips_file).map(|d| d.join(".datahubenv")),
        })
    }

    /// Settings that take nothing from the environment or from `~/.datahubenv`.
    pub fn isolated(home: Home) -> Self {
        Self { home, server: None, datahubenv: None }
    }

    /// The first source that is set: the environment's server; the workspace's fixture, files or
    /// server; the embedded catalog; the server in `~/.datahubenv`.
    pub fn source(&self, workspace: Option<&Workspace>) -> Result<Source, SourceError> {
        let project = workspace.map(Project::load).transpose()?.unwrap_or_default();
        let own_server = workspace
            .zip(project.datahub_url)
            .map(|(workspace, url)| Server::new(&url, &workspace.project_path().to_string_lossy()));
        if let Some(server) = self.server.clone() {
            return match own_server {
                Some(own) if !own.url.eq_ignore_ascii_case(&server.url) => {
                    Err(SourceError::TwoServers(server, own))
                }
                _ => Ok(Source::Live(server)),
            };
        }
        let is_filled = || Store::is_filled(self.home.catalog_path());
        Ok(if let Some(fixture) = project.fixture {
            Source::Fixture(fixture)
        } else if !project.catalog.is_empty() {
            Source::Files(project.catalog)
        } else if let Some(server) = own_server {
            Source::Live(server)
        } else if is_filled().map_err(|error| SourceError::Embedded(error.to_string()))? {
            Source::Embedded
        } else if let Some(file) = &self.datahubenv {
            server_in_datahubenv(file)?.map_or(Source::None, Source::Live)
        } else {
            Source::None
        })
    }

    /// The catalog of [`Self::source`]. Any fault gives one whose every lookup fails with the cause.
    pub fn catalog(&self, workspace: Option<&Workspace>) -> Catalog {
        let unavailable = |provider, origin: &str, cause: &dyn std::fmt::Display| {
            Catalog::unavailable(provider, origin, LookupError::new(cause))
        };
        match self.source(workspace) {
            Ok(Source::Embedded) => Catalog::embedded(&self.home.catalog_path()),
            Ok(Source::Files(files)) => match self.home.create() {
                Ok(()) => Catalog::files(&files, &self.home.index_path(&files)),
                Err(error) => {
                    let cause = format!("{} cannot be made: {error}", self.home.dir().display());
                    unavailable(Provider::Local, "", &cause)
                }
            },
            Ok(Source::Live(Server { url, set_by })) => {
                let cause = format!(
                    "{set_by} names the DataHub server {url}, and this version of hedgerow \
                     cannot read from a server"
                );
                unavailable(Provider::Live, &url, &cause)
            }
            Ok(Source::Fixture(file)) => {
                let cause = "project.yaml names a fixture, and this version of hedgerow cannot \
                    read one; metadata files go under `catalog:`";
                unavailable(Provider::Fixture, &file.to_string_lossy(), &cause)
            }
            Ok(Source::None) => unavailable(Provider::None, "", &HOW_TO_CONNECT),
            Err(error) => {
                let provider = match error {
                    SourceError::File(_) => Provider::None,
                    SourceError::TwoServers(..) => Provider::Live,
                    SourceError::Embedded(_) => Provider::Local,
                };
                unavailable(provider, "", &error)
            }
        }
    }
}

impl Server {
    pub(crate) fn new(url: &str, set_by: &str) -> Self {
        let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
        let after_login = rest.rsplit('@').next().unwrap_or_default();
        let address = after_login.split(['?', '#']).next().unwrap_or_default();
        Self { url: [scheme, address.trim_end_matches('/')].concat(), set_by: set_by.to_owned() }
    }
}

fn server_in_datahubenv(file: &Path) -> Result<Option<Server>, WorkspaceError> {
    let Some(text) = read_if_present(file)? else { return Ok(None) };
    let tree = yaml::parse(file, &text)?;
    let Some(server) = tree.get("gms").and_then(|gms| gms.value.get("server")) else {
        return Ok(None);
    };
    match &server.value {
        Node::Text(url) => Ok(Some(Server::new(url, &file.to_string_lossy()))),
        Node::Null => Ok(None),
        _ => Err(yaml::fault(file, server, "`server` must be an address")),
    }
}
