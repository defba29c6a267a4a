//! The commands that change the shell itself.

use std::rc::Rc;

use super::scope::Flow;
use super::{Kind, Scope, Share, Shell, Status, absolute};
use crate::gate::effect::Effect;
use crate::gate::limits::Result;
use crate::gate::programs::{Args, stored_script};
use crate::gate::value::{self, UNKNOWN};

impl Shell {
    /// `None` when `argv` is not one of them.
    pub(super) fn builtin(&mut self, argv: &[String], scope: &mut Scope) -> Result<Option<Vec<Scope>>> {
        let Some((name, words)) = argv.split_first() else { return Ok(None) };
        let status = match name.as_str() {
            "command" if words.len() == 2 && words[0] == "-v" => {
                self.program(&["which".into(), words[1].clone()], scope)?
            }
            "builtin" | "command" => {
                return if words.first().is_some_and(|word| word == "builtin" || word == "command") {
                    Ok(None)
                } else {
                    self.builtin(words, scope)
                };
            }
            "cd" | "pushd" | "popd" | "eval" | "source" | "." => {
                let states = self.as_command(&argv.join(" "), |shell| {
                    shell.emit(Effect::Run);
                    match name.as_str() {
                        "eval" => shell.evaluate(&words.join(" "), scope.clone()),
                        "source" | "." => shell.source(words, scope.clone()),
                        _ => Ok(shell.change_folder(name, words, scope.clone())),
                    }
                });
                return states.map(Some);
            }
            "exit" | "return" | "break" | "continue" => {
                scope.flow = match name.as_str() {
                    "exit" => Flow::Exit,
                    "return" => Flow::Return,
                    "break" => Flow::Break,
                    _ => Flow::Continue,
                };
                words
                    .first()
                    .and_then(|code| code.parse::<u8>().ok())
                    .map_or(Status::Unknown, |code| Status::of(code == 0))
            }
            ":" | "true" => Status::Success,
            "false" => Status::Failure,
            "test" | "[" => {
                return Ok(Some(
                    self.test(words.strip_suffix(&["]".into()]).unwrap_or(words), scope.clone()),
                ));
            }
            "read" => self.read(words, scope),
            _ => match self.setting(name, words, scope) {
                Some(status) => status,
                None => return Ok(None),
            },
        };
        Ok(Some(vec![scope.clone().with(status)]))
    }

    fn setting(&mut self, name: &str, words: &[String], scope: &mut Scope) -> Option<Status> {
        match (name, words) {
            ("set", _) => set_options(words, scope),
            ("shopt", _) => scope.globs_hidden |= words.iter().any(|word| word == "dotglob"),
            ("unset", _) => words.iter().for_each(|word| self.set(word, Vec::new(), scope)),
            ("shift", _) => {
                let count = words.first().and_then(|count| count.parse::<u16>().ok()).map_or(1, usize::from);
                let (program, rest) =
                    (scope.arguments.iter().take(1), scope.arguments.iter().skip(1 + count));
                scope.arguments = program.chain(rest).cloned().collect();
            }
            ("trap", _) => {
                let action =
                    words.iter().find(|word| *word != "--").filter(|action| !action.starts_with('-'));
                scope.traps.extend(action.map(|action| Rc::from(action.as_str())));
            }
            ("mapfile" | "readarray", _) => {
                let lines = scope
                    .stdin()
                    .unwrap_or(UNKNOWN)
                    .split_terminator(['\n', '\0'])
                    .map(String::from)
                    .collect();
                let array = words.last().filter(|word| !word.starts_with('-'));
                self.set(array.map_or("MAPFILE", |name| name), lines, scope);
            }
            ("getopts", [_, variable, ..]) | ("printf", [_, variable, ..])
                if name == "getopts" || words[0] == "-v" =>
            {
                self.set(variable, vec![UNKNOWN.into()], scope);
                self.set("OPTARG", vec![UNKNOWN.into()], scope);
                return Some(Status::Unknown);
            }
            ("let", _) => self.forget_named(&words.join(" "), scope),
            _ => return None,
        }
        Some(Status::Success)
    }

    fn change_folder(&mut self, name: &str, words: &[String], scope: Scope) -> Vec<Scope> {
        let mut moved = scope.clone();
        let operand = words.iter().find(|word| *word == "-" || !word.starts_with('-'));
        let target = match (name, operand.map(String::as_str)) {
            ("popd", _) => moved.folder_stack.pop().map(|folder| folder.to_string()),
            (_, None) => self.scalar("HOME", &scope),
            (_, Some("-")) => self.scalar("OLDPWD", &scope),
            (_, Some(path)) => Some(path.into()),
        };
        let Some(target) = target else { return vec![scope.with(Status::Failure)] };
        if name == "pushd" {
            moved.folder_stack.push(scope.cwd.clone());
        }
        self.set("OLDPWD", vec![scope.cwd.to_string()], &mut moved);
        moved.cwd = super::targets::tidy(&absolute(&scope.cwd, &target)).into();
        let is_missing = self
            .local_path(&moved.cwd, true, &scope)
            .is_some_and(|path| self.view.kind(&path) != Kind::Folder);
        let mut states = vec![moved.with(Status::Success)];
        // A missing folder may yet be made by an earlier program, so both outcomes stay open.
        if is_missing {
            states.push(scope.with(Status::Failure));
        }
        states
    }

    fn source(&mut self, words: &[String], mut scope: Scope) -> Result<Vec<Scope>> {
        let script = words.first().and_then(|file| stored_script(self, &scope, file));
        let Some(script) = script else { return Ok(vec![scope.with(Status::Unknown)]) };
        let (mut states, outer) = (vec![scope.clone()], scope.arguments.clone());
        if words.len() > 1 {
            scope.arguments = words.into();
        }
        self.once(&words[0], |shell| {
            let was_stored = std::mem::replace(&mut shell.in_stored_script, script.stored);
            states = shell.evaluate(&script.text, scope)?;
            shell.in_stored_script = was_stored;
            Ok(Status::Unknown)
        })?;
        let leave = |state: Scope| {
            let flow = if state.flow == Flow::Return { Flow::Next } else { state.flow };
            Scope { flow, arguments: outer.clone(), ..state }
        };
        Ok(states.into_iter().map(leave).collect())
    }

    fn read(&mut self, words: &[String], scope: &mut Scope) -> Status {
        let args = Args::parse(words, "-d -n -N -p -t -u -a -i");
        let rest = scope.stdin().filter(|_| !args.has("-u"));
        let (line, status) = match rest.map(|rest| rest.split_inclusive(['\n', '\0']).next()) {
            None => (UNKNOWN.into(), Status::Unknown),
            Some(None) => (String::new(), Status::Failure),
            Some(Some(line)) => {
                (line.to_string(), if value::is_known(line) { Status::Success } else { Status::Unknown })
            }
        };
        if let Some(input) = scope.input.as_mut().filter(|input| input.text[input.read..].starts_with(&line))
        {
            input.read += line.len();
        }
        let separators = self.scalar("IFS", scope).unwrap_or_else(|| " \t".into());
        let separates = |c: char| separators.contains(c);
        let mut line = line.trim_end_matches(['\n', '\0']).trim_matches(|c: char| c == ' ' && separates(c));
        if let Some(array) = args.value("-a") {
            self.set(array, line.split(separates).map(String::from).collect(), scope);
        }
        let names = if args.operands.is_empty() { vec!["REPLY"] } else { args.operands };
        let lineage = scope.stdin_lineage().cut_to(Share::Unknown);
        for (at, name) in names.iter().enumerate() {
            let whole = (line, if value::is_known(line) { "" } else { UNKNOWN });
            let (field, rest) = line.split_once(separates).filter(|_| at + 1 < names.len()).unwrap_or(whole);
            self.set(name, vec![field.into()], scope);
            self.work += lineage.cost();
            self.lineages.insert(name.to_string(), lineage.clone());
            line = rest.trim_start();
        }
        status
    }
}

fn set_options(words: &[String], scope: &mut Scope) {
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word == "--" || !word.starts_with(['-', '+']) {
            let first = Some(word).filter(|word| *word != "--");
            scope.arguments = scope.arguments.iter().take(1).chain(first).chain(words).cloned().collect();
            return;
        }
        let long = if word.ends_with('o') { words.next().map_or("", |name| name) } else { "" };
        if word.contains('e') || long == "errexit" {
            scope.exits_on_error = word.starts_with('-');
        }
        if long == "pipefail" {
            scope.fails_with_pipe = word.starts_with('-');
        }
        if word.contains('u') || long == "nounset" {
            scope.exits_on_unset = word.starts_with('-');
        }
    }
}
