//! `gates prove` in repositories as people set them up.

use crate::sandbox::{Sandbox, gate};

/// A committed gate, and `page.txt` as it was before the work.
fn before(check: &str) -> Sandbox {
    let sandbox = Sandbox::with(&gate("G1", check));
    sandbox.write("page.txt", "draft\n");
    sandbox.in_git()
}

#[track_caller]
fn assert_proof(sandbox: &Sandbox, wanted: &str) {
    let ran = sandbox.gates("prove --approve --json");
    assert_eq!(ran.json()["gates"][0]["proof"], wanted, "{}", ran.text());
}

#[test]
fn a_check_in_a_git_hook_cannot_reach_the_real_index() {
    let sandbox = before("git add -A && grep -q final page.txt");
    sandbox.write("page.txt", "final\n");
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\ngates prove --approve\n");
    sandbox.sh("chmod +x .git/hooks/pre-commit && git commit -qam work");
    assert_eq!(sandbox.sh("git show HEAD:page.txt"), "final\n");
}

#[test]
fn files_go_through_the_repositorys_own_filters() {
    for attributes in [".gitattributes", ".git/info/attributes"] {
        let sandbox = before("grep -q draft page.txt");
        sandbox.write(attributes, "page.txt filter=store\n");
        sandbox.sh("git config filter.store.clean 'sed s/draft/pointer/'");
        sandbox.sh("git config filter.store.smudge 'sed s/pointer/draft/'");
        sandbox.sh("git add --renormalize .");
        sandbox.commit();
        sandbox.write("page.txt", "draft, revised\n");
        assert_proof(&sandbox, "survived");
    }
}

#[test]
fn remotes_may_have_another_name() {
    let sandbox = before("grep -q final page.txt");
    sandbox.sh("git config --global clone.defaultRemoteName upstream");
    sandbox.write("page.txt", "final\n");
    assert_proof(&sandbox, "proven");
}
