//! Keeps a file that the user names for output from replacing one of hedgerow's inputs or stores.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use hedgerow_install::{NAME, on_path, settings_files};
use hedgerow_model::encoding::decode_lossy;
use hedgerow_workspace::{Home, Workspace, is_policy_folder, load_policy, resolve_links};

use crate::Failure;

/// How much of a file is read to tell whether it is a catalog.
const SAMPLE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Report,
    Fixture,
}

/// A path that is to be written: as it was given, and where its links lead.
struct Destination {
    given: PathBuf,
    real: PathBuf,
    content: Content,
}

/// Fails if writing `path` would cost hedgerow a file. `dir` is the command's folder.
pub(crate) fn check(path: &Path, content: Content, dir: &Path) -> Result<(), Failure> {
    let given = std::path::absolute(path)?;
    let destination = Destination { real: resolve_links(&given), given, content };
    destination.clash(dir).map_or(Ok(()), |clash| {
        Err(Failure::new(format!("will not write {}: it is {clash}", path.display()))
            .with_help("Nothing was written. Name another file."))
    })
}

/// Lists the file in the `.gitignore` beside it.
pub(crate) fn keep_out_of_git(path: &Path) -> io::Result<()> {
    let entry = format!("/{}", path.file_name().unwrap_or_default().display());
    let list = path.with_file_name(".gitignore");
    let mut list = File::options().read(true).append(true).create(true).open(list)?;
    let mut listed = Vec::new();
    list.read_to_end(&mut listed)?;
    if decode_lossy(&listed).lines().any(|line| line == entry) {
        return Ok(());
    }
    let gap = if listed.last().is_none_or(|last| *last == b'\n') { "" } else { "\n" };
    writeln!(list, "{gap}# It describes every client's tables.\n{entry}")
}

impl Destination {
    fn clash(&self, dir: &Path) -> Option<&'static str> {
        let places = [dir, &self.given, &self.real];
        let workspaces: Vec<_> = places.into_iter().filter_map(Workspace::find).collect();
        // If project.yaml is broken, its catalog is still known by what it holds.
        let (catalogs, fixtures): (Vec<_>, Vec<_>) =
            workspaces.iter().flat_map(Workspace::catalog_files).unzip();
        let is_fixture = self.is_among(fixtures.into_iter().flatten());
        let projects = [Some(dir), self.given.ancestors().nth(2), self.real.ancestors().nth(2)];
        let programs = std::env::current_exe().into_iter().chain(on_path(Path::new(NAME)));

        Some(if Home::from_env().is_ok_and(|home| self.is_inside(home.dir())) {
            "in hedgerow's state folder"
        } else if self.is_among(catalogs.concat()) || is_fixture && self.content == Content::Report
        {
            "a catalog that project.yaml names"
        } else if self.is_among(std::env::home_dir().map(|home| home.join(".datahubenv"))) {
            "DataHub's settings file"
        } else if self.is_among(projects.into_iter().flatten().flat_map(settings_files)) {
            "an agent's settings file"
        } else if self.is_among(programs) {
            "hedgerow itself"
        } else if load_policy(&self.real).is_ok() {
            "a policy"
        } else if is_fixture {
            return None;
        } else if self.is_in_policy_folder(&workspaces) {
            "in a workspace's policy folder"
        } else if self.holds_metadata() {
            "a catalog or a baseline"
        } else {
            return None;
        })
    }

    /// Output may be kept there under its own extension, which none of the folder's inputs has.
    fn is_in_policy_folder(&self, workspaces: &[Workspace]) -> bool {
        let own = if self.content == Content::Report { "html" } else { "json" };
        if self.real.extension().is_some_and(|it| it.eq_ignore_ascii_case(own)) {
            return false;
        }
        let holds = |folder: PathBuf| {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            self.is_inside(&folder) || self.is_among(entries.map(|entry| entry.path()))
        };
        self.real.iter().any(is_policy_folder)
            || self.given.parent().and_then(Path::file_name).is_some_and(is_policy_folder)
            || workspaces.iter().map(Workspace::policy_dir).any(holds)
    }

    /// Any workspace on the machine may name a catalog, and nothing here leads to that workspace.
    fn holds_metadata(&self) -> bool {
        let mut sample = Vec::new();
        let mut read = || File::open(&self.real)?.take(SAMPLE_BYTES).read_to_end(&mut sample);
        if !self.real.is_file() || read().is_err() {
            return false;
        }
        let text = decode_lossy(&sample);
        text.trim_start().starts_with(['[', '{'])
            && ["urn:li:", "dbt_schema_version"].iter().any(|mark| text.contains(mark))
            && !(self.content == Content::Fixture && text.contains("\"hedgerowFixture\""))
    }

    fn is_among(&self, files: impl IntoIterator<Item = PathBuf>) -> bool {
        // Opening a pipe to compare it would wait for a writer.
        let is_linked = |file: &Path| {
            file.is_file()
                && self.real.is_file()
                && same_file::is_same_file(file, &self.real).is_ok_and(|same| same)
        };
        files.into_iter().any(|file| self.is_inside(&file) || is_linked(&file))
    }

    /// Letter case is ignored, as the file systems of macOS and Windows ignore it.
    fn is_inside(&self, place: &Path) -> bool {
        let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        folded(&self.real).starts_with(folded(&resolve_links(place)))
    }
}
