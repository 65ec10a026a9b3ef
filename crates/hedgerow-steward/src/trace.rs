//! OpenTelemetry spans. They go nowhere unless the program has set a tracer provider.
//!
//! A span takes only ids, counts and words fixed in the source. So no text from a catalog, a
//! person, a model or an error can reach a collector.

use std::sync::OnceLock;

use opentelemetry::global::{self, BoxedSpan};
use opentelemetry::trace::{Span as _, SpanContext, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};

use crate::Finding;
use crate::mend::{Answer, Outcome};

/// A process runs one command, but the steward may work on another thread than the one that began it.
static ROOT: OnceLock<SpanContext> = OnceLock::new();

/// It ends when it is dropped.
pub struct Span(BoxedSpan);

impl Span {
    /// The parent of every later span.
    pub fn command(name: &'static str) -> Self {
        let mut span = Self::start("hedgerow.command");
        span.word("hedgerow.command", name);
        ROOT.get_or_init(|| span.0.span_context().clone());
        span
    }

    pub(crate) fn start(name: &'static str) -> Self {
        let under = |root: &SpanContext| Context::new().with_remote_span_context(root.clone());
        let parent = ROOT.get().map_or_else(Context::new, under);
        Self(global::tracer("hedgerow").start_with_context(name, &parent))
    }

    pub(crate) fn about(name: &'static str, finding: &Finding) -> Self {
        let mut span = Self::start(name);
        span.finding(finding);
        span
    }

    pub(crate) fn finding(&mut self, finding: &Finding) {
        self.0.set_attribute(KeyValue::new("hedgerow.finding.id", finding.id.clone()));
        self.word("hedgerow.finding.kind", finding.kind.as_str());
    }

    pub(crate) fn word(&mut self, key: &'static str, word: &'static str) {
        self.0.set_attribute(KeyValue::new(key, word));
    }

    pub(crate) fn count(&mut self, key: &'static str, count: usize) {
        self.0.set_attribute(KeyValue::new(key, i64::try_from(count).unwrap_or(i64::MAX)));
    }

    /// Leaves out the text of an edit or a dismissal.
    pub(crate) fn answer(&mut self, answer: &Answer) {
        let word = match answer {
            Answer::Yes => "yes",
            Answer::No => "no",
            Answer::Edit(_) => "edit",
            Answer::Dismiss(_) => "dismiss",
            Answer::Strike(_) => "strike",
            Answer::Split => "split",
            Answer::Quit => "quit",
        };
        self.word("hedgerow.answer", word);
    }

    /// Spelt as in a round's JSON.
    pub(crate) fn outcome(&mut self, outcome: Outcome) {
        let word = outcome.to_string().replace(' ', "_");
        self.0.set_attribute(KeyValue::new("hedgerow.outcome", word));
    }

    pub fn fail(&mut self, why: &'static str) {
        self.0.set_status(Status::error(why));
    }
}
