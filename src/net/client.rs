//! Makes one request under its origin's rules, and turns every other outcome into a named error.

use std::error::Error as StdError;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Response, StatusCode};
use rustls::CertificateError::{ExpiredContext, NotValidForNameContext, NotValidYetContext};
use url::Url;

use super::address::{PrivateAddress, PublicOnly};
use super::retry::{Backoff, retry_after};
use super::{Error, Origin, Proxy};
use crate::activity::Activity;
use crate::{Result, disk, interrupt};

const MOST_REDIRECTS: usize = 5;
const CA_FILE_LIMIT: u64 = 16 << 20;
const PROXY_VARIABLES: [&str; 6] =
    ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy"];

#[derive(Clone)]
pub struct Settings {
    /// Trusted as well as the system's roots.
    pub ca_file: Option<PathBuf>,
    pub proxy: Option<Proxy>,
    pub stall_timeout: Duration,
}

/// Building one reads the trust store, so build it only when a request is about to be made.
pub struct Client {
    http: reqwest::Client,
    /// Never dropped: that would wait for a name lookup that hangs, even after Ctrl-C.
    runtime: ManuallyDrop<tokio::runtime::Runtime>,
    pub(super) origin: Origin,
    stall_timeout: Duration,
    /// A proxy variable that is set while no proxy is named.
    ignored_proxy: Option<&'static str>,
}

impl Client {
    pub fn new(origin: Origin, settings: &Settings) -> Result<Self> {
        let setup = |error: &(dyn StdError + 'static)| Error::Setup { cause: root_cause(error) };
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("mainframe/", env!("CARGO_PKG_VERSION")))
            .https_only(true)
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy();
        if !origin.is_named {
            builder = builder.dns_resolver(PublicOnly { host: origin.host().into() });
        }
        if let Some(path) = &settings.ca_file {
            let roots = Certificate::from_pem_bundle(&disk::read_path(path, CA_FILE_LIMIT)?).ok();
            let roots =
                roots.filter(|roots| !roots.is_empty()).ok_or(Error::CaFile { path: path.clone() })?;
            builder = builder.tls_certs_merge(roots);
        }
        if let Some(Proxy { url, bypass }) = &settings.proxy {
            let proxy = reqwest::Proxy::all(url.clone()).map_err(|error| setup(&error.without_url()))?;
            builder = builder.proxy(proxy.no_proxy(reqwest::NoProxy::from_string(&bypass.join(","))));
        }
        let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            http: builder.build().map_err(|error| setup(&error))?,
            runtime: ManuallyDrop::new(runtime.map_err(|error| setup(&error))?),
            origin,
            stall_timeout: settings.stall_timeout,
            ignored_proxy: PROXY_VARIABLES.into_iter().find(is_set).filter(|_| settings.proxy.is_none()),
        })
    }

    /// A small document, whole. A broken transfer starts over, since the document may have changed.
    pub fn get(&self, path: &str, accept: &'static str, limit: u64, activity: &Activity) -> Result<Vec<u8>> {
        let url = self.origin.url(path);
        let attempt = async || {
            let mut response =
                self.request(&url, [(header::ACCEPT, HeaderValue::from_static(accept))]).await?;
            require_whole(&url, &response, limit)?;
            let mut body = Vec::with_capacity(response.content_length().unwrap_or(0) as usize);
            while let Some(chunk) = self.next_chunk(&url, &mut response).await? {
                if (body.len() + chunk.len()) as u64 > limit {
                    return Err(Error::TooLarge { url: url.to_string(), limit });
                }
                body.extend_from_slice(&chunk);
            }
            Ok(body)
        };
        self.run(activity, async {
            let mut backoff = Backoff::default();
            loop {
                match attempt().await {
                    Ok(body) => return Ok(body),
                    Err(error) => backoff.pause(error, activity).await?,
                }
            }
        })
    }

    /// Drives `work` on this thread until it ends or a signal comes.
    pub(super) fn run<T>(&self, activity: &Activity, work: impl Future<Output = Result<T>>) -> Result<T> {
        interrupt::check()?;
        activity.facts().network_attempted = true;
        let watch = async {
            loop {
                tokio::time::sleep(interrupt::POLL).await;
                interrupt::check()?;
            }
        };
        self.runtime.block_on(async {
            tokio::select! { outcome = work => outcome, interrupted = watch => interrupted }
        })
    }

    /// A 200 or 206 with no content encoding, after any redirects that the origin may make.
    pub(super) async fn request(
        &self,
        asked: &Url,
        headers: impl IntoIterator<Item = (HeaderName, HeaderValue)>,
    ) -> Result<Response, Error> {
        let headers = HeaderMap::from_iter(headers);
        let (mut target, url) = (asked.clone(), asked.to_string());
        for _ in 0..=MOST_REDIRECTS {
            let token = self.origin.authorization_for(&target);
            let mut request = self.http.get(target.clone()).headers(headers.clone());
            if let Some(token) = token {
                request = request.header(header::AUTHORIZATION, token);
            }
            let response = self
                .unless_stalled(asked, request.header(header::ACCEPT_ENCODING, "identity").send())
                .await?;
            let status = response.status();
            return Err(match status.as_u16() {
                301..=303 | 307 | 308 if !self.origin.is_named => Error::Redirect { url },
                301..=303 | 307 | 308 => match text(&response, header::LOCATION).map(|to| target.join(to)) {
                    Some(Ok(next)) if next.scheme() == "https" => {
                        target = next;
                        continue;
                    }
                    Some(Ok(_)) => Error::BadRedirect { url, how: "to a URL that is not HTTPS" },
                    _ => Error::BadRedirect { url, how: "without a usable Location" },
                },
                200 | 206 => {
                    match response.headers().get(header::CONTENT_ENCODING).map(HeaderValue::as_bytes) {
                        Some(encoding) if !encoding.eq_ignore_ascii_case(b"identity") => {
                            Error::Encoding { url, encoding: String::from_utf8_lossy(encoding).into() }
                        }
                        _ if text(&response, header::CONTENT_TYPE).is_some_and(is_html) => {
                            Error::WebPage { url }
                        }
                        _ => return Ok(response),
                    }
                }
                401 | 403 => Error::Denied { url, status, had_token: token.is_some() },
                404 => Error::NotFound { url },
                _ => {
                    let retry_after = text(&response, header::RETRY_AFTER).and_then(retry_after);
                    Error::Status { url, status, retry_after }
                }
            });
        }
        Err(Error::BadRedirect { url, how: "more than five times" })
    }

    pub(super) async fn next_chunk(
        &self,
        url: &Url,
        response: &mut Response,
    ) -> Result<Option<impl Deref<Target = [u8]> + use<>>, Error> {
        self.unless_stalled(url, response.chunk()).await
    }

    async fn unless_stalled<T>(
        &self,
        url: &Url,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Error> {
        let (after, ignored_proxy) = (self.stall_timeout, self.ignored_proxy);
        let error = match tokio::time::timeout(after, step).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.without_url(),
            Err(_) => return Err(Error::Stalled { url: url.to_string(), after, ignored_proxy }),
        };
        let (url, cause) = (url.to_string(), root_cause(&error));
        Err(if let Some(private) = find_cause::<PrivateAddress>(&error) {
            Error::PrivateAddress(private.clone())
        } else if let Some(rustls::Error::InvalidCertificate(flaw)) = find_cause(&error) {
            match flaw {
                NotValidForNameContext { .. } | ExpiredContext { .. } | NotValidYetContext { .. } => {
                    Error::UnfitCertificate { url, cause }
                }
                _ => Error::Certificate { url, cause },
            }
        } else if cause.contains("proxy authorization required") {
            // The tunnel's error type is private to the HTTP library.
            Error::ProxyDenied
        } else if cause.contains("tunnel error: unsuccessful") {
            Error::NoTunnel { url }
        } else if error.is_connect() {
            Error::Connect { url, cause, ignored_proxy }
        } else {
            Error::Broken { url, cause }
        })
    }
}

pub(super) fn require_whole(url: &Url, response: &Response, limit: u64) -> Result<(), Error> {
    if response.status() != StatusCode::OK {
        return Err(Error::Range { url: url.to_string() });
    }
    if response.content_length() > Some(limit) {
        return Err(Error::TooLarge { url: url.to_string(), limit });
    }
    Ok(())
}

pub(super) fn text(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_html(content_type: &str) -> bool {
    content_type.to_ascii_lowercase().starts_with("text/html")
}

/// An `io::Error` gives the source of what it wraps, and so hides the wrapped error itself.
fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as &dyn StdError),
        None => (*error).source(),
    })
}

fn find_cause<T: StdError + 'static>(error: &reqwest::Error) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn root_cause(error: &(dyn StdError + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}
