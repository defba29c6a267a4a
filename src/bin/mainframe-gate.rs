//! The hook that a host runs before every tool call. See `mainframe::gate` for its arguments.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use mainframe::gate::hook::{self, Bindings};

const USAGE: &str = "Judges one tool call, given on stdin as a host's hook payload.\n\
                     Usage: mainframe-gate [--format HOST] [--policy FROZEN_FILE] [--launch ID]\n\
                     To try a command by hand, use `mainframe gate check -- 'COMMAND'`.\n";

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let about = match words.first().and_then(|word| word.to_str()) {
        Some("--version") => format!("mainframe-gate {}\n", mainframe::VERSION),
        Some("--help" | "-h") => USAGE.into(),
        None if std::io::stdin().is_terminal() => USAGE.into(),
        _ => return hook::serve(Bindings::parse(words.into_iter())).into(),
    };
    let _ = std::io::stdout().write_all(about.as_bytes());
    ExitCode::SUCCESS
}
