//! One simple command: assignments, redirections, and the choice of function, builtin or program.

use std::rc::Rc;

use super::scope::{Flow, merge};
use super::{Scope, Shell, Status};
use crate::gate::effect::Effect;
use crate::gate::limits::Result;
use crate::gate::programs;
use crate::gate::rule::Rule;
use crate::gate::syntax::{Command, Part, Redirect, RedirectKind, Word};
use crate::gate::value::{FETCHED, UNKNOWN};

const DECLARES: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

/// Splits `NAME=value`, `NAME+=value` or `NAME[i]=value`. The flag says that it adds to the old value.
fn assignment(word: &Word) -> Option<(&str, bool, Word)> {
    let Some(Part::Bare(first)) = word.first() else { return None };
    let name = &first[..first.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?];
    let (at, (before, after)) = word.iter().enumerate().find_map(|(at, part)| match part {
        Part::Bare(text) => Some((at, text.split_once('=')?)),
        _ => None,
    })?;
    let value = [&[Part::Bare(after.into())], &word[at + 1..]].concat();
    (!name.is_empty()).then_some((name, before != name, value))
}

/// The elements of `(a b c)`.
fn array(value: &Word) -> Option<Vec<Word>> {
    if !matches!(value.first(), Some(Part::Bare(text)) if text.starts_with('(')) {
        return None;
    }
    let mut elements = vec![Word::new()];
    for part in value {
        let Part::Bare(text) = part else {
            elements.last_mut()?.push(part.clone());
            continue;
        };
        for (at, piece) in text.split([' ', '\t', '\n', '(', ')']).enumerate() {
            if at > 0 {
                elements.push(Word::new());
            }
            elements.last_mut()?.extend((!piece.is_empty()).then(|| Part::Bare(piece.into())));
        }
    }
    Some(elements)
}

impl Shell {
    pub(super) fn simple(
        &mut self,
        assignments: &[Word],
        words: &[Word],
        redirects: &[Redirect],
        mut scope: Scope,
    ) -> Result<Vec<Scope>> {
        if let Some([Part::Bare(name)]) = words.first().map(Vec::as_slice)
            && DECLARES.contains(&name.as_str())
        {
            self.declare(name, &words[1..], &mut scope)?;
            scope.doubts.settle(false);
            return self.redirected(redirects, scope, |_, scope| Ok(vec![scope.with(Status::Success)]));
        }
        (self.read_unset, self.listed_changes) = (None, None);
        let watched = scope.doubts.watched();
        let (mut argv, lineage) = self.tracing(|shell| shell.fields(words, &mut scope))?;
        // `$(<file)`
        if let ([], [], [Redirect { kind: RedirectKind::Read, .. }]) = (assignments, words, redirects) {
            argv.extend(self.is_captured().then(|| "cat".into()));
        }
        let read_unset = self.read_unset.take();
        let outer = scope.variables.clone();
        scope.status = Status::Success;
        let mut names = Vec::new();
        for word in assignments {
            names.extend(self.assign(word, !argv.is_empty(), &mut scope)?);
        }
        if scope.flow == Flow::Exit {
            return Ok(vec![scope]);
        }
        let mut states = self.redirected(redirects, scope, |shell, mut scope| {
            shell.read_unset = read_unset;
            if argv.first().is_some_and(|name| name == "echo" || name == "printf") {
                shell.print_from(lineage);
                // Printing `$?` is not acting on it.
                scope.doubts.raise(watched);
            }
            shell.dispatch(&argv, scope)
        })?;
        // An assignment in front of a command lasts for that command only.
        for name in names.into_iter().filter(|_| !argv.is_empty()) {
            for state in &mut states {
                let variables = Rc::make_mut(&mut state.variables);
                match outer.get(name) {
                    Some(old) => variables.insert(name.into(), old.clone()),
                    None => variables.remove(name),
                };
            }
        }
        Ok(states)
    }

    fn assign<'w>(&mut self, word: &'w Word, export: bool, scope: &mut Scope) -> Result<Option<&'w str>> {
        let Some((name, adds, value)) = assignment(word) else { return Ok(None) };
        self.text(&word[..word.len() - value.len()].to_vec(), scope)?;
        let mut items = if adds {
            self.variable(name, scope).map(|old| old.to_vec()).unwrap_or_default()
        } else {
            vec![]
        };
        self.spend(items.iter().map(|item| item.len() + 32).sum())?;
        let mut lineage = self.lineages.get(name).filter(|_| adds).cloned().unwrap_or_default();
        if let Some(elements) = array(&value) {
            items.extend(self.fields(&elements, scope)?);
        } else {
            let (text, more) = self.tracing(|shell| shell.text(&value, scope))?;
            lineage.add(more);
            let indexed = matches!(&word[0], Part::Bare(first) if first[name.len()..].starts_with('['));
            match items.first_mut().filter(|_| !indexed) {
                Some(first) => first.push_str(&text),
                None => items.push(text),
            }
        }
        self.set(name, items, scope);
        self.lineages.insert(name.into(), lineage);
        if export {
            self.mark_exported(name, scope);
        }
        Ok(Some(name))
    }

    fn declare(&mut self, builtin: &str, words: &[Word], scope: &mut Scope) -> Result<()> {
        let mut export = builtin == "export";
        for word in words {
            if self.assign(word, export, scope)?.is_some() {
                continue;
            }
            for field in self.fields(std::slice::from_ref(word), scope)? {
                let (name, value) = field.split_once('=').map_or((&*field, None), |(n, v)| (n, Some(v)));
                export |= name.starts_with('-') && name.contains('x');
                if let Some(value) = value {
                    self.set(name, vec![value.into()], scope);
                }
                if export {
                    self.mark_exported(name, scope);
                }
            }
        }
        Ok(())
    }

    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        mut scope: Scope,
        run: impl FnOnce(&mut Self, Scope) -> Result<Vec<Scope>>,
    ) -> Result<Vec<Scope>> {
        let (outer_input, mut reads) = (scope.input.clone(), false);
        // Whether standard output leaves its reader, and the file that it goes to, if any.
        let mut sink = None;
        for Redirect { descriptor, kind, target } in redirects {
            let (target, lineage) = self.tracing(|shell| match kind {
                RedirectKind::Text => Ok(shell.text(target, &mut scope)? + "\n"),
                _ => Ok(shell.fields(std::slice::from_ref(target), &mut scope)?.join(" ")),
            })?;
            let is_descriptor = target.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            match kind {
                RedirectKind::Text | RedirectKind::Read if descriptor.unwrap_or(0) != 0 => {}
                RedirectKind::Text => {
                    scope.feed(&target, lineage);
                    reads = true;
                }
                RedirectKind::Read => {
                    let (text, lineage) = (self.content(&target, &scope), self.lineage_of(&target, &scope));
                    scope.feed(&text, lineage);
                    reads = true;
                }
                RedirectKind::Duplicate if is_descriptor => {
                    if descriptor.unwrap_or(1) == 1 && target != "1" {
                        sink = Some(None);
                    }
                }
                _ => {
                    let appends = *kind == RedirectKind::Append;
                    let command = format!("{} {target}", if appends { ">>" } else { ">" });
                    let writing = self.as_command(&command, |shell| shell.open(&target, appends, &scope))?;
                    if descriptor.unwrap_or(1) == 1 {
                        sink = Some(Some(writing));
                    }
                }
            }
        }
        let mut states = match sink {
            None => run(self, scope)?,
            Some(writing) => {
                let (mut states, output) = self.capture(|shell| run(shell, scope))?;
                if let Some(writing) = writing {
                    self.close(writing, &output.text, &output.lineage, &mut states)?;
                }
                states
            }
        };
        if reads {
            states.iter_mut().for_each(|state| state.input = outer_input.clone());
        }
        Ok(merge(states))
    }

    fn dispatch(&mut self, argv: &[String], mut scope: Scope) -> Result<Vec<Scope>> {
        let Some(name) = argv.first() else { return Ok(vec![scope]) };
        scope.doubts.settle(false);
        if let Some(body) = self.functions.get(name).cloned() {
            return self.call(&body, argv, scope);
        }
        if let Some(states) = self.builtin(argv, &mut scope)? {
            return Ok(states);
        }
        let saved = scope.saved.clone();
        let status = self.program(argv, &mut scope)?;
        if std::mem::take(&mut self.may_not_save) {
            return Ok(vec![
                Scope { saved, ..scope.clone() }.with(Status::Failure),
                scope.with(Status::Success),
            ]);
        }
        Ok(vec![scope.with(status)])
    }

    /// Follows an argument vector as `exec` would start it: no function or builtin is looked up.
    pub fn program(&mut self, argv: &[String], scope: &mut Scope) -> Result<Status> {
        let Some(name) = argv.first() else { return Ok(Status::Success) };
        self.depends_on(name);
        self.as_command(&argv.join(" "), |shell| {
            shell.emit(Effect::Run);
            shell.current.has_input.set(scope.stdin().is_some());
            if name.starts_with(FETCHED) {
                shell.hazard(Rule::FetchedCode, "", Some(programs::READ_FIRST));
            }
            if shell.current.chain().nth(4 * crate::gate::limits::NESTING).is_some() {
                return Err(crate::gate::limits::Halt::TooDeep);
            }
            programs::run(shell, scope, argv)
        })
    }

    fn call(&mut self, body: &Command, argv: &[String], mut scope: Scope) -> Result<Vec<Scope>> {
        let calls: Vec<usize> =
            self.active.iter().filter(|(name, _)| *name == argv[0]).map(|call| call.1).collect();
        if calls.len() >= 2 {
            // Recursion is followed once. Through a pipe or in the background, with no arguments to
            // count down, it multiplies.
            if calls[1] < self.forks && argv.len() == 1 {
                self.as_command(&argv[0], |shell| {
                    shell.hazard(Rule::ForkBomb, "", Some("ulimit -u"));
                    Ok(())
                })?;
            }
            self.print(UNKNOWN);
            return Ok(vec![scope.with(Status::Unknown)]);
        }
        let outer = scope.clone();
        scope.arguments = outer.arguments.iter().take(1).chain(&argv[1..]).cloned().collect();
        self.active.push((argv[0].clone(), self.forks));
        let states = self.nested(|shell| shell.run(body, scope));
        self.active.pop();
        let mut locals = Vec::new();
        local_names(body, &mut locals);
        self.spend(locals.len() * 64)?;
        let leave = |mut state: Scope| {
            for name in &locals {
                let variables = Rc::make_mut(&mut state.variables);
                match outer.variables.get(*name) {
                    Some(old) => variables.insert(name.to_string(), old.clone()),
                    None => variables.remove(*name),
                };
            }
            let flow = if state.flow == Flow::Exit { Flow::Exit } else { Flow::Next };
            Scope { arguments: outer.arguments.clone(), flow, ..state }
        };
        Ok(merge(states?.into_iter().map(leave).collect()))
    }
}

/// The variables that a function declares `local` at its top level.
fn local_names<'a>(body: &'a Command, names: &mut Vec<&'a str>) {
    match body {
        Command::Sequence(commands) => commands.iter().for_each(|command| local_names(command, names)),
        Command::Simple { words, .. } => {
            let mut heads = words.iter().map(|word| match word.first() {
                Some(Part::Bare(text)) => text.split('=').next().unwrap_or(""),
                _ => "",
            });
            if heads.next() == Some("local") {
                names.extend(heads);
            }
        }
        _ => {}
    }
}
