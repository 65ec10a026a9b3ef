//! `hedgerow demo seed`

use hedgerow_catalog::Seed;
use hedgerow_workspace::Settings;
use serde_json::json;

use super::folder::CATALOG;
use crate::{CommandResult, Context, Failure, output};

/// Load the demo catalog into the DataHub server
///
/// It only adds. An entity that the server already has with other content is left alone.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  DATAHUB_GMS_URL=http://localhost:8080 hedgerow demo seed
  hedgerow demo seed --json")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> CommandResult {
        let client = Settings::from_env()?.client(context.workspace().as_ref())?;
        output::log(&format!("Writing the demo catalog to {}", client.url()));
        let summary = Seed::parse(CATALOG)?.load(&client).map_err(|error| {
            Failure::from(error).with_help("It is safe to run this again: it adds what is missing.")
        })?;
        let result = json!({
            "server": client.url(),
            "written": summary.written,
            "unchanged": summary.unchanged,
            "left_alone": summary.left_alone,
        });
        context.show(result, |out| {
            out.field("Server", client.url());
            let counts = format!("{} written, {} unchanged", summary.written, summary.unchanged);
            out.field("Entities", &counts);
            out.list("Left alone", &summary.left_alone);
            if !summary.left_alone.is_empty() {
                out.field("", "The server already has these, with other content.");
            }
            out.blank();
            out.paragraph("Check it with `hedgerow demo verify`.");
        })
    }
}
