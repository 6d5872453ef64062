//! `cargo xtask windows` and `cargo xtask cross`: other platforms, from Linux. Their standard
//! libraries come from conda-forge through `micromamba`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use duct::cmd;

use crate::workspace::{cargo, target_folder};

const WINDOWS: &str = "x86_64-pc-windows-msvc";
const MINGW: &str = "/usr/x86_64-w64-mingw32/lib";
const RANDOM_DLL: &str = "bcryptprimitives.dll";
const MINGW_GCC: &str = "x86_64-w64-mingw32-gcc";
/// MinGW's `ar`, under the one name for which the `cc` crate does not pass it Microsoft's flags.
const ARCHIVER: &str = "llvm-ar";
/// The oldest Rust for which conda-forge has both the macOS and the wasm library.
const CROSS_RUST: &str = "1.96.0";

/// A folder with these conda-forge packages in it, which holds `proof` once they are there.
fn environment(name: &str, proof: &str, args: &[&str]) -> Result<PathBuf> {
    let folder = target_folder()?.join("xtask").join(name);
    if !folder.join(proof).exists() {
        let prefix = folder.to_string_lossy();
        let create = ["create", "-qy", "-c", "conda-forge", "--override-channels", "-p", &prefix];
        cmd("micromamba", [&create, args].concat()).run().context("micromamba is needed")?;
    }
    Ok(folder)
}

/// Type-checks for macOS, and builds gates-core for wasm.
pub(crate) fn cross() -> Result<()> {
    let packages = ["rust", "rust-std-aarch64-apple-darwin", "rust-std-wasm32-unknown-unknown"]
        .map(|name| format!("{name}={CROSS_RUST}"));
    let toolchain = environment(
        "cross",
        "lib/rustlib/wasm32-unknown-unknown",
        &packages.each_ref().map(String::as_str),
    )?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(
        [toolchain.join("bin")].into_iter().chain(std::env::split_paths(&inherited)),
    )?;
    let jobs = [
        "check --quiet --workspace --exclude xtask --all-targets --target aarch64-apple-darwin",
        "build --quiet --package gates-core --target wasm32-unknown-unknown",
    ];
    for job in jobs {
        let job = cmd(toolchain.join("bin/cargo"), job.split(' '))
            .dir(crate::workspace::root())
            .env_remove("RUSTC")
            .env("PATH", &path);
        // Nothing is linked, so the parsers' C may be compiled for this machine instead.
        let job = job.env("CC_aarch64_apple_darwin", "cc").env("CRATE_CC_NO_DEFAULTS", "1");
        job.env("CARGO_TARGET_DIR", toolchain.join("target")).run()?;
    }
    println!("macOS type-checks, and gates-core builds for wasm32");
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct Windows {
    /// Arguments for `cargo test`, in place of the whole workspace
    #[arg(last = true)]
    test_args: Vec<String>,
}

impl Windows {
    /// Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
    pub(crate) fn run(self) -> Result<()> {
        let version = cmd!("rustc", "--version").read()?;
        let library = format!(
            "rust-std-{WINDOWS}={}",
            version.split(' ').nth(1).context("rustc gave no version")?
        );
        let sysroot =
            environment("windows", &format!("lib/rustlib/{WINDOWS}"), &["--no-deps", &library])?;
        let shims = sysroot.join("shims");
        build_shims(&shims).context("install wine, wine64 and gcc-mingw-w64-x86-64-win32")?;

        // Tests that set their own PATH still find it beside the binaries.
        let binaries = target_folder()?.join(WINDOWS).join("debug");
        fs::create_dir_all(&binaries)?;
        fs::copy(shims.join(RANDOM_DLL), binaries.join(RANDOM_DLL))?;

        let linker = Path::new(&cmd!("rustc", "--print", "target-libdir").read()?)
            .with_file_name("bin/rust-lld");
        let libgcc = cmd!(MINGW_GCC, "-print-libgcc-file-name").read()?;
        let (root, folder) = (sysroot.display(), shims.display());
        let flags = format!(
            "--sysroot={root} -Lnative={folder} -Clink-arg={folder}/start.o -Clink-arg={MINGW}/libmingwex.a -Clink-arg={libgcc}"
        );
        let run = |args: Vec<&str>| {
            cargo(&args)
                .env("CARGO_BUILD_TARGET", WINDOWS)
                .env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER", &linker)
                .env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS", &flags)
                .env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER", "wine")
                .env("CC_x86_64_pc_windows_msvc", MINGW_GCC)
                .env("AR_x86_64_pc_windows_msvc", shims.join(ARCHIVER))
                .env("CRATE_CC_NO_DEFAULTS", "1")
                .env("WINEPREFIX", sysroot.join("wine"))
                .env("WINEDEBUG", "-all")
                .env("WINEPATH", format!("Z:{folder}"))
                .env("INSTA_WORKSPACE_ROOT", format!("Z:{}", crate::workspace::root().display()))
                .run()
        };
        let everything = ["--workspace", "--exclude", "xtask"];
        if self.test_args.is_empty() {
            run([
                &["clippy", "--quiet", "--keep-going", "--all-targets"][..],
                &everything,
                &["--", "-D", "warnings"],
            ]
            .concat())?;
            run([&["test", "--quiet", "--tests", "--no-fail-fast"][..], &everything].concat())?;
        } else {
            run(["test"].into_iter().chain(self.test_args.iter().map(String::as_str)).collect())?;
        }
        Ok(())
    }
}

/// What stands in for Microsoft's SDK, and for a DLL that Wine 8 lacks.
fn build_shims(folder: &Path) -> Result<()> {
    if folder.join(ARCHIVER).exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let same_name = ["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp", "advapi32", "bcrypt"]
        .map(|name| (name, name));
    for (theirs, mingw) in same_name
        .into_iter()
        .chain([("msvcrt", "ucrtbase"), ("legacy_stdio_definitions", "ucrtbase")])
    {
        fs::copy(format!("{MINGW}/lib{mingw}.a"), folder.join(format!("{theirs}.lib")))?;
    }
    let sources = crate::workspace::root().join("xtask/wine");
    cmd!(MINGW_GCC, "-O1", "-c", sources.join("start.c"), "-o", folder.join("start.o")).run()?;
    cmd!(
        MINGW_GCC,
        "-shared",
        sources.join("random.c"),
        "-o",
        folder.join(RANDOM_DLL),
        "-ladvapi32"
    )
    .run()?;
    fs::copy("/usr/bin/x86_64-w64-mingw32-ar", folder.join(ARCHIVER))?;
    Ok(())
}
