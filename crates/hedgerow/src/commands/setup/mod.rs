//! `hedgerow setup`

mod finish;
mod links;
mod plan;

use std::path::PathBuf;

use hedgerow_discovery::{Laptop, Memory};
use hedgerow_workspace::{Settings, resolve_links};

pub(crate) use self::links::{Link, domain_named};
pub(crate) use self::plan::{Plan, folders_in};
use super::policy::with_source_line;
use crate::output::warn;
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure};

/// The keys that stand for clients. `s` is for what is shared.
const KEYS: &str = "123456789abcdefghijklmnopqrtuvwxyzABCDEFGHIJKLMNOPQRTUVWXYZ";

/// Find your clients and their connections, and guard your agents
///
/// Each folder under DIR is proposed as a client. It only reads files: it runs nothing, and
/// connects to no database. Run again, it proposes only what is new.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow setup ~/clients
  hedgerow setup ~/clients --dry-run --json")]
pub(crate) struct Args {
    /// A folder that holds one folder for each client [default: as last time, else ~/clients]
    #[arg(value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Show the proposal, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept the proposal without being asked
    #[arg(long, conflicts_with = "dry_run")]
    yes: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let settings = Settings::from_env()?;
        let mut memory = Memory::read(settings.home.dir())?;
        // Whoever removes the whole list means to start again.
        if !settings.home.clients_path().exists() {
            memory.added.clear();
        }
        let roots = self.roots(context, &settings, &memory)?;
        let laptop = Laptop::new(settings.user_home.as_deref().map(resolve_links));
        let mut plan = Plan::new(&roots, &settings, &laptop, &memory)?;
        plan.gaps.iter().for_each(|gap| warn(gap));
        if self.dry_run {
            return context.show(plan.json(), |out| plan.print(out));
        }
        let mut terminal = None;
        if !context.json {
            plan.print(&mut context.out);
            context.out.flush();
        }
        if !self.yes {
            let advice = |failure: Failure| {
                failure.with_help("Add --yes to accept the proposal, or --dry-run to only see it.")
            };
            let terminal = terminal.insert(Terminal::open("setup").map_err(advice)?);
            assign(&mut plan, terminal)?;
            let question = if plan.adds_anything() {
                "Write that, import the dbt projects and install the hooks?"
            } else {
                "Bring the dbt projects and the hooks up to date?"
            };
            if !terminal.confirm(&[String::new()], question)? {
                return Err(Failure::new("nothing was written"));
            }
        }
        if plan.adds_anything() {
            plan.write(&settings)?;
        }
        memory.roots.extend(roots);
        memory.added.extend(plan.additions());
        memory.save(settings.home.dir())?;
        // The settings hold the clients as they were.
        let settings = Settings::from_env()?;
        settings.clients().map_err(with_source_line)?;
        finish::run(context, &settings, &laptop, &plan, &mut memory, terminal)
    }

    fn roots(
        &self,
        context: &Context,
        settings: &Settings,
        memory: &Memory,
    ) -> Result<Vec<PathBuf>, Failure> {
        let mut roots =
            Vec::from_iter(self.roots.iter().map(|it| resolve_links(&context.dir.join(it))));
        if roots.is_empty() {
            let usual = settings
                .user_home
                .iter()
                .map(|it| resolve_links(&it.join("clients")))
                .filter(|_| memory.roots.is_empty());
            roots.extend(memory.roots.iter().cloned().chain(usual).filter(|it| it.is_dir()));
        }
        let help = "Name the folder that holds one folder for each client, as in `hedgerow setup ~/clients`.";
        let home = settings.user_home.as_deref().map(resolve_links);
        match roots
            .iter()
            .find(|it| !it.is_dir() || Some(*it) == home.as_ref() || it.join(".git").exists())
        {
            None if roots.is_empty() => {
                Err(Failure::usage("there is no folder of clients to look in").with_help(help))
            }
            None => Ok(roots),
            Some(root) if root.join(".git").exists() => Err(Failure::usage(format!(
                "{} is one repository, and not a folder of clients",
                root.display()
            ))
            .with_help(format!("{help} To guard this one alone, run `hedgerow init` in it."))),
            Some(root) => {
                Err(Failure::usage(format!("{} is not a folder of clients", root.display()))
                    .with_help(help))
            }
        }
    }
}

/// Asks whose each address is that no folder, or more than one, uses.
fn assign(plan: &mut Plan, terminal: &mut Terminal) -> CommandResult {
    let mut legend =
        Vec::from_iter(KEYS.chars().zip(&plan.clients).map(|(key, it)| format!("{key} {}", it.id)))
            .join(", ");
    legend += ", s shared, Enter to leave it";
    for (number, unclaimed) in std::mem::take(&mut plan.unclaimed).into_iter().enumerate() {
        if number == 0 {
            terminal.say(&format!("Whose is each? Press one key: {legend}."))?;
        }
        loop {
            let key = terminal
                .key(&format!("  {}?", unclaimed.at))?
                .ok_or_else(|| Failure::new("nothing was written"))?;
            match (key, KEYS.find(key).and_then(|at| plan.clients.get_mut(at))) {
                (_, Some(client)) => client.connections.extend(unclaimed.claims),
                ('s' | 'S', _) => plan.shared.extend(unclaimed.claims),
                ('\r' | '\n' | ' ', _) => plan.unclaimed.push(unclaimed),
                _ => {
                    terminal.say(&format!("Press one of these: {legend}."))?;
                    continue;
                }
            }
            break;
        }
    }
    Ok(())
}
