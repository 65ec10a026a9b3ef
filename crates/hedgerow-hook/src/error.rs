//! Why the hook could not do part of its work.

#[derive(Debug, thiserror::Error)]
pub(crate) enum HookError {
    #[error(transparent)]
    NoHome(#[from] hedgerow_workspace::NoHome),
    #[error(transparent)]
    Policy(#[from] hedgerow_workspace::WorkspaceError),
    #[error(transparent)]
    Catalog(#[from] hedgerow_model::LookupError),
    #[error(transparent)]
    Trail(#[from] hedgerow_audit::AuditError),
    #[error("the audit trail did not answer in time")]
    TrailLate,
    #[error(transparent)]
    File(#[from] hedgerow_disk::FileError),
    #[error(transparent)]
    WriteBack(#[from] hedgerow_review::WriteBackError),
    #[error(transparent)]
    Spawn(#[from] std::io::Error),
    #[error(transparent)]
    Unfinished(#[from] hedgerow_guard::deadline::Failure),
}
