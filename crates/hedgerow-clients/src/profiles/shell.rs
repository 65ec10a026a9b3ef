//! The variables that an agent's shell gets from its start-up files. hedgerow may have been started without them.

use std::collections::BTreeMap;

use crate::Machine;

/// The weakest first.
const FILES: [&str; 6] = [".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc"];

/// From plain `export` lines. One inside a function or a test is indented.
pub fn exports(machine: &mut dyn Machine) -> BTreeMap<String, String> {
    let Some(home) = machine.home() else { return BTreeMap::new() };
    let text =
        Vec::from_iter(FILES.iter().filter_map(|file| machine.read(&home.join(file)))).join("\n");
    let pair = |line: &str| {
        let (name, value) = line.strip_prefix("export ")?.split_once('=')?;
        let value =
            value.split(" #").next()?.trim().trim_matches(['"', '\'']).replace("$HOME/", "~/");
        Some((
            name.to_owned(),
            if value.contains(['$', '`']) { hedgerow_model::HOLE.to_owned() } else { value },
        ))
    };
    text.lines().filter_map(pair).collect()
}
