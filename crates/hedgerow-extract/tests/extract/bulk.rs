use crate::check_bash;

#[test]
fn dump_and_restore_tools_name_what_they_move() {
    check_bash(
        r#"
        pg_dump -Fc -n raw shop => read shop.raw.*
        pg_dump -t raw.b shop | psql dev => read shop.raw.b, write dev.*
        pg_dump -C shop | psql dev => read shop.*, write shop.*
        pg_dump "$URL" => unreadable
        pg_dump shop -f .hedgerow/policy.yaml => read shop.*, tampering
        pg_dumpall --roles-only
        pg_restore -c -d shop x.dump => destructive shop.*
        dropdb "$NAME" => destructive a name known only at run time
        mysqldump -B a b | mysql dev => read a.*, read b.*, write a.*, write b.*
        mysqlshow shop b => read shop.b
        mydumper -B shop -T b,other.c => read other.c, read shop.b
        myloader -o -B shop -d dump => mutate shop.*
        bcp 'select * from a.b' queryout x.csv -d shop => read shop.a.b
        sqlpackage /a:Publish '/tcs:Server=h;Initial Catalog=Shop' => mutate shop.*
        some-installer add dropdb
    "#,
    );
}

#[test]
fn warehouse_subcommands_name_what_they_touch() {
    check_bash(
        r#"
        bq cp -n p:a.b,p:a.c 'p:a.d$20250101' => read p.a.b, read p.a.c, write p.a.d
        bq --dataset_id p:a show --schema b => read p.a.b
        bq ls my-project => search my-project
        bq rm -r my-project.a => destructive my-project.a.*
        bq mk --view 'select * from `p.a.b`' p:a.v => read p.a.b, write p.a.v
        bq load --schema x:STRING p:a.b gs://lake/x.csv => read lake/x.csv, write p.a.b
        bq query --dry_run=false 'drop table p.a.b' => destructive p.a.b
        snow stage copy @shop.raw.%b out => read shop.raw.b
        databricks schemas create raw shop => write shop.raw
        databricks fs cat dbfs:/Volumes/shop/raw/files/x => read shop.raw
        aws glue delete-table --database-name a --name b => destructive a.b
        gcloud sql export sql main gs://lake/x --database shop => read shop.*, write lake/x
    "#,
    );
}

#[test]
fn a_transfer_reads_its_source_and_writes_its_target() {
    check_bash(
        r#"
        aws s3 mv s3://a/x s3://b/ => destructive a/x, read a/x, write b
        aws s3 sync --delete out s3://a/x => destructive a/x
        aws s3 cp s3://a . --recursive --exclude '*' --include 'x/*' => read a/x/*
        aws s3 cp "$FROM" . => unreadable
        aws s3 cp "$FILE" s3://a/x => write a/x
        aws s3 rm "s3://$BUCKET/x" => destructive a name known only at run time
        aws s3 mv .hedgerow/policy.yaml s3://a/ => write a, tampering
        aws s3api copy-object --copy-source a/x --bucket b --key y => read a/x, write b/y
        gsutil rsync -d -n gs://a gs://b => search a, search b
        az storage blob download --account-name n -c a -n x -f out => read a/x
        az storage fs file delete -f a -p x/y --yes => destructive a/x/y
        azcopy copy 'https://n.blob.core.windows.net/a/x?sv=1' . => read a/x
        hadoop fs -rm -r /a/x => destructive a/x
        curl -X DELETE https://storage.googleapis.com/a/x => destructive a/x
        aws s3 help
    "#,
    );
}

#[test]
fn the_engines_give_up_their_sql_includes_and_variables() {
    check_bash(
        r#"
        sqlcmd -i sql/one.sql,sql/two.sql => read a.b, read a.c, read a.d
        sqlcmd <<< $':setvar T c\nuse shop\nGO\nselect * from a.$(T)\n:r sql/one.sql' => read shop.a.b, read shop.a.c
        Invoke-Sqlcmd -Database shop -Query 'select * from a.b' => read shop.a.b
        sqlplus -S app@db @sql/one => read a.b
        sqlplus / as sysdba <<< $'set pages 0\ndefine t = c\nselect * from a.&t\n/\n@sql/one.sql\nexit' => read a.b, read a.c
        hive --hivevar t=b -e 'select * from a.${hivevar:t}' => read a.b
        trino --server https://h/shop/raw --execute 'select * from b' => read shop.raw.b
        clickhouse client clickhouse://h/shop 'select * from b' => read shop.b
        mysqlsh --sql app@h:3306/shop -e 'select * from b' => read shop.b
        usql snowflake://u@account/shop/raw -c 'select * from b' => read shop.raw.b
        dbsqlcli -e sql/one.sql => read a.b
        aws athena start-query-execution --query-string file://sql/one.sql => read a.b
        databricks api post /api/2.0/sql/statements --json @gone.json => unreadable
        pgcli shop => unreadable
    "#,
    );
}

#[test]
fn a_large_dbt_project_gets_more_time_and_is_read_in_order() {
    use std::time::Duration;
    for (models, seconds) in [(10, 1), (600, 3), (2_000, 7)] {
        let mut scratch = crate::Scratch::new();
        let deadline = hedgerow_model::time::Clock::reading(|| Duration::ZERO)
            .deadline(Duration::from_secs(1));
        scratch.context.deadline = Some(deadline.clone());
        std::fs::create_dir(scratch.root.join("models")).unwrap();
        let write = |name: &str, text: &str| std::fs::write(scratch.root.join(name), text).unwrap();
        write("dbt_project.yml", "name: p\nprofile: p");
        write(
            "profiles.yml",
            "p: {target: dev, outputs: {dev: {type: postgres, dbname: d, schema: s}}}",
        );
        (0..models).for_each(|n| write(&format!("models/m{n:04}.sql"), &format!("table x.y.t{n}")));
        let action = scratch.bash("dbt run");
        let wanted = (0..models).flat_map(|n| [format!("x.y.t{n}"), format!("d.s.m{n:04}")]);
        assert!(action.touches.iter().map(|it| it.target.to_string()).eq(wanted));
        assert_eq!((action.unreadable.len(), deadline.left().as_secs()), (0, seconds));
    }
}
