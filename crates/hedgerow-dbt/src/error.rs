//! Why part of a project could not be read. No message quotes a file, because profiles hold passwords.

use std::io::ErrorKind;
use std::path::PathBuf;

use hedgerow_model::encoding::NOT_TEXT;

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum DbtError {
    #[error("{} cannot be read ({})", .0.display(), .1)]
    Unreadable(PathBuf, ErrorKind),
    #[error("{} is not a regular file of at most 32 MB", .0.display())]
    NotAFile(PathBuf),
    #[error("{}: {NOT_TEXT}", .0.display())]
    NotText(PathBuf),
    #[error("{} {}", .0.display(), .1)]
    Yaml(PathBuf, YamlError),
    #[error("no dbt project was found at {0}")]
    NoProject(String),
    #[error("no profiles.yml was found for dbt")]
    NoProfilesFile,
    #[error("the dbt project names no profile")]
    NoProfile,
    #[error("dbt's {0} is known only at run time")]
    KnownAtRunTime(&'static str),
    #[error("{} has no {what} named {name:?}", path.display())]
    NotInProfiles { path: PathBuf, what: &'static str, name: String },
    #[error("the dbt source {0}.{1} is not declared")]
    UndeclaredSource(String, String),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum YamlError {
    #[error("is over the limit of 250000 values or 64 levels")]
    TooLarge,
    #[error("is not valid YAML{}", .0.map(|line| format!(" at line {line}")).unwrap_or_default())]
    Invalid(Option<u64>),
}
