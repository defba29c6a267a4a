//! Progress bars on stderr, drawn only when that is a terminal.

use std::io::Write;
use std::sync::{Arc, OnceLock};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::activity::{Activity, Event};
use crate::text::escape;

const TRANSFER: &str = "{prefix:11} [{wide_bar}] {decimal_bytes:>9}/{decimal_total_bytes:9} \
    {decimal_bytes_per_sec:>11}, {eta:>3} left";
/// The fewest columns in which [`TRANSFER`] has a bar worth drawing.
const WIDE_COLUMNS: u16 = 70;
const NARROW_TRANSFER: &str = "{prefix:11} [{wide_bar}] {eta:>3} left";
const TRANSFER_OF_UNKNOWN_SIZE: &str = "{prefix:11} {decimal_bytes} {decimal_bytes_per_sec}";
const UNPACKING: &str = "{prefix:11} unpacking";
/// A blank line below the bars, which keeps the cursor off the right margin. There the echo of Ctrl-C
/// would start a new line, and the top bar would never be erased.
const FOOTER: &str = "   \x1b[3D";

#[derive(Clone)]
pub struct Progress {
    bars: MultiProgress,
    footer: Arc<OnceLock<ProgressBar>>,
}

impl Progress {
    pub fn new() -> Self {
        Self { bars: MultiProgress::new(), footer: Arc::default() }
    }

    pub fn activity(&self, label: Option<&'static str>) -> Activity {
        let (Self { bars, footer }, bar, label) =
            (self.clone(), OnceLock::new(), label.unwrap_or("mainframe"));
        Activity::new(move |event| {
            let say =
                |line: String| _ = bars.suspend(|| writeln!(std::io::stderr(), "{label}: {}", escape(&line)));
            let new_bar = |template| {
                let footer = footer.get_or_init(|| bars.add(line_of(FOOTER)));
                footer.force_draw();
                bars.insert_before(footer, line_of(template).with_prefix(label))
            };
            match event {
                Event::Waiting(resource) => {
                    say(format!("waiting for another mainframe process to release {resource}"))
                }
                Event::Notice(line) => say(line.into()),
                _ if bars.is_hidden() => {}
                Event::Retrying { cause, pause } => say(format!("{cause}; trying again in {pause:.1?}")),
                Event::Transferred { bytes, total } => {
                    let bar = bar.get_or_init(|| new_bar(transfer_template(total)));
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
        let _ = self.bars.clear();
        self.bars.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
}

fn transfer_template(total: Option<u64>) -> &'static str {
    let size = rustix::termios::tcgetwinsize(std::io::stderr());
    match total {
        None => TRANSFER_OF_UNKNOWN_SIZE,
        // A terminal that does not know its size says 0.
        Some(_) if size.is_ok_and(|size| (1..WIDE_COLUMNS).contains(&size.ws_col)) => NARROW_TRANSFER,
        Some(_) => TRANSFER,
    }
}

fn line_of(template: &str) -> ProgressBar {
    ProgressBar::hidden().with_finish(ProgressFinish::Abandon).with_style(style(template))
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
}
