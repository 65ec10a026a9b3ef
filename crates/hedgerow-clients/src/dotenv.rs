//! The lines of a `.env` file, in the forms that the dotenv libraries and Compose take.

use itertools::Itertools;

pub struct Assignment<'a> {
    pub name: &'a str,
    /// Without its quotes or its comment.
    pub value: &'a str,
    /// It was in single quotes, so `${NAME}` in it stands for itself.
    pub is_literal: bool,
}

pub fn assignments(text: &str) -> impl Iterator<Item = Assignment<'_>> {
    // Not every loader takes `NAME: value`, so such a line comes first, and never overrides another.
    let lines = text.lines().sorted_by_key(|line| line.matches(['=', ':']).next() == Some("="));
    lines.filter_map(|line| {
        let (name, rest) = line.trim().trim_start_matches("export ").split_once(['=', ':'])?;
        let (name, is_part) =
            (name.trim(), |c: char| c.is_ascii_alphanumeric() || "_.".contains(c));
        let quoted = ['"', '\''].into_iter().find_map(|quote| {
            let (value, after) = rest.trim_start().strip_prefix(quote)?.split_once(quote)?;
            (after.is_empty() || after.trim_start().starts_with('#'))
                .then_some((value, quote == '\''))
        });
        let bare = || {
            [" #", "\t#"]
                .iter()
                .fold(rest, |it, mark| it.split(mark).next().unwrap_or(it))
                .trim()
                .trim_matches('"')
        };
        let (value, is_literal) = quoted.unwrap_or_else(|| (bare(), false));
        (!name.is_empty() && name.chars().all(is_part)).then_some(Assignment {
            name,
            value,
            is_literal,
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_way_of_writing_a_value_gives_the_same() {
        for line in [
            "A=b#c",
            " export A = b#c # it's\r\n",
            "A=\"b#c\" # \"d\"",
            "A='b#c'",
            "A: b#c\t# d",
            "# B=x\n\nA=b#c\nnot a=pair",
        ] {
            let found = Vec::from_iter(super::assignments(line).map(|it| (it.name, it.value)));
            assert_eq!(found, [("A", "b#c")], "{line}");
        }
        assert_eq!(super::assignments("A=b\nA: c").last().map(|it| it.value), Some("b"));
    }
}
