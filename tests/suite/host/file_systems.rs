//! Full, read-only, feature-poor and foreign file systems.

use super::{DOWNLOAD, serve};
use crate::support::sandbox::tamper;
use crate::support::system::{in_namespaces, shell};
use crate::support::tarball::noise;
use crate::support::{Release, Sandbox};

#[test]
#[ignore = "needs root and bindfs"]
fn a_file_system_without_tmpfile_or_rename_flags_works() {
    in_namespaces(|| {
        let (_, registry, sandbox) = serve(Release::new("codex", "1.0.0"));
        let (root, home) = (sandbox.root.display(), sandbox.home.display());
        shell(&format!("mkdir {root}/backing '{home}/.local'; bindfs {root}/backing '{home}/.local'"));
        sandbox.json(DOWNLOAD).expect("installed");
        let payload = sandbox.payload("codex");
        tamper(&payload, || std::fs::write(payload.join("extra"), "").unwrap());
        sandbox.json(&format!("{DOWNLOAD} --repair")).expect("repaired");
        let id = sandbox.json("host remove codex --yes").expect("removed")["quarantine_id"].take();
        sandbox
            .json(&format!("host restore codex --quarantine-id {} --yes", id.as_str().unwrap()))
            .expect("restored");
        registry.release("codex", "2.0.0");
        sandbox.json("host update codex --yes").expect("updated");
        sandbox.json("host prune --quarantine --yes").expect("pruned");
        assert_eq!(sandbox.state("codex"), "2.0.0 ready");
        sandbox.assert_no_debris();
        shell(&format!("umount '{home}/.local'"));
    });
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_keeps_the_old_version_and_still_lets_it_go() {
    in_namespaces(|| {
        let (_, registry, sandbox) = serve(Release::new("codex", "1.0.0"));
        let local = sandbox.home.join(".local");
        shell(&format!("mkdir '{0}'; mount -t tmpfs -o size=1m,mode=700 none '{0}'", local.display()));
        sandbox.json(DOWNLOAD).expect("installed");
        let large =
            Release::new("codex", "2.0.0").with(|tarball| tarball.file("package/noise", noise(1, 700_000)));
        registry.publish(&large, crate::support::registry::LONG_AGO);
        sandbox.json("host update codex --yes").refused_for("disk-full", "prune");
        assert_eq!(sandbox.state("codex"), "1.0.0 ready");
        sandbox.assert_no_debris();
        assert!(std::fs::write(local.join("filler"), vec![1; 2 << 20]).is_err());
        sandbox.json("host remove codex --yes").expect("removed");
        sandbox.json("host prune --quarantine --yes").expect("pruned");
        shell(&format!("umount '{}'", local.display()));
    });
}

#[test]
#[ignore = "needs root"]
fn a_read_only_store_can_be_checked_and_a_mount_inside_is_refused() {
    in_namespaces(|| {
        let release = Release::new("codex", "1.0.0");
        let sandbox = Sandbox::with_installed(&release);
        let data = sandbox.data();
        shell(&format!("mount --bind -o ro '{0}' '{0}'", data.display()));
        sandbox.run("host status --check").ok();
        sandbox.install_offline(&release).expect("already-installed");
        sandbox.json("host remove codex --yes").refused("disk-read-only");
        shell(&format!("umount '{}'", data.display()));

        let inner = sandbox.payload("codex").join("lib");
        sandbox.write(sandbox.root.join("precious/file"), "mine");
        shell(&format!("mount --bind {}/precious '{}'", sandbox.root.display(), inner.display()));
        sandbox.json("host status").refused_for("unsafe-path", "mount point");
        let id = sandbox.json("host remove codex --yes").json()["quarantine_id"].take();
        assert_eq!(
            sandbox.json("host prune --quarantine --yes").json()["error"]["code"],
            "unsafe-path",
            "{id}"
        );
        assert!(sandbox.root.join("precious/file").exists());
        shell(&format!("umount '{}'/trash/*/payload/lib", data.display()));
    });
}

#[test]
#[ignore = "needs root"]
fn a_store_of_another_user_is_refused() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    std::os::unix::fs::chown(sandbox.data(), Some(65534), None).unwrap();
    sandbox.json("host status").refused_for("unsafe-path", "belongs to user 65534");
}

#[test]
#[ignore = "needs root"]
fn the_system_shell_decides_the_libc() {
    in_namespaces(|| {
        let sandbox = Sandbox::new();
        let platform = || sandbox.json("version").json()["platform"].as_str().unwrap().to_owned();
        let (glibc, mut program) = (platform(), std::fs::read("/bin/sh").unwrap());
        let at = program.windows(8).position(|bytes| bytes == b"ld-linux").unwrap();
        program[at..at + 8].copy_from_slice(b"ld-musl-");
        sandbox.write("sh", program);
        shell(&format!("mount --bind '{}/sh' /bin/sh", sandbox.home.display()));
        assert_eq!(platform(), format!("{glibc}-musl"));
    });
}
