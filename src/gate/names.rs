//! What a file's name says about it. The lists are in `manifests/gate/names/`, one wildcard a word.

use super::wildcard;

macro_rules! list {
    ($name:literal) => {
        include_str!(concat!("../../manifests/gate/names/", $name, ".txt"))
    };
}

pub fn entries(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_ascii_whitespace)
}

fn holds(list: &'static str, name: &str) -> bool {
    entries(list).any(|pattern| wildcard::matches(pattern, name))
}

pub const FILTERS: &str = list!("filters");
pub const HOME_CACHES: &str = list!("home-caches");
pub const HOST_NOTES: &str = list!("host-notes");
pub const HOST_SETTINGS: &str = list!("host-settings");
pub const SYSTEM_FOLDERS: &str = list!("system-folders");

/// Folders below the home folder that their tools fill again.
pub fn home_caches() -> impl Iterator<Item = &'static str> {
    entries(HOME_CACHES)
}

/// Only a tool ever makes this, so it needs no `.gitignore` to be disposable.
pub fn is_cache(name: &str) -> bool {
    holds(list!("caches"), name)
}

/// Disposable when git ignores it.
pub fn is_build_output(name: &str) -> bool {
    is_cache(name) || holds(list!("build-output"), name)
}

/// Not one of the names that sources and installations have as often as builds do.
pub fn is_surely_output(name: &str) -> bool {
    !matches!(name, "lib" | "bin" | "pkg" | "site") && is_build_output(name)
}

/// A program whose output is no version of the files that it is given.
pub fn only_describes(program: &str) -> bool {
    holds(list!("summaries"), program)
}

pub fn is_precious(name: &str) -> bool {
    holds(list!("precious"), name)
}

pub fn is_remote_scratch(name: &str) -> bool {
    is_cache(name) || wildcard::any("tmp cache .cache .npm *.pid *.sock dist build target .next", name)
}

/// Written anew as a matter of course.
pub fn is_fresh_output(name: &str) -> bool {
    wildcard::any("*.log *.out *.tmp *.sql *.sql.gz *.tgz *.dump", name) || name.contains(super::value::FRESH)
}

pub fn is_guarded_setting(key: &str) -> bool {
    holds(list!("guarded-settings"), key)
}
