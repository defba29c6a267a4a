//! The patterns of the tool tables. `docs/gate-tools.md` describes them.

use super::Args;
use crate::gate::{value, wildcard};

/// Subcommands come first, so later operands need no look.
const MOST_OPERANDS: usize = 64;
/// How much of a word is matched.
pub const LONGEST_WORD: usize = 2048;

fn fits(choices: &str, text: &str) -> bool {
    let end = text.floor_char_boundary(LONGEST_WORD);
    let text = value::display(&text[..end]).to_lowercase();
    choices.split('|').any(|choice| wildcard::matches(choice, &text))
}

fn has_flag(term: &str, args: &Args<'_>) -> bool {
    let (names, values) = term.split_once('=').map_or((term, None), |(names, values)| (names, Some(values)));
    args.flags.iter().filter(|flag| names.split('|').any(|name| flag.is(name))).any(|flag| match values {
        Some(values) => flag.likely_value().is_some_and(|value| fits(values, value)),
        None => flag.attached() != Some("false"),
    })
}

/// The number of operands that `terms` cover, starting from operand `at`.
fn operands(terms: &[&str], args: &Args<'_>, at: usize) -> Option<usize> {
    let Some((&term, rest)) = terms.split_first() else { return Some(at) };
    let Some(operand) = args.operands.get(at).filter(|_| at < MOST_OPERANDS) else {
        return (term == "$").then_some(at);
    };
    let here = match term {
        "..." => operands(rest, args, at),
        "$" => None,
        _ => fits(term, operand).then(|| operands(rest, args, at + 1)).flatten(),
    };
    // An operand right after an unlisted option may be that option's value.
    let skippable = term == "..." || term != "$" && args.origins[at].1.is_some();
    here.or_else(|| skippable.then(|| operands(terms, args, at + 1)).flatten())
}

/// If the pattern matches, how many leading operands it covers.
pub fn matches(pattern: &str, args: &Args<'_>) -> Option<usize> {
    let mut positional = Vec::new();
    for term in pattern.split_ascii_whitespace() {
        let holds = match term.strip_prefix('!') {
            Some(term) if term.starts_with('-') => !has_flag(term, args),
            Some(term) => !args.operands.iter().take(MOST_OPERANDS).any(|operand| fits(term, operand)),
            None if term.starts_with('-') => has_flag(term, args),
            None => {
                positional.push(term);
                true
            }
        };
        if !holds {
            return None;
        }
    }
    operands(&positional, args, 0)
}

pub fn any(patterns: &[String], args: &Args<'_>) -> bool {
    patterns.iter().any(|pattern| matches(pattern, args).is_some())
}

/// The words that a selector such as `-o --output`, `2..`, `last` or `=target` names.
pub fn select<'a>(selector: &'a str, args: &Args<'a>) -> Vec<&'a str> {
    let mut selected = Vec::new();
    for term in selector.split_ascii_whitespace() {
        let from = |number: &str| {
            args.operands.iter().skip(number.parse::<usize>().map_or(0, |n| n.saturating_sub(1)))
        };
        match term.strip_suffix("..") {
            _ if term.starts_with('-') => selected.extend(args.values(term)),
            _ if term.starts_with('=') => selected.push(&term[1..]),
            _ if term == "last" => selected.extend(args.operands.last()),
            Some(number) => selected.extend(from(number)),
            None => selected.extend(from(term).take(1)),
        }
    }
    selected
}
