//! Everything but the race: several hosts at once, verification, and each other command.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::measure::{alternate, heading, median, sample};
use crate::peers;
use crate::support::{Registry, Release, Run, Sandbox, real};

const ROUNDS: usize = 5;
const GENERATIONS: usize = 200;

pub fn all_five(hosts: &[Release]) {
    let (registry, names) = (peers::registry(hosts), real::HOSTS.map(|(host, _)| host).join(" "));
    let sources = ["--download".into(), format!("--package-dir {}", real::cache("npm").display())];
    let medians = alternate(3, &sources, |source| {
        let sandbox = Sandbox::using(&registry);
        sample(&sandbox.command(&format!("host install {names} --yes {source}")))
    });
    heading(&["Source", "Time", "Cores kept busy by mainframe", "Peak memory"]);
    for (name, median) in ["Download", "Folder"].iter().zip(medians) {
        let busy = median.cpu_seconds / median.seconds;
        println!("| {name} | {:.2} s | {busy:.2} | {:.0} MB |", median.seconds, median.peak_megabytes);
    }
}

pub fn verify(hosts: &[Release]) {
    heading(&["Host", "Offline install", "`status`", "No-op install", "`sha256sum`"]);
    for host in hosts.iter().map(|release| release.host.name()) {
        let install = format!("host install {host} --yes --package-dir {}", real::cache("npm").display());
        let fresh = alternate(ROUNDS, &[()], |()| {
            let sandbox = Sandbox::new();
            sample(&sandbox.command(&install))
        });
        let sandbox = Sandbox::new();
        sandbox.run(&install).ok();
        let mut sha256sum = sandbox.program("find");
        sha256sum.arg(sandbox.payload(host)).args(["-type", "f", "-exec", "sha256sum", "{}", "+"]);
        let contenders =
            [sandbox.command(&format!("host status {host} --check")), sandbox.command(&install), sha256sum];
        let times: Vec<f64> =
            alternate(ROUNDS, &contenders, sample).iter().map(|median| median.seconds * 1e3).collect();
        let (fresh, ratio) = (fresh[0].seconds * 1e3, times[2] / times[0]);
        println!(
            "| {host} | {fresh:.0} ms | {:.0} ms | {:.0} ms | {:.0} ms ({ratio:.1}x) |",
            times[0], times[1], times[2]
        );
    }
}

/// With three-file packages, so that what shows is each command's own cost.
pub fn every_command() {
    let registry = Registry::start();
    (0..2).for_each(|minor| drop(registry.release("gemini", &format!("1.{minor}.0"))));
    let [empty, full] = [0, GENERATIONS].map(|generations| time_commands(&registry, generations));
    heading(&["Command", "Empty store", &format!("{GENERATIONS} generations")]);
    for (command, milliseconds) in empty {
        println!("| `{command}` | {milliseconds:.1} ms | {:.1} ms |", full[&command]);
    }
}

fn time_commands(registry: &Registry, generations: usize) -> BTreeMap<String, f64> {
    let mut sandbox = Sandbox::using(registry);
    // Each is pinned by a project of its own, so that every one is a root.
    for number in 0..generations {
        let release = Release::new("gemini", &format!("0.{number}.0"));
        sandbox.cwd = sandbox.project(&number.to_string());
        sandbox.write("mainframe.lock", release.lock());
        sandbox.install_offline(&release).expect("installed");
    }
    sandbox.cwd = sandbox.home.clone();
    let mut times = BTreeMap::<String, Vec<f64>>::new();
    for _ in 0..ROUNDS {
        let mut time = |name: &str, arguments: &str| {
            let start = Instant::now();
            let run: Run = sandbox.json(&format!("{name} {arguments}")).ok();
            times.entry(name.into()).or_default().push(start.elapsed().as_secs_f64() * 1e3);
            run
        };
        time("host pin", "gemini@1.0.0 --yes");
        time("host install", "gemini --download --yes");
        time("host outdated", "gemini");
        time("host update", "gemini@1.1.0 --yes");
        time("host fetch", "gemini --to packages");
        let id = time("host remove", "gemini --yes").json()["quarantine_id"].take();
        time("host restore", &format!("gemini --yes --quarantine-id {}", id.as_str().unwrap()));
        ["host status", "host list", "version"].iter().for_each(|name| drop(time(name, "")));
        time("completions", "bash");
        time("host rollback", "gemini --yes");
        sandbox.json("host remove gemini --yes").expect("removed");
        sandbox.json("host pin gemini@1.1.0 --yes").expect("pinned");
        sandbox.json("host remove gemini --yes").expect("removed");
        time("host prune", "--quarantine --yes").expect("pruned");
        std::fs::remove_dir_all(sandbox.home.join("packages")).unwrap();
    }
    times.into_iter().map(|(name, values)| (name, median(values))).collect()
}
