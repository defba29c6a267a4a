use std::path::PathBuf;
use std::time::Duration;

use reqwest::StatusCode;

use super::address::PrivateAddress;
use crate::{Code, Fault};

/// Each `url` is the one that was asked for. Where it redirected to may be a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    PrivateAddress(PrivateAddress),
    #[error("{url} answered with a redirect, which the default origin may not do")]
    Redirect { url: String },
    #[error("{url} redirected {how}")]
    BadRedirect { url: String, how: &'static str },
    #[error("{url} answered with the content encoding `{encoding}`, which was not asked for")]
    Encoding { url: String, encoding: String },
    #[error("the response from {url} is larger than the limit of {limit} bytes")]
    TooLarge { url: String, limit: u64 },
    #[error("{url} was not found (404)")]
    NotFound { url: String },
    #[error("{url} answered {status}, {}", if *had_token { "to the token" } else { "and no token was sent" })]
    Denied { url: String, status: StatusCode, had_token: bool },
    #[error("the proxy refused the credentials, or wants some")]
    ProxyDenied,
    #[error("the proxy would not open a tunnel to {url}")]
    NoTunnel { url: String },
    #[error("{url} answered {status}")]
    Status { url: String, status: StatusCode, retry_after: Option<Duration> },
    #[error("{url} answered with a web page, as a login portal or an error page would")]
    WebPage { url: String },
    #[error("{url} answered with another range of bytes than was asked for")]
    Range { url: String },
    #[error("the certificate of {url} is not trusted: {cause}")]
    Certificate { url: String, cause: String },
    #[error("the certificate of {url} is for another name, or out of date: {cause}")]
    UnfitCertificate { url: String, cause: String },
    #[error("cannot reach {url}: {cause}")]
    Connect { url: String, cause: String, ignored_proxy: Option<&'static str> },
    #[error("the transfer from {url} broke off: {cause}")]
    Broken { url: String, cause: String },
    #[error("{url} sent nothing for {}", humantime::format_duration(*after))]
    Stalled { url: String, after: Duration, ignored_proxy: Option<&'static str> },
    #[error("{path} holds no usable PEM certificate")]
    CaFile { path: PathBuf },
    #[error("cannot set up HTTPS: {cause}")]
    Setup { cause: String },
}

impl Error {
    /// Whether the same request may work a moment later.
    pub(super) fn is_passing(&self) -> bool {
        match self {
            Self::Connect { .. } | Self::NoTunnel { .. } | Self::Broken { .. } | Self::Stalled { .. } => true,
            Self::Status { status, .. } => {
                matches!(status.as_u16(), 408 | 425 | 429 | 500 | 502..=504 | 520..=524)
            }
            _ => false,
        }
    }
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::PrivateAddress(_)
            | Self::Redirect { .. }
            | Self::BadRedirect { .. }
            | Self::Encoding { .. }
            | Self::TooLarge { .. } => Code::NetworkPolicy,
            Self::NotFound { .. } => Code::PackageNotFound,
            Self::Denied { .. } | Self::ProxyDenied => Code::NetworkAuth,
            Self::CaFile { .. } => Code::ConfigInvalid,
            _ => Code::NetworkTransfer,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Connect { ignored_proxy: Some(name), .. }
            | Self::Stalled { ignored_proxy: Some(name), .. } => {
                return format!("{name} is set, but mainframe does not read it. Add `--proxy \"${name}\"`.");
            }
            Self::PrivateAddress(_) | Self::Redirect { .. } => {
                "If that is your mirror, name it with `--registry URL`; a proxy, with `--proxy URL`."
            }
            Self::NotFound { .. } => "Check that this origin carries that version, or choose another.",
            Self::Denied { .. } => "Check the token. `token_env` in config.toml names its variable.",
            Self::ProxyDenied => "Give them in the proxy's URL: `--proxy http://USER:PASSWORD@HOST:PORT`.",
            Self::Certificate { .. } | Self::Setup { .. } | Self::CaFile { .. } => {
                "Name the file that has your certificate authority with `--ca-file PEM`."
            }
            Self::UnfitCertificate { .. } => {
                "Check the name in the URL and this machine's clock, or tell whoever runs that server."
            }
            Self::NoTunnel { .. } => "Check the proxy's credentials, and that it allows this origin.",
            Self::WebPage { .. } => "Sign in to the network, or check the origin's URL, then try again.",
            Self::BadRedirect { .. } | Self::Encoding { .. } | Self::TooLarge { .. } | Self::Range { .. } => {
                "Tell whoever runs that server, or name another with `--registry URL`."
            }
            _ => "Check the connection, then run the command again.",
        }
        .into()
    }
}
