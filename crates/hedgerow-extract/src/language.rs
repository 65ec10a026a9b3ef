use crate::{text::Text, walker::Walker};
use std::path::Path;
pub(crate) struct Language;
impl Language {
    pub(crate) fn read_written(&self, walker: &mut Walker<'_>, _: &Path, code: &Text) {
        crate::sql::judge(walker, &mut Default::default(), &crate::sql::without_jinja(code));
    }
}
pub(crate) fn may_be_code(path: &Path) -> bool {
    path.extension().is_some_and(|e| e == "sql")
}
pub(crate) fn of_file(path: &Path, _: &str) -> Option<Language> {
    may_be_code(path).then_some(Language)
}
