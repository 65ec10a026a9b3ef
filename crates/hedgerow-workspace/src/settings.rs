//! The user's settings, and the choice of one catalog from them and the workspace.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use hedgerow_catalog::Catalog;
use hedgerow_clients::Clients;
use hedgerow_datahub::Client;
use hedgerow_model::{LookupError, Provider};

use crate::project::Project;
use crate::servers::{self, Variables};
use crate::{Home, NoHome, Server, Workspace, WorkspaceError};

const HOW_TO_CONNECT: &str = "no catalog is connected: set DATAHUB_GMS_URL and DATAHUB_GMS_TOKEN, \
    or run `hedgerow catalog import FILE`";

#[derive(Clone, Debug)]
pub struct Settings {
    pub home: Home,
    pub(crate) variables: Variables,
    pub(crate) datahubenv: Option<PathBuf>,
    /// What `~` stands for.
    pub user_home: Option<PathBuf>,
    pub(crate) clients: Arc<OnceLock<Result<Arc<Clients>, WorkspaceError>>>,
}

/// Where evidence comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Live(Box<Server>),
    Fixture(PathBuf),
    Files(Vec<PathBuf>),
    Embedded,
    None,
}

/// Why no source could be chosen. The next one in the order never stands in.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(transparent)]
    File(#[from] WorkspaceError),
    #[error(
        "{} names {}, but {} names {}: make them agree",
        .0.set_by, .0.url(), .1.set_by, .1.url()
    )]
    TwoServers(Box<Server>, Box<Server>),
    #[error(
        "this needs a DataHub server, and the catalog here is not one: set DATAHUB_GMS_URL, or \
         name one under `datahub:` in project.yaml"
    )]
    NotAServer,
    #[error("{0}")]
    Embedded(String),
}

impl Settings {
    pub fn from_env() -> Result<Self, NoHome> {
        let skips_file = std::env::var("DATAHUB_SKIP_CONFIG")
            .is_ok_and(|it| it.trim().eq_ignore_ascii_case("true"));
        let datahubenv =
            std::env::home_dir().filter(|_| !skips_file).map(|d| d.join(".datahubenv"));
        let (variables, user_home) = (Variables::Process, std::env::home_dir());
        Ok(Self { variables, datahubenv, user_home, ..Self::isolated(Home::from_env()?) })
    }

    /// Settings that take nothing from the environment or from `~/.datahubenv`.
    pub fn isolated(home: Home) -> Self {
        Self {
            home,
            variables: Variables::Given(Vec::new()),
            datahubenv: None,
            user_home: None,
            clients: Arc::default(),
        }
    }

    /// The first source that is set: the environment's server; the workspace's fixture, files or
    /// server; the embedded catalog; the server in `~/.datahubenv`.
    pub fn source(&self, workspace: Option<&Workspace>) -> Result<Source, SourceError> {
        self.choose(workspace, &Catalog::embedded(&self.home.catalog_path()))
    }

    fn choose(
        &self,
        workspace: Option<&Workspace>,
        embedded: &Catalog,
    ) -> Result<Source, SourceError> {
        let project = workspace.map(Project::load).transpose()?.unwrap_or_default();
        let own_server = workspace
            .zip(project.datahub_url)
            .map(|(workspace, url)| Server::new(&url, &workspace.project_path().to_string_lossy()));
        if let Some(server) = self.variables.server() {
            return match own_server {
                Some(own) if own.url() != server.url() => {
                    Err(SourceError::TwoServers(server.into(), own.into()))
                }
                // As in DataHub's SDK, an address in the environment leaves ~/.datahubenv unread.
                _ => self.live(server, None),
            };
        }
        let in_datahubenv = || self.datahubenv.as_deref().map_or(Ok(None), servers::in_datahubenv);
        Ok(if let Some(fixture) = project.fixture {
            Source::Fixture(fixture)
        } else if !project.catalog.is_empty() {
            Source::Files(project.catalog)
        } else if let Some(server) = own_server {
            self.live(server, in_datahubenv()?)?
        } else if embedded
            .has_imports()
            .map_err(|error| SourceError::Embedded(error.to_string()))?
        {
            Source::Embedded
        } else if let Some(server) = in_datahubenv()? {
            self.live(server, None)?
        } else {
            Source::None
        })
    }

    /// The client of [`Self::source`], for work that only a server can do.
    pub fn client(&self, workspace: Option<&Workspace>) -> Result<Client, SourceError> {
        match self.source(workspace)? {
            Source::Live(server) => Ok(server.client()),
            _ => Err(SourceError::NotAServer),
        }
    }

    fn live(&self, mut server: Server, also: Option<Server>) -> Result<Source, SourceError> {
        let mut known = servers::in_settings(&self.home.settings_path(), &self.variables)?;
        known.extend(also);
        server.complete_from(&known, &self.variables);
        Ok(Source::Live(server.into()))
    }

    /// The catalog of [`Self::source`]. Any fault gives one whose every lookup fails with the cause.
    pub fn catalog(&self, workspace: Option<&Workspace>) -> Catalog {
        self.catalog_among(workspace, Catalog::embedded(&self.home.catalog_path()))
    }

    /// The same, [pinned](Catalog::pinned) for one call, which so opens its store only once.
    pub fn catalog_for_a_call(&self, workspace: &Workspace) -> Catalog {
        let embedded = Catalog::embedded(&self.home.catalog_path()).pinned();
        self.catalog_among(Some(workspace), embedded).pinned()
    }

    fn catalog_among(&self, workspace: Option<&Workspace>, embedded: Catalog) -> Catalog {
        let unavailable = |provider, cause: &dyn std::fmt::Display| {
            Catalog::unavailable(provider, "", LookupError::new(cause))
        };
        match self.choose(workspace, &embedded) {
            Ok(Source::Embedded) => embedded,
            Ok(Source::Files(files)) => match self.home.create() {
                Ok(()) => Catalog::files(&files, &self.home.index_path(&files)),
                Err(error) => {
                    let cause = format!("{} cannot be made: {error}", self.home.dir().display());
                    unavailable(Provider::Local, &cause)
                }
            },
            Ok(Source::Live(server)) => {
                let client = server.client();
                let cache_dir = self.home.cache_dir(&client);
                Catalog::live(client, &cache_dir)
            }
            Ok(Source::Fixture(file)) => {
                // Apart from the index of the same file under `catalog:`, which is local evidence.
                let index = self.home.index_path(std::slice::from_ref(&file));
                Catalog::fixture(&file, &index.with_extension("fixture.db"))
            }
            Ok(Source::None) => unavailable(Provider::None, &HOW_TO_CONNECT),
            Err(error) => {
                let provider = match error {
                    SourceError::File(_) | SourceError::NotAServer => Provider::None,
                    SourceError::TwoServers(..) => Provider::Live,
                    SourceError::Embedded(_) => Provider::Local,
                };
                unavailable(provider, &error)
            }
        }
    }
}
