//! The environment of a host: the user's, without the variables that load code into other programs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;

use super::manifest::Manifest;
use crate::gate::{Policy, wildcard};

const LOADERS: &str = "BASH_ENV ENV NODE_OPTIONS NODE_PATH NODE_V8_COVERAGE NODE_REPL_HISTORY PERL5OPT PERL5LIB \
                       PERLLIB LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH";
const LOADER_FAMILIES: &str = "LD_* DYLD_* BASH_FUNC_* __BASH_FUNC*";

#[derive(Clone, Default)]
pub struct Changes {
    /// Variables that were set, and that the host does not get.
    pub removed: Vec<OsString>,
    pub set: BTreeMap<String, OsString>,
    /// Loader variables that the policy keeps.
    kept: Vec<String>,
}

impl Changes {
    pub fn new(manifest: &Manifest, policy: &Policy) -> Self {
        let set = manifest.set.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        let mut changes = Self { set, ..Self::default() };
        for (name, value) in std::env::vars_os() {
            let text = name.to_string_lossy().into_owned();
            // Older shells export a function under its plain name.
            let is_loader = wildcard::any(LOADERS, &text)
                || wildcard::any(LOADER_FAMILIES, &text)
                || value.as_encoded_bytes().starts_with(b"() {");
            if is_loader && policy.environment.keeps(&text) {
                changes.kept.push(text);
            } else if is_loader || manifest.unset.contains(&text) {
                changes.removed.push(name);
            }
        }
        changes.removed.sort();
        changes
    }

    pub fn removed_names(&self) -> Vec<String> {
        self.removed.iter().map(|name| name.to_string_lossy().into()).collect()
    }

    /// What the hook command unsets for itself. A shell can name only plain identifiers.
    pub fn cleared_by_hook(&self) -> Vec<&str> {
        let is_plain = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let families =
            self.kept.iter().map(String::as_str).filter(|name| wildcard::any(LOADER_FAMILIES, name));
        LOADERS.split_whitespace().chain(families.filter(is_plain)).collect()
    }

    pub fn apply(&self, command: &mut Command) {
        self.removed.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(&self.set);
    }
}
