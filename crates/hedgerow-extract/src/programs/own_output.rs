//! What our own commands would show an agent of other clients, which is judged as a read.

use std::path::Path;

use hedgerow_model::{Confidence, Intent, TableName, Target, Urn};

use super::grammar::after_verbs;
use crate::Walker;
use crate::base::{Arguments, Finding, Text};

pub(super) fn note(walker: &mut Walker<'_>, args: &Arguments) {
    if let [command, verb, name] = args.operands.as_slice()
        && (command.as_str(), verb.as_str()) == ("catalog", "show")
        && !name.has_hole()
    {
        let table = || Target::Table(TableName::dotted(name));
        let target = Urn::parse(name.as_str()).map_or_else(|_| table(), Target::Urn);
        walker.touch(Finding::new(target, Intent::Search, Confidence::Medium, "shell"), name);
    }
    let folder = args.value("-C").map_or(".", Text::as_str);
    walker.use_file(folder, Intent::Search, false, false);
    if let Some(paths) = after_verbs("check", &args.operands) {
        let folder = walker.path(folder);
        let paths = paths.iter().map(Text::as_str).chain(paths.is_empty().then_some("."));
        paths.for_each(|it| {
            walker.use_file(
                &crate::paths::absolute(&folder, it).to_string_lossy(),
                Intent::Search,
                true,
                false,
            )
        });
    }
    if covers_every_client(walker, args, &walker.path(folder)) {
        walker.show_every_client();
    }
}

impl Walker<'_> {
    /// Counts as a read of their list, if there is any client but the session's own.
    pub(crate) fn show_every_client(&mut self) {
        let context = self.context;
        let has_others =
            context.clients.clients.iter().any(|it| Some(&it.id) != context.client.as_ref());
        if let Some(state) =
            context.state_dir.as_ref().filter(|_| has_others || context.has_broken_clients)
        {
            self.use_file(&state.join("clients.yaml").to_string_lossy(), Intent::Read, false, true);
        }
    }

    pub(crate) fn is_in_workspace(&self, folder: &Path) -> bool {
        self.context.is_in_workspace.as_ref().is_none_or(|is_inside| is_inside(folder))
    }
}

fn covers_every_client(walker: &Walker<'_>, args: &Arguments, folder: &Path) -> bool {
    let own = walker.context.client.as_deref().and_then(|id| walker.context.clients.named(id));
    let is_own = |name: &Text| {
        own.is_some_and(|it| {
            [&it.id, &it.name, it.domain.id(), it.domain.as_str()]
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name))
        })
    };
    let named = Vec::from_iter(args.values("--client --domain"));
    let is_narrowed = !named.is_empty() && named.iter().all(|it| is_own(it));
    let word = |at: usize| args.operands.get(at).map_or("", Text::as_str);
    match (word(0), word(1)) {
        ("client" | "catalog", "list") | ("run", _) => true,
        ("replay", _) => args.has("--transcripts"),
        ("audit" | "doctor", _) => args.has("--all") || !walker.is_in_workspace(folder),
        ("report", _) if named.is_empty() => !args.has("--for-client"),
        ("scan" | "report", _) => !is_narrowed,
        _ => false,
    }
}
