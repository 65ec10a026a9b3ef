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
fn a_project_may_name_its_own_schemas() {
    let code =
        "{% macro generate_schema_name(custom, node) %}{{ custom or node.name }}{% endmacro %}";
    project(&[("macros/g.sql", code)])
        .check(Some("Bash"), "dbt run -s b => mutate d.m.b, read d.a.a");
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
