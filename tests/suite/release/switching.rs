//! Upgrades and rollbacks in which nothing goes wrong.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;

use super::{assert_refused, assert_settled_at, meanwhile, overwrite, payload, releases, run};
use crate::support::releases::Packed;
use crate::support::sandbox::snapshot;
use crate::support::{Fault, Registry, Release, Run, Sandbox};

#[test]
fn an_upgrade_keeps_one_release_to_roll_back_to_and_prune_spares_both() {
    let [first, second, third] = [1, 2, 3].map(Packed::small);
    let sandbox = Sandbox::bootstrapped(&first);
    assert_eq!(sandbox.install_receipt().metadata().unwrap().mode() & 0o777, 0o600);
    assert_refused(
        &sandbox,
        sandbox.installed("upgrade --rollback --yes"),
        "no-previous-release",
        "no previous",
    );

    let upgrade = Run::of(&mut sandbox.upgrade(&second));
    let report = upgrade.expect("upgraded");
    assert_eq!((&report["changed"], &report["network_attempted"]), (&true.into(), &false.into()));
    assert_eq!(
        (&report["previous_version"], &report["version"]),
        (&(&*first.version).into(), &(&*second.version).into())
    );
    assert!(upgrade.stderr.contains(payload(&sandbox, &first).to_str().unwrap()), "{upgrade:#?}");
    assert_eq!(Run::of(&mut sandbox.upgrade(&second)).expect("already-upgraded")["changed"], false);

    Run::of(&mut sandbox.upgrade(&third)).expect("upgraded");
    run(&sandbox, "host prune --yes").expect("already-pruned");
    assert_eq!(releases(&sandbox), [&*second.version, &*third.version]);
    fs::remove_dir_all(sandbox.origin()).unwrap();
    for release in [&second, &third] {
        run(&sandbox, "upgrade --rollback --yes").expect("rolled-back");
        assert_settled_at(&sandbox, release);
    }
}

#[test]
fn hosts_pins_and_quarantine_outlive_an_upgrade_and_a_corrupt_host_does_not_stop_it() {
    let [old, new] = Packed::pair();
    let (sandbox, registry) = (Sandbox::bootstrapped(&old), Registry::start());
    sandbox.configure(&registry, "");
    for host in ["codex", "copilot", "opencode"] {
        registry.release(host, "1.0.0");
        run(&sandbox, &format!("host update {host}@1.0.0 --yes")).ok();
    }
    let slot = run(&sandbox, "host remove copilot --yes").expect("removed")["quarantine_id"].take();
    overwrite(&sandbox.payload("opencode").join("package.json"), "{}");
    let (pins, codex) = (fs::read(sandbox.user_lock()).unwrap(), sandbox.status("codex"));
    registry.state().requests.clear();

    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    assert_eq!(run(&sandbox, "host status codex").ok().json()["hosts"][0], codex);
    run(&sandbox, "host install codex --download").expect("already-installed");
    run(&sandbox, &format!("host restore copilot --yes --quarantine-id {}", slot.as_str().unwrap()))
        .expect("restored");
    assert_eq!(fs::read(sandbox.user_lock()).unwrap(), pins);
    assert_eq!(registry.state().requests.len(), 0);
}

#[test]
fn a_dry_run_and_a_missing_consent_change_nothing() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&old);
    new.write_to(&sandbox.origin());
    let rehearse = |goal: &str, result: &str| {
        assert_refused(&sandbox, sandbox.installed(goal), "consent-required", "--yes");
        let before = snapshot(&sandbox.home);
        assert_eq!(run(&sandbox, &format!("{goal} --dry-run")).expect(result)["changed"], false);
        assert_eq!(snapshot(&sandbox.home), before);
    };
    rehearse(&format!("upgrade --version {}", new.version), "would-upgrade");
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    rehearse("upgrade --rollback", "would-roll-back");
    rehearse("uninstall --purge", "would-uninstall");
    run(&sandbox, &format!("upgrade --version v{}", new.version)).expect("already-upgraded");
    run(&sandbox, "upgrade --recover").expect("already-recovered");
}

#[test]
fn an_https_origin_may_redirect_is_remembered_and_never_sees_the_registry_token() {
    let [first, second, third] = [1, 2, 3].map(Packed::small);
    let (mut sandbox, server) = (Sandbox::bootstrapped(&first), Registry::start());
    sandbox.configure(&server, "token_env = 'TOKEN'");
    sandbox.env.insert("TOKEN".into(), "secret".into());
    second.serve(&server);
    third.serve(&server);
    server.serve_file("/elsewhere", second.archive.clone());
    server.inject([Fault::None, Fault::redirect("/elsewhere")]);

    let to_second = format!("upgrade --version {} --from {}", second.version, server.url);
    run(&sandbox, &to_second).refused("consent-required");
    assert_eq!(server.state().connections, 0);
    assert_eq!(run(&sandbox, &format!("{to_second} --yes")).expect("upgraded")["network_attempted"], true);
    run(&sandbox, &format!("upgrade --version {} --yes", third.version)).expect("upgraded");
    assert_refused(
        &sandbox,
        sandbox.installed("upgrade --version 99.0.0 --yes"),
        "package-not-found",
        "99.0.0",
    );
    server.inject([Fault::status(403)]);
    assert_refused(
        &sandbox,
        sandbox.installed("upgrade --version 99.0.0 --yes"),
        "network-auth",
        "never sent a token",
    );
    assert_eq!(server.state().requests[2].path, "/elsewhere");
    assert!(server.state().requests.iter().all(|request| !request.headers.contains_key("authorization")));
}

#[test]
fn the_command_works_at_every_moment_of_upgrades_and_rollbacks() {
    let [old, new] = Packed::pair();
    let (sandbox, seen) = (Sandbox::bootstrapped(&old), Mutex::new(BTreeSet::new()));
    let switch = || {
        Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
        for _ in 0..7 {
            run(&sandbox, "upgrade --rollback --yes").expect("rolled-back");
        }
    };
    // Resolving the link is a thousand times quicker than running it, and so sees a shorter gap.
    let resolve = || assert!(sandbox.link().metadata().unwrap().is_file());
    meanwhile(|| _ = seen.lock().unwrap().insert(sandbox.installed_version()), || meanwhile(resolve, switch));
    assert_eq!(seen.into_inner().unwrap(), [old.version, new.version].into());
}

#[test]
fn racing_upgrades_make_one_switch() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&old);
    let commands: Vec<_> = (0..4).map(|_| sandbox.upgrade(&new)).collect();
    let children: Vec<_> = commands.into_iter().map(|mut command| command.spawn().unwrap()).collect();
    let reports: Vec<_> = children.into_iter().map(|child| Run::wait(child).ok().json()).collect();
    assert_eq!(reports.iter().filter(|report| report["result"] == "upgraded").count(), 1, "{reports:#?}");
    assert_eq!(reports.iter().filter(|report| report["changed"] == true).count(), 1);
    run(&sandbox, "upgrade --rollback --yes").expect("rolled-back");
    assert_settled_at(&sandbox, &old);
}

#[test]
fn a_running_agent_stops_only_what_says_that_none_runs() {
    let [old, new] = Packed::pair();
    let (sandbox, codex) = (Sandbox::bootstrapped(&old), Release::new("codex", "1.0.0"));
    sandbox.pin(&codex);
    sandbox.install_offline(&codex).expect("installed");
    new.write_to(&sandbox.origin());
    let agent = fs::File::open(sandbox.payload("codex").with_file_name("lease")).unwrap();
    rustix::fs::fcntl_lock(&agent, rustix::fs::FlockOperation::LockShared).unwrap();

    let confirmed = "upgrade --rollback --confirm-agents-stopped";
    run(&sandbox, &format!("upgrade --version {} --confirm-agents-stopped", new.version))
        .refused_for("in-use", "codex");
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    run(&sandbox, confirmed).refused_for("in-use", "codex");
    run(&sandbox, "uninstall --yes").refused_for("in-use", "codex");
    drop(agent);
    run(&sandbox, confirmed).expect("rolled-back");
}

#[test]
fn a_home_that_has_moved_still_upgrades() {
    let [old, new] = Packed::pair();
    let mut sandbox = Sandbox::bootstrapped(&old);
    let moved = sandbox.root.join("it's \"moved\"");
    fs::rename(&sandbox.home, &moved).unwrap();
    sandbox.env.insert("HOME".into(), moved.to_str().unwrap().into());
    (sandbox.cwd, sandbox.home) = (moved.clone(), moved);
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    assert_settled_at(&sandbox, &new);
}
