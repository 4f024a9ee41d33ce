//! The HTTP client and the TLS backend.

use rustls::crypto::CryptoProvider;

/// Returns a client builder, and installs a TLS backend if the process has none.
pub fn http_client() -> reqwest::ClientBuilder {
    // An error means that a backend is already installed.
    let _ = create_crypto_provider().install_default();
    reqwest::Client::builder()
}

/// Returns the cryptography backend of rustls.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake to build")]
pub(crate) fn create_crypto_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
