//! The path by which a host should start us.

use hedgerow_model::path::canonical;
use std::env;
use std::path::{Path, PathBuf};

use crate::InstallError;

pub const NAME: &str = "hedgerow";

/// The path by which we were started, since a link such as `~/.local/bin/hedgerow` outlives the
/// versioned folder that it points into.
pub fn own_path() -> Result<String, InstallError> {
    let real = env::current_exe().map_err(InstallError::NoProgram)?;
    let invoked = env::args_os().next().and_then(|word| on_path(Path::new(&word)));
    let stable = invoked.filter(|path| has_our_name(path) && is_same_file(path, &real));
    let path = stable.and_then(|path| without_dots(&path)).unwrap_or(real);
    let text = path.to_str().filter(|_| has_our_name(&path)).map(str::to_owned);
    text.ok_or(InstallError::UnfitProgram(path))
}

/// `../bin/hedgerow` must go on working when the current folder is gone.
fn without_dots(path: &Path) -> Option<PathBuf> {
    if path.iter().any(|part| part == "..") {
        return Some(canonical(path.parent()?).ok()?.join(path.file_name()?));
    }
    std::path::absolute(path).ok()
}

/// The file that would run for this name or path.
pub fn on_path(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return program.is_file().then(|| program.to_owned());
    }
    let mut name = program.to_owned();
    if name.extension().is_none() {
        name.set_extension(env::consts::EXE_EXTENSION);
    }
    let folders = env::var_os("PATH")?;
    let folders = env::split_paths(&folders).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// Whether the path lies in a temporary folder or a cache, such as the one that `uvx` runs from.
pub fn is_transient(path: &Path) -> bool {
    let folders = [Some(env::temp_dir()), dirs::cache_dir(), Some("/var/tmp".into())];
    folders.iter().flatten().any(|folder| path.starts_with(folder))
        || path.iter().any(|part| part == ".cache" || part == "archive-v0")
}

pub(crate) fn has_our_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(NAME))
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || canonical(one).is_ok_and(|one| canonical(other).is_ok_and(|it| it == one))
}
