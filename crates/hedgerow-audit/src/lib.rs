//! The audit trail, with redaction and migrations.
