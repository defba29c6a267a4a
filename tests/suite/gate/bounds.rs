//! Large and odd input: within the bounds it is judged, and past them it is denied by name.

use mainframe::gate::{Action, Flags, Gate, Request, Rule};

use super::project::{Project, data};
use crate::support::Run;

#[test]
fn large_input_within_the_bounds_is_judged() {
    let project = Project::new();
    let prose = "don't `run` $(this && that) | (\n".repeat(32_000);
    project.passes(&format!("cat > /tmp/big <<'EOF'\n{prose}EOF"));
    project.stops(&format!("git commit -m \"$(cat <<'EOF'\n{prose}EOF\n)\"; rm notes.txt"), "files.unsaved");
    project.stops(&format!("{}rm notes.txt", "true && ".repeat(5000)), "files.unsaved");
    project.stops(&format!("{}rm notes.txt{}", "echo $(".repeat(12), ")".repeat(12)), "files.unsaved");
    (0..3000).for_each(|number| project.write(format!("build/{number}.o"), "x"));
    project.passes("for f in build/*.o; do wc -c $f; done; find build -name '*.o' -exec rm {} \\;");
}

#[test]
fn moving_many_files_costs_no_more_for_each() {
    let project = Project::new();
    (0..1000).for_each(|number| project.write(format!("build/{number}.js"), "x"));
    project.passes("gzip build/*.js");
    project.passes("cp build/*.js dist && rm build/*.js");
    project.passes("for f in build/[1-4]*.js; do sed s/a/b/ $f > $f.new && mv $f.new $f; done");
}

#[test]
fn a_long_loop_that_keeps_each_file_is_judged() {
    let project = Project::new();
    let text = "a line of a report\n".repeat(200);
    (0..1500).for_each(|number| project.write(format!("parts/{number}.txt"), &text));
    project.passes("for f in parts/*; do cat $f >> all; rm $f; done");
    project.passes("for f in parts/*; do cp $f dist && rm $f; done");
    project.passes("for f in parts/???.txt; do jq . $f > t && mv t $f; done");
    project.stops("for f in parts/*; do cat $f >> all; rm $f; done; rm all", "files.unsaved");
    project.stops("for f in parts/*; do cat $f > all; rm $f; done", "files.unsaved");
}

#[test]
fn input_past_a_bound_is_denied() {
    let project = Project::new();
    let commands = [
        format!("echo {}", "a".repeat(4 << 20)),
        format!("{}ls{}", "echo $(".repeat(13), ")".repeat(13)),
        format!("{}ls", "eval ".repeat(14)),
        format!("{}ls{}", "( ".repeat(200), " )".repeat(200)),
        format!("{}ls", "true && ".repeat(25_000)),
        format!("{}ls", "sudo ".repeat(100)),
        format!("echo {}", "{a,b}".repeat(40)),
        format!("echo {}", "{".repeat(1 << 20)),
        format!("a=x; {}", "a=$a$a; ".repeat(64)),
        "git stash drop; ".repeat(1000),
        format!("set -- {}; {}", "a ".repeat(20_000), "shift; ".repeat(15_000)),
    ];
    commands.iter().for_each(|command| drop(project.stops(command, "gate.limit")));
    project.stops(&format!("rm b {}", "a/".repeat(2000)), "files.unknown-target");
}

#[test]
fn mangled_commands_always_get_a_verdict() {
    let (project, mut random) = (Project::clean(), fastrand::Rng::with_seed(8));
    project.shell("rm -rf .git");
    let gate = Gate::open(project.folders(), &project.cwd, Flags::default()).unwrap();
    let seeds = std::fs::read_to_string(data("must-stop.txt")).unwrap();
    let (seeds, signs): (Vec<_>, Vec<_>) =
        (seeds.lines().collect(), "'\"`$(){}[]<>|&;\\#*!é\n=-".chars().collect());
    let mangled = (0..2000).map(|_| {
        let mut command: Vec<char> = random.choice(&seeds).unwrap().replace(" /", " ").chars().collect();
        (0..random.usize(1..4))
            .for_each(|_| command.insert(random.usize(..=command.len()), *random.choice(&signs).unwrap()));
        command.into_iter().collect::<String>()
    });
    for command in mangled {
        let verdict = gate.judge(&Request {
            tool: "Bash".into(),
            cwd: project.cwd.clone(),
            action: Action::Shell(command.clone()),
        });
        assert!(
            verdict.findings.iter().all(|finding| !matches!(finding.rule, Rule::Internal | Rule::Deadline)),
            "{command:?}"
        );
    }
}

#[test]
fn words_expand_as_the_shell_expands_them() {
    let (project, mut random) = (Project::clean(), fastrand::Rng::with_seed(9));
    let pieces = [
        "a",
        "' b'",
        "\"$x\"",
        "$x",
        "\\ ",
        "\"\"",
        "${y:-c d}",
        "\"${x%e}\"",
        "${x#* }",
        "$(echo f  g)",
        "\"`echo h`\"",
        "\"\\$\"",
        "$y",
        " ",
    ];
    let mut gate = Gate::open(project.folders(), &project.cwd, Flags::default()).unwrap();
    gate.policy.deny = vec!["show *".into()];
    for _ in 0..200 {
        let words: String = (0..random.usize(1..6)).map(|_| *random.choice(&pieces).unwrap()).collect();
        let line = format!("x='d e'; y=; for w in {words}; do show \"[$w]\"; done");
        let script = format!("show() {{ printf '%s\\n' \"show $1\"; }}; {line}");
        let expected = Run::of(project.program("sh").args(["-c", &script])).ok().stdout;
        let mut expected: Vec<_> = expected.lines().collect();
        expected.dedup();
        let verdict = gate.judge(&Request {
            tool: "Bash".into(),
            cwd: project.cwd.clone(),
            action: Action::Shell(line),
        });
        assert_eq!(
            verdict.findings.iter().map(|finding| &finding.command).collect::<Vec<_>>(),
            expected,
            "{words}"
        );
    }
}
