//! Many processes at once, killed at random steps. `FAULT_SEED` repeats each worker's choices,
//! though not the order in which the workers get their turns.

mod memory;
mod store;

use fastrand::Rng;

use crate::support::Sandbox;
use crate::tracer::{Order, Trace, trace};

fn seeded(title: &str) -> Rng {
    let seed = std::env::var("FAULT_SEED").map_or_else(|_| fastrand::u64(..), |seed| seed.parse().unwrap());
    println!("{title}: FAULT_SEED={seed}");
    Rng::with_seed(seed)
}

/// Every other run is killed at one of its first `steps` steps, if it has so many.
fn run_at_risk(sandbox: &Sandbox, line: &str, random: &mut Rng, steps: usize) -> Trace {
    let (mut count, fatal) = (0.., random.bool().then(|| random.usize(..steps)));
    let decide = |_: &_| if count.next() == fatal { Order::Kill } else { Order::Proceed };
    trace(sandbox.command(&format!("{line} --json")), &sandbox.home, decide)
}
