//! One timed run, and the median of several.

use std::process::Command;
use std::time::Instant;

use crate::support::Run;

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// What earlier runs left unwritten is flushed first, so that no run pays for another.
pub fn sample(command: &Command) -> Sample {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%U %S %M"]).arg(command.get_program()).args(command.get_args());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().unwrap());
    rustix::fs::sync();
    let start = Instant::now();
    let run = Run::of(&mut timed).ok();
    let seconds = start.elapsed().as_secs_f64();
    let usage: Vec<f64> =
        run.stderr.lines().last().unwrap().split(' ').map(|field| field.parse().unwrap()).collect();
    Sample { seconds, cpu_seconds: usage[0] + usage[1], peak_megabytes: usage[2] * 1024.0 / 1e6 }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn median_sample(samples: &[Sample]) -> Sample {
    let of = |field: fn(&Sample) -> f64| median(samples.iter().map(field).collect());
    Sample {
        seconds: of(|s| s.seconds),
        cpu_seconds: of(|s| s.cpu_seconds),
        peak_megabytes: of(|s| s.peak_megabytes),
    }
}

/// The median for each contender. They take turns, so that drift in the machine hits all alike.
pub fn alternate<T>(rounds: usize, contenders: &[T], mut run: impl FnMut(&T) -> Sample) -> Vec<Sample> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for index in (0..contenders.len()).map(|turn| (turn + round) % contenders.len()) {
            samples[index].push(run(&contenders[index]));
        }
    }
    samples.iter().map(|samples| median_sample(samples)).collect()
}

/// The head of a Markdown table.
pub fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
