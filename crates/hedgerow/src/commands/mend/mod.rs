//! `hedgerow mend`

mod model;
pub(crate) mod prompt;
pub(crate) mod run;

use std::path::PathBuf;

use hedgerow_model::Urn;
use hedgerow_model::text::counted;
use hedgerow_steward::mend::{Choices, Proposer, Round, Target, Task, is_repairable};
use hedgerow_steward::tools::Tools;
use hedgerow_steward::{Filter, Finding, Kind, Scan};
use hedgerow_workspace::Settings;

use self::run::{MendRun, describe};
use super::via::Via;
use crate::arguments::kind_parser;
use crate::output::{log, warn};
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure, progress};

/// More separate changes of domain than this deserve a word on why.
const MANY_TABLES: usize = 10;

/// Repair the catalog's gaps, one approved change at a time
///
/// It scans, then shows each exact change with the gaps that it closes, and asks at your terminal. Only y or yes
/// writes, and a write counts only once it has been read back. There is no way to approve in bulk.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow mend
  hedgerow mend --propose
  hedgerow mend --kind missing-owner --owner urn:li:corpGroup:data
  hedgerow mend --target pii-untagged/email@analytics.customers")]
pub(crate) struct Args {
    /// Only the findings of this kind whose URN holds TEXT, or the one with an id that `scan` prints. May be repeated
    #[arg(long, value_name = "KIND[/COLUMN]@TEXT")]
    target: Vec<Target>,

    /// Suggest each change to the asset's owners, and do not make it. Needs a server
    #[arg(long, conflicts_with = "model")]
    propose: bool,

    /// Propose this user or group for every missing owner
    #[arg(long, value_name = "URN")]
    owner: Option<Urn>,

    /// Propose this glossary term for every PII candidate
    #[arg(long, value_name = "URN", conflicts_with = "pii_tag")]
    pii_term: Option<Urn>,

    /// Propose this tag for every PII candidate
    #[arg(long, value_name = "URN")]
    pii_tag: Option<Urn>,

    /// Propose this domain for every missing domain
    #[arg(long, value_name = "URN")]
    domain_value: Option<Urn>,

    /// Only these kinds of finding
    #[arg(long, value_delimiter = ',', value_parser = kind_parser())]
    kind: Vec<Kind>,

    /// Only datasets whose URN holds this text
    #[arg(long, value_name = "TEXT")]
    urn: Option<String>,

    /// Only this client's findings
    #[arg(long, value_name = "ID")]
    client: Option<String>,
    /// Use this profile instead of the workspace's profile.yaml
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,

    #[command(flatten)]
    via: Via,

    #[command(flatten)]
    model: model::Args,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let endpoint = self.model.endpoint()?;
        let client = context.work_for(self.client.as_deref())?;
        let proposer = self.propose.then(|| proposer(context, &self.via)).transpose()?;
        let (run, journal) = MendRun::open(context, self.profile.as_deref(), &self.via)?;
        let pii_label = self.pii_term.or(self.pii_tag);
        let choices = Choices { owner: self.owner, domain: self.domain_value, pii_label };
        choices.check(
            run.steward.inventory(),
            !self.propose && !self.via.is_mcp() && endpoint.is_none(),
        )?;
        let mut terminal = Terminal::open("mend")?;
        let filter = Filter { kinds: self.kind, urn: self.urn, client, ..Filter::default() };
        let editor = run.editor.as_ref();
        let scan = || progress::with_count(|progress| run.steward.scan(&filter, progress));
        if let Some(endpoint) = endpoint {
            if !self.target.is_empty() {
                // A mistyped target would reach the model as a catalog with no gaps.
                select(&scan()?, &self.target)?;
            }
            let round = Round::begin(&run.steward, editor, journal, choices, &run.catalog)?;
            let tools = Tools::in_round(&run.steward, None, round);
            let tools = tools.limited_to(filter, self.target);
            return self.model.run(&endpoint, context, &run, tools, &mut terminal);
        }
        let scan = scan()?;
        scan.warnings.iter().for_each(|warning| warn(warning));
        for unknown in &scan.unknown {
            warn(&format!("could not read {}", super::scan::describe_unknown(unknown)));
        }
        let findings = select(&scan, &self.target)?;

        let round = Round::begin(&run.steward, editor, journal, choices, &run.catalog)?;
        let mut round = round.proposing(proposer.as_ref());
        let mut tasks = round.plan(findings);
        tasks.sort_by_cached_key(|task| {
            self.target.iter().position(|target| task.findings.iter().any(|it| target.matches(it)))
        });
        let gaps = counted(tasks.iter().map(|it| it.findings.len()).sum(), "finding");
        log(&format!("{gaps} to go through, in {}.", counted(tasks.len(), "change")));
        let is_lone_table =
            |it: &&Task| matches!(&*it.findings, [one] if one.kind == Kind::MissingDomain);
        if tasks.iter().filter(is_lone_table).count() > MANY_TABLES {
            log(
                "A domain goes on a whole schema only where the catalog has the schema as a container, \
                and all of its tables were chosen and seem to be one client's.",
            );
        }
        for task in tasks {
            if !round.work(task, &mut terminal, &mut |step| log(&describe(step)))? {
                break;
            }
        }
        run.report(context, &round.finish()?)?;
        if self.target.is_empty() && !scan.unknown.is_empty() {
            return Err(partly_read());
        }
        Ok(())
    }
}

fn proposer(context: &Context, via: &Via) -> Result<Proposer, Failure> {
    if via.is_mcp() {
        return Err(Failure::usage("--propose needs DataHub's own API, and cannot go --via mcp"));
    }
    let client = Settings::from_env()?
        .client(context.workspace().as_ref())
        .map_err(|cause| Failure::new(format!("nothing can be proposed: {cause}")))?;
    Ok(Proposer::at(client)?)
}

fn partly_read() -> Failure {
    Failure::new("part of the catalog could not be read, so gaps may remain")
}

fn select(scan: &Scan, targets: &[Target]) -> Result<Vec<Finding>, Failure> {
    if let Some(target) = targets.iter().find(|it| !scan.findings.iter().any(|f| it.matches(&f))) {
        let among = if scan.unknown.is_empty() { "" } else { " in what could be read" };
        return Err(Failure::new(format!("no finding{among} matches the target {target}"))
            .with_help(
                "`hedgerow scan` lists the findings, less those that are waived or dismissed.",
            ));
    }
    let position = |finding: &Finding| targets.iter().position(|target| target.matches(finding));
    let is_wanted = |finding: &Finding| match targets {
        [] => is_repairable(finding.kind),
        _ => position(finding).is_some(),
    };
    let findings: Vec<Finding> = scan.findings.iter().filter(is_wanted).collect();
    let for_review = scan.findings.len() - findings.len();
    if targets.is_empty() && for_review > 0 {
        log(&format!("{for_review} more for review, with no automatic fix: see `hedgerow scan`."));
    }
    Ok(findings)
}
