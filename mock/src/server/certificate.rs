//! The temporary certificate authority (CA) that signs certificates for intercepted hosts.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::client::create_crypto_provider;

/// A CA whose private key exists only in this process's memory.
pub(super) struct CertificateAuthority(CertifiedIssuer<'static, KeyPair>);

impl CertificateAuthority {
    /// Generates a key and a self-signed certificate.
    ///
    /// Certificates keep rcgen's validity period of centuries, so a command with a simulated clock accepts them.
    pub fn generate() -> Result<Self, rcgen::Error> {
        let mut parameters = CertificateParams::default();
        // The random suffix distinguishes the CAs of nested runs, which share a bundle.
        parameters.distinguished_name = build_name(&format!("Keyless mock CA {:08x}", fastrand::u32(..)));
        parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        CertifiedIssuer::self_signed(parameters, KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?).map(Self)
    }

    /// Returns the CA's certificate in PEM format.
    pub fn get_certificate_pem(&self) -> String {
        self.0.pem()
    }

    /// Returns a TLS configuration with a new certificate for `host`.
    pub fn build_server_config(&self, host: &str) -> anyhow::Result<Arc<ServerConfig>> {
        let mut parameters = CertificateParams::new([host.to_owned()])?;
        parameters.distinguished_name = build_name("Keyless mock");
        parameters.is_ca = IsCa::ExplicitNoCa;
        parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python's default `VERIFY_X509_STRICT` requires it.
        parameters.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let certificate = parameters.signed_by(&key, &self.0)?;
        let mut config = ServerConfig::builder_with_provider(create_crypto_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        // The configuration serves one connection, so no session can be resumed.
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config))
    }
}

fn build_name(common_name: &str) -> DistinguishedName {
    let mut name = DistinguishedName::new();
    name.push(DnType::CommonName, common_name);
    name
}
