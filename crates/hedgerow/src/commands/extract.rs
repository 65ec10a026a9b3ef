//! `hedgerow extract`

use std::io::{self, IsTerminal, Read};

use hedgerow_model::encoding::decode_lossy;
use hedgerow_sql::{Dialect, Session, Tables};
use serde_json::json;

use crate::{CommandResult, Context, Failure};

const LIMIT_MIB: u64 = 100;

/// List the tables that SQL on stdin reads, writes and destroys
///
/// The result is always JSON. `destroys` is a subset of `writes`, and `complete` is false if the
/// SQL may touch tables that are not listed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  echo 'insert into a select * from b' | hedgerow extract
  hedgerow extract --dialect snowflake < migration.sql")]
pub(crate) struct Args {
    /// Such as snowflake, bigquery or postgres. Without it, any dialect's syntax is accepted
    #[arg(long)]
    dialect: Option<Dialect>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> CommandResult {
        let input = read_stdin()?;
        let analysis =
            Session::new(self.dialect.unwrap_or_default()).analyze(&decode_lossy(&input));
        let Tables { reads, writes, destroys, complete } = analysis.tables();
        context.out.json(&json!({
            "reads": reads, "writes": writes, "destroys": destroys, "complete": complete,
        }))
    }
}

fn read_stdin() -> Result<Vec<u8>, Failure> {
    if io::stdin().is_terminal() {
        return Err(Failure::usage("no SQL was given")
            .with_help("Send it on stdin, as in `hedgerow extract < query.sql`."));
    }
    read_input(io::stdin())
        .map_err(|cause| Failure::new(format!("stdin could not be read: {cause}")))
}

pub(super) fn read_input(from: impl Read) -> io::Result<Vec<u8>> {
    let (mut input, limit) = (Vec::new(), LIMIT_MIB << 20);
    if from.take(limit + 1).read_to_end(&mut input)? as u64 > limit {
        return Err(io::Error::other(format!("it is over the limit of {LIMIT_MIB} MiB")));
    }
    Ok(input)
}
