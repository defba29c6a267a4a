//! The one HTTPS client. It reads no npm settings, proxy variables or cookies.

mod address;
mod client;
mod download;
mod error;
mod origin;
mod retry;
mod segments;

pub use client::{Client, Settings};
pub use error::Error;
pub use origin::{BadUrl, Origin, Proxy};
