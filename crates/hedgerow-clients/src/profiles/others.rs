//! The programs whose options and variables are followed, and whose settings files are not.

use hedgerow_model::ServerKind;

use crate::Field::{Hidden, Host, Port};
use crate::Locator;
use crate::locator::Layer::Variables;

pub const SQLCMD: Locator = Locator {
    kind: ServerKind::Sqlserver,
    options: &[("-S --server -serverinstance -sqlinstance", Host)],
    layers: &[Variables(&[("SQLCMDSERVER", Host)])],
};

pub const CLICKHOUSE: Locator = Locator {
    kind: ServerKind::Clickhouse,
    options: &[("-h --host", Host), ("--port", Port), ("--connection -C --config-file", Hidden)],
    layers: &[Variables(&[("CLICKHOUSE_HOST", Host)])],
};

pub const TRINO: Locator =
    Locator { kind: ServerKind::Trino, options: &[("--server", Host)], layers: &[] };
