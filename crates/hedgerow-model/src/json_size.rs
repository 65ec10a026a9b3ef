//! A parsed JSON value takes about a hundred bytes, however short its text, so values are counted first.

/// Whether this JSON holds more than so many values. Each but the outermost follows one of three marks.
pub fn exceeds(json: &str, most: usize) -> bool {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let begins_value = |byte: &u8| {
        is_in_string ^= !is_escaped && *byte == b'"';
        is_escaped = !is_escaped && *byte == b'\\';
        !is_in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.len() > most
        && !json.starts_with('"')
        && json.bytes().filter(begins_value).nth(most).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_inside_strings_holds_no_values() {
        let json = r#"["a,\",[{", "\\", {"b": 1}]"#;
        assert!(super::exceeds(json, 3) && !super::exceeds(json, 4));
    }
}
