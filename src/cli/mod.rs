//! Arguments, prompts, progress, text and JSON. The only code that prints.

mod args;
mod doctor;
mod driver;
mod exec;
mod gate;
mod host;
mod host_args;
mod inventory;
mod jobs;
mod launch;
mod launch_gate;
mod memory;
mod memory_args;
mod memory_read;
mod output;
mod progress;
mod release;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

pub use args::Cli;
use args::Command;
use output::Output;

use crate::activity::Facts;
use crate::platform::Platform;
use crate::{Code, Fault, Result, VERSION};

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let parsed = Cli::command().try_get_matches_from(&arguments).and_then(|matches| {
        let path = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
        Ok((Cli::from_arg_matches(&matches)?, path.map(|(name, _)| name).collect::<Vec<_>>().join(" ")))
    });
    let (cli, name) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return ExitCode::from(refuse_usage(&error, &arguments)),
    };
    let output = Output::new(name, cli.json);
    if let Err(error) = run(cli.command, &output) {
        output.failure(None, &Facts::default(), &error);
    }
    ExitCode::from(output.exit_status())
}

fn run(command: Command, output: &Output) -> Result<()> {
    match command {
        Command::Host(command) => host::run(command, output),
        Command::Exec(arguments) => exec::run(arguments, output),
        Command::Jobs(command) => jobs::run(command, output),
        Command::Awm(arguments) => memory::run(arguments, output),
        Command::Gate(command) => gate::run(command, output),
        Command::AgentHook(args) => gate::agent_hook(args, output),
        Command::Release(command) => command.run(output),
        Command::Upgrade(command) => command.run(output),
        Command::Uninstall(command) => command.run(output),
        Command::Doctor { only_self } => doctor::run(only_self, output),
        Command::Launch(arguments) => launch::launch(arguments, output),
        Command::ShellInit(arguments) => launch::shell_init(arguments, output),
        Command::Version => {
            let fields = serde_json::json!({ "version": VERSION, "platform": Platform::current() });
            output.document(&fields, || vec![format!("mainframe {VERSION}")]);
            Ok(())
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mainframe", &mut script);
            output.script(&String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

impl Fault for Usage {
    fn code(&self) -> Code {
        Code::Usage
    }

    fn suggestion(&self) -> String {
        "Add `--help` to see the command's arguments.".into()
    }
}

/// Also prints `--help` and `--version`, which clap hands over as errors.
fn refuse_usage(error: &clap::Error, arguments: &[OsString]) -> u8 {
    let wants_json = arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    if !error.use_stderr() {
        let _ = error.print();
        return 0;
    }
    let (output, text) = (Output::new(String::new(), wants_json), error.to_string());
    if wants_json {
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        output.failure(None, &Facts::default(), &Usage(message.into()).into());
    } else {
        text.lines().for_each(|line| output.aside(line));
    }
    2
}
