use hedgerow_catalog::plain_field_path;
use hedgerow_model::Urn;

/// The input is tried as a URN, as a dataset's name and as a field path.
pub fn names(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(urn) = Urn::parse(&*text) {
        check_urn(&urn);
    }
    if !text.is_empty() {
        let urn = Urn::for_dataset("s3", &text, "PROD").expect("any name makes a URN");
        let key = urn.dataset().expect("it is a dataset's");
        let unescape = |it: &str| it.replace("%2C", ",").replace("%28", "(").replace("%29", ")");
        assert_eq!((key.platform, key.environment), ("s3", "PROD"));
        assert_eq!(unescape(key.name), unescape(&text));
        check_urn(&urn);
    }

    let plain = plain_field_path(&text);
    assert_eq!(plain_field_path(&plain), plain, "a plain path changed again");
    let fields: Vec<&str> = text.split('.').collect();
    if fields.iter().all(|field| is_field_name(field)) {
        let typed: String = fields.iter().map(|field| format!(".[type=a.B].{field}")).collect();
        assert_eq!(plain_field_path(&format!("[version=2.0].[key=True]{typed}")), text);
    }
}

/// DataHub itself cannot tell a name that starts with a bracket from a type.
fn is_field_name(field: &str) -> bool {
    !field.is_empty() && !field.starts_with('[')
}

fn check_urn(urn: &Urn) {
    assert_eq!(format!("urn:li:{}:{}", urn.entity_type(), urn.id()), urn.as_str());
    let members = urn.parts().join(",");
    assert!(members == urn.id() || format!("({members})") == urn.id(), "parts were lost");
    assert!(urn.id().contains(urn.short_name()));
}
