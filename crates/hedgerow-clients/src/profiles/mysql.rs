//! The clients of MySQL and MariaDB, whose option files beat their variables.

use std::path::{Path, PathBuf};

use hedgerow_model::ServerKind;

use super::entries;
use crate::Field::{ExtraFile, File, Hidden, Host, NoFiles, Port, Profile};
use crate::locator::Layer::{Saved, Variables};
use crate::{Found, Locator, Machine};

pub const MYSQL: Locator = Locator {
    kind: ServerKind::Mysql,
    options: &[
        ("-h --host", Host),
        ("-P --port", Port),
        ("-S --socket", crate::Field::Socket),
        ("--defaults-file", File),
        ("--defaults-extra-file", ExtraFile),
        ("--defaults-group-suffix", Profile),
        ("--no-defaults", NoFiles),
        // That file is encrypted.
        ("--login-path", Hidden),
    ],
    layers: &[
        Variables(&[("MYSQL_GROUP_SUFFIX", Profile)]),
        Saved(option_files),
        Variables(&[("MYSQL_HOST", Host), ("MYSQL_TCP_PORT", Port)]),
    ],
};

const DEEPEST_INCLUDE: u8 = 3;
const GROUPS: [&str; 5] = ["client", "mysql", "client-server", "client-mariadb", "mariadb-client"];

fn option_files(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let files = match (found.get(NoFiles), found.get(File)) {
        (Some(_), _) => return None,
        (None, Some(only)) => vec![Some(PathBuf::from(only))],
        (None, None) if cfg!(windows) => {
            let folders =
                [machine.variable("WINDIR"), Some("C:/".to_owned())].into_iter().flatten();
            let files = folders
                .flat_map(|it| ["my.ini", "my.cnf"].map(|name| Some(Path::new(&it).join(name))));
            // The clients that Cygwin and MSYS2 ship read the last.
            files
                .chain([
                    found.get(ExtraFile).map(PathBuf::from),
                    machine.home().map(|it| it.join(".my.cnf")),
                ])
                .collect()
        }
        (None, None) => vec![
            Some("/etc/my.cnf".into()),
            Some("/etc/mysql/my.cnf".into()),
            machine.variable("MYSQL_HOME").map(|it| Path::new(&it).join("my.cnf")),
            found.get(ExtraFile).map(PathBuf::from),
            machine.home().map(|home| home.join(".my.cnf")),
        ],
    };
    let suffix = found.get(Profile).unwrap_or_default();
    let is_read = |group: &str| {
        GROUPS.contains(&group) || group.strip_suffix(suffix).is_some_and(|it| GROUPS.contains(&it))
    };
    let mut all = Found::default();
    // The last value that is read wins.
    for file in files.iter().flatten().rev() {
        let text = with_includes(file, machine, DEEPEST_INCLUDE);
        let mut own = Found::default();
        own.set_all(
            entries(&text).filter(|(group, ..)| is_read(group)).map(|(_, key, value)| (key, value)),
        );
        all.fill(own.from(&machine.shown(file)));
    }
    Some(all)
}

fn with_includes(file: &Path, machine: &mut dyn Machine, depth: u8) -> String {
    let text = machine.read(file).unwrap_or_default();
    let (mut whole, mut heading) = (String::new(), "");
    for line in text.lines().map(str::trim) {
        let mut included = match line.split_once(' ') {
            Some(("!include", name)) => vec![PathBuf::from(name.trim())],
            Some(("!includedir", name)) => {
                let entries = Path::new(name.trim()).read_dir().into_iter().flatten().flatten();
                entries
                    .map(|it| it.path())
                    .filter(|it| it.extension().is_some_and(|it| it == "cnf"))
                    .collect()
            }
            _ => Vec::new(),
        };
        included.sort();
        if line.starts_with('[') {
            heading = line;
        }
        whole.extend([line, "\n"]);
        for file in included.iter().filter(|_| depth > 0) {
            whole.extend([&with_includes(file, machine, depth - 1), heading, "\n"]);
        }
    }
    whole
}
