//! Applies a tool's table to one call.

use std::rc::Rc;

use super::table::{Code, FileEffect, Files, Language, On, Runs, Tool};
use super::{Args, Call, archive, container, general, passing, pattern, scripts, sed};
use crate::gate::effect::{Change, Effect, Reach};
use crate::gate::limits::Result;
use crate::gate::names;
use crate::gate::rule::Rule;
use crate::gate::shell::{Entry, Kind, Lineage, Machine, REMOTE_HOME, Scope, Share, Status, absolute};
use crate::gate::value::{self, FETCHED, UNKNOWN};

/// A subcommand and its own operands never take more words than this.
const MOST_LEADING: usize = 6;
const MOST_CREATED: usize = 16;

pub fn apply(tool: &Tool, call: &mut Call<'_>) -> Result<Status> {
    let patterns = tool.stop.values().map(Vec::len).sum::<usize>() + tool.runs.len() * MOST_LEADING;
    let bytes: usize = call.words.iter().map(|word| 16 + word.len().min(pattern::LONGEST_WORD) / 2).sum();
    call.shell.spend((patterns + tool.files.len()) * (bytes + 16))?;
    for runs in &tool.runs {
        if let Some(status) = run_inner(tool, runs, call)? {
            return Ok(status);
        }
    }
    let args = Args::parse(call.words, &tool.valued);
    let mut settings = tool.except_with.iter().filter_map(|setting| setting.split_once('='));
    let is_excepted =
        settings.any(|(name, text)| call.shell.scalar(name, call.scope).as_deref() == Some(text));
    let applies = !args.only_shows() && !is_excepted && !pattern::any(&tool.except, &args);
    if applies {
        let stop = tool.stop.iter().find(|(_, patterns)| pattern::any(patterns, &args));
        match stop {
            Some(_)
                if tool
                    .undoes
                    .as_ref()
                    .is_some_and(|maker| call.scope.saved.created.contains(&creation(maker, &args))) =>
            {
                call.shell.emit(Effect::Write);
            }
            Some((rule, _)) => hazard(call, *rule, tool.instead.as_deref()),
            None if tool.general.is_some() => general::judge(call, &args, Some(tool)),
            None => {}
        }
        if tool.creates && call.scope.saved.created.len() < MOST_CREATED {
            let made = creation(call.name, &args);
            // It fails if the name is taken, and then what has that name is someone else's.
            call.shell.may_not_save = !made.contains(value::FRESH);
            Rc::make_mut(&mut call.scope.saved).created.extend(value::is_known(&made).then_some(made));
        }
        if pattern::any(&tool.writes, &args) {
            call.shell.emit(Effect::Write);
        }
        for code in tool.code.iter().filter(|code| pattern::matches(&code.when, &args).is_some()) {
            run_code(code, &args, call)?;
        }
        for files in tool.files.iter().filter(|files| pattern::matches(&files.when, &args).is_some()) {
            change_files(tool, files, &args, call)?;
        }
        if let Some(at) = tool.package_scripts.iter().find_map(|when| pattern::matches(when, &args)) {
            scripts::package_script(call, &args, at)?;
        }
    }
    if let Some(interprets) = &tool.interprets {
        scripts::interpreter(call, tool, interprets)?;
    }
    if pattern::any(&tool.prints_cache, &args) {
        let home = call.shell.scalar("HOME", call.scope).unwrap_or_else(|| UNKNOWN.into());
        call.print_lines([format!("{home}/.cache/{}", call.name)], "\n");
        return Ok(Status::Unknown);
    }
    if pattern::any(&tool.prints_scratch, &args) {
        let name = call.shell.fresh_name();
        call.print_lines([name], "\n");
        return Ok(Status::Unknown);
    }
    if tool.filters && call.shell.is_captured() {
        let text = super::streams::input(call, &args.operands)?;
        call.shell.print(&text);
        return Ok(Status::Unknown);
    }
    if call.name == "sed" && call.shell.is_captured() && sed::substitute(call)? {
        return Ok(Status::Unknown);
    }
    if tool.fetches {
        call.print_lines([FETCHED], "\n");
        return Ok(Status::Unknown);
    }
    call.opaque()
}

/// Names what `maker` creates with these arguments, and on which server.
fn creation(maker: &str, args: &Args<'_>) -> String {
    let places = args.values("-h --host -p --port").chain(args.operands.last().copied());
    places.fold(maker.into(), |text, word| text + " " + word)
}

fn hazard(call: &mut Call<'_>, rule: Rule, instead: Option<&str>) {
    let is_machine_rule = rule.id().starts_with("system.") || rule == Rule::GuardCommand;
    if !(is_machine_rule && matches!(call.scope.machine, Machine::Throwaway(_))) {
        let help = format!("{} --help", call.name);
        call.shell.hazard(rule, "", Some(instead.unwrap_or(&help)));
    }
}

/// `None` when the line does not have this form.
fn run_inner(tool: &Tool, runs: &Runs, call: &mut Call<'_>) -> Result<Option<Status>> {
    let words = call.words;
    let found = if runs.after_dashes {
        words.iter().position(|word| word == "--").and_then(|at| {
            let args = Args::parse(&words[..at], &tool.valued);
            pattern::matches(&runs.when, &args).map(|_| (args, at + 1))
        })
    } else {
        // Read one operand more each time, so that the inner command's options are never taken for ours.
        (1..=MOST_LEADING).find_map(|count| {
            let args = Args::parse_until(words, &tool.valued, count);
            let start = args.origins.get(pattern::matches(&runs.when, &args)?)?.0;
            Some((args, start))
        })
    };
    let Some((args, start)) =
        found.filter(|(args, _)| !args.has("--help") && !pattern::any(&tool.except, args))
    else {
        return Ok(None);
    };
    if let Some((rule, _)) = tool
        .stop
        .iter()
        .find(|(rule, patterns)| **rule == Rule::GuardCommand && pattern::any(patterns, &args))
    {
        hazard(call, *rule, tool.instead.as_deref());
    }
    let mut argv = &words[start..];
    let mut scope = match runs.on {
        On::Here => call.scope.clone(),
        On::Remote => remote(call),
        On::NewContainer => container::scope(call, &args),
    };
    if let Some(folder) = args.value(&runs.folder) {
        scope.cwd = absolute(&scope.cwd, folder).into();
    }
    while let Some((name, text)) = argv.first().and_then(|word| word.split_once('=')).filter(|_| !runs.joined)
    {
        scope.export(name, text);
        argv = &argv[1..];
    }
    if runs.joined {
        return call.shell_text(&argv.join(" "), scope.child()).map(Some);
    }
    let entry = (runs.on == On::NewContainer).then(|| container::entry_point(call, &args, argv)).flatten();
    call.start(&entry.into_iter().chain(argv.iter().cloned()).collect::<Vec<_>>(), scope).map(Some)
}

pub fn remote(call: &Call<'_>) -> Scope {
    call.scope.elsewhere(REMOTE_HOME, Machine::Remote)
}

fn run_code(code: &Code, args: &Args<'_>, call: &mut Call<'_>) -> Result<()> {
    let mut texts: Vec<String> = pattern::select(&code.text, args).into_iter().map(String::from).collect();
    for file in pattern::select(&code.file, args) {
        texts.push(if file == "-" { call.stdin()? } else { call.shell.content(file, call.scope) });
    }
    if texts.is_empty() && code.stdin {
        texts.push(call.stdin()?);
    }
    if matches!(code.language, Language::Sql | Language::SqlFile) {
        // Several `-c` share one session, and so one transaction.
        texts = vec![texts.join(";\n")];
    }
    let is_binary = |text: &str| code.language == Language::Arguments && text.contains('\0');
    for text in texts.iter().filter(|text| !text.is_empty() && !is_binary(text)) {
        scripts::run_text(call, code.language, text, args.operands.first().copied())?;
    }
    Ok(())
}

fn change_files(tool: &Tool, files: &Files, args: &Args<'_>, call: &mut Call<'_>) -> Result<()> {
    let content = if tool.fetches { FETCHED } else { UNKNOWN };
    let paths = pattern::select(&files.paths, args);
    for (at, &path) in paths.iter().enumerate().filter(|(_, path)| **path != "-") {
        match files.effect {
            // Such tools often expand wildcards themselves.
            FileEffect::Delete if path.contains('*') && call.scope.is_local() => {
                let found =
                    call.shell.view.glob(&call.scope.cwd, path, true).unwrap_or_else(|| vec![UNKNOWN.into()]);
                found.iter().try_for_each(|path| call.change(path, Change::Delete))?;
            }
            FileEffect::Delete => call.change(path, Change::Delete)?,
            FileEffect::Edit => call.change(path, Change::Edit(None))?,
            FileEffect::Create => {
                call.change(path, Change::Create)?;
                if let Some(text) = &files.text
                    && let Some(place) = call.shell.local_path(path, true, call.scope)
                {
                    call.shell.view.put(place, Entry::file(text));
                }
            }
            FileEffect::Pack => {
                let members: Vec<_> = paths[at + 1..].iter().map(|path| path.to_string()).collect();
                return archive::pack(
                    call,
                    path,
                    &members,
                    &archive::Packing { adds: true, moves: true, recurses: true },
                );
            }
            FileEffect::MoveAway => call.change(path, Change::MoveAway)?,
            FileEffect::Permissions => call.change(path, Change::Permissions { sweeping: true })?,
            FileEffect::Clear => {
                let reach = Reach { except: vec![".git".into()], ..Reach::ALL };
                call.shell.change_part(&format!("{path}/{UNKNOWN}"), Change::Delete, reach, call.scope)?;
            }
            FileEffect::Receive if at == 0 || path.contains(':') || !value::is_known(path) => {}
            FileEffect::Receive => {
                let name = value::base_name(paths[0].rsplit(':').next().unwrap_or_default());
                let into = call.shell.kind(path, call.scope) == Some(Kind::Folder);
                let landing = if into { format!("{path}/{name}") } else { path.into() };
                let is_sure = call.scope.is_local() && value::is_known(&landing);
                call.change(&landing, if is_sure { Change::Replace(None) } else { Change::Create })?;
            }
            FileEffect::Replace => {
                let lineage = if names::only_describes(call.name) {
                    Lineage::default()
                } else {
                    // The output's own word is no input, but another word with the same name is.
                    let inputs = args.operands.iter().copied().chain(args.values("-i"));
                    let others = inputs.take(16).filter(|word| !std::ptr::eq(*word, path));
                    call.shell
                        .lineage_of_input(&others.collect::<Vec<_>>(), call.scope)
                        .cut_to(Share::Unknown)
                        .closed()
                };
                // A tool that fails leaves its own input alone, but another file may be left empty.
                let step = passing::step(call, args);
                call.scope.doubts.lift(step);
                call.shell.write(path, false, content, &lineage.through(step), call.scope)?;
                call.scope.doubts.raise(step);
            }
            FileEffect::Format if path.starts_with("/dev/") || !value::is_known(path) => {
                hazard(call, Rule::Disk, Some("lsblk -f"));
            }
            FileEffect::Format => call.change(path, Change::Replace(None))?,
            FileEffect::Download => {
                let name = value::base_name(path.split(['?', '#']).next().unwrap_or(path));
                call.change(name, Change::Create)?;
                let place = call.shell.local_path(name, true, call.scope);
                if let Some(place) = place.filter(|place| call.shell.view.kind(place) == Kind::Missing) {
                    call.shell.view.put(place, Entry::file(content));
                }
            }
        }
    }
    Ok(())
}
