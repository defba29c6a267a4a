//! Editors that a script drives: ed, ex, vim and patch.

use super::{Args, Call, git, streams};
use crate::gate::effect::{Change, Effect};
use crate::gate::limits::Result;
use crate::gate::shell::{Status, absolute};
use crate::gate::{value, wildcard};

/// Commands that keep nothing and need no range.
const EMPTIES: &str = "g/./d g/^/d g/.\\*/d norm*[gG]dG norm*ggVGd";
const WRITES: &str = "w wq wa wqa wall write x xa xit exit up update";

#[derive(Default)]
struct Session {
    is_emptied: bool,
    /// The lines that follow are text, up to a lone dot.
    inserts: bool,
}

pub fn edit(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, if call.name == "ed" { "-p" } else { "-c --cmd -u -U -i -S -T -t" });
    let (first, files): (Vec<&str>, Vec<_>) = args.operands.iter().partition(|word| word.starts_with('+'));
    let (typed, mut session) = (call.stdin()?, Session::default());
    call.shell.spend(typed.len() * 8)?;
    for line in first.iter().map(|word| &word[1..]).chain(args.values("-c --cmd")) {
        session.follow(call, line, &files)?;
        session.inserts = false;
    }
    for line in typed.lines() {
        if session.inserts {
            session.inserts = line != ".";
        } else {
            session.follow(call, line, &files)?;
        }
    }
    if args.has("-S") || !value::is_known(&typed) {
        session.follow(call, "w", &files)?;
    }
    call.opaque()
}

impl Session {
    fn follow(&mut self, call: &mut Call<'_>, line: &str, files: &[&str]) -> Result<()> {
        let line = line.trim_start_matches([':', ' ']);
        if let Some(text) = line.strip_prefix('!') {
            return call.shell_text(text, call.scope.child()).map(drop);
        }
        for command in line.split('|') {
            call.shell.spend(256)?;
            let command = command.trim().trim_start_matches("silent").trim_start_matches(['!', ' ']);
            let rest = command.trim_start_matches(|c: char| c.is_ascii_digit() || "%,;$.+-".contains(c));
            let is_whole = matches!(&command[..command.len() - rest.len()], "%" | "," | "1,$");
            // A search as the address.
            let rest = rest.strip_prefix('/').and_then(|rest| rest.rsplit('/').next()).unwrap_or(rest);
            let (verb, operand) = rest.split_once(' ').unwrap_or((rest, ""));
            let (verb, operand) = (verb.trim_end_matches('!'), operand.trim());
            self.inserts = wildcard::any("a i c append insert change", verb);
            self.is_emptied |= wildcard::any(EMPTIES, command)
                || is_whole && wildcard::any("d d_ del delete c change s/.\\*// s/.\\*//g", verb);
            if !wildcard::any(WRITES, verb) || operand.starts_with(['!', '>']) {
                continue;
            }
            for file in if operand.is_empty() { files } else { std::slice::from_ref(&operand) } {
                let keeps = !self.is_emptied && files.contains(file);
                call.change(file, if keeps { Change::Edit(None) } else { Change::Replace(None) })?;
            }
        }
        Ok(())
    }
}

pub fn patch(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-p --strip -i --input -d --directory -o --output -F -r -z");
    if args.has("--dry-run -C --check") {
        return call.opaque();
    }
    if let Some(output) = args.value("-o --output") {
        call.change(output, Change::Replace(None))?;
    } else if let Some(file) = args.operands.first() {
        call.change(file, Change::Edit(None))?;
    } else {
        let inputs: Vec<_> = args.values("-i --input").collect();
        let strip = args.value("-p --strip").and_then(|count| count.parse().ok());
        let folder = args.value("-d --directory").unwrap_or(".");
        apply_diffs(call, &inputs, folder, strip, args.has("-R --reverse"))?;
    }
    call.opaque()
}

/// Edits the files that unified diffs name, less `strip` leading folders; with `None`, less all of them.
pub fn apply_diffs(
    call: &mut Call<'_>,
    inputs: &[&str],
    folder: &str,
    strip: Option<usize>,
    reverses: bool,
) -> Result<()> {
    let text = streams::input(call, inputs)?;
    call.shell.depends_on(&text);
    call.shell.emit(Effect::Write);
    // A diff in a file stays, and can be applied again.
    if reverses && inputs.is_empty() {
        git::revert(call, &text)?;
    } else if !reverses
        && git::is_diff(&text)
        && !call.words.iter().any(|word| wildcard::any("--include* --exclude*", word))
    {
        let diff = call.shell.lineage_of_input(inputs, call.scope);
        call.shell.put_back(&diff, call.scope);
    }
    for (old, new) in text.lines().zip(text.lines().skip(1)) {
        let Some((old, new)) = old.strip_prefix("--- ").zip(new.strip_prefix("+++ ")) else { continue };
        let name = if new.starts_with("/dev/null") { old } else { new };
        let name = name.split('\t').next().unwrap_or(name);
        let name = match strip {
            Some(count) => name.splitn(count.saturating_add(1), '/').last().unwrap_or(name),
            None => value::base_name(name),
        };
        call.change(&absolute(folder, name), Change::Edit(None))?;
    }
    Ok(())
}
