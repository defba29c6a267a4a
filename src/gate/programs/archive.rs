//! Compressors, tar and zip. What they pack lives on in the archive, and is lost with it.

use super::copy::{self, Transfer};
use super::{Args, Call, git};
use crate::gate::effect::{Change, Effect};
use crate::gate::limits::Result;
use crate::gate::names;
use crate::gate::shell::{Kind, Lineage, Status, absolute};
use crate::gate::value::{self, UNKNOWN};

/// The program that packs, the one that unpacks, the suffix, and whether the input stays by default.
type Compressor = (&'static str, &'static str, &'static str, bool);

const COMPRESSORS: [Compressor; 6] = [
    ("gzip", "gunzip", ".gz", false),
    ("pigz", "unpigz", ".gz", false),
    ("bzip2", "bunzip2", ".bz2", false),
    ("xz", "unxz", ".xz", false),
    ("zstd", "unzstd", ".zst", true),
    ("brotli", "unbrotli", ".br", true),
];
const TAR_VALUED: &str = "-f --file -C --directory --exclude -X --exclude-from -T --files-from -I -b \
                          --use-compress-program --strip-components --transform";

fn compressor(name: &str) -> Option<Compressor> {
    COMPRESSORS.into_iter().find(|(packs, unpacks, ..)| name == *packs || name == *unpacks)
}

pub fn is_compressor(name: &str) -> bool {
    compressor(name).is_some()
}

pub fn compress(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-S --suffix -o -T -p");
    let kind = compressor(call.name);
    let Some((packs, _, suffix, keeps)) = kind.filter(|_| !args.has("-c --stdout -t --test -l --list"))
    else {
        return call.opaque();
    };
    let suffix = args.value("-S --suffix").unwrap_or(suffix);
    let how = Transfer {
        moves: if keeps { args.has("--rm") } else { !args.has("-k --keep") },
        spares: !args.has("-f --force"),
        ..Transfer::default()
    };
    for file in args.operands.iter().filter(|file| **file != "-") {
        let target = match args.value("-o") {
            _ if call.shell.kind(file, call.scope) == Some(Kind::Folder) => None,
            Some(named) => Some(named.into()),
            None if call.name == packs && !args.has("-d --decompress") => Some(format!("{file}{suffix}")),
            None => file.strip_suffix(suffix).map(String::from),
        };
        match target {
            Some(target) => copy::transfer(call, file, &target, &how)?,
            None => call.shell.emit(Effect::Write),
        }
    }
    call.opaque()
}

/// Spells `tar cfz a.tgz` as `tar -c -f a.tgz -z`.
fn with_dashes(words: &[String]) -> Vec<String> {
    let Some((letters, rest)) = words.split_first().filter(|(first, _)| !first.starts_with('-')) else {
        return words.to_vec();
    };
    let (mut spelled, mut rest) = (Vec::new(), rest.iter().cloned());
    for letter in letters.chars().take(16) {
        spelled.push(format!("-{letter}"));
        spelled.extend("fCXTIb".contains(letter).then(|| rest.next()).flatten());
    }
    spelled.into_iter().chain(rest).collect()
}

pub fn tar(call: &mut Call<'_>) -> Result<Status> {
    let words = with_dashes(call.words);
    let args = Args::parse(&words, TAR_VALUED);
    let archive = args.value("-f --file").filter(|file| *file != "-");
    let folder = args.value("-C --directory").unwrap_or(".");
    if args.has("-x --extract --get") && !args.has("-O --to-stdout") {
        let skipped = args.value("--strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
        let replaces = !args.has("-k --keep-old-files --skip-old-files --keep-newer-files");
        call.change(folder, Change::Create)?;
        if replaces {
            let text = match archive {
                Some(file) => call.shell.content(file, call.scope),
                None => call.stdin()?,
            };
            git::unpack(call, &text, folder, skipped, &args.operands)?;
        }
    } else if args.has("-c --create -r --append -u --update") {
        let members: Vec<_> = args.operands.iter().map(|member| absolute(folder, member)).collect();
        let packing = Packing {
            adds: !args.has("-c --create"),
            moves: args.has("--remove-files"),
            recurses: !args.has("-X --exclude-from --exclude-vcs --exclude-vcs-ignores --no-recursion")
                && args.values("--exclude").all(|name| names::is_cache(value::base_name(name))),
        };
        pack(call, archive.unwrap_or("/dev/stdout"), &members, &packing)?;
    }
    call.opaque()
}

pub fn zip(call: &mut Call<'_>) -> Result<Status> {
    // Every word after one of these is a pattern.
    let patterns = call.words.iter().position(|word| matches!(&**word, "-x" | "--exclude" | "-i"));
    let args = Args::parse(&call.words[..patterns.unwrap_or(call.words.len())], "-P -b -n -t");
    if let Some((archive, members)) = args.operands.split_first().filter(|_| !args.has("-sf")) {
        let archive = match *archive {
            "-" => "/dev/stdout".into(),
            named if value::base_name(named).contains('.') => named.into(),
            bare => format!("{bare}.zip"),
        };
        let members = members.iter().filter(|_| !args.has("-d --delete")).map(|member| member.to_string());
        let recurses = args.has("-r --recurse-paths") && patterns.is_none();
        let packing = Packing { adds: true, moves: args.has("-m --move"), recurses };
        pack(call, &archive, &members.collect::<Vec<_>>(), &packing)?;
    }
    call.opaque()
}

pub fn unzip(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-d -P -x");
    if let Some((archive, members)) = args.operands.split_first().filter(|_| !args.has("-l -c -t -p -v -Z")) {
        let folder = args.value("-d").unwrap_or(".");
        call.change(folder, Change::Create)?;
        if args.has("-o") {
            let text = call.shell.content(archive, call.scope);
            git::unpack(call, &text, folder, 0, members)?;
        }
    }
    call.opaque()
}

pub struct Packing {
    /// An archive that exists keeps what it has.
    pub adds: bool,
    pub moves: bool,
    /// A folder goes in with all that matters in it.
    pub recurses: bool,
}

pub fn pack(call: &mut Call<'_>, archive: &str, members: &[String], how: &Packing) -> Result<()> {
    call.shell.write(archive, how.adds, UNKNOWN, &Lineage::default(), call.scope)?;
    let to = call.shell.local_path(archive, true, call.scope);
    for member in members {
        let from = call.shell.local_path(member, false, call.scope);
        if how.moves {
            let is_lost = archive != "/dev/stdout"
                && to.as_ref().is_some_and(|to| call.shell.is_thrown_away(from.as_deref(), to));
            call.change(member, if is_lost { Change::Delete } else { Change::MoveAway })?;
        }
        let (Some(from), Some(to)) = (from, &to) else { continue };
        let kind = call.shell.view.kind(&from);
        if (kind == Kind::File || kind == Kind::Folder && how.recurses)
            && !to.starts_with(&from)
            && !call.shell.is_thrown_away(Some(&from), to)
            && call.shell.can_create(to)
        {
            let part = call.shell.view.new_part(to);
            call.shell.view.transfer(&from, &part, !how.moves);
            call.shell.rescue(&from, call.scope);
        }
    }
    Ok(())
}
