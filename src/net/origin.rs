//! Where requests go. Errors here never repeat the URL, which may hold a password.

use reqwest::header::HeaderValue;
use url::Url;

#[derive(Clone, Debug)]
pub struct Origin {
    base: Url,
    /// A named origin may be private and may redirect. The default one may do neither.
    pub(super) is_named: bool,
    authorization: Option<HeaderValue>,
}

#[derive(Clone)]
pub struct Proxy {
    pub(super) url: Url,
    /// Host names, domains and address ranges that are reached directly.
    pub bypass: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadUrl {
    #[error("this is not a URL: {0}")]
    Syntax(#[from] url::ParseError),
    #[error("the URL must start with {0}")]
    Scheme(&'static str),
    #[error("the URL must hold no user name or password; name a variable with `token_env` in config.toml")]
    Credentials,
    #[error("the URL must have no query or fragment")]
    Query,
    #[error("the token holds characters that a header cannot carry")]
    Token,
}

impl Origin {
    pub fn default_registry() -> Result<Self, BadUrl> {
        Ok(Self { is_named: false, ..Self::named(deno_npmrc::NPM_DEFAULT_REGISTRY)? })
    }

    pub fn named(text: &str) -> Result<Self, BadUrl> {
        let base = Url::parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => BadUrl::Scheme("https://"),
            other => other.into(),
        })?;
        if base.scheme() != "https" {
            return Err(BadUrl::Scheme("https://"));
        }
        if !base.username().is_empty() || base.password().is_some() {
            return Err(BadUrl::Credentials);
        }
        if base.query().is_some() || base.fragment().is_some() {
            return Err(BadUrl::Query);
        }
        Ok(Self { base, is_named: true, authorization: None })
    }

    pub fn with_token(self, token: &str) -> Result<Self, BadUrl> {
        let mut value =
            HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| BadUrl::Token)?;
        value.set_sensitive(true);
        Ok(Self { authorization: Some(value), ..self })
    }

    pub fn as_str(&self) -> &str {
        self.base.as_str()
    }

    pub fn is_same_server(&self, other: &Self) -> bool {
        self.base.origin() == other.base.origin()
    }

    pub(super) fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    /// `path` goes below the origin's own prefix.
    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }

    /// The token goes to this scheme, host and port, and nowhere else.
    pub(super) fn authorization_for(&self, url: &Url) -> Option<&HeaderValue> {
        self.authorization.as_ref().filter(|_| url.origin() == self.base.origin())
    }
}

impl Proxy {
    pub fn parse(text: &str) -> Result<Self, BadUrl> {
        let url = Url::parse(text)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(BadUrl::Scheme("http:// or https://"));
        }
        Ok(Self { url, bypass: Vec::new() })
    }
}
