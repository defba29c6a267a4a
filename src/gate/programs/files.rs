//! Programs that delete, write or lock files.

use super::{Args, Call};
use crate::gate::edits;
use crate::gate::effect::Change;
use crate::gate::limits::Result;
use crate::gate::shell::{Entry, Kind, Status};
use crate::gate::value::UNKNOWN;

pub fn remove(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "");
    // The agent's own shell may know a variable that is empty here.
    if call.shell.read_unset.is_some() && args.operands.iter().all(|path| path.is_empty()) {
        call.change(UNKNOWN, Change::Delete)?;
    }
    let recurses =
        args.has("-r -R --recursive") || args.flags.iter().any(|flag| flag.name().starts_with("--r"));
    for path in args.operands {
        let place = call.shell.local_path(path, false, call.scope);
        if recurses || place.is_none_or(|place| call.shell.view.kind(&place) != Kind::Folder) {
            call.change(path, Change::Delete)?;
        }
    }
    Ok(Status::Unknown)
}

pub fn make_folder(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-m --mode");
    for path in &args.operands {
        call.change(path, Change::Create)?;
        expect_folder(call, path);
    }
    Ok(if args.has("-p --parents") { Status::Success } else { Status::Unknown })
}

/// Notes that a folder, and each one above it, exists from here on.
pub fn expect_folder(call: &mut Call<'_>, word: &str) {
    let Some(path) = call.shell.local_path(word, true, call.scope) else { return };
    let missing: Vec<_> =
        path.ancestors().take_while(|folder| call.shell.view.kind(folder) == Kind::Missing).collect();
    for folder in missing.into_iter().rev() {
        call.shell.view.put(folder.into(), Entry::Folder);
    }
}

pub fn dd(call: &mut Call<'_>) -> Result<Status> {
    let appends = call.words.iter().any(|word| word == "oflag=append")
        && call.words.iter().any(|word| word.contains("notrunc"));
    for path in call.words.iter().filter_map(|word| word.strip_prefix("of=")) {
        let home = call.shell.scalar("HOME", call.scope).unwrap_or_default();
        let path = path.strip_prefix("~/").map_or(path.into(), |rest| format!("{home}/{rest}"));
        call.change(&path, if appends { Change::Append } else { Change::Replace(None) })?;
    }
    call.opaque()
}

pub fn tee(call: &mut Call<'_>) -> Result<Status> {
    let (args, input) = (Args::parse(call.words, ""), call.stdin()?);
    let lineage = call.scope.stdin_lineage();
    let lineage = if call.name == "sponge" { lineage.closed() } else { lineage };
    for path in &args.operands {
        call.shell.write(path, args.has("-a --append"), &input, &lineage, call.scope)?;
    }
    call.shell.print(&input);
    Ok(Status::Unknown)
}

pub fn truncate(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-s --size -r --reference");
    let grows = args.value("-s --size").is_some_and(|size| size.starts_with(['+', '>']));
    for path in args.operands {
        call.change(path, if grows { Change::Append } else { Change::Replace(None) })?;
    }
    Ok(Status::Unknown)
}

pub fn patch(call: &mut Call<'_>) -> Result<Status> {
    let text = call.stdin()? + &call.words.concat();
    edits::follow(&edits::from_patch(&text), call.shell, call.scope)
}

pub fn permissions(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "--reference --from");
    // `chmod -x FILE` has its mode among the options.
    let mode_is_option = args.has("--reference") || call.name == "chmod" && args.has("-r -w -x");
    let (mode, paths) = args.operands.split_at(usize::from(!mode_is_option).min(args.operands.len()));
    let mode = mode.first().copied().unwrap_or_default();
    let is_mild = crate::gate::wildcard::any("u+* +[xX] g-* o-* go-* og-* 700 0700", mode);
    let sweeping = args.has("-R --recursive") && !is_mild || matches!(mode, "0" | "000" | "0000" | "a-rwx");
    let is_drastic = sweeping && crate::gate::wildcard::any("0 *000 *777 a[-+=]rwx -rwx ugo[-+]rwx", mode);
    for path in paths {
        // Git does not keep modes, least of all those of its own files.
        let is_project = call
            .shell
            .local_path(path, true, call.scope)
            .is_some_and(|path| path == call.shell.places.project);
        if is_drastic && is_project {
            call.shell.hazard(crate::gate::rule::Rule::Permissions, *path, Some("chmod -R u+rwX ."));
        }
        call.change(path, Change::Permissions { sweeping })?;
    }
    Ok(Status::Unknown)
}
