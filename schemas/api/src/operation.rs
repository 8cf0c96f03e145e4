//! What an operation is, and the options that whole classes of operations take.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{At, Role, Time};

pub trait Operation: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const ROUTE: Route;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    pub name: &'static str,
    pub style: Style,
    pub method: Method,
    /// `{space}` is the space. Any other `{name}` is the request's field of that name.
    pub path: &'static str,
    /// The least role that may call it.
    pub role: Role,
}

impl Route {
    /// False for operations on the ledger as a whole, such as making a space or a token.
    pub fn is_in_space(&self) -> bool {
        self.path.contains("{space}")
    }

    /// The names in the path's braces, `space` included.
    pub fn path_fields(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
    }
}

/// Which options travel beside a request's own fields, in the same body or query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Takes [`WriteOptions`] and an idempotency key, and answers [`Written`](crate::Written).
    Write,
    /// Takes [`ReadOptions`].
    Read,
    /// Takes [`ReadOptions`] and [`PageOptions`], and answers a [`Page`](crate::Page).
    List,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }

    /// Whether fields go in a JSON body. Otherwise they go in the query, where a list repeats its name.
    pub fn has_body(self) -> bool {
        matches!(self, Self::Post | Self::Put | Self::Patch)
    }
}

requests! {
    #[derive(Default)]
    pub struct WriteOptions {
        /// The run that writes. A run exists from its first write.
        pub run: Option<String>,
        /// When it happened, if that is not when it is recorded.
        pub occurred_at: Option<Time>,
        /// Store text even though it looks like a password, key or token.
        pub allow_credentials: Option<bool>,
    }

    #[derive(Default)]
    pub struct ReadOptions {
        /// Answer from what this node has, without asking the log for newer writes.
        pub stale: Option<bool>,
        /// Read the past: a `seq` or an RFC 3339 time. An operation on the whole node or ledger has none, and refuses it.
        pub at: Option<At>,
    }

    #[derive(Default)]
    pub struct PageOptions {
        /// Items on a page: 100 unless set, and at most 1000.
        #[schemars(range(min = 1, max = 1000))]
        pub limit: Option<u32>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }
}
