//! A project's files, as they are on disk or as a call is about to leave them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hedgerow_model::encoding::decode_lossy;
use hedgerow_model::path::canonical;
use serde_json::Value;

use crate::{DbtError, Declarations, parse_yaml};

const MAX_FILE_BYTES: u64 = 32 << 20;

/// Content that takes the place of what is on disk.
pub type Overlay = BTreeMap<PathBuf, Arc<str>>;

/// A file as it was first read, or why it could not be.
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) content: Result<Arc<str>, DbtError>,
    declarations: OnceLock<Result<Declarations, DbtError>>,
}

/// Every file that has been looked for on disk. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Disk(Arc<Mutex<HashMap<PathBuf, Arc<File>>>>);

pub(crate) struct Files {
    pub(crate) overlay: Overlay,
    pub(crate) disk: Disk,
}

impl File {
    fn new(path: &Path, content: Result<Arc<str>, DbtError>) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), content, declarations: OnceLock::new() })
    }

    fn yaml(&self) -> Result<Value, DbtError> {
        parse_yaml(&self.content.clone()?).map_err(|cause| DbtError::Yaml(self.path.clone(), cause))
    }

    pub(crate) fn declarations(&self) -> Result<&Declarations, &DbtError> {
        self.declarations.get_or_init(|| Ok(Declarations::of(&self.path, &self.yaml()?))).as_ref()
    }
}

impl Disk {
    pub(crate) fn open(&self, path: &Path) -> Arc<File> {
        let known = lock(&self.0).get(path).cloned();
        known.unwrap_or_else(|| {
            let file = File::new(path, read(path));
            Arc::clone(lock(&self.0).entry(path.to_owned()).or_insert(file))
        })
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        lock(&self.0).keys().cloned().collect()
    }
}

fn read(path: &Path) -> Result<Arc<str>, DbtError> {
    let problem = |e: std::io::Error| DbtError::Unreadable(path.to_owned(), e.kind());
    let metadata = path.metadata().map_err(problem)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(DbtError::NotAFile(path.to_owned()));
    }
    let text: Arc<str> = decode_lossy(&std::fs::read(path).map_err(problem)?).into();
    if text.contains('\0') { Err(DbtError::NotText(path.to_owned())) } else { Ok(text) }
}

impl Files {
    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.overlay.contains_key(path) || path.is_file()
    }

    pub(crate) fn open(&self, path: &Path) -> Arc<File> {
        match self.overlay.get(path) {
            Some(content) => File::new(path, Ok(Arc::clone(content))),
            None => self.disk.open(path),
        }
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Arc<str>, DbtError> {
        self.open(path).content.clone()
    }

    pub(crate) fn yaml(&self, path: &Path) -> Result<Value, DbtError> {
        self.open(path).yaml()
    }

    /// Every file beneath a folder, in order.
    pub(crate) fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> =
            self.overlay.keys().filter(|path| path.starts_with(folder)).cloned().collect();
        let mut pending = vec![folder.to_owned()];
        // Links can lead back to a folder, or to one folder in very many ways.
        let mut followed = HashSet::new();
        while let Some(folder) = pending.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let (path, kind) = (entry.path(), entry.file_type().ok());
                if kind.is_some_and(|kind| kind.is_file()) || !path.is_dir() {
                    files.push(path);
                } else if kind.is_some_and(|kind| kind.is_dir())
                    || followed.insert(canonical(&path).unwrap_or_else(|_| path.clone()))
                {
                    pending.push(path);
                }
            }
        }
        files.sort();
        files.dedup();
        files
    }
}

/// In lower case, since dbt finds its files in any. Empty if it is none that dbt reads.
pub fn extension(path: &Path) -> &'static str {
    if is_template(path) {
        return "sql";
    }
    let is_it = |known: &&str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known));
    ["sql", "py", "csv", "yml", "yaml"].into_iter().find(is_it).unwrap_or_default()
}

pub(crate) fn stem(path: &Path) -> String {
    let plain = if is_template(path) { &path.with_extension("") } else { path };
    plain.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// dbt reads these only under a flag of the project.
pub(crate) fn is_template(path: &Path) -> bool {
    [".sql.j2", ".sql.jinja", ".sql.jinja2"]
        .iter()
        .any(|end| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}
