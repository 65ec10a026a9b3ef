//! dbt's command line, where one flag may take several words.

use hedgerow_dbt::Selectors;

use crate::base::{Text, listed, tail};

const SELECT: &str = "-s --select -m --models --model";
const LISTS: &str =
    "--exclude --resource-type --resource-types --exclude-resource-type --exclude-resource-types";
const VALUED: &str = "\
    -t --target --profile --profiles-dir --project-dir --vars --args --inline --inline-direct --selector --sql \
    --state --defer-state --threads --limit --output -o --target-path --log-path --log-level --log-level-file \
    --log-format --log-format-file --printer-width --warn-error-options --indirect-selection --sample \
    --event-time-start --event-time-end --record-timing-info -r";

#[derive(Default)]
pub(super) struct Flags {
    options: Vec<(String, Text)>,
    pub(super) operands: Vec<Text>,
}

impl Flags {
    pub(super) fn parse(args: &[Text]) -> Self {
        let (mut flags, mut args) = (Self::default(), args.iter().peekable());
        while let Some(arg) = args.next() {
            if !arg.starts_with('-') {
                flags.operands.push(arg.clone());
                continue;
            }
            let (name, joined) = match arg.split_once('=') {
                Some((name, value)) if arg.starts_with("--") => (name, Some(value)),
                _ if arg.starts_with("--") => (arg.as_str(), None),
                _ => {
                    // `-fs x` and `-tprod`: letters up to the first that takes a value.
                    let end = arg.find(['s', 'm', 't']).map_or(arg.len(), |at| at + 1);
                    let letters = arg.get(1..end).unwrap_or_default().chars();
                    flags
                        .options
                        .extend(letters.map(|letter| (format!("-{letter}"), Text::default())));
                    let Some((name, _)) = flags.options.pop() else { continue };
                    let rest = tail(arg, end).trim_start_matches('=');
                    flags.take(&name, (!rest.is_empty()).then(|| arg.part(rest)), &mut args);
                    continue;
                }
            };
            flags.take(name, joined.map(|value| arg.part(value)), &mut args);
        }
        flags
    }

    fn take(
        &mut self,
        name: &str,
        joined: Option<Text>,
        args: &mut std::iter::Peekable<std::slice::Iter<'_, Text>>,
    ) {
        let is_list = listed(SELECT, name) || listed(LISTS, name);
        let value = joined.or_else(|| args.next_if(|_| is_list || listed(VALUED, name)).cloned());
        self.options.push((name.into(), value.unwrap_or_default()));
        while let Some(more) = args.next_if(|next| is_list && !next.starts_with('-')) {
            self.options.push((name.into(), more.clone()));
        }
    }

    pub(super) fn values(&self, names: &str) -> impl Iterator<Item = &Text> {
        self.options.iter().filter(move |(name, _)| listed(names, name)).map(|(_, value)| value)
    }

    pub(super) fn value(&self, names: &str) -> Option<&Text> {
        self.values(names).last()
    }

    pub(super) fn string(&self, names: &str) -> Option<String> {
        self.value(names).map(|value| value.as_str().to_owned())
    }

    pub(super) fn selectors(&self) -> Selectors {
        let all = |names| self.values(names).map(|value| value.as_str().to_owned()).collect();
        Selectors {
            select: all(SELECT),
            exclude: all("--exclude"),
            selector: self.string("--selector"),
        }
    }
}
