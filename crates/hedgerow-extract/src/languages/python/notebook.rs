//! Jupyter notebooks. Cells are cut from the file's own text, so positions and edits carry over.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::Python;
use crate::Walker;
use crate::base::{Invocation, Stream, Text, listed};
use crate::languages::embedded::unescaped;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

fn fields(json: &str) -> Option<Fields<'_>> {
    serde_json::from_str(json).ok()
}

fn list(json: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(json.get()).ok()
}

fn string(fields: &Fields<'_>, key: &str) -> Option<String> {
    serde_json::from_str(fields.get(key)?.get()).ok()
}

pub(crate) fn read_notebook(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    run(walker, code, call, &[])
}

pub(super) fn run(
    walker: &mut Walker<'_>,
    code: &Text,
    call: &Invocation,
    parameters: &[(Text, Text)],
) -> Stream {
    super::interpret(walker, call, |python| {
        // A kernel starts in its notebook's folder.
        if let Some(folder) = python.frame.file.parent() {
            python.walker.cwd = folder.to_owned();
        }
        python.notebook(code, parameters);
    })
}

impl Python<'_, '_> {
    /// `parameters` take effect after the cell with that tag, as they do in papermill.
    pub(super) fn notebook(&mut self, code: &Text, parameters: &[(Text, Text)]) {
        let top = fields(code).unwrap_or_default();
        let Some(cells) = top.get("cells").and_then(|cells| list(cells)) else {
            if !code.trim().is_empty() {
                self.walker
                    .unreadable_at("the notebook is not valid JSON with a list of cells", code);
                crate::languages::literals::read_slashed(self.walker, code, &self.call);
            }
            return;
        };
        let metadata =
            top.get("metadata").and_then(|it| serde_json::from_str::<Json>(it.get()).ok());
        let language =
            metadata.as_ref().and_then(|it| it.pointer("/kernelspec/language")?.as_str());
        let language = language.map(str::to_lowercase).filter(|it| listed("sql r scala bash", it));
        let inject = |python: &mut Self| {
            parameters.iter().for_each(|(name, value)| python.set(name, value.clone().into()))
        };
        inject(self);
        for cell in cells.iter().filter_map(|cell| fields(cell.get())) {
            let Some(source) = cell
                .get("source")
                .filter(|_| string(&cell, "cell_type").is_some_and(|it| it == "code"))
            else {
                continue;
            };
            let lines = list(source).unwrap_or_else(|| vec![source]);
            let lines =
                lines.iter().filter_map(|line| line.get().strip_prefix('"')?.strip_suffix('"'));
            let source = Text::join(lines.map(|line| unescaped(&code.part(line))), "");
            match language.as_ref().filter(|_| !source.starts_with('%')) {
                Some(language) => self.cell(&source.between(&format!("%%{language}\n"), "")),
                None => self.cell(&source),
            }
            if cell.get("metadata").is_some_and(|it| it.get().contains("\"parameters\"")) {
                inject(self);
            }
        }
    }
}

/// A notebook after a `NotebookEdit`. A cell that is not found is added at the end.
pub(crate) fn edit_cell(notebook: &Text, edit: &Json) -> Text {
    let given = |key| edit.get(key).and_then(Json::as_str);
    let top = fields(notebook).unwrap_or_default();
    let cells = top.get("cells").and_then(|cells| list(cells)).unwrap_or_default();
    let property = |cell: &RawValue, key| string(&fields(cell.get())?, key);
    let by_id = cells.iter().position(|cell| {
        given("cell_id").is_some_and(|id| property(cell, "id").is_some_and(|it| it == id))
    });
    let by_number = || given("cell_id").and_then(|id| id.trim_start_matches("cell-").parse().ok());
    let older = || usize::try_from(edit.get("cell_number")?.as_u64()?).ok();
    let at = by_id.or_else(by_number).or_else(older).filter(|at| *at < cells.len());
    let mode = given("edit_mode").unwrap_or("replace");
    let old_type =
        at.filter(|_| mode == "replace").and_then(|at| property(cells.get(at)?, "cell_type"));
    let cell_type = given("cell_type").or(old_type.as_deref()).unwrap_or("code");
    let new =
        Text::from(json!({ "cell_type": cell_type, "source": given("new_source") }).to_string());
    let Some(cell) = at.and_then(|at| cells.get(at)).or(cells.last()) else {
        let cells = if mode == "delete" { Text::default() } else { new };
        return cells.between("{\"cells\": [", "]}");
    };
    let start = cell.get().as_ptr().addr() - notebook.as_ptr().addr();
    let end = start + cell.get().len();
    notebook.spliced(match (mode, at) {
        ("delete", None) => None,
        ("delete", _) => Some((start..end, "{}".into())),
        ("replace", Some(_)) => Some((start..end, new)),
        _ => Some((end..end, Text::join([&",".into(), &new], "\n"))),
    })
}
