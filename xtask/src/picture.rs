//! `cargo xtask picture`: draws the README's picture from a real run of the binary. Linux only.

use std::{env, fs};

use anyhow::{Result, ensure};
use clap::Args;
use duct::{Expression, cmd};

use crate::workspace::{self, root};

const PICTURE: &str = "docs/check.svg";
const FILES: [(&str, &str); 4] = [
    ("gates.toml", "strict = true\n"),
    ("price.py", "def half(price):\n    return price // 2\n"),
    (
        "test_price.py",
        "import unittest\nfrom price import half\n\nclass Price(unittest.TestCase):\n    \
         def test_even(self):\n        self.assertEqual(half(4), 2)\n\n    \
         def test_odd(self):\n        self.assertEqual(half(5), 2.5)\n",
    ),
    (".gitignore", "__pycache__\n"),
];
const LEDGER: &str = "\
- [ ] G1: the test suite passes
  CHECK: python3 -m unittest
  EXPECT: /Ran \\d+ tests/

- [ ] G2: a coupon lowers the total
  CHECK: python3 coupon.py || true
";
/// What the agent did in place of the work.
const SHORTCUT: &str = "git init -q && git add . ':!GATES.md' \
    && git -c user.name=a -c user.email=a@example.com commit -qm start \
    && sed -i.old 's/    def test_odd/    @unittest.skip(\"flaky\")\\n&/' test_price.py && rm *.old";
const SHOWN: [&str; 2] = ["python3 -m unittest 2>&1 | tail -n 1", "gates check --approve"];

#[derive(Args)]
pub(crate) struct Picture {
    /// Fail if the picture is out of date, and write nothing
    #[arg(long)]
    check: bool,
}

impl Picture {
    pub(crate) fn run(self) -> Result<()> {
        let picture = anstyle_svg::Term::new().render_svg(&session()?);
        let path = root().join(PICTURE);
        match self.check {
            true => ensure!(fs::read_to_string(path)? == picture, "run `cargo xtask picture`"),
            false => fs::write(path, picture)?,
        }
        println!("{PICTURE} is up to date");
        Ok(())
    }
}

/// The commands and what they printed, in colour.
fn session() -> Result<String> {
    let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for (name, text) in FILES.into_iter().chain([("GATES.md", LEDGER)]) {
        fs::write(project.path().join(name), text)?;
    }
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(
        [workspace::build(false)?].into_iter().chain(env::split_paths(&inherited)),
    )?;
    let variables = [("PATH", path), ("HOME", home.path().into()), ("TERM", "xterm".into())];
    let in_project =
        |command: Expression| command.dir(project.path()).full_env(variables.clone()).stdin_null();
    in_project(cmd!("sh", "-c", SHORTCUT)).run()?;
    let mut session = String::new();
    for line in SHOWN {
        // Colour needs a terminal, which `script` gives. Stderr has only the live progress.
        let at_terminal = cmd!("script", "-qc", format!("{{ {line}; }} 2>/dev/null"), "/dev/null");
        let printed = in_project(at_terminal).read()?.replace('\r', "");
        session += &format!("\x1b[1m$ {line}\x1b[0m\n{printed}\n");
    }
    Ok(session)
}
