//! Renders `doctor`.

use super::output::Output;
use crate::doctor::{self, Finding, Level};
use crate::{Result, interrupt};

pub fn run(only_self: bool, output: &Output) -> Result<()> {
    let findings = doctor::examine(only_self)?;
    interrupt::check()?;
    let is_healthy = findings.iter().all(|finding| finding.level != Level::Problem);
    output.set_exit_status(u8::from(!is_healthy));
    output.document(&serde_json::json!({ "healthy": is_healthy, "findings": findings }), || {
        findings.iter().flat_map(describe).collect()
    });
    Ok(())
}

fn describe(Finding { check, level, message, remedy }: &Finding) -> Vec<String> {
    let level = match level {
        Level::Ok => "ok",
        Level::Warning => "warning",
        Level::Problem => "problem",
    };
    let remedy = remedy.iter().map(|remedy| format!("{:9}{remedy}", ""));
    std::iter::once(format!("{level:9}{check}: {message}")).chain(remedy).collect()
}
