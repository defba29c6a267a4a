//! Code in other languages. It is not interpreted: calls that delete, write, run commands or destroy a
//! database are picked out, and their arguments worked out where they are plain.

mod calls;
mod tokens;
mod values;

use std::collections::HashMap;

use calls::{CALLS, Imports};
use tokens::{Token, arguments};
use values::Values;

use super::copy::{self, Transfer};
use super::table::Language;
use super::{Call, READ_FIRST, sql};
use crate::gate::effect::Change;
use crate::gate::limits::Result;
use crate::gate::rule::Rule;
use crate::gate::shell::{Kind, Share, absolute};
use crate::gate::value::{self, FETCHED};
use crate::gate::wildcard;

/// A call, as in `receiver.name(given)`.
struct Site<'t, 'k> {
    receiver: &'t [Token<'k>],
    given: Vec<&'t [Token<'k>]>,
}

struct Reader<'c, 'a> {
    values: Values<'c, 'a>,
    language: Language,
    /// Writing a file that the code has read is an edit.
    read: Vec<String>,
    fetches: bool,
    database: Option<String>,
}

/// The expression that ends just before the `.` at the end of `before`.
fn receiver<'t, 'k>(before: &'t [Token<'k>]) -> &'t [Token<'k>] {
    let Some((Token::Sign('.'), before)) = before.split_last() else { return &[] };
    let mut level = 0_usize;
    let mut previous_is_name = false;
    let inside = before.iter().rev().take(256).take_while(|token| {
        let is_name = matches!(token, Token::Name(_));
        let stays = match token {
            Token::Sign(')' | ']') => (level += 1, !previous_is_name || level > 1).1,
            Token::Sign('(' | '[') => level.checked_sub(1).map(|outer| level = outer).is_some(),
            Token::Sign(sign) => level > 0 || *sign == '.',
            _ => level > 0 || !(is_name && previous_is_name),
        };
        previous_is_name = is_name;
        stays
    });
    &before[before.len() - inside.count()..]
}

pub fn run(call: &mut Call<'_>, language: Language, code: &str, argv: &[String]) -> Result<()> {
    call.shell.depends_on(code);
    call.shell.spend(code.len() * 4)?;
    if code.trim_start().starts_with(FETCHED) {
        call.shell.hazard(Rule::FetchedCode, "", Some(READ_FIRST));
    }
    let fetches = call.scope.stdin().is_some_and(|input| input.contains(FETCHED));
    let mut scope = call.scope.clone();
    let call = &mut Call { shell: call.shell, scope: &mut scope, name: call.name, words: call.words };
    let values = Values { call, variables: Default::default(), argv };
    Reader { values, language, read: Vec::new(), fetches, database: None }
        .scan(&tokens::split(code, language))
}

impl Reader<'_, '_> {
    fn scan(&mut self, tokens: &[Token<'_>]) -> Result<()> {
        let mut evaluates = tokens.contains(&Token::Name("eval"));
        // Variables are worked out only as far as a call that matters may need them.
        let mut bound = 0;
        let calls = self.calls(tokens)?;
        for (number, &(at, kind, name)) in calls.iter().enumerate() {
            if let Token::Command(text) = &tokens[at] {
                self.values.call.shell_text(text, self.values.call.scope.child())?;
                continue;
            }
            (bound..at).try_for_each(|at| self.bind_at(tokens, at))?;
            bound = at;
            let (site, end) = self.site(tokens, at)?;
            // A write's arguments are worked out first: `write(f, read(f))` is an edit.
            let inner =
                calls[number + 1..].iter().take_while(|call| kind.starts_with("write") && call.0 < end);
            for &(at, kind, name) in
                inner.filter(|call| call.1.starts_with("read") || call.1.starts_with("open"))
            {
                let (site, _) = self.site(tokens, at)?;
                self.act(kind, name, &site)?;
            }
            evaluates |= kind == "evaluate";
            self.act(kind, name, &site)?;
        }
        if evaluates && self.fetches && !self.values.call.shell.in_stored_script {
            self.values.call.shell.hazard(Rule::FetchedCode, "", Some(READ_FIRST));
        }
        Ok(())
    }

    /// The call whose name is token `at`, and where it ends. In `map(name, values)`, the values are its arguments.
    fn site<'t, 'k>(&mut self, tokens: &'t [Token<'k>], at: usize) -> Result<(Site<'t, 'k>, usize)> {
        let after = at + 1 + usize::from(tokens.get(at + 1) == Some(&Token::Sign('!')));
        let bracketed = matches!(tokens.get(after), Some(Token::Sign('(' | ',')));
        let start = after + usize::from(bracketed);
        let (given, length) = arguments(&tokens[start..], bracketed);
        self.values.call.shell.spend(length * 8 + self.read.len())?;
        Ok((Site { receiver: receiver(&tokens[..at]), given }, start + length))
    }

    /// The calls that matter: the place of each, its kind and its name.
    fn calls<'t>(&mut self, tokens: &'t [Token<'t>]) -> Result<Vec<(usize, &'static str, &'t str)>> {
        let (imports, mut kinds, mut found) = (Imports::of(tokens), HashMap::new(), Vec::new());
        let needs_brackets = matches!(self.language, Language::Python | Language::Javascript | Language::Php);
        for (at, token) in tokens.iter().enumerate() {
            let (before, bracketed) = (&tokens[..at], tokens.get(at + 1) == Some(&Token::Sign('(')));
            let is_mapped = tokens.get(at + 1) == Some(&Token::Sign(','))
                && matches!(
                    before,
                    [.., Token::Name("map" | "array_map"), Token::Sign('(')]
                        | [.., Token::Name("map"), Token::Sign('('), _, Token::Sign('.')]
                );
            let name = match token {
                _ if matches!(before.last(), Some(Token::Name("def" | "function" | "sub"))) => continue,
                Token::Name(name) if bracketed || is_mapped || !needs_brackets => name,
                Token::Text { text, .. } if is_mapped => text.as_str(),
                Token::Command(_) => {
                    found.push((at, "run", ""));
                    continue;
                }
                _ => continue,
            };
            let owner = match before {
                [.., Token::Name(owner), Token::Sign('.')]
                | [.., Token::Name(owner), Token::Sign('('), Token::Sign(')'), Token::Sign('.')] => owner,
                [.., Token::Text { text, .. }, Token::Sign(')'), Token::Sign('.')] => {
                    text.trim_start_matches("node:")
                }
                [.., Token::Sign('.')] => "?",
                _ => "",
            };
            let original = |name| imports.renamed.get(name).copied().unwrap_or(name);
            let (owner, name, mut work) = (original(owner), original(name), 0);
            let kind = *kinds.entry((owner, name)).or_insert_with(|| {
                work = CALLS.len() * 2;
                imports.kind_of(owner, name)
            });
            self.values.call.shell.spend(work)?;
            // Only pathlib has such calls, and strings have many of the same name.
            let has_paths = self.language == Language::Python && !self.values.call.shell.in_stored_script;
            let kind = kind.filter(|kind| has_paths || *kind != "move-self");
            found.extend(kind.map(|kind| (at, kind, name)));
        }
        Ok(found)
    }

    fn bind_at(&mut self, tokens: &[Token<'_>], at: usize) -> Result<()> {
        let after = &tokens[at + 1..];
        match &tokens[at] {
            Token::Name(name) => self.bind(name, &tokens[..at], after),
            // A comprehension names its variable after using it.
            Token::Sign('[' | '(') if self.language == Language::Python => {
                let mut line = after.iter().take(32).take_while(|token| **token != Token::Sign('\n'));
                match line.position(|token| *token == Token::Name("for")).map(|at| after.split_at(at + 1)) {
                    Some((head, [Token::Name(name), rest @ ..])) => self.bind(name, head, rest),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// Notes `name = value`, `for name in values`, `with value as name` and `values.forEach(name => ...)`.
    fn bind(&mut self, name: &str, before: &[Token<'_>], after: &[Token<'_>]) -> Result<()> {
        let expression = match (before, after) {
            ([head @ .., Token::Name("forEach" | "map" | "each"), Token::Sign('(')], _)
            | (
                [
                    head @ ..,
                    Token::Name("forEach" | "map" | "each"),
                    Token::Sign('(' | '{'),
                    Token::Sign('(' | '|'),
                ],
                _,
            ) => receiver(head),
            (_, [Token::Sign('='), rest @ ..])
                if rest.iter().take(3).any(|token| *token == Token::Name("mkstemp")) =>
            {
                &rest[..arguments(rest, false).1]
            }
            ([.., Token::Sign('.' | '(' | ',')], [Token::Sign('='), ..])
            | (_, [Token::Sign('='), Token::Sign('=' | '>' | '~') | Token::Name("require"), ..]) => {
                return Ok(());
            }
            (_, [Token::Sign('='), rest @ ..])
            | ([.., Token::Name("for" | "const" | "let")], [Token::Name("in" | "of"), rest @ ..]) => {
                &rest[..arguments(rest, false).1]
            }
            ([head @ .., Token::Sign(')'), Token::Name("as")], _) => {
                let start = head.iter().rev().take(64).position(|token| *token == Token::Name("with"));
                &before[head.len() - start.unwrap_or(0)..=head.len()]
            }
            _ => return Ok(()),
        };
        self.values.call.shell.spend(expression.len() * 8)?;
        let found = self.values.of(expression, 0);
        self.values.variables.insert(name.into(), found);
        Ok(())
    }

    fn argument(&mut self, site: &Site<'_, '_>, at: usize) -> Vec<String> {
        match site.given.get(at) {
            Some([Token::Name(_), Token::Sign('='), rest @ ..]) => self.values.of(rest, 0),
            Some(tokens) => self.values.of(tokens, 0),
            None => Vec::new(),
        }
    }

    fn act(&mut self, kind: &str, name: &str, site: &Site<'_, '_>) -> Result<()> {
        let is_stored = self.values.call.shell.in_stored_script;
        if kind == "move-self" && !matches!(site.given[..], [only] if !only.contains(&Token::Sign('='))) {
            return Ok(());
        }
        let on_receiver = kind.ends_with("-self")
            || name == "unlink"
                && self.language == Language::Python
                && !matches!(site.receiver, [Token::Name("os")] | []);
        let first = if on_receiver { self.values.of(site.receiver, 0) } else { self.argument(site, 0) };
        // A stored program's other branches and functions may never run, so only its plain deletions count.
        let sure = first.iter().filter(|text| !is_stored || value::is_known(text));
        match kind.trim_end_matches("-self") {
            "delete" => {
                let count = if self.language == Language::Perl { site.given.len() } else { 1 };
                let more = (1..count).flat_map(|at| self.argument(site, at));
                let more: Vec<_> = more.filter(|path| value::is_known(path)).collect();
                sure.chain(&more).try_for_each(|path| self.values.call.change(path, Change::Delete))?;
            }
            "read" => self.note_read(first),
            "open" => {
                let second = self.argument(site, usize::from(!on_receiver));
                let mode = second.first().map_or("", String::as_str);
                // Perl puts the mode in front of the name, or the name third.
                let paths = match mode.strip_prefix('>').map(|name| name.trim_start_matches(['>', ' '])) {
                    Some("") => self.argument(site, 2),
                    Some(name) => vec![name.into()],
                    None => first,
                };
                if mode.starts_with('a') || mode.starts_with(">>") {
                    paths.iter().try_for_each(|path| self.values.call.change(path, Change::Append))?;
                } else if mode.starts_with(['w', '>']) {
                    self.write(&paths)?;
                } else if mode.starts_with("r+") {
                    paths.iter().try_for_each(|path| self.values.call.change(path, Change::Edit(None)))?;
                } else {
                    self.note_read(paths);
                }
            }
            "http-delete" if !is_stored => {
                for url in first {
                    let argv = ["curl", "-X", "DELETE", &url].map(String::from);
                    self.values.call.start(&argv, self.values.call.scope.clone())?;
                }
            }
            "write" => self.write(&first)?,
            "move" | "copy" if !is_stored => {
                let how = Transfer { moves: kind != "copy", ..Transfer::default() };
                if let ([source], [target]) =
                    (&first[..], &self.argument(site, usize::from(!on_receiver))[..])
                    && (!on_receiver || value::is_known(source))
                {
                    let call = &mut *self.values.call;
                    let into = call.shell.kind(target, call.scope) == Some(Kind::Folder);
                    let landing =
                        if into { format!("{target}/{}", value::base_name(source)) } else { target.clone() };
                    copy::transfer(call, source, &landing, &how)?;
                }
            }
            "chdir" => {
                let scope = &mut *self.values.call.scope;
                scope.cwd = absolute(&scope.cwd, first.first().map_or(value::UNKNOWN, |path| path)).into();
            }
            "run" if sure.count() == first.len() => self.command(site, first)?,
            "connect" => self.database = first.into_iter().next().filter(|path| value::is_known(path)),
            "sql" if !is_stored => first
                .iter()
                .try_for_each(|text| sql::run(self.values.call, text, self.database.as_deref()))?,
            "fetch" => self.fetches = true,
            "destroy" | "destroy-all" | "cloud" if !is_stored => {
                let is_unfiltered = matches!(site.given[..], [] | [[Token::Sign('{'), Token::Sign('}')], ..]);
                let is_narrowed = site
                    .receiver
                    .iter()
                    .any(|token| matches!(token, Token::Name("filter" | "where" | "get" | "find")));
                // Lists, frames and pages also have a `drop` or a `remove`.
                let is_store = |token: &Token<'_>| matches!(token, Token::Name(name) if wildcard::any("db *[Cc]oll* *[Tt]able* client knex DB", name));
                let is_plain_word = matches!(name, "drop" | "remove" | "truncate");
                let is_data = !is_plain_word || site.receiver.iter().any(is_store);
                if kind != "destroy-all" || is_unfiltered && !is_narrowed && is_data {
                    let rule = if kind == "cloud" { Rule::Cloud } else { Rule::Database };
                    let instead = format!("{} --help", self.values.call.name);
                    self.values.call.shell.hazard(rule, name, Some(&instead));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note_read(&mut self, paths: Vec<String>) {
        let Call { shell, scope, .. } = &mut *self.values.call;
        if shell.is_captured() && !shell.in_stored_script {
            let lineage = shell.lineage_of_input(&paths, scope);
            let step = shell.step();
            shell.print_from(lineage.cut_to(Share::Unknown).through(step));
        }
        self.read.extend(paths);
    }

    fn write(&mut self, paths: &[String]) -> Result<()> {
        let Call { shell, scope, .. } = &mut *self.values.call;
        let mut lineage = None;
        for path in paths {
            if self.read.contains(path) || !value::is_known(path) || shell.in_stored_script {
                shell.change(path, Change::Edit(None), scope)?;
            } else {
                let lineage = lineage.get_or_insert_with(|| {
                    shell.lineage_of_input(&self.read, scope).cut_to(Share::Unknown).closed()
                });
                shell.write(path, false, value::UNKNOWN, lineage, scope)?;
            }
        }
        Ok(())
    }

    /// One string is for a shell. A list, or several arguments, is an argument vector.
    fn command(&mut self, site: &Site<'_, '_>, mut words: Vec<String>) -> Result<()> {
        let mut scope = self.values.call.scope.child();
        let is_list = matches!(site.given.first(), Some([Token::Sign('['), ..]));
        let first_count = words.len();
        for (at, given) in site.given.iter().enumerate().skip(1) {
            match given {
                [Token::Name("cwd"), Token::Sign('='), rest @ ..]
                | [Token::Sign('{'), Token::Name("cwd"), Token::Sign(':'), rest @ .., _] => {
                    let folder = self
                        .values
                        .of(&rest[..rest.iter().take_while(|token| **token != Token::Sign(',')).count()], 0);
                    scope.cwd =
                        absolute(&scope.cwd, folder.first().map_or(value::UNKNOWN, |path| path)).into();
                }
                [Token::Sign('[') | Token::Text { .. }, ..] => words.extend(self.argument(site, at)),
                _ => {}
            }
        }
        let has_spaces = words.first().is_some_and(|word| word.contains(' '));
        if is_list || words.len() > first_count || !has_spaces {
            return self.values.call.start(&words, scope).map(drop);
        }
        for text in words {
            // `.exec(text)` and `.run(text)` also belong to databases and patterns, whose text is no shell.
            if crate::gate::syntax::parse(&text, 0).is_ok() {
                self.values.call.shell_text(&text, scope.clone())?;
            }
        }
        Ok(())
    }
}
