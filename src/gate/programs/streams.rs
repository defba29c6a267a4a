//! Programs whose output can be known, since it may become a path or a script.

use super::{Args, Call};
use crate::gate::limits::Result;
use crate::gate::shell::{Entry, Kind, Status, absolute};
use crate::gate::value::{self, UNKNOWN};

pub fn echo(call: &mut Call<'_>) -> Result<Status> {
    let is_option = |word: &&String| {
        word.len() > 1 && word.starts_with('-') && word[1..].chars().all(|c| "neE".contains(c))
    };
    let (options, words) = call.words.split_at(call.words.iter().take_while(is_option).count());
    let (options, text) = (options.concat(), words.join(" "));
    call.print_lines(
        [if options.contains('e') { value::unescape(&text) } else { text }],
        if options.contains('n') { "" } else { "\n" },
    );
    Ok(Status::Success)
}

pub fn printf(call: &mut Call<'_>) -> Result<Status> {
    let mut words = call.words.iter().skip_while(|word| *word == "--").peekable();
    let Some(format) = words.next().filter(|_| call.shell.is_captured()) else { return Ok(Status::Success) };
    let format = value::unescape(format);
    loop {
        call.shell.spend(format.len())?;
        let (mut rest, mut used) = (format.as_str(), false);
        while let Some((before, after)) = rest.split_once('%') {
            let mut directive =
                after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.# ".contains(c)).chars();
            let letter = directive.next();
            let argument = words.next_if(|_| letter != Some('%')).map_or("", |word| word);
            used |= letter != Some('%');
            call.shell.print(before);
            call.shell.print(&match letter {
                Some('%') => "%".into(),
                Some('b') => value::unescape(argument),
                Some('q') => crate::text::shell_word(argument).into(),
                _ => argument.into(),
            });
            rest = directive.as_str();
        }
        call.shell.print(rest);
        if !used || words.peek().is_none() {
            return Ok(Status::Success);
        }
    }
}

/// The named files one after another, or standard input.
pub fn input(call: &mut Call<'_>, files: &[&str]) -> Result<String> {
    let mut text = String::new();
    for file in if files.is_empty() { &["-"] } else { files } {
        let piece = match *file {
            "-" => call.stdin()?,
            _ => call.shell.stream(file, call.scope),
        };
        call.shell.spend(piece.len())?;
        text.push_str(&piece);
    }
    Ok(text)
}

pub fn cat(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "");
    if call.shell.is_captured() {
        let text = input(call, &args.operands)?;
        call.shell.print(&text);
    }
    Ok(if args.operands.is_empty() { Status::Success } else { Status::Unknown })
}

pub fn mktemp(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-p --suffix");
    let temp = call
        .shell
        .scalar("TMPDIR", call.scope)
        .filter(|temp| !temp.is_empty())
        .unwrap_or_else(|| "/tmp".into());
    let named = args
        .flags
        .iter()
        .find(|flag| flag.is("-p") || flag.is("--tmpdir"))
        .map(|flag| flag.attached().unwrap_or(&temp));
    let template = args.operands.first().copied();
    let folder = named
        .unwrap_or(if template.is_none() || args.has("-t") { &temp } else { &call.scope.cwd })
        .to_string();
    let path = absolute(&folder, &format!("{}{}", template.unwrap_or("tmp."), call.shell.fresh_name()));
    if let Some(place) = call.shell.local_path(&path, true, call.scope) {
        call.shell.view.put(place, if args.has("-d --directory") { Entry::Folder } else { Entry::file("") });
    }
    call.print_lines([path], "\n");
    Ok(Status::Success)
}

pub fn list(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-I --ignore");
    if !call.shell.is_captured() || args.has("-l -R -s -i -F") || !call.shell.may_look() {
        return call.opaque();
    }
    for word in if args.operands.is_empty() { &["."] } else { &args.operands[..] } {
        let Some(path) = call.shell.local_path(word, true, call.scope) else { return call.opaque() };
        match call.shell.view.kind(&path) {
            Kind::Missing => {}
            Kind::Folder if !args.has("-d") => {
                let Some(names) = call.shell.view.list(&path) else { return call.opaque() };
                let names = names.iter().map(|(name, _)| value::from_path(name.as_ref()));
                call.print_lines(names.filter(|name| !name.starts_with('.') || args.has("-a -A")), "\n");
            }
            _ => call.print_lines([word], "\n"),
        }
    }
    Ok(Status::Unknown)
}

/// Programs that print one name.
pub fn name(call: &mut Call<'_>) -> Result<Status> {
    let args = Args::parse(call.words, "-d --date -v -r -s");
    let first = args.operands.first().copied().unwrap_or_default();
    let text = match call.name {
        "pwd" => call.scope.cwd.to_string(),
        "which" => {
            call.print_lines([format!("{UNKNOWN}/{first}")], "\n");
            return Ok(Status::Unknown);
        }
        "whoami" => call.shell.scalar("USER", call.scope).unwrap_or_else(|| UNKNOWN.into()),
        "date" if args.has("-s --set") => {
            call.shell.hazard(crate::gate::rule::Rule::Configure, "the clock", Some("date"));
            UNKNOWN.into()
        }
        // Another time than now may well name a file that exists.
        "date" if args.has("-d --date -v -r") => UNKNOWN.into(),
        "date" | "uuidgen" => call.shell.fresh_name(),
        "basename" => {
            let name = value::base_name(first);
            args.operands.get(1).and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name).into()
        }
        "dirname" => match first.trim_end_matches('/').rsplit_once('/') {
            Some((folder, _)) => if folder.is_empty() { "/" } else { folder }.into(),
            None => if value::is_known(first) { "." } else { UNKNOWN }.into(),
        },
        _ if args.has("--relative-to") => UNKNOWN.into(),
        _ => call
            .shell
            .local_path(first, true, call.scope)
            .map_or(UNKNOWN.into(), |path| value::from_path(&path)),
    };
    call.print_lines([text], "\n");
    Ok(Status::Success)
}
