//! Locks and `config.toml`, as people save them.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use super::{DOWNLOAD, published, served};
use crate::support::{Fault, Run, wait_until};

#[test]
fn line_ends_marks_comments_and_order_make_no_difference() {
    let (release, _registry, sandbox) = served();
    let as_saved = |text: &str| {
        format!("\u{feff}# ours\n\n{}\n\n", text.replace('\n', "  # why\n\n")).replace('\n', "\r\n")
    };
    let config = sandbox.config().join("config.toml");
    sandbox.write(&config, as_saved(&fs::read_to_string(&config).unwrap()));
    let (platform, sri) = (release.platform.name().to_uppercase(), release.sri());
    sandbox.write(
        sandbox.user_lock(),
        as_saved(&format!("[hosts.Codex.integrity]\n{platform} = '{sri}'\n[hosts.Codex]\nversion = '1.0.0'")),
    );
    sandbox.json(DOWNLOAD).expect("installed");
}

#[test]
fn a_mistake_in_a_lock_names_its_line() {
    let (release, _registry, sandbox) = served();
    let lock = release.lock();
    for (text, cause) in [
        (
            lock.replace("version", "<<<<<<< HEAD\nversion").into_bytes(),
            "line 2: this is a merge conflict marker",
        ),
        (lock.replace("\"1.0.0\"", "1.0.0").into(), "line 2"),
        (lock.replace("version ", "version\u{a0}").into(), "no-break space"),
        (lock.replace("1.0.0", "latest").into(), "line 2: `latest` is not an exact version"),
        (lock.replace("sha512-", "sha1-").into(), "line 5: an SRI is"),
        (lock.replace(release.platform.name(), "win32").into(), "line 5: unknown platform"),
        (format!("{lock}{}", lock.replace("codex", "CODEX")).into(), "pinned twice"),
        (lock.encode_utf16().flat_map(u16::to_le_bytes).chain([0xff, 0xfe]).collect(), "not UTF-8"),
    ] {
        sandbox.write(sandbox.user_lock(), &text);
        for command in ["host status", "host pin codex --yes", DOWNLOAD] {
            sandbox.json(command).refused_for("lock-invalid", cause);
        }
        assert_eq!(fs::read(sandbox.user_lock()).unwrap(), text);
    }
    sandbox.write(sandbox.user_lock(), "format = 2\nhosts = 'in some new way'");
    sandbox.json("host status").refused("format-newer");
}

#[test]
fn a_mistake_in_the_config_names_its_line() {
    let (_, registry, sandbox) = served();
    for (line, cause) in [
        ("proxi = 'x'", "line 3: unknown field `proxi`"),
        ("proxy = 'proxy:3128'", "line 3: the URL must start with http://"),
        ("min_age = 24", "line 3: `24` is not a duration"),
        ("=======", "line 3: this is a merge conflict marker"),
        ("[[keys]]\nkeyid = 'k'\nkey = 'AAAA'", "line 5: this is not a base64 SPKI key"),
    ] {
        sandbox.configure(&registry, line);
        sandbox.json(DOWNLOAD).refused_for("config-invalid", cause);
    }
}

#[test]
fn a_linked_lock_is_written_at_its_target() {
    let (_registry, sandbox) = published("codex", &["1.0.0", "2.0.0"]);
    symlink("../../dotfiles/lock", sandbox.user_lock()).unwrap();
    sandbox.json("host pin codex@1.0.0 --yes").ok();
    let target = sandbox.home.join("dotfiles/lock");
    crate::support::sandbox::set_mode(&target, 0o640);
    sandbox.json("host pin codex --yes").ok();
    assert!(sandbox.user_lock().is_symlink() && fs::read_to_string(&target).unwrap().contains("2.0.0"));
    assert_eq!(target.metadata().unwrap().mode() & 0o777, 0o640);
}

#[test]
fn a_command_keeps_the_config_that_it_started_with() {
    let (registry, sandbox) = published("codex", &["1.0.0"]);
    registry.inject([Fault::Stall(1)]);
    let child = sandbox.start("host update codex --yes");
    wait_until("the stall", || registry.state().stalled == 1);
    sandbox.write(sandbox.config().join("config.toml"), "half_saved = ");
    registry.unstall();
    Run::wait(child).expect("updated");
}
