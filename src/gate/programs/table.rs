//! The tool tables. `build.rs` indexes them by program name, so a call parses only the ones it uses.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde::Deserialize;

use crate::gate::rule::Rule;
use crate::gate::wildcard;

/// Every table, without its names, comments and examples.
const TABLES: &str = include_str!(concat!(env!("OUT_DIR"), "/gate-tables.toml"));
/// One line a name: the name, and where its table starts and ends. Wildcard names come last.
const INDEX: &str = include_str!(concat!(env!("OUT_DIR"), "/gate-index.txt"));

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub valued: String,
    pub stop: BTreeMap<Rule, Vec<String>>,
    pub except: Vec<String>,
    pub except_with: Vec<String>,
    pub general: Option<Rule>,
    pub instead: Option<String>,
    pub writes: Vec<String>,
    pub fetches: bool,
    pub filters: bool,
    pub creates: bool,
    pub undoes: Option<String>,
    pub prints_cache: Vec<String>,
    pub prints_scratch: Vec<String>,
    pub runs: Vec<Runs>,
    pub code: Vec<Code>,
    pub files: Vec<Files>,
    pub interprets: Option<Interprets>,
    pub package_scripts: Vec<String>,
}

/// The rest of the line is another command.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runs {
    pub when: String,
    pub on: On,
    pub joined: bool,
    pub folder: String,
    /// The command is what follows `--`.
    pub after_dashes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum On {
    #[default]
    Here,
    Remote,
    NewContainer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Shell,
    RemoteShell,
    Sql,
    /// SQL for the database file that the first operand names.
    SqlFile,
    /// Each line is more arguments for the same tool.
    Arguments,
    Python,
    Javascript,
    Ruby,
    Perl,
    Php,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    pub language: Language,
    #[serde(default)]
    pub when: String,
    #[serde(default)]
    pub text: String,
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub stdin: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Files {
    #[serde(default)]
    pub when: String,
    pub effect: FileEffect,
    pub paths: String,
    /// What a created file stands for.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileEffect {
    Delete,
    /// Everything in the folder is deleted, apart from `.git`.
    Clear,
    /// The first path is a file elsewhere. It is copied to the second, unless that is elsewhere too.
    Receive,
    Replace,
    Edit,
    Create,
    MoveAway,
    Permissions,
    /// The first path is an archive, into which the others move.
    Pack,
    /// The path is a URL, and a file of its last name appears.
    Download,
    /// A device is lost. An ordinary file is replaced.
    Format,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interprets {
    pub language: Language,
    pub inline: String,
    #[serde(default)]
    pub module: String,
}

#[derive(Default)]
pub struct Tables(HashMap<String, Option<Rc<Tool>>>);

impl Tables {
    pub fn find(&mut self, name: &str) -> Option<Rc<Tool>> {
        // A runner may name a version: `prisma@latest`.
        let name = name.split_once('@').map_or(name, |(name, _)| name);
        if name.len() > 64 {
            return None;
        }
        self.0.entry(name.into()).or_insert_with(|| load(name).map(Rc::new)).clone()
    }
}

fn load(name: &str) -> Option<Tool> {
    let mut lines = INDEX.lines().filter_map(|line| line.split_once(' '));
    let (start, end) = lines.find(|(pattern, _)| wildcard::matches(pattern, name))?.1.split_once(' ')?;
    let text = TABLES.get(start.parse().ok()?..end.parse().ok()?)?;
    // A test parses every table. Were one broken all the same, its tool would stop rather than pass.
    let broken = |_| Tool { stop: [(Rule::Internal, vec![String::new()])].into(), ..Tool::default() };
    Some(toml::from_str(text).unwrap_or_else(broken))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_parses_and_no_name_has_two() {
        let mut names = std::collections::HashSet::new();
        for line in INDEX.lines() {
            let [name, start, end] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let text = &TABLES[start.parse().unwrap()..end.parse().unwrap()];
            toml::from_str::<Tool>(text).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert!(names.insert(name) && super::super::coded(name).is_none(), "{name} is described twice");
        }
    }
}
