//! Runs the code blocks of `docs/recipes.md`.

use std::process::Command;

use crate::support::sandbox::{executable, tamper};
use crate::support::system::{in_namespaces, shell};
use crate::support::{Registry, Release, Run, Sandbox, real};

fn blocks<const N: usize>(heading: &str) -> [&'static str; N] {
    let section =
        include_str!("../../docs/recipes.md").split("\n## ").find(|text| text.starts_with(heading)).unwrap();
    let blocks: Vec<_> =
        section.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect();
    blocks.try_into().unwrap()
}

fn follow(sandbox: &Sandbox, script: &str) -> Run {
    let path = format!("{}:{}", executable("").display(), sandbox.env["PATH"]);
    Run::of(sandbox.program("sh").env("PATH", path).args(["-ec", script]))
}

fn registry() -> Registry {
    let registry = Registry::start();
    registry.release("codex", "1.0.0");
    registry.release("gemini", "2.0.0");
    registry
}

#[test]
fn a_team_lock() {
    let ([pin, install], registry) = (blocks("A team lock"), registry());
    let (author, mut colleague) = (Sandbox::using(&registry), Sandbox::using(&registry));
    follow(
        &author,
        &format!(
            "git init -q app; cd app\n{pin}git -c user.name=a -c user.email=a@example.com commit -qm pins"
        ),
    )
    .ok();
    Run::of(colleague.program("git").args(["clone", "-q"]).arg(author.home.join("app"))).ok();
    colleague.cwd.push("app");
    follow(&colleague, install).ok();
    assert_eq!([colleague.state("codex"), colleague.state("gemini")], ["1.0.0 ready", "2.0.0 ready"]);
}

#[test]
fn an_air_gapped_machine() {
    let ([fetch, install], registry) = (blocks("An air-gapped"), registry());
    let (online, offline) = (Sandbox::using(&registry), Sandbox::new());
    follow(&online, fetch).ok();
    std::fs::rename(online.home.join("packages"), offline.home.join("packages")).unwrap();
    follow(&offline, install).ok();
    assert_eq!(offline.state("codex"), "1.0.0 ready");
}

#[test]
fn a_corporate_mirror() {
    let ([config, update], registry, mut sandbox) =
        (blocks("A corporate mirror"), registry(), Sandbox::new());
    registry.state().token = Some("token".into());
    registry.edit("@openai/codex", |packument| {
        for version in packument["versions"].as_object_mut().unwrap().values_mut() {
            version["dist"]["signatures"].take();
        }
    });
    sandbox.write(
        sandbox.config().join("config.toml"),
        config.replace("https://npm.example.com", &registry.url),
    );
    sandbox.write(sandbox.config().join("corporate-ca.pem"), &registry.ca_pem);
    sandbox.env.insert("MIRROR_TOKEN".into(), "token".into());
    follow(&sandbox, update).ok();
    assert_eq!(sandbox.state("codex"), "1.0.0 ready");
}

#[test]
#[ignore = "needs root"]
fn a_ci_image() {
    in_namespaces(|| {
        let ([build, job], registry) = (blocks("A CI image"), registry());
        let sandbox = Sandbox::using(&registry);
        sandbox.write("mainframe.lock", Release::new("codex", "1.0.0").lock());
        assert_eq!(follow(&sandbox, job).code, Some(1));
        follow(&sandbox, build).ok();
        shell(&format!("mount --bind -o ro '{0}' '{0}'", sandbox.data().display()));
        follow(&sandbox, job).ok();
        shell(&format!("umount '{}'", sandbox.data().display()));
    });
}

#[test]
fn monitoring() {
    let ([check], sandbox) = (blocks("Monitoring"), Sandbox::with_installed(&Release::new("codex", "1.0.0")));
    follow(&sandbox, check).ok();
    let payload = sandbox.payload("codex");
    tamper(&payload, || std::fs::write(payload.join("intruder"), "").unwrap());
    assert_eq!(follow(&sandbox, check).code, Some(1));
    assert!(std::fs::read_to_string(sandbox.home.join("status.json")).unwrap().contains("intruder"));
}

#[test]
#[ignore = "needs pip, for Ansible"]
fn ansible_changes_nothing_the_second_time() {
    let venv = real::cache("ansible");
    if !venv.join("bin/ansible-playbook").exists() {
        Run::of(Command::new("python3").args(["-m", "venv"]).arg(&venv)).ok();
        Run::of(Command::new(venv.join("bin/pip")).args(["install", "-q", "ansible-core"])).ok();
    }
    let ([playbook, command], registry) = (blocks("Many machines"), registry());
    let mut sandbox = Sandbox::using(&registry);
    sandbox.cwd.push("fleet");
    sandbox.write("playbook.yml", playbook);
    sandbox.write(
        "mainframe.lock",
        Release::new("codex", "1.0.0").lock() + &Release::new("gemini", "2.0.0").lock(),
    );
    sandbox.write(
        "inventory",
        format!(
            "localhost ansible_connection=local ansible_python_interpreter={}/bin/python",
            venv.display()
        ),
    );
    sandbox.env.extend([
        ("PATH".into(), format!("{}/bin:/usr/bin:/bin", venv.display())),
        ("LC_ALL".into(), "C.UTF-8".into()),
        ("ANSIBLE_REMOTE_TMP".into(), sandbox.root.join("tmp").display().to_string()),
    ]);
    assert!(!follow(&sandbox, command).ok().stdout.contains("changed=0"));
    let requests = registry.state().requests.len();
    assert!(follow(&sandbox, command).ok().stdout.contains("changed=0"));
    sandbox.cwd.pop();
    assert_eq!(
        (sandbox.state("gemini").as_str(), registry.state().requests.len()),
        ("2.0.0 ready", requests)
    );
}
