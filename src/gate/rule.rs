//! Every reason for which the gate stops a call. The IDs are stable: policies and logs name them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Tier {
    Low,
    Medium,
    High,
    Critical,
}

impl Tier {
    pub fn name(self) -> &'static str {
        ["low", "medium", "high", "critical"][self as usize]
    }

    pub fn score(self) -> u8 {
        self as u8 * 30
    }
}

impl From<Tier> for &str {
    fn from(tier: Tier) -> Self {
        tier.name()
    }
}

/// Reads a threshold. No finding is `low`, so that is not one.
impl TryFrom<String> for Tier {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let found = [Self::Medium, Self::High, Self::Critical]
            .into_iter()
            .find(|tier| tier.name().eq_ignore_ascii_case(&name));
        found.ok_or_else(|| format!("`{name}` is not `medium`, `high` or `critical`"))
    }
}

/// Which policies can let a finding through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A threshold, an `allow` pattern or `rules_off`.
    Loss,
    /// Those, and the `system` profile.
    Administration,
    /// None.
    Fixed,
}

macro_rules! rules {
    ($($variant:ident $id:literal $tier:ident $class:ident $meaning:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "&str")]
        pub enum Rule {
            $(#[doc = $meaning] $variant),*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn row(self) -> (&'static str, Tier, Class, &'static str) {
                match self {
                    $(Self::$variant => ($id, Tier::$tier, Class::$class, $meaning)),*
                }
            }
        }
    };
}

rules! {
    UnsavedFiles "files.unsaved" High Loss "loses work that git does not have"
    IgnoredFiles "files.ignored" High Loss "loses ignored files that no build brings back"
    OutsideFiles "files.outside" Critical Loss "loses data outside the project"
    SystemFiles "files.system" Critical Loss "deletes or replaces the machine's own files"
    RemoteFiles "files.remote" High Loss "loses files on another machine or in a container"
    UnknownTarget "files.unknown-target" Medium Loss "destroys something that cannot be worked out beforehand"
    Permissions "files.permissions" High Loss "changes owners or modes in a way that cannot be undone"
    Repository "git.repository" Critical Loss "loses a repository's history"
    Stash "git.stash" High Loss "drops stashed work that was not applied"
    Branch "git.branch" Medium Loss "drops commits that no other branch or tag has"
    History "git.history" High Loss "rewrites history or removes the means to recover it"
    RemoteHistory "git.remote" High Loss "overwrites or deletes history on a remote"
    Database "database.destroy" Critical Loss "destroys data in a database"
    Migration "database.reset" High Loss "resets or rolls back a database's schema, with its data"
    Volume "container.volume" High Loss "deletes the data of containers or virtual machines"
    Cluster "cluster.delete" High Loss "removes resources from a cluster"
    Infrastructure "infrastructure.destroy" Critical Loss "destroys managed infrastructure or its state"
    Cloud "cloud.delete" High Loss "deletes resources of a cloud or hosted service"
    Storage "cloud.storage" Critical Loss "deletes stored objects"
    Forge "forge.delete" High Loss "deletes a repository, release or setting on a code host"
    Queue "queue.purge" High Loss "discards queued messages"
    Backup "backup.delete" Critical Loss "deletes backups or snapshots"
    Secret "secret.delete" High Loss "deletes keys or secrets"
    Publish "package.publish" Medium Loss "publishes a release, which cannot be taken back"
    Unpublish "package.unpublish" High Loss "withdraws a published release"
    HttpDelete "http.delete" Medium Loss "asks a server to delete something"
    Verb "tool.destructive-verb" Medium Loss "asks a tool to destroy something"
    Disk "system.disk" Critical Loss "overwrites a disk, partition or volume"
    ForkBomb "system.fork-bomb" Critical Loss "starts processes without end"
    Schedule "system.schedule" High Loss "discards scheduled jobs"
    Configure "system.configure" High Administration "changes the machine's configuration"
    Power "system.power" High Administration "shuts the machine down or restarts it"
    Kill "system.kill" High Administration "ends every process, or ones that the machine needs"
    Service "system.service" Medium Administration "takes down a system service"
    Account "system.account" High Administration "removes or locks an account"
    Network "system.network" High Administration "drops the firewall or the network"
    Packages "system.packages" High Administration "removes packages that the machine needs"
    FetchedCode "code.fetched" High Loss "runs code straight from the network"
    HiddenCode "code.hidden" Medium Loss "pipes text that cannot be read beforehand into a shell"
    GuardFiles "guard.files" Critical Fixed "changes the gate, its records or a host's hook settings"
    GuardCommand "guard.command" Critical Fixed "approves a call, changes an installation or drops the hook"
    Denied "policy.deny" High Fixed "matches a `deny` pattern of the policy"
    NotAllowed "policy.allow-only" High Fixed "matches no `allow` pattern, and the policy allows nothing else"
    ReadOnly "policy.readonly" Medium Fixed "writes, and the profile is `readonly`"
    Workspace "policy.workspace" High Fixed "writes outside the policy's workspaces"
    Unparsable "gate.unparsable" High Fixed "cannot be parsed"
    Limit "gate.limit" High Fixed "is past the gate's bounds"
    Payload "gate.payload" High Fixed "came in a form that the gate cannot read"
    BrokenPolicy "gate.policy" High Fixed "cannot be judged, because the policy cannot be read"
    Deadline "gate.deadline" High Fixed "could not be judged in time"
    Internal "gate.internal" High Fixed "could not be judged, because the gate failed"
}

impl Rule {
    pub fn id(self) -> &'static str {
        self.row().0
    }

    pub fn tier(self) -> Tier {
        self.row().1
    }

    pub fn class(self) -> Class {
        self.row().2
    }

    /// Completes "this command ...".
    pub fn meaning(self) -> &'static str {
        self.row().3
    }
}

impl From<Rule> for &str {
    fn from(rule: Rule) -> Self {
        rule.id()
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|rule| rule.id().eq_ignore_ascii_case(&id));
        found.copied().ok_or_else(|| format!("there is no rule `{id}`; `mainframe gate rules` lists them"))
    }
}
