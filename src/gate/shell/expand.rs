//! Words to fields: braces, `~`, expansions, splitting and wildcards, in the shell's order.

use super::{Entry, Machine, Output, Scope, Shell, braces};
use crate::gate::limits::{Result, WORD_COST};
use crate::gate::syntax::{Part, Word};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::wildcard;

/// A stretch of a word after expansion.
pub(super) enum Piece {
    Quoted(String),
    /// Typed without quotes: wildcards count.
    Bare(String),
    /// From an unquoted expansion: it is also split.
    Loose(String),
    /// Between two items of `"$@"` or an array.
    Gap,
}

impl Shell {
    pub(super) fn fields(&mut self, words: &[Word], scope: &mut Scope) -> Result<Vec<String>> {
        let mut fields = Vec::new();
        for word in words {
            let alternatives = braces::expand(word)?;
            self.spend(alternatives.as_ref().map_or(0, |(_, work)| *work))?;
            for word in alternatives.as_ref().map_or(std::slice::from_ref(word), |(words, _)| words) {
                let pieces = self.pieces(word, false, scope)?;
                for field in self.split(pieces, scope)? {
                    let is_pattern = |piece: &Piece| matches!(piece, Piece::Bare(text) if wildcard::is_pattern(text) || text.contains('('));
                    let matched =
                        if field.iter().any(is_pattern) { self.glob(&field, scope) } else { Vec::new() };
                    self.spend(matched.len() * 16)?;
                    if matched.is_empty() {
                        fields.push(join(field, |text| text));
                    }
                    fields.extend(matched);
                }
            }
        }
        Ok(fields)
    }

    /// The value of a word that is neither split nor matched against files.
    pub(super) fn text(&mut self, word: &Word, scope: &mut Scope) -> Result<String> {
        Ok(join(self.pieces(word, false, scope)?, |text| text))
    }

    pub(super) fn pattern(&mut self, word: &[Part], scope: &mut Scope) -> Result<String> {
        Ok(join(self.pieces(word, false, scope)?, |text| wildcard::quote(&text)))
    }

    pub(super) fn pieces(&mut self, word: &[Part], quoted: bool, scope: &mut Scope) -> Result<Vec<Piece>> {
        let expanded = |text: String| if quoted { Piece::Quoted(text) } else { Piece::Loose(text) };
        let mut pieces = Vec::new();
        for (at, part) in word.iter().enumerate() {
            let first = pieces.len();
            match part {
                Part::Bare(text) if quoted => pieces.push(Piece::Quoted(text.clone())),
                Part::Bare(text) => match text.strip_prefix('~').filter(|_| at == 0) {
                    Some(tail) => {
                        let (user, path) = tail.split_at(tail.find('/').unwrap_or(tail.len()));
                        pieces.extend([Piece::Quoted(self.home_of(user, scope)), Piece::Bare(path.into())]);
                    }
                    None => pieces.push(Piece::Bare(text.clone())),
                },
                Part::Quoted(text) => pieces.push(Piece::Quoted(text.to_string())),
                Part::Double(inner) => pieces.extend(self.pieces(inner, true, scope)?),
                Part::Parameter(parameter) => pieces.extend(self.parameter(parameter, quoted, scope)?),
                Part::Output(command) | Part::Process(command) => {
                    let read_unset = self.read_unset.take();
                    let (status, Output { text: mut output, lineage }) =
                        self.capture(|shell| shell.nested(|shell| shell.subshell(command, scope)))?;
                    self.read_unset = read_unset;
                    if matches!(part, Part::Process(_)) {
                        let path = format!("/dev/fd/{}", self.fresh_name());
                        self.view.put(path.as_str().into(), Entry::File(output.into()));
                        pieces.push(Piece::Quoted(path));
                    } else {
                        output.truncate(output.trim_end_matches('\n').len());
                        self.expanded.add(lineage.substituted());
                        scope.status = status;
                        pieces.push(expanded(output));
                    }
                }
                Part::Arithmetic(expression) => {
                    let text = self.text(expression, scope)?;
                    if ["=", "++", "--"].iter().any(|operator| text.contains(operator)) {
                        self.forget_named(&text, scope);
                    }
                    pieces.push(Piece::Quoted(UNKNOWN.into()));
                }
            }
            self.spend(pieces[first..].iter().map(|piece| piece.text().len() + WORD_COST / 2).sum())?;
        }
        Ok(pieces)
    }

    fn home_of(&mut self, user: &str, scope: &Scope) -> String {
        let home = self.scalar("HOME", scope).unwrap_or_else(|| UNKNOWN.into());
        match user {
            "" => home,
            "+" => scope.cwd.to_string(),
            "-" => self.scalar("OLDPWD", scope).unwrap_or_else(|| UNKNOWN.into()),
            "root" => "/root".into(),
            _ if value::base_name(&home) == user => home,
            _ => format!("/home/{user}"),
        }
    }

    fn split(&mut self, pieces: Vec<Piece>, scope: &Scope) -> Result<Vec<Vec<Piece>>> {
        let (mut fields, mut field) = (Vec::new(), Vec::new());
        for piece in pieces {
            match piece {
                Piece::Gap => fields.push(std::mem::take(&mut field)),
                Piece::Loose(text) => {
                    let separators = self.scalar("IFS", scope).filter(|set| set.len() < 16);
                    let separators = separators.as_deref().unwrap_or(" \t\n");
                    for (at, stretch) in text.split(|c| separators.contains(c)).enumerate() {
                        self.spend(WORD_COST)?;
                        if at > 0 {
                            fields.push(std::mem::take(&mut field));
                        }
                        field.extend((!stretch.is_empty()).then(|| Piece::Bare(stretch.into())));
                    }
                }
                other => field.push(other),
            }
        }
        fields.push(field);
        fields.retain(|field| !field.is_empty());
        Ok(fields)
    }

    fn glob(&mut self, field: &[Piece], scope: &Scope) -> Vec<String> {
        let quote = |piece: &Piece| match piece {
            Piece::Bare(text) => text.clone(),
            other => wildcard::quote(other.text()),
        };
        let pattern: String = field.iter().map(quote).collect();
        match scope.machine {
            Machine::Local if value::is_known(&pattern) && value::is_known(&scope.cwd) => {
                let found = self.view.glob(&scope.cwd, &pattern, scope.globs_hidden);
                found.unwrap_or_else(|| vec![wildcard::unquote(&pattern).replace(['*', '?'], UNKNOWN)])
            }
            _ => vec![wildcard::unquote(&pattern).replace(['*', '?'], UNKNOWN)],
        }
    }
}

impl Piece {
    fn text(&self) -> &str {
        match self {
            Self::Quoted(text) | Self::Bare(text) | Self::Loose(text) => text,
            Self::Gap => " ",
        }
    }
}

fn join(pieces: Vec<Piece>, quote: impl Fn(String) -> String) -> String {
    let texts = pieces.into_iter().map(|piece| match piece {
        Piece::Quoted(text) => quote(text),
        Piece::Bare(text) | Piece::Loose(text) => text,
        Piece::Gap => " ".into(),
    });
    texts.reduce(|joined, text| joined + &text).unwrap_or_default()
}
