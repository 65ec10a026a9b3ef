use hedgerow_model::Confidence;
use hedgerow_sql::{Dialect, HOLE, Session, Tables, looks_like_sql, object_path};

use crate::check;

#[test]
fn the_session_completes_names() {
    check(
        r#"
        snowflake: use database d; use schema s; use role r; select * from a, x.b, e..c => read d.s.a, read d.x.b, read e.*.c
        snowflake: use d.s; table a; use e; table b => read d.s.a, read e.*.b
        databricks: use catalog c; use s; table a => read c.s.a
        mysql: use d; select * from a, e.b => read d.a, read e.b
        postgres: set search_path to s, public; table a; set search_path = x, y; table b => read s.a, read b
        oracle: alter session set current_schema = s; select * from a => read s.a
        snowflake: set t = 'd.s.a'; select * from identifier($t), table('d.s.b') => read d.s.a, read d.s.b
        bigquery: select * from `P-1.d.a$20240101`, p-1:d.b, p.d.c_* => read p-1.d.a, read p-1.d.b, read p.d.c_*
        tsql: select * from [srv].[d].[s].[a b] => read d.s.a b
    "#,
    );
}

#[test]
fn private_tables_are_marked() {
    check(
        r#"
        postgres: create temp table a as select * from a; drop table a; table a => write ~a, read a, destructive ~a, read a
        tsql: select * into #t from sys.objects => write ~#t, read ~sys.objects
        generic: select * from pg_class, information_schema.tables => read ~pg_class, read ~information_schema.tables
        snowflake: select * from d.information_schema.tables => search ns:d, read ~d.information_schema.tables
        local: attach 'dbname=d' as pg (type postgres); select * from a, pg.s.b => read ~a, read d.s.b
        local: attach 'md:d'; use d; select * from s.a => read d.s.a
        local: attach 'x.db' as x; drop table x.a; drop schema s => destructive ~x.a, destructive ~s.*
        local: select * from postgres_scan('postgresql://h/d', 's', 'a') => read d.s.a
    "#,
    );
}

#[test]
fn a_hole_after_a_table_may_hide_a_join() {
    check(
        r#"
        postgres: select * from a.b § => read a.b, gap
        postgres: select * from a.b x § where y => read a.b, gap
        postgres: select * from a.b where id = § limit § => read a.b
        postgres: select * from a.b limit § => read a.b
        postgres: select * from x.y."a""b" => read x.y.a"b
        postgres: insert into a.b values (now(), lower('A')), (1, lower((select x from a.c))) => write a.b, read a.c
    "#,
    );
}

#[test]
fn a_hole_matters_only_in_a_name() {
    check(
        r#"
        generic: select § from a where x = '§' and y in (§) limit § => read a
        generic: drop table d.s.§ => destructive ns:d.s
        generic: select * from s.events_§ => read s.events_*
        generic: select * from §.a => read ?, gap
        generic: delete from § => destructive ?
        generic: select * from blue§ => read ?, gap
        generic: use d.s; select * from §_daily => read ?, gap
        generic: select * from %s => read ?, gap
        generic: select * from s.t_${day}, `s.{name}` => read s.t_*, read ns:s
        generic: use §; select * from s.a => read ?, gap
        generic: § => gap
        generic: insert into a (x) § => write a, gap
        generic: with c as (§) select * from c => gap
        generic: select * from a union all § => read a, gap
        generic: drop § s.a => gap
    "#,
    );
}

#[test]
fn a_reference_says_where_it_is_and_how_sure() {
    let sql = format!(
        "select 'é';\nselect * from S.A; do $$ begin drop table s.b; end $$; table s.{HOLE}"
    );
    let found = Session::new(Dialect::Postgres).analyze(&sql).references;
    assert_eq!(sql.get(found[0].statement.clone()), Some("select * from S.A"));
    assert_eq!(Some(found[0].offset), sql.find("S.A"));
    assert_eq!(Some(found[1].offset), sql.find("s.b"));
    assert_eq!((found[0].confidence, found[2].confidence), (Confidence::Exact, Confidence::Medium));
}

#[test]
fn a_table_that_is_changed_is_not_listed_as_read() {
    let tables = |sql| Session::default().analyze(sql).tables();
    let wanted = Tables {
        reads: vec!["c".into()],
        writes: vec!["#b".into(), "a".into()],
        destroys: vec!["#b".into()],
        complete: true,
    };
    assert_eq!(tables("insert into a select * from a, c; drop table #b"), wanted);
    assert!(!tables("drop table ?").complete);
}

#[test]
fn prose_is_not_sql() {
    let sql = [
        "select email from contacts",
        "SELECT a FROM t",
        "Select * From t",
        "delete from cart",
        "update t set a = 1",
        "with c as (select 1) select * from c",
        "drop table t",
        "DELETE s.t WHERE x",
        "-- note\nINSERT INTO t VALUES (1)",
        "set x = 1; truncate table t",
        "DESCRIBE s.t",
    ];
    let prose = [
        "Select a country from the list",
        "select a country from the list",
        "Delete from cart",
        "Update your settings",
        "Create table",
        "create table of contents",
        "Drop files here",
        "with love",
        "use strict",
        "Insert into the slot",
        "copy a to b",
        "select",
        "",
        "delete file where needed",
        "Select items from menu",
        "show user.name",
    ];
    assert_eq!(sql.iter().find(|text| !looks_like_sql(text)), None);
    assert_eq!(prose.iter().find(|text| looks_like_sql(text)), None);
}

#[test]
fn addresses_name_a_bucket_and_folders() {
    let named =
        |url| object_path(url).map(|path| format!("{}:{}", path.platform, path.segments.join("/")));
    for (url, wanted) in [
        ("S3://Bucket/a//b/", Some("s3:bucket/a/b")),
        ("https://s3.eu-west-1.amazonaws.com/b/k?X-Amz-Expires=1", Some("s3:b/k")),
        ("https://storage.googleapis.com/b/k", Some("gcs:b/k")),
        ("https://acct.blob.core.windows.net/c/k", Some("abs:c/k")),
        ("az://c/k", Some("abs:c/k")),
        ("https://example.com/b", None),
        ("s3://", None),
    ] {
        assert_eq!(named(url).as_deref(), wanted, "{url}");
    }
}

#[test]
fn an_unknown_dialect_lists_the_choices() {
    assert_eq!("PostgreSQL".parse(), Ok(Dialect::Postgres));
    assert!("cobol".parse::<Dialect>().unwrap_err().to_string().contains("snowflake, bigquery"));
}
