//! The HTTP server's thread, and its limits.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::routes::Site;
use crate::pipeline::scheduling::lower_priority;

/// A page uses one or two. Any more are closed at once.
const MOST_CONNECTIONS: usize = 16;
const LARGEST_HEAD_BYTES: usize = 16 << 10;
/// The time for a request's head, which also ends a connection that asks nothing.
const HEAD_PATIENCE: Duration = Duration::from_secs(5);
/// After this a connection is closed, so that a viewer that stops reading gives up its place.
const CONNECTION_LIFE: Duration = Duration::from_secs(30);
const LAST_ANSWER_PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn start(listener: std::net::TcpListener, site: Site) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    let (site, places) = (Arc::new(site), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    let accept = async move {
        loop {
            match (listener.accept().await, places.clone().try_acquire_owned()) {
                (Ok((stream, _)), Ok(place)) => {
                    let site = site.clone();
                    tokio::spawn(async move { (converse(stream, &site).await, place) });
                }
                (Ok(_), Err(_)) => {}
                // Running out of file handles passes.
                (Err(_), _) => sleep(Duration::from_millis(100)).await,
            }
        }
    };
    std::thread::Builder::new()
        .name("view".into())
        .spawn(move || {
            lower_priority();
            runtime.block_on(accept)
        })
        .map(drop)
}

async fn converse(stream: TcpStream, site: &Site) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let reached = stream.local_addr()?.ip();
    let service = service_fn(|request| async move { Ok::<_, io::Error>(site.answer(request, reached).await) });
    let mut builder = Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(LARGEST_HEAD_BYTES);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    if timeout(CONNECTION_LIFE, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        timeout(LAST_ANSWER_PATIENCE, connection).await?.map_err(io::Error::other)?;
    }
    Ok(())
}
