//! Code that a line runs: shells, interpreters, script files and `package.json` scripts.

use std::path::Path;
use std::rc::Rc;

use super::table::{Interprets, Language, Tool};
use super::{Args, Call, READ_FIRST, general, inline, sql, tool};
use crate::gate::limits::Result;
use crate::gate::place::Zone;
use crate::gate::rule::Rule;
use crate::gate::shell::{Entry, Scope, Shell, Status, absolute};
use crate::gate::value::{self, FETCHED, HOLES};
use crate::gate::{names, wildcard};

/// Build tools write these, for every machine at once. They are programs, not someone's script.
const GENERATED: &str = "configure config.status libtool ltmain.sh gradlew mvnw activate";

pub struct Script {
    pub text: Rc<str>,
    /// It was on disk before this line.
    pub stored: bool,
}

/// The text of a script that is the user's or the agent's own. Installed software is not read.
pub fn stored_script(shell: &mut Shell, scope: &Scope, word: &str) -> Option<Script> {
    shell.depends_on(word);
    let path = shell.local_path(word, true, scope)?;
    if path == Path::new("/dev/stdin") {
        return Some(Script { text: scope.stdin()?.into(), stored: false });
    }
    if let Entry::File(text) = shell.view.entry(&path) {
        return Some(Script { text: text.as_str().into(), stored: false });
    }
    let zone = shell.places.zone(&path);
    let own = shell
        .places
        .roots_of(zone)
        .find_map(|root| path.strip_prefix(root).ok())
        .unwrap_or(&path)
        .to_string_lossy();
    let is_installed = zone == Zone::System
        || zone == Zone::Home && own.starts_with('.')
        || own
            .split('/')
            .any(|name| names::is_cache(name) || matches!(name, ".venv" | "venv" | "vendor" | "target"));
    if is_installed || wildcard::any(GENERATED, value::base_name(word)) {
        return None;
    }
    shell.view.read(&path).filter(|text| !text.contains('\0')).map(|text| Script { text, stored: true })
}

fn run_file(call: &mut Call<'_>, language: Language, script: &Script, argv: &[String]) -> Result<Status> {
    let (scope, name, words) = (&mut *call.scope, call.name, call.words);
    call.shell.once(&argv[0], |shell| {
        let was_stored = std::mem::replace(&mut shell.in_stored_script, script.stored);
        let call = &mut Call { shell, scope, name, words };
        let status = if language == Language::Shell {
            let mut child = call.scope.child();
            child.arguments = argv.into();
            call.shell_text(&script.text, child)
        } else {
            inline::run(call, language, &script.text, argv).and_then(|()| call.opaque())
        };
        call.shell.in_stored_script = was_stored;
        status
    })
}

/// A program named by its path. `None` unless it is a script that can be read.
pub fn executable(call: &mut Call<'_>, path: &str) -> Result<Option<Status>> {
    let Some(script) = stored_script(call.shell, call.scope, path) else { return Ok(None) };
    let first_line = script.text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
    let mut names = first_line.split_ascii_whitespace().map(value::base_name);
    let language = match names.find(|word| *word != "env" && !word.starts_with('-')).unwrap_or("sh") {
        "sh" | "bash" | "dash" | "ksh" => Language::Shell,
        other => match call.shell.tables.find(other).as_ref().and_then(|tool| tool.interprets.as_ref()) {
            Some(interprets) => interprets.language,
            None => return Ok(None),
        },
    };
    let argv: Vec<_> = std::iter::once(path.into()).chain(call.words.iter().cloned()).collect();
    let status = run_file(call, language, &script, &argv)?;
    Ok((language == Language::Shell).then_some(status))
}

pub fn shell(call: &mut Call<'_>) -> Result<Status> {
    // `+x` switches an option off, and is no script.
    let dashed = |word: &String| {
        word.strip_prefix('+')
            .map_or_else(|| word.clone(), |letters| if letters == "o" { "-o" } else { "-x" }.into())
    };
    let words: Vec<_> = call.words.iter().map(dashed).collect();
    let args = Args::parse_until(&words, "-o -O --rcfile --init-file", 1);
    if args.has("-n --help --version") {
        return call.opaque();
    }
    let rest = args.origins.first().map_or(&[][..], |(at, _)| &call.words[*at..]);
    let mut child = call.scope.child();
    let options = if args.has("-e") { "set -e; " } else { "" };
    match rest.split_first() {
        Some((text, arguments)) if args.has("-c") => {
            if !arguments.is_empty() {
                child.arguments = arguments.into();
            }
            call.shell_text(&format!("{options}{text}"), child)
        }
        Some((file, _)) if !args.has("-s") && file != "-" => {
            match stored_script(call.shell, call.scope, file) {
                Some(script) => run_file(call, Language::Shell, &script, rest),
                None => as_program(call, rest),
            }
        }
        _ => {
            let text = piped_code(call)?;
            child.arguments = std::iter::once(call.name.into()).chain(rest.iter().cloned()).collect();
            child.set_stdin(None);
            call.shell_text(&format!("{options}{text}"), child)
        }
    }
}

fn piped_code(call: &mut Call<'_>) -> Result<String> {
    let text = call.stdin()?;
    if text.trim() == value::UNKNOWN {
        call.shell.hazard(Rule::HiddenCode, "", Some("cat > /tmp/script && cat /tmp/script"));
    }
    Ok(text)
}

/// A script that is judged by its name and arguments, such as `manage.py flush`.
fn as_program(call: &mut Call<'_>, argv: &[String]) -> Result<Status> {
    let Some((path, words)) = argv.split_first() else { return call.opaque() };
    let call = &mut Call { shell: call.shell, scope: call.scope, name: value::base_name(path), words };
    match call.shell.tables.find(call.name).filter(|tool| tool.interprets.is_none()) {
        Some(tool) => tool::apply(&tool, call),
        None => {
            general::judge(call, &Args::parse(words, ""), None);
            call.opaque()
        }
    }
}

pub fn interpreter(call: &mut Call<'_>, tool: &Tool, interprets: &Interprets) -> Result<()> {
    let words = call.words;
    if let Some(at) =
        words.iter().take_while(|word| word.starts_with('-')).position(|word| *word == interprets.module)
    {
        return call.start(&words[at + 1..], call.scope.clone()).map(drop);
    }
    let args = Args::parse_until(words, &tool.valued, 1);
    let rest = args.origins.first().map_or(&[][..], |(at, _)| &words[*at..]);
    let code: Vec<_> = args.values(&interprets.inline).collect();
    if !code.is_empty() {
        let argv: Vec<_> = std::iter::once(String::new()).chain(rest.iter().cloned()).collect();
        return inline::run(call, interprets.language, &code.join("\n"), &argv);
    }
    match rest.first().filter(|file| *file != "-") {
        None if args.only_shows() => Ok(()),
        None => {
            let text = call.stdin()?;
            inline::run(call, interprets.language, &text, rest)
        }
        Some(file) => {
            if let Some(script) = stored_script(call.shell, call.scope, file) {
                run_file(call, interprets.language, &script, rest)?;
            }
            as_program(call, rest).map(drop)
        }
    }
}

/// `subject` is the tool's first operand.
pub fn run_text(call: &mut Call<'_>, language: Language, text: &str, subject: Option<&str>) -> Result<()> {
    call.shell.depends_on(text);
    match language {
        Language::Shell => call.shell_text(text, call.scope.child()).map(drop),
        Language::RemoteShell => call.shell_text(text, tool::remote(call)).map(drop),
        Language::Sql | Language::SqlFile => {
            if text.trim_start().starts_with(FETCHED) {
                call.shell.hazard(Rule::FetchedCode, "", Some(READ_FIRST));
            }
            sql::run(call, text, subject.filter(|_| language == Language::SqlFile))
        }
        Language::Arguments => text.lines().filter(|line| !line.starts_with(HOLES)).try_for_each(|line| {
            let argv: Vec<_> =
                std::iter::once(call.name).chain(line.split_whitespace()).map(String::from).collect();
            let mut scope = call.scope.clone();
            scope.set_stdin(None);
            call.start(&argv, scope).map(drop)
        }),
        _ => inline::run(call, language, text, &[]),
    }
}

/// `npm run NAME`, where operand `at` is the name.
pub fn package_script(call: &mut Call<'_>, args: &Args<'_>, at: usize) -> Result<()> {
    let Some(name) = args.operands.get(at) else { return Ok(()) };
    if args.operands[0] == "pkg" {
        call.shell.new_scripts.extend(args.operands[at..].iter().map(|word| word.to_string()));
        return Ok(());
    }
    let folder = absolute(&call.scope.cwd, args.value("--prefix -C --dir --cwd").unwrap_or("."));
    let in_other_package = args.has("-w --workspace --filter -F");
    let package = Path::new(&folder).ancestors().take(16).filter(|_| !in_other_package).find_map(|folder| {
        let path = call.shell.local_path(&format!("{}/package.json", folder.display()), true, call.scope)?;
        Some((folder.to_string_lossy(), call.shell.view.read(&path)?))
    });
    let json = package.as_ref().and_then(|(_, text)| serde_json::from_str::<serde_json::Value>(text).ok());
    let new_scripts = call.shell.new_scripts.clone();
    call.shell.spend(new_scripts.iter().map(|word| word.len() + 64).sum())?;
    let script = |name: &str| {
        let new = new_scripts.iter().rev().find_map(|word| word.strip_prefix(&format!("scripts.{name}=")));
        new.or_else(|| json.as_ref()?.get("scripts")?.get(name)?.as_str())
    };
    let rest = &call.words[args.origins[at].0..];
    let (Some((folder, _)), Some(body)) = (&package, script(name)) else {
        // With no such script, `yarn NAME` runs an installed tool; and the name may tell what it does.
        if at == 0
            && call.name != "npm"
            && call.shell.tables.find(name).is_some_and(|tool| tool.package_scripts.is_empty())
        {
            return call.start(rest, call.scope.clone()).map(drop);
        }
        if at > 0 || name.contains(':') {
            general::judge(call, &Args::parse(rest, ""), None);
        }
        return Ok(());
    };
    let hook = |when: &str| script(&format!("{when}{name}")).unwrap_or(":");
    // Arguments follow the script's last command, if that is a simple one.
    let is_compound =
        [")", "}", ";", "&", "done", "fi", "esac"].iter().any(|end| body.trim_end().ends_with(end));
    let arguments = if is_compound { "" } else { "\"$@\"" };
    let text = format!("( {}\n)\n( {body} {arguments}\n)\n( {}\n)", hook("pre"), hook("post"));
    let argv: Vec<_> = std::iter::once(format!("{folder}:{name}"))
        .chain(rest[1..].iter().filter(|word| *word != "--").cloned())
        .collect();
    let mut scope = call.scope.clone();
    scope.cwd = folder.as_ref().into();
    let inner = &mut Call { shell: call.shell, scope: &mut scope, name: call.name, words: call.words };
    run_file(inner, Language::Shell, &Script { text: text.into(), stored: true }, &argv).map(drop)
}
