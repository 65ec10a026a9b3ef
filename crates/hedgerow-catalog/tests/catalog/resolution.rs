use hedgerow_model::{Intent, Lookup, Namespace, ObjectPath, TableName, Target};

use crate::support::*;

fn within(name: &str, database: &str, schema: Option<&str>) -> Target {
    let (database, schema) = (Some(database.into()), schema.map(Into::into));
    Target::Table(TableName { database, schema, ..TableName::dotted(name) })
}

fn namespace(database: Option<&str>, schema: Option<&str>) -> Namespace {
    Namespace { database: database.map(Into::into), schema: schema.map(Into::into) }
}

fn path(text: &str) -> Target {
    Target::Path(ObjectPath {
        account: None,
        platform: "s3".into(),
        segments: text.split('/').map(Into::into).collect(),
    })
}

#[test]
fn table_names() {
    let agency = Scratch::agency();
    let contacts = "bluepeak.patient_contacts PROD bluepeak-health";
    let couriers = "dispatch.couriers PROD kestrel-freight";
    let dev_orders = "northstar_dev.raw.orders DEV northstar-commerce";
    let sessions = "northstar-web.ga.sessions PROD northstar-commerce";
    for (target, expected) in [
        (table("patient_contacts"), contacts),
        (within("bluepeak.patient_contacts", "northstar_dev", None), contacts),
        (within("raw.orders", "northstar_dev", None), dev_orders),
        (within("orders", "northstar_dev", None), dev_orders),
        (within("orders", "northstar_dev", Some("raw")), dev_orders),
        (table("northstar_dev..orders"), dev_orders),
        (table("linked.northstar_dev.raw.orders"), dev_orders),
        (within("couriers", "dispatch", None), couriers),
        (table("mysql.dispatch.couriers"), couriers),
        (table("claims.claim_lines"), "BLUEPEAK_PROD.CLAIMS.CLAIM_LINES PROD bluepeak-health"),
        (
            table("portal.public.portal_users"),
            "bluepeak-eu.portal.public.portal_users PROD bluepeak-health",
        ),
        (table("dim_member"), "bluepeak_prod.analytics.dim_member PROD bluepeak-health"),
        (table("referrals_old"), "bluepeak_prod.clinical.referrals_old PROD bluepeak-health"),
        (table("vehicles"), "kestrel-prod.fleet.vehicles PROD kestrel-freight"),
        (table("northstar-web.ga.sessions_20240131"), sessions),
        (table("northstar-web.ga.sessions_2024*"), sessions),
        (
            table("raw.orders"),
            &format!("{dev_orders} | northstar_prod.raw.orders PROD northstar-commerce"),
        ),
        (
            table("northstar_dev.raw.order*"),
            &format!("northstar_dev.raw.order_items DEV northstar-commerce, {dev_orders}"),
        ),
        (table("patient_c*"), contacts),
        // Not catalogued: placed by the schema, else by the database.
        (table("northstar_dev.raw.orders_20240131"), "~ DEV northstar-commerce"),
        (table("northstar_dev.marketing.fresh"), "~ DEV northstar-marketing"),
        (table("northstar_dev.fresh.t"), "~ DEV northstar-commerce | ~ DEV northstar-marketing"),
        (
            within("crm.customers", "northstar_dev", None),
            "~ DEV northstar-commerce | ~ DEV northstar-marketing",
        ),
        (table("bluepeak_prod.billing.zz*"), "~ PROD bluepeak-health"),
        (table("portal.fresh.t"), "~ PROD bluepeak-health"),
        (table("sandbox.public.fresh"), "~ PROD "),
        (table("contacts"), ""),
        (table("raw.fresh.t"), ""),
        (table("northstar-lake/clickstream"), ""),
        (Target::Unknown, ""),
    ] {
        assert_eq!(agency.reading(target.clone(), Intent::Read), expected, "{target}");
    }
}

#[test]
fn namespaces_and_their_contents() {
    let agency = Scratch::agency();
    for (target, expected) in [
        (
            Target::Namespace(namespace(Some("bluepeak_prod"), Some("fresh"))),
            "~ PROD bluepeak-health",
        ),
        (Target::Namespace(namespace(Some("dispatch"), None)), "~ PROD kestrel-freight"),
        (
            Target::Namespace(namespace(None, Some("raw"))),
            "~ DEV northstar-commerce | ~ PROD northstar-commerce",
        ),
        (Target::Namespace(namespace(Some("raw"), None)), ""),
        (Target::Contents(namespace(Some("raw"), None)), ""),
        (Target::Contents(namespace(None, None)), ""),
        (Target::Contents(namespace(Some("bluepeak_dev"), Some("fresh"))), "~ DEV bluepeak-health"),
        (
            Target::Contents(namespace(Some("portal"), None)),
            "bluepeak-eu.portal.public.feature_flags PROD bluepeak-health, \
             bluepeak-eu.portal.public.portal_users PROD bluepeak-health",
        ),
        (
            Target::Contents(namespace(None, Some("ga"))),
            "northstar-web-dev.ga.sessions DEV northstar-commerce | \
             northstar-web.ga.sessions PROD northstar-commerce",
        ),
    ] {
        assert_eq!(agency.reading(target.clone(), Intent::Destructive), expected, "{target}");
    }
}

#[test]
fn object_paths() {
    let agency = Scratch::agency();
    let members = "bluepeak-exports/members PROD bluepeak-health";
    let both = format!("bluepeak-exports/clinic_hours PROD bluepeak-health, {members}");
    for (text, intent, expected) in [
        ("bluepeak-exports/members/2024/a.csv", Intent::Read, members),
        ("bluepeak-exports/members", Intent::Search, members),
        ("bluepeak-exports/mem*/a.csv", Intent::Read, members),
        ("bluepeak-exports", Intent::Read, &both),
        ("bluepeak-exports/**/a.csv", Intent::Read, &both),
        ("bluepeak-*", Intent::Read, &both),
        ("bluepeak-exports", Intent::Search, "~ PROD bluepeak-health"),
        ("bluepeak-exports", Intent::Write, "~ PROD bluepeak-health"),
        ("bluepeak-exports/members_old/a.csv", Intent::Read, "~ PROD bluepeak-health"),
        ("northstar-lake-dev/fresh", Intent::Write, "~ DEV northstar-commerce"),
        ("northstar", Intent::Read, ""),
        ("elsewhere/members", Intent::Read, ""),
    ] {
        assert_eq!(agency.reading(path(text), intent), expected, "{text} {intent:?}");
    }
}

#[test]
fn urns() {
    let agency = Scratch::agency();
    for (text, expected) in [
        ("urn:li:dashboard:(looker,northstar_revenue)", "Northstar Revenue - northstar-commerce"),
        ("urn:li:domain:undescribed", "undescribed - undescribed"),
        ("urn:li:chart:(looker,none)", ""),
        (&dataset("Dispatch.Couriers"), "dispatch.couriers PROD kestrel-freight"),
        (&dataset("bluepeak_prod.crm.fresh"), "~ PROD bluepeak-health"),
        (
            &format!("urn:li:schemaField:({},mobile)", on("mysql", "dispatch.couriers")),
            "dispatch.couriers PROD kestrel-freight",
        ),
    ] {
        assert_eq!(agency.reading(Target::Urn(urn(text)), Intent::Read), expected, "{text}");
    }
}

#[test]
fn show_infers_nothing() {
    let agency = Scratch::agency();
    assert_eq!(agency.asset("s3://bluepeak-exports/members").name, "bluepeak-exports/members");
    assert_eq!(agency.catalog().show("bluepeak_prod.crm.fresh"), Lookup::Absent);
    assert_eq!(agency.catalog().show("urn:li:domain:undescribed"), Lookup::Absent);
    assert!(matches!(agency.catalog().show("customers"), Lookup::Ambiguous(all) if all.len() == 3));
    assert!(matches!(agency.catalog().show("urn:li:dataset:x"), Lookup::Failed(_)));
}

#[test]
fn a_huge_schema_is_placed_with_certainty_and_dropped_with_doubt() {
    let mut records: Vec<_> =
        (0..2_100).map(|n| in_domain(&dataset(&format!("db.s.t{n}")), "a")).collect();
    records.push(in_domain(&dataset("db.s.zzz"), "b"));
    records.push(upsert(&dataset("db.s.unplaced"), "globalTags", tags(&[])));
    // So long after its first record that the table has already been written out.
    records.push(upsert(&dataset("db.s.t0"), "globalTags", tags(&["Late"])));
    let scratch = Scratch::with(&[records]);
    assert_eq!(scratch.reading(table("db.s.fresh"), Intent::Write), "~ PROD a | ~ PROD b");
    let dropped =
        scratch.resolve(Target::Contents(namespace(Some("db"), None)), Intent::Destructive, &[]);
    assert!(matches!(dropped.lookup, Lookup::Found(_)) && dropped.doubt.is_some());
    let first = scratch.asset("db.s.t0");
    assert_eq!((tag_names(&first), first.domains.len()), (vec!["Late"], 1));
}
