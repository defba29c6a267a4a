//! Several hosts at once, and what verifying a real tree costs.

use crate::measure::{alternate, at_least, at_most, heading, on_path, time_commands, usage};
use crate::peers;
use crate::support::{Release, Sandbox, real};

pub fn all_five(hosts: &[Release]) {
    let (registry, names) = (peers::registry(hosts), real::HOSTS.map(|(host, _)| host).join(" "));
    let sources = [("download", "--download".into()), ("folder", offline())];
    let medians = alternate(5, &sources, |(_, source)| {
        let sandbox = Sandbox::using(&registry);
        let ([seconds, busy, megabytes], _) =
            usage(&sandbox.command(&format!("host install {names} --yes {source}")));
        sandbox.run(&format!("host status {names} --check")).ok();
        [seconds, busy / seconds, megabytes]
    });
    heading(&["Source", "Time", "Cores that mainframe keeps busy", "Peak memory"]);
    for ((name, _), [seconds, cores, megabytes]) in sources.iter().zip(medians) {
        println!("| {name} | {seconds:.2} s | {cores:.2} | {megabytes:.0} MB |");
        at_most(&format!("all five by {name}, megabytes"), megabytes, 100.0);
    }
}

fn offline() -> String {
    format!("--package-dir {}", real::cache("npm").display())
}

pub fn verify(hosts: &[Release]) {
    heading(&["Host", "Offline install", "No-op install", "Rollback", "`status`", "`sha256sum`"]);
    for release in hosts {
        let host = release.host.name();
        let install = format!("host install {host} --yes {}", offline());
        let [fresh] = alternate(7, &[()], |()| {
            let sandbox = Sandbox::new();
            let ([seconds, ..], run) = usage(&sandbox.command(&format!("{install} --json")));
            run.expect("installed");
            [seconds * 1e3]
        })[0];

        let sandbox = Sandbox::new();
        sandbox.run(&install).ok();
        let payload = sandbox.payload(host);
        let sha256sum = || {
            let mut find = sandbox.program(on_path("find"));
            find.arg(&payload).args(["-type", "f", "-exec", "sha256sum", "{}", "+"]);
            find
        };
        // Each rollback starts from a three-file release, and so returns to the real one.
        Release::new(host, "999.0.0").write_to(&sandbox.home.join("small"));
        let rollback = || {
            sandbox.json(&format!("host update {host}@999.0.0 --package-dir small --yes")).expect("updated");
            sandbox.command(&format!("host rollback {host} --yes"))
        };
        let [no_op, rollback, status, sha256sum] = time_commands(
            9,
            [
                (&|| sandbox.command(&install), 0),
                (&rollback, 0),
                (&|| sandbox.command(&format!("host status {host} --check")), 0),
                (&sha256sum, 0),
            ],
        );
        let lead = sha256sum / status;
        println!(
            "| {host} | {fresh:.0} ms | {no_op:.0} ms | {rollback:.0} ms | {status:.0} ms | {sha256sum:.0} ms ({lead:.0}x) |"
        );
        at_least(&format!("status of {host}, times sha256sum"), lead, 4.0);
    }
}
