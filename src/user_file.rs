//! Reads the TOML files that people edit: locks, `config.toml` and policies. Errors name the line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::disk::{self, Optional};
use crate::{Code, Fault, Result};

const SIZE_LIMIT: u64 = 1 << 20;

pub struct UserFile {
    path: PathBuf,
    text: String,
    /// Reported for mistakes in this file.
    code: Code,
}

#[derive(Debug, thiserror::Error)]
#[error("{path}, line {line}: {mistake}")]
pub struct Error {
    path: PathBuf,
    line: usize,
    mistake: Mistake,
    code: Code,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("this is not UTF-8 text")]
    Encoding,
    #[error("this is a merge conflict marker")]
    Conflict,
    #[error("{0}")]
    Content(String),
}

impl Fault for Error {
    fn code(&self) -> Code {
        self.code
    }

    fn suggestion(&self) -> String {
        match self.mistake {
            Mistake::Encoding => "Save the file as UTF-8.",
            Mistake::Conflict => "Resolve the merge conflict: keep one side and delete the markers.",
            Mistake::Content(_) => "Correct that line, then run the command again.",
        }
        .into()
    }
}

impl UserFile {
    /// Follows links. `None` when there is no such file.
    pub fn read(path: &Path, code: Code) -> Result<Option<Self>> {
        let Some(bytes) = disk::read_path(path, SIZE_LIMIT).optional()? else { return Ok(None) };
        Ok(Some(Self::from_bytes(path, bytes, code)?))
    }

    pub fn from_bytes(path: &Path, bytes: Vec<u8>, code: Code) -> Result<Self, Error> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            Error { path: path.into(), line, mistake: Mistake::Encoding, code }
        })?;
        Ok(Self { path: path.into(), text, code })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let line = line_at(self.text.as_bytes(), span.start);
            match (self.conflict_line(), self.look_alike_in(line)) {
                (Some(line), _) => self.error(line, Mistake::Conflict),
                (_, Some(found)) => {
                    self.mistake_at(span, format!("{}; the line has {found}", error.message()))
                }
                _ => self.mistake_at(span, error.message()),
            }
        })
    }

    /// The top-level `format` key, read before the rest, which a newer format may have changed.
    pub fn format(&self) -> Result<Option<u64>, Error> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            format: Option<u64>,
        }
        Ok(self.parse::<Versioned>()?.format)
    }

    /// Converts a parsed value, and names its line if that fails.
    pub fn convert<T, U, E: ToString>(
        &self,
        value: &toml::Spanned<T>,
        convert: impl FnOnce(&T) -> Result<U, E>,
    ) -> Result<U, Error> {
        convert(value.get_ref()).map_err(|problem| self.mistake_at(value.span(), problem))
    }

    /// For a mistake that only shows after parsing; `span` comes from `toml::Spanned`.
    pub fn mistake_at(&self, span: Range<usize>, problem: impl ToString) -> Error {
        self.error(line_at(self.text.as_bytes(), span.start), Mistake::Content(problem.to_string()))
    }

    /// What a paste from a web page or a chat leaves, and an editor does not show.
    fn look_alike_in(&self, line: usize) -> Option<&'static str> {
        self.text.lines().nth(line - 1)?.chars().find_map(|c| match c {
            '\u{a0}' | '\u{202f}' => Some("a no-break space"),
            '\u{200b}' => Some("a zero-width space"),
            '\u{2018}'..='\u{201f}' => Some("a curly quote"),
            '`' => Some("a backtick"),
            _ => None,
        })
    }

    fn conflict_line(&self) -> Option<usize> {
        let markers = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
        let is_marker = |line: &str| markers.iter().any(|marker| line.starts_with(marker));
        self.text.trim_start_matches('\u{feff}').lines().position(is_marker).map(|index| index + 1)
    }

    fn error(&self, line: usize, mistake: Mistake) -> Error {
        Error { path: self.path.clone(), line, mistake, code: self.code }
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
