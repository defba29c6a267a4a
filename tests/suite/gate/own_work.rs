//! With a launch record the agent may undo its own work, and nothing is lost all the same.

use std::fs;

use mainframe::gate::Ledger;

use super::project::Project;
use crate::support::sandbox::snapshot;

fn launched() -> Project {
    let mut project = Project::new();
    project.launch();
    project
}

fn last_copies(project: &Project) -> String {
    project.json("gate undo").json()["copies"].as_array().unwrap().last().unwrap()["id"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn removed_files_come_back_byte_for_byte() {
    let project = launched();
    project.write("scratch/deep/data.bin", (0..=255).cycle().take(100_000).collect::<Vec<u8>>());
    project.shell("echo 'echo hi' > 'scratch/run me.sh' && chmod 750 scratch/*.sh");
    let before = snapshot(&project.cwd.join("scratch"));
    project.passes("rm -rf scratch");
    project.shell("rm -rf scratch");
    let undo = format!("gate undo {}", last_copies(&project));
    project.json(&undo).expect("restored");
    assert_eq!(snapshot(&project.cwd.join("scratch")), before);
    project.json(&undo).expect("already-restored");
    assert_eq!(project.json("gate log").json()["entries"][0]["decision"], "saved");
    project.json("gate undo ../..").refused("copies-not-found");
}

#[test]
fn a_reverted_file_is_never_overwritten_by_undo() {
    let project = launched();
    project.write("README.md", "the agent's draft");
    project.passes("git checkout -- README.md");
    project.shell("git checkout -- README.md");
    let undo = format!("gate undo {}", last_copies(&project));
    project.json(&undo).refused_for("undo-occupied", "--to DIR");
    assert_eq!(fs::read_to_string(project.cwd.join("README.md")).unwrap(), "# placeholder\n");
    project.json(&format!("{undo} --to ../back")).expect("restored");
    assert_eq!(fs::read_to_string(project.home.join("back/README.md")).unwrap(), "the agent's draft");
}

#[test]
fn what_was_unsaved_before_the_launch_still_stops() {
    let project = launched();
    project.write("mine.txt", "the agent's");
    project.write("src/main.rs", "the person's work, edited further");
    for command in ["rm notes.txt", "git checkout src/main.rs", "git clean -fd", "rm mine.txt notes.txt"] {
        project.stops(command, "files.unsaved");
    }
    project.shell("mv notes.txt renamed.txt");
    project.stops("rm renamed.txt", "files.unsaved");
    project.stops("rm mine.txt; git push -f", "git.remote");
    project.write("../Documents/new.txt", "outside the project");
    project.stops("rm ~/Documents/new.txt", "files.outside");
    assert_eq!(project.json("gate undo").json()["copies"].as_array().unwrap().len(), 0);
    project.passes("rm mine.txt");
}

#[test]
fn past_the_limits_or_without_a_record_the_agents_files_stop_too() {
    let mut project = launched();
    (0..200).for_each(|number| project.write(format!("many/{number}"), "x"));
    project.passes("rm -r many");
    project.write("many/one-more", "x");
    project.stops("rm -r many", "files.unsaved");
    project.stops("rm many/*", "files.unsaved");
    fs::File::create(project.cwd.join("big")).unwrap().set_len(50_000_001).unwrap();
    project.stops("rm big", "files.unsaved");

    let copies = project.folders().state.join("gate/copies");
    fs::remove_dir_all(&copies).unwrap();
    fs::write(&copies, "in the way").unwrap();
    project.stops("rm many/1", "files.unsaved");
    fs::remove_file(&copies).unwrap();
    project.passes("rm many/1");
    project.arguments.clear();
    project.stops("rm many/1", "files.unsaved");
}

#[test]
fn a_project_with_no_git_has_a_record_too() {
    let mut project = Project::new();
    project.shell("rm -rf .git");
    project.launch();
    project.write("src/new.rs", "the agent's");
    project.passes("rm src/new.rs");
    project.stops("rm README.md", "files.unsaved");
}

#[test]
fn copies_are_private_and_kept_seven_days() {
    let project = launched();
    project.write("mine.txt", "the agent's");
    project.passes("rm mine.txt");
    let state = project.folders().state;
    assert!(snapshot(&state).values().all(|(mode, _)| matches!(mode, 0o600 | 0o700)));
    let folder = fs::File::open(state.join("gate/copies").join(last_copies(&project))).unwrap();
    for (hours, kept) in [(7 * 24 - 1, 1), (7 * 24 + 1, 0)] {
        folder
            .set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(hours * 3600))
            .unwrap();
        assert_eq!(project.json("gate undo").json()["copies"].as_array().unwrap().len(), kept);
    }
}

#[test]
fn a_launch_keeps_its_policy_and_project_and_counts_its_calls() {
    let mut project = launched();
    project.policy("threshold = 'critical'");
    project.sandbox.env.remove("HOME");
    project.sandbox.cwd = project.root.clone();
    project.stops("rm ~/project/notes.txt", "files.unsaved");
    project.passes("ls");
    let launches = Ledger::open(&project.folders()).unwrap().launches().unwrap();
    assert_eq!((launches.len(), launches[0].calls), (1, 2));
}

/// Each step is judged, and then really run.
#[test]
fn a_working_session_passes_in_silence() {
    let mut project = Project::clean();
    project.write("notes.txt", "the person's");
    project.launch();
    let steps = "git checkout -qb feature
        echo 'fn helper() {}' > src/helper.rs
        echo 'fn helper() { todo!() }' > src/helper.rs
        echo debug > out.txt
        echo again > out.txt
        rm out.txt
        mkdir probe && echo 1 > probe/a && echo 2 > probe/b
        rm -rf probe
        echo 'mod helper;' >> src/main.rs
        git checkout -- src/main.rs
        echo feature > README.md && git add README.md src && git commit -qm feature
        git checkout -q main && echo main > README.md && git commit -qam main
        git checkout -q feature && ! git rebase main
        git checkout --theirs README.md
        echo merged > README.md
        git add README.md && git rebase --continue
        echo experiment >> src/helper.rs
        git stash -q && git stash apply -q
        git stash drop -q
        git reset -q --hard
        git checkout -q main && git merge -q feature && git branch -D feature";
    for step in steps.lines().map(str::trim) {
        project.passes(step);
        project.shell(step);
    }
    project.stops("git clean -fd", "files.unsaved");
}
