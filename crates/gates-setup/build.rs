//! Finds the skill. `skill` here links to the repository's folder, and a package holds the files
//! themselves. Where git makes no links, as on Windows, the repository's folder is read directly.

fn main() {
    let folder =
        if std::path::Path::new("skill").is_dir() { "../skill/" } else { "../../../skill/" };
    println!("cargo::rustc-env=SKILL_FOLDER={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
