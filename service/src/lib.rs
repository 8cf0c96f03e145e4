//! A Daybook node: starting it, checking access, running operations and sweeping.
//!
//! A face (HTTP, say) turns what it receives into a [`Call`] of one of the [`operations`], and gives that to
//! [`Node::call`]. Access is checked there, once, for every operation.

mod access;
mod audit;
mod backup;
mod brief;
mod claim;
mod copies;
mod erasure;
mod event;
mod fields;
mod files;
mod libraries;
mod loader;
mod local;
mod meters;
mod node;
mod partitions;
mod past;
mod quota;
mod read;
mod rebuild;
mod recall;
mod registry;
mod secret;
mod shares;
mod start;
mod status;
mod sweeper;
mod write;

pub use backup::{ErasureList, Manifest, Restored, restore};
pub use copies::IncomingViews;
pub use event::Follower;
pub use fields::Shape;
pub use meters::Meters;
pub use node::{Call, Node};
pub use partitions::{Forwarded, Peers};
pub use past::PastCopy;
pub use registry::{Registered, operations};
pub use secret::add_epoch;
pub use shares::{Share, Shares};
pub use start::{Config, Kafka, REQUESTS_MAX_DEFAULT, StartError};
