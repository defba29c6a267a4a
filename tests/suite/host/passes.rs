//! How often each command reads a tree back.

use crate::support::system::with_trace;
use crate::support::{Release, Sandbox};

#[test]
#[ignore = "needs strace"]
fn no_command_hashes_a_tree_more_often_than_it_must() {
    let sandbox = Sandbox::new();
    for name in ["1", "2"] {
        let release = Release::new("codex", &format!("{name}.0.0"));
        release
            .with(|tarball| tarball.file(format!("package/only-in-{name}"), "x"))
            .write_to(&sandbox.home.join(name));
    }
    sandbox.write(sandbox.user_lock(), std::fs::read(sandbox.home.join("1/mainframe.lock")).unwrap());
    let check = |line: &str, expected: [usize; 2]| {
        let (run, trace) = with_trace(&sandbox, "openat", line);
        let reads =
            |name| trace.lines().filter(|call| call.contains(name) && call.contains("O_RDONLY")).count();
        assert_eq!(["\"only-in-1\"", "\"only-in-2\""].map(reads), expected, "{line}");
        run
    };
    // A new tree is hashed as it is written.
    check("host install codex --package-dir 1 --yes", [0, 0]).expect("installed");
    check("host install codex --package-dir 1 --yes", [1, 0]).expect("already-installed");
    check("host status", [1, 0]).ok();
    check("host update codex --package-dir 2 --yes", [0, 0]).expect("updated");
    check("host update codex --package-dir 2 --yes", [0, 1]).ok();
    check("host list", [0, 0]).ok();
    check("host prune --yes", [0, 0]).ok();
    check("doctor", [1, 1]);
    check("host rollback codex --yes", [1, 0]).expect("rolled-back");
    check("host update codex@2.0.0 --package-dir 2 --yes", [0, 1]).expect("updated");
    let removed = check("host remove codex --yes", [0, 0]).expect("removed");
    // Before its rename, and after it.
    let id = removed["quarantine_id"].as_str().unwrap();
    check(&format!("host restore codex --quarantine-id {id} --yes"), [0, 2]).expect("restored");
}
