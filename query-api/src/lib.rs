//! Daybook's HTTP API: a thin face on [`daybook_service`], which checks access and runs the operations.

mod console;
mod file;
mod follow;
mod listener;
mod lossless;
pub mod mcp;
mod openapi;
mod operators;
mod origin;
mod request;
mod response;
mod router;
mod trace;

pub use listener::{Limits, Listener, Tls, serve};
pub use openapi::openapi;
pub use origin::Hosts;
pub use trace::traceparent;
