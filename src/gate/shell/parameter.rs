//! Variables, and the `${...}` operators.

use std::rc::Rc;

use super::expand::Piece;
use super::scope::{Flow, Variable};
use super::{REMOTE_HOME, Scope, Shell};
use crate::gate::limits::Result;
use crate::gate::syntax::{Parameter, Part};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::wildcard;

impl Shell {
    pub(super) fn set(&mut self, name: &str, items: Vec<String>, scope: &mut Scope) {
        let inherited = || scope.is_local() && self.places.variable(name).is_some();
        let exported = scope.variables.get(name).map_or_else(inherited, |old| old.exported);
        Rc::make_mut(&mut scope.variables).insert(name.into(), Variable { items: items.into(), exported });
        self.assigned.insert(name.into());
        self.lineages.remove(name);
    }

    pub(super) fn mark_exported(&mut self, name: &str, scope: &mut Scope) {
        if let Some(variable) = Rc::make_mut(&mut scope.variables).get_mut(name) {
            variable.exported = true;
        }
    }

    /// Arithmetic may have changed any variable that it names.
    pub(super) fn forget_named(&mut self, expression: &str, scope: &mut Scope) {
        let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in names.filter(|name| name.starts_with(|c: char| !c.is_ascii_digit())).take(16) {
            self.set(name, vec![UNKNOWN.into()], scope);
        }
    }

    pub fn scalar(&mut self, name: &str, scope: &Scope) -> Option<String> {
        self.variable(name, scope)?.first().cloned()
    }

    pub(super) fn variable(&mut self, name: &str, scope: &Scope) -> Option<Rc<[String]>> {
        if let Some(variable) = scope.variables.get(name) {
            return Some(variable.items.clone()).filter(|items| !items.is_empty());
        }
        let text = match name {
            "@" | "*" => return Some(scope.arguments.iter().skip(1).cloned().collect()),
            "#" => scope.arguments.len().saturating_sub(1).to_string(),
            "PWD" => scope.cwd.to_string(),
            "BASH_SOURCE" => scope.arguments.first()?.clone(),
            "$" | "!" | "BASHPID" | "EPOCHSECONDS" => value::FRESH.into(),
            "?" | "-" | "_" | "RANDOM" | "PPID" | "UID" | "EUID" | "SECONDS" | "LINENO" | "OSTYPE"
            | "PIPESTATUS" | "BASH_REMATCH" | "BASH_VERSION" | "HOSTNAME" | "OPTIND" => UNKNOWN.into(),
            "IFS" => return None,
            _ => match name.parse::<usize>() {
                Ok(position) => scope.arguments.get(position)?.clone(),
                Err(_) if scope.is_local() => self.places.variable(name)?,
                Err(_) if name == "HOME" => REMOTE_HOME.into(),
                Err(_) if name == "TMPDIR" => "/tmp".into(),
                Err(_) => UNKNOWN.into(),
            },
        };
        Some(Rc::new([text]))
    }

    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        quoted: bool,
        scope: &mut Scope,
    ) -> Result<Vec<Piece>> {
        let Parameter { prefix, name, index, operator, operand } = parameter;
        let index = index.as_ref().map(|index| self.text(index, scope)).transpose()?;
        if let Some(lineage) = self.lineages.get(name).cloned() {
            self.spend(lineage.cost())?;
            self.expanded.add(lineage);
        }
        // A line that reads a status is taken to act on it.
        if name == "?" {
            scope.doubts.settle(true);
        }
        let mut found = self.variable(name, scope);
        if *prefix == Some('!') {
            let named = found.as_ref().and_then(|items| items.first()).filter(|_| index.is_none()).cloned();
            found = named
                .and_then(|name| self.variable(&name, scope))
                .or_else(|| Some(Rc::new([UNKNOWN.into()])));
        }
        let all = found.as_deref().unwrap_or_default();
        let is_list = matches!(index.as_deref().unwrap_or(name), "@" | "*");
        let mut items: Vec<String> = match index.as_deref().map(str::parse::<usize>) {
            _ if is_list => all.to_vec(),
            None => all.iter().take(1).cloned().collect(),
            Some(Ok(at)) if all.iter().all(|item| value::is_known(item)) => {
                all.get(at).cloned().into_iter().collect()
            }
            Some(_) => vec![UNKNOWN.into()],
        };
        self.spend(all.iter().map(|item| item.len() + 8).sum())?;
        let is_unset = items.is_empty() || operator.starts_with(':') && items.iter().all(String::is_empty);
        if items.is_empty() && !is_list && !self.assigned.contains(name) && name.parse::<usize>().is_err() {
            self.read_unset = Some(name.clone());
        }
        match (*operator, is_unset) {
            (":-" | "-", true) | (":+" | "+", false) => {
                let loosen = |piece| if let Piece::Bare(text) = piece { Piece::Loose(text) } else { piece };
                let mut pieces: Vec<_> =
                    self.pieces(operand, quoted, scope)?.into_iter().map(loosen).collect();
                pieces.extend(quoted.then(|| Piece::Quoted(String::new())));
                return Ok(pieces);
            }
            (":=" | "=", true) => {
                items = vec![self.text(operand, scope)?];
                self.set(name, items.clone(), scope);
            }
            // If the line goes on at all, the variable was set somewhere out of sight.
            (":?" | "?", true) if self.read_unset.as_ref() == Some(name) => {
                items = vec![value::FRESH.into()];
                self.set(name, items.clone(), scope);
            }
            (":?" | "?", true) => scope.flow = Flow::Exit,
            (":+" | "+", true) => items.clear(),
            // The operand is not used, unless an unknown value turns out to be empty.
            (":-" | "-" | ":=" | "=" | ":?" | "?", false)
                if items.iter().all(|item| value::is_known(item)) => {}
            (":-" | "-" | ":=" | "=" | ":?" | "?", false) => drop(self.text(operand, scope)?),
            ("", true)
                if scope.exits_on_unset && items.is_empty() && !is_list && self.assigned.contains(name) =>
            {
                scope.flow = Flow::Exit;
            }
            ("", _) if operand.is_empty() => {}
            (":", _) if is_list => {
                let from = self.text(operand, scope)?.trim().parse::<usize>().unwrap_or(0);
                items.drain(..from.saturating_sub(usize::from(index.is_none())).min(items.len()));
            }
            _ => items = self.rewrite(items, operator, operand, scope)?,
        }
        if *prefix == Some('#') {
            let length = if is_list { items.len() } else { items.concat().chars().count() };
            items = vec![if value::is_known(&items.concat()) { length.to_string() } else { UNKNOWN.into() }];
        }
        if items.is_empty() && !is_list {
            items.push(String::new());
        }
        let piece = |text| if quoted { Piece::Quoted(text) } else { Piece::Loose(text) };
        Ok(items.into_iter().flat_map(|item| [Piece::Gap, piece(item)]).skip(1).collect())
    }

    fn rewrite(
        &mut self,
        items: Vec<String>,
        operator: &str,
        operand: &[Part],
        scope: &mut Scope,
    ) -> Result<Vec<String>> {
        let (mut pattern, mut replacement) = (operand.to_vec(), Vec::new());
        let slash = operand.iter().enumerate().find_map(|(at, part)| match part {
            Part::Bare(text) if operator.starts_with('/') => Some((at, text.split_once('/')?)),
            _ => None,
        });
        if let Some((at, (before, after))) = slash {
            pattern = [&operand[..at], &[Part::Bare(before.into())]].concat();
            replacement = [&[Part::Bare(after.into())], &operand[at + 1..]].concat();
        }
        let (pattern, replacement) = (self.pattern(&pattern, scope)?, self.text(&replacement, scope)?);
        let mut rewritten = Vec::new();
        for item in items {
            if item.len() > 512 || pattern.len() > 64 || !value::is_known(&pattern) {
                rewritten.push(value::derived_from(&item).into());
                continue;
            }
            self.spend(item.len() * (item.len() + replacement.len()))?;
            let mut cuts = (0..=item.len()).filter(|&at| item.is_char_boundary(at));
            let head = |&at: &usize| wildcard::matches(&pattern, &item[..at]);
            let tail = |&at: &usize| wildcard::matches(&pattern, &item[at..]);
            let is_plain =
                !wildcard::is_pattern(&pattern) && !pattern.starts_with(['#', '%']) && !pattern.is_empty();
            rewritten.push(match operator {
                "#" => item[cuts.find(head).unwrap_or(0)..].into(),
                "##" => item[cuts.rfind(head).unwrap_or(0)..].into(),
                "%" => item[..cuts.rfind(tail).unwrap_or(item.len())].into(),
                "%%" => item[..cuts.find(tail).unwrap_or(item.len())].into(),
                "/" if is_plain => item.replacen(&wildcard::unquote(&pattern), &replacement, 1),
                "//" if is_plain => item.replace(&wildcard::unquote(&pattern), &replacement),
                "^^" => item.to_ascii_uppercase(),
                ",," => item.to_ascii_lowercase(),
                _ => UNKNOWN.into(),
            });
        }
        Ok(rewritten)
    }
}
