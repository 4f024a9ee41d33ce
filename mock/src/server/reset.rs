//! Ends a connection with a TCP reset.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper_util::rt::TokioIo;
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::sleep;

/// Waits until the kernel has sent all bytes of `stream`, because a reset discards unsent data.
#[cfg(target_os = "linux")]
async fn wait_until_flushed(stream: &TcpStream) {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    // With `TCP_NOTSENT_LOWAT` set to 1, the socket is writable only if it has no unsent data.
    let _ = SockRef::from(stream).set_tcp_notsent_lowat(1);
    while poll(&mut [PollFd::new(stream, PollFlags::OUT)], Some(&Timespec::default())) == Ok(0) {
        sleep(Duration::from_millis(2)).await;
    }
}

#[cfg(not(target_os = "linux"))]
async fn wait_until_flushed(_: &TcpStream) {}

/// Lets a response end its connection with a reset.
#[derive(Clone, Debug, Default)]
pub(super) struct ResetHandle(Arc<OnceLock<Duration>>);

impl ResetHandle {
    /// Requests a reset `delay` after the buffered data is written. Never returns.
    pub async fn reset_after<T>(&self, delay: Duration) -> T {
        self.0.get_or_init(|| delay);
        std::future::pending().await
    }

    /// Wraps `stream` for hyper, so that [`Self::reset_after`] ends the HTTP connection on it.
    pub fn wrap_stream<S>(&self, stream: S) -> TokioIo<ResettableStream<'_, S>> {
        TokioIo::new(ResettableStream { stream, reset_handle: self })
    }

    /// If a response called [`Self::reset_after`], waits for its delay and makes closing `socket` send a reset.
    pub async fn reset_if_requested(&self, socket: &TcpStream) {
        if let Some(&delay) = self.0.get() {
            wait_until_flushed(socket).await;
            sleep(delay).await;
            let _ = SockRef::from(socket).set_linger(Some(Duration::ZERO));
        }
    }
}

/// A stream whose flush fails after a reset is requested. hyper flushes only when its buffer is empty, whereas an error
/// in the body would discard that buffer.
pub(super) struct ResettableStream<'a, S> {
    stream: S,
    reset_handle: &'a ResetHandle,
}

impl<S: AsyncRead + Unpin> AsyncRead for ResettableStream<'_, S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for ResettableStream<'_, S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_flush(context))?;
        Poll::Ready(match self.reset_handle.0.get() {
            Some(_) => Err(io::ErrorKind::ConnectionReset.into()),
            None => Ok(()),
        })
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
