//! Replays every input that once failed.
#![cfg(test)]

use std::path::Path;

/// As much as the hook gives its work.
const STACK_BYTES: usize = 256 << 20;

type Property = fn(&[u8]);

const PROPERTIES: [(&str, Property); 10] = [
    ("aspect_patch", hedgerow_fuzz::aspect_patch),
    ("file_patch", hedgerow_fuzz::file_patch),
    ("logins", hedgerow_fuzz::logins),
    ("names", hedgerow_fuzz::names),
    ("payload", hedgerow_fuzz::payload),
    ("redaction", hedgerow_fuzz::redaction),
    ("settings", hedgerow_fuzz::settings),
    ("shell", hedgerow_fuzz::shell),
    ("sources", hedgerow_fuzz::sources),
    ("sql", hedgerow_fuzz::sql),
];

#[test]
fn found_inputs_keep_every_property() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("found");
    let (mut replayed, mut failed) = (0, Vec::new());
    for entry in found.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let property =
            PROPERTIES.iter().find(|(target, _)| name.starts_with(&format!("{target}-")));
        let (_, property) = *property.unwrap_or_else(|| panic!("{name} is for no target"));
        let input = std::fs::read(entry.path()).unwrap();
        let thread = std::thread::Builder::new().name(name.clone()).stack_size(STACK_BYTES);
        if thread.spawn(move || property(&input)).unwrap().join().is_err() {
            failed.push(name);
        }
        replayed += 1;
    }
    assert!(replayed > 0 && failed.is_empty(), "{failed:?} of {replayed} failed");
}
