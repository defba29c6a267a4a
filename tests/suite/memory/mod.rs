mod crashes;
mod index;
mod privacy;
mod verbs;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Run, Sandbox};

fn awm(sandbox: &Sandbox, words: &[&str]) -> Run {
    Run::of(sandbox.command("awm").args(words))
}

fn awm_json(sandbox: &Sandbox, words: &[&str]) -> Run {
    Run::of(sandbox.command("awm --json").args(words))
}

fn from_stdin(sandbox: &Sandbox, line: &str, bytes: &[u8]) -> Run {
    let path = sandbox.root.join("stdin");
    sandbox.write(&path, bytes);
    Run::of(sandbox.command(&format!("awm --json {line}")).stdin(std::fs::File::open(path).unwrap()))
}

fn root(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".local/state/mainframe/memory")
}

fn keys(index: &Value) -> Vec<&str> {
    index["entries"].as_array().unwrap().iter().map(|row| row["key"].as_str().unwrap()).collect()
}
