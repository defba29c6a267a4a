//! The effective policy: built-in defaults, the user's file, the project's file and flags, in that order.

mod file;
mod frozen;

use std::path::{Path, PathBuf};

pub use frozen::Frozen;
use serde::{Deserialize, Serialize};

use super::effect::Invocation;
use super::rule::{Class, Rule, Tier};
use super::wildcard;
use crate::Result;
use crate::folders::Folders;

pub const USER_FILE: &str = "policy.toml";
pub const PROJECT_FILE: &str = ".mainframe/policy.toml";

/// From the strictest to the loosest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Profile {
    Readonly,
    #[default]
    Project,
    System,
}

impl Profile {
    pub fn name(self) -> &'static str {
        ["readonly", "project", "system"][self as usize]
    }
}

impl From<Profile> for &str {
    fn from(profile: Profile) -> Self {
        profile.name()
    }
}

impl TryFrom<String> for Profile {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let found = [Self::Readonly, Self::Project, Self::System]
            .into_iter()
            .find(|profile| profile.name().eq_ignore_ascii_case(&name));
        found.ok_or_else(|| format!("`{name}` is not `readonly`, `project` or `system`"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub threshold: Tier,
    pub profile: Profile,
    /// Resolved folders. `None` sets no bound for the gate, and means the project for a sandbox.
    pub workspaces: Option<Vec<PathBuf>>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    /// A command must match a pattern in each of these lists.
    pub allow_only: Vec<Vec<String>>,
    pub rules_off: Vec<Rule>,
    pub environment: Environment,
    /// The program that `exec` asks about a blocked command. Only the user's file names one.
    pub approver: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment {
    allow: Vec<Vec<String>>,
    deny: Vec<String>,
    keep: Vec<String>,
}

/// What the command line says. A person typed it, so it has the last word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub threshold: Option<Tier>,
    pub profile: Option<Profile>,
}

fn any_matches(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| wildcard::matches(pattern, text))
}

impl Environment {
    /// Whether `exec` hands this variable on.
    pub fn passes(&self, name: &str) -> bool {
        self.allow.iter().all(|list| any_matches(list, name)) && !any_matches(&self.deny, name)
    }

    /// Whether `launch` keeps this loader variable.
    pub fn keeps(&self, name: &str) -> bool {
        any_matches(&self.keep, name)
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            threshold: Tier::Medium,
            profile: Profile::Project,
            workspaces: None,
            allow: Vec::new(),
            deny: Vec::new(),
            allow_only: Vec::new(),
            rules_off: Vec::new(),
            environment: Environment::default(),
            approver: None,
        }
    }
}

impl Policy {
    /// `project` is a resolved path, as [`super::project_of`] gives.
    pub fn effective(folders: &Folders, project: &Path, flags: Flags) -> Result<Self> {
        let mut policy = Self::default();
        for settings in file::read(&folders.config.join(USER_FILE), Some(project))? {
            policy.apply(settings, project);
        }
        for settings in file::read(&project.join(PROJECT_FILE), None)? {
            policy.tighten(settings, project);
        }
        policy.threshold = flags.threshold.unwrap_or(policy.threshold);
        policy.profile = flags.profile.unwrap_or(policy.profile);
        Ok(policy)
    }

    /// Whether a finding of this rule stops at all.
    pub fn enforces(&self, rule: Rule) -> bool {
        let is_lifted = rule.tier() < self.threshold
            || self.rules_off.contains(&rule)
            || rule.class() == Class::Administration && self.profile == Profile::System;
        rule.class() == Class::Fixed || !is_lifted
    }

    pub(super) fn stops(&self, rule: Rule, by: &Invocation) -> bool {
        self.enforces(rule)
            && (rule.class() == Class::Fixed || !by.chain().any(|text| any_matches(&self.allow, text)))
    }

    /// The rule that a command breaks by its text alone.
    pub(super) fn refuses(&self, command: &Invocation) -> Option<Rule> {
        let (program, rest) = command.text.split_at(command.text.find(' ').unwrap_or(command.text.len()));
        let is_denied = |text: &str| any_matches(&self.deny, text);
        if !self.deny.is_empty()
            && (is_denied(&command.text) || is_denied(&format!("{}{rest}", super::value::base_name(program))))
        {
            return Some(Rule::Denied);
        }
        let is_listed = |list: &Vec<String>| command.chain().any(|text| any_matches(list, text));
        (!self.allow_only.iter().all(is_listed)).then_some(Rule::NotAllowed)
    }
}
