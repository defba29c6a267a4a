//! Applies one kind of fault to every step of every scenario.

mod errors;
mod full;
mod kills;
pub mod power;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Instant;

use crate::oracle::Verdict;
use crate::scenarios::Scenario;

/// How many failures of one scenario are shown.
const SHOWN: usize = 5;

#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<&'static str, usize>,
    pub failures: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: &'static str, more: usize) {
        *self.counts.entry(what).or_default() += more;
    }

    /// Counts one fault, and keeps what it broke.
    fn record<T>(&mut self, what: &'static str, place: impl Display, verdict: Verdict<T>) -> Option<T> {
        self.count(what, 1);
        verdict.map_err(|broken| self.failures.push(format!("{what}, at {place}:\n      {broken}"))).ok()
    }
}

/// Runs the scenarios side by side, prints their counts, and fails if any promise was broken.
fn sweep(title: &str, scenarios: Vec<&'static Scenario>, one: impl Fn(&'static Scenario) -> Tally + Sync) {
    let timed = |scenario: &'static Scenario| {
        let start = Instant::now();
        // A thread of its own, because a mount namespace and traced children belong to a thread.
        let tally = std::thread::scope(|scope| scope.spawn(|| one(scenario)).join());
        (
            scenario.name,
            tally.unwrap_or_else(|_| panic!("{title}: {} panicked", scenario.name)),
            start.elapsed(),
        )
    };
    let (mut lines, mut failures) = (vec![format!("{title}:")], Vec::new());
    // Twice the cores, because a traced process and its supervisor often both wait.
    for (name, tally, time) in mainframe::parallel::map(scenarios, 2 * mainframe::parallel::cores(), timed) {
        let counts: Vec<_> = tally.counts.iter().map(|(what, count)| format!("{count} {what}")).collect();
        lines.push(format!("  {name}: {} ({:.1} s)", counts.join(", "), time.as_secs_f64()));
        if !tally.failures.is_empty() {
            failures.push(format!("  {name}: {} failures", tally.failures.len()));
            failures.extend(tally.failures.iter().take(SHOWN).map(|failure| format!("    {failure}")));
        }
    }
    println!("{}", lines.join("\n"));
    assert!(failures.is_empty(), "{title}:\n{}", failures.join("\n"));
}
