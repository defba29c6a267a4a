//! Cold installs by download, against the peers.

use std::hint::black_box;
use std::io::Read;

use flate2::bufread::GzDecoder;
use sha2::{Digest, Sha512};

use crate::chart;
use crate::measure::{Usage, alternate, at_least, at_most, heading, milliseconds};
use crate::peers::{self, Installer};
use crate::support::{Registry, Release};

/// In bytes per second.
const SLOW: f64 = 25e6;
const LARGE_BYTES: usize = 50_000_000;

pub fn cold(hosts: &[Release]) {
    let rows = race(&peers::registry(hosts), hosts, 11);
    at_least("cold, claude-code, times bun", lead(&rows[0], 1), 1.25);
    for (peer, target) in [(1, 1.0), (2, 3.0), (3, 6.0)] {
        let mean = rows[..4].iter().map(|row| lead(row, peer)).product::<f64>().powf(0.25);
        at_least(
            &format!("cold, geometric mean of the first four, times {}", Installer::ALL[peer]),
            mean,
            target,
        );
    }
    chart::draw(hosts, &rows);
    floor(&peers::registry(hosts), &hosts[0]);
}

/// No byte is inflated until the last is hashed, and neither step can use a second core. So no
/// install is faster than the two together, from memory and with nothing else to do.
fn floor(registry: &Registry, release: &Release) {
    let [hash, inflation, own, bun] = alternate(11, &[()], |()| {
        let (hash, _) = milliseconds(|| black_box(Sha512::digest(&*release.archive)));
        let (mut plain, mut buffer) = (GzDecoder::new(&release.archive[..]), vec![0; 1 << 20]);
        let (inflation, ()) = milliseconds(|| while plain.read(&mut buffer).unwrap() > 0 {});
        let [own, bun] =
            [Installer::Mainframe, Installer::Bun].map(|it| it.install(registry, release)[0] * 1e3);
        [hash, inflation, own, bun]
    })[0];
    heading(&["Host", "SHA-512 alone", "Inflation alone", "mainframe", "bun", "bun over those two steps"]);
    println!(
        "| {} | {hash:.0} ms | {inflation:.0} ms | {own:.0} ms | {bun:.0} ms | {:.2}x |",
        release.host,
        bun / (hash + inflation)
    );
}

pub fn slow_connections(hosts: &[Release]) {
    let registry = peers::registry(hosts);
    registry.state().connection_rate = Some(SLOW);
    let large: Vec<_> = hosts.iter().filter(|host| host.archive.len() > LARGE_BYTES).cloned().collect();
    let leads = race(&registry, &large, 3).into_iter().flat_map(|row| [1, 2, 3].map(|peer| lead(&row, peer)));
    at_least("slow connections, least lead over a peer", leads.fold(f64::MAX, f64::min), 2.0);
}

pub fn slow_link(hosts: &[Release]) {
    let registry = peers::registry(hosts);
    registry.state().link_rate = Some(SLOW);
    race(&registry, &hosts[..1], 3);
    let times = alternate(3, &[false, true], |&refuses_ranges| {
        registry.state().refuses_ranges = refuses_ranges;
        Installer::Mainframe.install(&registry, &hosts[0])
    });
    heading(&["mainframe, with parallel ranges", "On one connection"]);
    println!("| {:.2} s | {:.2} s |", times[0][0], times[1][0]);
    at_most("slow link, parallel ranges over one connection", times[0][0] / times[1][0], 1.01);
}

/// A peer's time as a multiple of mainframe's.
fn lead(row: &[Usage], peer: usize) -> f64 {
    row[peer][0] / row[0][0]
}

/// Prints and gives a row for each host, with a cell for each installer.
fn race(registry: &Registry, hosts: &[Release], rounds: usize) -> Vec<Vec<Usage>> {
    let names = Installer::ALL.map(|installer| installer.to_string());
    heading(&["Host"].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>());
    let row = |release: &Release| {
        let row = alternate(rounds, &Installer::ALL, |installer| installer.install(registry, release));
        print!("| {} |", release.host);
        for (index, [seconds, _, megabytes]) in row.iter().enumerate() {
            let ratio = if index == 0 { String::new() } else { format!(" ({:.2}x)", lead(&row, index)) };
            print!(" {seconds:.2} s{ratio}, {megabytes:.0} MB |");
        }
        println!();
        row
    };
    hosts.iter().map(row).collect()
}
