//! Replaces each quote, expansion and heredoc with a numbered marker, and parses what was inside.

use std::fmt::Write;
use std::rc::Rc;

use super::grammar::{self, MARKER};
use super::{Command, Parameter, Part, Word};
use crate::gate::limits::{BLOCK_NESTING, Halt, NESTING, Result, TOKENS};
use crate::gate::value;

const OPERATORS: [&str; 21] = [
    ":-", ":=", ":?", ":+", "##", "%%", "//", "^^", ",,", "-", "=", "?", "+", "#", "%", "/", "^", ",", ":",
    "@", "*",
];
/// After one of these, a command starts.
const LEADERS: [&str; 10] = ["if", "then", "else", "elif", "do", "while", "until", "!", "{", "time"];

pub struct Lifter<'a> {
    rest: &'a str,
    depth: usize,
    pub tokens: usize,
}

struct Heredoc {
    slot: usize,
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

/// One script's text with markers, and what they stand for.
#[derive(Default)]
struct Skeleton {
    text: String,
    parts: Vec<Part>,
    heredocs: Vec<Heredoc>,
    word_start: usize,
    /// The command has a word already, so the next one is no keyword.
    in_command: bool,
    parentheses: usize,
    /// For each open `case`, how many parentheses were open around it.
    cases: Vec<usize>,
    in_test: bool,
}

impl Skeleton {
    fn mark(&mut self, part: Part) {
        let _ = write!(self.text, "{MARKER}{}{MARKER}", self.parts.len());
        self.parts.push(part);
    }

    fn word(&self) -> &str {
        &self.text[self.word_start..]
    }

    fn separate(&mut self, separator: char) {
        match self.word() {
            "" => {}
            "case" if !self.in_command => {
                self.cases.push(self.parentheses);
                self.in_command = true;
            }
            "esac" if !self.in_command => drop(self.cases.pop()),
            "[[" if !self.in_command => (self.in_test, self.in_command) = (true, true),
            "]]" => self.in_test = false,
            word => self.in_command |= !LEADERS.contains(&word),
        }
        self.in_command &= matches!(separator, ' ' | '\t' | '<' | '>');
        // The parser does not take a line end everywhere inside `[[ ]]`.
        self.text.push(if self.in_test && separator == '\n' { ' ' } else { separator });
        self.word_start = self.text.len();
    }
}

fn unclosed(what: &str) -> Halt {
    Halt::Syntax(format!("{what} is not closed"))
}

impl<'a> Lifter<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self { rest: text, depth, tokens: 0 }
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let c = chars.next()?;
        self.rest = chars.as_str();
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn count(&mut self) -> Result<()> {
        self.tokens += 1;
        if self.tokens > TOKENS { Err(Halt::TooLong) } else { Ok(()) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= NESTING {
            return Err(Halt::TooDeep);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads text that had to be cut out first.
    fn within<T>(&mut self, text: &str, read: impl FnOnce(&mut Lifter<'_>) -> Result<T>) -> Result<T> {
        let mut inner = Lifter { rest: text, depth: self.depth, tokens: self.tokens };
        let result = read(&mut inner);
        self.tokens = inner.tokens;
        result
    }

    /// Reads to the end, or to the `)` that closes a substitution.
    pub fn script(&mut self, enclosed: bool) -> Result<Command> {
        let mut out = Skeleton::default();
        loop {
            let Some(c) = self.next() else {
                return if enclosed { Err(unclosed("`$(`")) } else { grammar::parse(&out.text, &out.parts) };
            };
            match c {
                '\\' if self.eat("\n") => {}
                '#' if out.word().is_empty() => drop(self.take_while(|c| c != '\n')),
                '<' | '>' if self.eat("(") => out.mark(Part::Process(self.substitution()?)),
                '<' if self.eat("<<") => "<<<".chars().for_each(|c| out.separate(c)),
                '<' if self.eat("<") => self.heredoc_header(&mut out)?,
                '(' if self.starts_arithmetic()
                    && (!out.in_command || out.text.trim_end().ends_with("for")) =>
                {
                    let expression = self.arithmetic()?;
                    let is_loop = out.text.trim_end().ends_with("for");
                    out.text.push_str("((");
                    out.mark(expression);
                    out.text.push_str(if is_loop { ";;))" } else { "))" });
                    out.separate(' ');
                }
                '(' => {
                    if out.word() == "!" && !out.in_command {
                        out.separate(' ');
                    }
                    out.parentheses += 1;
                    if out.parentheses > BLOCK_NESTING {
                        return Err(Halt::TooDeep);
                    }
                    out.separate('(');
                }
                // Only a `{` that stands alone is grammar, and the parser is slow to tell.
                '{' if !out.word().is_empty() || !self.rest.starts_with([' ', '\t', '\n', '(']) => {
                    self.count()?;
                    out.mark(Part::Bare("{".into()));
                }
                ')' => {
                    out.separate(')');
                    match out.parentheses {
                        // It ends a pattern.
                        open if out.cases.last() == Some(&open) => {}
                        0 if enclosed => return grammar::parse(&out.text[..out.text.len() - 1], &out.parts),
                        0 => return Err(Halt::Syntax("a `)` closes nothing".into())),
                        _ => out.parentheses -= 1,
                    }
                }
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' => {
                    if !out.word().is_empty() || !c.is_whitespace() {
                        self.count()?;
                    }
                    out.separate(c);
                    if c == '\n' {
                        for heredoc in std::mem::take(&mut out.heredocs) {
                            out.parts[heredoc.slot] = self.heredoc_body(&heredoc, enclosed)?;
                        }
                    }
                }
                _ => match self.special(c, false)? {
                    Some(part) => out.mark(part),
                    None => out.text.push(c),
                },
            }
        }
    }

    /// The quote or expansion that `c` opens, if any.
    fn special(&mut self, c: char, quoted: bool) -> Result<Option<Part>> {
        let part = match c {
            '$' => self.dollar(quoted)?,
            '`' => self.backticks()?,
            MARKER => Part::Quoted(value::UNKNOWN.into()),
            '"' => Part::Double(Rc::new(self.quoted_text(Some('"'))?)),
            '\'' if !quoted => {
                let (text, rest) = self.rest.split_once('\'').ok_or_else(|| unclosed("a single quote"))?;
                self.rest = rest;
                Part::Quoted(text.into())
            }
            '\\' => Part::Quoted(self.next().unwrap_or('\\').to_string().into()),
            _ => return Ok(None),
        };
        self.count()?;
        Ok(Some(part))
    }

    /// The inside of double quotes, or with no `end` an expanding heredoc.
    fn quoted_text(&mut self, end: Option<char>) -> Result<Word> {
        let (mut word, mut text) = (Word::new(), String::new());
        loop {
            text.push_str(self.take_while(|c| !matches!(c, '$' | '`' | '\\') && Some(c) != end));
            match self.next() {
                c if c == end => break,
                None => return Err(unclosed("a double quote")),
                Some('\\') => match self.next() {
                    Some('\n') => {}
                    Some(c) if matches!(c, '$' | '`' | '\\') || Some(c) == end => text.push(c),
                    other => text.extend(std::iter::once('\\').chain(other)),
                },
                Some(c) => {
                    if !text.is_empty() {
                        word.push(Part::Quoted(std::mem::take(&mut text).into()));
                    }
                    word.extend(self.special(c, true)?);
                }
            }
        }
        if !text.is_empty() || word.is_empty() {
            word.push(Part::Quoted(text.into()));
        }
        Ok(word)
    }

    /// Reads up to and past the `close` that matches an `open` already read.
    fn bracketed(&mut self, open: char, close: char, quoted: bool) -> Result<Word> {
        let (mut word, mut level) = (Word::new(), 0_usize);
        loop {
            let c = self.next().ok_or_else(|| unclosed(&format!("`{open}`")))?;
            if c == close && level == 0 {
                return Ok(word);
            }
            level = level + usize::from(c == open && open != '{') - usize::from(c == close);
            match (self.special(c, quoted)?, word.last_mut()) {
                (Some(part), _) => word.push(part),
                (None, Some(Part::Bare(text))) => text.push(c),
                (None, _) => word.push(Part::Bare(c.into())),
            }
        }
    }

    fn dollar(&mut self, quoted: bool) -> Result<Part> {
        if self.eat("(") {
            return if self.starts_arithmetic() {
                self.arithmetic()
            } else {
                Ok(Part::Output(self.substitution()?))
            };
        }
        if self.eat("[") {
            return Ok(Part::Arithmetic(Rc::new(self.nested(|this| this.bracketed('[', ']', true))?)));
        }
        if self.eat("{") {
            return self.nested(|this| this.parameter(quoted));
        }
        if !quoted && self.eat("\"") {
            return Ok(Part::Double(Rc::new(self.quoted_text(Some('"'))?)));
        }
        if !quoted && self.eat("'") {
            return Ok(Part::Quoted(value::unescape(self.escaped_until('\'')?).into()));
        }
        Ok(match self.name(false) {
            "" => Part::Quoted("$".into()),
            name => Part::Parameter(Rc::new(Parameter { name: name.into(), ..Parameter::default() })),
        })
    }

    fn name(&mut self, braced: bool) -> &'a str {
        let first = self.rest.chars().next().unwrap_or(' ');
        if "@*#?-$!".contains(first) || first.is_ascii_digit() && !braced {
            let (name, rest) = self.rest.split_at(1);
            self.rest = rest;
            return name;
        }
        self.take_while(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    fn parameter(&mut self, quoted: bool) -> Result<Part> {
        let prefixed = self.rest.starts_with(['#', '!']) && !self.rest[1..].starts_with('}');
        let prefix = if prefixed { self.next() } else { None };
        let name = self.name(true).into();
        let index = if self.eat("[") { Some(self.bracketed('[', ']', false)?) } else { None };
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or("");
        let operand = self.bracketed('{', '}', quoted && operator.starts_with([':', '-', '=', '+', '?']))?;
        Ok(Part::Parameter(Rc::new(Parameter { prefix, name, index, operator, operand })))
    }

    /// After one `(`: whether `(...))` follows, and not a subshell such as `(a) | (b))`.
    fn starts_arithmetic(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix('(') else { return false };
        let mut level = 0;
        let closes = inside.bytes().take(1024).position(|byte| {
            level += i32::from(byte == b'(') - i32::from(byte == b')');
            level < 0
        });
        closes.is_some_and(|at| inside[at..].starts_with("))"))
    }

    fn arithmetic(&mut self) -> Result<Part> {
        Ok(Part::Arithmetic(Rc::new(self.nested(|this| this.bracketed('(', ')', true))?)))
    }

    fn substitution(&mut self) -> Result<Rc<Command>> {
        self.count()?;
        self.nested(|this| this.script(true)).map(Rc::new)
    }

    /// The raw text before the first `end` that has no backslash.
    fn escaped_until(&mut self, end: char) -> Result<&'a str> {
        let start = self.rest;
        loop {
            match self.next().ok_or_else(|| unclosed(&format!("a {end}")))? {
                '\\' => drop(self.next()),
                c if c == end => return Ok(&start[..start.len() - self.rest.len() - 1]),
                _ => {}
            }
        }
    }

    fn backticks(&mut self) -> Result<Part> {
        let raw = self.escaped_until('`')?;
        let pieces: Vec<_> =
            raw.split("\\\\").map(|piece| piece.replace("\\`", "`").replace("\\$", "$")).collect();
        let script = self.within(&pieces.join("\\"), |inner| inner.nested(|inner| inner.script(false)))?;
        Ok(Part::Output(Rc::new(script)))
    }

    /// A heredoc reaches the grammar as a here-string, whose part is filled in at the end of the line.
    fn heredoc_header(&mut self, out: &mut Skeleton) -> Result<()> {
        self.count()?;
        let strips_tabs = self.eat("-");
        self.take_while(|c| matches!(c, ' ' | '\t'));
        let (mut delimiter, mut expands) = (String::new(), true);
        loop {
            delimiter.push_str(self.take_while(|c| !" \t\n;&|<>()'\"\\".contains(c)));
            if self.eat("\\") {
                delimiter.extend(self.next());
            } else if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
                let (text, rest) = self.rest.split_once(quote).ok_or_else(|| unclosed("a quote"))?;
                delimiter.push_str(text);
                self.rest = rest;
            } else {
                break;
            }
            expands = false;
        }
        if delimiter.is_empty() && expands {
            return Err(Halt::Syntax("a heredoc has no delimiter".into()));
        }
        out.heredocs.push(Heredoc { slot: out.parts.len(), delimiter, expands, strips_tabs });
        "<<<".chars().for_each(|c| out.separate(c));
        out.mark(Part::Quoted("".into()));
        Ok(())
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc, enclosed: bool) -> Result<Part> {
        let mut body = String::new();
        while !self.rest.is_empty() {
            if heredoc.strips_tabs {
                self.take_while(|c| c == '\t');
            }
            let after = self.rest.strip_prefix(&heredoc.delimiter);
            if let Some(rest) = after.filter(|rest| enclosed && rest.starts_with(')')) {
                self.rest = rest;
                break;
            }
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            if line == heredoc.delimiter {
                break;
            }
            body.extend([line, "\n"]);
        }
        // The here-string adds it again.
        body.pop();
        if !heredoc.expands {
            return Ok(Part::Quoted(body.into()));
        }
        Ok(Part::Double(Rc::new(self.within(&body, |inner| inner.quoted_text(None))?)))
    }
}
