use serde_json::json;

use crate::{Scratch, summary};

const PROJECT: &[(&str, &str)] = &[
    (
        "dbt_project.yml",
        "name: shop\nprofile: shop\nvars: {feed: x.y.z}\nmodels:\n  shop:\n    marts: {+schema: m, +tags: [night]}\n",
    ),
    (
        "profiles.yml",
        "shop:\n  target: dev\n  outputs:\n    dev: {type: postgres, dbname: d, schema: s}\n    \
         bq: {type: bigquery, project: my-p, dataset: \"{{ env_var('SET', 's') }}\"}\n    \
         local: {type: duckdb, path: here.duckdb}\n",
    ),
    (
        "selectors.yml",
        "selectors:\n- name: up\n  definition:\n    union: [{method: tag, value: night, parents: true}, {exclude: [b]}]\n",
    ),
    (
        "models/s.yml",
        "sources:\n- name: raw\n  database: r\n  tables: [{name: t, identifier: u}]\nmodels:\n- {name: c, config: {alias: sea}}\n",
    ),
    ("models/a.sql", "select *\nfrom {{ source('raw', 't') }}"),
    ("models/e.sql", "{{ config(materialized='ephemeral') }} select * from {{ var('feed') }}"),
    ("models/c.sql", "select * from {{ ref('e') }}"),
    ("models/h.sql", "select * from {{ absent.pick() }}"),
    ("models/marts/b.sql", "select * from {{ ref('a') }}"),
    (
        "macros/m.sql",
        "{% macro named(t) %}{{ return('o.p.' ~ t) }}{% endmacro %}\n\
         {% macro wipe(t) %}{% call statement('x') %}drop table {{ named(t) }}{% endcall %}{% endmacro %}\n\
         {% macro again() %}{{ again() }}{{ again() }}{% endmacro %}",
    ),
];

fn project(more: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, content) in PROJECT.iter().chain(more) {
        std::fs::create_dir_all(scratch.root.join(name).parent().unwrap()).unwrap();
        std::fs::write(scratch.root.join(name), content).unwrap();
    }
    scratch
}

#[test]
fn commands_touch_what_they_select_in_their_target() {
    project(&[]).check(
        Some("Bash"),
        r#"
        dbt run -s a => mutate d.s.a, read r.raw.u
        dbt run -s marts => mutate d.s_m.b, read d.s.a
        dbt run -s +tag:night --exclude models/marts => mutate d.s.a, read r.raw.u
        dbt run --selector up => mutate d.s.a, read r.raw.u
        dbt run -s source:raw+,b* => mutate d.s_m.b, read d.s.a
        dbt run -s c --vars '{feed: k.l.m}' => mutate d.s.sea, read k.l.m
        SET=q dbt run -fs b -t bq => mutate my-p.q_m.b, read my-p.q.a
        SET=$(whoami) dbt run -s b -t bq => mutate my-p.*.b, read my-p.*.a
        dbt run -s b -t local
        dbt test -s b => read d.s_m.b
        dbt run -s a -t nowhere => mutate a name known only at run time, read r.raw.u, unreadable
        dbt run-operation wipe --args '{t: q}' => destructive o.p.q
        dbt run-operation again => unknown d.s
        dbt ls -t bq
        rm models/marts/b.sql => (mutate d.s_m.b), (mutate here.main_m.b), (mutate my-p.s_m.b)
        "#,
    );
}

#[test]
fn a_config_that_cannot_be_read_leaves_only_its_own_model_in_doubt() {
    let deep = format!("{}{}", "[".repeat(100), "]".repeat(100));
    let yaml = format!("models:\n- name: a\n  config: {{database: theirs}}\n  meta: {deep}\n");
    project(&[("models/deep.yml", &yaml)]).check(
        Some("Bash"),
        "dbt run -s a => mutate d.s.a, read r.raw.u, unreadable
         dbt run -s c => mutate d.s.sea, read x.y.z",
    );
}

#[test]
fn a_project_may_name_its_own_schemas() {
    let code =
        "{% macro generate_schema_name(custom, node) %}{{ custom or node.name }}{% endmacro %}";
    project(&[("macros/g.sql", code)])
        .check(Some("Bash"), "dbt run -s a b c => mutate d.a.a, mutate d.c.sea, mutate d.m.b, read d.a.a, read r.raw.u, read x.y.z");
}

#[test]
fn a_manifest_adds_parents_only_for_its_own_target() {
    let manifest = json!({
        "metadata": { "dbt_schema_version": "dbt/manifest/v12.json" },
        "nodes": { "model.shop.h": {
            "resource_type": "model", "name": "h", "package_name": "shop", "database": "d", "schema": "s",
            "depends_on": { "nodes": ["source.shop.v"] },
        } },
        "sources": { "source.shop.v": { "resource_type": "source", "name": "v", "database": "t", "schema": "u" } },
    });
    project(&[("target/manifest.json", &manifest.to_string())]).check(
        Some("Bash"),
        "dbt run -s h => mutate d.s.h, read t.u.v\ndbt run -s h -t bq => mutate my-p.s.h",
    );
}

#[test]
fn a_model_that_does_not_render_is_scanned_and_placed() {
    let content = "{% broken %}\nselect * from k.l.m\njoin {{ source('raw', 't') }} using (id)";
    let action =
        project(&[]).call("Write", json!({ "file_path": "models/n.sql", "content": content }));
    assert_eq!(summary(&action), "(read k.l.m), (read r.raw.u), (write d.s.n)");
    let source = &action.touches.first().unwrap().position;
    assert_eq!((source.line, source.column), (3, 9));
}

#[test]
fn properties_bring_only_what_is_new() {
    let old = "sources:\n- {name: raw, database: r, tables: [{name: t, identifier: u}]}\n";
    let tested = "models:\n- {name: a, tests: [relationships: {to: \"source('n', 'v')\"}]}";
    for (path, content, wanted) in [
        ("s.yml", old, ""),
        ("moved.yml", old, ""),
        ("s.yml", &old.replace("database: r", "database: x"), "(read x.raw.u)"),
        ("n.yml", "models: [{name: a, description: words, config: {tags: [x]}}]", ""),
        ("n.yml", "models: [{name: e, config: {schema: far}}]", ""),
        ("n.yml", "models: [{name: absent, config: {schema: far}}]", ""),
        ("n.yml", "models: [{name: a, config: {database: x}}]", "(write x.main), (write x.s)"),
        ("n.yml", &format!("sources: [{{name: n, tables: [name: v]}}]\n{tested}"), "(read d.n.v)"),
        (
            "n.yml",
            "snapshots: [{name: p, relation: ref('a'), config: {target_database: x, target_schema: y}}]",
            "(read d.s.a), (write d.s.p), (write x.y)",
        ),
    ] {
        let input = json!({ "file_path": format!("models/{path}"), "content": content });
        let action = project(&[]).call("Write", input);
        assert_eq!((summary(&action).as_str(), &action.unreadable), (wanted, &vec![]), "{content}");
    }
}

#[test]
fn a_saved_file_of_properties_shows_each_table_where_it_is_spelt() {
    let content = "models:\n- name: a\n  tests:\n  - relationships: {to: ref('b')}\n\
                   sources:\n- name: others\n  database: r\n  tables:\n  - name: other\n";
    let scratch = project(&[("models/n.yml", content)]);
    let path = scratch.root.join("models/n.yml");
    let action =
        hedgerow_extract::extract_file(&path, content, None, &scratch.root, &scratch.context);
    let places = action.touches.iter().map(|it| (it.raw.as_str(), it.position.line));
    assert_eq!(Vec::from_iter(places), [("r.others.other", 9), ("d.s_m.b", 4)]);
}

#[test]
fn a_snapshot_is_not_also_read_as_plain_sql() {
    let block = "{% snapshot p %}{% set t = ref('a') %} select * from {{ t }} {% endsnapshot %}";
    for (content, wanted) in
        [(block, "(read d.s.a), (write d.s.p)"), ("select * from k.l.m", "(read k.l.m)")]
    {
        let action = project(&[])
            .call("Write", json!({ "file_path": "snapshots/p.sql", "content": content }));
        assert_eq!((summary(&action).as_str(), &action.unreadable), (wanted, &vec![]));
    }
}

#[test]
fn a_project_that_is_read_on_several_threads_selects_the_same() {
    let files = (1..200).flat_map(|number| {
        let tags = if number == 150 { "[late]" } else { "[]" };
        let entry = format!(
            "models: [{{name: name_{number}, config: {{alias: t{number}, tags: {tags}}}}}]"
        );
        let code = format!("select * from {{{{ ref('name_{}') }}}}", number - 1);
        [(format!("models/name_{number}.yml"), entry), (format!("models/name_{number}.sql"), code)]
    });
    let files = Vec::from_iter(files);
    project(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))))
        .check(
            Some("Bash"),
            r"
        dbt run -s tag:late => mutate d.s.t150, read d.s.t149
        dbt run -s name_198+ => mutate d.s.t198, mutate d.s.t199, read d.s.t197, read d.s.t198
        dbt run -s 1+name_64 --exclude name_64 => mutate d.s.t63, read d.s.t62
        ",
        );
}
