//! git commands that only print. Those that list files or branches are really asked, when it matters.

use super::Git;
use crate::gate::limits::{PROCESS_COST, Result};
use crate::gate::shell::Status;
use crate::gate::value::{self, UNKNOWN};
use crate::gate::{git as ask, wildcard};

/// Options that only choose what is listed. Any other might write a file or start a program.
const SAFE: &str = "-z -o -m -d -c -i --others --modified --deleted --cached --staged --ignored --exclude-standard \
                    --directory --name-only --diff-filter=* --merged --no-merged --list --format=* --show-current \
                    --abbrev-ref --git-dir --short -- [!-]*";

impl Git<'_, '_> {
    pub(super) fn list(&mut self, verb: &str) -> Result<Status> {
        if let Some(file) = self.args.value(if verb == "archive" { "-o --output" } else { "--output" }) {
            let text = self.snapshot(verb).unwrap_or_else(|| UNKNOWN.into());
            let held = self.held_by_diff(verb)?;
            self.call.shell.write(file, false, &text, &held, self.call.scope)?;
            return Ok(Status::Unknown);
        }
        self.test_for_changes(verb);
        if !self.call.shell.is_captured() {
            return Ok(Status::Unknown);
        }
        let words = self.call.words;
        if verb == "rev-parse"
            && self.args.has("--show-toplevel")
            && let Some(root) = self.root()
        {
            self.call.print_lines([value::from_path(&root)], "\n");
            return Ok(Status::Success);
        }
        let is_listing = matches!(verb, "ls-files" | "rev-parse" | "branch" | "tag")
            || verb == "diff" && self.args.has("--name-only");
        let is_safe = words.iter().all(|word| wildcard::any(SAFE, word) && value::is_known(word));
        if is_listing
            && is_safe
            && let Some(folder) = self.folder()
            && self.call.shell.may_look()
        {
            self.call.shell.spend(PROCESS_COST)?;
            let argv =
                ["-c", "core.quotePath=false", verb].into_iter().chain(words.iter().map(String::as_str));
            if let Some(output) = ask::ask(&folder, argv) {
                self.call.shell.print(&String::from_utf8_lossy(&output).replace('\u{fffd}', UNKNOWN));
                return Ok(Status::Success);
            }
        }
        if let Some(text) = self.snapshot(verb) {
            self.call.shell.print(&text);
            let held = self.held_by_diff(verb)?;
            self.call.shell.print_from(held);
        }
        self.call.opaque()
    }
}
