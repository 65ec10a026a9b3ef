use crate::check_bash;

#[test]
fn each_client_gives_up_its_sql_and_defaults() {
    check_bash(
        r#"
        psql -XAtc 'table b' shop => read shop.*.b
        psql -dshop --command='table b' someone => read shop.*.b
        psql 'postgresql://u@h:1/shop?options=-csearch_path%3Draw' -c 'table b' => read shop.raw.b
        psql 'host=h dbname=shop' -c 'table b' => read shop.*.b
        PGDATABASE=shop psql "$URL" -c 'table b' => read b
        snowsql -d shop -s raw --query 'select * from b' => read shop.raw.b
        snow sql --database shop --schema raw -q 'truncate table b' => destructive shop.raw.b
        bq --project_id p query --nouse_legacy_sql '-- note⏎select * from a.b' => read p.a.b
        bq query --destination_table p:a.c 'select * from `p.a.b`' => read p.a.b, write p.a.c
        mysql -uroot -p shop -Ne 'select * from b\G' => read shop.b
        duckdb -csv x.db "select * from 's3://lake/raw/x.csv'" => read lake/raw/x.csv
        duckdb md:shop -c 'select * from raw.b' => read shop.raw.b
        sqlite3 -header x.db 'drop table customers' .tables
        snowsql -q 'create temp table t as select 1; drop table t'
    "#,
    );
}

#[test]
fn variables_and_meta_commands_are_followed() {
    check_bash(
        r#"
        psql -v t=a.b <<< "select x::int, ':t' from :t" => read a.b
        snowsql -D s=a -q 'select * from &{s}.b' => read a.b
        snow sql -D s=a -q 'select * from <% s %>.b' => read a.b
        psql -f lib/all.sql => read a.b
        psql <<< $'\\c shop\n\\d+ b' => read shop.*.b
        psql -d shop -c '\dt' => search shop
        psql -c "\copy a.b from stdin" < tables.txt => write a.b
        psql -c '\! rm -r .hedgerow' => tampering
        snowsql -q '!source sql/one.sql' => read a.b
        mysql <<< $'use shop\nsource sql/one.sql\nselect * from c;' => read a.b, read shop.c
        psql <<< "select '\i gone.sql' -- \i gone.sql"
    "#,
    );
}

#[test]
fn what_cannot_be_known_is_unreadable() {
    check_bash(
        r#"
        psql -d shop => unreadable
        docker exec -it db mysql => unreadable
        snowsql -f gone.sql => unreadable
        snowsql -f sql => unreadable
        psql -f /dev/zero => unreadable
        psql -c "$QUERY" => unreadable
        psql <<< "select 'x' \gexec" => unreadable
        duckdb -c '.read gone.sql' => unreadable
    "#,
    );
}
