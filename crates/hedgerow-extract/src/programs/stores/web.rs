//! `curl` and `wget`, when their address is a bucket's.

use hedgerow_model::{Confidence, Intent, Target};
use hedgerow_sql::object_path;

use crate::Walker;
use crate::base::{Arguments, Finding, HOLE, Invocation, listed};

const VALUED: &str = "-X --request --method -T --upload-file -H --header -e --referer -o --output \
                      -d --data --data-raw --data-binary -u --user -A --user-agent";

pub(crate) fn fetch(walker: &mut Walker<'_>, call: &Invocation) {
    let name = call.name();
    if !listed("curl wget", &name) {
        return;
    }
    let is_curl = name == "curl";
    let args = Arguments::parse(&call.args, if is_curl { VALUED } else { "--method --header" });
    let method = args.value("-X --request --method").map(|method| method.to_uppercase());
    let intent = match method.as_deref() {
        Some("DELETE") => Intent::Destructive,
        Some("PUT" | "POST" | "PATCH") => Intent::Write,
        _ if is_curl && args.has("-T --upload-file") => Intent::Write,
        _ => Intent::Read,
    };
    for address in args.operands.iter().chain(args.values("--url")) {
        let path = object_path(address);
        let bucket = path.as_ref().and_then(|path| path.segments.first());
        if address.starts_with(HOLE) || bucket.is_some_and(|it| it == "*") {
            walker.report_limit();
        }
        let Some(path) = path else { continue };
        // Installers and public data are served from buckets too, and are nobody's concern.
        let confidence = if intent.changes() { Confidence::High } else { Confidence::Low };
        walker.touch(Finding::new(Target::Path(path), intent, confidence, "shell"), address);
    }
}
