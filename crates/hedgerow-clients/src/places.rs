//! Where other platforms keep the settings that Linux has in the home folder.

use std::path::{Path, PathBuf};

type Folder = (&'static str, &'static str);
const ROAMING: Folder = ("APPDATA", "AppData/Roaming");
const LOCAL: Folder = ("LOCALAPPDATA", "AppData/Local");

const ON_WINDOWS: [(&str, Folder, &str); 5] = [
    (".pg_service.conf", ROAMING, "postgresql/.pg_service.conf"),
    (".pgpass", ROAMING, "postgresql/pgpass.conf"),
    (".mylogin.cnf", ROAMING, "MySQL/.mylogin.cnf"),
    (".config/gcloud", ROAMING, "gcloud"),
    (".config/snowflake", LOCAL, "snowflake"),
];

/// The file or folder that is `~/NAME` on Linux.
pub fn usual(home: &Path, name: &str) -> PathBuf {
    let beneath = |unix: &str, place: PathBuf| {
        Some(PathBuf::from_iter(place.iter().chain(Path::new(name).strip_prefix(unix).ok()?)))
    };
    let moved = if cfg!(windows) {
        ON_WINDOWS.iter().find_map(|(unix, (variable, default), inside)| {
            beneath(
                unix,
                std::env::var_os(variable)
                    .map_or_else(|| home.join(default), PathBuf::from)
                    .join(inside),
            )
        })
    } else if cfg!(target_os = "macos") {
        beneath(".config/snowflake", home.join("Library/Application Support/snowflake"))
    } else {
        None
    };
    moved.unwrap_or_else(|| home.join(name))
}
