use hedgerow_sql::{Analysis, Dialect, Session, looks_like_sql};

use crate::{PLANTED, split};

/// The first line names the dialect.
pub fn sql(input: &[u8]) {
    let (choice, body) = split(input);
    let dialect = choice.parse().unwrap_or_default();
    looks_like_sql(&body);

    let tables = analyze(dialect, &format!("{body}\n;\nselect * from {PLANTED}")).tables();
    let is_found = tables.reads.iter().any(|name| name == PLANTED);
    assert!(is_found || !tables.complete, "earlier statements hid a table");

    let analysis = analyze(dialect, &format!("select * from {PLANTED};\n{body}"));
    assert!(analysis.references.iter().any(|it| it.written == PLANTED), "later text hid a table");

    // A backslash escapes a quote in some dialects only.
    let value = body.replace('\\', "").replace('\'', "''");
    let tables = analyze(dialect, &format!("select 'a{value}' from {PLANTED}")).tables();
    let may_vary = matches!(dialect, Dialect::BigQuery | Dialect::Generic) && body.contains('\'');
    assert!(may_vary || tables.reads == [PLANTED] && tables.complete, "a value was read as code");
}

fn analyze(dialect: Dialect, sql: &str) -> Analysis {
    let analysis = Session::new(dialect).analyze(sql);
    for reference in &analysis.references {
        let is_inside = sql.get(reference.statement.clone()).is_some()
            && sql.is_char_boundary(reference.offset)
            && reference.statement.contains(&reference.offset);
        assert!(is_inside, "a name lies outside its statement: {reference:?}");
    }
    for gap in &analysis.unreadable {
        assert!(sql.get(gap.statement.clone()).is_some(), "a gap lies outside the script");
    }
    analysis
}
