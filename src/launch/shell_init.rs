//! Shell functions that send each host's usual command through `launch`.

use crate::Result;
use crate::host::Host;
use crate::text::shell_word;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// `mainframe` is how to call this program, and `options` go to each `launch`.
pub fn script(shell: Shell, mainframe: &str, options: &[&str]) -> Result<String> {
    let options: String = options.iter().map(|option| format!(" {option}")).collect();
    let function = |host: Host| {
        let (name, launch) = (host.manifest()?.command, format!("launch {host}{options} --"));
        Ok(match shell {
            // An alias of the same name would win over the function.
            Shell::Bash | Shell::Zsh => format!(
                "unalias {name} 2>/dev/null || true\nfunction {name} {{ command {} {launch} \"$@\"; }}\n",
                shell_word(mainframe)
            ),
            Shell::Fish => format!(
                "function {name}; command '{}' {launch} $argv; end\n",
                mainframe.replace('\\', r"\\").replace('\'', r"\'")
            ),
        })
    };
    Host::ALL.into_iter().map(function).collect()
}
