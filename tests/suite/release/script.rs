//! get-mainframe.sh as a script: its arguments, its shells and its downloads.

use std::fs;

use super::{assert_refused, assert_settled_at, run};
use crate::support::releases::{Contents, Packed, SCRIPT};
use crate::support::sandbox::{set_mode, snapshot};
use crate::support::system::{in_namespaces, shell};
use crate::support::tarball::noise;
use crate::support::{Fault, Registry, Run, Sandbox, words};

#[test]
fn a_script_that_is_cut_off_anywhere_does_nothing() {
    let (release, sandbox) = (Packed::small(1), Sandbox::new());
    let mut command = sandbox.bootstrap(&release);
    let line_ends = SCRIPT.trim_end().match_indices('\n').map(|(index, _)| index + 1);
    let mut random = fastrand::Rng::with_seed(12);
    for length in line_ends.chain((0..100).map(|_| random.usize(..SCRIPT.trim_end().len()))) {
        fs::write(sandbox.origin().join("get-mainframe.sh"), &SCRIPT.as_bytes()[..length]).unwrap();
        assert_eq!(Run::of(&mut command).stdout, "");
        assert!(snapshot(&sandbox.home).is_empty(), "cut at byte {length}");
    }
}

#[test]
fn it_can_be_piped_in_and_takes_other_folders_and_a_checksum_saved_on_windows() {
    let (mut release, mut sandbox) = (Packed::small(1), Sandbox::new());
    release.checksum = format!("\u{feff}{} *{}\r\n\r\n", release.checksum[..64].to_uppercase(), release.name);
    release.write_to(&sandbox.home.join("-my $origin").join(format!("v{}", release.version)));
    let (data, bin) = (sandbox.root.join("da'ta"), sandbox.root.join("my *bin"));
    sandbox.env.insert("XDG_DATA_HOME".into(), data.to_str().unwrap().into());
    sandbox.write("../script", SCRIPT);
    let piped = |bin: &std::path::Path| {
        let mut command = sandbox.program("sh");
        command.args(words("-s -- --json --from")).args(["-my $origin", "--bin-dir"]).arg(bin);
        command.arg(format!("--release-version=v{}", release.version));
        Run::of(command.stdin(fs::File::open(sandbox.root.join("script")).unwrap()))
    };
    let report = piped(&bin).expect("installed");
    assert!(report["notes"][0].as_str().unwrap().contains("export PATH="));
    assert!(bin.join("mainframe").canonicalize().unwrap().starts_with(&data));
    assert!(!sandbox.home.join(".local").exists());
    piped(&bin).expect("already-installed");
    piped(&sandbox.home).refused_for("install-conflict", "my *bin");
    Run::of(sandbox.program(bin.join("mainframe")).args(words("uninstall --yes"))).ok();
    assert!(snapshot(&bin).is_empty() && snapshot(&data).is_empty());
}

#[test]
fn mistakes_on_its_command_line_are_named() {
    let (release, sandbox) = (Packed::small(1), Sandbox::new());
    for (arguments, cause) in [
        (&["--frobnicate"][..], "unknown option --frobnicate"),
        (&["--public-key", ""], "--public-key needs a value"),
        (&["--public-key", "minisign.pub"], "second line of minisign.pub"),
        (&["--bin-dir"], "--bin-dir needs a value"),
        (&["--release-version", "../1.2.3"], "not a version"),
        (&["--release-version", "1.2"], "not a version"),
        (&["--from", "http://127.0.0.1:1"], "https://"),
        (&["--from", "https://me:secret@127.0.0.1:1"], "no password"),
    ] {
        let mut command = sandbox.bootstrap(&release);
        command.args(arguments);
        assert_refused(&sandbox, command, "usage", cause);
    }
}

#[test]
fn it_runs_nothing_from_a_folder_that_others_can_write_and_trusts_no_silent_executable() {
    let sandbox = Sandbox::new();
    let silent = Run::of(&mut sandbox.bootstrap(&Contents::new(1).with("bin/mainframe", "").listed().pack()));
    assert!(silent.code == Some(1) && silent.stderr.contains("error[health-check]"), "{silent:#?}");
    fs::create_dir_all(sandbox.data()).unwrap();
    set_mode(&sandbox.data(), 0o777);
    assert_refused(&sandbox, sandbox.bootstrap(&Packed::small(1)), "unsafe-path", "others can write");
}

#[test]
#[ignore = "needs curl, dash, bash and busybox"]
fn every_shell_installs_from_a_folder_and_over_https_and_upgrades() {
    let ([old, new], server) = (Packed::pair(), Registry::start());
    old.serve(&server);
    new.serve(&server);
    server.serve_file("/elsewhere", old.checksum.clone());
    for shell in ["dash", "bash", "bash --posix", "busybox sh"] {
        for is_remote in [false, true] {
            let mut sandbox = Sandbox::new();
            sandbox.write("my ca.pem", &server.ca_pem);
            // Like mainframe, the script takes a proxy only from its command line.
            sandbox.env.insert("HTTPS_PROXY".into(), format!("{}/not-a-proxy", server.url));
            let script = |release: &Packed| {
                let mut command = sandbox.program(words(shell)[0]);
                command.args(&words(shell)[1..]).args(sandbox.bootstrap(release).get_args());
                command.args(
                    is_remote.then_some(["--from", &server.url, "--ca-file", "my ca.pem"]).iter().flatten(),
                );
                Run::of(&mut command)
            };
            server.inject(is_remote.then(|| Fault::redirect("/elsewhere")));
            assert_eq!(script(&old).expect("installed")["network_attempted"], is_remote);
            script(&new).expect("upgraded");
            run(&sandbox, "upgrade --rollback --yes").expect("rolled-back");
            assert_settled_at(&sandbox, &old);
        }
    }
}

#[test]
#[ignore = "needs curl"]
fn it_refuses_an_untrusted_server_and_a_redirect_away_from_https() {
    let (release, server, sandbox) = (Packed::small(1), Registry::start(), Sandbox::new());
    release.serve(&server);
    sandbox.write("ca.pem", &server.ca_pem);
    server.inject([Fault::redirect(&server.url.replace("https", "http"))]);
    for (trust, cause) in [("", "certificate"), ("--ca-file ca.pem", "http")] {
        let run = Run::of(sandbox.bootstrap(&release).args(["--from", &server.url]).args(words(trust)));
        assert!(run.code == Some(1) && run.stderr.contains("error[network-transfer]"), "{run:#?}");
        assert!(run.stderr.lines().next().unwrap().contains(cause), "{run:#?}");
        assert!(!sandbox.data().exists());
    }
    assert_eq!(server.state().connections, 2);
}

#[test]
#[ignore = "needs root and curl"]
fn a_full_or_read_only_disk_is_named_whichever_tool_meets_it() {
    in_namespaces(|| {
        let (server, sandbox) = (Registry::start(), Sandbox::new());
        sandbox.write("ca.pem", &server.ca_pem);
        let local = sandbox.home.join(".local").display().to_string();
        shell(&format!("mkdir '{local}'; mount -t tmpfs -o size=1m,mode=700 none '{local}'"));
        let is_refused = |executable: Vec<u8>, code| {
            let release = Contents::new(1).with("bin/mainframe", executable).listed().pack();
            release.serve(&server);
            for origin in [&[][..], &["--from", &server.url, "--ca-file", "ca.pem"]] {
                let mut command = sandbox.bootstrap(&release);
                command.args(origin);
                assert_refused(&sandbox, command, code, &local);
            }
        };
        shell(&format!("mkdir '{local}/share'"));
        // The first is too large as an archive, and the second only once it is unpacked.
        is_refused(noise(1, 1_100_000), "disk-full");
        is_refused(vec![0; 1_100_000], "disk-full");
        shell(&format!("mount -o remount,ro '{local}'"));
        is_refused(Vec::new(), "disk-read-only");
        shell(&format!("umount '{local}'"));
    });
}
