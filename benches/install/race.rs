//! Cold installs by download, against the peers.

use crate::measure::{alternate, heading};
use crate::peers::{self, Installer};
use crate::support::{Registry, Release};

/// In bytes per second.
const SLOW: f64 = 25e6;
const LARGE_BYTES: usize = 50_000_000;

pub fn cold(hosts: &[Release]) {
    let ratios = race(&peers::registry(hosts), hosts.iter(), &Installer::ALL, 5);
    let mean = |peer: usize| (ratios[..4].iter().map(|row| row[peer].ln()).sum::<f64>() / 4.0).exp();
    let means: Vec<_> =
        (1..4).map(|peer| format!("{:.2}x {}", mean(peer), Installer::ALL[peer].name())).collect();
    println!("\nGeometric mean over the first four: {}", means.join(", "));
}

/// The limit sets the time here, so one round is enough.
pub fn slow_connections(hosts: &[Release]) {
    let registry = peers::registry(hosts);
    registry.state().connection_rate = Some(SLOW);
    race(&registry, hosts.iter().filter(|host| host.archive.len() > LARGE_BYTES), &Installer::ALL, 1);
}

pub fn slow_link(hosts: &[Release]) {
    let registry = peers::registry(hosts);
    registry.state().link_rate = Some(SLOW);
    race(&registry, hosts.iter().take(1), &Installer::ALL, 1);
}

/// Prints a row for each host, and gives each installer's time as a multiple of mainframe's.
fn race<'a>(
    registry: &Registry,
    hosts: impl Iterator<Item = &'a Release>,
    installers: &[Installer],
    rounds: usize,
) -> Vec<Vec<f64>> {
    let names: Vec<String> = installers.iter().map(|installer| installer.name()).collect();
    heading(&["Host"].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>());
    let row = |release: &Release| {
        let medians = alternate(rounds, installers, |installer| installer.install(registry, release));
        let ratios: Vec<f64> = medians.iter().map(|median| median.seconds / medians[0].seconds).collect();
        print!("| {} |", release.host);
        for (index, (median, ratio)) in medians.iter().zip(&ratios).enumerate() {
            let ratio = if index == 0 { String::new() } else { format!(" ({ratio:.2}x)") };
            print!(" {:.2} s{ratio}, {:.0} MB |", median.seconds, median.peak_megabytes);
        }
        println!();
        ratios
    };
    hosts.map(row).collect()
}
