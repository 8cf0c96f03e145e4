//! `daybook serve`: runs a node until it is told to stop, or meets a fault that it cannot go on from.

mod listening;
mod peers;
mod start_from;
mod storage;

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use daybook_events::{FIRST_LEVEL, NEWEST_LEVEL, cap_known_level};
use daybook_service::{Config, Node, StartError};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use self::listening::Listening;
use self::peers::Peering;
pub use self::storage::Storage;

pub const LISTEN_DEFAULT: &str = "127.0.0.1:7070";
/// How long requests under way get to finish.
const SHUTDOWN_TIME_MAX: Duration = Duration::from_secs(15);
/// Bounds the reads that scan at once, and so their memory.
const BLOCKING_THREADS_MAX: usize = 16;

const RESTARTED_VARIABLE: &str = "DAYBOOK_RESTARTED_FOR_DAMAGE";

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "DAYBOOK_LISTEN", value_name = "HOST:PORT", default_value = LISTEN_DEFAULT)]
    listen: String,
    #[command(flatten)]
    storage: Storage,
    /// Act as a release that knows no later feature level; a new ledger then starts at this one
    #[arg(long, env = "DAYBOOK_MAX_FEATURE_LEVEL", value_name = "LEVEL",
        value_parser = clap::value_parser!(u32).range(i64::from(FIRST_LEVEL)..=i64::from(NEWEST_LEVEL)))]
    max_feature_level: Option<u32>,
    /// Also search by meaning, with a local model such as Xenova/all-MiniLM-L6-v2
    #[arg(long, env = "DAYBOOK_EMBEDDER", value_name = "NAME|FOLDER")]
    embedder: Option<String>,
    /// Write seals of the spaces that have moved to this folder, as SPACE/SEQ.seal
    #[arg(long, env = "DAYBOOK_SEAL_DIR", value_name = "DIR")]
    seal_dir: Option<PathBuf>,
    /// How often to write them
    #[arg(long, env = "DAYBOOK_SEAL_EVERY", value_name = "SECONDS", default_value_t = 3600, requires = "seal_dir",
        value_parser = clap::value_parser!(u32).range(1..))]
    seal_every: u32,
    #[command(flatten)]
    listening: Listening,
    #[command(flatten)]
    peering: Peering,
}

pub fn run(serve: Serve, data: PathBuf) -> Result<(), StartError> {
    let filter = EnvFilter::try_from_env("DAYBOOK_LOG").unwrap_or_else(|_| EnvFilter::new("info"));
    // The MCP library logs whole requests, and so their words.
    let filter = filter.add_directive("rmcp=off".parse().expect("that is a directive"));
    let stderr = std::io::stderr;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal())
        .init();

    let Serve { listen, storage, max_feature_level, embedder, seal_dir, seal_every, listening, peering } =
        serve;
    let sealing = seal_dir.map(|dir| (dir, Duration::from_secs(seal_every.into())));
    if let Some(level) = max_feature_level {
        assert!(cap_known_level(level), "no event has been read yet");
    }
    let config = Config {
        embedder: embedder.filter(|model| !model.is_empty()),
        served_partitions: peering.served_partitions(),
        requests_max: Some(listening.max_requests as usize),
        ..storage.config(data)
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS_MAX)
        .enable_all()
        .build();
    let outcome = runtime
        .map_err(StartError::system("start a runtime"))?
        .block_on(serve_until_stopped(&listen, &listening, &peering, &config, sealing));
    // Only once: damage that comes back is the disk's, and a loop would hide that.
    if outcome.as_ref().is_err_and(StartError::is_damaged_views)
        && std::env::var_os(RESTARTED_VARIABLE).is_none()
    {
        let program = std::env::current_exe().map_err(StartError::system("start again"))?;
        let cause =
            Command::new(program).args(std::env::args_os().skip(1)).env(RESTARTED_VARIABLE, "1").exec();
        return Err(StartError::system("start again")(cause));
    }
    outcome
}

async fn serve_until_stopped(
    listen: &str,
    listening: &Listening,
    peering: &Peering,
    config: &Config,
    sealing: Option<(PathBuf, Duration)>,
) -> Result<(), StartError> {
    // Before a long catch-up, so that a port in use is told at once.
    let (listener, url) = listening.bind(listen).await?;
    if let Some((peer, token)) = peering.start_from() {
        start_from::copy_views(peer, token, config).await?;
    }
    let node = Node::start(config).await?;
    peering.peers()?.into_iter().for_each(|peers| node.forward_to(peers));
    sealing.map(|(dir, period)| node.seal_every(dir, period)).transpose()?;
    let [interrupt, terminate] = [SignalKind::interrupt(), SignalKind::terminate()]
        .map(|kind| signal(kind).map_err(StartError::system("handle signals")));
    let (mut interrupt, mut terminate) = (interrupt?, terminate?);
    node.announce(&url).await?;
    tracing::info!(%url, data = %config.data.display(), "ready");

    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let server = tokio::spawn(listener.serve(node.clone(), Box::pin(async move { drop(stopped.await) })));
    let mut wait_for_end = async || {
        tokio::select! {
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
            halt = node.halted() => Err(StartError::from(halt)),
        }
    };
    let mut outcome = wait_for_end().await;
    tracing::info!("stopping");
    node.begin_stopping();
    if outcome.is_ok() {
        // A second signal cuts this short.
        let drain = Duration::from_secs(listening.drain.into());
        outcome = tokio::time::timeout(drain, wait_for_end()).await.unwrap_or(Ok(()));
    }
    drop(stop);
    if tokio::time::timeout(SHUTDOWN_TIME_MAX, server).await.is_err() {
        tracing::warn!("some requests did not finish");
    }
    outcome.and(node.stop())
}
