//! Lists, pipelines, conditions and loops. Each takes one state and returns every state that may follow.

use std::rc::Rc;

use super::scope::{Flow, merge, merge_into};
use super::{Saved, Scope, Shell, Status};
use crate::gate::limits::{Result, WORD_COST, WORK};
use crate::gate::syntax::{Command, Word};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::wildcard;

/// A longer loop is followed item by item only if its items matter.
const SHORT_LOOP: usize = 64;

/// The states in which the status may be `wanted`, and the others.
fn split(states: Vec<Scope>, wanted: bool) -> (Vec<Scope>, Vec<Scope>) {
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    for state in states {
        if state.flow != Flow::Next {
            left.push(state);
        } else if state.status == Status::of(!wanted) {
            left.push(state.decided(!wanted));
        } else {
            if state.status == Status::Unknown {
                left.push(state.clone().decided(!wanted));
            }
            taken.push(state.decided(wanted));
        }
    }
    (taken, left)
}

/// After one turn of a loop: the states that go round again. The others join `done`.
fn next_turn(states: Vec<Scope>, done: &mut Vec<Scope>) -> Vec<Scope> {
    let mut again = Vec::new();
    for state in states {
        match state.flow {
            Flow::Next | Flow::Continue => again.push(Scope { flow: Flow::Next, ..state }),
            Flow::Break => done.push(Scope { flow: Flow::Next, ..state }),
            Flow::Return | Flow::Exit => done.push(state),
        }
    }
    *done = merge(std::mem::take(done));
    merge(again)
}

impl Shell {
    pub(super) fn run(&mut self, command: &Command, mut scope: Scope) -> Result<Vec<Scope>> {
        self.spend(
            WORD_COST
                + (scope.variables.len() + scope.arguments.len()) * 40
                + scope.traps.len()
                + scope.folder_stack.len(),
        )?;
        let status = match command {
            Command::Simple { assignments, words, redirects } => {
                return self.simple(assignments, words, redirects, scope);
            }
            Command::Sequence(commands) => return self.sequence(commands, scope),
            Command::Chain(first, rest) => {
                let mut states = self.run(first, scope)?;
                for (on_success, next) in rest {
                    let (taken, left) = split(states, *on_success);
                    states = merge([self.run_each(next, taken)?, left].concat());
                }
                return Ok(states);
            }
            Command::Not(inner) => {
                let negate = |state: Scope| Scope { status: state.status.negated(), ..state };
                let (worked, failed) = split(self.run(inner, scope)?, true);
                return Ok(failed.into_iter().chain(worked).map(negate).collect());
            }
            Command::Redirected(inner, redirects) => {
                return self.redirected(redirects, scope, |shell, scope| shell.run(inner, scope));
            }
            Command::If { condition, then, otherwise } => {
                let (taken, left) = split(self.run(condition, scope)?, true);
                return Ok(merge([self.run_each(then, taken)?, self.run_each(otherwise, left)?].concat()));
            }
            Command::While { condition, until, body } => return self.repeat(condition, *until, body, scope),
            Command::For { name, words, body } => return self.for_each(name, words.as_deref(), body, scope),
            Command::Case { word, arms } => return self.case(word, arms, scope),
            Command::Subshell(inner) => self.subshell(inner, &mut scope)?,
            Command::Pipeline(stages) => self.forked(|shell| shell.pipeline(stages, &mut scope))?,
            Command::Background(inner) => {
                let mut job = scope.clone();
                self.forked(|shell| shell.subshell(inner, &mut job))?;
                scope.doubts = job.doubts;
                scope.doubts.settle(false);
                Status::Success
            }
            Command::Function { name, body } => {
                self.spend(self.functions.len() * 16)?;
                Rc::make_mut(&mut self.functions).insert(name.clone(), body.clone());
                Status::Success
            }
            Command::Test(words) => return self.double_bracket(words, scope),
            Command::Arithmetic(expression) => {
                self.text(expression, &mut scope)?;
                Status::Unknown
            }
        };
        Ok(vec![scope.with(status)])
    }

    fn run_each(&mut self, command: &Command, states: Vec<Scope>) -> Result<Vec<Scope>> {
        let mut next = Vec::new();
        for state in states {
            if state.flow == Flow::Next {
                next.extend(self.run(command, state)?);
            } else {
                next.push(state);
            }
        }
        // A long script is followed with less care for its branches, so that it fits the bound.
        Ok(if self.work > WORK / 8 { merge_into(next, 1) } else { merge(next) })
    }

    fn sequence(&mut self, commands: &[Command], scope: Scope) -> Result<Vec<Scope>> {
        let mut states = vec![scope.with(Status::Success)];
        for command in commands {
            states = self.run_each(command, states)?;
            // Under `set -e`, a `cd` that fails ends the script. A sure failure is followed anyway,
            // since the option does not hold inside conditions.
            let ends = |state: &Scope| state.exits_on_error && state.status == Status::Failure;
            if matches!(command, Command::Simple { .. }) && !states.iter().all(ends) {
                states.retain(|state| !ends(state));
            }
            if !matches!(command, Command::Chain(..) | Command::Sequence(_) | Command::Not(_)) {
                let checked = states.iter_mut().filter(|state| state.exits_on_error);
                checked.for_each(|state| state.doubts.settle(true));
            }
        }
        Ok(states)
    }

    fn forked<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.forks += 1;
        let result = run(self);
        self.forks -= 1;
        result
    }

    pub(super) fn subshell(&mut self, command: &Command, scope: &mut Scope) -> Result<Status> {
        let child = Scope { traps: Vec::new(), ..scope.clone() };
        self.apart(scope, |shell| shell.run(command, child))
    }

    /// Follows a shell of its own to the end of its traps, and hands back what outlives it.
    pub(super) fn apart(
        &mut self,
        parent: &mut Scope,
        run: impl FnOnce(&mut Self) -> Result<Vec<Scope>>,
    ) -> Result<Status> {
        let functions = self.functions.clone();
        let ends = run(self)?;
        for end in &ends {
            for trap in &end.traps {
                self.evaluate(trap, Scope { traps: Vec::new(), flow: Flow::Next, ..end.clone() })?;
            }
        }
        self.functions = functions;
        let mut ends = ends.into_iter();
        let Some(mut end) = ends.next() else { return Ok(Status::Unknown) };
        for other in ends {
            end.saved = Saved::shared(&end.saved, &other.saved);
            end.take_outcome(&other);
        }
        parent.doubts = end.doubts;
        if end.machine == parent.machine {
            parent.saved = end.saved;
        }
        Ok(end.status)
    }

    fn pipeline(&mut self, stages: &[Command], scope: &mut Scope) -> Result<Status> {
        let Some((last, earlier)) = stages.split_last() else { return Ok(Status::Success) };
        let (mut piped, mut watched) = (scope.clone(), 0);
        for stage in earlier {
            let (_, output) = self.capture(|shell| shell.subshell(stage, &mut piped))?;
            piped.feed(&output.text, output.lineage);
            watched |= piped.doubts.watched();
        }
        let status = self.subshell(last, &mut piped)?;
        (scope.saved, scope.doubts) = (piped.saved, piped.doubts);
        scope.doubts.raise(if scope.fails_with_pipe { watched } else { 0 });
        // With `pipefail`, any stage can fail the whole.
        Ok(if earlier.is_empty() { status } else { Status::Unknown })
    }

    fn repeat(
        &mut self,
        condition: &Command,
        until: bool,
        body: &Command,
        scope: Scope,
    ) -> Result<Vec<Scope>> {
        let (mut states, mut done) = (vec![scope], Vec::new());
        let mut guesses = 0;
        for turn in 0.. {
            let before = states.clone();
            let (mut taken, left) = split(self.run_each(condition, states)?, !until);
            guesses += usize::from(!left.is_empty());
            done.extend(left);
            let reads_on = |state: &Scope| state.stdin().is_some_and(|rest| !rest.is_empty());
            if turn == SHORT_LOOP && taken.iter().any(reads_on) && !self.may_look() {
                taken.iter_mut().for_each(|state| state.set_stdin(Some(UNKNOWN)));
            }
            states = next_turn(self.run_each(body, taken)?, &mut done);
            // Two turns show what one turn's changes do to the next.
            let long_enough = (guesses >= 2 || turn >= SHORT_LOOP) && !states.iter().any(reads_on);
            if states.is_empty() || states == before || long_enough {
                break;
            }
        }
        done.extend(states);
        Ok(merge(done.into_iter().map(|state| state.with(Status::Unknown)).collect()))
    }

    fn for_each(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &Command,
        mut scope: Scope,
    ) -> Result<Vec<Scope>> {
        let mut items = match words {
            Some(words) => self.fields(words, &mut scope)?,
            None => scope.arguments.iter().skip(1).cloned().collect(),
        };
        if items.len() > SHORT_LOOP && !self.may_look() {
            items = vec![UNKNOWN.into()];
        }
        let (mut states, mut done) = (vec![scope], Vec::new());
        for item in items {
            states.iter_mut().for_each(|state| self.set(name, vec![item.clone()], state));
            states = next_turn(self.run_each(body, states)?, &mut done);
        }
        Ok(merge([done, states].concat()))
    }

    fn case(&mut self, word: &Word, arms: &[(Vec<Word>, Command)], mut scope: Scope) -> Result<Vec<Scope>> {
        self.read_unset = None;
        let subject = self.text(word, &mut scope)?;
        let sure = value::is_known(&subject) && self.read_unset.is_none();
        let mut states = Vec::new();
        for (patterns, body) in arms {
            let mut hit = Status::Failure;
            for pattern in patterns {
                let pattern = self.pattern(pattern, &mut scope)?;
                self.spend(pattern.len() * subject.len())?;
                let readable = value::is_known(&pattern) && !pattern.contains('(');
                if pattern == "*" || sure && wildcard::matches(&pattern, &subject) {
                    hit = Status::Success;
                } else if hit == Status::Failure && !(sure && readable) {
                    hit = Status::Unknown;
                }
            }
            if hit != Status::Failure {
                states.extend(self.run(body, scope.clone())?);
            }
            if hit == Status::Success {
                return Ok(merge(states));
            }
        }
        states.push(scope);
        Ok(merge(states))
    }
}
