//! The five real hosts against the mock model. Each is installed once, and then goes through every check.

#![allow(clippy::print_stdout, reason = "a failure shows which checks had passed")]

mod sandbox;
mod scene;
mod session;
mod setup;
mod switches;
mod terminal;

use scene::Scene;

use crate::support::{Release, real, system};

type Check = (&'static str, fn(&Scene));

/// The last one prunes the host.
const CHECKS: &[Check] = &[
    ("control", session::without_mainframe_the_file_is_lost),
    ("guarded", session::the_gate_guards_and_the_users_setup_applies),
    ("seal", session::a_broken_seal_denies),
    ("passing", session::stdin_signals_and_exit_status_pass_through),
    ("switches", switches::no_off_switch_works),
    ("terminal", terminal::the_interactive_interface_works),
    ("sandbox", sandbox::the_agent_works_and_cannot_write_outside),
    ("held", session::a_running_host_is_held_and_a_killed_one_is_not),
];

/// `MAINFRAME_TEST_CHECKS="seal held"` runs only those, and `MAINFRAME_TEST_VERSION` tries another version.
fn check(host: &'static str) {
    let (_, version) = real::HOSTS.into_iter().find(|(name, _)| *name == host).unwrap();
    let release = real::release(host, &std::env::var("MAINFRAME_TEST_VERSION").unwrap_or(version.into()));
    system::in_namespaces(|| check_inside(host, &release));
}

fn check_inside(host: &str, release: &Release) {
    let (scene, chosen) = (Scene::new(release), std::env::var("MAINFRAME_TEST_CHECKS").ok());
    for (name, check) in CHECKS.iter().filter(|(name, _)| chosen.as_ref().is_none_or(|c| c.contains(name))) {
        let start = std::time::Instant::now();
        check(&scene);
        println!("{host}: {name} passed in {:.1?}", start.elapsed());
    }
}

macro_rules! hosts {
    ($($test:ident $host:literal)*) => {$(
        #[test]
        #[ignore = "needs root, npm, node and tmux"]
        fn $test() {
            check($host);
        }
    )*};
}

hosts!(claude_code "claude-code" codex "codex" copilot "copilot" gemini "gemini" opencode "opencode");
