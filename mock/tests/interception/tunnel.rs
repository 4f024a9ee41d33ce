//! Traffic for other hosts, and the user's proxy settings.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use crate::fixtures::*;

/// Returns a command that fetches a plain HTTP `address` through a `CONNECT` tunnel of the mock's proxy.
fn format_tunnel_command(address: impl std::fmt::Display) -> String {
    format!("curl -s --noproxy '' --proxytunnel --proxy $HTTPS_PROXY http://{address}/\n")
}

#[test]
fn other_host_is_tunnelled_and_not_journaled() {
    run_isolated(|| {
        let origin = NamedServer::start("origin", "127.0.0.3");
        let script = format_tunnel_command(origin.address) + "post https://api.x.ai/v1/chat/completions";
        assert_eq!(read_stdout(&mut build_run_command(&[], &script)), "origin 200");
        assert_eq!(read_journal("/headers/host"), ["api.x.ai"]);
    });
}

#[test]
fn other_host_goes_through_user_proxy_with_its_credentials() {
    run_isolated(|| {
        let proxy = NamedServer::start("proxy", "127.0.0.4");
        let script = format_tunnel_command("example.test:8443") + "post https://api.x.ai/v1/chat/completions";
        for name in ["https_proxy", "HTTPS_PROXY", "ALL_PROXY"] {
            let mut command = build_run_command(&[], &script);
            assert_eq!(read_stdout(command.env(name, format!("http://user:pass@{}", proxy.address))), "proxy 200");
            let [connect, _] = &proxy.take_request_heads()[..] else { panic!("expected 2 requests with {name}") };
            assert!(connect.starts_with("CONNECT example.test:8443 ") && connect.contains("Basic dXNlcjpwYXNz"));
        }
    });
}

#[test]
fn other_host_goes_through_user_socks_proxy() {
    run_isolated(|| {
        let listener = TcpListener::bind("127.0.0.4:1080").unwrap();
        let proxy = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let mut request = [0; 19];
            stream.read_exact(&mut [0; 3]).unwrap();
            stream.write_all(&[5, 0]).unwrap();
            stream.read_exact(&mut request).unwrap();
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nsocks").unwrap();
            request
        });
        let mut command = build_run_command(&[], &format_tunnel_command("example.test:443"));
        assert_eq!(read_stdout(command.env("ALL_PROXY", "socks5h://127.0.0.4")), "socks");
        assert_eq!(&proxy.join().unwrap(), b"\x05\x01\x00\x03\x0cexample.test\x01\xbb");
    });
}

#[test]
fn tls_to_user_proxy_and_to_other_host_uses_the_user_roots() {
    run_isolated(|| {
        let certified =
            rcgen::generate_simple_self_signed(["127.0.0.4".to_owned(), "example.test".to_owned()]).unwrap();
        std::fs::write("certificate.pem", certified.cert.pem()).unwrap();
        std::fs::write("key.pem", certified.signing_key.serialize_pem()).unwrap();
        // An HTTPS proxy that tunnels each connection back to itself, where it acts as the origin.
        let program = r#"
            const options = { cert: fs.readFileSync("certificate.pem"), key: fs.readFileSync("key.pem") };
            const server = https.createServer(options, (request, response) => response.end(request.headers.host));
            server.on("connect", (_, socket) => {
                socket.write("HTTP/1.1 200 OK\r\n\r\n");
                socket.pipe(net.connect(8443, "127.0.0.4")).pipe(socket);
            });
            server.listen(8443, "127.0.0.4", () => console.log());
            process.stdin.on("end", process.exit).resume();"#;
        let mut server =
            Command::new("node").args(["-e", program]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        server.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let mut command =
            build_run_command(&[], "post https://api.x.ai/v1/chat/completions; curl -sS https://example.test");
        command.envs([("HTTPS_PROXY", "https://127.0.0.4:8443"), ("SSL_CERT_FILE", "certificate.pem")]);
        let stdout = read_stdout(&mut command);
        // Closes the server's stdin, which makes it exit.
        server.wait().unwrap();
        assert_eq!(stdout, "200 example.test");
    });
}

#[test]
fn invalid_user_proxy_fails_the_tunnel_instead_of_connecting_directly() {
    run_isolated(|| {
        let origin = NamedServer::start("origin", "127.0.0.3");
        let script = format_tunnel_command(origin.address).replace("-s", "-s -w '%{http_connect}'");
        assert_eq!(read_stdout(&mut build_run_command(&[], &script)), "origin 200");
        assert_eq!(read_stdout(build_run_command(&[], &script).env("HTTPS_PROXY", "ftp://127.0.0.4")), "502");
    });
}

#[test]
fn inherited_no_proxy_does_not_exempt_providers() {
    run_isolated(|| {
        let script = "post https://api.groq.com/openai/v1/chat/completions
            post https://example.openai.azure.com/openai/v1/chat/completions";
        for no_proxy in ["*", "api.groq.com,example.openai.azure.com", "a.test, .GROQ.com *.azure.com", "com"] {
            for name in ["no_proxy", "NO_PROXY"] {
                assert_eq!(
                    read_stdout(build_run_command(&[], script).env(name, no_proxy)),
                    "200 200",
                    "{name}={no_proxy}"
                );
            }
        }
        let mut command = build_run_command(&["--intercept", "127.0.5.5"], "echo $NO_PROXY");
        command.env("NO_PROXY", "a.test,api.x.ai:443,10.0.0.0/8,127.0.5.0/24");
        assert_eq!(read_stdout(&mut command), "a.test,10.0.0.0/8,localhost,127.0.0.1");
    });
}

#[test]
fn inherited_no_proxy_still_exempts_other_hosts_from_user_proxy() {
    run_isolated(|| {
        let (origin, proxy) = (NamedServer::start("origin", "127.0.0.3"), NamedServer::start("proxy", "127.0.0.4"));
        let proxy_url = format!("http://{}", proxy.address);
        let script = format_tunnel_command(origin.address) + &format!("curl -s http://{}/", origin.address);
        for (no_proxy, expected) in [
            ("", "proxy proxy"),
            ("api.openai.com", "proxy proxy"),
            ("*", "origin origin"),
            ("127.0.0.3", "origin origin"),
            ("api.openai.com,127.0.0.3", "origin origin"),
        ] {
            let mut command = build_run_command(&[], &script);
            command.envs([("https_proxy", &*proxy_url), ("http_proxy", &proxy_url), ("NO_PROXY", no_proxy)]);
            assert_eq!(read_stdout(&mut command), expected, "NO_PROXY={no_proxy}");
        }
    });
}

#[test]
fn host_option_is_exempt_from_user_proxy() {
    run_isolated(|| {
        let proxy = NamedServer::start("proxy", "127.0.0.4");
        for options in [&["--host", "127.0.0.2"][..], &["--host", "127.0.0.2", "--no-intercept"]] {
            let mut command =
                build_run_command(options, "post $OPENAI_BASE_URL/chat/completions; curl -s http://example.test");
            assert_eq!(read_stdout(command.env("http_proxy", format!("http://{}", proxy.address))), "200 proxy");
            assert_eq!(read_journal("/status"), [200]);
        }
    });
}

#[test]
fn proxy_listens_only_on_127_0_0_1() {
    run_isolated(|| {
        let origin = NamedServer::start("origin", "127.0.0.3");
        let script = format!(
            "for proxy in $HTTPS_PROXY http://127.0.0.2:${{HTTPS_PROXY##*:}} $MOCK_URL; do
                curl -s -w '%{{http_connect}} ' --proxytunnel --proxy $proxy http://{}/
            done",
            origin.address
        );
        assert_eq!(read_stdout(&mut build_run_command(&["--host", "0.0.0.0"], &script)), "origin 200 000 404");
    });
}
