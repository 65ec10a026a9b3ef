use hedgerow_model::{Intent, Lookup};
use serde_json::json;

use crate::support::*;

fn paths(scratch: &Scratch, name: &str, intent: Intent, critical: &str) -> Option<String> {
    let resolution = scratch.resolve(table(name), intent, &[urn(critical)]);
    let asset = &resolution.lookup.answers().unwrap()[0].assets[0];
    let Lookup::Found(paths) = asset.critical_paths.as_ref()? else { panic!("{asset:?}") };
    Some(paths.iter().map(ToString::to_string).collect())
}

#[test]
fn critical_assets_within_two_hops() {
    let agency = Scratch::agency();
    let dashboard = "urn:li:dashboard:(looker,northstar_revenue)";
    for (name, expected) in [
        (
            "analytics.fct_orders",
            "analytics.fct_orders -> analytics.fct_revenue_daily -> dashboard Northstar Revenue",
        ),
        (
            "raw.products",
            "raw.products -> analytics.dim_product -> chart Revenue by category -> dashboard Northstar Revenue",
        ),
        ("analytics.stg_orders", ""),
        ("analytics.fresh", ""),
    ] {
        let found = paths(&agency, &format!("northstar_prod.{name}"), Intent::Mutate, dashboard);
        assert_eq!(found.unwrap().replace("northstar_prod.", ""), expected);
    }
    assert_eq!(
        paths(&agency, "northstar_prod.analytics.fct_orders", Intent::Read, dashboard),
        None
    );
}

#[test]
fn jobs_and_siblings_are_free_and_cycles_end() {
    let [a, b, c, d] = ["a", "b", "c", "d"].map(dataset);
    let model = on("dbt", "model");
    let job = "urn:li:dataJob:(urn:li:dataFlow:(airflow,etl,prod),load)";
    let from = |to: &str, from: &str| {
        upsert(to, "upstreamLineage", json!({"upstreams": [{"dataset": from}]}))
    };
    let flows = json!({"inputDatasets": [model], "outputDatasetEdges": [{"destinationUrn": b}]});
    let scratch = Scratch::with(&[vec![
        sibling(&model, &a),
        upsert(job, "dataJobInputOutput", flows),
        from(&a, &b),
        from(&c, &b),
        from(&d, &c),
    ]]);
    for (critical, expected) in [(&a, "a"), (&c, "a -> model -> dataJob load -> b -> c"), (&d, "")]
    {
        assert_eq!(paths(&scratch, "a", Intent::Mutate, critical).unwrap(), expected);
    }
}
