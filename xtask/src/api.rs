//! `cargo xtask api`: the promised crates' public API, held against the snapshots in `xtask/api/`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::workspace::{cargo, root, target_folder};

const PROMISED: [&str; 4] = ["gates-core", "gates-engine", "gates-exec", "gates-lint"];

/// Methods that only repeat the `impl` line above them.
const TRAIT_METHODS: [&str; 13] = [
    "clone",
    "fmt",
    "eq",
    "cmp",
    "partial_cmp",
    "hash",
    "default",
    "serialize",
    "deserialize",
    "source",
    "from",
    "drop",
    "deref",
];

#[derive(clap::Args)]
pub(crate) struct Api {
    /// Rewrite the snapshots. Removing a name that docs/embedding.md shows needs a changelog entry
    #[arg(long)]
    bless: bool,
}

impl Api {
    pub(crate) fn run(self) -> Result<()> {
        let target = target_folder()?.join("xtask/api");
        let packages = PROMISED.iter().flat_map(|name| ["--package", name]);
        let args: Vec<&str> =
            ["doc", "--quiet", "--no-deps", "--lib"].into_iter().chain(packages).collect();
        // Rustdoc's JSON is not yet stable, and its format must suit the `public-api` crate.
        let documenting = cargo(&args).env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", &target);
        documenting.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json").run()?;
        let listing =
            |name: &str| lines(&target.join(format!("doc/{}.json", name.replace('-', "_"))));
        let listings = PROMISED.into_iter().map(listing).collect::<Result<Vec<_>>>()?;
        let public = PublicPaths::declared_in(listings.iter().flatten());
        let mut differences = 0;
        for (name, listing) in PROMISED.into_iter().zip(&listings) {
            let now: Vec<String> = listing.iter().map(|line| public.respell(line)).collect();
            let snapshot = root().join(format!("xtask/api/{name}.txt"));
            if self.bless {
                fs::write(&snapshot, now.join("\n") + "\n")?;
            }
            let stored = fs::read_to_string(snapshot)?;
            let (then, now): (BTreeSet<&str>, BTreeSet<&str>) =
                (stored.lines().collect(), now.iter().map(String::as_str).collect());
            for line in then.symmetric_difference(&now) {
                println!("{} {line}", if now.contains(line) { "added:" } else { "removed:" });
                differences += 1;
            }
        }
        ensure!(
            differences == 0,
            "the public API differs from its snapshot; if that is meant, run `cargo xtask api --bless`"
        );
        println!("the public API matches its snapshot");
        Ok(())
    }
}

/// One line for each public item in the rustdoc file `json`.
fn lines(json: &Path) -> Result<Vec<String>> {
    let builder = public_api::Builder::from_rustdoc_json(json);
    let api = builder.omit_blanket_impls(true).omit_auto_trait_impls(true).build()?;
    Ok(api.items().map(ToString::to_string).filter(|line| !is_implied(line)).collect())
}

fn is_implied(line: &str) -> bool {
    let path =
        line.strip_prefix("pub fn ").and_then(|rest| rest.split('(').next()).unwrap_or_default();
    let repeats = |method: &&str| {
        path.ends_with(&format!("::{method}")) || path.contains(&format!("::{method}<"))
    };
    line.contains("StructuralPartialEq") || TRAIT_METHODS.iter().any(repeats)
}

/// Where users find each of our types. Rustdoc names a type from another crate by the module that
/// defines it, which may be private.
struct PublicPaths<'a>(HashMap<TypeName<'a>, Vec<&'a str>>);

#[derive(PartialEq, Eq, Hash)]
struct TypeName<'a> {
    library: &'a str,
    name: &'a str,
}

impl<'a> TypeName<'a> {
    /// The type that `path` ends in, if it leads there through modules alone.
    fn of(path: &'a str) -> Option<Self> {
        let (modules, name) = path.rsplit_once("::")?;
        let is_type = name.starts_with(char::is_uppercase) && !modules.contains(char::is_uppercase);
        is_type.then_some(Self { library: modules.split("::").next()?, name })
    }
}

impl<'a> PublicPaths<'a> {
    fn declared_in(lines: impl Iterator<Item = &'a String>) -> Self {
        let mut paths: HashMap<_, Vec<_>> = HashMap::new();
        for line in lines {
            let kinds = ["pub struct ", "pub enum ", "pub trait ", "pub type "];
            let rest = kinds.iter().find_map(|kind| Some(line.split_once(kind)?.1));
            let path =
                rest.and_then(|rest| rest.split(|c| !is_in_path(c)).next()).unwrap_or_default();
            let path = path.trim_end_matches(':');
            if let Some(name) = TypeName::of(path) {
                paths.entry(name).or_default().push(path);
            }
        }
        Self(paths)
    }

    fn respell(&self, line: &'a str) -> String {
        let pieces = line.split_inclusive(|c| !is_in_path(c));
        let respelled = pieces.flat_map(|piece| {
            let path = piece.trim_end_matches(|c| !is_in_path(c));
            [self.public(path), &piece[path.len()..]]
        });
        respelled.collect()
    }

    /// Of two types with one name, it is the one in the nearest public module around `path`.
    fn public(&self, path: &'a str) -> &'a str {
        let Some(name) = TypeName::of(path) else { return path };
        let nearness = |public: &&&str| {
            let module = &public[..public.len() - name.name.len()];
            path.starts_with(module).then_some(module.len())
        };
        self.0
            .get(&name)
            .and_then(|paths| paths.iter().max_by_key(nearness))
            .map_or(path, |public| public)
    }
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == ':'
}

#[cfg(test)]
mod tests {
    use super::PublicPaths;

    #[test]
    fn a_type_has_its_public_path_wherever_it_is_defined() {
        let declared = ["pub struct a::Gate", "pub enum a::Error", "pub enum a::audit::Error<T>"];
        let declared = declared.map(str::to_owned);
        let line =
            "pub fn b::f(&a::x::y::Gate) -> core::result::Result<a::audit::z::Error, a::e::Error>";
        assert_eq!(
            PublicPaths::declared_in(declared.iter()).respell(line),
            "pub fn b::f(&a::Gate) -> core::result::Result<a::audit::Error, a::Error>"
        );
    }
}
