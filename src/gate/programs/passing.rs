//! How much of its input a program passes on, and whether it may fail and pass on nothing.

use super::{Args, Call, archive, coded, pattern, sed};
use crate::gate::names;
use crate::gate::shell::Share;

/// Whether a row of that kind in `filters.txt` fits the call.
fn is(kind: &str, name: &str, args: &Args<'_>) -> bool {
    let mut rows = names::FILTERS.lines().filter_map(|row| row.strip_prefix(kind)?.split_once(':'));
    rows.any(|(programs, when)| {
        crate::gate::wildcard::any(programs.trim(), name) && pattern::matches(when, args).is_some()
    })
}

/// The step that must work for the call to pass anything on. Zero if it always does.
pub fn step(call: &mut Call<'_>, args: &Args<'_>) -> u64 {
    let is_steady = is("steady", call.name, args)
        || call.shell.is_forked() && is("piped", call.name, args)
        || sed::is_plain(call.name, call.words);
    if is_steady { 0 } else { call.shell.step() }
}

/// What a program prints is taken to be made from what it reads. A wrapper leaves that to its command.
pub fn pass_input_on(call: &mut Call<'_>) {
    let name = call.name;
    if !call.shell.is_captured()
        || names::only_describes(name)
        || coded(name).is_none() && call.shell.tables.find(name).is_some_and(|tool| !tool.runs.is_empty())
    {
        return;
    }
    let args = Args::parse(call.words, "");
    let is_streaming = args.operands.is_empty() || args.has("-c --stdout");
    if is("silent", name, &args) || archive::is_compressor(name) && (!is_streaming || args.has("-t -l")) {
        return;
    }
    let share = match name {
        "tee" => return call.shell.print_from(call.scope.stdin_lineage()),
        _ if name == "cat" || archive::is_compressor(name) => Share::Whole,
        _ if is("most", name, &args) => Share::Most,
        _ => Share::Unknown,
    };
    let mut scope = call.scope.clone();
    if name == "cat" && !args.operands.is_empty() && !args.operands.contains(&"-") {
        scope.set_stdin(None);
    }
    let step = if share == Share::Whole { 0 } else { step(call, &args) };
    call.scope.doubts.raise(step);
    let lineage = call.shell.lineage_of_input(call.words, &scope);
    call.shell.print_from(lineage.cut_to(share).through(step));
}
