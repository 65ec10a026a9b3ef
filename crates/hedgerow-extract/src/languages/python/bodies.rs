//! Keeps the bodies of a module's functions apart from the rest. Most of what is imported is never
//! called, and finding a body by its indentation is far quicker than parsing it.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use ruff_python_ast::{Stmt, StmtFunctionDef, Suite};
use ruff_text_size::Ranged;

/// By [`key_of`] their function.
pub(super) type Bodies = HashMap<usize, Body>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Body {
    /// Whole lines, which are yet to be parsed.
    Lines(Range<usize>),
    Parsed(Rc<Suite>),
}

/// The offset of its first statement, or its own if it has none.
pub(super) fn key_of(function: &StmtFunctionDef) -> usize {
    function.body.first().map_or(function.start(), Ranged::start).to_usize()
}

/// Moves each outermost body out of the tree, so that defining a function copies nothing.
pub(super) fn take(statements: &mut [Stmt], bodies: &mut Bodies) {
    for statement in statements {
        match statement {
            Stmt::FunctionDef(it) if !bodies.contains_key(&key_of(it)) => {
                let body = Body::Parsed(std::mem::take(&mut it.body).into());
                bodies.insert(key_of(it), body);
            }
            Stmt::ClassDef(it) => take(&mut it.body, bodies),
            _ => {}
        }
    }
}

/// The code with each outermost body blanked out, and every other byte where it was.
/// `None` if its brackets or quotes do not pair up.
pub(super) fn set_aside(code: &str) -> Option<(String, Bodies)> {
    let (mut rest, mut bodies) = (String::with_capacity(code.len()), Bodies::new());
    let mut lines = logical_lines(code.as_bytes())?.into_iter().peekable();
    while let Some(indent) = lines.next() {
        let line = code.get(indent.end..)?;
        let is_inside = |next: &Range<usize>| next.len() > indent.len();
        if (line.starts_with("def ") || line.starts_with("async def "))
            && let Some(first) = lines.next_if(is_inside)
        {
            while lines.next_if(is_inside).is_some() {}
            let end = lines.peek().map_or(code.len(), |next| next.start);
            let blank = "#".repeat((end - first.end).checked_sub(2)?);
            rest.extend([code.get(rest.len()..first.end)?, "0", &blank, "\n"]);
            bodies.insert(first.end, Body::Lines(first.start..end));
        }
    }
    rest.push_str(code.get(rest.len()..)?);
    Some((rest, bodies))
}

/// The indentation of each line that starts a statement.
fn logical_lines(code: &[u8]) -> Option<Vec<Range<usize>>> {
    let (mut lines, mut depth, mut at) = (Vec::new(), 0_usize, 0);
    let mut line_start = Some(0);
    while let Some(&byte) = code.get(at) {
        if !byte.is_ascii_whitespace()
            && byte != b'#'
            && let Some(start) = line_start.take()
        {
            lines.push(start..at);
        }
        match byte {
            b'\n' if depth == 0 => line_start = Some(at + 1),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b'#' => at += code.get(at + 1..)?.iter().take_while(|it| **it != b'\n').count(),
            b'\\' => at += escaped_length(code.get(at..)?),
            b'"' | b'\'' => at += string_length(code.get(at..)?, byte)? - 1,
            b'\x0c' => return None,
            _ => {}
        }
        at += 1;
    }
    (depth == 0).then_some(lines)
}

fn escaped_length(rest: &[u8]) -> usize {
    if rest.starts_with(b"\\\r\n") { 2 } else { 1 }
}

fn string_length(code: &[u8], quote: u8) -> Option<usize> {
    let quotes = if code.starts_with(&[quote; 3]) { code.get(..3)? } else { code.get(..1)? };
    let mut at = quotes.len();
    loop {
        match *code.get(at)? {
            b'\\' => at += escaped_length(code.get(at..)?),
            b'\n' if quotes.len() == 1 => return None,
            byte if byte == quote && code.get(at..)?.starts_with(quotes) => {
                return Some(at + quotes.len());
            }
            _ => {}
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::{Body, set_aside};

    #[test]
    fn a_body_ends_only_at_a_statement_that_is_no_deeper_than_its_def() {
        let bodies = [
            "    return 1\n",
            "    sql = \"\"\"\nselect 'é'\nX = 2\n\"\"\"\n# A comment's quote\n    return sql\n",
            "    return (1,\n2) + \\\n3\n\n",
            "\tdef inner():\r\n\t\treturn '\\'(' \\\r\n'#'\r\n",
        ];
        for body in bodies {
            let code = format!("async def f(\n    a=')',\n):\n{body}X = 1\ndef g(): return 2\n");
            let (rest, found) = set_aside(&code).unwrap();
            let start = code.find(body).unwrap();
            assert_eq!(
                Vec::from_iter(found.into_values()),
                [Body::Lines(start..start + body.len())]
            );
            assert_eq!(rest.len(), code.len());
            assert!(rest.ends_with("#\nX = 1\ndef g(): return 2\n"), "{rest}");
        }
    }

    #[test]
    fn broken_code_is_left_to_the_parser() {
        for code in ["def f():\n    g(\nX = 1\n", "def f():\n    'a\nX = 1\n", "def f():\n    )\n"]
        {
            assert_eq!(set_aside(code), None);
        }
    }
}
