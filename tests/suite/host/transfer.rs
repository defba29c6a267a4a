//! Downloads that break, stall or are answered with something else.

use std::time::{Duration, Instant};

use super::{DOWNLOAD, serve, served};
use crate::support::sandbox::snapshot;
use crate::support::system::with_trace;
use crate::support::tarball::noise;
use crate::support::{Fault, Registry, Release, Run, Sandbox, wait_until};

fn large(megabytes: usize) -> (Release, Registry, Sandbox) {
    serve(
        Release::new("codex", "1.0.0")
            .with(|tarball| tarball.file("package/noise", noise(1, megabytes << 20))),
    )
}

fn ranges(registry: &Registry) -> Vec<String> {
    registry
        .state()
        .requests
        .iter()
        .map(|request| request.headers.get("range").cloned().unwrap_or_default())
        .collect()
}

#[test]
fn a_transfer_that_is_cut_or_stalled_three_times_resumes() {
    for fault in [Fault::Cut(200_000), Fault::Stall(200_000)] {
        let (release, registry, sandbox) = large(1);
        sandbox.configure(&registry, "stall_timeout = '1s'");
        registry.inject(vec![fault; 3]);
        sandbox.json(DOWNLOAD).expect("installed");
        assert_eq!(ranges(&registry), ["", "bytes=200000-", "bytes=400000-", "bytes=600000-"]);
        assert_eq!(registry.state().body_bytes, release.archive.len());
    }
}

#[test]
fn progress_is_never_given_up_on() {
    let (_, registry, sandbox) = large(1);
    registry.inject(vec![Fault::Cut(70_000); 14]);
    sandbox.json(DOWNLOAD).expect("installed");
}

#[test]
fn a_server_without_ranges_or_without_a_length_finishes_too() {
    let (_, registry, sandbox) = large(1);
    registry.state().ignores_ranges = true;
    registry.inject([Fault::Cut(500_000), Fault::Cut(100_000), Fault::Cut(700_001)]);
    sandbox.json(DOWNLOAD).expect("installed");

    let (_, registry, sandbox) = large(1);
    registry.inject([Fault::Chunked]);
    sandbox.json(DOWNLOAD).expect("installed");
}

#[test]
fn a_slow_connection_is_joined_by_three_more_if_the_server_allows() {
    for faults in
        [vec![], vec![Fault::None, Fault::Cut(100_000), Fault::status(429)], vec![Fault::Cut(3 << 20)]]
    {
        for ignores_ranges in [false, true] {
            let (_, registry, sandbox) = large(14);
            registry.state().connection_rate = Some(20e6);
            registry.state().ignores_ranges = ignores_ranges;
            registry.inject(faults.clone());
            sandbox.json(DOWNLOAD).expect("installed");
            assert!(ranges(&registry).len() >= 4, "{:?}", ranges(&registry));
        }
    }
}

#[test]
fn a_range_that_its_connection_gives_up_goes_to_the_first() {
    let (_, registry, sandbox) = large(14);
    registry.state().connection_rate = Some(8e6);
    registry.inject([Fault::None, Fault::Cut(100_000), Fault::None, Fault::None, Fault::status(403)]);
    sandbox.json(DOWNLOAD).expect("installed");
    assert!(registry.state().faults.is_empty());
}

#[test]
fn a_busy_server_is_asked_again_when_it_says() {
    let (_, registry, sandbox) = served();
    registry.inject([Fault::status(503), Fault::Reply(429, vec!["Retry-After: 1".into()], "")]);
    let start = Instant::now();
    sandbox.json(DOWNLOAD).expect("installed");
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_bad_response_is_blamed_and_not_the_archive() {
    let header = |status, header: &str, body| Fault::Reply(status, vec![header.into()], body);
    for (faults, code, cause) in [
        (vec![Fault::status(304)], "network-transfer", "304"),
        (vec![Fault::status(204)], "network-transfer", "204"),
        (vec![Fault::status(404)], "package-not-found", "@openai/codex"),
        (vec![header(200, "Content-Type: text/html", "Sign in")], "network-transfer", "web page"),
        (vec![Fault::Reply(200, vec![], "\n<!doctype html>")], "network-transfer", "web page"),
        (vec![header(200, "Content-Encoding: gzip", "")], "network-policy", "gzip"),
        (vec![header(200, "Content-Length: 2147483649", "")], "network-policy", "limit"),
        (vec![header(206, "Content-Range: bytes 0-0/1", "x")], "network-transfer", "range"),
        (
            vec![Fault::Cut(20), header(206, "Content-Range: bytes 21-21/22", "x")],
            "network-transfer",
            "range",
        ),
        (vec![header(503, "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT", "")], "network-transfer", "503"),
    ] {
        let (_, registry, sandbox) = served();
        registry.inject(faults);
        let run = sandbox.json(DOWNLOAD);
        run.refused_for(code, cause);
        assert_eq!(run.json()["network_attempted"], true);
        sandbox.assert_no_debris();
    }
}

#[test]
fn no_name_on_disk_leads_to_a_running_download() {
    let (_, registry, sandbox) = large(2);
    registry.inject([Fault::Stall(1 << 20)]);
    let child = sandbox.start(DOWNLOAD);
    wait_until("the stall", || registry.state().stalled == 1);
    #[cfg(target_os = "linux")]
    wait_until("a nameless file with the bytes", || {
        use std::os::unix::fs::MetadataExt;
        let open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
        open.flatten()
            .flat_map(|fd| fd.path().metadata())
            .any(|file| file.nlink() == 0 && file.len() > 500_000)
    });
    let files = snapshot(&sandbox.data())
        .into_keys()
        .map(|path| sandbox.data().join(path))
        .filter(|path| path.is_file());
    assert_eq!(files.map(|path| path.metadata().unwrap().len()).sum::<u64>(), 0);
    registry.unstall();
    Run::wait(child).expect("installed");
}

#[test]
#[ignore = "needs strace"]
fn with_a_wrong_sri_the_extractor_is_never_entered() {
    let (release, registry, sandbox) = served();
    let other = release.with(|tarball| tarball.file("package/extra", ""));
    registry.serve_file(&release.url_path(), other.archive.to_vec());
    other.write_to(&sandbox.root);
    for command in [DOWNLOAD, "host install codex --package-dir .. --yes"] {
        let (run, trace) = with_trace(&sandbox, "mkdirat", command);
        run.refused_for("package-integrity", &other.sri());
        assert!(!trace.contains("\"payload\""), "{trace}");
    }
    sandbox.pin(&other);
    assert!(with_trace(&sandbox, "mkdirat", DOWNLOAD).1.contains("\"payload\""));
}

#[test]
#[ignore = "needs strace"]
fn offline_commands_open_no_socket_and_need_no_trust_store() {
    let (release, _registry, mut sandbox) = served();
    release.write_to(&sandbox.home);
    assert!(
        with_trace(&sandbox, "%network", "host install codex --download --dry-run").1.contains("connect(")
    );
    sandbox.env.extend(["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| (name.into(), "/nonexistent".into())));
    std::fs::remove_file(sandbox.config().join("ca.pem")).unwrap();
    let offline = |command: &str| {
        let (run, trace) = with_trace(&sandbox, "%network", command);
        assert_eq!(trace, "", "{command}");
        run.ok().json()
    };
    for command in ["host install codex --package-dir . --yes", DOWNLOAD, "host status", "host list"] {
        offline(command);
    }
    let id = offline("host remove codex --yes")["quarantine_id"].take();
    offline(&format!("host restore codex --quarantine-id {} --yes", id.as_str().unwrap()));
    Release::new("codex", "2.0.0").write_to(&sandbox.home);
    for command in
        ["host update codex --package-dir . --yes", "host rollback codex --yes", "host prune --yes"]
    {
        offline(command);
    }
}
