//! `POST /mcp`: Streamable HTTP with no sessions, under the API's own tokens.

use std::sync::{Arc, LazyLock};

use axum::body::Body;
use axum::extract::{self, State};
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::response::Response;
use daybook_api::{Code, Fields, GetCaller, Operation, Problem};
use daybook_service::{Call, Node, Shape};
use futures_util::future::BoxFuture;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};

use super::Server;
use super::session::{Backend, DefaultRun, Request, registered, unreadable};
use crate::{request, response, trace};

/// What the URL's query may set, for a host that can be given only a URL and headers.
static DEFAULTS: LazyLock<Shape> = LazyLock::new(|| {
    let properties = ["space", "run"].map(|name| (name.to_owned(), json!({"type": "string"})));
    Shape { properties: Fields::from_iter(properties), ..Shape::default() }
});

pub(crate) async fn handle(State(node): State<Arc<Node>>, request: extract::Request) -> Response {
    respond(node, request).await.unwrap_or_else(|problem| response::problem(&problem))
}

async fn respond(node: Arc<Node>, request: extract::Request) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    let body = request::read_body_in_time(body).await;
    check_origin(&head)?;
    let bearer = request::bearer(&head);
    // Not even the list of tools is open without a token.
    let whoami = Call { bearer, space: None, key: None, fields: Ok(Fields::new()) };
    node.call(registered(GetCaller::ROUTE), whoami).await?;

    let body = body?;
    // The API's own limits on depth and loss. What is not JSON at all gets the protocol's error.
    if serde_json::from_slice::<Fields>(&body).is_ok() {
        request::parse_body(&body)?;
    }
    let defaults = request::gather("", &DEFAULTS, &head, Ok(Vec::new())).fields?;
    let traceparent = head.headers.get("traceparent").cloned();
    let backend = Arc::new(Direct { node, bearer: bearer.map(str::to_owned), traceparent, defaults });
    // The listener has checked `Host` against the names that the node goes by.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Server(backend.clone())), sessions, config);
    let mut response =
        service.handle(extract::Request::from_parts(head, Body::from(body))).await.map(Body::new);
    response.headers_mut().insert(CACHE_CONTROL, axum::http::HeaderValue::from_static("no-store"));
    Ok(response)
}

/// Stricter than on other routes: only browsers send an origin, and no page of a deployed node speaks MCP.
fn check_origin(head: &Parts) -> Result<(), Problem> {
    let host = head.headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_own = |origin: Uri| {
        matches!(origin.host(), Some("localhost" | "127.0.0.1" | "[::1]"))
            && host.as_ref().is_some_and(|host| host.port_u16() == origin.port_u16())
    };
    if head.headers.get_all(ORIGIN).iter().all(|origin| Uri::try_from(origin.as_bytes()).is_ok_and(is_own)) {
        return Ok(());
    }
    Err(Problem::new(
        Code::Forbidden,
        "the request's Origin is not this node's own on loopback",
        "connect from a program, not from a web page",
    ))
}

struct Direct {
    node: Arc<Node>,
    bearer: Option<String>,
    /// The library answers in a task of its own, which would not know the trace.
    traceparent: Option<axum::http::HeaderValue>,
    defaults: Fields,
}

impl Direct {
    fn default(&self, name: &str) -> Option<&str> {
        self.defaults.get(name)?.as_str().filter(|value| !value.is_empty())
    }
}

impl Backend for Direct {
    fn call<'a>(&'a self, request: Request<'a>) -> BoxFuture<'a, Result<Value, Problem>> {
        let Request { operation, space, key, fields } = request;
        Box::pin(async move {
            let call = Call { bearer: self.bearer.as_deref(), space: Some(space), key, fields: Ok(fields) };
            let reply = trace::within(self.traceparent.clone(), self.node.call(operation, call)).await?;
            serde_json::from_slice(&reply).map_err(|_| unreadable())
        })
    }

    fn space(&self) -> Option<&str> {
        self.default("space")
    }

    /// None is made up: agents that share a token would share it, and each be shown the others' claims as its own.
    fn run(&self, _: &str, _: Option<&str>) -> Option<DefaultRun> {
        self.default("run").map(|name| DefaultRun { name: name.to_owned(), is_passing: false })
    }
}
