use crate::check;

#[test]
fn queries_read_their_tables_and_nothing_else() {
    check(
        r#"
        generic: select 'from a.b', extract(year from d), x is distinct from y from t -- join c => read t
        generic: select * from a, b join c on f(a.x, c.y), d order by p, q => read a, read b, read c, read d
        generic: with t as (select * from t) select * from t => read t
        generic: select * from (with c as (select 1) select * from c) x, c => read c
        postgres: with recursive r as (select 1 union select * from r, s) table r => read s
        tsql: with c as (select * from a) select * from c select * from c => read a, read c
        generic: select * from (a join (b) on true), unnest(x), lateral f(y) => read a, read b
        bigquery: select * from d.orders o, o.items, unnest(o.tags) with offset => read d.orders
        generic: select * from raw.a raw join raw.b on true => read raw.a, read raw.b
        bigquery: select * from ml.predict(model d.m, table d.t) => read d.t
        bigquery: from d.t |> select a, b |> join d.u using (a) |> extend c, e => read d.t, read d.u
        bigquery: select 1 from a for system_time as of x, b window w as (), v as () => read a, read b
        hive: select * from t lateral view explode(m) e as k, v => read t
        hive: select transform(a) using 'cat' as b, c from t => read t
        clickhouse: select * from t array join a, b join u using k, l => read t, read u
        clickhouse: select * from t where x in d.u => read t, read d.u
        mysql: select sql_cache * from t use index for order by (i), u for update of t, u => read t, read u
        mysql: select a into @x from t lock in share mode => read t
        tsql: select * from t (nolock) cross apply f(x) inner merge join u on 1=1 for xml auto, type => read t, read u
        snowflake: select v:from, v:a.update from t at(offset => -1), @stage/x/*, table(f(1)) => read t
        postgres: select substring(a from 1), trim(from b), a[1], $$from x$$ from only t => read t
        postgres: select * from a join b using (k), c => read a, read b, read c
        duckdb: from t select a, b => read t
        generic: select 'it\'s', 'C:\' from t where a = ? and b = :b and c = %(c)s and d = @d => read t
        oracle: select q'[it's]' from s.t@link, dual => read s.t, read ~dual
    "#,
    );
}

#[test]
fn each_table_has_its_own_intent() {
    check(
        r#"
        generic: insert into dev.a select * from prod.b => write dev.a, read prod.b
        generic: insert into a values (1); insert into a values (2); use d; insert into a values (3) => write a, write a, write d.*.a
        generic: insert into a values (1, null), (2, (select x from b)) => write a, read b
        spark: insert overwrite table a select * from b => mutate a, read b
        postgres: insert into a values (1) on conflict (k) do update set x = 1 => mutate a
        mysql: insert a select * from b on duplicate key update x = 1, y = 2 => mutate a, read b
        mysql: update low_priority a join b on a.k = b.k set b.x = a.x => read a, mutate b
        mysql: delete from x using a as x join b => destructive a, read b
        mysql: delete a.* from a, b => destructive a, read b
        tsql: update x set v = 1 from s.a x join b on 1=1 delete top (1) c => mutate s.a, read b, destructive c
        tsql: with c as (select * from a) delete from c => destructive a
        tsql: set nocount on update a set x = 1 output inserted.x into log => mutate a, write log
        tsql: alter table a drop column x delete b => mutate a, destructive b
        postgres: with d as (delete from a using b returning *) insert into c select * from d => destructive a, read b, write c
        generic: merge into a using b on true when matched then delete => destructive a, read b
        generic: merge into a using b on true when not matched then insert (x, y) values (1, 2) => mutate a, read b
        postgres: truncate only a, b cascade; drop view if exists c, d => destructive a, destructive b, destructive c, destructive d
        hive: alter table a drop if exists partition (d = 1) => destructive a
        clickhouse: alter table a delete where x; alter table b update x = 1 where y => destructive a, mutate b
        postgres: alter table s.a rename to b; alter table c rename x to y => mutate s.a, mutate s.b, mutate c
        snowflake: alter table a swap with b; create or replace table c clone d => mutate a, mutate b, mutate c, read d
        snowflake: create table a copy grants as select 1; undrop table b => write a, write b
        postgres: create table a (like b, k int references c on delete cascade on update set null) => write a, read b, read c
        postgres: create table a partition of b for values from (1) to (2) => write a, read b
        postgres: create table a as table b => write a, read b
        mysql: create algorithm = merge definer = 'x'@'%' view v as select * from t => write v, read t
        mysql: alter table a add partition (partition p values less than (1)), drop index i => mutate a
        clickhouse: create materialized view v to t as select * from s => write v, write t, read s
        generic: create unique index i on s.a (x); comment on column s.b.x is 'from c' => mutate s.a, mutate s.b
        generic: grant select, insert, delete on s.a to r; revoke update on table b from r => mutate s.a, mutate b
        snowflake: grant select on all tables in schema d.s to role r; grant usage on warehouse w to role r => mutate ns:d.s
        postgres: create trigger g after insert or update on a for each row execute function f() => mutate a
        generic: describe s.a; show columns from b in s; describe warehouse w; show tables => read s.a, read s.b
        generic: show tables in d.s; create schema d.n; drop database d => search ns:d.s, write ns:d.n, destructive d.*
        snowflake: create schema d.n clone p.s => write ns:d.n, read p.s.*
        postgres: explain analyze delete from a; vacuum (full) b; begin; commit => destructive a, mutate b
        generic: call d.s.p(1); call p(); call system.flush() => unknown ns:d.s
        databricks: create table a (x int) cluster by (x); create streaming table b as select * from stream(c) => write a, write b, read c
        databricks: replace table a as select 1; refresh table b => mutate a, read b
    "#,
    );
}

#[test]
fn object_stores_are_paths() {
    check(
        r#"
        redshift: copy a from 's3://B/in/' iam_role 'x' => read s3:b/in, write a
        redshift: unload ('select * from a where x = ''y''') to 's3://b/out' => write s3:b/out, read a
        snowflake: copy into 'azure://acct.blob.core.windows.net/c/p' from a => write abs:c/p, read a
        snowflake: copy into a from @s.%b/x; copy into @stage from (select * from c) => write a, read s.b, read c
        bigquery: export data options (uri = 'gs://b/x*') as select * from d.t => write gcs:b/x*, read d.t
        bigquery: load data overwrite d.t from files (uris = ['gs://b/x']) => mutate d.t, read gcs:b/x
        local: select * from 's3://b/x.csv', read_parquet(['gs://c/y']), 'here.csv' => read s3:b/x.csv, read gcs:c/y
        spark: select * from parquet.`s3a://b/x`; delete from delta.`/mnt/x` => read s3:b/x
        hive: create external table a (x int) location 'abfss://c@acct.dfs.core.windows.net/p' => write a, read abs:c/p
        clickhouse: insert into function s3('https://b.s3.amazonaws.com/x') select * from s3('s3://c/y') => write s3:b/x, read s3:c/y
    "#,
    );
}

#[test]
fn quoted_sql_is_read_and_computed_sql_is_a_gap() {
    check(
        r#"
        snowflake: execute immediate 'drop table a' => destructive a
        snowflake: execute immediate $$ begin let n := 1; delete from a; end $$ => destructive a
        snowflake: create task t schedule = '1 minute' as insert into a select 1 => write a
        snowflake: execute immediate $text => gap
        bigquery: declare t string default 'd.a'; execute immediate format('select * from %s', t) => read d.a
        tsql: exec('select * from ' + @t) => read ?, gap
        tsql: declare @q nvarchar(max) = N'truncate table a'; exec sp_executesql @q => destructive a
        tsql: declare @q varchar(9) = 'select 1'; select @q = q from a; exec(@q) => read a, gap
        tsql: declare @q varchar(9) = 'select 1' if @x = 1 set @q = 'select 2' exec(@q) => gap
        tsql: select * from openquery(srv, 'select * from s.a') => read s.a
        mysql: set @q = 'select * from a'; prepare p from @q; execute p => read a
        postgres: do $b$ declare n int; begin select 1 into n from a; execute 'drop table b'; end $b$ => read a, destructive b
        postgres: do $$ begin for r in select * from a loop execute r.q; end loop; end $$ => read a, gap
        postgres: create function f() returns table (x int) as 'select x from a' language sql => read a
        postgres: select * from dblink('dbname=d', 'select * from s.a') as t (x int) => read d.s.a
        snowflake: create procedure p() returns int language javascript as $$ run() $$ => gap
    "#,
    );
}

#[test]
fn a_bad_statement_hides_no_other() {
    check(
        r#"
        generic: hello there; select * from a => read a, gap
        generic: select 'open from a => read a, gap
        generic: select 1 /* from a => read a, gap
        generic: select * from => gap
        tsql: use d¶GO¶select * from s.a¶go 2¶drop table s.b => read d.s.a, destructive d.s.b
        oracle: begin delete from a; end;¶/¶select * from b => destructive a, read b
        mysql: delimiter $$¶create procedure p() begin delete from a; end$$¶delimiter ;¶table b => destructive a, read b
        mysql: /*!40000 drop table a */; # from b => destructive a
        postgres: copy a from stdin;¶it's from b¶\.¶select * from c => write a, read c
    "#,
    );
}
