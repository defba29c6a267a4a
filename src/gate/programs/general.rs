//! The rule for tools that no table covers: a destructive verb where a subcommand stands.

use super::table::Tool;
use super::{Args, Call};
use crate::gate::rule::Rule;
use crate::gate::wildcard;

const VERBS: &str = include_str!("../../../manifests/gate/names/verbs.txt");
const MOST_SUBCOMMANDS: usize = 5;

/// Whether `word` is on a line of the list that starts with `kind:`.
fn is(kind: &str, word: &str) -> bool {
    let mut lines = VERBS.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(':'));
    lines.any(|patterns| wildcard::any(patterns, word))
}

/// `db:drop`, `delete-bucket` and `dropAll` each have two pieces.
fn pieces(word: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in word.chars().take(64) {
        if c.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push('-');
        }
        spaced.push(c);
    }
    spaced.to_lowercase().split([':', '-', '_']).filter(|piece| !piece.is_empty()).map(String::from).collect()
}

fn is_destructive(name: &str, args: &Args<'_>) -> bool {
    let is_subcommand = |(word, (_, after)): &(&&str, &(usize, Option<&str>))| {
        after.is_none_or(|flag| is("switch", flag))
            && !word.contains([' ', '/', '.', '=', '\n'])
            && !word.contains("::")
    };
    let operands = args.operands.iter().zip(&args.origins).take(MOST_SUBCOMMANDS * 2).filter(is_subcommand);
    let mut words: Vec<_> = operands.take(MOST_SUBCOMMANDS).map(|(word, _)| pieces(word)).collect();
    // A script is often named for what it does: `drop-database.sh`.
    let own = pieces(name.split('.').next().unwrap_or(name));
    let flags: Vec<_> = args
        .flags
        .iter()
        .take(32)
        .filter(|flag| flag.name().starts_with("--"))
        .map(|flag| pieces(flag.name()))
        .collect();
    let names = |kind: &str, words: &[Vec<String>]| words.iter().flatten().any(|piece| is(kind, piece));
    let is_data = |piece: &String| is("data", piece);
    if own.iter().any(is_data) && own.iter().any(|piece| is("strong", piece) || piece == "reset") {
        words.insert(0, own.clone());
    }
    let has_verb = |word: &Vec<String>| word.iter().any(|piece| is("strong", piece) || is("weak", piece));
    let reads = |word: &Vec<String>| word.first().is_some_and(|first| is("harmless", first));
    let Some(verb) = words.iter().position(|word| reads(word) || has_verb(word)) else {
        let in_flag = |flag: &Vec<String>| match flag.as_slice() {
            [verb] if is("drastic", verb) => true,
            [verb] => {
                is("strong", verb)
                    && (names("data", &flags) || names("data", &words) || own.iter().any(is_data))
            }
            [verb, rest @ ..] => {
                (is("strong", verb) || verb == "reset")
                    && rest.iter().any(|piece| is_data(piece) || piece == "all")
            }
            [] => false,
        };
        return flags.iter().any(in_flag);
    };
    let near = &words[..words.len().min(verb + 2)];
    if reads(&words[verb]) || names("scratch", near) {
        return false;
    }
    let is_forced = args.has("--force --all --yes -y --confirm --hard --purge --recursive");
    names("strong", &words[verb..=verb])
        || names("data", near)
        || own.iter().any(is_data)
        || is_forced && names("forceful", &words[verb..=verb])
}

/// A table that opts in gives the finding its own rule and safe route.
pub fn judge(call: &mut Call<'_>, args: &Args<'_>, tool: Option<&Tool>) {
    let asks_help = args.operands.last() == Some(&"help");
    // The lists are scanned once for each piece.
    let affordable = call.shell.spend(4000 * (1 + call.words.len().min(MOST_SUBCOMMANDS))).is_ok();
    if !affordable || !args.only_shows() && !asks_help && is_destructive(call.name, args) {
        let instead =
            tool.and_then(|tool| tool.instead.clone()).unwrap_or_else(|| format!("{} --help", call.name));
        call.shell.hazard(tool.and_then(|tool| tool.general).unwrap_or(Rule::Verb), "", Some(&instead));
    }
}

/// The command inside an unknown wrapper: a known program after `--`, `exec` or `run`, or an unmistakable `rm`.
pub fn wrapped_command<'a>(call: &mut Call<'a>) -> Option<&'a [String]> {
    let words = call.words;
    let starts_command =
        |&at: &usize| match (at.checked_sub(1).map(|before| words[before].as_str()), &words[at..]) {
            (_, [name, option, _, ..]) if name == "rm" && wildcard::any("-[rRf][rRf]", option) => true,
            (Some("--" | "exec" | "run"), [name, _, ..]) => {
                super::coded(name).is_some() || call.shell.tables.find(name).is_some()
            }
            _ => false,
        };
    (0..words.len().min(12)).find(starts_command).map(|at| &words[at..])
}
