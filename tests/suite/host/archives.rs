//! Odd archives extract like clean ones. Unsafe ones are refused by name and leave nothing.

use std::io::Write;

use mainframe::Code;
use mainframe::archive::VerifiedArchive;
use mainframe::disk::Dir;
use mainframe::platform::Platform;

use crate::support::sandbox::snapshot;
use crate::support::system::with_usage;
use crate::support::tarball::{gzip, noise};
use crate::support::{Release, Run, Sandbox, Tarball};

fn codex() -> Release {
    Release::new("codex", "1.0.0")
}

fn assert_refused(archive: Vec<u8>, cause: &str) {
    let (sandbox, release) = (Sandbox::new(), codex().with_archive(archive));
    sandbox.pin(&release);
    sandbox.install_offline(&release).refused_for("package-archive", cause);
    assert!(sandbox.names("store").is_empty());
    sandbox.assert_no_debris();
}

#[test]
fn odd_archives_give_the_same_tree_as_a_clean_one() {
    let (codex, long) = (codex(), format!("{}/{}", "d".repeat(90), "f".repeat(90)));
    let clean = || codex.files("package").file(format!("package/{long}"), "long");
    let mut prefixed = tar::Header::new_ustar();
    prefixed.set_path(format!("package/{long}")).unwrap();
    prefixed.set_size(4);
    prefixed.set_mode(0o644);
    prefixed.set_cksum();
    let odd = [
        clean().file("package/lib/./data.txt", "data of 1.0.0\n").finish(),
        clean().entry("package/", b'5', 0o666, "").entry("package/lib", b'5', 0o666, "").finish(),
        Tarball([Tarball::default().pax(b'g', "comment", "abc").0, codex.files("other").0].concat())
            .pax(b'x', "path", &format!("other/{long}"))
            .file("other/cut", "long")
            .finish(),
        [clean().finish(), vec![0; 5000]].concat(),
        gzip(&[clean().0, vec![0; 10240]].concat()),
        gzip(&clean().0),
        Tarball([&codex.files("./package").0, &prefixed.as_bytes()[..], b"long", &[0; 508]].concat())
            .finish(),
        // The entry point lacks its executable bit, and other bits are there that must go.
        Tarball::default()
            .file("package/package.json", codex.package_json())
            .file(format!("package/{}", codex.entry_point), codex.program())
            .entry("package/lib/data.txt", b'0', 0o6666, "data of 1.0.0\n")
            .entry(format!("package/{long}"), 0, 0, "long")
            .finish(),
    ];
    let tree = |archive| snapshot(&Sandbox::with_installed(&codex.with_archive(archive)).payload("codex"));
    let expected = tree(clean().finish());
    for (index, archive) in odd.into_iter().enumerate() {
        assert_eq!(tree(archive), expected, "archive {index}");
    }
}

#[test]
fn unsafe_members_are_refused_by_name() {
    let base = || codex().files("package");
    let of_kind = |kind| base().entry("package/x", kind, 0o644, "");
    let named = |name: &[u8]| base().file(name, "x");
    for (tarball, cause) in [
        (of_kind(b'1'), "`package/x` is a hard link"),
        (of_kind(b'2'), "`package/x` is a symbolic link"),
        (of_kind(b'3'), "a device"),
        (of_kind(b'4'), "a device"),
        (of_kind(b'6'), "a FIFO"),
        (of_kind(b'S'), "sparse"),
        (of_kind(b'Z'), "unknown type"),
        (base().pax(b'x', "GNU.sparse.major", "1").file("package/x", ""), "sparse"),
        (named(b"/tmp/x"), "`/tmp/x` is an absolute path"),
        (named(b"package/../x"), "`package/../x` has a `..`"),
        (base().pax(b'x', "path", "package/a/../../../x").file("package/x", ""), "`..`"),
        (named(b"package/a\x1b[2Jb"), "control character"),
        (named(b"package/\xff"), "UTF-8"),
        (named(b"second/x"), "one top directory"),
        (named(b"package"), "one top directory"),
        (named(b"package/lib/data.txt"), "`lib/data.txt` appears twice"),
        (base().entry("package/lib/data.txt", b'0', 0o755, "data of 1.0.0\n"), "appears twice"),
        (named(b"package/lib/DATA.txt"), "letter case"),
        (named(b"package/LIB/other"), "letter case"),
        (named(b"package/lib"), "both a file and a directory"),
        (named(b"package/package.json/x"), "both a file and a directory"),
        (base().pax(b'x', "size", "2").file("package/x", "x"), "disagree"),
        (base().entry("package/d", b'5', 0o755, "hidden"), "disagree"),
        (base().entry("pax", b'x', 0o644, "99 path=x\n").file("package/x", ""), "malformed"),
        (base().pax(b'g', "path", "package/x"), "misplaced"),
        (base().pax(b'x', "path", "package/x"), "misplaced"),
        (named(format!("package/{}x", "abcdefg/".repeat(512)).as_bytes()), "limit of 4096"),
        (named(format!("package/{}x", "a/".repeat(64)).as_bytes()), "depth of a path over the limit of 64"),
        (named(format!("package/{}", "a".repeat(256)).as_bytes()), "limit of 255"),
        (base().header("pax", b'x', 0o644, 1 << 30), "record over the limit of 65536"),
        (base().header("name", b'L', 0o644, 65537), "record over the limit of 65536"),
        (
            base().header("package/big", b'0', 0o644, (4 << 30) + 1),
            "`package/big` puts the bytes in one member",
        ),
    ] {
        assert_refused(tarball.finish(), cause);
    }
}

#[test]
fn damaged_streams_are_refused() {
    let tar = codex().files("package").file("package/last", noise(1, 3000)).0;
    let good = Tarball(tar.clone()).finish();
    let mut bad_crc = good.clone();
    bad_crc[good.len() - 6] ^= 1;
    assert_refused(gzip(&tar[..tar.len() - 1000]), "`last` is truncated");
    assert_refused(good[..good.len() - 4].into(), "well-formed");
    assert_refused(bad_crc, "well-formed");
    assert_refused(tar.clone(), "well-formed");
    assert_refused(Vec::new(), "well-formed");
    assert_refused(gzip(&[tar, vec![0; 1024], b"more".into()].concat()), "after the end of the tar");
    assert_refused([good.clone(), good].concat(), "after the end of the gzip");
}

#[test]
fn the_archive_must_be_the_package_for_this_platform() {
    let (codex, entry) = (codex(), format!("package/{}", codex().entry_point));
    let with = |json: &str, program: &[u8]| {
        Tarball::default().file("package/package.json", json).file(&entry, program).finish()
    };
    let foreign = Platform::ALL.map(|platform| Release::for_platform("codex", "1.0.0", platform).program());
    for program in
        foreign.iter().filter(|program| **program != codex.program()).chain([&b"#!/bin/sh\n".to_vec()])
    {
        assert_refused(with(&codex.package_json(), program), "is not an executable for");
    }
    assert_refused(with(r#"{"name":"other","version":"1.0.0"}"#, &codex.program()), "says other@1.0.0");
    assert_refused(with(&codex.package_json().replace("1.0.0", "1.0.1"), &codex.program()), "1.0.1");
    assert_refused(with("{", &codex.program()), "not valid");
    assert_refused(with(&" ".repeat((1 << 20) + 1), &codex.program()), "over the limit");
    assert_refused(Tarball::default().file(&entry, codex.program()).finish(), "no package.json");
    assert_refused(
        Tarball::default().file("package/package.json", codex.package_json()).finish(),
        "no entry point",
    );
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let (sandbox, release) =
        (Sandbox::new(), codex().with(|tarball| tarball.file("package/\x1b]0;x\x07", "")));
    sandbox.pin(&release);
    release.write_to(&sandbox.home);
    let stderr = sandbox.run("host install codex --package-dir . --yes").stderr;
    assert!(stderr.contains(r"package/\u{1b}]0;x\u{7}") && !stderr.contains('\x1b'), "{stderr}");
}

/// Opens `archive` as the installer would, lets `between` run, and extracts it into `out`.
fn extract(
    sandbox: &Sandbox,
    archive: Vec<u8>,
    between: impl FnOnce(),
) -> mainframe::Result<mainframe::archive::Tree> {
    let (home, release) = (Dir::open(&sandbox.home).unwrap(), codex().with_archive(archive));
    sandbox.write("archive", &*release.archive);
    home.remove_tree("out").unwrap();
    let verified = VerifiedArchive::open(&home, "archive", &release.sri().parse().unwrap()).unwrap();
    between();
    verified.extract(&home.create_dir("out").unwrap(), "").map(|(tree, _)| tree)
}

#[test]
fn an_archive_that_changes_between_the_two_checks_is_refused() {
    let (sandbox, good) = (Sandbox::new(), codex().archive.to_vec());
    let valid_but_other = codex().with(|tarball| tarball.file("package/extra", "")).archive.to_vec();
    for swapped in [valid_but_other, b"junk".into(), [good.clone(), vec![0]].concat()] {
        let outcome = extract(&sandbox, good.clone(), || sandbox.write("archive", swapped));
        assert_eq!(outcome.unwrap_err().code(), Code::PackageIntegrity);
    }
}

#[test]
fn so_is_one_whose_change_only_the_second_check_can_see() {
    let large = codex().with(|tarball| tarball.file("package/noise", noise(1, 600_000)));
    let (sandbox, good) = (Sandbox::new(), large.archive.to_vec());
    let mut other_time = good.clone();
    // The gzip header's timestamp, which no CRC covers.
    other_time[4] ^= 1;
    assert!(extract(&sandbox, other_time.clone(), || ()).is_ok());
    let outcome = extract(&sandbox, good, || sandbox.write("archive", other_time));
    assert_eq!(outcome.unwrap_err().code(), Code::PackageIntegrity);
}

#[test]
fn every_byte_of_the_gzip_trailer_is_needed_and_checked() {
    let (sandbox, good) = (Sandbox::new(), codex().archive.to_vec());
    for at in good.len() - 8..good.len() {
        let mut flipped = good.clone();
        flipped[at] ^= 1;
        for archive in [flipped, good[..at].to_vec()] {
            let error = extract(&sandbox, archive, || ()).unwrap_err().to_string();
            assert!(error.contains("gzip checksum"), "{at}: {error}");
        }
    }
}

#[test]
fn a_gzip_header_may_name_its_file_and_must_be_one() {
    let (sandbox, tar) = (Sandbox::new(), codex().files("package").0);
    let builder = flate2::GzBuilder::new().filename("a.tar").comment("c").extra([7; 300]);
    let mut encoder = builder.write(Vec::new(), flate2::Compression::default());
    encoder.write_all(&tar).unwrap();
    let named = encoder.finish().unwrap();
    assert_eq!(extract(&sandbox, named.clone(), || ()).unwrap().files.len(), 3);
    for bad in [tar, named[..100].to_vec(), Vec::new()] {
        assert_eq!(extract(&sandbox, bad, || ()).unwrap_err().code(), Code::PackageArchive);
    }
}

#[test]
fn inflation_agrees_with_the_systems_gzip() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(12));
    let mut refused = 0;
    for round in 0..90 {
        let phrases = noise(round, 4000);
        let phrase = |_| phrases[random.usize(..3700)..][..random.usize(1..300)].to_vec();
        let content: Vec<u8> = (0..round * 40).flat_map(phrase).collect();
        sandbox.write("plain", Tarball::default().file("top/content", &content).0);
        let mut archive = sandbox
            .program("gzip")
            .args([&format!("-{}", round % 9 + 1), "-nc", "plain"])
            .output()
            .unwrap()
            .stdout;
        let at = random.usize(10..archive.len());
        match round % 3 {
            0 => {}
            1 => archive.truncate(at),
            _ => archive[at] ^= 1 << random.u8(..8),
        }
        let ours = extract(&sandbox, archive, || ());
        let theirs = Run::of(sandbox.program("sh").args(["-c", "gzip -t <archive"]));
        assert_eq!(ours.is_ok(), theirs.code == Some(0), "round {round}");
        match ours {
            Ok(_) => assert!(std::fs::read(sandbox.home.join("out/content")).unwrap() == content),
            Err(_) => refused += 1,
        }
    }
    assert!((50..=60).contains(&refused), "{refused}");
}

/// Members of these sizes, full of one letter. It breaks off early in the last one.
fn bomb(sizes: &[u64]) -> Vec<u8> {
    // A flushed run of blocks stands alone, so it can be repeated without compressing it again.
    let blocks = |bytes: &[u8]| {
        let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(bytes).and_then(|()| encoder.flush()).unwrap();
        encoder.get_ref().clone()
    };
    let (mut archive, megabyte) = (gzip(b"")[..10].to_vec(), blocks(&vec![b'a'; 1 << 20]));
    for (index, &size) in sizes.iter().enumerate() {
        archive
            .extend(blocks(&Tarball::default().header(format!("package/big{index}"), b'0', 0o644, size).0));
        archive.extend(megabyte.repeat(if index + 1 < sizes.len() { size as usize >> 20 } else { 1 }));
    }
    archive
}

#[test]
#[ignore = "needs GNU time"]
fn archives_over_a_limit_are_refused_without_being_written_and_in_little_memory() {
    let many = |count: usize, name: &dyn Fn(usize) -> String| {
        (0..count)
            .fold(codex().files("package"), |tarball, n| tarball.file(format!("package/{}", name(n)), ""))
            .finish()
    };
    let padding = format!("{}/", "p".repeat(200)).repeat(19);
    for (archive, cause) in [
        (bomb(&[4 << 30, 1 << 20, 4 << 30]), "`package/big2` puts the expanded size"),
        (many(100_000, &|n| n.to_string()), "number of members"),
        (many(2500, &|n| format!("{padding}{n}")), "bytes in all paths"),
        (many(3000, &|n| format!("{n}/{}x", "a/".repeat(60))), "number of members"),
    ] {
        let (sandbox, release) = (Sandbox::new(), codex().with_archive(archive));
        sandbox.pin(&release);
        release.write_to(&sandbox.home);
        let (run, usage) = with_usage(&sandbox, "host install codex --package-dir . --yes");
        run.refused_for("package-archive", cause);
        assert!(usage.peak_megabytes < 100 && usage.written_megabytes < 300, "{cause}: {usage:?}");
        sandbox.assert_no_debris();
    }
}

#[test]
fn an_oversized_file_is_refused_before_it_is_read() {
    let (sandbox, release) = (Sandbox::new(), codex());
    sandbox.pin(&release);
    std::fs::File::create(sandbox.home.join(release.packed_name())).unwrap().set_len((2 << 30) + 1).unwrap();
    sandbox
        .json("host install codex --package-dir . --yes")
        .refused_for("package-archive", "compressed size");
}
