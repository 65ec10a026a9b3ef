//! R Markdown and Quarto, in which a fenced chunk with its language in braces runs.

use super::{literals, python, shell};
use crate::Walker;
use crate::base::{Invocation, Stream, Text, leading_name};
use crate::programs::sql_clients;

pub(super) fn read(walker: &mut Walker<'_>, document: &Text, call: &Invocation) -> Stream {
    for chunk in document.split("```{").skip(1) {
        let Some((header, rest)) = chunk.split_once('\n') else { continue };
        let read = match leading_name(header).to_lowercase().as_str() {
            "sql" => sql_clients::read_sql_file,
            "python" => python::read,
            "bash" | "sh" => shell::run,
            _ => literals::read_hashed,
        };
        read(walker, &document.part(rest.split("```").next().unwrap_or(rest)), call);
    }
    Stream::default()
}
