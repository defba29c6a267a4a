//! Failures. Each module has an enum with one variant per refusal; [`Error`] carries any of them.

mod code;

use std::fmt;

pub use code::Code;

/// A failure that a person can act on. `Display` says what happened and why.
pub trait Fault: std::error::Error + Send + Sync + 'static {
    fn code(&self) -> Code;
    /// What to do next, as a command where there is one.
    fn suggestion(&self) -> String;
}

#[derive(Debug)]
pub struct Error(Box<dyn Fault>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn code(&self) -> Code {
        self.0.code()
    }

    pub fn suggestion(&self) -> String {
        self.0.suggestion()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<F: Fault> From<F> for Error {
    fn from(fault: F) -> Self {
        Self(Box::new(fault))
    }
}
