//! Accepts connections and serves HTTP on them.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::handler::Handler;
use super::reset::ResetHandle;

/// Allows bursts of thousands of connections. The kernel reduces it to `somaxconn`.
pub(super) const BACKLOG: u32 = 65_535;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(20);

/// Binds `address`. Connections are refused until the socket listens.
pub(super) fn bind_socket(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // `SO_REUSEADDR` lets a restarted server bind its port again. An ephemeral port must remain exclusive.
    socket.set_reuseaddr(address.port() != 0)?;
    socket.bind(address)?;
    Ok(socket)
}

/// Runs `serve` on each connection until `stop_receiver` resolves, then closes every connection.
pub(super) async fn accept_connections<F>(
    listener: TcpListener,
    serve: impl Fn(TcpStream) -> F,
    mut stop_receiver: oneshot::Receiver<()>,
) where
    F: Future<Output = ()> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    // Socket options fail only after the peer has disconnected.
                    let _ = stream.set_nodelay(true);
                    connections.spawn(serve(stream));
                }
                // The usual cause is the descriptor limit. Clients stay in the backlog until a connection closes.
                Err(_) => sleep(ACCEPT_RETRY_DELAY).await,
            },
            Some(_) = connections.join_next() => {}
            _ = &mut stop_receiver => break,
        }
    }
    drop(listener);
    connections.shutdown().await;
}

/// Serves a connection to the mock's own address.
pub(super) async fn serve_connection(mut stream: TcpStream, handler: Arc<Handler>) {
    let reset_handle = ResetHandle::default();
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(handler.handle_request(request, &reset_handle).await) });
    // The journal has already recorded whatever ended the connection.
    let _ = http1::Builder::new().serve_connection(reset_handle.wrap_stream(&mut stream), service).await;
    reset_handle.reset_if_requested(&stream).await;
}
