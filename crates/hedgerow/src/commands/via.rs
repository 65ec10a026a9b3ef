//! The flags with which `scan`, `mend` and `undo` choose their route to DataHub.

use hedgerow_steward::Steward;
use hedgerow_steward::via_mcp::{Launch, Server};
use hedgerow_workspace::{Settings, Source, SourceError, Workspace};

use crate::Failure;
use crate::output::warn;

#[derive(clap::Args)]
pub(crate) struct Via {
    /// How to reach DataHub [default: direct]
    #[arg(long, value_enum, value_name = "ROUTE")]
    via: Option<Route>,

    /// What starts that MCP server [default: $HEDGEROW_MCP_COMMAND, else uvx mcp-server-datahub@0.8.0]
    #[arg(long, value_name = "COMMAND", requires = "via")]
    mcp_command: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Route {
    /// Its HTTP API
    Direct,
    /// Its official MCP server, which sees less
    Mcp,
}

impl Via {
    pub(crate) fn is_mcp(&self) -> bool {
        self.via == Some(Route::Mcp)
    }

    /// On the MCP route, starts the server and has the steward read through it.
    pub(crate) fn connect(
        &self,
        steward: &mut Steward,
        settings: &Settings,
        workspace: Option<&Workspace>,
        may_write: bool,
    ) -> Result<Option<Server>, Failure> {
        match (self.via, &self.mcp_command) {
            (Some(Route::Mcp), _) => {}
            (_, Some(_)) => return Err(Failure::usage("--mcp-command needs --via mcp")),
            (_, None) => return Ok(None),
        }
        let Source::Live(datahub) = settings.source(workspace)? else {
            return Err(SourceError::NotAServer.into());
        };
        let line = self.mcp_command.clone().or_else(|| std::env::var("HEDGEROW_MCP_COMMAND").ok());
        let command = shlex::split(&line.unwrap_or_default())
            .ok_or_else(|| Failure::usage("the MCP command has an unclosed quote"))?;
        let (connection, dir) = (&datahub.connection, steward.state_dir());
        let server = Server::start(&Launch { command: &command, connection, dir, may_write })?;
        server.warnings.iter().for_each(|warning| warn(warning));
        steward.read_via_mcp(server.route.clone());
        Ok(Some(server))
    }
}
