//! Follows a command line without running it, and lists its effects.
//!
//! Where the outcome of a step is unknown, both are followed, each with a [`Scope`] of its own. Answers
//! that cost real time (a `find`, a git listing) are skipped at first, and the line is followed again with
//! them only if one turned out to decide a target or a script.

mod braces;
mod builtins;
mod command;
mod condition;
mod doubt;
mod expand;
mod flow;
mod lineage;
mod parameter;
mod saved;
mod scope;
mod targets;
mod view;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

pub use doubt::Doubts;
pub use lineage::{Lineage, Share};
pub use saved::Saved;
pub use scope::{Machine, Mount, Scope, Status};
pub use targets::{REMOTE_HOME, absolute};
pub use view::{Entry, Kind, View};

use super::effect::{Act, Effect, Invocation};
use super::git::Diffable;
use super::limits::{self, Halt, Result};
use super::place::Places;
use super::programs::Tables;
use super::rule::Rule;
use super::syntax::{self, Command};
use super::value;

#[derive(Default)]
struct Output {
    text: String,
    lineage: Lineage,
}

pub struct Shell {
    pub places: Rc<Places>,
    pub view: View,
    pub tables: Tables,
    acts: Vec<Act>,
    current: Rc<Invocation>,
    /// Standard output, while something reads it.
    captured: Option<Output>,
    /// The lineage of the words being expanded, and of each variable that has one.
    expanded: Lineage,
    lineages: HashMap<String, Lineage>,
    /// Backups that one possible state could spare, each with its origin. Another state may still need them.
    spared: BTreeSet<(PathBuf, PathBuf)>,
    path_numbers: HashMap<String, usize>,
    step_numbers: HashMap<String, usize>,
    /// By path number.
    restore_needs: Vec<u64>,
    /// The repository whose list of changes is the last thing that was printed.
    pub listed_changes: Option<PathBuf>,
    /// The files that a diff could hold, for each repository that was asked.
    pub diffable: Vec<(PathBuf, Rc<[Diffable]>)>,
    /// Where git has put back what it has.
    pub discarded: BTreeSet<PathBuf>,
    /// A copy was not looked into, which matters once something is lost.
    pub skipped_copy: bool,
    /// How much of real files has gone through filters.
    streamed: usize,
    /// The words `scripts.NAME=TEXT` that the line has put into a `package.json`.
    pub new_scripts: Vec<String>,
    functions: Rc<HashMap<String, Rc<Command>>>,
    /// The functions and script files being followed, each with the value of `forks` at its start.
    active: Vec<(String, usize)>,
    /// How many pipelines and background jobs enclose the current command.
    forks: usize,
    depth: usize,
    work: usize,
    fresh_names: usize,
    /// Variables that some branch of the line sets.
    assigned: std::collections::HashSet<String>,
    /// A variable that the current command read, and that nothing sets. The agent's shell may have it all
    /// the same: hosts filter a hook's environment.
    pub read_unset: Option<String>,
    /// The current command stands in a script that was on disk before this line.
    pub in_stored_script: bool,
    /// The current command may well fail, and then it has saved nothing.
    pub may_not_save: bool,
    thorough: bool,
    skipped: bool,
    wanted: bool,
}

/// The effects of whatever `start` does with a shell in `cwd`.
pub fn follow(
    places: &Rc<Places>,
    cwd: &str,
    start: impl Fn(&mut Shell, &mut Scope) -> Result<Status>,
) -> Result<Vec<Act>> {
    let mut shell = Shell::new(places, false);
    start(&mut shell, &mut Scope::new(cwd, Machine::Local))?;
    if shell.skipped && shell.wanted {
        shell = Shell { tables: shell.tables, work: shell.work, ..Shell::new(places, true) };
        start(&mut shell, &mut Scope::new(cwd, Machine::Local))?;
    }
    Ok(shell.acts)
}

impl Shell {
    fn new(places: &Rc<Places>, thorough: bool) -> Self {
        Self {
            places: places.clone(),
            view: View::default(),
            tables: Tables::default(),
            acts: Vec::new(),
            current: Rc::default(),
            captured: None,
            expanded: Lineage::default(),
            lineages: HashMap::new(),
            spared: BTreeSet::new(),
            path_numbers: HashMap::new(),
            step_numbers: HashMap::new(),
            restore_needs: Vec::new(),
            listed_changes: None,
            diffable: Vec::new(),
            discarded: BTreeSet::new(),
            skipped_copy: false,
            streamed: 0,
            new_scripts: Vec::new(),
            functions: Rc::default(),
            active: Vec::new(),
            forks: 0,
            depth: 0,
            work: 0,
            fresh_names: 0,
            assigned: Default::default(),
            read_unset: None,
            in_stored_script: false,
            may_not_save: false,
            thorough,
            skipped: false,
            wanted: false,
        }
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work).saturating_add(self.view.take_work());
        if self.work > limits::WORK { Err(Halt::TooLong) } else { Ok(()) }
    }

    /// Whether to do a costly look-up now. If not, its result must be given as unknown.
    pub fn may_look(&mut self) -> bool {
        self.skipped |= !self.thorough;
        self.thorough
    }

    /// Notes that `text` decides a target or is code, so that holes in it are worth filling.
    pub fn depends_on(&mut self, text: &str) {
        self.wanted |= !value::is_known(text);
    }

    pub fn emit(&mut self, effect: Effect) {
        self.acts.push(Act { by: self.current.clone(), effect });
    }

    pub fn hazard(&mut self, rule: Rule, detail: impl Into<String>, instead: Option<&str>) {
        self.emit(Effect::Hazard { rule, detail: detail.into(), instead: instead.map(String::from) });
    }

    pub fn print(&mut self, text: &str) {
        if let Some(captured) = &mut self.captured {
            self.work += text.len();
            if self.work <= limits::WORK {
                captured.text.push_str(text);
            }
        }
    }

    pub fn is_forked(&self) -> bool {
        self.forks > 0
    }

    pub fn is_captured(&self) -> bool {
        self.captured.is_some()
    }

    fn capture<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Output)> {
        let outer = self.captured.replace(Output::default());
        let result = run(self);
        let output = std::mem::replace(&mut self.captured, outer);
        Ok((result?, output.unwrap_or_default()))
    }

    pub fn fresh_name(&mut self) -> String {
        self.fresh_names += 1;
        format!("{}{}", value::FRESH, self.fresh_names)
    }

    /// Attributes the effects of `run` to the command `text`.
    pub fn as_command<T>(&mut self, text: &str, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(limits::COMMAND_COST + text.len())?;
        let parent = Some(self.current.clone()).filter(|parent| !parent.text.is_empty());
        let outer = std::mem::replace(
            &mut self.current,
            Rc::new(Invocation { text: value::spell(text), parent, ..Invocation::default() }),
        );
        let result = run(self);
        self.current = outer;
        result
    }

    pub fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > limits::NESTING {
            return Err(Halt::TooDeep);
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    /// Follows `text` in the current shell, as `eval` does.
    fn evaluate(&mut self, text: &str, scope: Scope) -> Result<Vec<Scope>> {
        self.depends_on(text);
        self.spend(text.len() * 2)?;
        let (script, tokens) = syntax::parse(text, self.depth)?;
        self.spend(tokens * limits::WORD_COST * 2)?;
        self.nested(|shell| shell.run(&script, scope))
    }

    /// Follows `text` in a shell of its own, which starts as `child`.
    pub fn script(&mut self, text: &str, child: Scope, parent: &mut Scope) -> Result<Status> {
        self.apart(parent, |shell| shell.evaluate(text, child))
    }

    /// Follows a script file once: one that starts itself again adds nothing.
    pub fn once(&mut self, name: &str, run: impl FnOnce(&mut Self) -> Result<Status>) -> Result<Status> {
        if self.active.iter().any(|(active, _)| active == name) {
            return Ok(Status::Unknown);
        }
        self.active.push((name.into(), self.forks));
        let result = run(self);
        self.active.pop();
        result
    }
}
