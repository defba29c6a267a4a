//! Releases signed with the real minisign tool.

use std::fs;
use std::process::Command;

use super::{assert_refused, assert_settled_at, overwrite, payload};
use crate::support::releases::{Contents, Packed};
use crate::support::{Registry, Run, Sandbox, words};

/// Makes the key pair `NAME.key`, and gives its public half.
fn key(sandbox: &Sandbox, name: &str) -> String {
    let mut minisign = sandbox.program("minisign");
    Run::of(minisign.args(words(&format!("-G -W -p {name}.pub -s {name}.key"))).current_dir(&sandbox.root))
        .ok();
    fs::read_to_string(sandbox.root.join(format!("{name}.pub"))).unwrap().lines().nth(1).unwrap().into()
}

fn sign(sandbox: &Sandbox, release: &Packed, key: &str) -> Vec<u8> {
    release.write_to(&sandbox.origin());
    let mut minisign = sandbox.program("minisign");
    minisign.args(["-S", "-s", &format!("../{key}.key"), "-m", &release.name]);
    Run::of(minisign.current_dir(sandbox.origin())).ok();
    fs::read(sandbox.origin().join(format!("{}.minisig", release.name))).unwrap()
}

/// It leaves a mark if it is ever started.
fn telltale(digit: u8) -> Packed {
    Contents::with_prelude(digit, r#": >"$HOME/ran""#).pack()
}

fn with_key(mut command: Command, key: &str) -> Command {
    command.args(["--public-key", key]);
    command
}

#[test]
#[ignore = "needs minisign"]
fn with_a_key_a_first_install_runs_nothing_that_is_unsigned_or_wrongly_signed() {
    let (sandbox, release) = (Sandbox::new(), telltale(1));
    let (publisher, _) = (key(&sandbox, "publisher"), key(&sandbox, "stranger"));
    fs::create_dir_all(sandbox.data().parent().unwrap()).unwrap();
    let install = || with_key(sandbox.bootstrap(&release), &publisher);
    assert_refused(&sandbox, install(), "signature-missing", ".minisig");
    sign(&sandbox, &release, "stranger");
    assert_refused(&sandbox, install(), "signature-invalid", &release.name);
    sign(&sandbox, &Packed::small(1), "publisher");
    assert_refused(&sandbox, install(), "signature-invalid", &release.name);
    sign(&sandbox, &release, "publisher");
    assert_eq!(Run::of(&mut install()).expect("installed")["signed"], true);
}

#[test]
#[ignore = "needs minisign"]
fn the_stored_key_binds_every_later_upgrade_and_repair() {
    let (old, new) = (Packed::small(1), telltale(2));
    let sandbox = Sandbox::bootstrapped(&old);
    let (publisher, stranger) = (key(&sandbox, "publisher"), key(&sandbox, "stranger"));
    assert_refused(&sandbox, with_key(sandbox.bootstrap(&old), &publisher), "signature-missing", ".minisig");
    sign(&sandbox, &old, "publisher");
    Run::of(&mut with_key(sandbox.bootstrap(&old), &publisher)).expect("installed");

    let assert_both_refuse = |code| {
        assert_refused(&sandbox, sandbox.upgrade(&new), code, &new.name);
        assert_refused(&sandbox, sandbox.bootstrap(&new), code, &new.name);
    };
    assert_both_refuse("signature-missing");
    sign(&sandbox, &Packed::small(2), "publisher");
    assert_both_refuse("signature-invalid");
    sign(&sandbox, &new, "stranger");
    assert_both_refuse("signature-invalid");
    assert_refused(
        &sandbox,
        with_key(sandbox.bootstrap(&new), &stranger),
        "install-conflict",
        "another public key",
    );

    // With the installed executable out of action, the script must enforce the key itself.
    overwrite(&payload(&sandbox, &old).join("bin/mainframe"), "");
    assert_refused(&sandbox, sandbox.bootstrap(&telltale(1)), "signature-invalid", &old.name);
    assert_refused(&sandbox, with_key(sandbox.bootstrap(&new), &stranger), "signature-invalid", &new.name);
    Run::of(&mut sandbox.bootstrap(&old)).expect("repaired");

    let server = Registry::start();
    sandbox.configure(&server, "");
    new.serve(&server);
    let upgrade = || Run::of(sandbox.upgrade(&new).args(["--from", &server.url]));
    upgrade().refused("signature-missing");
    server.serve_file(&format!("/v{}/{}.minisig", new.version, new.name), sign(&sandbox, &new, "publisher"));
    upgrade().expect("upgraded");
    assert_settled_at(&sandbox, &new);
}
