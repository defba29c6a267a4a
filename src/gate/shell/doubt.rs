//! Which steps may have failed unnoticed. A filter that fails leaves an empty file, so `jq . f > t && mv t f`
//! is an edit and `jq . f > t; mv t f` is not.

use super::{Shell, Status};

/// A bit for each step. Like a status, this does not tell states apart, so it adds none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doubts {
    open: u64,
    /// Those that a successful status would lift.
    watched: u64,
}

impl Doubts {
    /// The status that comes next is that of `step`.
    pub fn raise(&mut self, step: u64) {
        self.open |= step;
        self.watched |= step;
    }

    pub fn spare(self, steps: u64) -> bool {
        self.open & steps == 0
    }

    pub(super) fn watched(self) -> u64 {
        self.watched
    }

    pub fn lift(&mut self, steps: u64) {
        self.open &= !steps;
        self.watched &= !steps;
    }

    /// The status was acted on, or is about to be replaced.
    pub(super) fn settle(&mut self, succeeded: bool) {
        self.lift(if succeeded { self.watched } else { 0 });
        self.watched = 0;
    }

    /// For a state that may be either of two.
    pub(super) fn join(sides: [(Self, Status); 2]) -> Self {
        let (mut open, mut after_success) = (0, 0);
        for (doubts, status) in sides {
            open |= doubts.open;
            after_success |= if status == Status::Failure { 0 } else { doubts.open & !doubts.watched };
        }
        Self { open, watched: open & !after_success }
    }
}

impl Shell {
    /// The current command's bit, which is the same in every state. Bits come round again after 64 commands.
    pub fn step(&mut self) -> u64 {
        let next = self.step_numbers.len();
        1 << (*self.step_numbers.entry(self.current.text.clone()).or_insert(next) % 64)
    }
}
