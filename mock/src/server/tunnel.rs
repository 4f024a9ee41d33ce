//! Passes traffic for hosts that are not intercepted to its destination, through the user's proxy if there is one.

use anyhow::{Context, Result};
use axum::http::{HeaderMap, Request, Uri, header};
use axum::response::Response;
use hyper::body::Incoming;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tower_service::Service;

use super::user_proxy::UserProxy;
use crate::client::{create_crypto_provider, http_client};

/// The default port of `http://` URLs.
pub(super) const HTTP_PORT: u16 = 80;
/// The default port of `https://` URLs.
pub(super) const HTTPS_PORT: u16 = 443;
const SOCKS_PORT: u16 = 1080;
const HOP_BY_HOP_HEADERS: &[&str] =
    &["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "transfer-encoding", "upgrade"];

/// A bidirectional byte stream.
pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Opens a byte stream to `host` and `port`.
pub(super) async fn open_tunnel(user_proxy: &UserProxy, host: &str, port: u16) -> Result<Box<dyn Stream>> {
    let destination: Uri = format!("https://{host}:{port}").parse()?;
    let proxy_url = if port == HTTP_PORT { &user_proxy.http } else { &user_proxy.https };
    let matcher =
        Matcher::builder().https(proxy_url.as_deref().unwrap_or_default()).no(user_proxy.format_no_proxy(port));
    // The error is dropped because it could quote the proxy's password.
    let matcher = matcher.build_strict().ok().context("the inherited proxy variable is not a valid proxy URL")?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = matcher.intercept(&destination) else { return connect_with(tcp, destination).await };

    let mut proxy_uri = proxy.uri().clone();
    let scheme = proxy.uri().scheme_str().unwrap_or_default();
    if scheme.starts_with("socks") && proxy_uri.port().is_none() {
        proxy_uri = format!("{scheme}://{}:{SOCKS_PORT}", proxy_uri.host().unwrap_or_default()).parse()?;
    }
    let headers: HeaderMap =
        proxy.basic_auth().map(|value| (header::PROXY_AUTHORIZATION, value.clone())).into_iter().collect();
    match scheme {
        "socks4" | "socks4a" => {
            connect_with(SocksV4::new(proxy_uri, tcp).local_dns(scheme == "socks4"), destination).await
        }
        "socks5" | "socks5h" => {
            let mut socks = SocksV5::new(proxy_uri, tcp).local_dns(scheme == "socks5");
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            connect_with(socks, destination).await
        }
        "https" => {
            let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(create_crypto_provider())?;
            let tls = tls.https_only().enable_http1().wrap_connector(tcp);
            connect_with(Tunnel::new(proxy_uri, tls).with_headers(headers), destination).await
        }
        _ => connect_with(Tunnel::new(proxy_uri, tcp).with_headers(headers), destination).await,
    }
}

async fn connect_with<C>(mut connector: C, destination: Uri) -> Result<Box<dyn Stream>>
where
    C: Service<Uri, Error: std::error::Error + Send + Sync + 'static>,
    C::Response: hyper::rt::Read + hyper::rt::Write + Send + Unpin + 'static,
{
    std::future::poll_fn(|context| connector.poll_ready(context)).await?;
    Ok(Box::new(TokioIo::new(connector.call(destination).await?)))
}

/// Forwards a request whose target is an absolute URL with this `port`, and streams the response.
pub(super) async fn forward_request(user_proxy: &UserProxy, request: Request<Incoming>, port: u16) -> Result<Response> {
    let mut client = http_client().no_proxy().redirect(reqwest::redirect::Policy::none());
    let is_https = request.uri().scheme_str() == Some("https");
    if let Some(proxy_url) = if is_https { &user_proxy.https } else { &user_proxy.http } {
        let no_proxy = reqwest::NoProxy::from_string(&user_proxy.format_no_proxy(port));
        let proxy =
            reqwest::Proxy::all(proxy_url).ok().context("the inherited proxy variable is not a valid proxy URL")?;
        client = client.proxy(proxy.no_proxy(no_proxy));
    }
    let mut request = request.map(reqwest::Body::wrap);
    remove_hop_by_hop_headers(request.headers_mut());
    let mut response = Response::from(client.build()?.execute(request.try_into()?).await?);
    remove_hop_by_hop_headers(response.headers_mut());
    Ok(response.map(axum::body::Body::new))
}

fn remove_hop_by_hop_headers(headers: &mut HeaderMap) {
    for name in HOP_BY_HOP_HEADERS {
        headers.remove(*name);
    }
}
