use hedgerow_dbt::{Scan, essence};
use serde_json::json;

use crate::call::{command, tool};
use crate::{PLANTED, quoted};

/// The input is read as a dbt model, and as a Python module that another imports.
pub fn sources(input: &[u8]) {
    let code = String::from_utf8_lossy(input);
    for scan in [Scan::of_template(&code), Scan::of_python(&code)] {
        assert!(
            scan.uses.iter().all(|(_, at)| code.is_char_boundary(*at)),
            "a call lies outside the code"
        );
        assert!(
            scan.strings.into_iter().all(|it| code.get(it).is_some()),
            "a string lies outside the code"
        );
    }
    essence(&code);

    // If the module's last function is found when it is parsed whole, it is found when bodies are set aside.
    let module = format!("{code}\ndef zq7():\n    return '{PLANTED}'\n");
    if ruff_python_parser::parse_module(&module).is_err() {
        return;
    }
    let usage = "spark.table(zq7())";
    let is_found = |action: hedgerow_model::Action| {
        action.touches.iter().any(|it| it.target.to_string() == PLANTED)
    };
    let whole =
        tool("Write", json!({ "file_path": "x.py", "content": format!("{module}{usage}") }));
    let imported = command(
        "Bash",
        &format!("printf %s {} > m.py; echo 'from m import zq7; {usage}' > x.py", quoted(&module)),
    );
    let is_plain =
        !code.contains(['\0', '\r']) && !code.contains("spark") && whole.unreadable.is_empty();
    assert!(!is_plain || !is_found(whole) || is_found(imported), "a body hid a function");
}
