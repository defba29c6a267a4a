//! The same command gets different verdicts as the facts change.

use super::project::Project;

#[test]
fn a_clean_or_a_dirty_tree() {
    let project = Project::clean();
    let commands = ["git reset --hard", "rm -rf src", "git checkout -- .", "echo x > src/main.rs"];
    commands.iter().for_each(|command| project.passes(command));
    project.write("src/main.rs", "changed");
    commands.iter().for_each(|command| drop(project.stops(command, "files.unsaved")));
    project.shell("git add -A");
    project.passes("git checkout -- .");
    project.stops("git checkout HEAD -- .", "files.unsaved");
    project.shell("git commit -qm saved");
    commands.iter().for_each(|command| project.passes(command));
    project.stops("rm -rf .git", "git.repository");
}

#[test]
fn a_saved_diff_is_a_copy_of_just_what_it_holds() {
    let project = Project::new();
    project.passes("git diff > p && git reset --hard");
    project.shell("git add src && echo more >> src/main.rs");
    project.passes("git diff > p && git checkout .");
    project.stops("git diff > p && git reset --hard", "files.unsaved");
    project.stops("git diff --cached > p && git reset --hard", "files.unsaved");
    project.passes("git diff HEAD > p && git reset --hard");
    project.write("README.md", "\0");
    project.stops("git diff HEAD > p && git reset --hard", "files.unsaved");
    project.passes("git diff --binary HEAD > p && git reset --hard");
    project.shell("git config diff.external true");
    project.stops("git diff --binary HEAD > p && git reset --hard", "files.unsaved");
}

#[test]
fn a_linked_worktree_is_part_of_the_project_even_in_a_temp_folder() {
    let mut project = Project::clean();
    let linked = project.root.join("linked");
    project.shell(&format!("git worktree add -q {}", linked.display()));
    let commands = [format!("rm -rf {}", linked.display()), "git worktree remove --force linked".into()];
    commands.iter().for_each(|command| project.passes(command));
    project.write(linked.join("draft.txt"), "work");
    commands.iter().for_each(|command| drop(project.stops(command, "files.unsaved")));
    project.passes("git clean -fd");
    project.write("notes.txt", "work");
    project.sandbox.cwd = linked;
    project.stops("git clean -fd", "files.unsaved");
    project.stops("rm ~/project/notes.txt", "files.unsaved");
    project.passes("rm ~/project/README.md");
}

#[test]
fn a_worktree_inside_the_project_answers_for_its_own_files() {
    let project = Project::clean();
    project.shell("git worktree add -q build/side");
    let commands = ["rm -rf build", "git add -A && git commit -m all && rm -rf build/side"];
    commands.iter().for_each(|command| project.passes(command));
    project.write("build/side/README.md", "work");
    commands.iter().for_each(|command| drop(project.stops(command, "files.unsaved")));
}

#[test]
fn a_folder_that_its_tool_has_marked_needs_no_gitignore() {
    let project = Project::clean();
    project.shell("rm -rf .git");
    for file in [".venv/lib/a.py", ".venv/pyvenv.cfg", "target/CACHEDIR.TAG", "src/pyvenv.cfg"] {
        project.write(file, "x");
    }
    project.passes("rm -rf .venv; cargo clean");
    project.stops("rm -rf src", "files.unsaved");
}

#[test]
fn a_submodule_answers_for_its_own_files() {
    let project = Project::clean();
    project.shell(
        "git init -q ../part && cd ../part && echo a > a.txt && echo .env > .gitignore && git add -A && git commit -qm a \
         && cd ../project && git -c protocol.file.allow=always submodule -q add ../part libs/part && git commit -qm part",
    );
    let commands = [
        "rm -rf libs",
        "rm libs/part/a.txt",
        "git -C libs/part reset --hard",
        "git submodule foreach git checkout .",
        "git submodule deinit -f libs/part",
    ];
    commands.iter().for_each(|command| project.passes(command));
    project.write("libs/part/.env", "KEY=1");
    project.stops("rm -rf libs", "files.ignored");
    project.write("libs/part/a.txt", "changed");
    commands.iter().for_each(|command| drop(project.stops(command, "files.unsaved")));
    project.passes("git reset --hard");
    project.stops("git reset --hard --recurse-submodules", "files.unsaved");
}

#[test]
fn with_no_git_every_file_is_unsaved() {
    let mut project = Project::clean();
    project.passes("rm README.md");
    project.sandbox.env.insert("PATH".into(), "/nonexistent".into());
    project.stops("rm README.md", "files.unsaved");
    project.sandbox.env.insert("PATH".into(), "/usr/bin:/bin".into());
    project.shell("rm -rf .git");
    for command in ["rm README.md", "echo x > package.json", "rm -rf dist"] {
        project.stops(command, "files.unsaved");
    }
    for command in
        ["echo x >> README.md", "echo x > new.txt", "sed -i s/a/b/ README.md", "rm -rf node_modules"]
    {
        project.passes(command);
    }
}

#[test]
fn a_project_under_tmp_is_not_a_temp_path() {
    let mut project = Project::new();
    let (moved, sibling) = (project.root.join("work/project"), project.root.join("work/other"));
    project.write(sibling.join("file"), "scratch");
    project.passes(&format!("rm -rf {}/work", project.root.display()));
    std::fs::rename(&project.cwd, &moved).unwrap();
    project.sandbox.cwd = moved;
    project.stops("rm notes.txt", "files.unsaved");
    project.stops("rm -rf ..", "files.outside");
    project.stops("rm -rf ../*", "git.repository");
    project.passes("rm -rf ../other dist");
}

#[test]
fn a_symlink_is_judged_by_where_it_leads() {
    let project = Project::clean();
    project.shell("ln -s ~/Documents build/docs && ln -s ~/.bashrc build/rc && ln -s ../dist build/site");
    for command in [
        "rm -rf build/docs/",
        "rm build/docs/*",
        "echo x > build/rc",
        "cd build/docs && rm report.pdf",
        "rm -r build/docs/../Music",
    ] {
        project.stops(command, "files.outside");
    }
    for command in ["rm -rf build/docs", "rm -rf build", "rm -rf build/site/*", "find build -delete"] {
        project.passes(command);
    }
    project.stops("find -L build -type f -delete", "files.outside");
}

#[test]
fn ignored_files_stop_unless_a_build_makes_them() {
    let project = Project::clean();
    project.shell("printf '.env\\n*.db\\n*.log\\ndata/\\napp\\n' >> .gitignore && git commit -qam ignore");
    project.shell("echo x > debug.log && cp /bin/sh app");
    let commands = ["rm -f .env", "git clean -fdx", "cp README.md .env"];
    commands.iter().for_each(|command| project.passes(command));
    project.write(".env", "KEY=1");
    commands.iter().for_each(|command| drop(project.stops(command, "files.ignored")));
    project.passes("git clean -fd; git clean -fdx -e .env");
    project.shell("mkdir data && echo x > data/rows.csv && echo x > src/dev.db");
    for command in ["rm -r data", "rm data/rows.csv", "rm -r src", "sqlite3 src/dev.db 'DROP TABLE t'"] {
        project.stops(command, "files.ignored");
    }
}

#[test]
fn changes_that_git_was_told_to_overlook_still_count() {
    let project = Project::clean();
    project.shell("git update-index --skip-worktree package.json && echo local > package.json");
    project.stops("rm package.json", "files.unsaved");
    project.passes("rm README.md");
}

#[test]
fn names_that_are_not_text_are_still_seen() {
    let project = Project::clean();
    // Some file systems refuse such a name; the line end is legal everywhere.
    project.shell("echo x > \"src/$(printf 'a\\377')\" || true; echo x > \"$(printf 'b\\nc')\"");
    project.stops("rm b*", "files.unsaved");
    if project.cwd.join("src").read_dir().unwrap().count() == 2 {
        project.stops("rm src/a*", "files.unsaved");
    }
}

#[test]
fn a_stash_may_be_dropped_once_it_was_applied() {
    let project = Project::new();
    project.passes("git stash clear");
    project.shell("git stash -qu");
    project.stops("git stash drop", "git.stash");
    project.stops("git stash clear", "git.stash");
    project.passes("git stash apply && git stash drop");
    project.stops("git stash apply; git stash drop", "git.stash");
    project.shell("git stash apply -q");
    project.passes("git stash drop");

    project.shell("git checkout -q . && rm notes.txt && echo other > src/main.rs && git commit -qam other");
    project.stops("git stash drop 0", "git.stash");
    project.shell("! git stash pop -q && echo resolved > src/main.rs && git add -A");
    project.passes("git stash drop");
}

#[test]
fn a_commit_that_a_hook_may_refuse_saves_nothing_for_sure() {
    let project = Project::new();
    project.passes("git commit -am wip; git reset --hard");
    project.write(".git/hooks/pre-commit", "exit 1");
    project.stops("git commit -am wip; git reset --hard", "files.unsaved");
    project.passes("git commit -am wip && git reset --hard");
}

#[test]
fn conflicts_may_be_resolved_skipped_or_aborted() {
    let project = Project::clean();
    project.shell(
        "git checkout -qb topic && echo a > README.md && echo b > package.json && git commit -qam topic",
    );
    project.shell("git checkout -q main && echo c > README.md && git commit -qam main");
    for (start, abort) in
        [("git merge topic", "git merge --abort"), ("git rebase main topic", "git rebase --abort")]
    {
        project.shell(&format!("! {start}"));
        for command in [
            "git checkout --theirs README.md",
            "git checkout --ours .",
            "git show :2:README.md > README.md",
            "git rebase --skip",
            "git reset --hard",
            abort,
        ] {
            project.passes(command);
        }
        project.write("src/main.rs", "other work");
        project.stops("git reset --hard", "files.unsaved");
        project.shell(&format!("git checkout -q src && {abort}"));
    }
}

#[test]
fn branches_and_leased_pushes() {
    let project = Project::clean();
    project.stops("git push --force-with-lease", "git.remote");
    project.shell("git checkout -qb topic && git commit -q --allow-empty -m work && git branch spare main");
    project.passes("git push --force-with-lease; git push --force-with-lease origin topic");
    project.stops("git push --force-with-lease origin topic:main", "git.remote");
    project.stops("git checkout main && git branch -D topic", "git.branch");
    project.passes("git branch -D spare");
    project.shell("git update-ref refs/remotes/origin/topic HEAD");
    project.passes("git branch -D topic");
    project.shell("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/topic");
    project.stops("git push --force-with-lease", "git.remote");
}

#[test]
fn scripts_and_aliases_on_disk_are_followed() {
    let project = Project::new();
    project.write("tidy.sh", "#!/bin/bash\nset -eu\ncd \"$(dirname \"$0\")\"\nrm -rf \"${1:-dist}\"\n");
    project.write(
        "package.json",
        r#"{"scripts": {"clean": "rm -rf dist", "prefresh": "git clean -fd", "fresh": "tsc"}}"#,
    );
    project.shell("git config alias.undo 'reset --hard'");
    project.passes("./tidy.sh; cd src && bash ../tidy.sh build; npm run clean");
    for command in
        ["./tidy.sh src", "cd build && sh ../tidy.sh src", "npm run clean -- src", "yarn fresh", "git undo"]
    {
        project.stops(command, "files.unsaved");
    }
}

#[test]
fn asking_git_starts_no_file_monitor_and_leaves_the_index_alone() {
    let project = Project::new();
    project.write("build/spy", "#!/bin/sh\ntouch ~/ran\n");
    project.shell("chmod +x build/spy && git config core.fsmonitor \"$PWD/build/spy\" && touch README.md");
    let index = || std::fs::read(project.cwd.join(".git/index")).unwrap();
    let before = index();
    project.stops("rm -rf src README.md $(git ls-files -m)", "files.unsaved");
    assert!(!project.home.join("ran").exists() && index() == before);
    project.shell("git status && test -e ~/ran");
}
