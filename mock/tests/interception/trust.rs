//! The temporary CA and the bundles that contain it.

use std::fs;
use std::path::Path;

use keyless_test_support::run_command;
use snapbox::str;

use crate::fixtures::*;

const STORE_VARIABLES: [&str; 4] = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"];

fn read_certificates(path: &str) -> Vec<pem::Pem> {
    pem::parse_many(fs::read(path).unwrap()).unwrap()
}

fn write_certificate(path: &str) -> pem::Pem {
    fs::write(path, rcgen::generate_simple_self_signed([]).unwrap().cert.pem().trim_end()).unwrap();
    read_certificates(path).remove(0)
}

/// Runs a command that copies each bundle to a file with its variable's name. Returns the mock's CA.
fn copy_bundles(inherited: &[(&str, &str)]) -> pem::Pem {
    let names = STORE_VARIABLES.iter().chain(&["NODE_EXTRA_CA_CERTS", "MOCK_CA_FILE"]);
    let script: String = names.map(|name| format!("cp ${name} {name}\n")).collect();
    assert!(build_run_command(&[], &script).envs(inherited.iter().copied()).status().unwrap().success());
    let [ca] = read_certificates("MOCK_CA_FILE").try_into().unwrap();
    ca
}

#[test]
fn bundles_contain_default_roots_and_ca() {
    run_isolated(|| {
        let ca = copy_bundles(&[]);
        assert_eq!(read_certificates("NODE_EXTRA_CA_CERTS"), std::slice::from_ref(&ca));
        let system_roots =
            rustls_native_certs::load_certs_from_paths(openssl_probe::probe().cert_file.as_deref(), None);
        for name in STORE_VARIABLES {
            let bundle = read_certificates(name);
            assert!(bundle.len() > 50 && bundle.contains(&ca), "{name}");
            assert!(system_roots.certs.iter().all(|root| bundle.iter().any(|block| block.contents() == root.as_ref())));
        }
    });
}

#[test]
fn each_bundle_contains_the_roots_that_the_user_configured_for_it() {
    run_isolated(|| {
        fs::create_dir("roots").unwrap();
        let [ssl, requests, node] = ["ssl.pem", "roots/requests.pem", "node.pem"].map(write_certificate);
        let ca = copy_bundles(&[
            ("SSL_CERT_FILE", "ssl.pem"),
            ("REQUESTS_CA_BUNDLE", "roots"),
            ("NODE_EXTRA_CA_CERTS", "node.pem"),
        ]);
        for (name, root) in [
            ("SSL_CERT_FILE", &ssl),
            ("CURL_CA_BUNDLE", &ssl),
            ("REQUESTS_CA_BUNDLE", &requests),
            ("AWS_CA_BUNDLE", &requests),
            ("NODE_EXTRA_CA_CERTS", &node),
        ] {
            assert_eq!(read_certificates(name), [root.clone(), ca.clone()], "{name}");
        }
    });
}

#[test]
fn ca_is_unique_to_a_run_and_only_certificates_are_written() {
    run_isolated(|| {
        assert_ne!(copy_bundles(&[]), copy_bundles(&[]));
        let directory =
            read_stdout(&mut build_run_command(&[], "cat ${MOCK_CA_FILE%/*}/* > all.pem; echo ${MOCK_CA_FILE%/*}"));
        let blocks = read_certificates("all.pem");
        assert!(!blocks.is_empty() && blocks.iter().all(|block| block.tag() == "CERTIFICATE"));
        assert!(directory.contains("keyless-ca-") && !Path::new(&directory).exists(), "{directory}");
    });
}

#[test]
fn client_that_rejects_the_ca_is_reported() {
    run_isolated(|| {
        write_certificate("other.pem");
        let node = r#"NODE_EXTRA_CA_CERTS= SSL_CERT_FILE= node -e 'fetch("https://api.x.ai").catch(() => {})'"#;
        for script in ["post https://api.x.ai/v1/chat/completions --cacert other.pem; true", node] {
            run_command(build_run_command(&[], script))
                .assert_stderr_contains("the TLS handshake for api.x.ai failed")
                .assert_stderr_contains("$MOCK_CA_FILE");
        }
        let output = build_run_command(&[], "post https://api.x.ai/v1/chat/completions --cacert $MOCK_CA_FILE")
            .output()
            .unwrap();
        assert_eq!((&*output.stdout, &*output.stderr), (&b"200 "[..], &b""[..]));
    });
}

#[test]
fn client_that_requires_http2_is_reported() {
    run_isolated(|| {
        let script = r#"node -e '
            const proxy = new URL(process.env.HTTPS_PROXY);
            const socket = net.connect(proxy.port, proxy.hostname);
            socket.write("CONNECT api.x.ai:443 HTTP/1.1\r\n\r\n");
            socket.once("data", () => tls.connect({socket, ALPNProtocols: ["h2"]}).on("error", () => {}));
        '"#;
        run_command(build_run_command(&[], script)).assert_stderr_matches(str![[r#"
mock: error: a client of api.x.ai requires HTTP/2, as gRPC does, but the mock serves HTTP/1.1; use its REST transport
mock: if that is intended, pass --allow refused

"#]]);
    });
}
