//! Links the binaries at a fixed address on Linux. They run at every stop and every status, and
//! relocating regex tables that they seldom use takes about a quarter of such a run. The price is
//! that their own code, unlike the stack, heap and libraries, is not placed at random.

use std::env;

fn main() {
    let target = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder is small, and loading it as a library is not.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
