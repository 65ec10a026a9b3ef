//! The programs that show no SQL, by family.

use super::table::Framework;

hedgerow_model::register! {
    pub(super) static FAMILIES: [&[Framework]] = FRAMEWORKS of { applications, migrators, node, pipelines, python, web, }
}
