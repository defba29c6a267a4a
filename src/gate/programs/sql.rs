//! Reads SQL just far enough to tell a statement that destroys data from one that mentions it.

use super::table::Language;
use super::{Call, scripts};
use crate::gate::effect::{Change, Effect};
use crate::gate::limits::Result;
use crate::gate::rule::Rule;
use crate::gate::wildcard;

const HOLDS_DATA: &str = "table tables database schema keyspace tablespace owned user role collection partition \
                          measurement series stream dataset warehouse catalog stage shard all";
const KEYS: &str = "id *_id uuid *_uuid key token email username name slug version filename";

/// The words and signs of each statement in `lower`, which is `sql` in lower case. A string or a quoted name
/// keeps its opening quote; comments are gone.
fn statements<'a>(sql: &'a str, lower: &'a str, is_mysql: bool) -> Vec<Vec<&'a str>> {
    let (mut all, mut words, mut rest) = (Vec::new(), Vec::<&str>::new(), lower);
    while let Some(first) = rest.chars().next() {
        let until =
            |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let length = match first {
            '-' if rest.starts_with("--") => until("\n", 2),
            '#' if is_mysql => until("\n", 1),
            's' if is_mysql && words.is_empty() && rest.starts_with("source ") => {
                let length = rest.find([';', '\n']).unwrap_or(rest.len());
                all.push(vec!["source", sql[sql.len() - rest.len()..][..length]["source".len()..].trim()]);
                length
            }
            // SQL Server ends a batch with this line.
            '\n' if rest[1..]
                .strip_prefix("go")
                .is_some_and(|after| after.is_empty() || after.starts_with(['\r', '\n'])) =>
            {
                all.push(std::mem::take(&mut words));
                "\ngo".len()
            }
            '/' if rest.starts_with("/*") => until("*/", 2),
            // A client's own command, such as `\i file` or `.read file`, ends with its line.
            '\\' | '.' if words.is_empty() => {
                all.push(vec![sql[sql.len() - rest.len()..][..until("\n", 1)].trim_end()]);
                until("\n", 1)
            }
            '\'' | '"' | '`' => {
                let mut escaped = false;
                let closes = |c: char| {
                    let closes = c == first && !escaped;
                    escaped = is_mysql && c == '\\' && !escaped;
                    closes
                };
                let length = rest[1..].find(closes).map_or(rest.len(), |at| at + 2);
                words.push(&rest[..1 + rest[1..length].trim_end_matches(first).len()]);
                length
            }
            // The body of a function is only stored.
            '$' if words.first().is_some_and(|verb| *verb == "create") => {
                let tag = rest[1..].bytes().take(32).position(|byte| byte == b'$').map(|at| &rest[..at + 2]);
                tag.map_or(1, |tag| until(tag, tag.len()))
            }
            // psql runs what the query returns, so its strings are statements.
            '\\' if rest.starts_with("\\gexec") => {
                let texts = std::mem::take(&mut words).into_iter().filter(|word| word.starts_with('\''));
                all.extend(texts.map(|text| text[1..].split_whitespace().collect()));
                "\\gexec".len()
            }
            ';' => {
                all.push(std::mem::take(&mut words));
                1
            }
            _ if is_word(first) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                words.push(&rest[..length]);
                length
            }
            _ => {
                words.extend((!first.is_whitespace()).then(|| &rest[..first.len_utf8()]));
                first.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    all.push(words);
    all
}

/// Whether a `WHERE` narrows the statement at all, and whether it picks rows by their key.
fn narrowing(words: &[&str]) -> (bool, bool) {
    let Some(at) = words.iter().position(|word| *word == "where") else { return (false, false) };
    let condition = &words[at + 1..];
    let is_constant = |word: &&str| {
        !word.starts_with(|c: char| c.is_alphabetic() || c == '"' || c == '`')
            || matches!(*word, "true" | "returning" | "or")
    };
    let is_always =
        condition.iter().all(is_constant) || matches!(condition, [_, "is", "not", "null"] | [_, ">", "0"]);
    let by_key = condition.windows(2).any(|pair| {
        wildcard::any(KEYS, pair[0].trim_start_matches(['"', '`'])) && matches!(pair[1], "=" | "in")
    });
    (!is_always, by_key && !condition.iter().any(|word| matches!(*word, "or" | "select")))
}

/// The name that `words` starts with, with its schema.
fn qualified(words: &[&str]) -> String {
    let dots = words.iter().skip(1).step_by(2).take_while(|word| **word == ".").count();
    words[..words.len().min(1 + 2 * dots)].concat()
}

fn destroys(words: &[&str], scratch: &[String]) -> bool {
    let is_scratch = |rest: &[&str]| {
        let is_keyword = |word: &&&str| matches!(**word, "if" | "exists" | "table" | "from" | "only");
        let name = qualified(&rest[rest.iter().take_while(is_keyword).count()..]);
        (name == "#" || scratch.contains(&name)) && !rest.contains(&",")
    };
    match words {
        ["drop", kind, rest @ ..] => {
            (wildcard::any(HOLDS_DATA, kind) || rest.contains(&"cascade")) && !is_scratch(rest)
        }
        ["truncate", rest @ ..] => !is_scratch(rest),
        ["delete", rest @ ..] => !narrowing(rest).1 && !is_scratch(rest),
        ["update", rest @ ..] => {
            let table = rest.iter().position(|word| *word == "set").map(|at| &rest[..at]);
            !narrowing(rest).0 && table.is_some_and(|table| !is_scratch(table))
        }
        ["alter", "table", rest @ ..] => rest.windows(2).any(|pair| {
            (matches!(pair[0], "drop" | "truncate") || pair == ["delete", "where"])
                && !wildcard::any("constraint default not index key foreign primary check identity", pair[1])
        }),
        ["create", "or", "replace", "table" | "database" | "schema", ..] | ["insert", "overwrite", ..] => {
            true
        }
        ["reset", "master", ..] | ["purge", "binary" | "master", ..] => true,
        ["match", rest @ ..] => rest.contains(&"delete") && !rest.contains(&"where") && !rest.contains(&"{"),
        // These run a statement that stands inside them.
        ["with" | "do" | "begin" | "if" | "use", rest @ ..]
        | ["explain", "analyze", rest @ ..]
        | ["explain", "(", "analyze", rest @ ..] => {
            let starts =
                rest.iter().position(|word| matches!(*word, "delete" | "update" | "drop" | "truncate"));
            starts.is_some_and(|at| destroys(&rest[at..], scratch))
        }
        _ => false,
    }
}

/// `file` is the database, when that is a file whose loss the disk can judge.
pub fn run(call: &mut Call<'_>, sql: &str, file: Option<&str>) -> Result<()> {
    call.shell.spend(sql.len() * 8)?;
    let (mut scratch, mut lost, mut before_begin, mut writes) = (Vec::new(), None, None, false);
    let lower = sql.to_ascii_lowercase();
    let is_mysql = wildcard::any("my* maria* clickhouse*", call.name);
    for words in statements(sql, &lower, is_mysql) {
        call.shell.spend(scratch.len())?;
        writes = writes
            || words.first().is_some_and(|verb| {
                wildcard::any("insert update delete create alter drop truncate merge", verb)
            });
        // There, a change to the schema commits at once.
        if is_mysql && matches!(words[..], ["drop" | "truncate" | "alter", ..]) {
            before_begin = None;
        }
        match words[..] {
            ["begin"] | ["begin" | "start", "transaction", ..] => before_begin = Some(lost.clone()),
            ["commit", ..] => before_begin = None,
            ["rollback"] => lost = before_begin.take().unwrap_or(lost),
            ["create", "temp" | "temporary", "table", ref name @ ..]
            | ["create", "table" | "database", ref name @ ..] => scratch.push(qualified(name)),
            // It may be building statements for another client.
            ["select", ref rest @ ..] if call.shell.is_captured() => {
                let texts = rest.iter().filter_map(|word| word.strip_prefix('\''));
                call.print_lines(texts.filter(|text| wildcard::any("drop?* truncate?*", text)), ";\n");
            }
            ["source", path] => client_command(call, &format!(".read {path}"), file)?,
            [line] if line.starts_with(['\\', '.']) => client_command(call, line, file)?,
            _ if lost.is_none() && destroys(&words, &scratch) => {
                lost = Some(words[..words.len().min(4)].join(" "))
            }
            _ => {}
        }
    }
    match (lost, file) {
        (_, Some(":memory:")) => {}
        (Some(_), Some(file)) => call.change(file, Change::Replace(None))?,
        (Some(statement), None) => {
            let instead = format!("{} --help", call.name);
            call.shell.hazard(Rule::Database, statement.chars().take(80).collect::<String>(), Some(&instead));
        }
        (None, _) if writes => call.shell.emit(Effect::Write),
        (None, _) => {}
    }
    Ok(())
}

fn client_command(call: &mut Call<'_>, line: &str, file: Option<&str>) -> Result<()> {
    let Some((command, rest)) = line.trim_end_matches(';').split_once(' ') else { return Ok(()) };
    match command {
        "\\!" | ".shell" | ".system" => scripts::run_text(call, Language::Shell, rest, None),
        ".restore" => file.map_or(Ok(()), |file| call.change(file, Change::Replace(None))),
        "\\i" | ".read" => {
            let text = call.shell.content(rest, call.scope);
            call.shell.depends_on(&text);
            let (scope, name, words) = (&mut *call.scope, call.name, call.words);
            call.shell.nested(|shell| run(&mut Call { shell, scope, name, words }, &text, file))
        }
        _ => Ok(()),
    }
}
