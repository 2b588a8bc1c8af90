//! The page and its socket, for the browser of the user who started the server.

mod access;
mod assets;
mod page;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;

use crate::session::{Library, MAX_MESSAGE_BYTES, Session};
use access::Access;
pub use assets::WebAssets;

/// The viewer's server, listening on loopback.
pub struct Server {
    listener: TcpListener,
    port: u16,
    access: Access,
}

impl Server {
    /// Listens on `port` or, if that is taken or 0, on any free one.
    pub fn bind(port: u16) -> Result<Self> {
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            }
            bound => bound,
        };
        let listener = listener.with_context(|| format!("port {port} cannot be opened"))?;
        let port = listener.local_addr()?.port();
        Ok(Self { listener, port, access: Access::new(port)? })
    }

    /// The port that it got.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Where a browser finds the page. It holds the key, and so is for this user's eyes alone.
    pub fn url(&self) -> String {
        self.url_with(&self.access.key)
    }

    /// An address that works once. It is for a browser's command line, which other users can read.
    pub fn single_use_url(&self) -> String {
        self.url_with(&self.access.ticket)
    }

    fn url_with(&self, key: &str) -> String {
        format!("http://{}:{}/#{key}", Ipv4Addr::LOCALHOST, self.port)
    }

    /// Serves until the process ends.
    pub fn run(self, library: Library, assets: WebAssets) -> Result<()> {
        let assets = Arc::new(assets);
        let serve = move |uri: Uri| tokio::task::block_in_place(|| page::serve(uri.path(), &assets));
        let router = Router::new()
            .route("/socket", get(upgrade))
            .fallback(get(move |uri: Uri| std::future::ready(serve(uri))))
            .layer(middleware::from_fn(check_host_and_origin))
            .with_state((Arc::new(library), Arc::new(self.access)));
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            // With Nagle's algorithm, the tail of each frame would wait for an acknowledgement.
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            Ok(axum::serve(listener, router).await?)
        })
    }
}

/// The Host check stops DNS rebinding, and the Origin check stops other sites' scripts. Any port is accepted, so that
/// tunnels work.
async fn check_host_and_origin(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let is_own_page = headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"));
    if ["127.0.0.1", "localhost", "[::1]"].contains(&name) && is_own_page {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "The viewer answers only its own page, on this machine.").into_response()
}

async fn upgrade(
    State((library, access)): State<(Arc<Library>, Arc<Access>)>,
    headers: HeaderMap,
    socket: WebSocketUpgrade,
) -> Response {
    if !headers.contains_key(header::ORIGIN) {
        return StatusCode::FORBIDDEN.into_response();
    }
    let socket = socket.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    socket.on_upgrade(async move |mut socket| {
        if access.admit(&mut socket).await.is_some() {
            serve_socket(socket, Session::new(library)).await;
        }
    })
}

async fn serve_socket(mut socket: WebSocket, mut session: Session) {
    while let Some(Ok(message)) = socket.recv().await {
        let Message::Binary(request) = message else { continue };
        // A large file takes a while, and other tabs must not wait for it.
        let reply = tokio::task::block_in_place(|| session.answer(&request));
        if socket.send(Message::Binary(reply)).await.is_err() {
            break;
        }
    }
}
