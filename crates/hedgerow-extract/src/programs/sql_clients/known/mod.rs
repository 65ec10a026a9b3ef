//! One module for each family of SQL clients.

hedgerow_model::register! {
    pub(super) static FAMILIES: [&[super::table::Client]] = CLIENTS of {
        embedded,
        engines,
        mysql,
        postgres,
        warehouses,
    }
}
