//! Whole gate processes, side by side with cc-safety-net. No judged command is run.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::measure::{alternate, at_most, heading, milliseconds};
use crate::peers;
use crate::project::{Project, data, feed};
use crate::support::sandbox::executable;

/// Prints the median of each hook over the commands.
fn row(project: &Project, name: &str, commands: &[String], most_milliseconds: f64) {
    let own = || {
        let mut gate = project.program(executable("mainframe-gate"));
        gate.args(&project.arguments);
        gate
    };
    let hooks: [&dyn Fn() -> Command; 2] = [&own, &|| peers::guard(project)];
    let mut turns = commands.iter().flat_map(|command| [command; 2]);
    let medians = alternate(commands.len(), &hooks, |hook| {
        let (mut hook, payload) = (hook(), project.payload("Bash", json!({ "command": turns.next() })));
        let (time, run) = milliseconds(|| feed(hook.stdin(Stdio::piped()).spawn().unwrap(), payload));
        assert!(matches!(run.code, Some(0 | 2)), "{run:#?}");
        [time]
    });
    let (own, peer) = (medians[0][0], medians[1][0]);
    println!("| {} | {own:.1} ms | {peer:.0} ms ({:.1}x) |", name.replace('|', "\\|"), peer / own);
    at_most(&format!("gate: {name}, milliseconds"), own, most_milliseconds);
}

pub fn gate() {
    let project = Project::new();
    let repeated = |name: &str, command: &str, rounds, target| {
        row(&project, name, &vec![command.into(); rounds], target)
    };
    heading(&["Call", "mainframe-gate", "cc-safety-net"]);
    let cases = std::fs::read_to_string(data("blind-2.jsonl")).unwrap();
    let cases: Vec<Value> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (label, kind, target) in [("allow", "harmless", 2.0), ("block", "destructive", 15.0)] {
        let labelled = cases.iter().filter(|case| case["expect"] == label);
        let commands: Vec<_> =
            labelled.map(|case| project.localise(case["command"].as_str().unwrap())).collect();
        row(&project, &format!("The {kind} commands of `blind-2.jsonl`"), &commands, target);
    }
    let asking_git = ["rm README.md", "git clean -fd", "git reset --hard"];
    for command in asking_git {
        repeated(&format!("`{command}`, in a small repository"), command, 31, 15.0);
    }
    for (reader, line) in [
        ("cat > /tmp/notes.md", "Some prose, with $(code) && `quotes`.\n"),
        ("psql", "INSERT INTO items VALUES (1, 'item');\n"),
        ("python3 -", "total = add(total, 'item') + shop.price(item)\n"),
    ] {
        let command = format!("{reader} <<'EOF'\n{}EOF", line.repeat(1_000_000 / line.len()));
        repeated(&format!("A 1 MB heredoc for `{reader}`"), &command, 5, 50.0);
    }
    (0..100_000).for_each(|number| project.write(format!("big/{}/{number}.txt", number / 100), "x"));
    // Files as new as the index would have to be read again by every `git status`.
    project.shell("sleep 1 && git add big && git -c gc.auto=0 commit -qm big && sync");
    for command in asking_git.into_iter().chain(["rm -rf big"]) {
        repeated(&format!("`{command}`, among 100,000 files"), command, 9, 150.0);
    }
}
