//! Splits Python, JavaScript, Ruby, Perl and PHP into names, strings and signs, so that text inside a
//! string or a comment is never taken for a call.

use super::super::table::Language;
use crate::gate::value;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// `fills` says that it interpolates.
    Text {
        text: String,
        fills: bool,
    },
    /// Backticks, where they run a shell.
    Command(String),
    Sign(char),
}

pub fn split(code: &str, language: Language) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let has_slash_comments = matches!(language, Language::Javascript | Language::Php);
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let line_end = || rest.find('\n').unwrap_or(rest.len());
        let length = match first {
            '#' if language != Language::Javascript => line_end(),
            '/' if has_slash_comments && rest.starts_with("//") => line_end(),
            '/' if has_slash_comments && rest.starts_with("/*") => {
                rest.find("*/").map_or(rest.len(), |at| at + 2)
            }
            '\'' | '"' | '`' => string(rest, language, &mut tokens),
            '/' if language != Language::Python && expects_value(tokens.last()) => {
                let slashes = if tokens.last() == Some(&Token::Name("s")) { 2 } else { 1 };
                let line = &rest.as_bytes()[..rest.len().min(256)];
                let line = line.windows(2).enumerate().take_while(|(_, pair)| pair[1] != b'\n');
                let mut ends = line.filter(|(_, pair)| pair[0] != b'\\' && pair[1] == b'/');
                tokens.push(Token::Sign('/'));
                ends.nth(slashes - 1).map_or(1, |(at, _)| at + 2)
            }
            'q' | '%' if !has_slash_comments && (rest.starts_with("qx(") || rest.starts_with("%x(")) => {
                let end = rest.find(')').unwrap_or(rest.len());
                tokens.push(Token::Command(rest[3..end].into()));
                end
            }
            _ if is_name(first) => {
                let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
                tokens.push(Token::Name(&rest[..length]));
                length
            }
            // `::` and `->` reach into a thing, as `.` does.
            _ if rest.starts_with("::") || rest.starts_with("->") => {
                tokens.push(Token::Sign('.'));
                2
            }
            '.' if matches!(language, Language::Perl | Language::Php) => {
                tokens.push(Token::Sign('+'));
                1
            }
            _ => {
                tokens.extend((first == '\n' || !first.is_whitespace()).then_some(Token::Sign(first)));
                first.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    tokens
}

/// Whether a `/` here opens a regular expression, and is no division.
fn expects_value(previous: Option<&Token<'_>>) -> bool {
    match previous {
        Some(Token::Sign(sign)) => !matches!(sign, ')' | ']' | '}'),
        Some(Token::Name(name)) => {
            matches!(*name, "if" | "unless" | "s" | "m" | "and" | "or" | "return" | "split" | "grep")
        }
        other => other.is_none(),
    }
}

/// Reads the string that starts `rest`, and returns its length.
fn string(rest: &str, language: Language, tokens: &mut Vec<Token<'_>>) -> usize {
    let is_triple = language == Language::Python && (rest.starts_with("'''") || rest.starts_with("\"\"\""));
    let (quote, body) = rest.split_at(if is_triple { 3 } else { 1 });
    // A lone quote, as in a regular expression, must not swallow the lines after it.
    let spans_lines =
        is_triple || quote == "`" || !matches!(language, Language::Python | Language::Javascript);
    let mut escaped = false;
    let end = body.char_indices().find(|&(at, c)| {
        let closes = !escaped && (body[at..].starts_with(quote) || c == '\n' && !spans_lines);
        escaped = !escaped && c == '\\';
        closes
    });
    let raw = &body[..end.map_or(body.len(), |(at, _)| at)];
    let is_prefix =
        |token: &mut Token<'_>| matches!(token, Token::Name("f" | "r" | "b" | "rb" | "fr" | "rf"));
    let prefix = tokens.pop_if(|token| language == Language::Python && is_prefix(token));
    let fills = match language {
        Language::Python => matches!(prefix, Some(Token::Name(letters)) if letters.contains('f')),
        Language::Javascript => quote == "`",
        _ => quote != "'",
    };
    let text = value::unescape(raw);
    tokens.push(if quote == "`" && language != Language::Javascript {
        Token::Command(text)
    } else {
        Token::Text { text, fills }
    });
    (raw.len() + 2 * quote.len()).min(rest.len())
}

/// The tokens up to the end of the expression or bracket that `tokens` starts inside, split at commas.
pub fn arguments<'t, 'a>(tokens: &'t [Token<'a>], bracketed: bool) -> (Vec<&'t [Token<'a>]>, usize) {
    let (mut found, mut start, mut level) = (Vec::new(), 0, 0_usize);
    let mut end = tokens.len().min(2048);
    for (at, token) in tokens[..end].iter().enumerate() {
        match token {
            Token::Sign('(' | '[' | '{') => level += 1,
            Token::Sign(')' | ']' | '}') if level > 0 => level -= 1,
            Token::Sign(',') if level == 0 => {
                found.push(&tokens[start..at]);
                start = at + 1;
            }
            Token::Sign(')' | ']' | '}') => end = at,
            Token::Sign(';' | '\n' | ':') | Token::Name("or" | "and" | "if" | "for" | "unless")
                if level == 0 && !bracketed =>
            {
                end = at
            }
            _ => {}
        }
        if end == at {
            break;
        }
    }
    found.extend((start < end).then(|| &tokens[start..end]));
    (found, end)
}
