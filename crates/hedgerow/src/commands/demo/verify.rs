//! `hedgerow demo verify`

use std::time::{Duration, Instant};

use hedgerow_catalog::{Catalog, Difference, Seed, differences};
use hedgerow_model::Urn;
use hedgerow_model::text::{clip, counted};
use hedgerow_workspace::Settings;
use serde_json::{Value, json};

use super::folder::{CATALOG, DemoFolder};
use crate::output::{self, Output};
use crate::{CommandResult, Context, Failure};

const PAUSE: Duration = Duration::from_secs(1);
const MOST_SHOWN: usize = 20;

/// Read the demo catalog back from the server, as the hook would
///
/// It compares effective facts, names and lineage with the bundled catalog, and uses no cache. It
/// fails on any difference.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow demo verify
  hedgerow demo verify --wait 120 --json")]
pub(super) struct Args {
    /// How long the server's search and lineage indexes may take to catch up
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    wait: u64,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> CommandResult {
        let client = Settings::from_env()?.client(context.workspace().as_ref())?;
        let urns: Vec<Urn> = Seed::parse(CATALOG)?.urns().cloned().collect();
        let folder = DemoFolder::unpack()?;
        let bundled = Catalog::files(&[folder.path("catalog.json")], &folder.path("index.db"));
        let live = Catalog::uncached(client.clone());
        let found = self.settle(|| Ok(differences(&bundled, &live, &urns)?))?;
        if context.json {
            context.out.json(&json!({
                "ok": found.is_empty(),
                "server": client.url(),
                "provider": live.provider(),
                "entities": urns.len(),
                "differences": found,
            }))?;
        } else if found.is_empty() {
            context.out.paragraph(&format!(
                "All {} entities of the demo catalog read back from {} with the same facts and \
                 lineage.",
                urns.len(),
                client.url()
            ));
        } else {
            print(&found, &mut context.out);
        }
        if found.is_empty() {
            return Ok(());
        }
        let help = if found.iter().all(Difference::may_be_lag) {
            "The server's indexes may be behind. Try again with a longer --wait."
        } else {
            "`hedgerow demo seed` adds what is missing, and replaces nothing."
        };
        let count = counted(found.len(), "difference");
        Err(Failure::new(format!("{} has {count} from the demo catalog", client.url()))
            .with_help(help))
    }

    /// Compares again for as long as lag could explain every difference.
    fn settle(
        &self,
        compare: impl Fn() -> Result<Vec<Difference>, Failure>,
    ) -> Result<Vec<Difference>, Failure> {
        let (started, wait) = (Instant::now(), Duration::from_secs(self.wait));
        let is_pending = |found: &[Difference]| {
            !found.is_empty()
                && found.iter().all(Difference::may_be_lag)
                && started.elapsed() < wait
        };
        let mut found = compare()?;
        if is_pending(&found) {
            output::log(&format!("Waiting up to {} s for the server's indexes", self.wait));
        }
        while is_pending(&found) {
            std::thread::sleep(PAUSE);
            found = compare()?;
        }
        Ok(found)
    }
}

fn print(found: &[Difference], out: &mut Output) {
    for difference in found.iter().take(MOST_SHOWN) {
        out.heading(difference.urn.as_str());
        out.field("Fact", &difference.fact);
        out.field("Expected", &clip(&only_in(&difference.expected, &difference.found), 400));
        out.field("Found", &clip(&only_in(&difference.found, &difference.expected), 400));
        out.blank();
    }
    if found.len() > MOST_SHOWN {
        out.paragraph(&format!("And {} more; --json lists them all.", found.len() - MOST_SHOWN));
    }
}

/// Of two lists, such as columns, just the items that set this one apart.
fn only_in(this: &Value, other: &Value) -> String {
    match (this.as_array(), other.as_array()) {
        (Some(items), Some(others)) => {
            json!(Vec::from_iter(items.iter().filter(|item| !others.contains(item)))).to_string()
        }
        _ => this.to_string(),
    }
}
