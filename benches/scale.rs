//! How an offline install grows with an archive's bytes and with its files.

use std::io::Write;

use crate::measure::{alternate, at_most, heading, usage};
use crate::support::tarball::noise;
use crate::support::{Release, Sandbox, Tarball};

/// `files` files of `size` bytes each, which compress to about half, as the native hosts do.
fn release(files: usize, size: usize) -> Release {
    let release = Release::new("codex", "1.0.0");
    let content: Vec<u8> = noise(1, 1 << 20).iter().map(|byte| byte & 0x0f).collect();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&release.files("package").0).unwrap();
    for index in 0..files {
        let path = format!("package/{}/{index}", index / 16);
        encoder.write_all(&Tarball::default().header(path, b'0', 0o644, size as u64).0).unwrap();
        for offset in (0..size).step_by(content.len()) {
            encoder.write_all(&content[..content.len().min(size - offset)]).unwrap();
        }
    }
    release.with_archive(encoder.finish().unwrap())
}

pub fn scale() {
    heading(&["Archive", "Usual", "Ten times", "Ratio"]);
    for (name, shapes) in [
        ("One file of 320 MiB", [(1, 320 << 20), (1, 3200 << 20)]),
        ("455 files of 200 KiB", [(455, 200 << 10), (4550, 200 << 10)]),
        ("5,000 files of 1 KiB", [(5000, 1 << 10), (50_000, 1 << 10)]),
    ] {
        let folders = shapes.map(|(files, size)| {
            let folder = tempfile::tempdir().unwrap();
            release(files, size).write_to(folder.path());
            folder
        });
        let medians = alternate(5, &folders, |folder| {
            let sandbox = Sandbox::new();
            sandbox.write(sandbox.user_lock(), std::fs::read(folder.path().join("mainframe.lock")).unwrap());
            let (used, run) =
                usage(sandbox.command("host install codex --yes --json --package-dir").arg(folder.path()));
            run.expect("installed");
            used
        });
        let [[usual, _, usual_megabytes], [large, _, megabytes]] = [medians[0], medians[1]];
        let ratio = large / usual;
        println!(
            "| {name} | {usual:.2} s, {usual_megabytes:.0} MB | {large:.2} s, {megabytes:.0} MB | {ratio:.1}x |"
        );
        at_most(&format!("{name}, ten times over, times as long"), ratio, 12.0);
        at_most(&format!("{name}, ten times over, megabytes"), megabytes, 100.0);
    }
}
