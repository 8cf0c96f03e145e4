//! A load generator that costs about as little as pgbench, since both share the cores with what they measure.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::time::{Duration, Instant};

use daybook_tests::Node;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::measure::{Run, Times};

const RUN_TIME_MAX: Duration = Duration::from_secs(3 * 60 * 60);

/// One kept-alive HTTP connection. Every write carries a new idempotency key, and anything but success panics.
pub struct Wire {
    stream: TcpStream,
    token: String,
    buffer: Vec<u8>,
    pub number: usize,
    pub space: String,
}

impl Wire {
    pub async fn open(node: &Node, number: usize) -> Self {
        let stream =
            TcpStream::connect(node.url().trim_start_matches("http://")).await.expect("the node listens");
        stream.set_nodelay(true).expect("the socket is open");
        Self { stream, token: node.owner_token(), buffer: Vec::new(), number, space: "default".into() }
    }

    /// Spread over the nodes in turn.
    pub async fn open_many(nodes: &[Node], count: usize) -> Vec<Self> {
        let mut wires = Vec::new();
        for (number, node) in nodes.iter().cycle().take(count).enumerate() {
            wires.push(Self::open(node, number).await);
        }
        wires
    }

    pub async fn get(&mut self, path: &str) -> &str {
        self.send("GET", path, "").await
    }

    pub async fn post(&mut self, path: &str, body: &str) -> &str {
        self.send("POST", path, body).await
    }

    pub async fn patch(&mut self, path: &str, body: &str) -> &str {
        self.send("PATCH", path, body).await
    }

    async fn send(&mut self, method: &str, path: &str, body: &str) -> &str {
        let Self { stream, token, buffer, space, .. } = self;
        let (prefix, space, slash) =
            if path.starts_with('/') { ("", "", "") } else { ("/v1/spaces/", &**space, "/") };
        buffer.clear();
        let mut add = |text: std::fmt::Arguments| buffer.write_fmt(text).expect("memory takes it");
        add(format_args!("{method} {prefix}{space}{slash}{path} HTTP/1.1\r\nhost: 127.0.0.1\r\n"));
        if !body.is_empty() {
            add(format_args!(
                "idempotency-key: {:x}\r\ncontent-length: {}\r\n",
                fastrand::u128(..),
                body.len()
            ));
        }
        add(format_args!("authorization: Bearer {token}\r\n\r\n{body}"));
        stream.write_all(buffer).await.expect("the node reads");
        buffer.clear();
        let start = loop {
            buffer.reserve(16 << 10);
            assert!(stream.read_buf(buffer).await.expect("the node answers") > 0, "the node hung up");
            if let Some(start) = body_start(buffer) {
                break start;
            }
        };
        let body = std::str::from_utf8(&buffer[start..]).expect("the reply is UTF-8");
        assert!(buffer.starts_with(b"HTTP/1.1 200"), "{path}: {body}");
        body
    }
}

/// `None` until the reply is whole.
fn body_start(reply: &[u8]) -> Option<usize> {
    let head = std::str::from_utf8(&reply[..reply.windows(4).position(|end| end == b"\r\n\r\n")?]).ok()?;
    let length =
        head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse::<usize>().ok())?;
    Some(head.len() + 4).filter(|start| reply.len() >= start + length)
}

/// The first value under this name in a reply, if it is a number or a plain string.
pub fn field(reply: &str, name: &str) -> String {
    let (_, rest) = reply.split_once(&format!("\"{name}\":")).expect("the reply has the field");
    rest.split([',', '}']).next().unwrap_or_default().trim_matches('"').to_owned()
}

#[derive(Clone, Copy)]
pub enum Until {
    Count(usize),
    Seconds(u64),
}

/// Each client does one piece of work after another, and the pieces are numbered from 0.
pub async fn drive<C>(clients: &mut [C], until: Until, work: impl AsyncFn(&mut C, usize)) -> Run {
    let (count, time) = match until {
        Until::Count(count) => (count, RUN_TIME_MAX),
        Until::Seconds(seconds) => (usize::MAX, Duration::from_secs(seconds)),
    };
    let (started, next, ends) = (Instant::now(), Cell::new(0), RefCell::new(Vec::new()));
    let clients = clients.iter_mut().map(async |client| {
        let mut times = Times::default();
        while next.get() < count && started.elapsed() < time {
            times.of(work(client, next.replace(next.get() + 1))).await;
            ends.borrow_mut().push(started.elapsed());
        }
        times.0
    });
    let times = Times(FuturesUnordered::from_iter(clients).concat().await);
    assert!(count == usize::MAX || times.0.len() == count, "the work did not end in time");
    Run { times, ends: ends.into_inner() }
}
