//! Brace expansion: `{a,b}` and `{1..3}`.

use crate::gate::limits::{Halt, Result};
use crate::gate::syntax::{Part, Word};
use crate::gate::value::UNKNOWN;

/// A longer range stands for its numbers as one unknown word.
const LONGEST_RANGE: u64 = 256;
/// In characters, over all the words that one word becomes.
const MOST_WORK: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Atom<'a> {
    Char(char),
    Part(&'a Part),
}

/// The words, and the work that they took. `None` when there is nothing to expand.
pub fn expand(word: &Word) -> Result<Option<(Vec<Word>, usize)>> {
    if !word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
        return Ok(None);
    }
    let mut atoms = Vec::new();
    for part in word {
        match part {
            Part::Bare(text) => atoms.extend(text.chars().map(Atom::Char)),
            other => atoms.push(Atom::Part(other)),
        }
    }
    let (mut pending, mut words, mut work) = (vec![atoms], Vec::new(), 0);
    while let Some(atoms) = pending.pop() {
        let Some((open, close, choices)) = first_group(&atoms, &mut work) else {
            words.push(assemble(&atoms));
            continue;
        };
        work += choices.len() * (atoms.len() + 16);
        if work > MOST_WORK {
            return Err(Halt::TooLong);
        }
        pending.extend(
            choices.iter().rev().map(|choice| [&atoms[..open], choice, &atoms[close + 1..]].concat()),
        );
    }
    Ok(Some((words, work * 8)))
}

/// The first group to close. Expanding inner groups first gives the same set of words.
fn first_group<'a>(atoms: &[Atom<'a>], work: &mut usize) -> Option<(usize, usize, Vec<Vec<Atom<'a>>>)> {
    let mut opens = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Char('{') => opens.push(at),
            Atom::Char('}') => {
                let Some(open) = opens.pop() else { continue };
                let inside = &atoms[open + 1..at];
                *work += inside.len();
                let choices: Vec<_> =
                    inside.split(|atom| matches!(atom, Atom::Char(','))).map(<[_]>::to_vec).collect();
                if choices.len() > 1 || *work > MOST_WORK {
                    return Some((open, at, choices));
                }
                if let Some(items) = range(inside) {
                    return Some((
                        open,
                        at,
                        items.iter().map(|item| item.chars().map(Atom::Char).collect()).collect(),
                    ));
                }
            }
            _ => {}
        }
    }
    None
}

fn range(inside: &[Atom<'_>]) -> Option<Vec<String>> {
    let text: String = inside.iter().map(|atom| if let Atom::Char(c) = atom { *c } else { '?' }).collect();
    let (from, to) = text.split_once("..")?;
    let to = to.split("..").next()?;
    if let ([from], [to]) = (from.as_bytes(), to.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        return Some((*from.min(to)..=*from.max(to)).map(|letter| char::from(letter).into()).collect());
    }
    let width = if from.starts_with('0') { from.len().min(20) } else { 0 };
    let (from, to) = (from.parse::<i64>().ok()?, to.parse::<i64>().ok()?);
    if from.abs_diff(to) > LONGEST_RANGE {
        return Some(vec![UNKNOWN.into()]);
    }
    Some((from.min(to)..=from.max(to)).map(|number| format!("{number:0width$}")).collect())
}

fn assemble(atoms: &[Atom<'_>]) -> Word {
    let mut word = Word::new();
    for atom in atoms {
        match (atom, word.last_mut()) {
            (Atom::Char(c), Some(Part::Bare(text))) => text.push(*c),
            (Atom::Char(c), _) => word.push(Part::Bare((*c).into())),
            (Atom::Part(part), _) => word.push((*part).clone()),
        }
    }
    word
}
