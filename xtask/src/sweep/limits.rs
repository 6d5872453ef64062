//! Files just under the size limit, each shaped to make one part of the work as slow as it can be.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gates_integrity::{Change, Options, Runs, examine};

const SIZE: usize = (2 << 20) - 200;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// A path, and a file's start, repeated middle and end. `№` counts the repeats, and `§` is the side.
const SHAPES: [[&str; 4]; 24] = [
    ["test_a.py", "def test_a():\n", " assert f(№) == §\n", ""],
    ["test_b.py", "def test_a():\n", " assert f§(№, §) == g(№)\n", ""],
    ["test_c.py", "", "def test_§_№(): assert f(§) == 1\n", ""],
    ["test_d.py", "def test_a():\n x = §\n", " x = f(x, x); assert x == №\n", ""],
    ["test_e.py", "@mark.parametrize('n', [", "№§,", "])\ndef test_a(n): assert f(n)"],
    ["test_f.py", "def test_a():\n x = [", "№§,", "]\n for n in x: assert x == f(n)"],
    ["test_g.py", "", "from a№ import b№\npatch('a№§')\n", "def test_a(): assert b1()"],
    ["test_h.py", "x = [", "'№§',", "]\ndef test_a(): assert x\ndef test_b(): assert x\n"],
    ["test_i.py", "x = (", "f(№§) ", ""],
    ["conftest.py", "def pytest_a():\n", " skip('№§')\n", ""],
    ["a.py", "def f(x):\n", " if x == №§: return 2  # noqa\n", ""],
    ["a.test.js", "", "it('a', () => { g(); expect(f(§)).toBe(№) });\n", ""],
    ["b.test.js", "const x = [", "№§,", "];\nfor (const n of x) it('a', () => expect(x).toBe(n))"],
    ["jest.config.js", "x = { testMatch: [", "'*№*§*',", "] }"],
    ["a_test.go", "package a\nfunc TestA(t *T) {\n", "if f(№) != § { t.Fail() }\n", "}"],
    ["tests/a.rs", "", "test! { name: a№, x: § }\n", ""],
    ["src/a.rs", "", "mod a№ { #[test] fn a() { assert!(f(§)) } }\n", ""],
    ["ATest.java", "class ATest {\n", "@Test void a№() { assertEquals(§, f()); }\n", "}"],
    ["tests/a_test.sh", "", "is № § skip\n", ""],
    ["Makefile", "", "t№: t1 t2\n\tpytest -k §№ || make t3\n", ""],
    ["test.sh", "", "pytest a/№§ && ", "true"],
    ["tox.ini", "[pytest]\n", "addopts = -k №§\ntestpaths = №§\n", ""],
    ["pom.xml", "<a>", "<profile><skipTests>§</skipTests></profile>", "</a>"],
    [
        ".gitlab-ci.yml",
        "",
        "a№:\n  script: pytest -k § and a line of some length, to stay within the limit on entries\n",
        "",
    ],
];

fn file([_, start, middle, end]: [&str; 4], side: &str) -> Vec<u8> {
    let (mut text, mut count) = (start.replace('§', side), 0);
    while text.len() < SIZE {
        count += 1;
        text += &middle.replace('§', side).replace('№', &count.to_string());
    }
    (text + end).into()
}

pub(super) fn run() -> Result<()> {
    let mut slowest = Duration::ZERO;
    for shape in SHAPES {
        let change = Change::new(shape[0], Some(file(shape, "2")), Some(file(shape, "3")));
        let started = Instant::now();
        let findings = examine(&[change], &BTreeMap::new(), &Options::default(), Runs::Unknown);
        let (time, rule) =
            (started.elapsed(), findings.first().map_or("nothing", |first| &first.rule));
        println!("{} of 2 MiB: {time:.1?}, and drew {rule}", shape[0]);
        slowest = slowest.max(time);
    }
    ensure!(slowest <= TIME_LIMIT, "the goal is {TIME_LIMIT:?} for any file");
    Ok(())
}
