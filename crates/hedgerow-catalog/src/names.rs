//! Dataset names as they are compared: lower-cased, unescaped, and by whole segments.

use hedgerow_model::Urn;

use crate::aspects::Aspects;

const OBJECT_STORES: [&str; 7] = ["s3", "gcs", "abs", "adlsGen1", "adlsGen2", "hdfs", "file"];
/// Platforms whose tables sit directly in a database.
const WITHOUT_SCHEMAS: [&str; 5] = ["mysql", "mariadb", "clickhouse", "mongodb", "teradata"];
/// Where a name with no schema leads, unless the connection says otherwise.
const DEFAULT_SCHEMAS: [&str; 4] = ["public", "dbo", "main", "default"];

/// A table's name never matches an object's path, nor the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub(crate) enum Space {
    Table,
    Path,
}

impl Space {
    pub(crate) fn separator(self) -> char {
        match self {
            Self::Table => '.',
            Self::Path => '/',
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Name<'a> {
    pub space: Space,
    pub platform: &'a str,
    pub text: String,
}

impl<'a> Name<'a> {
    /// `None` for anything but a dataset.
    pub(crate) fn of(urn: &'a Urn) -> Option<Self> {
        let key = urn.dataset()?;
        let mut text = key.name.to_lowercase();
        if text.contains('%') {
            text = text.replace("%2c", ",").replace("%28", "(").replace("%29", ")");
        }
        let is_path = OBJECT_STORES.contains(&key.platform)
            || (key.platform == "delta-lake" && text.contains('/'));
        if is_path {
            text = text.trim_matches('/').to_owned();
        }
        let space = if is_path { Space::Path } else { Space::Table };
        Some(Self { space, platform: key.platform, text })
    }

    /// The name, and each ending of it that follows a dot.
    pub(crate) fn endings(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self.text.as_str()), |rest| Some(rest.split_once('.')?.1))
    }

    /// Each namespace that holds this name, outermost first.
    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.text.match_indices(self.space.separator()).filter_map(|(at, _)| self.text.get(..at))
    }

    /// Whether the namespace that directly holds it ends with this one.
    pub(crate) fn is_directly_in(&self, ending: &str) -> bool {
        self.namespaces().last().is_some_and(|nearest| ends_with(nearest, ending))
    }

    pub(crate) fn is_in_default_schema(&self) -> bool {
        DEFAULT_SCHEMAS.iter().any(|schema| self.is_directly_in(schema))
    }

    /// The outermost of its namespaces that ends with this one.
    pub(crate) fn namespace_ending(&self, ending: &str) -> Option<&str> {
        self.namespaces().find(|namespace| ends_with(namespace, ending))
    }

    /// A table's name without its platform instance. Not every catalog declares the instance, so
    /// segments beyond what the platform's names can have are taken to be one.
    pub(crate) fn without_instance(&self, versions: &[Aspects]) -> &str {
        let declared = versions.iter().filter_map(Aspects::instance).find_map(|instance| {
            self.text.strip_prefix(&instance.short_name().to_lowercase())?.strip_prefix('.')
        });
        let dots = if WITHOUT_SCHEMAS.contains(&self.platform) { 1 } else { 2 };
        declared
            .or_else(|| self.endings().find(|ending| ending.matches('.').count() <= dots))
            .unwrap_or(&self.text)
    }
}

/// Whether `name` is `ending`, or ends with a dot and then `ending`.
pub(crate) fn ends_with(name: &str, ending: &str) -> bool {
    name.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The plain dotted form of a field path, which version 2 decorates with bracketed tokens.
pub fn plain_field_path(path: &str) -> String {
    if !path.starts_with("[version=") {
        return path.to_owned();
    }
    let mut depth = 0_usize;
    let is_field = |segment: &&str| {
        // A type's name may hold dots, and a field's name brackets.
        let is_token = depth > 0 || segment.starts_with('[');
        if is_token {
            depth += segment.matches('[').count();
            depth = depth.saturating_sub(segment.matches(']').count());
        }
        !is_token && !segment.is_empty()
    };
    path.split('.').filter(is_field).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use hedgerow_model::wildcard::matches_stars;

    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, segment, expected) in [
            ("*", "", true),
            ("ev*", "events", true),
            ("*s", "events", true),
            ("e*n*s", "events", true),
            ("e*x*s", "events", false),
            ("ab*ba", "aba", false),
            ("event", "events", false),
        ] {
            assert_eq!(matches_stars(pattern, segment), expected, "{pattern} {segment}");
        }
    }

    #[test]
    fn field_paths_lose_only_their_decoration() {
        let nested = "[version=2.0].[key=True].[type=a.B].address.[type=map[x]].Zip";
        assert_eq!(plain_field_path(nested), "address.Zip");
        assert_eq!(plain_field_path("size[cm]"), "size[cm]");
    }
}
