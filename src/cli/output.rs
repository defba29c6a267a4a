//! Text and JSON. Every line of text is escaped here, so no caller has to remember to.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use serde::Serialize;
use serde_json::{Map, Value};

use crate::activity::{Facts, Mutation};
use crate::operation::Outcome;
use crate::text::escape;
use crate::{Code, Error, interrupt};

const SCHEMA_VERSION: u32 = 1;

pub struct Output {
    command: String,
    pub json: bool,
    exit_status: AtomicU8,
    /// Set once some output could not be written.
    is_lost: AtomicBool,
}

#[derive(Serialize)]
struct Document<'a, T> {
    schema_version: u32,
    command: &'a str,
    #[serde(flatten)]
    fields: T,
}

#[derive(Serialize)]
struct Report<'a> {
    host: Option<&'a str>,
    result: &'a str,
    changed: Option<bool>,
    mutation_state: Mutation,
    network_attempted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bundle_id: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quarantine_id: &'a Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(flatten)]
    details: Map<String, Value>,
}

impl Output {
    pub fn new(command: String, json: bool) -> Self {
        Self { command, json, exit_status: AtomicU8::new(0), is_lost: AtomicBool::new(false) }
    }

    pub fn exit_status(&self) -> u8 {
        self.exit_status.load(Ordering::Relaxed)
    }

    /// The highest status that is set becomes the process's.
    pub fn set_exit_status(&self, status: u8) {
        self.exit_status.fetch_max(status, Ordering::Relaxed);
    }

    /// The answer of a command that changes nothing: `fields` as one JSON object, or else `text`.
    pub fn document(&self, fields: &impl Serialize, text: impl FnOnce() -> Vec<String>) {
        if self.json {
            let document = Document { schema_version: SCHEMA_VERSION, command: &self.command, fields };
            self.write(|out| {
                serde_json::to_writer(&mut *out, &document)?;
                writeln!(out)
            });
        } else {
            self.write(|out| text().iter().try_for_each(|line| writeln!(out, "{}", escape(line))));
        }
    }

    /// Text of our own that a shell will read.
    pub fn script(&self, script: &str) {
        if self.json {
            self.document(&serde_json::json!({ "script": script }), Vec::new);
        } else {
            self.write(|out| out.write_all(script.as_bytes()));
        }
    }

    /// Foreign text of several lines. Its line ends and tabs are kept.
    pub fn passage(&self, text: &str) {
        let line = |line: &str| line.split('\t').map(escape).collect::<Vec<_>>().join("\t");
        self.write(|out| text.lines().try_for_each(|text| writeln!(out, "{}", line(text))));
    }

    /// Only for a user who has asked for the exact bytes.
    pub fn raw(&self, bytes: &[u8]) {
        self.write(|out| out.write_all(bytes));
    }

    pub fn success(&self, host: Option<&str>, facts: &Facts, outcome: Outcome<'_>) {
        let Outcome { result, mut lines, details, after_report } = outcome;
        lines.extend(facts.notes.iter().map(|note| format!("  note: {note}")));
        self.document(&report(host, result, facts, details), || lines);
        if let Some(finish) = after_report.filter(|_| !self.is_lost.load(Ordering::Relaxed)) {
            finish();
        }
    }

    pub fn failure(&self, host: Option<&str>, facts: &Facts, error: &Error) {
        let code = error.code();
        self.set_exit_status(match interrupt::check() {
            Err(caught) => 128 + caught.signal,
            Ok(()) if matches!(code, Code::Usage | Code::ConsentRequired) => 2,
            Ok(()) => 1,
        });
        if self.json {
            let (message, suggestion) = (error.to_string(), error.suggestion());
            let error =
                serde_json::json!({ "code": code.name(), "message": message, "suggestion": suggestion });
            return self.document(
                &report(host, "error", facts, Map::from_iter([("error".into(), error)])),
                Vec::new,
            );
        }
        self.aside(&format!(
            "error[{}]: {}{error}",
            code.name(),
            host.map(|host| format!("{host}: ")).unwrap_or_default()
        ));
        let slot =
            facts.quarantine_id.as_ref().map(|id| format!(" The quarantine ID is {id}.")).unwrap_or_default();
        match facts.mutation {
            Mutation::Unchanged => {}
            Mutation::Uncertain => {
                self.aside(&format!("  A change was under way, and may or may not last.{slot}"))
            }
            Mutation::Changed => self.aside(&format!("  A change had already been made.{slot}")),
        }
        facts.notes.iter().for_each(|note| self.aside(&format!("  note: {note}")));
        self.aside(&format!("  {}", error.suggestion()));
    }

    /// One line on stderr.
    pub fn aside(&self, line: &str) {
        let _ = io::stderr().write_all(format!("{}\n", escape(line)).as_bytes());
    }

    pub fn prompt(&self, question: &str) {
        let _ = write!(io::stderr(), "{}", escape(question));
    }

    /// A reader that has gone away is no failure. Any other lost output is.
    fn write(&self, produce: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) {
        let (mut bytes, mut stdout) = (Vec::new(), io::stdout().lock());
        let written =
            produce(&mut bytes).and_then(|()| stdout.write_all(&bytes)).and_then(|()| stdout.flush());
        if let Some(cause) = written.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
            self.aside(&format!("error[{}]: cannot write the output: {cause}", Code::Disk.name()));
            self.set_exit_status(1);
            self.is_lost.store(true, Ordering::Relaxed);
        }
    }
}

fn report<'a>(
    host: Option<&'a str>,
    result: &'a str,
    facts: &'a Facts,
    details: Map<String, Value>,
) -> Report<'a> {
    Report {
        host,
        result,
        changed: (facts.mutation != Mutation::Uncertain).then_some(facts.mutation == Mutation::Changed),
        mutation_state: facts.mutation,
        network_attempted: facts.network_attempted,
        version: &facts.version,
        bundle_id: &facts.bundle_id,
        quarantine_id: &facts.quarantine_id,
        notes: &facts.notes,
        details,
    }
}

/// Lines up rows in columns.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect()
}
