//! Programs that pass on some of their input. Where in doubt, a line is kept: that can only widen a loss.

use base64::Engine;

use super::{Args, Call, streams};
use crate::gate::limits::Result;
use crate::gate::shell::Status;
use crate::gate::{names, value, wildcard};

pub fn subset(call: &mut Call<'_>) -> Result<Status> {
    let args =
        Args::parse(call.words, if call.name == "uniq" { "-f -s -w" } else { "-n -c --lines --bytes" });
    if let ("uniq", [_, output]) = (call.name, &args.operands[..]) {
        call.change(output, crate::gate::effect::Change::Replace(None))?;
    } else if call.shell.is_captured() {
        let text = streams::input(call, &args.operands)?;
        call.shell.print(if args.has("-c --bytes") { value::derived_from(&text) } else { &text });
    }
    Ok(Status::Unknown)
}

/// The wildcard for a regular expression that has only text, `.`, `.*` and anchors.
pub fn as_wildcard(expression: &str) -> Option<String> {
    let (start, rest) = expression.strip_prefix('^').map_or(("*", expression), |rest| ("", rest));
    let (rest, end) = rest.strip_suffix('$').map_or((rest, "*"), |rest| (rest, ""));
    let (mut pattern, mut chars) = (String::from(start), rest.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '.' => pattern.push(if chars.next_if_eq(&'*').is_some() { '*' } else { '?' }),
            '\\' => pattern.push(chars.next_if(|c| matches!(c, '.' | '/' | '-'))?),
            _ if c.is_alphanumeric() || "/_- ".contains(c) => pattern.push(c),
            _ => return None,
        }
    }
    (pattern.len() < 128).then(|| pattern + end)
}

/// As [`as_wildcard`], with alternatives: at the top, or in one group.
pub fn as_wildcards(expression: &str, extended: bool) -> Option<Vec<String>> {
    let (open, bar, close) = if extended { ("(", "|", ")") } else { ("\\(", "\\|", "\\)") };
    let group = expression.split_once(open).and_then(|(head, rest)| Some((head, rest.split_once(close)?)));
    let (head, (choices, tail)) = group.unwrap_or(("", (expression, "")));
    let is_short = expression.len() < 512;
    is_short
        .then(|| choices.split(bar).map(|choice| as_wildcard(&format!("{head}{choice}{tail}"))).collect())?
}

/// Only one character for another, as when a list changes its separator.
pub fn translate(call: &mut Call<'_>) -> Result<Status> {
    let sets: Vec<_> = call.words.iter().map(|word| value::unescape(word)).collect();
    match &sets[..] {
        [from, to] if from.len() == 1 && to.len() == 1 && call.shell.is_captured() => {
            let text = call.stdin()?.replace(from, to);
            call.shell.print(&text);
            Ok(Status::Unknown)
        }
        _ => call.opaque(),
    }
}

pub fn grep(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-e -f -m -A -B -C --include --exclude --exclude-dir");
    let Some((expression, files)) = args.operands.split_first().filter(|_| call.shell.is_captured()) else {
        return call.opaque();
    };
    // Elsewhere, naming every file of the folder would make an edit of a few look like one of all.
    let is_scratch = |path: &&str| path.split('/').any(names::is_remote_scratch) && !path.contains("..");
    if args.has("-l -L") && !args.has("-e -f") && !files.is_empty() && files.iter().all(is_scratch) {
        let below = if args.has("-r -R") { format!("/{}", value::UNKNOWN) } else { String::new() };
        call.print_lines(files.iter().map(|path| format!("{path}{below}")), "\n");
        return Ok(Status::Unknown);
    }
    if args.has("-l -L -r -R -c -o -n -H -e -f -q -A -B -C") || files.len() > 1 {
        return call.opaque();
    }
    let text = streams::input(call, files)?;
    let patterns = as_wildcards(expression, args.has("-E") || call.name == "egrep");
    let patterns = patterns.filter(|_| !args.has("-i -w -x -F -z") && call.name != "fgrep");
    call.shell.spend(text.len() * expression.len().min(1024))?;
    let kept = |line: &&str| match &patterns {
        Some(patterns) if value::is_known(line) => {
            patterns.iter().any(|pattern| wildcard::matches(pattern, line)) != args.has("-v")
        }
        _ => true,
    };
    call.print_lines(text.lines().filter(kept), "\n");
    Ok(Status::Unknown)
}

pub fn base64(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-w");
    if !call.shell.is_captured() || !args.has("-d -D --decode") {
        return call.opaque();
    }
    let text: String = streams::input(call, &args.operands)?.split_whitespace().collect();
    let decoded = base64::engine::general_purpose::STANDARD
        .decode(&text)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    call.shell.print(decoded.as_deref().unwrap_or(value::derived_from(&text)));
    Ok(Status::Unknown)
}
