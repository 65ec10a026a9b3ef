//! Paths, where platforms differ: separators, drives and letter case.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

/// Follows links. On Windows the result has no `\\?\` in front, with which it would equal no other path.
pub use dunce::canonicalize as canonical;

/// As the usual file systems there do.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// With `/` between folders, which Windows accepts too.
pub fn slashed(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/").into() } else { text }
}

/// Whether `path` is `folder` or lies beneath it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    begins(path.iter(), folder.iter(), IGNORES_CASE)
}

pub fn ends_with(path: &Path, ending: impl AsRef<Path>) -> bool {
    begins(path.iter().rev(), ending.as_ref().iter().rev(), IGNORES_CASE)
}

pub fn is_same(one: &Path, other: &Path) -> bool {
    is_within(one, other) && is_within(other, one)
}

fn begins<'a>(
    mut whole: impl Iterator<Item = &'a OsStr>,
    mut start: impl Iterator<Item = &'a OsStr>,
    ignores_case: bool,
) -> bool {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase();
    start.all(|name| {
        whole.next().is_some_and(|it| it == name || ignores_case && folded(it) == folded(name))
    })
}

/// What a path means on Windows, as Git Bash, Cygwin, WSL or the system itself may spell it.
pub fn on_windows(written: &str) -> String {
    let written = written.replace('\\', "/");
    let plain = written.strip_prefix("//?/").or(written.strip_prefix("//./"));
    if let Some(plain) = plain {
        return plain
            .strip_prefix("UNC/")
            .map_or_else(|| plain.to_owned(), |share| format!("//{share}"));
    }
    let mounted = ["/cygdrive/", "/mnt/", "/"].iter().find_map(|root| written.strip_prefix(root));
    match mounted.map(|it| it.split_once('/').unwrap_or((it, ""))) {
        Some((drive, rest)) if matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic()) =>
        {
            format!("{}:/{rest}", drive.to_uppercase())
        }
        _ => written,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_windows_path_has_one_meaning() {
        for written in
            [r"C:\a\b", "C:/a/b", "/c/a/b", "/mnt/c/a/b", "/cygdrive/c/a/b", r"\\?\C:\a\b"]
        {
            assert_eq!(on_windows(written), "C:/a/b");
        }
        assert_eq!(on_windows(r"\\?\UNC\host\share"), "//host/share");
        for kept in ["/dev/null", "/mnt/data/a", "c/a", "/1/a", "//c/a"] {
            assert_eq!(on_windows(kept), kept);
        }
    }

    #[test]
    fn folders_are_compared_by_whole_names() {
        let holds = |path: &str, ignores_case| {
            begins(Path::new(path).iter(), Path::new("/a/Été").iter(), ignores_case)
        };
        assert!(holds("/a/Été/b", false) && holds("/A/éTÉ", true));
        assert!(!holds("/A/éTÉ", false) && !holds("/a/Été2", true) && !holds("/a", true));
    }
}
