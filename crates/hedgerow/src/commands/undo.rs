//! `hedgerow undo`

use hedgerow_steward::mend::{Choices, Outcome, Round};

use super::mend::run::MendRun;
use super::via::Via;
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure};

/// Reverse one change that `mend` made
///
/// It shows the exact change and asks at your terminal. If anyone has changed the value since, it
/// writes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow undo 3fa41c09be")]
pub(crate) struct Args {
    /// The id of the change, or of the finding that it repaired
    id: String,

    #[command(flatten)]
    via: Via,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let (run, journal) = MendRun::open(context, None, &self.via)?;
        let repair = journal.repair(&self.id)?;
        let mut terminal = Terminal::open("undo")?;
        let (editor, choices) = (run.editor.as_ref(), Choices::default());
        let mut round = Round::begin(&run.steward, editor, journal, choices, &run.catalog)?;
        let step = round.undo(&repair, &mut terminal)?;
        run.report(context, &round.finish()?)?;
        if step.outcome != Outcome::Verified {
            return Err(Failure::new("nothing was undone"));
        }
        Ok(())
    }
}
