//! Programs that turn their input into another command's arguments.

use super::{Args, Call};
use crate::gate::limits::Result;
use crate::gate::shell::Status;
use crate::text::shell_word;

pub fn xargs(call: &mut Call<'_>) -> Result<Status> {
    let valued = "-I -J -n -P -L -d -s -E -a --max-args --max-procs --delimiter --arg-file";
    let args = Args::parse_until(call.words, valued, 1);
    let input = match args.value("-a --arg-file") {
        Some(file) => call.shell.content(file, call.scope),
        None => call.stdin()?,
    };
    let echo = ["echo".to_string()];
    let command = args.origins.first().map_or(&echo[..], |(at, _)| &call.words[*at..]);
    let slot = if args.has("-i --replace") { Some("{}") } else { args.value("-I -J") }
        .filter(|slot| !slot.is_empty());
    let by_line = slot.is_some() || args.has("-0 --null -d --delimiter");
    let items = input.split(|c: char| c == '\0' || c == '\n' || !by_line && c.is_whitespace());
    let items: Vec<_> =
        items.map(|item| item.trim_matches(['"', '\''])).filter(|item| !item.is_empty()).collect();
    let batch = args.value("-n -L --max-args").and_then(|count| count.parse().ok()).unwrap_or(items.len());
    let mut scope = call.scope.clone();
    scope.set_stdin(None);
    call.shell.read_unset = None;
    for batch in items.chunks(if slot.is_some() { 1 } else { batch.max(1) }) {
        call.shell.spend(command.iter().map(|word| word.len() * batch[0].len().div_ceil(8)).sum())?;
        let argv: Vec<_> = match slot {
            Some(slot) => command.iter().map(|word| word.replace(slot, batch[0])).collect(),
            None => command.iter().cloned().chain(batch.iter().map(|item| item.to_string())).collect(),
        };
        call.start(&argv, scope.clone())?;
    }
    if items.is_empty() && slot.is_none() && !args.has("-r --no-run-if-empty") {
        call.start(command, scope)?;
    }
    Ok(Status::Unknown)
}

pub fn parallel(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse_until(call.words, "-j --jobs -n -N -P -S --halt --joblog --timeout --delay", 1);
    let Some((start, _)) = args.origins.first().filter(|_| !args.only_shows()) else { return call.opaque() };
    let mut groups = call.words[*start..].split(|word| word == ":::");
    let template = groups.next().unwrap_or_default().join(" ");
    let mut items: Vec<_> = groups.flatten().cloned().collect();
    if items.is_empty() {
        items = call.stdin()?.split_terminator(['\n', '\0']).map(String::from).collect();
    }
    for item in items {
        call.shell.spend(template.len() * item.len().div_ceil(8))?;
        let text = match template.as_str() {
            "" => item,
            _ if template.contains("{}") => template.replace("{}", &shell_word(&item)),
            _ => format!("{template} {}", shell_word(&item)),
        };
        call.shell_text(&text, call.scope.child())?;
    }
    Ok(Status::Unknown)
}
