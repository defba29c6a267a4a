//! One possible state of a shell.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Doubts, Lineage, Saved};
use crate::gate::value::UNKNOWN;

/// Past this many possible states, they are merged into one that knows less.
const MOST_STATES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
    Unknown,
}

impl Status {
    pub fn of(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }

    pub fn or_else(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }

    pub fn negated(self) -> Self {
        if self == Self::Unknown { self } else { Self::of(self == Self::Failure) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Continue,
    Break,
    Return,
    Exit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Machine {
    Local,
    /// Another host or a running container. Its paths say nothing about this disk.
    Remote,
    /// A new container: only what is mounted into it outlives it.
    Throwaway(Rc<[Mount]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    pub inside: String,
    /// `None` for a named volume, or a folder of a remote machine.
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// A plain variable has one item, and one that was unset has none.
    pub items: Rc<[String]>,
    pub exported: bool,
}

/// Standard input, and how much of it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub text: Rc<str>,
    pub read: usize,
    lineage: Rc<Lineage>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub cwd: Rc<str>,
    pub machine: Machine,
    /// `$0` and the positional parameters.
    pub arguments: Rc<[String]>,
    pub saved: Rc<Saved>,
    pub doubts: Doubts,
    pub(super) variables: Rc<BTreeMap<String, Variable>>,
    pub(super) input: Option<Input>,
    pub(super) folder_stack: Vec<Rc<str>>,
    pub(super) traps: Vec<Rc<str>>,
    pub(super) exits_on_error: bool,
    pub(super) exits_on_unset: bool,
    pub(super) fails_with_pipe: bool,
    pub(super) globs_hidden: bool,
    pub(super) flow: Flow,
    pub(super) status: Status,
}

impl Scope {
    pub fn new(cwd: &str, machine: Machine) -> Self {
        Self {
            cwd: cwd.into(),
            machine,
            arguments: Rc::new(["bash".into()]),
            saved: Rc::default(),
            doubts: Doubts::default(),
            variables: Rc::default(),
            input: None,
            folder_stack: Vec::new(),
            traps: Vec::new(),
            exits_on_error: false,
            exits_on_unset: false,
            fails_with_pipe: false,
            globs_hidden: false,
            flow: Flow::Next,
            status: Status::Success,
        }
    }

    /// The start of another program: it sees only exported variables.
    pub fn child(&self) -> Self {
        let exported = self.variables.iter().filter(|(_, variable)| variable.exported);
        let variables = Rc::new(exported.map(|(name, variable)| (name.clone(), variable.clone())).collect());
        Self { variables, saved: self.saved.clone(), ..self.elsewhere(&self.cwd, self.machine.clone()) }
    }

    /// The start of a program on another machine, which shares only standard input.
    pub fn elsewhere(&self, cwd: &str, machine: Machine) -> Self {
        Self { input: self.input.clone(), doubts: self.doubts, ..Self::new(cwd, machine) }
    }

    pub fn is_local(&self) -> bool {
        self.machine == Machine::Local
    }

    pub fn export(&mut self, name: &str, value: &str) {
        let variable = Variable { items: Rc::new([value.into()]), exported: true };
        Rc::make_mut(&mut self.variables).insert(name.into(), variable);
    }

    /// What is left of standard input. `None` when nothing is connected.
    pub fn stdin(&self) -> Option<&str> {
        self.input.as_ref().map(|input| &input.text[input.read..])
    }

    pub fn set_stdin(&mut self, text: Option<&str>) {
        self.input = text.map(|text| Input { text: text.into(), read: 0, lineage: Rc::default() });
    }

    pub(super) fn feed(&mut self, text: &str, lineage: Lineage) {
        self.input = Some(Input { text: text.into(), read: 0, lineage: lineage.into() });
    }

    pub fn stdin_lineage(&self) -> Lineage {
        self.input.as_ref().map(|input| Lineage::clone(&input.lineage)).unwrap_or_default()
    }

    pub(super) fn with(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// The state in which the status turned out so.
    pub(super) fn decided(mut self, succeeded: bool) -> Self {
        self.doubts.settle(succeeded);
        self.with(Status::of(succeeded))
    }

    pub(super) fn take_outcome(&mut self, other: &Self) {
        self.doubts = Doubts::join([(self.doubts, self.status), (other.doubts, other.status)]);
        self.status = self.status.or_else(other.status);
    }

    /// Forgets whatever `other` does not share.
    fn blur(&mut self, other: &Self) {
        let unknown = || Variable { items: Rc::new([UNKNOWN.into()]), exported: true };
        let names = self.variables.keys().chain(other.variables.keys());
        let differing: Vec<_> =
            names.filter(|&name| self.variables.get(name) != other.variables.get(name)).cloned().collect();
        Rc::make_mut(&mut self.variables).extend(differing.into_iter().map(|name| (name, unknown())));
        if self.cwd != other.cwd {
            self.cwd = UNKNOWN.into();
        }
        if self.arguments != other.arguments {
            self.arguments = Rc::new([UNKNOWN.into(), UNKNOWN.into()]);
        }
        self.saved = Saved::shared(&self.saved, &other.saved);
        let new_traps: Vec<_> =
            other.traps.iter().filter(|trap| !self.traps.contains(trap)).cloned().collect();
        self.traps.extend(new_traps);
        self.take_outcome(other);
    }
}

/// Joins states that differ only in status and doubts, and keeps their number bounded.
pub(super) fn merge(states: Vec<Scope>) -> Vec<Scope> {
    merge_into(states, MOST_STATES)
}

pub(super) fn merge_into(states: Vec<Scope>, most: usize) -> Vec<Scope> {
    if states.len() < 2 {
        return states;
    }
    let mut merged: Vec<Scope> = Vec::new();
    for mut state in states {
        let outcome = (state.status, state.doubts);
        let twin = merged.iter().position(|kept| {
            (state.status, state.doubts) = (kept.status, kept.doubts);
            *kept == state
        });
        (state.status, state.doubts) = outcome;
        let nearest = || {
            let alike = |kept: &Scope| kept.flow == state.flow;
            let same_folder = merged.iter().rposition(|kept| alike(kept) && kept.cwd == state.cwd);
            same_folder.or_else(|| merged.iter().rposition(alike))
        };
        match (twin, (merged.len() >= most).then(nearest).flatten()) {
            (Some(at), _) => merged[at].take_outcome(&state),
            (None, Some(at)) => merged[at].blur(&state),
            (None, None) => merged.push(state),
        }
    }
    merged
}
