//! `policy.toml`: reading it, and what the user's and the project's may each do to a policy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::{Policy, Profile};
use crate::gate::place::resolved;
use crate::gate::rule::{Class, Rule, Tier};
use crate::user_file::UserFile;
use crate::{Code, Result, folders, record};

const FORMAT: u64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    format: Option<u64>,
    threshold: Option<Tier>,
    profile: Option<Profile>,
    workspaces: Option<Vec<PathBuf>>,
    allow: Vec<String>,
    deny: Vec<String>,
    allow_only: Option<bool>,
    rules_off: Vec<Spanned<Rule>>,
    environment: Variables,
    approver: Option<Spanned<PathBuf>>,
    project: BTreeMap<Spanned<String>, Settings>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Variables {
    allow: Option<Vec<String>>,
    deny: Vec<String>,
    keep: Vec<String>,
}

#[derive(Deserialize)]
struct Version {
    format: Option<u64>,
}

fn with_home(path: &Path) -> PathBuf {
    path.strip_prefix("~")
        .ok()
        .zip(folders::home())
        .map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// The file's settings, then those of its section for `project`. Only the user's file has sections.
pub fn read(path: &Path, project: Option<&Path>) -> Result<Vec<Settings>> {
    let Some(file) = UserFile::read(path, Code::PolicyInvalid)? else { return Ok(Vec::new()) };
    let parsed = file.parse::<Settings>();
    let format = parsed.as_ref().map_or_else(
        |_| file.parse::<Version>().map(|version| version.format),
        |settings| Ok(settings.format),
    );
    record::check_format(path, format?.unwrap_or(FORMAT), FORMAT)?;
    let mut settings = parsed?;
    let sections = std::mem::take(&mut settings.project);
    settings.check(&file)?;
    let mut layers = vec![settings];
    for (name, section) in sections {
        let folder = with_home(Path::new(name.get_ref()));
        if project.is_none() || !section.project.is_empty() {
            return Err(file
                .mistake_at(name.span(), "`[project]` sections belong at the top of the user's policy")
                .into());
        }
        if !folder.is_absolute() {
            return Err(file.mistake_at(name.span(), "a project is named by its absolute path").into());
        }
        section.check(&file)?;
        if project.is_some_and(|project| crate::gate::git::worktrees(project).contains(&resolved(&folder))) {
            layers.push(section);
        }
    }
    Ok(layers)
}

impl Settings {
    fn check(&self, file: &UserFile) -> Result<()> {
        if let Some(rule) = self.rules_off.iter().find(|rule| rule.get_ref().class() == Class::Fixed) {
            return Err(file
                .mistake_at(rule.span(), format!("`{}` cannot be switched off", rule.get_ref().id()))
                .into());
        }
        match self.approver.as_ref().filter(|path| !with_home(path.get_ref()).is_absolute()) {
            Some(path) => {
                Err(file.mistake_at(path.span(), "the approver is named by its absolute path").into())
            }
            None => Ok(()),
        }
    }

    fn folders(&self, project: &Path) -> Option<Vec<PathBuf>> {
        Some(
            self.workspaces
                .as_ref()?
                .iter()
                .map(|folder| resolved(&project.join(with_home(folder))))
                .collect(),
        )
    }
}

impl Policy {
    /// The user's settings: single values replace, and lists add.
    pub(super) fn apply(&mut self, settings: Settings, project: &Path) {
        self.threshold = settings.threshold.unwrap_or(self.threshold);
        self.profile = settings.profile.unwrap_or(self.profile);
        if let Some(folders) = settings.folders(project) {
            self.workspaces.get_or_insert_default().extend(folders);
        }
        self.allow.extend(settings.allow);
        self.deny.extend(settings.deny);
        let is_closed = settings.allow_only.unwrap_or(!self.allow_only.is_empty());
        self.allow_only = is_closed.then(|| self.allow.clone()).into_iter().collect();
        self.rules_off.extend(settings.rules_off.into_iter().map(Spanned::into_inner));
        if let Some(names) = settings.environment.allow {
            self.environment.allow = vec![[self.environment.allow.concat(), names].concat()];
        }
        self.environment.deny.extend(settings.environment.deny);
        self.environment.keep.extend(settings.environment.keep);
        self.approver = settings.approver.map(|path| with_home(path.get_ref())).or(self.approver.take());
    }

    /// The project's settings: only what narrows counts.
    pub(super) fn tighten(&mut self, settings: Settings, project: &Path) {
        self.threshold = self.threshold.min(settings.threshold.unwrap_or(Tier::Critical));
        self.profile = self.profile.min(settings.profile.unwrap_or(Profile::System));
        if let Some(theirs) = settings.folders(project) {
            let ours = self.workspaces.take().unwrap_or_else(|| vec![project.into()]);
            let inner = |a: &PathBuf, b: &PathBuf| {
                [(a, b), (b, a)].into_iter().find(|(a, b)| a.starts_with(b)).map(|(a, _)| a.clone())
            };
            self.workspaces =
                Some(ours.iter().flat_map(|a| theirs.iter().filter_map(move |b| inner(a, b))).collect());
        }
        self.deny.extend(settings.deny);
        self.allow_only.extend((settings.allow_only == Some(true)).then_some(settings.allow));
        self.environment.allow.extend(settings.environment.allow);
        self.environment.deny.extend(settings.environment.deny);
    }
}
