//! How a node listens: TLS, its limits, and the URL that it gives to programs on its machine.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use daybook_query_api::{Hosts, Limits, Listener, Tls};
use daybook_service::{REQUESTS_MAX_DEFAULT, StartError};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpSocket;

/// For the views, the log, the search index and connections to Kafka and to peers.
const OWN_FILES: u64 = 1024;
const CONNECTIONS_MIN: u64 = 64;
const BACKLOG: u32 = 1024;

#[derive(clap::Args)]
#[command(next_help_heading = "Listening")]
pub struct Listening {
    /// Serve HTTPS with this chain of certificates, in PEM; it is read again when it changes
    #[arg(long, env = "DAYBOOK_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, env = "DAYBOOK_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The URL for client.json, if the certificate does not name the address that the node listens on
    #[arg(long, env = "DAYBOOK_PUBLIC_URL", value_name = "URL", value_parser = super::peers::parse_url)]
    public_url: Option<String>,
    /// Answer to these host names too, beside `localhost`, IP addresses and those in --listen and --public-url
    #[arg(long, env = "DAYBOOK_ALLOW_HOST", value_name = "NAME,...", value_delimiter = ',',
        value_parser = Hosts::parse_name)]
    allow_host: Vec<String>,
    /// Refuse connections beyond this many
    #[arg(long, env = "DAYBOOK_MAX_CONNECTIONS", value_name = "COUNT",
        default_value_t = Limits::DEFAULT.connections as u32, value_parser = value_parser!(u32).range(1..=1 << 20))]
    max_connections: u32,
    /// Refuse requests beyond this many at once; one space gets at most half
    #[arg(long, env = "DAYBOOK_MAX_REQUESTS", value_name = "COUNT", default_value_t = REQUESTS_MAX_DEFAULT as u32,
        value_parser = value_parser!(u32).range(2..))]
    pub max_requests: u32,
    /// The memory that large requests and replies may hold together
    #[arg(long, env = "DAYBOOK_REQUEST_MEMORY", value_name = "MIB",
        default_value_t = (Limits::DEFAULT.memory_bytes >> 20) as u32, value_parser = value_parser!(u32).range(32..))]
    request_memory: u32,
    /// Drop a client that takes this long over a handshake, a request's headers or 64 KiB of a reply
    #[arg(long, env = "DAYBOOK_CLIENT_TIMEOUT", value_name = "SECONDS",
        default_value_t = Limits::DEFAULT.client_time.as_secs(), value_parser = value_parser!(u64).range(1..=3600))]
    client_timeout: u64,
    /// When told to stop, fail /readyz and go on serving for this long, so that a load balancer notices
    #[arg(long, env = "DAYBOOK_DRAIN", value_name = "SECONDS", default_value_t = 0)]
    pub drain: u32,
}

impl Listening {
    fn hosts(&self, address: &str) -> Hosts {
        let urls = self.public_url.as_deref().into_iter().chain([address]);
        Hosts::new(urls.filter_map(Hosts::name_in).chain(self.allow_host.iter().cloned()))
    }

    /// Also gives the node's URL.
    pub async fn bind(&self, address: &str) -> Result<(Listener, String), StartError> {
        let files = self.tls_cert.clone().zip(self.tls_key.clone());
        let tls = files.map(|(certificate, key)| Tls::load(certificate, key)).transpose();
        let tls = tls.map_err(StartError::system("set up TLS"))?;
        let hosts = self.hosts(address);
        let socket = listen(address).await.map_err(StartError::system(format!("listen on {address}")))?;
        let address = socket.local_addr().map_err(StartError::system("learn the address"))?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = self.public_url.clone().unwrap_or_else(|| format!("{scheme}://{}", from_here(address)));
        let limits = Limits {
            connections: connections_that_fit(self.max_connections.into()) as usize,
            memory_bytes: (self.request_memory as usize) << 20,
            client_time: Duration::from_secs(self.client_timeout),
        };
        Ok((Listener { socket, tls, limits, hosts }, url))
    }
}

/// With a longer queue than the default, so that a burst of clients is answered and not left to try again.
async fn listen(address: &str) -> std::io::Result<tokio::net::TcpListener> {
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let none = Err(std::io::ErrorKind::AddrNotAvailable.into());
    tokio::net::lookup_host(address).await?.fold(none, |found, address| found.or_else(|_| listen(address)))
}

/// Clients must never take the file descriptors that the log needs.
fn connections_that_fit(wanted: u64) -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    // A request that is sent on takes a second connection.
    let needed = (2 * wanted + OWN_FILES).min(maximum.unwrap_or(u64::MAX));
    if current.is_some_and(|current| current < needed) {
        // Whatever comes of it is read back.
        setrlimit(Resource::Nofile, Rlimit { current: Some(needed), maximum }).ok();
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let fitting = (files.saturating_sub(OWN_FILES) / 2).max(CONNECTIONS_MIN);
    if fitting < wanted {
        tracing::warn!(files, connections = fitting, "the limit on open files allows fewer connections");
    }
    fitting.min(wanted)
}

/// Where programs on this machine reach a node that listens on `address`.
fn from_here(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}
