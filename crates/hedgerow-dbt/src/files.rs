//! A project's files, as they are on disk or as a call is about to leave them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use hedgerow_model::encoding::{NOT_TEXT, decode_lossy};
use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use crate::Declarations;
use crate::projects::lock;

const MAX_FILE_BYTES: u64 = 32 << 20;

/// Content that takes the place of what is on disk.
pub type Overlay = BTreeMap<PathBuf, Arc<str>>;

/// A file as it was first read, or why it could not be.
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) content: Result<Arc<str>, String>,
    declarations: OnceLock<Result<Declarations, String>>,
}

/// Every file that has been looked for on disk. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Disk(Arc<Mutex<HashMap<PathBuf, Arc<File>>>>);

pub(crate) struct Files {
    pub(crate) overlay: Overlay,
    pub(crate) disk: Disk,
}

impl File {
    fn new(path: &Path, content: Result<Arc<str>, String>) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), content, declarations: OnceLock::new() })
    }

    fn yaml(&self) -> Result<Value, String> {
        parse_yaml(&self.content.clone()?)
            .map_err(|cause| format!("{} {cause}", self.path.display()))
    }

    pub(crate) fn declarations(&self) -> Result<&Declarations, &String> {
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

fn read(path: &Path) -> Result<Arc<str>, String> {
    let problem = |e: std::io::Error| format!("{} cannot be read ({})", path.display(), e.kind());
    let metadata = path.metadata().map_err(problem)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(format!("{} is not a regular file of at most 32 MB", path.display()));
    }
    let text: Arc<str> = decode_lossy(&std::fs::read(path).map_err(problem)?).into();
    if text.contains('\0') { Err(format!("{}: {NOT_TEXT}", path.display())) } else { Ok(text) }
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

    pub(crate) fn read(&self, path: &Path) -> Result<Arc<str>, String> {
        self.open(path).content.clone()
    }

    pub(crate) fn yaml(&self, path: &Path) -> Result<Value, String> {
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
                    || followed.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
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

/// Reads YAML as leniently as dbt does. The error quotes nothing, because profiles hold passwords.
pub fn parse_yaml(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        match (yaml_limit(&error), error.location()) {
            (Some(problem), _) => problem.to_owned(),
            (None, Some(place)) => format!("is not valid YAML at line {}", place.line()),
            (None, None) => "is not valid YAML".to_owned(),
        }
    })
}

/// What to say of YAML that may well be valid, and is too large or too deep for the parser.
pub fn yaml_limit(error: &serde_saphyr::Error) -> Option<&'static str> {
    use serde_saphyr::Error::*;
    let is_limit = match error.without_snippet() {
        Budget { .. } | AliasReplayLimitExceeded { .. } => true,
        AliasError { error, .. } => return yaml_limit(error),
        ExternalMessage { msg, .. } => msg.contains("recursion limit"),
        _ => false,
    };
    is_limit.then_some("is over the limit of 250000 values or 64 levels")
}

/// The items of a list, or a lone value as a list of one.
pub(crate) fn items(value: Option<&Value>) -> &[Value] {
    match value {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items,
        Some(one) => std::slice::from_ref(one),
    }
}

pub(crate) fn text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key)?.as_str()
}

/// In lower case, since dbt finds its files in any. Empty if it is none that dbt reads.
pub fn extension(path: &Path) -> &'static str {
    let is_it = |known: &&str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known));
    ["sql", "py", "csv", "yml", "yaml"].into_iter().find(is_it).unwrap_or_default()
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
