//! Accepts connections, within limits that no client can get around by being slow, idle or many.

mod memory;
mod paced;
mod tls;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::response::Response;
use daybook_api::{Code, Problem};
use daybook_service::{Node, Shares};
use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::memory::Account;
use self::paced::Paced;
pub use self::tls::Tls;
use crate::console::Console;
use crate::response::problem;
use crate::router::router;
use crate::{Hosts, origin, trace};

/// Longer than clients and load balancers keep an idle connection, so that they are the ones to close it.
const IDLE_TIME_MAX: Duration = Duration::from_secs(120);
/// A request's line and headers together.
const HEAD_BYTES_MAX: usize = 96 * 1024;
/// Connections past the limit that are told so. Any more are closed unanswered.
const REFUSALS_MAX: usize = 128;
const REFUSAL_TIME_MAX: Duration = Duration::from_secs(2);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// What the metrics call a request that was refused before its operation was known.
const NO_OPERATION: &str = "none";

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// For large requests and replies together.
    pub memory_bytes: usize,
    /// How long a client gets to shake hands, to send a request's headers, and to take more of a reply.
    pub client_time: Duration,
}

impl Limits {
    pub const DEFAULT: Self =
        Self { connections: 4096, memory_bytes: 256 << 20, client_time: Duration::from_secs(30) };
}

pub struct Listener {
    pub socket: TcpListener,
    pub tls: Option<Tls>,
    pub limits: Limits,
    pub hosts: Hosts,
}

/// What all connections share.
struct Site {
    node: Arc<Node>,
    routes: TowerToHyperService<Router>,
    console: Arc<Console>,
    memory: Arc<Shares>,
    tls: Option<Tls>,
    limits: Limits,
    hosts: Hosts,
}

/// Serves every route in plain HTTP, within the default limits.
pub async fn serve(
    socket: TcpListener,
    node: Arc<Node>,
    shutdown: impl Future<Output = ()> + Send + 'static,
) {
    let listener = Listener { socket, tls: None, limits: Limits::DEFAULT, hosts: Hosts::default() };
    listener.serve(node, Box::pin(shutdown)).await;
}

impl Listener {
    /// Serves until `shutdown` resolves and the requests under way are answered.
    pub fn serve(self, node: Arc<Node>, shutdown: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        // Boxed, so that it is compiled with this crate's optimisation and not with its caller's.
        Box::pin(self.run(node, shutdown))
    }

    async fn run(self, node: Arc<Node>, mut shutdown: BoxFuture<'static, ()>) {
        let Self { socket, tls, limits, hosts } = self;
        let console = Console::new(node.clone());
        let routes = TowerToHyperService::new(router(node.clone(), console.clone()));
        let memory = node.meters().memory.get_or_init(|| Shares::new(limits.memory_bytes)).clone();
        let site = Arc::new(Site { node, routes, console, memory, tls, limits, hosts });
        let [places, refusals] =
            [limits.connections, REFUSALS_MAX].map(|count| Arc::new(Semaphore::new(count)));
        let graceful = GracefulShutdown::new();
        loop {
            let stream = tokio::select! {
                () = &mut shutdown => break,
                stream = accept(&socket) => stream,
            };
            let (site, watcher) = (site.clone(), graceful.watcher());
            if let Ok(place) = places.clone().try_acquire_owned() {
                tokio::spawn(async move {
                    site.node.meters().connections.inc();
                    // A task of its own, so that the count comes down after a panic too.
                    drop(tokio::spawn(site.clone().connect(stream, watcher, true)).await);
                    site.node.meters().connections.dec();
                    drop(place);
                });
                continue;
            }
            site.node.meters().refused(NO_OPERATION, &site.crowded());
            if let Ok(place) = refusals.clone().try_acquire_owned() {
                tokio::spawn(async move {
                    timeout(REFUSAL_TIME_MAX, site.connect(stream, watcher, false)).await.ok();
                    drop(place);
                });
            }
        }
        drop(socket);
        site.node.dismiss_followers();
        graceful.shutdown().await;
    }
}

async fn accept(socket: &TcpListener) -> TcpStream {
    loop {
        match socket.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

impl Site {
    async fn connect(self: Arc<Self>, stream: TcpStream, watcher: Watcher, has_place: bool) {
        // A reply is one small write, which Nagle's algorithm would only delay.
        drop(stream.set_nodelay(true));
        let Some(tls) = &self.tls else { return self.converse(stream, watcher, has_place).await };
        match timeout(self.limits.client_time, tls.acceptor().accept(stream)).await {
            Ok(Ok(stream)) => self.converse(stream, watcher, has_place).await,
            Ok(Err(error)) => tracing::debug!(%error, "a TLS handshake failed"),
            Err(_) => tracing::debug!("a TLS handshake took too long"),
        }
    }

    async fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        watcher: Watcher,
        has_place: bool,
    ) {
        let is_answering = Arc::new(AtomicBool::new(false));
        let stream = TokioIo::new(Paced::new(stream, self.limits.client_time, is_answering.clone()));
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            is_answering.store(true, Ordering::Relaxed);
            let (site, is_answering) = (self.clone(), is_answering.clone());
            async move {
                let response = if has_place { site.answer(request).await } else { site.turn_away() };
                is_answering.store(false, Ordering::Relaxed);
                Ok::<_, Infallible>(response)
            }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIME_MAX)
            .max_header_size(HEAD_BYTES_MAX)
            .max_buf_size(HEAD_BYTES_MAX)
            // Replies are then kept as they are, and not copied to where their memory is not counted.
            .writev(true)
            .serve_connection(stream, service);
        if let Err(error) = watcher.watch(connection).await {
            tracing::debug!(%error, "a connection broke off");
        }
    }

    async fn answer(&self, request: hyper::Request<Incoming>) -> Response {
        if let Err(refusal) = origin::check(&self.hosts, request.method(), request.headers()) {
            return problem(&refusal);
        }
        let traceparent = request.headers().get("traceparent").cloned();
        let account = Account::new(&self.node, &self.memory, &request);
        let mut request = request.map(|body| account.meter(body));
        self.console.stand_in(&mut request);
        let Ok(response) = trace::within(traceparent, self.routes.call(request)).await;
        account.settle(response).await.unwrap_or_else(|refusal| {
            self.node.meters().refused(NO_OPERATION, &refusal);
            problem(&refusal)
        })
    }

    fn turn_away(&self) -> Response {
        let mut response = problem(&self.crowded());
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        response
    }

    fn crowded(&self) -> Problem {
        let detail = format!("this node has {} connections already", self.limits.connections);
        Problem::new(Code::Overloaded, detail, "nothing was written; try again, over fewer connections")
    }
}
