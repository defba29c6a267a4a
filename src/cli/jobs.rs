//! `mainframe jobs`: lists, reads and ends what `exec --background` started.

use clap::Subcommand;
use serde_json::{Value, json};

use super::output::{Output, table};
use crate::Result;
use crate::activity::Activity;
use crate::exec::jobs::{self, About, Job, State};
use crate::folders::Folders;
use crate::operation::Outcome;
use crate::text::shell_word;

/// A longer line of output is shown in pieces.
const PIECE: usize = 1 << 20;

#[derive(Subcommand)]
pub enum JobsCommand {
    /// List the jobs that run, and those that ended in the last week
    #[command(after_help = "Example:\n  mainframe jobs list")]
    List,
    /// Print a job's output so far
    #[command(after_help = "Example:\n  mainframe jobs logs 3f9a1c07be")]
    Logs {
        id: String,
        /// Print the exact bytes, control characters included
        #[arg(long)]
        raw: bool,
    },
    /// End a job's whole process group: TERM, then KILL two seconds later
    #[command(after_help = "Example:\n  mainframe jobs kill 3f9a1c07be")]
    Kill { id: String },
}

pub fn run(command: JobsCommand, output: &Output) -> Result<()> {
    let folders = Folders::from_env()?;
    match command {
        JobsCommand::List => list(&jobs::list(&folders)?, output),
        JobsCommand::Logs { id, raw } => logs(&jobs::find(&folders, &id)?, raw, output)?,
        JobsCommand::Kill { id } => kill(&jobs::find(&folders, &id)?, output)?,
    }
    Ok(())
}

fn list(jobs: &[(About, State)], output: &Output) {
    let ending = |state: &State| if let State::Ended(ending) = state { Some(*ending) } else { None };
    let fields = |(about, state): &(About, State)| {
        let mut fields = json!(about);
        fields["state"] = state.name().into();
        fields["exit_code"] = json!(ending(state).map(|ending| ending.exit_code));
        fields["signal"] = json!(ending(state).and_then(|ending| ending.signal));
        fields
    };
    let row = |(about, state): &(About, State)| {
        let command = about.argv.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
        let status = ending(state).map(|ending| format!(" ({})", ending.exit_code)).unwrap_or_default();
        vec![
            about.id.clone(),
            format!("{}{status}", state.name()),
            jiff::Timestamp::from_second(about.started as i64).unwrap_or_default().to_string(),
            command.chars().take(200).collect(),
        ]
    };
    output.document(&json!({ "jobs": jobs.iter().map(fields).collect::<Vec<Value>>() }), || {
        let rows: Vec<_> = jobs.iter().map(row).collect();
        if rows.is_empty() { vec!["there are no jobs".into()] } else { table(&rows) }
    });
}

fn logs(job: &Job, raw: bool, output: &Output) -> Result<()> {
    let file = job.output()?;
    let (size, mut offset, mut buffer) = (file.stat()?.size, 0, vec![0; PIECE]);
    loop {
        let count = file.read_at(&mut buffer[..(size - offset).min(PIECE as u64) as usize], offset)?;
        let mut piece = &buffer[..count];
        if count == PIECE {
            let char_start =
                || piece.iter().rposition(|byte| !matches!(byte, 0x80..=0xbf)).filter(|at| *at > 0);
            let end = memchr::memrchr(b'\n', piece).map(|at| at + 1).or_else(char_start);
            piece = &piece[..end.unwrap_or(count)];
        }
        let text = || String::from_utf8_lossy(piece);
        match (output.json, raw) {
            (true, _) => output.document(&json!({ "id": job.about.id, "output": text() }), Vec::new),
            (false, true) => output.raw(piece),
            (false, false) => output.passage(&text()),
        }
        offset += piece.len() as u64;
        if count == 0 || offset >= size {
            return Ok(());
        }
    }
}

fn kill(job: &Job, output: &Output) -> Result<()> {
    let (id, activity) = (&job.about.id, Activity::unobserved());
    let outcome = if matches!(job.state()?, State::Running) {
        if let Err(error) = activity.commit(|| job.kill(), || false) {
            output.failure(None, &activity.facts(), &error);
            return Ok(());
        }
        Outcome::new("killed", format!("ended job {id}"))
    } else {
        Outcome::new("already-ended", format!("job {id} is not running: {}", job.state()?.name()))
    };
    output.success(None, &activity.facts(), outcome.with("id", id).with("state", job.state()?.name()));
    Ok(())
}
