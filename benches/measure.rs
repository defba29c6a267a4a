//! Timed runs, their medians, and the tables and targets that they go into.

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::Instant;

use crate::support::Run;

static TARGETS: Mutex<Vec<(bool, String)>> = Mutex::new(Vec::new());

/// Seconds on the clock, seconds of processor time, and peak megabytes.
pub type Usage = [f64; 3];

pub fn milliseconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let outcome = work();
    (start.elapsed().as_secs_f64() * 1e3, outcome)
}

/// What earlier runs left unwritten is flushed first, so that no run pays for another.
pub fn usage(command: &Command) -> (Usage, Run) {
    // A child of this process would inherit its peak memory, which holds every archive.
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%U %S %M"]).arg(command.get_program()).args(command.get_args());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().unwrap());
    rustix::fs::sync();
    let (time, run) = milliseconds(|| Run::of(&mut timed));
    let fields: Vec<f64> =
        run.stderr.lines().last().unwrap().split(' ').map(|field| field.parse().unwrap()).collect();
    ([time / 1e3, fields[0] + fields[1], fields[2] * 1024.0 / 1e6], run)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Each contender's medians. They take turns, so that drift in the machine hits all alike.
pub fn alternate<T, const N: usize>(
    rounds: usize,
    contenders: &[T],
    mut run: impl FnMut(&T) -> [f64; N],
) -> Vec<[f64; N]> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for index in (0..contenders.len()).map(|turn| (turn + round) % contenders.len()) {
            samples[index].push(run(&contenders[index]));
        }
    }
    let medians =
        |samples: &Vec<[f64; N]>| std::array::from_fn(|n| median(samples.iter().map(|s| s[n]).collect()));
    samples.iter().map(medians).collect()
}

/// The median milliseconds of each command, which must exit with its status.
pub fn time_commands<const N: usize>(rounds: usize, commands: [(&dyn Fn() -> Command, i32); N]) -> [f64; N] {
    let medians = alternate(rounds, &commands, |(make, status)| {
        let mut command = make();
        let (time, run) = milliseconds(|| Run::of(&mut command));
        assert_eq!(run.code, Some(*status), "{command:?}: {run:#?}");
        [time]
    });
    std::array::from_fn(|n| medians[n][0])
}

/// Given a bare name and a PATH of its own, `Command` forks, and that would add this process's size
/// to the time. A sandbox's folders come first.
pub fn on_path(name: &str) -> PathBuf {
    let path = format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap());
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file()).unwrap()
}

/// The head of a Markdown table.
pub fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

pub fn at_least(what: &str, measured: f64, target: f64) {
    TARGETS
        .lock()
        .unwrap()
        .push((measured >= target, format!("{what}: {measured:.2}, for at least {target}")));
}

pub fn at_most(what: &str, measured: f64, target: f64) {
    TARGETS
        .lock()
        .unwrap()
        .push((measured <= target, format!("{what}: {measured:.2}, for at most {target}")));
}

pub fn report_targets() -> ExitCode {
    let targets = TARGETS.lock().unwrap();
    println!("\n## targets\n");
    targets
        .iter()
        .for_each(|(is_met, line)| println!("- {} {line}", if *is_met { "met   " } else { "MISSED" }));
    if targets.iter().all(|(is_met, _)| *is_met) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
