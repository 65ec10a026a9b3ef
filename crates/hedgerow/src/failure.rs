//! How a command ends when it cannot do its job.

use std::error::Error;

use hedgerow_audit::AuditError;
use hedgerow_workspace::WorkspaceError;

/// A command whose result is also an exit status gives that as `T`.
pub(crate) type CommandResult<T = ()> = Result<T, Failure>;

const FAILURE: u8 = 1;
const USAGE: u8 = 2;

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) message: String,
    /// Lines shown as they are, between the message and the help.
    pub(crate) details: Vec<String>,
    pub(crate) help: Option<String>,
    pub(crate) status: u8,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), details: Vec::new(), help: None, status: FAILURE }
    }

    /// The command line itself is at fault.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self { status: USAGE, ..Self::new(message) }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }
}

/// Lets `?` take any library's error, and keeps the help of those that have some.
impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let any: &dyn Error = &error;
        if let Some(fault) = any.downcast_ref::<WorkspaceError>() {
            let message = format!("{}: {}", fault.location(), fault.message);
            return Self { help: fault.help.clone(), ..Self::new(message) };
        }
        let help = any.downcast_ref().and_then(AuditError::help).map(str::to_owned);
        Self { help, ..Self::new(error.to_string()) }
    }
}
