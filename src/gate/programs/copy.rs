//! Programs that put one file in the place of another: cp, mv, install, ln, rsync and scp.

use std::path::Path;

use super::{Args, Call, files};
use crate::gate::effect::{Change, Effect, Reach};
use crate::gate::limits::Result;
use crate::gate::shell::{Entry, Kind, REMOTE_HOME, Status, absolute};
use crate::gate::value::{self, UNKNOWN};

#[derive(Clone, Default)]
pub struct Transfer {
    /// A folder is copied with all that is in it.
    pub recurses: bool,
    pub moves: bool,
    /// Nothing that exists is replaced.
    pub spares: bool,
    /// What is replaced is first given another name.
    pub backs_up: bool,
    /// What the source lacks is deleted.
    pub mirrors: bool,
    pub except: Vec<String>,
}

/// Each source with the path that it lands on.
fn destinations<'a>(call: &mut Call<'_>, args: &Args<'a>) -> Vec<(&'a str, String)> {
    let (target, sources, is_folder) = match (args.value("-t --target-directory"), args.operands.split_last())
    {
        (Some(folder), _) => (folder, &args.operands[..], true),
        (None, Some((target, sources))) => {
            let is_folder = sources.len() > 1
                || target.ends_with('/')
                || call.shell.kind(target, call.scope) == Some(Kind::Folder);
            (*target, sources, is_folder && !args.has("-T --no-target-directory"))
        }
        (None, None) => return Vec::new(),
    };
    let land = |source: &str| {
        if is_folder { format!("{target}/{}", value::base_name(source)) } else { target.into() }
    };
    sources.iter().map(|source| (*source, land(source))).collect()
}

pub fn copy(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-t --target-directory -S --suffix -m --mode -o --owner -g --group");
    if call.name == "install" && args.has("-d") {
        args.operands.iter().for_each(|folder| files::expect_folder(call, folder));
        call.shell.emit(Effect::Write);
        return Ok(Status::Unknown);
    }
    let spares =
        args.has("-n --no-clobber") || args.has("-i") && !args.has("-f") && call.scope.stdin().is_none();
    let how = Transfer {
        moves: call.name == "mv",
        recurses: args.has("-r -R -a --recursive --archive") && !args.has("-s"),
        spares,
        backs_up: args.has("-b --backup"),
        ..Transfer::default()
    };
    for (source, target) in destinations(call, &args) {
        transfer(call, source, &target, &how)?;
    }
    Ok(Status::Unknown)
}

pub fn transfer(call: &mut Call<'_>, source: &str, target: &str, how: &Transfer) -> Result<()> {
    call.shell.depends_on(source);
    let (from, to) = (
        call.shell.local_path(source, !how.moves, call.scope),
        call.shell.local_path(target, true, call.scope),
    );
    let is_lost = to.as_ref().is_some_and(|to| call.shell.is_thrown_away(from.as_deref(), to));
    if how.moves {
        call.change(source, if is_lost { Change::Delete } else { Change::MoveAway })?;
    }
    let (Some(from), Some(to)) = (from, to) else {
        // Copies on another machine are how things get deployed, and an unknown name is seldom a taken one.
        let is_loss = !how.spares
            && !how.backs_up
            && (call.scope.is_local() && value::is_known(target) || source == "/dev/null");
        call.change(target, if is_loss { Change::Replace(None) } else { Change::Create })?;
        return if how.mirrors { mirror_unknown(call, target, how) } else { Ok(()) };
    };
    let existed = call.shell.view.kind(&to);
    let was_moved =
        matches!(call.shell.view.entry(&from), Entry::Gone) && call.shell.view.under(&from).next().is_some();
    let arrives = call.shell.can_create(&to);
    let is_whole =
        how.moves || how.recurses && how.except.is_empty() || call.shell.view.kind(&from) == Kind::File;
    if arrives && is_whole && !is_lost {
        call.shell.rescue(&from, call.scope);
    }
    // Another possible state of the same line has made this move already.
    if from == to || was_moved && how.moves {
        return Ok(());
    }
    if (how.spares || how.backs_up) && existed != Kind::Missing {
        return call.change(target, if how.spares { Change::Create } else { Change::Edit(None) });
    }
    if existed != Kind::Folder {
        return call.shell.replace(&from, &to, how.moves, call.scope);
    }
    merge(call, &from, &to, how)?;
    if how.moves && call.shell.view.kind(&from) != Kind::Missing {
        call.shell.view.transfer(&from, &to, false);
    } else if is_whole && !is_lost && !to.starts_with(&from) {
        for (name, _) in call.shell.view.list(&from).unwrap_or_default().iter().take(64) {
            if call.shell.view.kind(&to.join(name)) != Kind::Folder {
                call.shell.view.transfer(&from.join(name), &to.join(name), true);
                call.shell.rescue(&from.join(name), call.scope);
            }
        }
    }
    Ok(())
}

/// Copies a folder's content into a folder that exists.
fn merge(call: &mut Call<'_>, from: &Path, to: &Path, how: &Transfer) -> Result<()> {
    let reach = Reach { except: how.except.clone(), ..Reach::ALL };
    let mut pending = vec![(from.to_owned(), to.to_owned())];
    while let Some((from, to)) = pending.pop() {
        let (Some(new), Some(old)) = (call.shell.view.list(&from), call.shell.view.list(&to)) else {
            return call.shell.change_resolved(to, Change::Delete, reach, call.scope);
        };
        // What is new here is judged only for where it lands, which matters for hidden settings folders.
        let arrivals =
            new.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(b".") || new.len() < 64);
        for (name, _) in arrivals.filter(|(name, _)| old.binary_search_by(|entry| entry.0.cmp(name)).is_err())
        {
            call.shell.change_resolved(to.join(name), Change::Replace(None), Reach::ALL, call.scope)?;
        }
        for (name, kind) in old.iter().filter(|(name, _)| !reach.spares(&to.join(name))) {
            call.shell.spend(64 * (1 + how.except.len()))?;
            let change = match new.binary_search_by(|entry| entry.0.cmp(name)).map(|at| new[at].1) {
                Ok(Kind::Folder) if *kind == Kind::Folder => {
                    pending.push((from.join(name), to.join(name)));
                    continue;
                }
                Ok(_) => Change::Replace(None),
                Err(_) if how.mirrors => Change::Delete,
                Err(_) => continue,
            };
            call.shell.change_resolved(to.join(name), change, reach.clone(), call.scope)?;
        }
    }
    call.shell.change_resolved(to.into(), Change::Create, Reach::ALL, call.scope)
}

fn mirror_unknown(call: &mut Call<'_>, target: &str, how: &Transfer) -> Result<()> {
    let reach = Reach { except: how.except.clone(), ..Reach::ALL };
    call.shell.change_part(&format!("{target}/{UNKNOWN}"), Change::Delete, reach, call.scope)
}

pub fn link(call: &mut Call<'_>) -> Result<Status> {
    let mut args = Args::parse(call.words, "-t --target-directory -S --suffix");
    if args.operands.len() == 1 {
        args.operands.push(".");
    }
    let last = args.operands.last().and_then(|last| call.shell.local_path(last, false, call.scope));
    let replaces_link =
        args.has("-n -h") && last.is_some_and(|last| call.shell.view.kind(&last) == Kind::Link);
    let links = match args.operands[..] {
        [source, name] if replaces_link => vec![(source, name.into())],
        _ => destinations(call, &args),
    };
    for (source, name) in links {
        let path = call.shell.local_path(&name, false, call.scope);
        let kind = path.as_ref().map(|path| call.shell.view.kind(path));
        let replaces = args.has("-f --force") && !args.has("-b --backup");
        let change = match kind {
            Some(Kind::File) if replaces => Change::Delete,
            Some(Kind::Missing) => Change::Replace(None),
            _ => Change::Create,
        };
        call.change(&name, change)?;
        if let Some(path) =
            path.filter(|_| value::is_known(source) && (replaces || kind == Some(Kind::Missing)))
        {
            // Writing through a hard link reaches the original, just as through a symbolic one.
            let target =
                if args.has("-s --symbolic") { source.into() } else { absolute(&call.scope.cwd, source) };
            call.shell.view.put(path, Entry::Link(target.into()));
        }
    }
    Ok(Status::Unknown)
}

/// The name after `s/old/new/`, where `old` is plain text with anchors at most.
fn substituted(expression: &str, name: &str) -> Option<String> {
    let [_, old, new, flags] = expression.split('/').collect::<Vec<_>>()[..] else { return None };
    let text = old.trim_start_matches('^').trim_end_matches('$').replace("\\.", ".");
    if text.is_empty() || [&text, new].concat().contains(['\\', '$', '*', '+', '?', '(', '[', '|']) {
        return None;
    }
    match () {
        () if old.ends_with('$') => name.strip_suffix(&text).map(|rest| format!("{rest}{new}")),
        () if old.starts_with('^') => name.strip_prefix(&text).map(|rest| format!("{new}{rest}")),
        () => Some(name.replacen(&text, new, if flags.contains('g') { 16 } else { 1 })),
    }
}

/// Perl's `rename s/old/new/ FILES`, and util-linux's `rename OLD NEW FILES`.
pub fn rename(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "");
    let (rule, files) = match &args.operands[..] {
        _ if args.has("-n --no-act --nono --dry-run") => return call.opaque(),
        [first, ..] if first.starts_with("s/") || first.starts_with("y/") => args.operands.split_at(1),
        all => all.split_at(all.len().min(2)),
    };
    let spares = if rule.len() == 1 { !args.has("-f --force") } else { args.has("-o --no-overwrite") };
    for file in files {
        call.shell.spend(rule.iter().map(|word| word.len() * 16).sum())?;
        let target = match rule {
            [old, new] => Some(file.replacen(old, new, 1)),
            _ => substituted(rule[0], file),
        };
        match target {
            Some(target) => {
                transfer(call, file, &target, &Transfer { moves: true, spares, ..Transfer::default() })?
            }
            None => call.change(file, Change::MoveAway)?,
        }
    }
    call.opaque()
}

/// The path in `host:path`.
fn remote_path(word: &str) -> Option<&str> {
    word.split_once(':').filter(|(host, _)| !host.contains('/')).map(|(_, path)| path)
}

pub fn sync(call: &mut Call<'_>) -> Result<Status> {
    let valued = match call.name {
        "scp" => "-P -i -o -F -J -l -c -S",
        _ => {
            "-e --rsh --exclude --include --filter -f --exclude-from --include-from --files-from --rsync-path \
              --backup-dir --link-dest --chmod --chown --port --bwlimit --timeout --log-file --suffix"
        }
    };
    let args = Args::parse(call.words, valued);
    let Some((target, sources)) =
        args.operands.split_last().filter(|_| !args.has("-n --dry-run --list-only"))
    else {
        return call.opaque();
    };
    let spared = args.values("--exclude").filter(|_| !args.has("--delete-excluded"));
    let how = Transfer {
        moves: false,
        recurses: args.has("-a --archive -r --recursive")
            && !args.has(
                "-f --filter -C --exclude-from --files-from --max-size --min-size -u --update --existing",
            ),
        spares: args.has("--ignore-existing"),
        backs_up: args.has("-b --backup"),
        mirrors: args
            .flags
            .iter()
            .any(|flag| flag.name().starts_with("--del") && flag.name() != "--delay-updates"),
        except: spared.map(|pattern| value::base_name(pattern).into()).collect(),
    };
    for source in sources {
        let is_folder = call.shell.kind(source, call.scope) != Some(Kind::File);
        let into = remote_path(target).is_some()
            || sources.len() > 1
            || call.shell.kind(target, call.scope) == Some(Kind::Folder);
        let adds_name =
            !source.ends_with('/') && (into || is_folder && call.name == "rsync" && args.has("-a -r"));
        let name = if adds_name { value::base_name(remote_path(source).unwrap_or(source)) } else { "" };
        let landing =
            format!("{}{}{name}", remote_path(target).unwrap_or(target), if adds_name { "/" } else { "" });
        if remote_path(target).is_some() {
            let change = if how.mirrors && is_folder { Change::Delete } else { Change::Create };
            call.shell.change_elsewhere(&absolute(REMOTE_HOME, landing.trim_start_matches("~/")), &change);
        } else {
            let from = if remote_path(source).is_some() { UNKNOWN } else { source };
            let moves = args.has("--remove-source-files") && from != UNKNOWN;
            transfer(call, from, &landing, &Transfer { moves, ..how.clone() })?;
        }
    }
    call.opaque()
}
