//! `agent-hook`: the gate without a seal, for hooks that a person sets up.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::cli::output::Output;
use crate::gate::hook::{self, Bindings, Format, settings};
use crate::{Result, disk, folders};

#[derive(Args)]
pub struct HookArgs {
    /// The host whose payloads arrive
    #[arg(long, default_value = "auto", value_parser = formats())]
    format: String,
    /// Print the settings that register this hook with the host
    #[arg(long)]
    print_config: bool,
}

fn formats() -> PossibleValuesParser {
    PossibleValuesParser::new(std::iter::once("auto").chain(Format::ALL.map(Format::name)))
}

/// A name for this executable that outlives an upgrade, where there is one.
fn lasting_path() -> Result<PathBuf> {
    let own = std::env::current_exe().map_err(|cause| disk::Error::io("find", "mainframe", cause))?;
    let link = folders::home().map(|home| home.join(".local/bin/mainframe"));
    Ok(link.filter(|link| link.canonicalize().ok() == own.canonicalize().ok()).unwrap_or(own))
}

pub fn agent_hook(HookArgs { format, print_config }: HookArgs, output: &Output) -> Result<()> {
    let format = Format::named(&format);
    if !print_config {
        output.set_exit_status(hook::serve(Ok(Bindings { format, ..Bindings::default() })));
        return Ok(());
    }
    let program = lasting_path()?;
    for format in Format::ALL.into_iter().filter(|each| format.is_none_or(|wanted| wanted == *each)) {
        let argv = [&program.to_string_lossy(), "agent-hook", "--format", format.name()].map(String::from);
        let (content, place) = (settings::file(format, &argv), settings::usual_place(format));
        if !output.json {
            output.aside(&format!("For {}, merge this into {place}:", format.name()));
        }
        let fields = serde_json::json!({"format": format.name(), "file": place, "content": content});
        output.document(&fields, || content.lines().map(String::from).collect());
    }
    Ok(())
}
