//! Links `gates-hook` at a fixed address on Linux. It runs at every stop, and relocating the regex
//! tables that it seldom uses took about a quarter of its time.

use std::env;

fn main() {
    let target = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bin=gates-hook=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
