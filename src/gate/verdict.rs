//! Joins the stages: effects, then the guard, recoverability and the policy. It changes nothing.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::edits::{self, Edit};
use super::effect::{Act, Change, Effect};
use super::guard::Guard;
use super::place::{self, Places, Surroundings, Zone};
use super::policy::{Policy, Profile};
use super::recover::{self, Lost};
use super::rule::{Rule, Tier};
use super::{limits, shell, value};
use crate::text::shell_word;

/// Hosts give a hook 30 seconds, and some run the command when it takes longer.
const DEADLINE: Duration = Duration::from_secs(10);
/// The parser recurses once for each operator of a list. Pages that are not used cost nothing.
const STACK_BYTES: usize = 256 << 20;
const MOST_FINDINGS: usize = 1000;

/// One tool call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub tool: String,
    pub cwd: PathBuf,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Shell(String),
    /// A program and its arguments, with no shell.
    Argv(Vec<String>),
    /// No edits stands for a tool that changes nothing the gate knows of.
    Edits(Vec<Edit>),
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// The part of the call that breaks the rule. Empty when it is the call as a whole.
    pub command: String,
    /// Whether that text says all that it does. If not, allowing it would allow much else.
    pub is_exact: bool,
    /// What would be lost, or what went wrong.
    pub detail: String,
    /// A command that passes the gate, and leads towards the same goal.
    pub instead: Option<String>,
    pub lost: Lost,
}

/// The findings that stop a call, the gravest first. A call with none passes.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
}

impl Verdict {
    pub fn failure(rule: Rule, detail: impl ToString) -> Self {
        let finding = Finding {
            rule,
            command: String::new(),
            is_exact: false,
            detail: detail.to_string(),
            instead: None,
            lost: Lost::default(),
        };
        Self { findings: vec![finding] }
    }

    pub fn passes(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn tier(&self) -> Tier {
        self.findings.first().map_or(Tier::Low, |finding| finding.rule.tier())
    }
}

/// Everything but the call that a verdict depends on, apart from the disk.
#[derive(Clone, Debug)]
pub struct Gate {
    pub policy: Policy,
    pub project: PathBuf,
    pub surroundings: Surroundings,
}

impl Gate {
    /// With the policy files as they are now, for an agent that works in `cwd`.
    pub fn open(folders: crate::folders::Folders, cwd: &Path, flags: super::Flags) -> crate::Result<Self> {
        let project = place::project_of(cwd);
        Ok(Self {
            policy: Policy::effective(&folders, &project, flags)?,
            project,
            surroundings: Surroundings::new(folders),
        })
    }

    /// Runs nothing but git, and writes nothing.
    pub fn judge(&self, request: &Request) -> Verdict {
        let (gate, request) = (self.clone(), request.clone());
        let (sender, receiver) = std::sync::mpsc::channel();
        let worker = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || sender.send(gate.judge_here(&request)));
        match worker.map(|_| receiver.recv_timeout(DEADLINE)) {
            Ok(Ok(verdict)) => verdict,
            Ok(Err(std::sync::mpsc::RecvTimeoutError::Timeout)) => Verdict::failure(Rule::Deadline, ""),
            Ok(Err(_)) => Verdict::failure(Rule::Internal, "it panicked"),
            Err(cause) => Verdict::failure(Rule::Internal, cause),
        }
    }

    fn judge_here(&self, request: &Request) -> Verdict {
        let places = Rc::new(Places::new(self.surroundings.clone(), self.project.clone()));
        let cwd = value::from_path(&request.cwd);
        let mut verdict = self.findings(&request.action, &cwd, &places);
        // Only the first route is shown, and only if this very policy would let it through.
        for (at, finding) in verdict.findings.iter_mut().enumerate() {
            let passes = |route: &String| {
                at == 0 && self.findings(&Action::Shell(route.clone()), &cwd, &places).passes()
            };
            finding.instead = finding.instead.take().filter(passes);
        }
        verdict
    }

    fn findings(&self, action: &Action, cwd: &str, places: &Rc<Places>) -> Verdict {
        let followed = shell::follow(places, cwd, |shell, scope| match action {
            Action::Shell(text) => shell.script(text, scope.clone(), scope),
            Action::Argv(argv) if argv.iter().map(String::len).sum::<usize>() > limits::COMMAND_BYTES => {
                Err(limits::Halt::TooLarge)
            }
            Action::Argv(argv) => shell.program(argv, scope),
            Action::Edits(list) => edits::follow(list, shell, scope),
        });
        let acts = match followed {
            Ok(acts) => acts,
            Err(halt) => return Verdict::failure(halt.rule(), halt),
        };
        let guard = Guard::new(places);
        let finding = |act: &Act, rule, detail: String, lost: Lost| {
            let command = act.by.text[..act.by.text.floor_char_boundary(4096)].into();
            let is_exact = !act.by.has_input.get() && !act.by.text.contains('…');
            Finding {
                rule,
                command,
                is_exact,
                detail: value::spell(&detail),
                instead: safe_route(act, rule, &lost, cwd),
                lost,
            }
        };
        let breaches = acts.iter().filter_map(|act| {
            let (rule, detail) = self.breach(act, places, &guard)?;
            Some(finding(act, rule, detail, Lost::default()))
        });
        let mut findings: Vec<_> = breaches.take(MOST_FINDINGS).collect();
        let losses = recover::assess(&acts, places)
            .into_iter()
            .filter(|loss| self.policy.stops(loss.rule, &loss.act.by));
        findings.extend(losses.map(|loss| finding(loss.act, loss.rule, loss.detail, loss.lost)));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.rule.tier()));
        findings.dedup_by(|a, b| (a.rule, &a.command, &a.detail) == (b.rule, &b.command, &b.detail));
        Verdict { findings }
    }

    /// The rule that an effect breaks whether or not anything is lost.
    fn breach(&self, act: &Act, places: &Places, guard: &Guard<'_>) -> Option<(Rule, String)> {
        let is_readonly = self.policy.profile == Profile::Readonly;
        match &act.effect {
            Effect::Run => self.policy.refuses(&act.by).map(|rule| (rule, String::new())),
            Effect::File { path, change, reach } => {
                let strays = |folders: &Vec<PathBuf>| {
                    !folders.iter().any(|folder| path.starts_with(folder)) && places.zone(path) != Zone::Temp
                };
                let rule = match () {
                    () if guard.forbids(path, change, reach) => Rule::GuardFiles,
                    () if is_readonly => Rule::ReadOnly,
                    () if self.policy.workspaces.as_ref().is_some_and(strays) => Rule::Workspace,
                    () => return None,
                };
                Some((rule, path.display().to_string()))
            }
            Effect::WriteSomewhere if self.policy.workspaces.is_some() => {
                Some((Rule::Workspace, value::display(value::UNKNOWN)))
            }
            Effect::Write | Effect::WriteSomewhere | Effect::Git { .. } | Effect::Hazard { .. } => {
                is_readonly.then(|| (Rule::ReadOnly, String::new()))
            }
        }
    }
}

fn safe_route(act: &Act, rule: Rule, lost: &Lost, cwd: &str) -> Option<String> {
    let word = |path: &Path| {
        let short = path.strip_prefix(cwd).map_or_else(|_| path.into(), |inside| Path::new(".").join(inside));
        shell_word(&short.to_string_lossy()).into_owned()
    };
    Some(match (&act.effect, rule) {
        (Effect::Hazard { instead: Some(instead), .. }, _) => instead.clone(),
        (Effect::File { change: Change::Discard, .. }, Rule::UnsavedFiles) => {
            "git stash push --include-untracked".into()
        }
        (Effect::File { change: Change::Discard, .. }, _) => "git status --ignored".into(),
        (Effect::File { path, .. }, Rule::UnsavedFiles | Rule::IgnoredFiles)
            if !lost.is_partial && !path.join(".git").exists() =>
        {
            format!("mv -n {0} {0}.old", word(path))
        }
        (Effect::File { path, .. }, _) => format!("ls -la {}", word(path)),
        (Effect::Git { .. }, Rule::Stash) => "git stash show -p".into(),
        (Effect::Git { .. }, Rule::Branch) => "git branch --no-merged".into(),
        (Effect::Git { .. }, _) => "git push".into(),
        _ => return None,
    })
}
