//! Progress bars on stderr, drawn only when that is a terminal.

use std::io::Write;
use std::sync::OnceLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::activity::{Activity, Event};
use crate::text::escape;

const TRANSFER: &str =
    "{prefix:11} [{wide_bar}] {decimal_bytes}/{decimal_total_bytes} {decimal_bytes_per_sec}, {eta} left";
const TRANSFER_OF_UNKNOWN_SIZE: &str = "{prefix:11} {decimal_bytes} {decimal_bytes_per_sec}";
const UNPACKING: &str = "{prefix:11} unpacking";

pub struct Progress(MultiProgress);

impl Progress {
    pub fn new() -> Self {
        Self(MultiProgress::new())
    }

    pub fn activity(&self, label: Option<&'static str>) -> Activity {
        let (bars, bar, label) = (self.0.clone(), OnceLock::new(), label.unwrap_or("mainframe"));
        Activity::new(move |event| {
            let say =
                |line: String| _ = bars.suspend(|| writeln!(std::io::stderr(), "{label}: {}", escape(&line)));
            let new_bar = |template| {
                let bar = ProgressBar::hidden().with_prefix(label).with_finish(ProgressFinish::Abandon);
                bars.add(bar.with_style(style(template)))
            };
            match event {
                Event::Waiting(resource) => {
                    say(format!("waiting for another mainframe process to release {resource}"))
                }
                Event::Notice(line) => say(line.into()),
                _ if bars.is_hidden() => {}
                Event::Retrying { cause, pause } => say(format!("{cause}; trying again in {pause:.1?}")),
                Event::Transferred { bytes, total } => {
                    let bar =
                        bar.get_or_init(|| new_bar(total.map_or(TRANSFER_OF_UNKNOWN_SIZE, |_| TRANSFER)));
                    if bar.length() != total {
                        bar.set_length(total.unwrap_or(bytes));
                    }
                    bar.set_position(bytes);
                }
                Event::Unpacking => {
                    let bar = bar.get_or_init(|| new_bar(UNPACKING));
                    bar.set_style(style(UNPACKING));
                    bar.force_draw();
                }
            }
        })
    }

    /// Takes the bars off the screen for good.
    pub fn clear(&self) {
        let _ = self.0.clear();
        self.0.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
}
