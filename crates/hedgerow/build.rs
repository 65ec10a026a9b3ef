//! Links the binary so that it starts quickly, which is most of what a hook costs.
//!
//! See "Speed" in ARCHITECTURE.md.

use std::env::var;
use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=hook.order");
    println!("cargo::rustc-check-cfg=cfg(quick_start)");
    // Someone who has chosen how to link gets what they chose.
    let flags = var("CARGO_ENCODED_RUSTFLAGS")?;
    let is_chosen = var("RUSTC_LINKER").is_ok()
        || ["link", "crt-static", "relocation-model"].iter().any(|word| flags.contains(word));
    if is_chosen || var("TARGET")? != "x86_64-unknown-linux-gnu" {
        return Ok(());
    }
    println!("cargo::rustc-cfg=quick_start");
    // At a fixed address, the loader need not rewrite two hundred pages of pointers.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // One shared library fewer to load.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    let order = format!("-Wl,--symbol-ordering-file={}/hook.order", var("CARGO_MANIFEST_DIR")?);
    if var("OPT_LEVEL")? != "0" && linker_takes(&order)? {
        println!("cargo::rustc-link-arg-bins={order}");
        println!("cargo::rustc-link-arg-bins=-Wl,--no-warn-symbol-ordering");
    }
    Ok(())
}

/// Rust's own builds link with lld, but those of a distribution may not.
fn linker_takes(argument: &str) -> Result<bool, Box<dyn Error>> {
    let folder = var("OUT_DIR")?;
    std::fs::write(format!("{folder}/trial.rs"), "fn main() {}")?;
    let mut rustc = Command::new(var("RUSTC")?);
    rustc.current_dir(folder).args(["trial.rs", &format!("-Clink-arg={argument}")]);
    Ok(rustc.output()?.status.success())
}
