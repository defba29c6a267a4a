//! Bash text to a small tree. Nothing outside this module knows the parser.
//!
//! `lift` takes out every quote, expansion and heredoc in one pass, and rable reads the bare grammar that
//! is left. So rable never meets the nesting that it is slow in, and no substitution can hide from us.

mod grammar;
mod lift;

use std::rc::Rc;

use super::limits::{COMMAND_BYTES, Halt, Result};

pub type Word = Vec<Part>;

#[derive(Clone, Debug)]
pub enum Part {
    /// Unquoted text, in which wildcards, braces and `~` count.
    Bare(String),
    Quoted(Rc<str>),
    Double(Rc<Word>),
    Parameter(Rc<Parameter>),
    Output(Rc<Command>),
    /// `<(...)` and `>(...)`.
    Process(Rc<Command>),
    /// Not evaluated, apart from the substitutions in it.
    Arithmetic(Rc<Word>),
}

#[derive(Debug, Default)]
pub struct Parameter {
    /// `#` or `!`.
    pub prefix: Option<char>,
    pub name: String,
    pub index: Option<Word>,
    pub operator: &'static str,
    pub operand: Word,
}

#[derive(Debug)]
pub enum Command {
    Simple {
        assignments: Vec<Word>,
        words: Vec<Word>,
        redirects: Vec<Redirect>,
    },
    Sequence(Vec<Command>),
    /// Each later command runs if the status so far is a success (`true`) or a failure (`false`).
    Chain(Box<Command>, Vec<(bool, Command)>),
    Pipeline(Vec<Command>),
    Not(Box<Command>),
    Subshell(Box<Command>),
    Background(Box<Command>),
    Redirected(Box<Command>, Vec<Redirect>),
    If {
        condition: Box<Command>,
        then: Box<Command>,
        otherwise: Box<Command>,
    },
    While {
        condition: Box<Command>,
        until: bool,
        body: Box<Command>,
    },
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: Box<Command>,
    },
    Case {
        word: Word,
        arms: Vec<(Vec<Word>, Command)>,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    /// One comparison inside `[[ ]]`, as the arguments that `test` would take.
    Test(Vec<Word>),
    /// `(( ))`: its status is unknown, and so is each variable that it names.
    Arithmetic(Word),
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: Option<i32>,
    pub kind: RedirectKind,
    pub target: Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RedirectKind {
    Read,
    /// A heredoc or a here-string.
    Text,
    Write,
    Append,
    /// `>&`: a descriptor, or else a file.
    Duplicate,
}

/// `depth` is how many scripts already enclose this one. Also returns the number of tokens read.
pub fn parse(text: &str, depth: usize) -> Result<(Command, usize)> {
    if text.len() > COMMAND_BYTES {
        return Err(Halt::TooLarge);
    }
    let mut lifter = lift::Lifter::new(text, depth);
    Ok((lifter.script(false)?, lifter.tokens))
}
