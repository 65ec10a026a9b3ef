use crate::call::command;
use crate::{PLANTED, quoted, split};

/// After `unified` or `codex`, the body is an edit to a SQL file: lines marked `+` or `-`, among
/// lines that stay. Otherwise it is the text of a patch.
pub fn file_patch(input: &[u8]) {
    let (choice, body) = split(input);
    // Where this is found shows whether a line was lost or gained.
    let last = format!(";table {PLANTED}");
    let lines: Vec<(char, &str)> = body.lines().chain([&*last]).map(marked).collect();
    let patch = match choice.as_str() {
        "unified" => format!("printf %s {} | git apply", quoted(&unified(&lines))),
        "codex" => format!("apply_patch {}", quoted(&codex(&lines))),
        _ => {
            let (save, patch) = (save("select 1\nfrom s.t;\n\n-- end\n"), quoted(&body));
            let apply = "patch -p1 < p; apply_patch < p; patch -R < p; psql -f a.sql";
            command("Bash", &format!("{save}; printf %s {patch} > p; {apply}"));
            return;
        }
    };
    if body.contains(['\r', '\0', '\u{feff}']) {
        return;
    }
    let patched = tables(&format!("{}; {patch}", save(&side(&lines, '-'))));
    assert_eq!(patched, tables(&save(&side(&lines, '+'))), "the patch gave another file");
}

fn marked(line: &str) -> (char, &str) {
    let mark = ['+', '-'].into_iter().find_map(|mark| Some((mark, line.strip_prefix(mark)?)));
    mark.unwrap_or((' ', line))
}

/// The file before the edit (`-`) or after it (`+`).
fn side(lines: &[(char, &str)], own: char) -> String {
    let kept = lines.iter().filter(|(mark, _)| [own, ' '].contains(mark));
    kept.flat_map(|(_, line)| [line, "\n"]).collect()
}

fn hunk(lines: &[(char, &str)]) -> String {
    lines.iter().map(|(mark, line)| format!("{mark}{line}\n")).collect()
}

/// With one line of context at each end, so that the line numbers matter.
fn unified(lines: &[(char, &str)]) -> String {
    let is_change = |(mark, _): &(char, &str)| *mark != ' ';
    let unchanged = lines.iter().position(is_change).unwrap_or(0).saturating_sub(1);
    let end = lines.iter().rposition(is_change).unwrap_or(0) + 2;
    let lines = &lines[unchanged..end.min(lines.len())];
    let [old, new] = ['-', '+'].map(|own| {
        let count = side(lines, own).lines().count();
        format!("{own}{},{count}", unchanged + usize::from(count > 0))
    });
    format!("--- a/a.sql\n+++ b/a.sql\n@@ {old} {new} @@\n{}", hunk(lines))
}

fn codex(lines: &[(char, &str)]) -> String {
    format!("*** Begin Patch\n*** Update File: a.sql\n@@\n{}*** End Patch\n", hunk(lines))
}

/// Written so that positions are in the file, and not in the command.
fn save(content: &str) -> String {
    let added: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
    format!("apply_patch {}", quoted(&format!("*** Add File: a.sql\n{added}")))
}

/// What running the file touches after these commands, and on which line.
fn tables(commands: &str) -> Vec<String> {
    let action = command("Bash", &format!("{commands}; mysql < a.sql"));
    let run = action.touches.iter().filter(|it| it.executes && it.position.file.is_some());
    run.map(|touch| format!("{} {:?} {}", touch.position, touch.intent, touch.target)).collect()
}
