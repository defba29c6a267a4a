//! Where mainframe keeps things: the XDG folders, on every platform.

use std::path::PathBuf;

use crate::{Code, Fault};

#[derive(Clone, Debug)]
pub struct Folders {
    /// The store and everything that changes with it.
    pub data: PathBuf,
    /// Files that people edit: `config.toml`, `policy.toml`, `mainframe.lock`.
    pub config: PathBuf,
    /// What running agents leave behind.
    pub state: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("neither HOME nor {variable} names an absolute folder")]
pub struct NoHome {
    variable: &'static str,
}

impl Fault for NoHome {
    fn code(&self) -> Code {
        Code::HomeMissing
    }

    fn suggestion(&self) -> String {
        "Set HOME to your home folder.".into()
    }
}

impl Folders {
    pub fn from_env() -> Result<Self, NoHome> {
        let folder = |variable: &'static str, default: &str| {
            let base = absolute_variable(variable).or_else(|| Some(home()?.join(default)));
            base.map(|base| base.join("mainframe")).ok_or(NoHome { variable })
        };
        Ok(Self {
            data: folder("XDG_DATA_HOME", ".local/share")?,
            config: folder("XDG_CONFIG_HOME", ".config")?,
            state: folder("XDG_STATE_HOME", ".local/state")?,
        })
    }
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|path| path.is_absolute())
}

pub fn absolute_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
