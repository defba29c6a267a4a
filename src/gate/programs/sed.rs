//! The sed scripts that are plain enough to be sure of.

use super::{Args, Call};
use crate::gate::limits::Result;
use crate::gate::{value, wildcard};

const LONGEST_LIST: usize = 1 << 16;

fn parse(words: &[String]) -> (Args<'_>, Vec<&str>) {
    let mut args = Args::parse(words, "-e --expression -f --file");
    let mut script: Vec<_> = args.values("-e --expression").collect();
    if script.is_empty() && !args.has("-f --file") && !args.operands.is_empty() {
        script.push(args.operands.remove(0));
    }
    (args, script)
}

/// The three parts of `s/old/new/flags`.
fn substitution(command: &str) -> Option<[&str; 3]> {
    let mut rest = command.strip_prefix('s')?.chars();
    let mark = rest.next()?;
    let mut parts = rest.as_str().split(mark);
    let found = [parts.next()?, parts.next()?, parts.next()?];
    (parts.next().is_none() && matches!(found[2], "" | "g") && !found[0].is_empty()).then_some(found)
}

/// Whether this is sed, with a script that it cannot reject.
pub fn is_plain(name: &str, words: &[String]) -> bool {
    if name != "sed" {
        return false;
    }
    let is_text =
        |text: &str| value::is_known(text) && !text.replace("\\.", "").contains(['\\', '(', '[', '{', '\n']);
    let is_valid = |command: &str| match substitution(command) {
        Some([old, new, _]) => is_text(old) && is_text(new),
        None => match command.strip_suffix('d').unwrap_or("?") {
            search if wildcard::matches("/?*/", search) => {
                is_text(search) && search.matches('/').count() == 2
            }
            lines => {
                lines.splitn(2, ',').all(|line| line == "$" || line.parse::<u32>().is_ok_and(|line| line > 0))
            }
        },
    };
    let script = parse(words).1;
    !script.is_empty() && script.iter().flat_map(|text| text.split(';')).map(str::trim).all(is_valid)
}

/// Prints the result of one substitution of plain text, as when a list of names gets another suffix.
pub fn substitute(call: &mut Call<'_>) -> Result<bool> {
    let (args, script) = parse(call.words);
    let Some([old, new, flags]) = script.first().and_then(|command| substitution(command)) else {
        return Ok(false);
    };
    let (start, end) = (old.strip_prefix('^'), old.ends_with('$'));
    let text = start.unwrap_or(old);
    let text = text.strip_suffix('$').unwrap_or(text);
    let is_special = |c: char| !c.is_ascii_alphanumeric() && !"/_- ".contains(c);
    if script.len() > 1
        || !args.flags.iter().all(|flag| flag.is("-[eEr]"))
        || text.replace("\\.", "").contains(is_special)
        || new.replace('.', "").contains(is_special)
    {
        return Ok(false);
    }
    let (text, input) = (text.replace("\\.", "."), call.stdin()?);
    if !args.operands.is_empty()
        || !value::is_known(&input)
        || input.contains('\0')
        || input.len() > LONGEST_LIST
    {
        return Ok(false);
    }
    for line in input.lines() {
        call.shell.spend(64 + line.len() * (1 + new.len()))?;
        let changed = match (start.is_some(), end) {
            (true, true) => (line == text).then(|| new.into()),
            (true, false) => line.strip_prefix(&text).map(|rest| [new, rest].concat()),
            (false, true) => line.strip_suffix(&text).map(|rest| [rest, new].concat()),
            (false, false) => Some(line.replacen(&text, new, if flags.is_empty() { 1 } else { usize::MAX })),
        };
        call.print_lines([changed.as_deref().unwrap_or(line)], "\n");
    }
    Ok(true)
}
