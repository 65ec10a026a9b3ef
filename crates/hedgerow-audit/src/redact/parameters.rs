//! Masks values that reach SQL from outside it: a client's parameters, and the shell variables
//! that a string refers to.

use std::collections::HashSet;

use super::cursor::{Cursor, among, is_name, is_quote, span};
use super::secrets::mask_value;

/// Each is followed by a name, a `=` or `:`, and the value.
const FLAGS: &str = "-D -v --set --variable --parameter --param --define";

/// The strings of `command` may already be masked, so their variables are sought in the `original`.
pub(super) fn mask(command: &str, original: &str) -> String {
    let in_strings = variables_in_strings(original);
    let mut cursor = Cursor::new(command);
    let mut follows_flag = false;
    while let Some(next) = cursor.peek() {
        let word = cursor.keep_while(|c| is_name(c) || c == '-');
        if word.is_empty() {
            cursor.keep(1);
            follows_flag &= matches!(next, ' ' | '=') || is_quote(next);
            continue;
        }
        let assigns = cursor.rest.starts_with('=') || cursor.rest.starts_with("::");
        if assigns && (follows_flag || in_strings.contains(word)) {
            cursor.keep_while(|c| matches!(c, '=' | ':'));
            mask_value(&mut cursor);
        }
        follows_flag = among(word, FLAGS);
    }
    cursor.out
}

/// The `x` of `'$x'`, `'${x}'` and `'%$x%'`.
fn variables_in_strings(command: &str) -> HashSet<&str> {
    let names = command.split('\'').skip(1).filter_map(|after_quote| {
        let name = after_quote.trim_start_matches('%').strip_prefix('$')?.trim_start_matches('{');
        name.get(..span(name, is_name))
    });
    names.collect()
}
