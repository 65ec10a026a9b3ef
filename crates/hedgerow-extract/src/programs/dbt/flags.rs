//! dbt's command line, where one flag may take several words.

use hedgerow_dbt::Selectors;

use crate::base::{Arguments, Text, listed, tail};

const SELECT: &str = "-s --select -m --models --model";
const LISTS: &str =
    "--exclude --resource-type --resource-types --exclude-resource-type --exclude-resource-types";
const VALUED: &str = "\
    -t --target --profile --profiles-dir --project-dir --vars --args --inline --inline-direct --selector --sql \
    --state --defer-state --threads --limit --output -o --target-path --log-path --log-level --log-level-file \
    --log-format --log-format-file --printer-width --warn-error-options --indirect-selection --sample \
    --event-time-start --event-time-end --record-timing-info -r";

/// Every flag gets a value, which may be empty.
pub(super) fn parse(args: &[Text]) -> Arguments {
    let (mut flags, mut args) = (Arguments::default(), args.iter().peekable());
    while let Some(arg) = args.next() {
        if !arg.starts_with('-') {
            flags.operands.push(arg.clone());
            continue;
        }
        let (name, joined) = match arg.split_once('=') {
            Some((name, value)) if arg.starts_with("--") => (name.to_owned(), Some(value)),
            _ if arg.starts_with("--") => (arg.to_string(), None),
            _ => {
                // `-fs x` and `-tprod`: letters up to the first that takes a value.
                let end = arg.find(['s', 'm', 't']).map_or(arg.len(), |at| at + 1);
                let letters = arg.get(1..end).unwrap_or_default().chars();
                flags.options.extend(letters.map(|it| (format!("-{it}"), Some(Text::default()))));
                let Some((name, _)) = flags.options.pop() else { continue };
                let rest = tail(arg, end).trim_start_matches('=');
                (name, (!rest.is_empty()).then_some(rest))
            }
        };
        let is_list = listed(SELECT, &name) || listed(LISTS, &name);
        let next = || args.next_if(|_| is_list || listed(VALUED, &name)).cloned();
        let value = joined.map(|value| arg.part(value)).or_else(next);
        flags.options.push((name.clone(), Some(value.unwrap_or_default())));
        while let Some(more) = args.next_if(|next| is_list && !next.starts_with('-')) {
            flags.options.push((name.clone(), Some(more.clone())));
        }
    }
    flags
}

pub(super) fn string(flags: &Arguments, names: &str) -> Option<String> {
    flags.value(names).map(|value| value.to_string())
}

pub(super) fn selectors(flags: &Arguments) -> Selectors {
    let all = |names| flags.values(names).map(|value| value.to_string()).collect();
    Selectors {
        select: all(SELECT),
        exclude: all("--exclude"),
        selector: string(flags, "--selector"),
    }
}
