//! `hedgerow scan`

mod formats;
mod report;

use std::path::PathBuf;
use std::time::Duration;

use hedgerow_model::text::counted;
use hedgerow_steward::{Baseline, Filter, Kind, Steward, Timed, fixed_ids};
use hedgerow_workspace::Settings;

use self::report::Report;
use super::via::Via;
use crate::arguments::kind_parser;
use crate::{CommandResult, Context, Failure, output, progress};

pub(super) use self::formats::print_findings;
pub(super) use self::report::{describe_unknown, whose};

/// Find the catalog's gaps, the most pressing first
///
/// It changes nothing in the catalog, and needs no workspace. It exits 1 if something could not be read, or if a finding is not in the baseline.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow scan
  hedgerow scan --kind pii-untagged --domain finance --format csv
  hedgerow scan --json > baseline.json
  hedgerow scan --baseline baseline.json --timeout 10m")]
pub(crate) struct Args {
    /// Only this domain and its sub-domains, by URN or id
    #[arg(long, value_name = "DOMAIN")]
    domain: Vec<String>,

    /// Only this client's findings
    #[arg(long, value_name = "ID")]
    client: Option<String>,
    /// Only this platform, such as snowflake
    #[arg(long, value_name = "NAME")]
    platform: Vec<String>,

    /// Only these kinds of finding
    #[arg(long, value_delimiter = ',', value_parser = kind_parser())]
    kind: Vec<Kind>,

    /// Only datasets whose URN holds this text
    #[arg(long, value_name = "TEXT")]
    urn: Option<String>,

    /// How to print the result [default: table]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Print at most this many findings [default: 20 in a table, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// Fail only on findings that this earlier `scan --json` lacks
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Use this profile instead of the workspace's profile.yaml
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,

    /// Stop reading after this long, such as 90s or 10m. The rest is unknown
    #[arg(long, value_name = "TIME", value_parser = crate::arguments::seconds)]
    timeout: Option<Duration>,

    #[command(flatten)]
    via: Via,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Markdown,
}

const TABLE_LIMIT: usize = 20;

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let format = match (self.format, context.json) {
            (None | Some(Format::Json), true) => Format::Json,
            (Some(_), true) => return Err(Failure::usage("--json and --format disagree")),
            (format, false) => format.unwrap_or(Format::Table),
        };
        let baseline = self.baseline.as_deref().map(Baseline::load).transpose()?;
        let client = context.work_for(self.client.as_deref())?;
        let (settings, workspace) = (Settings::from_env()?, context.workspace());
        let catalog = settings.catalog(workspace.as_ref());
        let mut steward = Steward::open(&settings, workspace.as_ref(), self.profile.as_deref())?;
        let server = self.via.connect(&mut steward, &settings, workspace.as_ref(), false)?;
        if let Some(allowed) = self.timeout {
            steward = steward.with_inventory(match &server {
                Some(server) => Box::new(Timed::new(server.route.clone(), allowed)),
                None => Box::new(Timed::new(catalog.clone(), allowed)),
            });
        }
        let filter = Filter {
            domains: self.domain,
            platforms: self.platform,
            kinds: self.kind,
            urn: self.urn,
            client,
        };
        let scan = progress::with_count(|progress| steward.scan(&filter, progress))?;
        let changes = fixed_ids(steward.state_dir())
            .map_err(Failure::from)
            .and_then(|repaired| Ok(steward.remember(&scan, &repaired)?));
        let usual_limit = if format == Format::Table { TABLE_LIMIT } else { usize::MAX };
        let report = Report {
            scan: &scan,
            provider: catalog.provider(),
            origin: catalog.origin(),
            changes: changes.as_ref().ok(),
            unexpected: baseline.map(|it| scan.findings.filter(&|f| it.lacks(f))),
            limit: self.limit.unwrap_or(usual_limit),
        };
        scan.warnings.iter().for_each(|warning| output::warn(warning));
        match format {
            Format::Table => formats::table(&report, &mut context.out),
            Format::Json => context.out.json(&report.as_json())?,
            Format::Csv => {
                scan.limits.iter().for_each(|limit| output::warn(limit));
                formats::csv(&report, &mut context.out);
            }
            Format::Markdown => formats::markdown(&report, &mut context.out),
        }
        let unexpected = report.unexpected.map_or(0, |findings| findings.len());
        changes?;
        if let Some(first) = scan.unknown.first() {
            let parts = counted(scan.unknown.len(), "part");
            let failure =
                Failure::new(format!("the scan is incomplete: {parts} could not be read"));
            return Err(failure.with_details(vec![describe_unknown(first)]));
        } else if self.baseline.is_some() && scan.datasets == 0 {
            return Err(Failure::new(
                "no dataset was scanned, so nothing was held to the baseline",
            ));
        } else if unexpected > 0 {
            return Err(Failure::new(format!(
                "the baseline lacks {}",
                counted(unexpected, "finding")
            )));
        }
        Ok(())
    }
}
