use crate::{text::Text, walker::Walker};
pub(crate) fn run_call(walker: &mut Walker<'_>, _: &Text) {
    walker.unreadable("shell commands are not read yet");
}
pub(crate) fn from_powershell(text: &Text) -> Text {
    text.clone()
}
