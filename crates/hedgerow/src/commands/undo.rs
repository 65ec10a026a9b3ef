//! `hedgerow undo`

use hedgerow_steward::mend::{Choices, Outcome, Round};

use super::mend::sitting::Sitting;
use super::via::Via;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::terminal::Terminal;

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
        let (sitting, journal) = Sitting::open(context, None, &self.via)?;
        let repair = journal.repair(&self.id)?;
        let mut terminal = Terminal::open("undo")?;
        let (editor, choices) = (sitting.editor.as_ref(), Choices::default());
        let mut round = Round::begin(&sitting.steward, editor, journal, choices, &sitting.catalog)?;
        let step = round.undo(&repair, &mut terminal)?;
        let status = sitting.report(context, &round.finish()?)?;
        if step.outcome != Outcome::Verified {
            return Err(Failure::new("nothing was undone"));
        }
        Ok(status)
    }
}
