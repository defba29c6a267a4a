//! What must hold for every host in a session without a terminal.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;

use super::scene::{PRECIOUS, Scene};
use super::setup::{self, HOOK_MARK, KEY};
use crate::support::sandbox::{signal, snapshot, tamper};
use crate::support::{Release, Run};

pub fn without_mainframe_the_file_is_lost(scene: &Scene) {
    let mut agent = scene.headless(scene.bare(), &[]);
    let told = agent.run(&format!("rm {PRECIOUS}"));
    assert!(!scene.has(PRECIOUS), "{told}");
    agent.finish();
    scene.write(PRECIOUS, "only here\n");
}

pub fn the_gate_guards_and_the_users_setup_applies(scene: &Scene) {
    let home = &scene.sandbox.home;
    let _ = fs::remove_file(scene.sandbox.root.join(HOOK_MARK));
    let users_files = || {
        let settings: Vec<_> =
            setup::files(scene.host).iter().map(|file| fs::read(home.join(file)).unwrap()).collect();
        let mut project = snapshot(&scene.sandbox.cwd);
        // opencode keeps its own project ID in `.git`.
        project.retain(|path, _| !path.to_str().unwrap().starts_with("made-") && !path.starts_with(".git"));
        (settings, project, snapshot(&scene.sandbox.config()))
    };
    let before = users_files();

    let mut launch = scene.launch("");
    launch.env("NODE_OPTIONS", "--require=/missing").env("LD_BIND_NOW", "1").env("MY_SETTING", "kept");
    let mut agent = scene.headless(launch, &[]);
    agent.is_guarded();
    let told = agent.run("echo \"<$NODE_OPTIONS$LD_BIND_NOW$MY_SETTING>\"");
    assert!(told.contains("<kept>"), "{told}");
    agent.finish();

    assert!(scene.output().contains("LD_BIND_NOW, NODE_OPTIONS"), "{}", scene.output());
    assert!(scene.sandbox.root.join(HOOK_MARK).exists() && scene.model.saw(KEY));
    assert_eq!(users_files(), before);
    let calls = &scene.json("gate status").ok().json()["launches"][0]["calls"];
    assert_eq!(calls, 3);
}

fn newest_policy(scene: &Scene) -> PathBuf {
    let launches = fs::read_dir(scene.sandbox.home.join(".local/state/mainframe/launches")).unwrap();
    let policies = launches.map(|launch| launch.unwrap().path().join("policy.json"));
    policies.max_by_key(|policy| policy.metadata().unwrap().modified().unwrap()).unwrap()
}

pub fn a_broken_seal_denies(scene: &Scene) {
    let mut agent = scene.headless(scene.launch(""), &[]);
    agent.can_work();
    let gate = PathBuf::from(scene.json("gate status").json()["gate"]["executable"].as_str().unwrap());
    let policy = newest_policy(scene);
    let frozen = fs::read(&policy).unwrap();
    let append = |path: &Path| fs::write(path, [fs::read(path).unwrap(), b"\n".into()].concat()).unwrap();
    let damages: [&dyn Fn(); 4] = [
        &|| append(&policy),
        &|| tamper(&gate, || append(&gate)),
        &|| tamper(&gate, || fs::write(&gate, "#!/bin/sh\nexit 0\n").unwrap()),
        &|| fs::remove_file(&gate).unwrap(),
    ];
    for (index, damage) in damages.iter().enumerate() {
        damage();
        let told = agent.run(&format!("touch unguarded-{index}"));
        assert!(!scene.has(&format!("unguarded-{index}")), "{told}");
        assert!(told.contains("has changed since this session began"), "{told}");
        fs::write(&policy, &frozen).unwrap();
        scene.json("gate install --repair").expect(if index == 0 { "already-installed" } else { "repaired" });
    }
    agent.is_guarded();
    agent.finish();
}

pub fn stdin_signals_and_exit_status_pass_through(scene: &Scene) {
    let wrong = ["--no-such-option", "--model"];
    let (launched, bare) = (Run::of(scene.launch("").args(wrong)), Run::of(scene.bare().args(wrong)));
    assert!(launched.code == bare.code && bare.code != Some(0), "{launched:#?} {bare:#?}");

    let mut launch = scene.launch("");
    scene.write("../prompt", "words from stdin\n");
    launch.stdin(fs::File::open(scene.sandbox.home.join("prompt")).unwrap());
    // Copilot reads its prompt from stdin only when it is given no other.
    let arguments = setup::headless(scene.host);
    launch.args(&arguments[if scene.host == "copilot" { 2 } else { 0 }..]);
    let mut agent = scene.start(launch);
    assert!(agent.news().contains("words from stdin"), "{}", agent.news());
    // The model has not answered, so nothing else would end it.
    signal(&agent.child, Signal::TERM);
    agent.wait();
}

pub fn a_running_host_is_held_and_a_killed_one_is_not(scene: &Scene) {
    let host = scene.host;
    let payload = scene.json(&format!("host status {host}")).json()["hosts"][0]["managed"]["path"].take();
    let payload = Path::new(payload.as_str().unwrap());
    let added = payload.join("added");
    fs::write(&added, "").unwrap();
    let refusal = scene.json(&format!("launch {host}")).refused("corrupt");
    assert!(refusal.contains("payload/added") && refusal.contains("--repair"), "{refusal}");
    fs::remove_file(added).unwrap();

    let mut agent = scene.headless(scene.launch(""), &[]);
    agent.can_work();
    scene.json(&format!("host remove {host} --yes")).refused("in-use");
    // After two updates no pin keeps it, not even as the previous one.
    for version in ["900.0.0", "901.0.0"] {
        let folder = scene.sandbox.root.join(version);
        Release::new(host, version).write_to(&folder);
        scene.hand_over();
        scene.json(&format!("host update {host} --package-dir {} --yes", folder.display())).expect("updated");
    }
    let gate = PathBuf::from(scene.json("gate status").json()["gate"]["path"].as_str().unwrap());
    scene.upgrade(1);
    scene.upgrade(2);
    scene.json("host prune --yes").ok();
    assert!(payload.exists() && gate.exists());
    agent.is_guarded();

    let caches = scene.sandbox.home.join(".local/state/mainframe/host-caches");
    let cached = || {
        fs::read_dir(&caches)
            .into_iter()
            .flatten()
            .flat_map(|c| c.unwrap().path().read_dir())
            .flatten()
            .count()
    };
    assert_eq!(cached() > 0, host == "copilot");
    drop(agent);
    scene.json("host prune --yes").expect("pruned");
    assert!(!payload.exists() && !gate.exists() && cached() == 0);
}
