//! `kill`, `ps` and `crontab`, whose danger lies in the place of an argument and in what they are fed.

use super::{Args, Call, streams};
use crate::gate::limits::Result;
use crate::gate::rule::Rule;
use crate::gate::shell::{Machine, Status};
use crate::gate::value;

pub fn kill(call: &mut Call<'_>) -> Result<Status> {
    let (signal, targets) = match call.words {
        [option, signal, targets @ ..] if option == "-s" || option == "-n" => (signal.as_str(), targets),
        [signal, targets @ ..] if signal.starts_with('-') => (&signal[1..], targets),
        targets => ("TERM", targets),
    };
    let hits_all = targets.iter().any(|target| target == "-1" || target == "1" && call.scope.is_local());
    if hits_all && !matches!(signal, "0" | "l" | "L") && !matches!(call.scope.machine, Machine::Throwaway(_))
    {
        call.shell.hazard(Rule::Kill, "", Some("ps -ef"));
    }
    Ok(Status::Unknown)
}

/// A new table replaces the old one. Text with a hole in it is taken to include `crontab -l`.
pub fn crontab(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-u");
    let installs = !args.has("-l -e -T -n") && (!args.operands.is_empty() || call.scope.stdin().is_some());
    if args.has("-r") || installs && value::is_known(&streams::input(call, &args.operands)?) {
        call.shell.hazard(Rule::Schedule, "", Some("crontab -l"));
    }
    call.opaque()
}

/// An unfiltered list of process IDs is, to `kill`, the same as `-1`.
pub fn ps(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-o -u -U");
    if args.has("-e -A -u -U") && matches!(args.value("-o"), Some("pid" | "pid=")) && !args.has("--sort") {
        call.shell.print("-1\n");
    }
    call.opaque()
}
