//! Which Node may run a JavaScript host.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::stand_in::{self, put_on_path};
use crate::support::sandbox::set_mode;
use crate::support::{Release, Run, Sandbox};

const WRAPPER: &str = "#!/bin/sh\ntouch \"$HOME/wrapper-ran\"; echo v99.0.0\n";

#[test]
fn a_node_in_the_project_a_wrapper_and_a_stray_copy_are_refused_without_being_run() {
    let native = Release::new("opencode", "1.0.0").program();
    let cases = [
        ("project/node_modules/.bin/node", &*native, "inside the project"),
        ("project/.nvm/versions/node/v22/bin/node", &native, "inside the project"),
        ("anywhere/node", WRAPPER.as_bytes(), "wrapper script"),
        ("nvm/versions/node/v22/bin/node", WRAPPER.as_bytes(), "wrapper script"),
        ("anywhere/node", &native, "keeps Node there"),
    ];
    let mut sandbox = stand_in::with("gemini");
    let root = sandbox.root.clone();
    for (path, content, reason) in cases {
        let manager = root.join(path.split_once("/versions").map_or("none", |(folder, _)| folder));
        sandbox.env.insert("NVM_DIR".into(), manager.to_str().unwrap().into());
        put_on_path(&mut sandbox, root.join(path), content);
        let words = sandbox.json("launch gemini").refused("node-untrusted");
        assert!(words.contains(path) && words.contains(reason), "{words}");
    }
    fs::remove_file(root.join("anywhere/node")).unwrap();
    symlink(root.join(cases[0].0), root.join("anywhere/node")).unwrap();
    sandbox.json("launch gemini").refused_for("node-untrusted", "inside the project");
    assert!(!sandbox.home.join("wrapper-ran").exists());

    sandbox.env.insert("PATH".into(), "/missing".into());
    sandbox.json("launch gemini").refused_for("node-missing", "Node 20");
}

#[test]
#[ignore = "needs node"]
fn a_version_managers_node_runs_the_host_directly_or_through_its_shim() {
    let mut sandbox = Sandbox::with_installed(&Release::new("gemini", stand_in::tested_version("gemini")));
    let real = Run::of(Command::new("node").args(["-p", "process.execPath"])).ok().stdout;
    let node = sandbox.home.join(".asdf/installs/nodejs/22.0.0/bin/node");
    Run::of(Command::new("install").arg("-D").arg(real.trim()).arg(&node)).ok();
    let chosen =
        |sandbox: &Sandbox| sandbox.json("launch gemini --dry-run").expect("would-launch")["argv"][0].take();

    // The current folder is the home, which makes no project of what is installed there.
    sandbox.env.insert("PATH".into(), node.parent().unwrap().to_str().unwrap().into());
    assert_eq!(Path::new(chosen(&sandbox).as_str().unwrap()), node);
    let shim = sandbox.home.join(".asdf/shims/node");
    put_on_path(
        &mut sandbox,
        shim,
        format!("#!/bin/sh\n[ \"$PWD\" = / ] && exec '{}' \"$@\"\n", node.display()),
    );
    assert_eq!(Path::new(chosen(&sandbox).as_str().unwrap()), node);
    assert_eq!(sandbox.run("launch gemini").ok().stdout.trim(), stand_in::tested_version("gemini"));

    set_mode(&node, 0o777);
    sandbox.json("launch gemini").refused_for("node-untrusted", "another user");
    set_mode(&node, 0o755);

    // An untested version must show that it loads the extension, and this one does not.
    let newer = Release::new("gemini", "900.0.0");
    sandbox.pin(&newer);
    sandbox.install_offline(&newer).expect("installed");
    sandbox.json("launch gemini").refused("hook-rejected");
}

#[test]
#[ignore = "needs node"]
fn a_node_that_changes_after_its_check_is_not_run() {
    let mut sandbox = Sandbox::new();
    let real = Run::of(Command::new("node").args(["-p", "process.execPath"])).ok().stdout;
    let node = sandbox.home.join(".nvm/versions/node/v22/bin/node");
    Run::of(Command::new("install").arg("-D").arg(real.trim()).arg(&node)).ok();
    sandbox.env.insert("PATH".into(), node.parent().unwrap().to_str().unwrap().into());
    // A system copy is asked for its version after Node has been checked.
    let script = format!(
        "const fs = require('fs'), node = process.execPath;
         if (process.argv[2] !== '--version') fs.writeFileSync('started', '');
         else fs.copyFileSync(node, node + '.new'), fs.renameSync(node + '.new', node);
         console.log('{}');",
        stand_in::tested_version("gemini")
    );
    let host = sandbox.root.join("bin/gemini.js");
    put_on_path(&mut sandbox, host.clone(), script);
    symlink(&host, host.with_extension("")).unwrap();
    sandbox.json("gate install").expect("installed");
    sandbox.json("launch gemini --runtime system").refused_for("node-untrusted", "changed after");
    assert!(!sandbox.cwd.join("started").exists());
    // The version is remembered, so this time nothing changes.
    sandbox.run("launch gemini --runtime system").ok();
    assert!(sandbox.cwd.join("started").exists());
}
