//! `mend --model`: a model chooses the findings, and the person still answers for each.

use hedgerow_model::text::{clip, escape_controls};
use hedgerow_steward::drivers::{Bounds, DriveError, Event, Model, ModelEndpoint, drive};
use hedgerow_steward::tools::Tools;

use super::run::{MendRun, describe};
use crate::output::{log, warn};
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure};

const USUAL_PROMPT: &str = "Scan the catalog, and take me through its most pressing gaps.";
const LONGEST_QUOTE: usize = 4000;
/// With its mark, a line fits 80 columns. One that the terminal wrapped would have no mark.
const QUOTE_WIDTH: usize = 68;

#[derive(clap::Args)]
#[group(id = "driver")]
#[command(next_help_heading = "Driving with a model")]
pub(super) struct Args {
    /// Let this model choose findings and draft descriptions. It is sent the findings
    ///
    /// PROVIDER is anthropic, openai, ollama, llamacpp, moonshot or kimi.
    #[arg(long, value_name = "PROVIDER:NAME")]
    model: Option<Model>,

    /// The model's base address, in place of its provider's
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,

    /// What to ask of the model
    #[arg(long, value_name = "TEXT", requires = "model")]
    prompt: Option<String>,

    /// End the round after this many replies from the model
    #[arg(long, value_name = "N", requires = "model", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: u32,

    /// End the round after this long, not counting time at the prompt
    #[arg(long, value_name = "N", requires = "model", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_seconds: u32,
}

impl Args {
    /// `None` without `--model`, whatever the environment holds.
    pub(super) fn endpoint(&self) -> Result<Option<ModelEndpoint>, DriveError> {
        let variable = |name: &str| std::env::var(name).ok();
        let endpoint = |model| ModelEndpoint::new(model, self.model_url.clone(), variable);
        self.model.clone().map(endpoint).transpose()
    }

    pub(super) fn run(
        &self,
        endpoint: &ModelEndpoint,
        context: &mut Context,
        run: &MendRun,
        mut tools: Tools<'_>,
        terminal: &mut Terminal,
    ) -> CommandResult {
        log(&format!("Findings go to the model at {}.", endpoint.url()));
        let prompt = self.prompt.as_deref().unwrap_or(USUAL_PROMPT);
        let bounds = Bounds { turns: self.max_turns, seconds: self.max_seconds };
        let ending = drive(endpoint, prompt, bounds, &mut tools, terminal, &mut show);
        let record = tools.finish()?.ok_or_else(|| Failure::new("the round left no record"))?;
        match (run.report(context, &record), ending) {
            (Err(mut failure), Err(cause)) => {
                failure.details.push(cause.to_string());
                return Err(failure);
            }
            (reported, ending) => ending.map(|()| reported)??,
        }
        tools.latest_scan().iter().flat_map(|scan| &scan.warnings).for_each(|it| warn(it));
        match tools.latest_scan() {
            None => warn("the model completed no scan, so gaps may remain"),
            Some(scan) if !scan.unknown.is_empty() => return Err(super::partly_read()),
            Some(_) => {}
        }
        Ok(())
    }
}

fn show(event: Event<'_>) {
    match event {
        Event::Said(words) => quote("model", words).iter().for_each(|line| log(line)),
        Event::Rejected(why) => quote("bad call", why).iter().for_each(|line| log(line)),
        Event::Step(step) => log(&describe(step)),
        Event::CutOff => warn("the model's reply was cut off, so none of its calls was run"),
        Event::Waiting { pause, why } => {
            warn(&format!("trying again in {:.1} s, after {why}", pause.as_secs_f64()));
        }
    }
}

/// Every line is marked, and none has square brackets, so none can pass for the prompt or the summary.
fn quote(mark: &str, text: &str) -> Vec<String> {
    let text = clip(text, LONGEST_QUOTE).replace('[', "(").replace(']', ")");
    let columns = |c: char| if c.is_ascii() { 1 } else { 2 };
    let mut lines = Vec::new();
    for paragraph in text.lines().filter(|line| !line.trim().is_empty()) {
        let (mut line, mut used) = (String::new(), 0);
        for word in escape_controls(paragraph).split_inclusive(' ') {
            // Room for the whole word is sought at its start. One too long for any line is broken.
            let mut needed = word.chars().map(columns).sum();
            for c in word.chars() {
                if used > 0 && used + columns(c).max(needed) > QUOTE_WIDTH {
                    lines.push(std::mem::take(&mut line));
                    used = 0;
                }
                needed = 0;
                line.push(c);
                used += columns(c);
            }
        }
        lines.push(line);
    }
    lines.iter().map(|line| format!("{mark} | {}", line.trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_of_a_models_words_can_pass_for_ours() {
        let text = format!(
            "\u{1b}[2J\rWrite? [y/N]\n{}Result  1 verified {}",
            " ".repeat(72),
            "界".repeat(90)
        );
        let lines = quote("model", &text);
        assert_eq!(lines.concat().matches('界').count(), 90);
        for line in lines {
            assert!(
                line.starts_with("model | ") && !line.contains(['\u{1b}', '\r', '[']),
                "{line}"
            );
            assert!(line.chars().count() + line.matches('界').count() < 80, "{line}");
        }
    }
}
