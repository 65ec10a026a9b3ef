//! The hosts that `install` supports.

use std::ops::Deref;
use std::path::Path;
use std::sync::LazyLock;

use crate::known::HOSTS;
use crate::{Host, Setup};

/// A host that has a [`Setup`], whose fields it shows as its own.
#[derive(Clone, Copy)]
pub struct Installable {
    pub host: &'static dyn Host,
    setup: &'static Setup,
}

impl Installable {
    /// In order of name.
    pub fn all() -> impl Iterator<Item = Self> {
        static ALL: LazyLock<Vec<Installable>> = LazyLock::new(|| {
            let with_setup =
                |&host: &&'static dyn Host| Some(Installable { host, setup: host.setup()? });
            let mut all: Vec<_> = HOSTS.iter().filter_map(with_setup).collect();
            all.sort_by_key(|it| it.name());
            all
        });
        ALL.iter().copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|host| host.name() == name)
    }

    /// The host that this program starts.
    pub fn of_program(name: &str) -> Option<Self> {
        Self::all().find(|host| host.programs.contains(&name))
    }

    /// The host whose settings folder this is, in any letter case.
    pub fn of_folder(folder: &Path) -> Option<Self> {
        let lower = folder.to_str()?.to_lowercase();
        // Comparing the last name first is much quicker than comparing paths.
        let name = Path::new(&lower).file_name()?.to_str()?;
        Self::all().find(|host| {
            [host.folder, host.folder_in_project()]
                .iter()
                .chain(host.system_folders)
                .any(|it| it.ends_with(name) && Path::new(&lower).ends_with(it))
        })
    }

    /// The host that reads this file as its settings.
    pub fn of_file(path: &Path) -> Option<Self> {
        let lower = path.to_str()?.to_lowercase();
        let holds_it = |folder: &Path| {
            Self::of_folder(folder)
                .filter(|host| host.files().any(|it| folder.join(it) == Path::new(&lower)))
        };
        Path::new(&lower).ancestors().skip(1).take(2).find_map(holds_it)
    }

    pub fn name(self) -> &'static str {
        self.host.name()
    }
}

impl Deref for Installable {
    type Target = Setup;

    fn deref(&self) -> &Setup {
        self.setup
    }
}
