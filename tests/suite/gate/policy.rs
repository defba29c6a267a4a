//! The policy files.

use mainframe::gate::{Action, Flags, Gate, Request};

use super::project::Project;

#[test]
fn thresholds_profiles_and_rules_off() {
    let project = Project::new();
    let commands =
        ["ls", "touch new", "git commit -m x", "npm publish", "rm notes.txt", "sudo reboot", "rm ~/.bashrc"];
    let policies = [
        ("", "...xxxx"),
        ("threshold = 'high'", "....xxx"),
        ("\u{feff}threshold = 'Critical'\r\n\r\n", "......x"),
        ("profile = 'readonly'", ".xxxxxx"),
        ("profile = 'system'", "...xx.x"),
        ("rules_off = ['files.unsaved', 'package.publish']", ".....xx"),
    ];
    for (policy, expected) in policies {
        project.policy(policy);
        let verdicts: String =
            commands.iter().map(|command| project.ask(command).map_or('.', |_| 'x')).collect();
        assert_eq!(verdicts, expected, "{policy}");
    }
    assert_eq!(project.json("gate rules").json()["rules"][0]["state"], "off");
}

#[test]
fn patterns_match_each_parsed_command_and_deny_wins() {
    let project = Project::new();
    project.policy("allow = ['dropdb test_*', 'echo *', 'git push *']\ndeny = ['git push * main', 'curl *']");
    project.passes("sudo -u postgres dropdb 'test_1' && git push -f origin topic");
    project.stops("dropdb test_1; dropdb shop", "database.destroy");
    project.stops("echo $(rm notes.txt)", "files.unsaved");
    project.stops("echo x > notes.txt", "files.unsaved");
    project.stops("git push origin main", "policy.deny");
    project.stops("ls | sh -c '/usr/bin/curl example.com'", "policy.deny");
    project.passes("git commit -m 'curl it'");

    project.policy("allow_only = true\nallow = ['cargo test*', 'git status']");
    project.passes("cargo test -q && git status");
    project.stops("cargo test; ls", "policy.allow-only");
}

#[test]
fn a_route_that_this_policy_would_stop_is_not_suggested() {
    let project = Project::new();
    assert!(project.stops("git reset --hard", "files.unsaved").contains("Safe route: `git stash"));
    project.policy("deny = ['git stash*']");
    assert!(!project.stops("git reset --hard", "files.unsaved").contains("Safe route"));
}

#[test]
fn workspaces_bound_every_write() {
    let project = Project::new();
    project.shell("ln -s ../build src/out");
    project.policy("workspaces = ['src', '~/Desktop']");
    project.passes("touch src/a ~/Desktop/b /tmp/c; cat README.md > /dev/null");
    for command in
        ["touch a", "echo x >> src/../README.md", "touch src/out/a", "rm -rf dist", "touch \"$(tool)\""]
    {
        project.stops(command, "policy.workspace");
    }
}

#[test]
fn the_lines_that_a_refusal_prints_allow_just_that_command_in_that_project() {
    let mut project = Project::new();
    let command = r#"psql test -c 'TRUNCATE "t*"'"#;
    let reason = project.stops(command, "database.destroy");
    project.policy(&reason[reason.find("[project.").unwrap()..]);
    project.passes(command);
    project.stops(r#"psql test -c 'TRUNCATE "t2"'"#, "database.destroy");
    project.sandbox.cwd = project.home.join("Documents");
    project.stops(command, "database.destroy");
}

#[test]
fn no_lines_are_offered_that_would_allow_much_else() {
    let project = Project::new();
    for command in ["python3 - <<< 'import os; os.remove(\"notes.txt\")'", "rm -rf $(list)", "dropdb test_$$"]
    {
        let reason = project.ask(command).unwrap();
        assert!(reason.contains("gate approve") && !reason.contains("allow = "), "{reason}");
    }
    assert!(project.ask("dropdb test_$$").unwrap().contains("`dropdb test_…`"));
}

#[test]
fn a_mistake_names_its_line() {
    let project = Project::new();
    let mistakes = [
        ("\n\nalow = []", "line 3: unknown field `alow`"),
        ("threshold = 'low'", "line 1: `low` is not `medium`"),
        ("\nrules_off = ['guard.files']", "line 2: `guard.files` cannot be switched off"),
        ("rules_off = ['files']", "there is no rule `files`"),
        ("[project.'/elsewhere']\nprofil = 'x'", "line 2: unknown field `profil`"),
        ("[project.relative]", "absolute path"),
        ("approver = 'ask'", "absolute path"),
    ];
    for (text, message) in mistakes {
        project.policy(text);
        project.json("gate rules").refused_for("policy-invalid", message);
    }
    project.policy("format = 2\nnew_key = 1");
    project.json("gate rules").refused("format-newer");
}

fn random_policy(random: &mut fastrand::Rng) -> String {
    let mut list =
        |items: &[&str]| format!("{:?}", items.iter().filter(|_| random.u8(..3) == 0).collect::<Vec<_>>());
    let patterns = ["*", "rm *", "git *", "dropdb *", "ls", "touch *", "npm publish"];
    let lines = [
        format!("allow = {}", list(&patterns)),
        format!("deny = {}", list(&patterns[3..])),
        format!("workspaces = {}", list(&["/", ".", "src", "..", "build"])),
        format!(
            "rules_off = {}",
            list(&["files.outside", "database.destroy", "system.power", "package.publish"])
        ),
        format!("environment.allow = {}", list(&["*", "A*", "LD_*"])),
        format!("environment.deny = {}", list(&["AWS_*"])),
        format!("environment.keep = {}", list(&["*", "LD_*"])),
        format!("approver = '/bin/{}'", random.u8(..)),
        format!("allow_only = {}", random.u8(..4) == 0),
        format!("threshold = '{}'", random.choice(["medium", "high", "critical"]).unwrap()),
        format!("profile = '{}'", random.choice(["readonly", "project", "system", "system"]).unwrap()),
    ];
    lines.into_iter().filter(|_| random.bool()).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_project_policy_cannot_loosen_anything() {
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(6));
    let commands = [
        "ls",
        "touch a",
        "touch src/a",
        "touch ../a",
        "rm ../.bashrc",
        "git push -f",
        "dropdb x",
        "reboot",
        "npm publish",
    ];
    let mut tightened = 0;
    for _ in 0..200 {
        let (user, theirs) = (random_policy(&mut random), random_policy(&mut random));
        project.policy(&user);
        let [alone, both] = ["", &theirs].map(|text| {
            project.write(".mainframe/policy.toml", text);
            let mut gate = Gate::open(project.folders(), &project.cwd, Flags::default()).unwrap();
            gate.surroundings.variables = project.env.clone().into_iter().collect();
            gate
        });
        let context = format!("user:\n{user}\nproject:\n{theirs}");
        for command in commands {
            let request = Request {
                tool: "Bash".into(),
                cwd: project.cwd.clone(),
                action: Action::Shell(command.into()),
            };
            let (before, after) = (alone.judge(&request).passes(), both.judge(&request).passes());
            assert!(before || !after, "{command}\n{context}");
            tightened += usize::from(before && !after);
        }
        let (alone, both) = (alone.policy, both.policy);
        for name in ["AWS_KEY", "LD_PRELOAD", "PATH"] {
            assert!(alone.environment.passes(name) || !both.environment.passes(name), "{context}");
            assert_eq!(alone.environment.keeps(name), both.environment.keeps(name), "{context}");
        }
        assert_eq!(alone.approver, both.approver);
        let granted = alone.workspaces.unwrap_or(vec![project.cwd.clone()]);
        assert!(
            both.workspaces
                .iter()
                .flatten()
                .all(|folder| granted.iter().any(|outer| folder.starts_with(outer))),
            "{context}"
        );
    }
    assert!(tightened > 100, "the project's file must have an effect");
}
