#![no_main]

mod judge;

use mainframe::gate::{Action, Request};

libfuzzer_sys::fuzz_target!(|line: &str| {
    judge::judge(&Request {
        tool: "Bash".into(),
        cwd: judge::PROJECT.into(),
        action: Action::Shell(line.into()),
    });
});
