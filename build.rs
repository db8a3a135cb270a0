//! Decides whether the binary carries the starter project's folders.

use std::path::Path;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(embedded_starter)");
    println!("cargo::rerun-if-changed=build.rs");
    // A debug build in a checkout reads them when it runs, so that editing a case rebuilds nothing. Cargo marks the
    // sources that it has fetched with `.cargo-ok`, and may delete them after an install.
    let is_checkout = Path::new(".git").exists() && !Path::new(".cargo-ok").exists();
    if is_checkout && std::env::var("PROFILE").is_ok_and(|profile| profile == "debug") {
        return;
    }
    println!("cargo::rustc-cfg=embedded_starter");
    // Cargo would not notice a file being added to one.
    for folder in ["capabilities", "corpus", "real-corpus", "recordings", "reviewer"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
