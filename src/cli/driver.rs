//! Takes a command through its steps: look at every subject, ask once, apply side by side, report.

use std::io::BufRead;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::output::Output;
use super::progress::Progress;
use crate::activity::Activity;
use crate::operation::{Mode, Refusal, Step};
use crate::{Result, interrupt, parallel, release};

/// For a command that is about no host in particular.
pub fn drive_one<'a>(output: &Output, mode: Mode, look: impl Fn(&Activity) -> Result<Step<'a>> + Sync) {
    drive(output, mode, vec![(None, ())], |(), activity| look(activity));
}

/// Each subject comes with the host's name for its report. One's failure does not stop the others.
pub fn drive<'a, T: Sync>(
    output: &Output,
    mode: Mode,
    subjects: Vec<(Option<&'static str>, T)>,
    look: impl Fn(&T, &Activity) -> Result<Step<'a>> + Sync,
) {
    take_steps(output, mode, subjects, look, recover_first);
}

/// For the commands that see to an unfinished upgrade themselves, and report it as their own change.
pub fn drive_release<'a>(output: &Output, mode: Mode, look: impl Fn(&Activity) -> Result<Step<'a>> + Sync) {
    take_steps(output, mode, vec![(None, ())], |(), activity| look(activity), |_, _| ());
}

/// No other change depends on the release, so a recovery that fails stops nothing.
fn recover_first(output: &Output, activity: &Activity) {
    match release::recover::if_pending(activity) {
        Ok(done) => done.iter().for_each(|line| output.aside(line)),
        Err(error) => {
            output.aside(&format!("warning: an upgrade is unfinished: {error}. {}", error.suggestion()))
        }
    }
}

fn take_steps<'a, T: Sync>(
    output: &Output,
    mode: Mode,
    subjects: Vec<(Option<&'static str>, T)>,
    look: impl Fn(&T, &Activity) -> Result<Step<'a>> + Sync,
    on_consent: fn(&Output, &Activity),
) {
    let progress = Progress::new();
    let activities: Vec<Activity> = subjects.iter().map(|(host, _)| progress.activity(*host)).collect();
    let jobs: Vec<_> = subjects.iter().zip(&activities).collect();
    let steps = parallel::map(jobs, subjects.len(), |((_, subject), activity)| look(subject, activity));

    let mut plans = Vec::new();
    for (step, activity) in steps.iter().zip(&activities) {
        if let Ok(Step::Plan { summary, .. }) = step {
            plans.push(format!("  {summary}"));
            plans.extend(activity.facts().notes.iter().map(|note| format!("    note: {note}")));
        }
    }
    let is_declined = mode == Mode::Ask && !plans.is_empty() && !ask(output, &plans);
    if mode == Mode::Yes || (mode == Mode::Ask && !plans.is_empty() && !is_declined) {
        on_consent(output, &progress.activity(None));
    }

    let jobs: Vec<_> = steps.into_iter().zip(&activities).collect();
    let outcomes = parallel::map(jobs, subjects.len(), |(step, activity)| match step? {
        Step::Done(outcome) => Ok(outcome),
        Step::Plan { summary, .. } if mode == Mode::Unattended => {
            Err(Refusal::ConsentRequired { plan: summary }.into())
        }
        Step::Plan { .. } if is_declined => Err(Refusal::Declined.into()),
        Step::Plan { apply, .. } => apply(activity),
    });
    progress.clear();

    let interrupted = interrupt::check();
    for (((host, _), activity), outcome) in subjects.iter().zip(&activities).zip(outcomes) {
        // After a signal nothing is called a success, though the facts may say that it happened.
        match interrupted.map_err(Into::into).and(outcome) {
            Ok(outcome) => output.success(*host, &activity.facts(), outcome),
            Err(error) => output.failure(*host, &activity.facts(), &error),
        }
    }
}

fn ask(output: &Output, plans: &[String]) -> bool {
    output.aside("Plan:");
    plans.iter().for_each(|line| output.aside(line));
    confirm(output, "Go ahead?")
}

pub fn confirm(output: &Output, question: &str) -> bool {
    output.prompt(&format!("{question} [y/N] "));
    let Some(answer) = read_answer() else {
        // Neither Ctrl-C nor Ctrl-D ends the question's line.
        output.aside("");
        return false;
    };
    ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

/// One line from the terminal. It polls, because a blocked read would be restarted after Ctrl-C.
pub fn read_answer() -> Option<String> {
    let (stdin, pause) = (std::io::stdin(), Timespec::try_from(interrupt::POLL).ok()?);
    while matches!(
        poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&pause)),
        Ok(0) | Err(rustix::io::Errno::INTR)
    ) {
        interrupt::check().ok()?;
    }
    stdin.lock().lines().next()?.ok()
}
