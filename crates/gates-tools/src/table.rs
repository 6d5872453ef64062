//! The table of tools.

use std::sync::LazyLock;

use Kind::*;

/// A program, or a program with one of its subcommands.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    /// As it is called: `pytest`, `cargo test`.
    pub name: &'static str,
    kinds: &'static [Kind],
    /// The runners whose options it shares, if it can be told which tests to run.
    pub family: Option<Family>,
    /// Whether it is known to exit 0 only if its tests pass.
    pub is_strict: bool,
    /// The usual name of the file that defines its tasks as shell commands.
    pub task_file: Option<&'static str>,
}

/// What a tool does. Some do two things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Runs tests.
    Test,
    /// Lints source code.
    Lint,
    /// Checks types.
    Types,
    /// Formats source code.
    Format,
    /// Compiles or bundles.
    Build,
    /// Measures or reports coverage.
    Coverage,
    /// Any other tool that is run for its exit status, such as a scanner or a validator.
    Check,
    /// Runs an installed package by its name, as `npx` and `python -m` do.
    Launcher,
    /// Runs any command, as `env` does.
    Wrapper,
    /// Runs a script.
    Interpreter,
    /// Is a POSIX shell.
    Shell,
    /// Takes the name of a task or a subcommand.
    TaskRunner,
}

/// Test runners that share their options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "most are named after their runner")]
pub enum Family {
    Pytest,
    Unittest,
    JavaScript,
    Go,
    Cargo,
    Maven,
    Gradle,
    /// They only report on coverage.
    Coverage,
    /// Little is known of their options.
    Other,
    /// They leave the work to a script or a target that is defined elsewhere.
    Task,
}

/// In each row, `name` lists all the tools of which the rest is true, with commas between them.
#[rustfmt::skip]
const TABLE: &[Tool] = &[
    // `exec`, `run` and `dlx` are the second words of launchers.
    row(&[Launcher], "npx,bunx,uvx,uv,poetry,pipenv,pdm,bundle,exec,run,dlx"),
    row(&[Launcher, Interpreter], "python,php"),
    row(&[Wrapper], "env,time,timeout,sudo,nice,nohup,stdbuf,xvfb-run"),
    row(&[Interpreter], "node,tsx,ts-node,vite-node,ruby,perl,lua,Rscript,julia,pwsh"),
    row(&[Interpreter, Shell], "sh,bash,dash,zsh"),

    row(&[TaskRunner], "npm").of(Family::Task).reads("package.json"),
    row(&[TaskRunner, Launcher], "pnpm,yarn").of(Family::Task).reads("package.json"),
    row(&[TaskRunner, Interpreter], "bun").of(Family::Task).reads("package.json"),
    row(&[TaskRunner, Interpreter], "deno").of(Family::Task),
    row(&[TaskRunner], "make").of(Family::Task).reads("Makefile"),
    row(&[TaskRunner], "just").of(Family::Task).reads("justfile"),
    row(&[TaskRunner], "task,rake,dotnet,mix,swift,hatch").of(Family::Task),
    row(&[TaskRunner], "go").of(Family::Go),
    row(&[TaskRunner], "cargo,cross").of(Family::Cargo),
    row(&[TaskRunner], "mvn").of(Family::Maven),
    row(&[TaskRunner], "gradle").of(Family::Gradle),
    row(&[TaskRunner], "mise,turbo,nx,flutter,dart,vite,next,rails,zig"),

    row(&[Test], "pytest").of(Family::Pytest).strict(),
    row(&[Test], "unittest").of(Family::Unittest).strict(),
    row(&[Test], "jest,vitest,mocha").of(Family::JavaScript).strict(),
    row(&[Test], "ava,tape,tap,jasmine").of(Family::JavaScript),
    row(&[Test], "rspec").of(Family::Other).strict(),
    row(&[Test], "phpunit,ctest,bats,prove,gotestsum,ginkgo").of(Family::Other),
    row(&[Test], "playwright").of(Family::Task),
    row(&[Test], "node --test,playwright test,go test,cargo test,cargo nextest").strict(),
    row(&[Test], "minitest,pest,cypress,cypress run,bun test,deno test,manage.py test,rails test,rake test,\
        mix test,artisan test,dotnet test,swift test,flutter test,dart test"),
    row(&[Coverage], "coverage,nyc,c8").of(Family::Coverage),

    row(&[Lint], "eslint,oxlint,biome,stylelint,ruff,flake8,pylint,clippy,cargo clippy,vet,go vet,staticcheck,\
        golangci-lint,rubocop,swiftlint,shellcheck,markdownlint,actionlint,flutter analyze,dart analyze"),
    row(&[Types], "tsc,vue-tsc,tsgo,svelte-check,mypy,pyright,basedpyright,phpstan,cargo check"),
    row(&[Format], "prettier,oxfmt,black,isort,rustfmt,cargo fmt,gofmt,gofumpt,clang-format,shfmt,dotnet format"),
    row(&[Build], "webpack,esbuild,rollup,xcodebuild,vite build,next build,cargo build,cargo doc,go build,\
        dotnet build,mkdocs build"),

    row(&[Check], "tox,nox").of(Family::Other),
    row(&[Check], "php -l,ruby -c,perl -c,node --check,bash -n,sh -n,jq empty,py_compile,\
        npm audit,pnpm audit,pip-audit,pip check,composer audit,composer validate,cargo audit,cargo deny,go mod,\
        govulncheck,bundler-audit,bundle-audit,bandit,brakeman,gitleaks,trivy,grype,semgrep,snyk,\
        terraform validate,terraform plan,tofu validate,tofu plan,tflint,tfsec,checkov,helm lint,kubectl rollout,\
        kubeconform,kubeval,ansible-lint,hadolint,yamllint,apachectl,nginx,buf,spectral,redocly,\
        manage.py check,manage.py makemigrations,alembic check,prisma validate,sqlfluff,\
        sphinx-build,markdownlint-cli2,vale,codespell,cspell,lychee,pa11y,htmlhint,html-validate,\
        madge,knip,depcheck,pyflakes,pycodestyle,pydocstyle,vulture,psalm,phpcs,php-cs-fixer,pint,standardrb,\
        ktlint,detekt,checkstyle,cppcheck,clang-tidy,luacheck,mix credo,pre-commit"),
];

/// The rows taken apart, by name.
static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let split = |row: &'static Tool| row.name.split(',').map(|name| Tool { name, ..*row });
    let mut tools: Vec<_> = TABLE.iter().flat_map(split).collect();
    tools.sort_unstable_by_key(|tool| tool.name);
    tools
});

const fn row(kinds: &'static [Kind], name: &'static str) -> Tool {
    Tool { name, kinds, family: None, is_strict: false, task_file: None }
}

impl Tool {
    /// Every tool.
    pub fn all() -> &'static [Self] {
        &TOOLS
    }

    /// The tool that has this name or alias.
    pub fn named(name: &str) -> Option<Self> {
        let name = match name {
            "python3" => "python",
            "py.test" => "pytest",
            "_mocha" => "mocha",
            "mvnw" => "mvn",
            "gradlew" => "gradle",
            name => name,
        };
        TOOLS.binary_search_by_key(&name, |tool| tool.name).ok().map(|at| TOOLS[at])
    }

    /// Whether this is one of the things that it does.
    pub fn is(self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// Whether its arguments name what does the work: a program, a script or a task.
    pub fn launches(self) -> bool {
        [Launcher, Wrapper, Interpreter, TaskRunner].into_iter().any(|kind| self.is(kind))
    }

    const fn of(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }

    const fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    const fn reads(self, file: &'static str) -> Self {
        Self { task_file: Some(file), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::Tool;

    #[test]
    fn no_tool_is_listed_twice() {
        for pair in Tool::all().windows(2) {
            assert_ne!(pair[0].name, pair[1].name);
        }
    }
}
