//! `hedgerow catalog record`

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use hedgerow_catalog::{CopyError, Recording};
use hedgerow_disk::AtomicFile;
use hedgerow_model::path::canonical;
use hedgerow_workspace::{Settings, Workspace};
use serde_json::json;

use super::copying;
use crate::output::{self, Output, joined};
use crate::output_file::{self, Content};
use crate::{CommandResult, Context, Failure};

const DEFAULT_NAME: &str = "fixture.json";

/// Record the DataHub server's catalog as a fixture
///
/// A fixture is one file, stamped with its origin and date, that serves as the catalog where the
/// server cannot be reached. It goes to .hedgerow/fixture.json, which git is told to ignore, or to
/// stdout outside a workspace.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog record
  hedgerow catalog record --out acme.json")]
pub(super) struct Args {
    /// The file to write, or - for stdout
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    out: Option<PathBuf>,

    /// The same as --out
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> CommandResult {
        let workspace = context.workspace();
        let default = || Some(workspace.as_ref()?.policy_dir().join(DEFAULT_NAME));
        let is_default = self.out.is_none() && self.file.is_none();
        let named = self.out.or(self.file).or_else(default).filter(|path| path != Path::new("-"));
        named.iter().try_for_each(|it| output_file::check(it, Content::Fixture, &context.dir))?;
        let client = settings.client(workspace.as_ref())?;
        let path = named.as_deref().map(destination).transpose()?;
        let recording = copying::watch(|progress| Recording::take(&client, progress))
            .map_err(|error| Failure::from(error).with_help("Nothing was written."))?;
        copying::warn_of_gaps(&recording.summary);
        let recorded = format!("Recorded {}.", copying::contents(&recording.summary));
        let Some(path) = path else {
            match recording.write(&mut BufWriter::new(io::stdout().lock())) {
                Err(CopyError::Write(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => {}
                written => written?,
            }
            output::log(&format!("{recorded} Name its file under `fixture:` in project.yaml."));
            return Ok(());
        };
        if is_default {
            output_file::keep_out_of_git(&path).map_err(|error| {
                Failure::new(format!("{} cannot be kept out of git: {error}", path.display()))
            })?;
        }
        save(&recording, &path)
            .map_err(|error| Failure::new(format!("{}: {error}", path.display())))?;
        let result = joined(&recording.summary, json!({ "file": path.to_string_lossy() }));
        context.show(result, |out| {
            out.paragraph(&recorded);
            explain(&path, workspace.as_ref(), out);
        })
    }
}

/// Checked before a long read, and with links followed so that the rename does not replace one.
fn destination(path: &Path) -> Result<PathBuf, Failure> {
    let path = canonical(path).or_else(|_| std::path::absolute(path))?;
    let problem = match path.parent() {
        _ if path.exists() && !path.is_file() => "it is not a file".to_owned(),
        Some(folder) if folder.is_dir() => match Recording::may_replace(&path) {
            Ok(()) => return Ok(path),
            Err(newer) => newer.to_string(),
        },
        _ => "its folder does not exist".to_owned(),
    };
    Err(Failure::new(format!("cannot write {}: {problem}", path.display())))
}

fn save(recording: &Recording, path: &Path) -> Result<(), CopyError> {
    let mut draft = AtomicFile::private(path)?;
    recording.write(&mut draft)?;
    if let Ok(earlier) = path.metadata() {
        draft.file().set_permissions(earlier.permissions())?;
    }
    Ok(draft.replace()?)
}

fn explain(path: &Path, workspace: Option<&Workspace>, out: &mut Output) {
    let inside = workspace.and_then(|it| path.strip_prefix(canonical(&it.root).ok()?).ok());
    out.paragraph("To use it, put this line in the workspace's project.yaml:");
    out.blank();
    out.spans(&[(output::PLAIN, &format!("  fixture: {}", inside.unwrap_or(path).display()))]);
    out.blank();
    out.paragraph(
        "A server named by DATAHUB_GMS_URL comes before it. The file describes every client's \
         tables, so share it only with those who may see them all.",
    );
}
