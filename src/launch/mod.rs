//! `launch`: this process becomes the host, verified, held and with the sealed gate as its hook.
//!
//! ```text
//! arguments, switches    refuse what would drop the hook
//! program, node          what to run
//! gate_payload, seal     the hook command
//! wiring/, environment   how this host is told about it
//! state                  the files that it reads
//! ```
//!
//! Nothing stays behind to supervise the host, so the terminal, signals and the exit status are its own, and
//! the leases end with it.

mod arguments;
mod environment;
mod error;
pub mod gate_payload;
mod manifest;
mod node;
mod prepare;
mod probe;
mod program;
mod sandbox;
mod seal;
pub mod shell_init;
mod state;
mod switches;
mod wiring;

pub use error::Error;
pub use prepare::{Launch, Options, Summary};
pub use program::Runtime;
pub use seal::Tools;
pub use state::sweep;
