//! A throwaway certificate authority, and a key that signs packages as a registry does.

use std::sync::Arc;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub struct Certificates {
    pub ca_pem: String,
    pub certificate_pem: String,
    pub key_pem: String,
}

impl Certificates {
    pub fn new(name: &str) -> Self {
        let mut authority = rcgen::CertificateParams::default();
        authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(rcgen::DnType::CommonName, format!("test CA {}", fastrand::u64(..)));
        let authority =
            rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate =
            rcgen::CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        Self { ca_pem: authority.pem(), certificate_pem: certificate.pem(), key_pem: key.serialize_pem() }
    }

    pub fn server_config(&self) -> Arc<rustls::ServerConfig> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate_pem.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key_pem.as_bytes()).unwrap();
        let builder =
            rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        Arc::new(
            builder
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(chain, key)
                .unwrap(),
        )
    }
}

pub struct Key {
    id: String,
    pair: EcdsaKeyPair,
}

impl Key {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), pair: EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap() }
    }

    /// One element of `dist.signatures`.
    pub fn sign(&self, message: &str) -> serde_json::Value {
        let signature = self.pair.sign(&aws_lc_rs::rand::SystemRandom::new(), message.as_bytes()).unwrap();
        serde_json::json!({ "keyid": self.id, "sig": BASE64_STANDARD.encode(signature) })
    }

    /// The lines of `config.toml` that trust it.
    pub fn config(&self) -> String {
        let spki = BASE64_STANDARD.encode(self.pair.public_key().as_der().unwrap().as_ref());
        format!("[[keys]]\nkeyid = '{}'\nkey = '{spki}'\n", self.id)
    }
}
