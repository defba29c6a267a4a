//! The gate as a host's hook: a payload in, and a denial in that host's format or silence out.

mod payload;
pub mod settings;

use std::io::{Read, Write};
use std::path::PathBuf;

pub use payload::read as read_payload;
use serde_json::json;

use super::ledger::{Ledger, Outcome};
use super::{Caller, Decision, Flags, Frozen, Gate, Request, Rule, Surroundings, Verdict, limits, refusal};
use crate::folders::Folders;

/// The exit status that every host takes for a denial.
pub const DENIED: u8 = 2;
/// JSON may spell one byte with six, and an edit tool sends whole files.
const PAYLOAD_BYTES: u64 = 8 * limits::COMMAND_BYTES as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Claude,
    Codex,
    Copilot,
    Gemini,
    Opencode,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Copilot, Self::Gemini, Self::Opencode];

    pub fn name(self) -> &'static str {
        ["claude", "codex", "copilot", "gemini", "opencode"][self as usize]
    }

    /// Also takes a host's name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name.strip_suffix("-code").unwrap_or(name))
    }

    pub fn deny(self, reason: &str) -> Denied {
        let json = match self {
            Self::Claude | Self::Codex => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
            }}),
            Self::Copilot => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
            Self::Gemini | Self::Opencode => json!({"decision": "deny", "reason": reason}),
        };
        Denied { stdout: format!("{json}\n"), stderr: format!("{reason}\n") }
    }
}

/// A denial in a host's format.
#[derive(Debug)]
pub struct Denied {
    pub stdout: String,
    pub stderr: String,
}

impl Denied {
    /// Answers the host, and returns the exit status. That alone denies, so a closed pipe changes nothing.
    fn send(&self) -> u8 {
        let _ = std::io::stdout().write_all(self.stdout.as_bytes());
        let _ = std::io::stderr().write_all(self.stderr.as_bytes());
        DENIED
    }
}

/// The arguments of `mainframe-gate`.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    /// `None` answers in the format that the payload has.
    pub format: Option<Format>,
    /// A frozen policy. Without one, the policy files are read for each call.
    pub policy: Option<PathBuf>,
    pub launch: Option<String>,
}

impl Bindings {
    pub fn parse(mut words: impl Iterator<Item = std::ffi::OsString>) -> Result<Self, String> {
        let mut bindings = Self::default();
        while let Some(option) = words.next() {
            let (option, value) = (option.to_string_lossy(), words.next().unwrap_or_default());
            match (&*option, &*value.to_string_lossy()) {
                ("--format", "auto") => {}
                ("--format", name) if Format::named(name).is_some() => bindings.format = Format::named(name),
                ("--policy", path) if !path.is_empty() => bindings.policy = Some(value.clone().into()),
                ("--launch", id) if !id.is_empty() => bindings.launch = Some(id.into()),
                (option, value) => {
                    return Err(format!("`{option} {value}` is not an argument of mainframe-gate"));
                }
            }
        }
        Ok(bindings)
    }

    /// The reverse of [`Bindings::parse`].
    pub fn arguments(&self) -> Vec<String> {
        let pairs = [
            ("--format", self.format.map(|format| format.name().to_string())),
            ("--policy", self.policy.as_ref().map(|path| path.to_string_lossy().into())),
            ("--launch", self.launch.clone()),
        ];
        pairs.into_iter().filter_map(|(option, value)| Some([option.into(), value?])).flatten().collect()
    }

    fn gate(&self, request: &Request) -> crate::Result<Gate> {
        let Some(path) = &self.policy else {
            return Gate::open(Folders::from_env()?, &request.cwd, Flags::default());
        };
        let frozen = Frozen::read(path)?;
        let mut surroundings = Surroundings::new(frozen.folders());
        surroundings
            .variables
            .extend(frozen.home.map(|home| ("HOME".into(), super::value::from_path(&home))));
        Ok(Gate { policy: frozen.policy, project: frozen.project, surroundings })
    }

    fn folders(&self) -> Option<Folders> {
        self.policy
            .as_ref()
            .and_then(|path| Frozen::read(path).ok())
            .map(|frozen| frozen.folders())
            .or_else(|| Folders::from_env().ok())
    }
}

/// Answers one tool call. `None` lets it pass.
pub fn answer(bindings: &Bindings, input: impl Read) -> Option<Denied> {
    let mut bytes = Vec::new();
    let (detected, request) = match input.take(PAYLOAD_BYTES + 1).read_to_end(&mut bytes) {
        Ok(size) if size as u64 > PAYLOAD_BYTES => {
            (None, Err((Rule::Limit, limits::Halt::TooLarge.to_string())))
        }
        Ok(_) => {
            let (format, request) = payload::read(&bytes);
            (format, request.map_err(|problem| (Rule::Payload, problem)))
        }
        Err(cause) => (None, Err((Rule::Payload, cause.to_string()))),
    };
    let format = bindings.format.or(detected).unwrap_or(Format::Claude);
    let host = if format == Format::Claude { "claude-code" } else { format.name() };
    let caller = Caller { host, launch: bindings.launch.as_deref() };
    let decided = request.and_then(|request| match bindings.gate(&request) {
        Ok(gate) => Ok(gate.decide(&request, caller)),
        Err(error) => Err((Rule::BrokenPolicy, format!("{error}. {}", error.suggestion()))),
    });
    let decision = decided.unwrap_or_else(|(rule, problem)| {
        if let Some(ledger) = bindings.folders().and_then(|folders| Ledger::open(&folders).ok()) {
            let _ = ledger.record(caller, "".as_ref(), None, &Verdict::failure(rule, ""), Outcome::Denied);
        }
        Decision::failure(rule, problem)
    });
    match decision {
        Decision::Pass => None,
        Decision::Deny { reason, .. } => Some(format.deny(&reason)),
    }
}

fn gate_failed(format: Format, detail: &str) -> Denied {
    format.deny(&refusal::text(&Verdict::failure(Rule::Internal, detail), None, None))
}

/// Release builds abort on a panic, which some hosts take for a pass. So the panic hook itself denies.
pub fn deny_on_panic(format: Format) {
    std::panic::set_hook(Box::new(move |panic| {
        std::process::exit(gate_failed(format, &panic.to_string()).send().into())
    }));
}

/// The whole life of a hook process. Returns its exit status.
pub fn serve(bindings: Result<Bindings, String>) -> u8 {
    let format = bindings.as_ref().ok().and_then(|bindings| bindings.format).unwrap_or(Format::Claude);
    deny_on_panic(format);
    match bindings {
        Ok(bindings) => answer(&bindings, std::io::stdin().lock()).map_or(0, |denied| denied.send()),
        Err(problem) => gate_failed(format, &problem).send(),
    }
}
