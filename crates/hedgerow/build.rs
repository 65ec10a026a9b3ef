//! Links the binary so that it starts quickly, which is most of what a hook costs.
//!
//! See "Speed" in ARCHITECTURE.md.

use std::env::{VarError, var};

fn main() -> Result<(), VarError> {
    println!("cargo::rerun-if-changed=hook.ld");
    println!("cargo::rustc-check-cfg=cfg(quick_start)");
    // Not every linker reads scripts, so someone who has chosen how to link gets what they chose.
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
    if var("OPT_LEVEL")? != "0" {
        println!("cargo::rustc-link-arg-bins=-T{}/hook.ld", var("CARGO_MANIFEST_DIR")?);
    }
    Ok(())
}
