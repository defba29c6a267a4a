//! `status` names what has changed in a generation, and `--repair` mends it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use crate::support::sandbox::{set_mode, snapshot, tamper};
use crate::support::{Release, Sandbox};

const DATA: &str = "payload/lib/data.txt";

fn edit(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from));
    tamper(path, || fs::write(path, text.replacen(from, to, 1)).unwrap());
}

fn delete(path: &Path) {
    let parent = path.parent().unwrap();
    tamper(parent, || {
        mainframe::disk::Dir::open(parent).unwrap().remove_tree(path.file_name().unwrap()).unwrap()
    });
}

fn create(path: &Path, make: impl FnOnce(&Path) -> std::io::Result<()>) {
    tamper(path.parent().unwrap(), || make(path).unwrap());
}

fn replace_with_link(path: &Path) {
    delete(path);
    create(path, |path| symlink("/", path));
}

#[test]
fn every_kind_of_drift_is_named_and_repaired() {
    type Damage = fn(&Path);
    let cases: [(&str, &str, Damage); 21] = [
        (DATA, "changed", |path| edit(path, "data", "dada")),
        (DATA, "changed", |path| edit(path, "data", "more data")),
        (DATA, "changed", replace_with_link),
        (DATA, "missing", delete),
        (DATA, "wrong-mode", |path| set_mode(path, 0o500)),
        (DATA, "wrong-mode", |path| set_mode(path, 0)),
        (DATA, "hard-linked", |path| {
            fs::hard_link(path, path.ancestors().nth(5).unwrap().join("twin")).unwrap()
        }),
        ("payload/lib/new", "added", |path| create(path, |path| fs::write(path, ""))),
        ("payload/empty", "added", |path| create(path, |path| fs::create_dir(path))),
        ("payload/lib", "wrong-mode", |path| set_mode(path, 0)),
        ("payload", "wrong-mode", |path| set_mode(path, 0o700)),
        ("stray", "added", |path| fs::write(path, "").unwrap()),
        ("lease", "missing", delete),
        ("lease", "wrong-mode", |path| set_mode(path, 0)),
        ("receipt.json", "missing", delete),
        ("receipt.json", "changed", |path| edit(path, "\"executable\": false", "\"executable\": true")),
        ("receipt.json", "changed", |path| edit(path, "\"installed_by\": \"", "\"installed_by\": \"1")),
        ("receipt.json", "changed", |path| edit(path, "{", "{ \"extra\": 1,")),
        ("receipt.json", "changed", |path| fs::write(path, "").unwrap()),
        (".", "wrong-mode", |path| set_mode(path, 0o777)),
        (".", "changed", |path| replace_with_link(&path.components().collect::<std::path::PathBuf>())),
    ];
    let release = Release::new("codex", "1.0.0");
    for (path, kind, damage) in cases {
        let sandbox = Sandbox::with_installed(&release);
        let generation = sandbox.payload("codex").parent().unwrap().to_owned();
        let intact = snapshot(&generation);
        damage(&generation.join(path));

        let run = sandbox.json("host status");
        let managed = &run.json()["hosts"][1]["managed"];
        assert_eq!((run.code, &managed["state"]), (Some(1), &"corrupt".into()), "{path} {kind}");
        assert_eq!(managed["problems"], json!([{ "path": path, "kind": kind }]));
        assert!(sandbox.run("host status codex").stdout.contains(&format!(": {path}\n")));
        sandbox.install_offline(&release).refused_for("corrupt", "--repair");

        let repair =
            format!("host install codex --package-dir {}/packages --repair --yes", sandbox.root.display());
        let report = sandbox.json(&repair).expect("repaired");
        assert_eq!(snapshot(&generation), intact);
        assert_eq!(sandbox.names("quarantine"), [report["quarantine_id"].as_str().unwrap()]);
        sandbox.json(&repair).expect("already-installed");
        sandbox.json("host prune --quarantine --yes").expect("pruned");
        sandbox.assert_no_debris();
    }
}

#[test]
fn another_pins_generation_under_this_name_is_corrupt() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    let other = Sandbox::with_installed(&Release::new("codex", "2.0.0"));
    let [here, there] = [&sandbox, &other].map(|home| home.payload("codex").parent().unwrap().to_owned());
    delete(&here);
    fs::rename(there, here).unwrap();
    assert_eq!(sandbox.state("codex"), "1.0.0 corrupt");
}

#[test]
fn a_newer_format_is_not_called_corrupt_and_is_never_touched() {
    let release = Release::new("codex", "1.0.0");
    let sandbox = Sandbox::with_installed(&release);
    edit(&sandbox.payload("codex").with_file_name("receipt.json"), "\"format\": 1", "\"format\": 2");
    let before = snapshot(&sandbox.data().join("store"));
    assert_eq!(sandbox.state("codex"), "1.0.0 unsupported");
    for command in ["host install codex --download --repair --yes", "host remove codex --yes"] {
        sandbox.json(command).refused_for("format-newer", "newer mainframe");
    }
    fs::remove_file(sandbox.data().join("roots/user.json")).unwrap();
    sandbox.pin(&Release::new("codex", "2.0.0"));
    sandbox.json("host prune --yes").expect("already-pruned");
    assert_eq!(snapshot(&sandbox.data().join("store")), before);
}

#[test]
fn status_writes_nothing_and_check_is_about_named_or_locked_hosts() {
    let (mut sandbox, release) = (Sandbox::new(), Release::new("codex", "1.0.0"));
    let all = sandbox.json("host status --check").ok().json();
    assert_eq!(
        (all["hosts"].as_array().unwrap().len(), &all["hosts"][0]["pinned_by"]),
        (5, &"shipped".into())
    );
    assert_eq!(sandbox.run("host status codex --check").code, Some(1));
    assert!(snapshot(&sandbox.home).is_empty());
    sandbox.pin(&release);
    assert_eq!(
        (sandbox.run("host status").code, sandbox.run("host status --check").code),
        (Some(0), Some(1))
    );

    sandbox.write("bin/codex", "#!/bin/sh\ntouch ran\n");
    set_mode(&sandbox.home.join("bin/codex"), 0o755);
    sandbox.env.insert("PATH".into(), sandbox.home.join("bin").display().to_string());
    assert_eq!(
        sandbox.status("codex")["system"],
        json!({ "state": "present", "path": sandbox.home.join("bin/codex") })
    );
    sandbox.run("host status --check --runtime auto").ok();
    sandbox.install_offline(&release).ok();
    sandbox.run("host status --check").ok();
    assert!(!sandbox.home.join("ran").exists());
}
