//! What programs do. Most are described by tables in `manifests/gate/tools/`; code is only for those
//! whose arguments are a language of their own, or whose effect depends on the disk.

mod archive;
mod args;
mod container;
mod copy;
mod editor;
mod fanout;
mod files;
mod filters;
mod find;
mod general;
mod git;
mod inline;
mod passing;
mod pattern;
mod scripts;
mod sed;
mod sql;
mod streams;
mod system;
mod table;
mod tool;

pub use args::Args;
pub use scripts::stored_script;
pub use table::Tables;

use super::effect::Change;
use super::limits::Result;
use super::shell::{Scope, Shell, Status};
use super::value;

pub const READ_FIRST: &str = "curl -fsSL URL -o /tmp/script && cat /tmp/script";

/// One program with its arguments, in the shell that starts it.
pub struct Call<'a> {
    shell: &'a mut Shell,
    scope: &'a mut Scope,
    name: &'a str,
    words: &'a [String],
}

type Program = fn(&mut Call<'_>) -> Result<Status>;

fn coded(name: &str) -> Option<Program> {
    Some(match name {
        "rm" | "grm" | "unlink" => files::remove,
        "mkdir" => files::make_folder,
        "dd" => files::dd,
        "tee" | "sponge" => files::tee,
        "truncate" => files::truncate,
        "chmod" | "chown" | "chgrp" => files::permissions,
        "kill" => system::kill,
        "ps" => system::ps,
        "tr" => filters::translate,
        "crontab" => system::crontab,
        "cp" | "mv" | "install" => copy::copy,
        "ln" => copy::link,
        "rename" | "prename" => copy::rename,
        "tar" | "gtar" | "bsdtar" => archive::tar,
        "zip" => archive::zip,
        "unzip" => archive::unzip,
        _ if archive::is_compressor(name) => archive::compress,
        "ed" | "ex" | "vi" | "vim" | "nvim" => editor::edit,
        "patch" => editor::patch,
        "rsync" | "scp" => copy::sync,
        "find" | "gfind" => find::find,
        "fd" | "fdfind" => find::fd,
        "xargs" => fanout::xargs,
        "parallel" => fanout::parallel,
        "git" => git::git,
        "apply_patch" | "applypatch" => files::patch,
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" => scripts::shell,
        "echo" | "yes" => streams::echo,
        "printf" => streams::printf,
        "cat" => streams::cat,
        "mktemp" => streams::mktemp,
        "ls" => streams::list,
        "pwd" | "which" | "dirname" | "basename" | "realpath" | "readlink" | "date" | "uuidgen"
        | "whoami" => streams::name,
        "base64" => filters::base64,
        "grep" | "egrep" | "fgrep" => filters::grep,
        "head" | "tail" | "uniq" | "tac" => filters::subset,
        _ => return None,
    })
}

pub fn run(shell: &mut Shell, scope: &mut Scope, argv: &[String]) -> Result<Status> {
    let Some((path, words)) = argv.split_first() else { return Ok(Status::Success) };
    let name = value::base_name(path);
    let call = &mut Call { shell, scope, name, words };
    passing::pass_input_on(call);
    let followed = if path.contains('/') { scripts::executable(call, path)? } else { None };
    if let (None, Some(program)) = (followed, coded(name)) {
        let mut options = words.iter().take_while(|word| *word != "--");
        let passes_words_on =
            matches!(name, "echo" | "printf" | "xargs" | "find" | "git") || name.ends_with("sh");
        if !passes_words_on && options.any(|word| word == "--help" || word == "--version") {
            return call.opaque();
        }
        return program(call);
    }
    match (call.shell.tables.find(name), followed) {
        (Some(tool), _) => tool::apply(&tool, call),
        (None, Some(status)) => Ok(status),
        (None, None) => {
            if let Some(inner) = general::wrapped_command(call) {
                return call.start(inner, call.scope.clone());
            }
            // A program that was just built is being tried out, on whatever its author likes.
            if !path.split('/').any(|folder| matches!(folder, "target" | "build" | "dist" | "out")) {
                general::judge(call, &Args::parse(words, ""), None);
            }
            call.opaque()
        }
    }
}

impl Call<'_> {
    /// Ends a program whose output and status are unknown.
    fn opaque(&mut self) -> Result<Status> {
        if self.shell.is_captured() {
            let input = self.scope.stdin().unwrap_or_default();
            self.shell.spend(input.len() / 16)?;
            let output = value::derived_from(input);
            self.print_lines([output], "\n");
        }
        Ok(Status::Unknown)
    }

    fn print_lines<S: AsRef<str>>(&mut self, lines: impl IntoIterator<Item = S>, end: &str) {
        for line in lines {
            self.shell.print(line.as_ref());
            self.shell.print(end);
        }
    }

    fn stdin(&mut self) -> Result<String> {
        let text = self.scope.stdin().unwrap_or_default().to_string();
        self.shell.spend(text.len())?;
        Ok(text)
    }

    fn change(&mut self, word: &str, change: Change) -> Result<()> {
        self.shell.change(word, change, self.scope)
    }

    /// Starts another program, whose folder and variables do not come back.
    fn start(&mut self, argv: &[String], mut scope: Scope) -> Result<Status> {
        let status = self.shell.program(argv, &mut scope)?;
        self.scope.doubts = scope.doubts;
        if scope.machine == self.scope.machine {
            self.scope.saved = scope.saved;
        }
        Ok(status)
    }

    fn shell_text(&mut self, text: &str, scope: Scope) -> Result<Status> {
        self.shell.script(text, scope, self.scope)
    }
}
