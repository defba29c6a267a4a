//! Works out the strings that a path or command expression may have.

use std::collections::HashMap;

use super::super::Call;
use super::tokens::{Token, arguments};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::wildcard;

const MOST_VALUES: usize = 4096;
const MOST_DEPTH: usize = 16;
/// Calls that give back the path or text that they were given.
const KEEPS: &str = "str String Path* Pure*Path abspath realpath normpath resolve absolute fspath as_posix to_s toString \
                     expand_path expanduser expandvars sorted list new text encode strip";

pub struct Values<'c, 'a> {
    pub call: &'c mut Call<'a>,
    pub variables: HashMap<String, Vec<String>>,
    pub argv: &'c [String],
}

fn unknown() -> Vec<String> {
    vec![UNKNOWN.into()]
}

fn combine(left: &[String], joint: &str, right: &[String]) -> Vec<String> {
    let size = |side: &[String]| side.iter().map(String::len).max().unwrap_or(0);
    if left.len() * right.len() > MOST_VALUES
        || (size(left) + size(right)) * left.len() * right.len() > 1 << 18
    {
        return unknown();
    }
    let join = |a: &String, b: &String| {
        if joint == "/" && b.starts_with('/') { b.clone() } else { format!("{a}{joint}{b}") }
    };
    left.iter().flat_map(|a| right.iter().map(move |b| join(a, b))).collect()
}

impl Values<'_, '_> {
    pub fn of(&mut self, tokens: &[Token<'_>], depth: usize) -> Vec<String> {
        let (mut values, mut rest) = self.term(tokens, depth);
        while let [Token::Sign(sign @ ('+' | '/' | '%')), tail @ ..] = rest {
            let (right, after) = self.term(tail, depth);
            values = match sign {
                '%' => values.iter().map(|text| text.replace("%s", UNKNOWN)).collect(),
                _ => combine(&values, if *sign == '/' { "/" } else { "" }, &right),
            };
            rest = after;
        }
        let affordable = self.call.shell.spend(values.iter().map(|text| text.len() + 32).sum()).is_ok();
        if affordable && rest.iter().all(|token| *token == Token::Sign('\n')) { values } else { unknown() }
    }

    /// One operand with the calls chained to it, and what follows.
    pub fn term<'t, 'k>(&mut self, tokens: &'t [Token<'k>], depth: usize) -> (Vec<String>, &'t [Token<'k>]) {
        if depth > MOST_DEPTH || self.call.shell.spend(tokens.len() * 8).is_err() {
            return (unknown(), &[]);
        }
        let (mut values, mut rest) = match tokens {
            [Token::Sign('\n') | Token::Name("new" | "await"), rest @ ..] => {
                return self.term(rest, depth + 1);
            }
            [Token::Text { text, fills }, rest @ ..] => {
                (Some(if *fills { self.fill(text) } else { vec![text.clone()] }), rest)
            }
            [Token::Sign('[' | '('), rest @ ..] => {
                let (items, end) = arguments(rest, true);
                let items = items.iter().filter(|item| item.iter().any(|token| *token != Token::Sign('\n')));
                (
                    Some(items.flat_map(|item| self.of(item, depth + 1)).collect()),
                    rest.get(end + 1..).unwrap_or_default(),
                )
            }
            [Token::Name(_), ..] => (None, tokens),
            _ => return (unknown(), &[]),
        };
        let mut owner = "";
        while let [Token::Sign('.'), Token::Name(name), tail @ ..] | [Token::Name(name), tail @ ..] = rest {
            if rest[0] != Token::Sign('.') && rest.len() != tokens.len() {
                break;
            }
            let (given, after) = match tail {
                [Token::Sign('(' | '[' | '{'), inside @ ..] => {
                    let (given, end) = arguments(inside, true);
                    (
                        Some(given.iter().map(|item| self.of(item, depth + 1)).collect::<Vec<_>>()),
                        inside.get(end + 1..).unwrap_or_default(),
                    )
                }
                _ => (None, tail),
            };
            values = self.member(owner, name, values, given);
            (owner, rest) = (name, after);
        }
        (values.unwrap_or_else(unknown), rest)
    }

    /// `subject.name(given)`. `None` is a module, or anything else that is not text.
    fn member(
        &mut self,
        owner: &str,
        name: &str,
        subject: Option<Vec<String>>,
        given: Option<Vec<Vec<String>>>,
    ) -> Option<Vec<String>> {
        let (is_call, given) = (given.is_some(), given.unwrap_or_default());
        let key = given.first().and_then(|first| first.first()).map_or("", String::as_str);
        let (shell, scope) = (&mut *self.call.shell, &*self.call.scope);
        let joined =
            || subject.iter().chain(&given).cloned().reduce(|left, right| combine(&left, "/", &right));
        let text = match name {
            _ if owner.is_empty() && !is_call && self.variables.contains_key(name) => {
                return self.variables.get(name).cloned();
            }
            "home" | "homedir" => shell.scalar("HOME", scope)?,
            "environ" | "ENV" | "$ENV" | "getenv" if is_call => shell.scalar(key, scope)?,
            _ if matches!(owner, "environ" | "env" | "ENV") => {
                shell.scalar(if is_call { key } else { name }, scope)?
            }
            "HOME" => name.into(),
            "argv" | "ARGV" => {
                self.argv.get(key.parse::<usize>().ok()? + usize::from(name == "ARGV"))?.clone()
            }
            "cwd" | "getcwd" | "pwd" => scope.cwd.to_string(),
            "__file__" => self.argv.first()?.clone(),
            "gettempdir" | "tmpdir" | "sys_get_temp_dir" => "/tmp".into(),
            "mkdtemp" | "mkdtempSync" | "mktmpdir" | "mkstemp" | "TemporaryDirectory"
            | "NamedTemporaryFile" | "tempdir" => {
                format!("/tmp/{}", shell.fresh_name())
            }
            _ if name.bytes().all(|byte| byte.is_ascii_digit()) => name.into(),
            "join" | "joinpath" | "Path" | "resolve" if !given.is_empty() => return joined(),
            "split" if subject.is_none() || given.is_empty() || key == " " => {
                let text = subject.or(given.into_iter().next())?.concat();
                return Some(text.split_whitespace().take(MOST_VALUES).map(String::from).collect());
            }
            // A temp file's name is its whole path.
            "name" if !is_call && subject.iter().flatten().all(|path| path.contains(value::FRESH)) => {
                return subject;
            }
            "parent" | "dirname" => return Some(joined()?.iter().map(|path| format!("{path}/..")).collect()),
            "glob" | "iglob" | "globSync" | "rglob" | "iterdir" | "listdir" | "readdirSync" | "Dir"
                if is_call =>
            {
                let patterns = match name {
                    "rglob" => combine(&subject?, "/**/", given.first()?),
                    "iterdir" | "listdir" | "readdirSync" => {
                        combine(&joined().unwrap_or_else(|| vec![".".into()]), "/", &["*".into()])
                    }
                    _ => combine(&subject.unwrap_or_else(|| vec![".".into()]), "/", given.first()?),
                };
                let is_listable = scope.is_local() && patterns.iter().all(|pattern| value::is_known(pattern));
                let found = patterns
                    .iter()
                    .map(|pattern| shell.view.glob(&scope.cwd, pattern, !name.starts_with("glob")));
                let found = is_listable.then(|| found.collect::<Option<Vec<_>>>()).flatten()?.concat();
                let bare = matches!(name, "listdir" | "readdirSync");
                return Some(
                    found
                        .into_iter()
                        .map(|path| if bare { value::base_name(&path).into() } else { path })
                        .collect(),
                );
            }
            _ if wildcard::any(KEEPS, name) && (is_call || subject.is_some()) => {
                let home = shell
                    .scalar("HOME", scope)
                    .filter(|_| name.starts_with("expand"))
                    .unwrap_or_else(|| "~".into());
                let expand = |path: String| {
                    path.strip_prefix('~')
                        .or(path.strip_prefix("$HOME"))
                        .map_or(path.clone(), |rest| format!("{home}{rest}"))
                };
                return Some(
                    subject
                        .or(given.into_iter().next())
                        .unwrap_or_else(|| vec![".".into()])
                        .into_iter()
                        .map(expand)
                        .collect(),
                );
            }
            _ => return None,
        };
        Some(vec![text])
    }

    /// Fills `{x}`, `${x}` and `#{x}`, and Perl's and PHP's `$x`.
    fn fill(&mut self, text: &str) -> Vec<String> {
        let home = self.call.shell.scalar("HOME", self.call.scope).unwrap_or_else(|| UNKNOWN.into());
        let text = text.replace("$ENV{HOME}", &home);
        let (mut values, mut rest) = (vec![String::new()], text.as_str());
        for _ in 0..64 {
            let Some(at) = rest.find(['{', '$']) else { break };
            let (before, from) = rest.split_at(at);
            let (name, after) = match from.trim_start_matches('$').strip_prefix('{') {
                Some(inside) => inside.split_once('}').unwrap_or((inside, "")),
                None => from.split_at(
                    from[1..]
                        .find(|c: char| !c.is_alphanumeric() && c != '_')
                        .map_or(from.len(), |end| end + 1),
                ),
            };
            let is_home = name.contains("HOME") || name.contains("home");
            let inner = self
                .variables
                .get(name)
                .cloned()
                .unwrap_or_else(|| if is_home { vec![home.clone()] } else { unknown() });
            values = combine(&combine(&values, "", &[before.trim_end_matches('#').into()]), "", &inner);
            rest = after;
        }
        values.into_iter().map(|start| start + rest).collect()
    }
}
