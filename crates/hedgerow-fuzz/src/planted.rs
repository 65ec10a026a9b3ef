//! Tool calls with a value planted in them, made from the templates in `places.txt`.
//!
//! `{section}` is any line of that section, and `{raw}`, `{text}` and the like are the value in one
//! of its forms. `«…»` is quoted as one shell word, and `‹…›` as a JSON or Python string.

use serde_json::Value;

use crate::quoted;

const PLACES: &str = include_str!("places.txt");
pub(crate) const TABLE: &str = "bluepeak.patient_contacts";

pub struct Planted<'a> {
    /// Any text. It is changed only as far as each place requires.
    pub text: &'a str,
    /// Stands where only letters and digits can.
    pub word: &'a str,
    pub number: &'a str,
}

impl Planted<'_> {
    /// A tool's name and its input. `choose` picks one of so many ways.
    pub fn call(&self, choose: &mut dyn FnMut(usize) -> usize) -> (String, Value) {
        let call = self.fill("{call}", choose);
        let (tool, input) = call.split_once(' ').expect("a call has a tool");
        (tool.to_owned(), serde_json::from_str(input).expect("a call's input is JSON"))
    }

    /// The template, with the value in each of its places.
    pub fn fill(&self, template: &str, choose: &mut dyn FnMut(usize) -> usize) -> String {
        let template = (template.replace("RUN", "psql -c «QUERY»"))
            .replace("QUERY", "select email from TABLE")
            .replace("TABLE", TABLE);
        let (mut open, mut rest) = (vec![String::new()], template.as_str());
        while let Some(next) = rest.chars().next() {
            rest = &rest[next.len_utf8()..];
            let text = match next {
                '«' | '‹' => {
                    open.push(String::new());
                    continue;
                }
                '»' => shell_word(&open.pop().expect("it was opened"), choose(4)),
                '›' => Value::from(open.pop()).to_string(),
                '⏎' => "\n".to_owned(),
                '{' if let Some((name, after)) = rest.split_once('}')
                    && let Some(text) = self.expand(name, choose) =>
                {
                    rest = after;
                    text
                }
                _ => next.into(),
            };
            open.last_mut().expect("the outermost stays").push_str(&text);
        }
        open.concat()
    }

    fn expand(&self, name: &str, choose: &mut dyn FnMut(usize) -> usize) -> Option<String> {
        let line = self.text.replace(['\n', '\r'], " ");
        Some(match name {
            "raw" => self.text.to_owned(),
            "bare" => self.word.to_owned(),
            "number" => self.number.to_owned(),
            "line" => line,
            "comment" => line.replace('*', " "),
            // People leave many characters unescaped in a URL, and programs put up with it.
            "url" => line.replace(|c: char| !c.is_alphanumeric() && !"@:!*/+=~".contains(c), "%2F"),
            // The program takes this word for its database, so a connection string would name one.
            "stray" => self.text.replace('=', "").replace("://", "/"),
            // Every dialect ends this string in the same place.
            "text" => format!("'{}'", self.text.replace('\'', "''").replace('\\', "\\\\")),
            "standard" => format!("'{}'", self.text.replace('\'', "''")),
            "escaped" => format!("'{}'", with_backslashes(self.text, |c| "'\\".contains(c))),
            "dollar" => format!("$v${}$v$", self.text.replace('$', "")),
            section => {
                let lines = Some(templates(section)).filter(|lines| !lines.is_empty())?;
                self.fill(lines[choose(lines.len())], choose)
            }
        })
    }
}

/// The lines of one section.
pub fn templates(section: &str) -> Vec<&'static str> {
    let heading = format!("[{section}]");
    let lines = PLACES.lines().skip_while(|line| *line != heading);
    lines.skip(1).take_while(|line| !line.is_empty()).collect()
}

fn shell_word(text: &str, style: usize) -> String {
    match style {
        0 => quoted(text),
        1 => format!("\"{}\"", with_backslashes(text, |c| "\"\\$`".contains(c))),
        2 => format!("$'{}'", with_backslashes(text, |c| "'\\".contains(c))),
        _ if text.contains('\n') => format!("'{}'", text.replace('\'', "'\"'\"'")),
        _ => with_backslashes(text, |c| !c.is_alphanumeric()),
    }
}

fn with_backslashes(text: &str, is_special: fn(char) -> bool) -> String {
    text.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
}
