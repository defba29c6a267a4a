//! Background commands. Each has a supervisor process, and a folder in `jobs/` of the state folder:
//!
//! ```text
//! ID/job.json   the command; written last, so a job exists once this does
//! ID/output     stdout and stderr
//! ID/end        locked for as long as the supervisor lives, which writes how the job ended into it
//! ID/stop       made by `jobs kill`; the supervisor then ends the group
//! ```
//!
//! No process ID is stored, so there is none that could have been reused.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::supervise::{Ending, GRACE, Group};
use super::{Admitted, Error, JOBS_FOLDER};
use crate::Result;
use crate::digest::{is_lower_hex, random_hex};
use crate::disk::{self, Access, Dir, File, Optional};
use crate::folders::Folders;
use crate::record::{self, Record, now};

const RECORD: &str = "job.json";
const OUTPUT: &str = "output";
const END: &str = "end";
const STOP: &str = "stop";
const ID_DIGITS: usize = 10;
const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const KILL_PATIENCE: Duration = GRACE.saturating_mul(10);

#[derive(Debug, Serialize, Deserialize)]
pub struct About {
    pub id: String,
    pub argv: Vec<String>,
    pub cwd: String,
    /// Seconds since 1970.
    pub started: u64,
}

impl Record for About {
    const FORMAT: u64 = 1;
}

impl Record for Ending {
    const FORMAT: u64 = 1;
}

#[derive(Clone, Copy, Debug)]
pub enum State {
    Running,
    Ended(Ending),
    /// The supervisor was killed, or the machine restarted.
    Lost,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Ended(ending) => ending.cause.name(),
            Self::Lost => "lost",
        }
    }
}

pub struct Job {
    pub about: About,
    dir: Dir,
}

/// The supervisor's side. Its files are opened before it is confined along with the program.
pub struct Running {
    pub id: String,
    dir: Dir,
    output: File,
    end: File,
}

fn existing(folders: &Folders) -> disk::Result<Option<Dir>> {
    Dir::open_root(&folders.state).and_then(|state| state.open_dir(JOBS_FOLDER)).optional()
}

fn open(jobs: &Dir, id: &str) -> Result<Option<Job>> {
    if !is_lower_hex(id, ID_DIGITS) {
        return Ok(None);
    }
    let Some(dir) = jobs.open_dir(id).optional()? else { return Ok(None) };
    Ok(record::read(&dir, RECORD)?.map(|about| Job { about, dir }))
}

pub fn find(folders: &Folders, id: &str) -> Result<Job> {
    let job = existing(folders)?.map(|jobs| open(&jobs, &id.to_ascii_lowercase())).transpose()?.flatten();
    Ok(job.ok_or_else(|| Error::NoJob { id: id.into() })?)
}

/// The oldest first.
pub fn list(folders: &Folders) -> Result<Vec<(About, State)>> {
    let Some(jobs) = existing(folders)? else { return Ok(Vec::new()) };
    let names = jobs.list()?;
    let opened = names.iter().filter_map(|name| open(&jobs, &name.to_string_lossy()).transpose());
    let mut found = opened.collect::<Result<Vec<_>>>()?;
    found.sort_by_cached_key(|job| job.dir.stat(RECORD).ok().map(|stat| stat.modified));
    found.into_iter().map(|job| job.state().map(|state| (job.about, state))).collect()
}

/// Deletes the jobs that ended long ago.
fn sweep(jobs: &Dir) -> disk::Result<()> {
    let is_old = |stat: disk::Stat| stat.modified.0 < now().saturating_sub(KEPT.as_secs()) as i64;
    for name in jobs.list()? {
        let is_due = match jobs.open_dir(&name).and_then(|job| job.open_file(END)).optional() {
            Ok(Some(end)) => is_old(end.stat()?) && end.try_lock(Access::Shared)?,
            // A kill came while it was being made or deleted.
            Ok(None) => jobs.stat(&name).is_ok_and(is_old),
            Err(_) => false,
        };
        if is_due {
            jobs.remove_tree(name)?;
        }
    }
    Ok(())
}

impl Job {
    pub fn state(&self) -> Result<State> {
        let Some(end) = self.dir.open_file(END).optional()? else { return Ok(State::Lost) };
        if !end.try_lock(Access::Shared)? {
            return Ok(State::Running);
        }
        match record::decode(&end.read_to_end(4096)?, end.path()) {
            Err(record::Error::Damaged { .. }) => Ok(State::Lost),
            read => Ok(State::Ended(read?)),
        }
    }

    pub fn output(&self) -> Result<File> {
        Ok(self.dir.open_file(OUTPUT)?)
    }

    /// Asks the supervisor to end the job, and waits until it has.
    pub fn kill(&self) -> Result<()> {
        self.dir.ensure_file(STOP)?;
        let start = Instant::now();
        while start.elapsed() < KILL_PATIENCE {
            match self.state()? {
                State::Running => std::thread::sleep(crate::interrupt::POLL),
                _ => return Ok(()),
            }
        }
        Err(Error::StillRunning { id: self.about.id.clone() }.into())
    }
}

impl Running {
    /// Also leaves the caller's session, so that closing its terminal does not end the job.
    pub fn register(folders: &Folders, admitted: &mut Admitted) -> Result<Self> {
        rustix::process::setsid().map_err(|cause| Error::Watch(cause.into()))?;
        let jobs = Dir::create_root(&folders.state)?.ensure_dir(JOBS_FOLDER)?;
        sweep(&jobs)?;
        let id = random_hex(ID_DIGITS);
        let dir = jobs.create_dir(&id)?;
        let (output, end) = (dir.append_file(OUTPUT)?, dir.create_file(END)?);
        disk::wait_for(|| end.try_lock(Access::Exclusive), || ())?;
        admitted.plan.also_grant(output.path());
        let cwd = admitted.cwd.to_string_lossy().into();
        record::write(
            &dir,
            RECORD,
            &About { id: id.clone(), argv: admitted.argv.clone(), cwd, started: now() },
        )?;
        Ok(Self { id, dir, output, end })
    }

    pub(super) fn streams(&self) -> io::Result<[OwnedFd; 2]> {
        Ok([self.output.as_fd().try_clone_to_owned()?, self.output.as_fd().try_clone_to_owned()?])
    }

    /// For a job whose program never ran.
    pub fn abandon(self, error: &crate::Error, exit_code: u8) -> Result<()> {
        self.output.write(format!("{error}\n").as_bytes())?;
        self.finish(Ending { cause: super::Cause::Exited, exit_code, signal: None })
    }

    /// Lets go of the caller's streams, tells it through stdin that the job runs, and waits for the end.
    pub fn supervise(self, group: Group) -> Result<()> {
        let detach = || {
            rustix::stdio::dup2_stdout(&self.output)?;
            rustix::stdio::dup2_stderr(&self.output)
        };
        detach().map_err(|cause| Error::Watch(cause.into()))?;
        // A caller that has gone away does not end the job.
        let _ = rustix::io::write(io::stdin(), b"\n");
        let ending = group.wait(Some(&|| self.dir.contains(STOP).unwrap_or(false))).map_err(Error::Watch)?;
        self.finish(ending)
    }

    fn finish(&self, ending: Ending) -> Result<()> {
        self.end.write_with(|out| record::encode(&ending, out))?;
        Ok(self.end.sync()?)
    }
}

/// Runs mainframe again with `arguments`, as a job's supervisor, which prints the report or the refusal
/// itself. Returns the status to exit with, once the job runs or has been refused.
pub fn start_supervisor(arguments: &[std::ffi::OsString]) -> Result<u8, Error> {
    let start = || {
        let (mut ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        let mut supervisor = std::process::Command::new(std::env::current_exe()?)
            .args(arguments)
            .stdin(OwnedFd::from(theirs))
            .spawn()?;
        match io::Read::read(&mut ours, &mut [0])? {
            0 => Ok(supervisor.wait()?.code().map_or(1, |code| code as u8)),
            _ => Ok(0),
        }
    };
    start().map_err(Error::Watch)
}
