//! Which version `pin` takes, and whether it believes the registry.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use mainframe::platform::Platform;
use serde_json::json;

use super::published;
use crate::support::registry::{Key, LONG_AGO};
use crate::support::system::with_usage;
use crate::support::{Registry, Release, Sandbox};

const GEMINI: &str = "@google/gemini-cli";

fn hours_ago(hours: i64) -> String {
    (Timestamp::now() - SignedDuration::from_hours(hours)).strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

fn would_pin(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.json(&format!("host pin {arguments} --dry-run")).expect("would-pin")["version"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn pin_reads_only_metadata_and_records_every_platform() {
    let (registry, sandbox) = published("copilot", &["1.0.0"]);
    sandbox.json("host pin copilot").refused("consent-required");
    assert_eq!(registry.state().connections, 0);
    sandbox.json("host pin copilot --yes").expect("pinned");
    let lock = fs::read_to_string(sandbox.user_lock()).unwrap();
    for platform in Platform::ALL {
        assert!(lock.contains(&format!(
            "{platform} = \"{}\"",
            Release::for_platform("copilot", "1.0.0", platform).sri()
        )));
    }
    assert!(!lock.contains("https") && !lock.contains("unsigned"));
    assert_eq!(sandbox.json("host pin copilot@v1.0.0").expect("already-pinned")["network_attempted"], false);
    assert!(registry.state().requests.iter().all(|request| !request.path.ends_with(".tgz")));
    assert_eq!(sandbox.state("copilot"), "1.0.0 absent");
}

#[test]
fn the_newest_stable_release_that_is_old_enough_and_not_above_latest_is_taken() {
    let (registry, sandbox) =
        published("codex", &["0.9.0", "0.10.0", "0.2.0", "0.11.0-alpha.1", "0.11.0", "0.14.0"]);
    registry.release_at("codex", "0.12.0", &hours_ago(23));
    registry.edit("@openai/codex", |packument| packument["time"]["0.11.0"] = json!({ "unpublished": true }));
    let report = sandbox.json("host pin codex --dry-run").json();
    assert_eq!(report["version"], "0.10.0");
    assert!(report["notes"][0].as_str().unwrap().starts_with("0.12.0 is held back until 20"), "{report}");
    assert_eq!(would_pin(&sandbox, "codex --min-age 22h"), "0.12.0");
    assert_eq!(would_pin(&sandbox, "codex@0.14.0"), "0.14.0");
    sandbox.json("host pin codex --min-age 100years --yes").refused_for("version-not-found", "held back");
    sandbox.json("host pin codex@0.13.0 --yes").refused("version-not-found");
    sandbox.configure(&registry, "min_age = 0");
    assert_eq!(would_pin(&sandbox, "codex@latest"), "0.12.0");

    sandbox.json("host pin codex@0.14.0 --yes").ok();
    assert_eq!(sandbox.json("host pin codex --yes").expect("already-pinned")["version"], "0.14.0");
    assert!(sandbox.run("host pin codex@0.2.0 --dry-run").stdout.contains("a downgrade"));
}

#[test]
fn missing_platforms_are_named_and_this_one_is_required() {
    let (registry, sandbox) = published("opencode", &[]);
    let other = Platform::ALL.into_iter().find(|platform| *platform != Platform::current()).unwrap();
    registry.publish(&Release::for_platform("opencode", "1.0.0", other), LONG_AGO);
    sandbox.json("host pin opencode --yes").refused_for("platform-unsupported", Platform::current().name());
    registry.publish(&Release::new("opencode", "1.0.0"), LONG_AGO);
    let note = sandbox.json("host pin opencode --yes").expect("pinned")["notes"][0].to_string();
    assert!(note.contains("linux-arm64-musl") && !note.contains(other.name()), "{note}");
}

#[test]
fn each_signature_failure_has_its_own_error() {
    let (registry, sandbox) = published("gemini", &["1.0.0"]);
    let message = format!("{GEMINI}@1.0.0:{}", Release::new("gemini", "1.0.0").sri());
    let old_key = Key::new("old");
    let trust_old_key_until =
        |time: &str| sandbox.configure(&registry, &format!("{}expires = {time}", old_key.config()));
    let pin = |signatures, flags: &str| {
        registry.edit(GEMINI, |packument| packument["versions"]["1.0.0"]["dist"]["signatures"] = signatures);
        sandbox.json(&format!("host pin gemini {flags}"))
    };
    trust_old_key_until("2019-12-31T00:00:00Z");
    let (good, tampered) =
        (registry.key.sign(&message), registry.key.sign(&message.replace("1.0.0", "1.0.1")));
    for (signatures, code) in [
        (json!([tampered]), "signature-invalid"),
        (json!([good, tampered]), "signature-invalid"),
        (json!([{ "keyid": "test-key", "sig": "?" }]), "signature-invalid"),
        (json!([Key::new("stranger").sign(&message)]), "signature-unknown-key"),
        (json!([old_key.sign(&message)]), "signature-expired-key"),
    ] {
        pin(signatures, "--allow-unsigned --yes").refused_for(code, "@google/gemini-cli@1.0.0");
    }
    pin(json!([Key::new("stranger").sign(&message), good]), "--dry-run").expect("would-pin");
    trust_old_key_until("'2020-01-02T00:00:00.000Z'");
    pin(json!([old_key.sign(&message)]), "--dry-run").expect("would-pin");
    pin(json!(null), "--yes").refused_for("signature-missing", "--allow-unsigned");
    assert!(!sandbox.user_lock().exists());
    pin(json!([]), "--allow-unsigned --yes").expect("pinned");
    assert!(fs::read_to_string(sandbox.user_lock()).unwrap().contains("unsigned = true"));
    sandbox.json("host install gemini --download --yes").expect("installed");
}

#[test]
fn unusable_metadata_is_named() {
    let (registry, sandbox) = published("gemini", &[]);
    for (body, cause) in [
        ("{", "EOF"),
        (r#"{"name":"other","versions":{}}"#, "describes other"),
        (r#"{"versions":{"1.0.0":{"dist":{"integrity":"sha1-AAAA"}}}}"#, "SHA-512"),
        (r#"{"versions":{"1.0.0":7}}"#, "version 1.0.0"),
    ] {
        registry.serve_file("/@google%2fgemini-cli", body);
        sandbox.json("host pin gemini@1.0.0 --yes").refused_for("metadata-invalid", cause);
    }
}

#[test]
#[ignore = "needs GNU time"]
fn a_30_mb_packument_resolves_within_150_mb() {
    let registry = Registry::start();
    let sandbox = Sandbox::using(&registry);
    registry.release("gemini", "99.0.0");
    registry.edit(GEMINI, |packument| {
        let dependencies: serde_json::Map<_, _> = (0..15).map(|n| (format!("d{n}"), json!("^1"))).collect();
        for version in (0..130_000).map(|n| format!("1.{n}.0")) {
            packument["versions"][&version] = json!({ "dependencies": dependencies, "dist": {} });
            packument["time"][&version] = LONG_AGO.into();
        }
        assert!(packument.to_string().len() > 30_000_000);
    });
    let (run, usage) = with_usage(&sandbox, "host pin gemini --yes");
    assert_eq!(run.expect("pinned")["version"], "99.0.0");
    assert!(usage.peak_megabytes < 150, "{usage:?}");
}
