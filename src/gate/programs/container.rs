//! The inside of a container that a command starts: empty, apart from what is mounted into it.

use super::{Args, Call};
use crate::gate::shell::{Machine, Mount, Scope, absolute};
use crate::gate::value::{HOLES, base_name};

pub fn scope(call: &Call<'_>, args: &Args<'_>) -> Scope {
    let mount = |source: &str, inside: &str| {
        let is_path = source.starts_with(['/', '.']) || source.starts_with(HOLES);
        let source = (is_path && call.scope.is_local()).then(|| absolute(&call.scope.cwd, source));
        Mount { inside: inside.into(), source }
    };
    let volumes =
        args.values("-v --volume").filter_map(|spec| match spec.split(':').collect::<Vec<_>>()[..] {
            [_, _, mode] if mode.split(',').any(|option| option == "ro") => None,
            [source, inside, ..] => Some(mount(source, inside)),
            _ => None,
        });
    let mounts = args.values("--mount").filter_map(|spec| {
        let field = |names: &[&str]| {
            let mut pairs = spec.split(',').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
            pairs.find(|(name, _)| names.contains(name)).map(|(_, value)| value)
        };
        let writable = field(&["readonly", "ro"]).is_none_or(|value| value == "false");
        writable.then_some(mount(field(&["source", "src"])?, field(&["target", "dst", "destination"])?))
    });
    let borrows_volumes = args.has("--volumes-from --privileged");
    let machine = if borrows_volumes {
        Machine::Remote
    } else {
        Machine::Throwaway(volumes.chain(mounts).take(64).collect())
    };
    call.scope.elsewhere("/", machine)
}

/// The program that gets the arguments. An image that is named after a tool mostly starts that tool.
pub fn entry_point(call: &mut Call<'_>, args: &Args<'_>, argv: &[String]) -> Option<String> {
    if let Some(named) = args.value("--entrypoint") {
        return Some(named.into());
    }
    let image = base_name(args.operands.iter().rev().nth(1)?).split(':').next()?.trim_end_matches("-cli");
    let mut has_table = |name: &str| call.shell.tables.find(name).is_some_and(|tool| !tool.stop.is_empty());
    let first = base_name(argv.first()?);
    (has_table(image) && !has_table(first) && !first.ends_with("sh")).then(|| image.into())
}
