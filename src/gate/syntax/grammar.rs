//! Turns rable's tree into ours, and puts the lifted parts back into the words.

use std::rc::Rc;

use rable::{ListItem, ListOperator, Node, NodeKind};

use super::{Command, Part, Redirect, RedirectKind, Word};
use crate::gate::limits::{BLOCK_NESTING, Halt, Result};
use crate::gate::value;

/// Stands on both sides of a part's number.
pub const MARKER: char = '\u{fdd8}';

pub fn parse(skeleton: &str, parts: &[Part]) -> Result<Command> {
    let nodes = rable::parse(skeleton, true).map_err(|error| {
        let pieces: Vec<_> = error.message().split(MARKER).step_by(2).collect();
        Halt::Syntax(pieces.join("…").chars().take(120).collect())
    })?;
    Ok(Command::Sequence(Grammar { parts, depth: 0 }.commands(&nodes)?))
}

#[derive(Clone, Copy)]
struct Grammar<'a> {
    parts: &'a [Part],
    depth: usize,
}

impl Grammar<'_> {
    fn commands(self, nodes: &[Node]) -> Result<Vec<Command>> {
        nodes.iter().map(|node| self.command(node)).collect()
    }

    fn block(self, node: &Node) -> Result<Box<Command>> {
        if self.depth >= BLOCK_NESTING {
            return Err(Halt::TooDeep);
        }
        Self { depth: self.depth + 1, ..self }.command(node).map(Box::new)
    }

    fn optional(self, node: Option<&Node>) -> Result<Box<Command>> {
        node.map_or_else(|| Ok(Box::new(Command::Sequence(Vec::new()))), |node| self.block(node))
    }

    fn command(self, node: &Node) -> Result<Command> {
        let none = &Vec::new();
        let (command, redirects) = match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                let (assignments, words) = (self.words(assignments), self.words(words));
                if matches!(words.first().map(Vec::as_slice), Some([Part::Bare(text)]) if text == "}") {
                    return Err(Halt::Syntax("a `}` closes nothing".into()));
                }
                return Ok(Command::Simple { assignments, words, redirects: self.redirects(redirects)? });
            }
            NodeKind::List { items } => (self.list(items)?, none),
            NodeKind::Pipeline { commands, .. } => (Command::Pipeline(self.commands(commands)?), none),
            NodeKind::If { condition, then_body, else_body, redirects } => {
                let (condition, then) = (self.block(condition)?, self.block(then_body)?);
                (Command::If { condition, then, otherwise: self.optional(else_body.as_deref())? }, redirects)
            }
            NodeKind::While { condition, body, redirects }
            | NodeKind::Until { condition, body, redirects } => {
                let until = matches!(node.kind, NodeKind::Until { .. });
                (
                    Command::While { condition: self.block(condition)?, until, body: self.block(body)? },
                    redirects,
                )
            }
            NodeKind::For { var, words, body, redirects }
            | NodeKind::Select { var, words, body, redirects } => {
                let words = words.as_deref().map(|words| self.words(words));
                (Command::For { name: var.clone(), words, body: self.block(body)? }, redirects)
            }
            NodeKind::ForArith { init, body, redirects, .. } => {
                let condition = Box::new(Command::Arithmetic(self.text(init)));
                (Command::While { condition, until: false, body: self.block(body)? }, redirects)
            }
            NodeKind::Case { word, patterns, redirects } => {
                let arms = patterns
                    .iter()
                    .map(|arm| Ok((self.words(&arm.patterns), *self.optional(arm.body.as_ref())?)));
                (Command::Case { word: self.word(word), arms: arms.collect::<Result<_>>()? }, redirects)
            }
            NodeKind::Function { name, body } => {
                (Command::Function { name: name.clone(), body: Rc::from(self.block(body)?) }, none)
            }
            NodeKind::Subshell { body, redirects } => (Command::Subshell(self.block(body)?), redirects),
            NodeKind::BraceGroup { body, redirects } | NodeKind::ConditionalExpr { body, redirects } => {
                (*self.block(body)?, redirects)
            }
            NodeKind::Coproc { command, .. } => (Command::Background(self.block(command)?), none),
            NodeKind::Negation { pipeline: inner } | NodeKind::CondNot { operand: inner } => {
                (Command::Not(self.block(inner)?), none)
            }
            NodeKind::Time { pipeline: inner, .. } | NodeKind::CondParen { inner } => {
                (*self.block(inner)?, none)
            }
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                (Command::Arithmetic(self.text(raw_content)), redirects)
            }
            NodeKind::CondAnd { left, right } | NodeKind::CondOr { left, right } => {
                let on_success = matches!(node.kind, NodeKind::CondAnd { .. });
                (Command::Chain(self.block(left)?, vec![(on_success, *self.block(right)?)]), none)
            }
            NodeKind::UnaryTest { op, operand } => {
                (Command::Test(vec![self.text(op), self.word(operand)]), none)
            }
            NodeKind::BinaryTest { op, left, right } => {
                (Command::Test(vec![self.word(left), self.text(op), self.word(right)]), none)
            }
            NodeKind::CondTerm { value, .. } => (Command::Test(vec![self.text(value)]), none),
            NodeKind::Empty | NodeKind::Comment { .. } => (Command::Sequence(Vec::new()), none),
            _ => return Err(Halt::Syntax("it has a construct that the gate does not know".into())),
        };
        if redirects.is_empty() {
            return Ok(command);
        }
        Ok(Command::Redirected(Box::new(command), self.redirects(redirects)?))
    }

    /// rable nests a list to the left, one level for each operator. This reads it without recursion.
    fn list(self, items: &[ListItem]) -> Result<Command> {
        let mut pending: Vec<_> = items.iter().rev().map(|item| (&item.command, item.operator)).collect();
        let (mut sequence, mut chain, mut joint) = (Vec::new(), None::<(Command, Vec<_>)>, true);
        while let Some((node, operator)) = pending.pop() {
            if let NodeKind::List { items } = &node.kind {
                let inner = items.iter().rev().enumerate();
                pending.extend(
                    inner.map(|(at, item)| (&item.command, item.operator.or(operator.filter(|_| at == 0)))),
                );
                continue;
            }
            let command = self.command(node)?;
            match &mut chain {
                Some((_, rest)) => rest.push((joint, command)),
                None => chain = Some((command, Vec::new())),
            }
            joint = operator == Some(ListOperator::And);
            let continues = (joint || operator == Some(ListOperator::Or)) && !pending.is_empty();
            if let Some((first, rest)) = chain.take_if(|_| !continues) {
                let whole = if rest.is_empty() { first } else { Command::Chain(Box::new(first), rest) };
                let in_background = operator == Some(ListOperator::Background);
                sequence.push(if in_background { Command::Background(Box::new(whole)) } else { whole });
            }
        }
        Ok(Command::Sequence(sequence))
    }

    fn redirects(self, nodes: &[Node]) -> Result<Vec<Redirect>> {
        let redirect = |node: &Node| {
            let NodeKind::Redirect { op, target, fd, .. } = &node.kind else {
                return Err(Halt::Syntax("a redirection cannot be read".into()));
            };
            let kind = match op.as_str() {
                "<<<" => RedirectKind::Text,
                "<" | "<&" => RedirectKind::Read,
                ">>" | "&>>" | "<>" => RedirectKind::Append,
                ">&" | ">&-" => RedirectKind::Duplicate,
                _ => RedirectKind::Write,
            };
            Ok(Redirect { descriptor: (*fd >= 0).then_some(*fd), kind, target: self.word(target) })
        };
        nodes.iter().map(redirect).collect()
    }

    fn words(self, nodes: &[Node]) -> Vec<Word> {
        nodes.iter().map(|node| self.word(node)).collect()
    }

    fn word(self, node: &Node) -> Word {
        match &node.kind {
            NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } => self.text(value),
            _ => self.text(value::UNKNOWN),
        }
    }

    fn text(self, text: &str) -> Word {
        let part = |(at, piece): (usize, &str)| match at % 2 {
            0 => (!piece.is_empty()).then(|| Part::Bare(piece.into())),
            _ => self.parts.get(piece.parse::<usize>().ok()?).cloned(),
        };
        text.split(MARKER).enumerate().filter_map(part).collect()
    }
}
