//! Calls that reach S3, Google Cloud Storage or Azure, by an address or by a bucket and a key.

use hedgerow_model::{Confidence, Intent, Target};
use hedgerow_sql::object_path;

use super::Python;
use super::sinks::is_quiet;
use super::table::SINKS;
use super::value::{Args, Foreign, Value};
use crate::base::{Change, Finding, HOLE, Stream, Text, listed};

/// Calls that only lead to a bucket or an object: their names, the scheme, and the arguments with
/// the bucket and the key.
const LOCATORS: &[(&str, &str, &str, &str)] = &[
    ("Bucket", "s3", "0 name", ""),
    ("Object", "s3", "0 bucket_name", "1 key"),
    ("bucket get_bucket", "gs", "0 bucket_name bucket_or_name", ""),
    ("get_container_client", "az", "0 container", ""),
    ("get_blob_client", "az", "0 container", "1 blob"),
];
/// The same for calls that act, where the arguments are not the usual `Bucket` and `Key`.
const POSITIONAL: &[(&str, &str, &str, &str)] = &[
    ("upload_file upload_fileobj", "s3", "1 Bucket", "2 Key"),
    ("download_file download_fileobj", "s3", "0 Bucket", "1 Key"),
    ("list_blobs", "gs", "0 bucket_or_name", "prefix"),
];
const KEYS: &str = "Key Prefix key prefix blob blob_name name_starts_with";
/// Calls that only work on the text of an address.
const TEXTUAL: &str = "text str join format append dedent getenv get_env add_argument option Option \
    Argument field Field dict list sorted tqdm enumerate zip map submit partial basename dirname";

fn intent_of(owner: &Foreign, name: &str, args: &Args) -> Intent {
    let starts = |verbs: &str| verbs.split(' ').any(|verb| name.starts_with(verb));
    let opens_to_write =
        name == "open" && args.all().filter_map(Value::string).any(|it| listed("w wb wt a ab", it));
    if starts("delete rm remove unlink") {
        Intent::Destructive
    } else if starts("put upload write to_ sink_ save create touch mkdir copy extract_table")
        || opens_to_write
        || owner.settings.contains_key("writes")
    {
        if super::sinks::replaces(owner, args) { Intent::Mutate } else { Intent::Write }
    } else {
        Intent::Read
    }
}

fn address(scheme: &str, bucket: &Text, key: Option<Text>) -> Text {
    let base = Text::join([&scheme.into(), bucket], "://");
    Text::join([&base].into_iter().chain(&key), "/")
}

impl Python<'_, '_> {
    /// None unless the call is wholly about an object store.
    pub(super) fn store(&mut self, owner: &Foreign, name: &str, args: &Args) -> Option<Value> {
        let is_lookup = name == "get" && owner.trail == "os.environ";
        if listed(TEXTUAL, name) || name == "options" || is_lookup || is_quiet(owner, name) {
            return None;
        }
        let intent = intent_of(owner, name, args);
        let at = |subject| Some(Foreign { subject, ..owner.then(name) }.into());
        let row =
            |rows: &'static [(&str, &str, &str, &str)]| rows.iter().find(|row| listed(row.0, name));
        if let Some(inside) = owner.subject.as_ref().filter(|it| it.contains("://")) {
            let key = match name {
                "blob" | "get_blob" | "Object" | "get_blob_client" | "download_file"
                | "download_blob" | "upload_blob" | "delete_blob" => {
                    args.text(KEYS).or(args.get("0").and_then(Value::string).cloned())
                }
                "upload_file" => args.text("1 Key"),
                _ => args.text(KEYS),
            };
            let place = Text::join([inside].into_iter().chain(&key), "/");
            let only_leads = listed("blob Object get_blob_client alias", name);
            if !only_leads {
                let intent = if listed("update merge", name) { Intent::Mutate } else { intent };
                self.object(&place, intent);
            }
            return at(
                (only_leads || listed("filter all list_blobs get_blob", name)).then_some(place)
            );
        }
        if let Some((_, scheme, bucket, key)) =
            row(LOCATORS).filter(|_| owner.is_within("boto s3 storage gcs blob client"))
        {
            return at(Some(address(scheme, &args.text(bucket)?, args.text(key))));
        }
        let (_, scheme, bucket, key) = row(POSITIONAL).unwrap_or(&("", "s3", "Bucket", KEYS));
        if let Some(bucket) = args.get(bucket).filter(|it| {
            name != "upload_file" || it.string().is_some() || owner.is_within("boto s3")
        }) {
            let keys = args
                .get(key)
                .map_or(vec![None], |it| it.options().iter().map(|it| Some(it.text())).collect());
            let mut place = None;
            for bucket in bucket.options() {
                for key in keys.iter().cloned() {
                    let found = address(scheme, &bucket.text(), key);
                    self.object(&found, intent);
                    place = Some(found);
                }
            }
            if let Some(source) = args.get("CopySource") {
                let bucket =
                    if let Value::Str(_) = source { source } else { source.get("Bucket")? };
                let key = source.get("Key").map(Value::text);
                self.object(&address("s3", &bucket.text(), key), Intent::Read);
            }
            return at(place.filter(|_| name == "list_blobs"));
        }
        let last = self.addresses(owner, name, args, intent)?;
        let is_sink = SINKS.iter().any(|sink| listed(sink.names, name));
        let stands_for = listed("forPath DeltaTable S3Path CloudPath UPath", name);
        let result =
            Foreign { subject: stands_for.then_some(last), ..Foreign::named(&owner.trail) };
        (!is_sink).then(|| result.into())
    }

    /// Touches each address among the arguments, and returns the last.
    fn addresses(
        &mut self,
        owner: &Foreign,
        name: &str,
        args: &Args,
        intent: Intent,
    ) -> Option<Text> {
        let scheme = [("s3filesystem", "s3"), ("gcsfilesystem", "gs")]
            .into_iter()
            .find(|(word, _)| owner.is_within(word));
        let transfers = listed("cp copy mv move rename copy_objects", name);
        let local = match name {
            "get" | "download" | "get_file" | "open" => 1,
            "put" | "upload" | "put_file" => 0,
            _ => usize::MAX,
        };
        let takes_address = ["read_", "scan_"].iter().any(|verb| name.starts_with(verb))
            && !matches!(name, "read_text" | "read_bytes")
            || owner.is_within("spark fsspec s3 gcs smart_open awswrangler");
        let mut last = None;
        let named = args.named.iter().filter(|(key, _)| {
            !super::sinks::is_for_people(key) && !listed("s3_output s3_staging_dir", key)
        });
        for (index, arg) in args.positional.iter().chain(named.map(|(_, it)| it)).enumerate() {
            for text in arg.strings() {
                let bare = scheme.filter(|_| {
                    !text.contains("://") && index != local && index < args.positional.len()
                });
                let text = bare.map_or(text.clone(), |(_, scheme)| address(scheme, &text, None));
                if object_path(&text).is_some() && !text.contains('\n') {
                    let intent = match index {
                        _ if !transfers => intent,
                        0 if listed("mv move rename", name) => Intent::Destructive,
                        0 => Intent::Read,
                        _ => Intent::Write,
                    };
                    self.object(&text, intent);
                    last = Some(text);
                } else if takes_address && index == 0 && text.starts_with(HOLE) {
                    self.check_excess(&text);
                } else if index == 0
                    && listed("to_csv to_json to_parquet write_csv write_json", name)
                    && !text.contains("://")
                {
                    self.change(&text, Change::Write(Stream::output_of("python")));
                }
            }
        }
        last
    }

    pub(super) fn object(&mut self, address: &Text, intent: Intent) {
        let address = &self.unmarked(address);
        let Some(path) = object_path(address).filter(|_| !self.is_muted()) else { return };
        self.reached += 1;
        let is_known = path.segments.first().is_some_and(|bucket| !bucket.contains('*'));
        if is_known || intent.changes() {
            let raw = path.segments.join("/").replace(HOLE, "…");
            let target = if is_known { Target::Path(path) } else { Target::Unknown };
            let finding =
                Finding { target, raw, intent, confidence: Confidence::High, extractor: "python" };
            self.walker.touch(finding, address);
        } else {
            self.walker.report_limit();
        }
    }
}
