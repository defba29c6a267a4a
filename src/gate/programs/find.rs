//! `find` and `fd`: works out which files the expression selects, then follows its actions on them.

use std::path::Path;

use super::{Args, Call};
use crate::gate::effect::{Change, Reach};
use crate::gate::limits::{BLOCK_NESTING, Halt, Result};
use crate::gate::place::Zone;
use crate::gate::shell::{Kind, Status};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::wildcard;

const ONE_VALUE: &str = "-?time -?min -*newer* -size -perm -user -group -uid -gid -inum -links -samefile -fstype \
                         -*regex -regextype -*lname -xtype -used -printf -fprint* -fls -context";

enum Test<'a> {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Name {
        pattern: String,
        whole: bool,
        folds: bool,
    },
    Type(&'a str),
    Empty,
    Prune,
    /// The number of an action.
    Act(usize),
    Fixed(Status),
}

enum Action<'a> {
    Print(&'static str),
    Delete,
    Run { argv: &'a [String], together: bool },
}

struct Search<'a> {
    words: &'a [String],
    actions: Vec<Action<'a>>,
    depths: (usize, usize),
    follows: bool,
}

struct Found<'a> {
    text: &'a str,
    path: &'a Path,
    kind: Kind,
}

impl<'a> Search<'a> {
    fn next(&mut self) -> Option<&'a str> {
        let (first, rest) = self.words.split_first()?;
        self.words = rest;
        Some(first)
    }

    fn expression(&mut self, depth: usize) -> Result<Test<'a>> {
        let (mut any, mut all) = (Vec::new(), Vec::new());
        while let Some(word) = self.next().filter(|word| *word != ")") {
            match word {
                "-o" | "-or" | "," => any.push(Test::All(std::mem::take(&mut all))),
                _ => all.push(self.primary(word, depth)?),
            }
        }
        any.push(Test::All(all));
        Ok(Test::Any(any))
    }

    fn primary(&mut self, word: &'a str, depth: usize) -> Result<Test<'a>> {
        if depth > BLOCK_NESTING {
            return Err(Halt::TooDeep);
        }
        let action = match word {
            "(" => return self.expression(depth + 1),
            "!" | "-not" => {
                let next = self.next().unwrap_or_default();
                return Ok(Test::Not(Box::new(self.primary(next, depth + 1)?)));
            }
            "-print" => Action::Print("\n"),
            "-print0" => Action::Print("\0"),
            "-delete" => Action::Delete,
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = self.words.iter().take_while(|word| *word != ";" && *word != "+").count();
                let (argv, rest) = self.words.split_at(length);
                self.words = rest;
                Action::Run { argv, together: self.next() == Some("+") }
            }
            _ => return Ok(self.test(word)),
        };
        self.actions.push(action);
        Ok(Test::Act(self.actions.len() - 1))
    }

    fn test(&mut self, word: &str) -> Test<'a> {
        match word {
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let (pattern, folds) = (self.next().unwrap_or_default(), word.starts_with("-i"));
                if !value::is_known(pattern) || pattern.len() > 256 {
                    return Test::Fixed(Status::Unknown);
                }
                let pattern = if folds { pattern.to_lowercase() } else { pattern.into() };
                Test::Name { pattern, whole: !matches!(word, "-name" | "-iname"), folds }
            }
            "-regex" => {
                let expression = format!(
                    "^{}$",
                    self.next().unwrap_or_default().trim_start_matches('^').trim_end_matches('$')
                );
                let patterns = super::filters::as_wildcards(&expression, !expression.contains("\\("));
                let name = |pattern| Test::Name { pattern, whole: true, folds: false };
                patterns.map_or(Test::Fixed(Status::Unknown), |patterns| {
                    Test::Any(patterns.into_iter().map(name).collect())
                })
            }
            "-size" if self.words.first().is_some_and(|size| size == "0" || size == "0c") => {
                self.next();
                Test::Empty
            }
            "-type" => Test::Type(self.next().unwrap_or_default()),
            "-empty" => Test::Empty,
            "-prune" => Test::Prune,
            "-mindepth" | "-maxdepth" => {
                let bound = self.next().and_then(|number| number.parse().ok());
                let slot = if word == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 };
                *slot = bound.unwrap_or(*slot);
                Test::Fixed(Status::Success)
            }
            "-a" | "-and" | "-depth" | "-xdev" | "-mount" | "-true" | "-ls" => Test::Fixed(Status::Success),
            _ => {
                if wildcard::any(ONE_VALUE, word) {
                    self.next();
                }
                Test::Fixed(Status::Unknown)
            }
        }
    }
}

/// Adds the file to each action that it may reach. `sure` says that nothing before was in doubt.
fn evaluate(
    test: &Test<'_>,
    file: &Found<'_>,
    sure: bool,
    reached: &mut [Vec<String>],
    prunes: &mut bool,
) -> Status {
    match test {
        Test::All(tests) | Test::Any(tests) => {
            let decisive = Status::of(matches!(test, Test::Any(_)));
            let mut result = decisive.negated();
            for test in tests {
                match evaluate(test, file, sure && result != Status::Unknown, reached, prunes) {
                    Status::Unknown => result = Status::Unknown,
                    status if status == decisive => return status,
                    _ => {}
                }
            }
            result
        }
        Test::Not(inner) => evaluate(inner, file, sure, reached, prunes).negated(),
        Test::Name { pattern, whole, folds } => {
            let text = if *whole { file.text } else { value::base_name(file.text) };
            Status::of(if *folds {
                wildcard::matches(pattern, &text.to_lowercase())
            } else {
                wildcard::matches(pattern, text)
            })
        }
        Test::Type(letters) => Status::of(letters.contains(match file.kind {
            Kind::Folder => 'd',
            Kind::Link => 'l',
            _ => 'f',
        })),
        Test::Empty if file.kind == Kind::Folder => {
            Status::of(file.path.read_dir().is_ok_and(|mut inside| inside.next().is_none()))
        }
        Test::Empty => Status::of(file.path.metadata().is_ok_and(|found| found.len() == 0)),
        Test::Prune => {
            *prunes |= sure;
            Status::Success
        }
        Test::Act(number) => {
            reached[*number].push(file.text.into());
            Status::Unknown
        }
        Test::Fixed(status) => *status,
    }
}

/// `None` when the files below `root` cannot be listed, or need not be yet.
fn walk(
    call: &mut Call<'_>,
    root: &str,
    search: &Search<'_>,
    test: &Test<'_>,
) -> Result<Option<Vec<Vec<String>>>> {
    let path = call.shell.local_path(root, true, call.scope).filter(|_| call.shell.may_look());
    let Some(path) = path.filter(|path| !matches!(call.shell.places.zone(path), Zone::System | Zone::Device))
    else {
        return Ok(None);
    };
    let mut reached = vec![Vec::new(); search.actions.len()];
    let mut pending = vec![(root.to_string(), call.shell.view.kind(&path), path, 0)];
    while let Some((text, kind, path, depth)) = pending.pop() {
        call.shell.spend(call.words.len() * 8 + text.len())?;
        let follows = kind == Kind::Link && search.follows && depth < BLOCK_NESTING;
        let path = if follows { call.shell.view.resolve(&path, true) } else { path };
        let kind = if follows { call.shell.view.kind(&path) } else { kind };
        let mut prunes = false;
        if depth >= search.depths.0 && kind != Kind::Missing {
            evaluate(test, &Found { text: &text, path: &path, kind }, true, &mut reached, &mut prunes);
        }
        // Nothing in a cache is a loss, and caches can hold most of a project's files.
        let is_cache = || {
            depth > 0
                && (crate::gate::names::is_cache(value::base_name(&text))
                    || depth < 3 && path.join("CACHEDIR.TAG").exists())
        };
        if kind == Kind::Folder && !prunes && depth < search.depths.1 && !is_cache() {
            let Some(names) = call.shell.view.list(&path) else { return Ok(None) };
            for (name, kind) in names {
                let text = format!("{}/{}", text.trim_end_matches('/'), value::from_path(name.as_ref()));
                pending.push((text, kind, path.join(name), depth + 1));
            }
        }
    }
    Ok(Some(reached))
}

pub fn find(call: &mut Call<'_>) -> Result<Status> {
    let words =
        &call.words[call.words.iter().take_while(|word| wildcard::any("-[HLPEx] -O?", word)).count()..];
    let (roots, words) =
        words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
    let follows = call.words.iter().any(|word| word == "-L" || word == "-follow");
    let mut search = Search { words, follows, actions: Vec::new(), depths: (0, usize::MAX) };
    let mut test = search.expression(0)?;
    if search.actions.is_empty() {
        if !call.shell.is_captured() || words.iter().any(|word| word == "-printf" || word == "-ls") {
            return call.opaque();
        }
        search.actions.push(Action::Print("\n"));
        test = Test::All(vec![test, Test::Act(0)]);
    }
    let names: Vec<_> =
        words.windows(2).filter(|pair| pair[0] == "-name").map(|pair| pair[1].as_str()).collect();
    let is_plain =
        names.len() == 1 && !words.iter().any(|word| matches!(word.as_str(), "!" | "-not" | "-o" | "-or"));
    for root in if roots.is_empty() { vec!["."] } else { roots.iter().map(String::as_str).collect() } {
        let guess = format!(
            "{root}/{}",
            if is_plain { names[0].replace(['*', '?'], UNKNOWN) } else { UNKNOWN.into() }
        );
        let Some(reached) = walk(call, root, &search, &test)? else {
            // Unlisted, it may take anything below the root, unless the name itself marks a cache.
            let is_cache = crate::gate::names::is_cache(value::base_name(&guess));
            let guess = if is_cache {
                format!("{UNKNOWN}/{}", value::display(value::base_name(&guess)))
            } else {
                format!("{root}/{UNKNOWN}")
            };
            call.shell.depends_on(if call.shell.is_captured() { "" } else { &guess });
            search.actions.iter().try_for_each(|action| act(call, action, std::slice::from_ref(&guess)))?;
            continue;
        };
        search.actions.iter().zip(&reached).try_for_each(|(action, files)| act(call, action, files))?;
    }
    Ok(Status::Unknown)
}

fn act(call: &mut Call<'_>, action: &Action<'_>, files: &[String]) -> Result<()> {
    match action {
        Action::Print(end) => call.print_lines(files, end),
        Action::Delete => {
            // It removes a folder only once that is empty, so the files speak for it.
            for file in files {
                let path = call.shell.local_path(file, false, call.scope);
                if path.is_none_or(|path| call.shell.view.kind(&path) != Kind::Folder) {
                    call.shell.change_part(file, Change::Delete, Reach::ALL, call.scope)?;
                }
            }
        }
        Action::Run { argv, together } => {
            for batch in files.chunks(if *together { files.len().max(1) } else { 1 }) {
                let fill = |word: &String| match word.as_str() {
                    "{}" => batch.to_vec(),
                    _ => vec![word.replace("{}", &batch[0])],
                };
                call.start(&argv.iter().flat_map(fill).collect::<Vec<_>>(), call.scope.clone())?;
            }
        }
    }
    Ok(())
}

/// Rewrites the line as the `find` that selects at least the same files.
pub fn fd(call: &mut Call<'_>) -> Result<Status> {
    let runs =
        call.words.iter().position(|word| matches!(word.as_str(), "-x" | "-X" | "--exec" | "--exec-batch"));
    let (own, command) = call.words.split_at(runs.unwrap_or(call.words.len()));
    let args = Args::parse(
        own,
        "-e --extension -t --type -d --max-depth -E --exclude -S --size --changed-within --changed-before",
    );
    let mut words: Vec<String> = args.operands.iter().skip(1).map(|root| root.to_string()).collect();
    let mut add = |more: &[&str]| words.extend(more.iter().map(|word| word.to_string()));
    add(&["-mindepth", "1"]);
    if !args.has("-H --hidden -u") {
        add(&["-name", ".*", "-prune", "-o"]);
    }
    if let [extension] = args.values("-e --extension").collect::<Vec<_>>()[..] {
        add(&["-name", &format!("*.{extension}")]);
    }
    let name = args.operands.first().and_then(|&text| {
        if args.has("-g --glob") { Some(text.into()) } else { super::filters::as_wildcard(text) }
    });
    add(&["-iname", name.as_deref().unwrap_or("*")]);
    if let Some(command) = command.get(1..) {
        add(&["-exec"]);
        add(&command.iter().map(String::as_str).collect::<Vec<_>>());
        add(if command.iter().any(|word| word.contains("{}")) { &[";"] } else { &["{}", ";"] });
    } else {
        add(&[if args.has("-0") { "-print0" } else { "-print" }]);
    }
    find(&mut Call { shell: call.shell, scope: call.scope, name: "find", words: &words })
}
