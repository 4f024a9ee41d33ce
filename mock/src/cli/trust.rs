//! The CA bundles that make a command trust the mock's CA in addition to its usual roots.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use rustls::pki_types::CertificateDer;

/// Variables that replace a client's trust store, each with the variables that the client reads if it is unset.
const TRUST_STORE_VARIABLES: &[(&str, &[&str])] = &[
    ("SSL_CERT_FILE", &[]),
    ("CURL_CA_BUNDLE", &[]),
    ("REQUESTS_CA_BUNDLE", &["CURL_CA_BUNDLE"]),
    ("AWS_CA_BUNDLE", &["REQUESTS_CA_BUNDLE"]),
    ("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", &[]),
];
/// Adds to the trust store of Node.js.
const NODE_VARIABLE: &str = "NODE_EXTRA_CA_CERTS";

/// The roots that a bundle contains besides the mock's CA.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Roots {
    Empty,
    Default,
    /// A file or directory that the user configured.
    Path(PathBuf),
}

/// Writes bundles that contain `certificate_pem` to `directory`, and returns each trust variable with its file.
pub(super) fn write_bundles(directory: &Path, certificate_pem: &str) -> Result<Vec<(&'static str, PathBuf)>> {
    let mut sources = vec![
        ("MOCK_CA_FILE", Roots::Empty),
        (NODE_VARIABLE, find_path(NODE_VARIABLE).map_or(Roots::Empty, Roots::Path)),
    ];
    for (name, fallbacks) in TRUST_STORE_VARIABLES {
        let path = find_path(name).or_else(|| fallbacks.iter().copied().find_map(find_path));
        sources.push((name, path.map_or(Roots::Default, Roots::Path)));
    }
    let mut files = HashMap::new();
    let mut variables = Vec::new();
    for (name, roots) in sources {
        if !files.contains_key(&roots) {
            let mut bundle = match &roots {
                Roots::Empty => Vec::new(),
                Roots::Default => read_default_roots()?,
                Roots::Path(path) => read_roots(path)?,
            };
            if bundle.last().is_some_and(|byte| *byte != b'\n') {
                bundle.push(b'\n');
            }
            bundle.extend(certificate_pem.as_bytes());
            let file = std::path::absolute(directory.join(format!("{}.pem", name.to_ascii_lowercase())))?;
            fs::write(&file, bundle).with_context(|| format!("cannot write the CA bundle {}", file.display()))?;
            files.insert(roots.clone(), file);
        }
        variables.push((name, files[&roots].clone()));
    }
    Ok(variables)
}

/// Returns the value of the variable `name`, if it is an existing path.
fn find_path(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.exists())
}

/// Reads a PEM file, or a directory of them.
fn read_roots(path: &Path) -> Result<Vec<u8>> {
    if path.is_dir() {
        return Ok(encode_pem(&rustls_native_certs::load_certs_from_paths(None, Some(path)).certs));
    }
    fs::read(path).with_context(|| format!("cannot read the CA bundle {}", path.display()))
}

/// Reads `SSL_CERT_FILE`, or else `SSL_CERT_DIR` and the system's roots.
fn read_default_roots() -> Result<Vec<u8>> {
    if let Some(path) = find_path("SSL_CERT_FILE") {
        return read_roots(&path);
    }
    // Copying the system's bundle is much faster than parsing its certificate directory.
    let system_bundle = openssl_probe::probe().cert_file.filter(|_| cfg!(target_os = "linux"));
    let mut roots = match system_bundle {
        Some(path) => read_roots(&path)?,
        None => encode_pem(&rustls_native_certs::load_native_certs().certs),
    };
    if roots.is_empty() {
        // Without a system store, clients use their own copy of Mozilla's roots, such as certifi.
        roots = encode_pem(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    }
    // httpx ignores `SSL_CERT_DIR` once `SSL_CERT_FILE` is set.
    for directory in env::split_paths(&env::var_os("SSL_CERT_DIR").unwrap_or_default()).filter(|path| path.is_dir()) {
        roots.push(b'\n');
        roots.extend(read_roots(&directory)?);
    }
    Ok(roots)
}

fn encode_pem(certificates: &[CertificateDer]) -> Vec<u8> {
    let blocks: Vec<_> = certificates.iter().map(|der| pem::Pem::new("CERTIFICATE", der.as_ref())).collect();
    pem::encode_many(&blocks).into_bytes()
}
