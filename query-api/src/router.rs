//! Routes, made from the registry of operations.
//!
//! A log line holds an operation's name, a status and a time. It never holds a URL, a header or an error's
//! detail, any of which may carry words or a token.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::Response;
use axum::routing::{MethodFilter, get, on};
use daybook_api::{Code, Method, Problem};
use daybook_service::{Call, Node, Registered, operations};

use crate::console::{self, Console};
use crate::follow;
use crate::request::{self, Received};
use crate::response::{json, problem};

pub(crate) fn router(node: Arc<Node>, console: Arc<Console>) -> Router {
    let openapi = axum::body::Bytes::from(crate::openapi().to_string());
    let mut router = Router::new()
        .route("/healthz", get(async || json(r#"{"status":"alive"}"#)))
        .merge(crate::operators::routes())
        .route("/openapi.json", get(async move || json(openapi)))
        .route("/mcp", axum::routing::post(crate::mcp::http::handle))
        .merge(crate::file::routes());
    for operation in operations() {
        let handler = move |State(node): State<Arc<Node>>, request: Request| handle(node, operation, request);
        router = router.route(operation.route.path, on(filter(operation.route.method), handler));
    }
    let lost = |code, detail| {
        async move || problem(&Problem::new(code, detail, "GET /openapi.json lists the routes"))
    };
    router
        .merge(console::routes(console))
        .fallback(lost(Code::NotFound, "there is no such route"))
        .method_not_allowed_fallback(lost(Code::MethodNotAllowed, "the route does not take this method"))
        .with_state(node)
}

fn filter(method: Method) -> MethodFilter {
    match method {
        Method::Post => MethodFilter::POST,
        Method::Put => MethodFilter::PUT,
        Method::Patch => MethodFilter::PATCH,
        Method::Delete => MethodFilter::DELETE,
        _ => MethodFilter::GET,
    }
}

async fn handle(node: Arc<Node>, operation: &'static Registered, request: Request) -> Response {
    let started = Instant::now();
    let (head, body) = request.into_parts();
    let Received { space, key, fields } = request::receive(operation, &head, body).await;
    let call = Call { bearer: request::bearer(&head), space: space.as_deref(), key, fields };
    if follow::is_asked(operation, &head) {
        return follow::respond(&node, operation, &head, call).await;
    }
    respond(operation, started, node.call(operation, call).await)
}

pub(crate) fn respond(
    operation: &Registered,
    started: Instant,
    outcome: Result<Vec<u8>, Problem>,
) -> Response {
    let (operation, micros) = (operation.route.name, started.elapsed().as_micros());
    match &outcome {
        Ok(_) => tracing::debug!(operation, micros, "answered"),
        Err(Problem { status: ..500, code, .. }) => tracing::debug!(operation, micros, %code, "refused"),
        Err(Problem { code, .. }) => tracing::warn!(operation, micros, %code, "failed"),
    }
    outcome.map_or_else(|refusal| problem(&refusal), json)
}
