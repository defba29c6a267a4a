//! The registry's signature on a package: ECDSA P-256 with SHA-256 over `name@version:integrity`.

use std::path::Path;

use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};
use base64::Engine;
use jiff::Timestamp;
use serde::Deserialize;

use crate::config::SigningKey;
use crate::user_file::UserFile;
use crate::{Code, Fault, Result};

#[derive(Deserialize)]
pub struct Signature {
    keyid: String,
    sig: String,
}

/// `package` is `name@version`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the registry gives no signature for {package}")]
    Missing { package: String },
    #[error("the signature on {package} does not verify with the key {keyid}")]
    Invalid { package: String, keyid: String },
    #[error("{package} is signed with an unknown key, {keyid}")]
    UnknownKey { package: String, keyid: String },
    #[error("{package} is not known to have been published before its key {keyid} expired, at {expires}")]
    ExpiredKey { package: String, keyid: String, expires: Timestamp },
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Missing { .. } => Code::SignatureMissing,
            Self::Invalid { .. } => Code::SignatureInvalid,
            Self::UnknownKey { .. } => Code::SignatureUnknownKey,
            Self::ExpiredKey { .. } => Code::SignatureExpiredKey,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Missing { .. } => "Some mirrors strip signatures. If you trust this one, add `--allow-unsigned`.",
            Self::Invalid { .. } | Self::ExpiredKey { .. } => {
                "Do not use this package. Try another origin, and tell whoever runs this one."
            }
            Self::UnknownKey { .. } => {
                "Upgrade mainframe, or get the key from a source that you trust and add it to `[[keys]]` in config.toml."
            }
        }
        .into()
    }
}

/// The user's keys come first, so that one of them can replace an embedded key of the same ID.
pub fn trusted_keys(mut configured: Vec<SigningKey>) -> Result<Vec<SigningKey>> {
    #[derive(Deserialize)]
    struct Embedded {
        keys: Vec<SigningKey>,
    }
    let text = include_str!("../../manifests/registry-keys.toml");
    let file = UserFile::from_bytes(Path::new("registry-keys.toml"), text.into(), Code::RecordDamaged)?;
    configured.extend(file.parse::<Embedded>()?.keys);
    Ok(configured)
}

/// One good signature is enough, unless another by a known key is bad.
pub fn verify(
    package: &str,
    integrity: &str,
    published: Option<Timestamp>,
    signatures: &[Signature],
    keys: &[SigningKey],
) -> Result<(), Error> {
    let message = format!("{package}:{integrity}");
    let mut verdict = Err(Error::Missing { package: package.into() });
    for Signature { keyid, sig } in signatures {
        let (package, keyid) = (package.to_owned(), keyid.clone());
        let Some(key) = keys.iter().find(|key| key.keyid == keyid) else {
            if let Err(Error::Missing { .. }) = verdict {
                verdict = Err(Error::UnknownKey { package, keyid });
            }
            continue;
        };
        let der = base64::prelude::BASE64_STANDARD.decode(sig).unwrap_or_default();
        if UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, &key.key).verify(message.as_bytes(), &der).is_err()
        {
            return Err(Error::Invalid { package, keyid });
        }
        verdict = match key.expires.filter(|&expires| published.is_none_or(|published| published >= expires))
        {
            Some(expires) => verdict.or(Err(Error::ExpiredKey { package, keyid, expires })),
            None => Ok(()),
        };
    }
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_high_s_signature_verifies_with_the_embedded_key() {
        let sri =
            "sha512-Xqiw3u2U7WhpHJutTJVUknBcXuuKh++GvGLHSiawN7CP+VcPEIsuTb0d0akYb+qSXlJ/FBxkjoWvRWMQdGgBhA==";
        let signatures = [Signature {
            keyid: "SHA256:DhQ8wR5APBvFHLF/+Tc+AYvPOdTpcIDqOhxsBHRwC7U".into(),
            sig: "MEUCIHgFNYCynawsQj2TFih8MSo5NU8irHoWSjYIWoFdjXsUAiEArLjxP+kP0pDgYCk1HfGfrLjxph157UO/0WcQTCDmxTM=".into(),
        }];
        let keys = trusted_keys(Vec::new()).unwrap();
        verify("pnpm@10.12.4", sri, None, &signatures, &keys).unwrap();
        let other_version = verify("pnpm@10.12.5", sri, None, &signatures, &keys);
        assert_eq!(other_version.unwrap_err().code(), Code::SignatureInvalid);
    }
}
