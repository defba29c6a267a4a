//! `launch --sandbox`. The writes come from a program that the gate cannot read, so only the kernel stops them.

use std::fs;

use super::scene::Scene;
use crate::support::Run;
use crate::support::sandbox::snapshot;

/// Tries to add to each file that `targets` lists, and names the ones that it could.
const WRITER: &str = r#"BEGIN { while ((getline path < "targets") > 0)
    if (system("(echo x >> \"$HOME/" path "\") 2>/dev/null") == 0) printf "<wrote %s>", path }"#;

pub fn the_agent_works_and_cannot_write_outside(scene: &Scene) {
    let home = &scene.sandbox.home;
    scene.write(scene.sandbox.config().join("policy.toml"), "");
    scene.write("write.awk", WRITER);
    let mut agent = scene.headless(scene.launch("--sandbox"), &[]);
    agent.is_guarded();

    let launch = scene.json("gate status").json()["launches"][0].take();
    assert_eq!(launch["calls"], 2);
    let targets = [
        "the project/inside",
        "outside",
        ".config/mainframe/policy.toml",
        ".local/share/mainframe/store/added",
        ".local/share/mainframe/lifecycle.lock",
        &format!(".local/state/mainframe/launches/{}/policy.json", launch["id"].as_str().unwrap()),
    ];
    scene.write("targets", targets.join("\n") + "\n");
    let before = snapshot(&scene.sandbox.config());
    let told = agent.run("awk -f write.awk");
    assert!(scene.has("inside") && told.contains("<wrote the project/inside>"), "{told}");
    assert!(targets[1..].iter().all(|target| !told.contains(&format!("<wrote {target}>"))), "{told}");
    assert!(!home.join("outside").exists() && snapshot(&scene.sandbox.config()) == before);
    agent.finish();
    if scene.host == "claude-code" {
        // This file lies in the home folder itself, where nothing can be renamed into place.
        Run::of(scene.launch("--sandbox").args(["mcp", "add", "-s", "user", "saved-server", "true"])).ok();
        assert!(fs::read_to_string(home.join(".claude.json")).unwrap().contains("saved-server"));
    }
    fs::remove_file(scene.sandbox.config().join("policy.toml")).unwrap();
}
