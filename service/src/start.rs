//! From a folder and some settings to a node that has caught up with its log.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use daybook_api::{LogKind, Problem, Time};
use daybook_events::{Keyring, Ledger};
use daybook_log::{Backend, LogError, Partition, embedded, kafka};
use daybook_projector::{Halt, Projector, Views};
use daybook_recall::Embedder;
use daybook_rules::{note_served_partitions, served_partitions};
use daybook_writer::Writer;
use daybook_writer::genesis::{self, GenesisError};

use crate::erasure::Enforcer;
use crate::libraries::Libraries;
use crate::partitions::Partitions;
use crate::past::Past;
use crate::quota::Rates;
use crate::shares::Room;
use crate::{Node, files, local, secret, sweeper};

pub const REQUESTS_MAX_DEFAULT: usize = 2048;

#[derive(Debug, Clone, Default)]
pub struct Config {
    /// Holds `log` (unless it is on Kafka), `views`, and by default `secret`.
    pub data: PathBuf,
    pub secret_file: Option<PathBuf>,
    pub kafka: Option<Kafka>,
    /// A model for search by meaning: a folder, or `owner/name` on a Hugging Face hub.
    pub embedder: Option<String>,
    /// Those to serve beside partition 0; all unless set.
    pub served_partitions: Option<BTreeSet<Partition>>,
    /// How many requests may be under way; [`REQUESTS_MAX_DEFAULT`] unless set.
    pub requests_max: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Kafka {
    pub brokers: String,
    pub topic: String,
    /// Used only when the topic is created.
    pub partitions: u32,
    /// librdkafka properties, such as those of TLS and SCRAM.
    pub config_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Halt(#[from] Halt),
    #[error(transparent)]
    Genesis(GenesisError),
    #[error(transparent)]
    Embedder(daybook_recall::Error),
    #[error("cannot {action}: {cause}")]
    System { action: String, cause: io::Error },
    #[error("the ledger's secret {} is missing; restore it, or name it with --secret-file", .0.display())]
    SecretMissing(PathBuf),
    #[error("the secret {} cannot be used: {cause}", file.display())]
    SecretUnusable { file: PathBuf, cause: String },
    #[error(
        "a restore into this log has not finished; unless it still runs, delete the log and restore again"
    )]
    RestoreUnfinished,
    #[error("cannot set up the ledger: {}", .0.detail)]
    SetUp(#[from] Problem),
}

impl StartError {
    /// Whether starting again later may work.
    pub fn is_unavailable(&self) -> bool {
        match self {
            Self::Halt(Halt::Log(error)) => {
                matches!(error, LogError::Unavailable(_) | LogError::Unconfirmed(_))
            }
            Self::SetUp(problem) => problem.code.is_transient(),
            _ => false,
        }
    }

    /// Whether the next start will mend it, by rebuilding the views.
    pub fn is_damaged_views(&self) -> bool {
        matches!(self, Self::Halt(Halt::ViewsDamaged))
    }

    pub fn system(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::System { action: action.into(), cause }
    }
}

impl From<LogError> for StartError {
    fn from(error: LogError) -> Self {
        Self::Halt(error.into())
    }
}

impl From<GenesisError> for StartError {
    fn from(error: GenesisError) -> Self {
        match error {
            GenesisError::Halt(halt) => Self::Halt(halt),
            other => Self::Genesis(other),
        }
    }
}

impl Node {
    /// Opens the ledger, or founds one if the log is empty. It blocks for long spells, so call it before the
    /// runtime has other work.
    pub async fn start(config: &Config) -> Result<Arc<Self>, StartError> {
        let views = open_views(&config.data)?;
        let backend = open_log(config)?;
        crate::backup::check_not_restoring(&backend)?;
        Self::start_with(config, views, backend).await
    }

    /// Starts on a log that the caller has opened, such as one in memory.
    pub async fn start_on(config: &Config, backend: Backend) -> Result<Arc<Self>, StartError> {
        Self::start_with(config, open_views(&config.data)?, backend).await
    }

    async fn start_with(config: &Config, views: Views, backend: Backend) -> Result<Arc<Self>, StartError> {
        let embedder =
            config.embedder.as_deref().map(Embedder::load).transpose().map_err(StartError::Embedder)?;
        let ledger = Arc::new(open_ledger(config, &views, &backend).await?);
        let partitions = Partitions::new(config, backend.log.partitions())?;
        let views = fit_views(views, &config.data, &partitions)?;
        let backend = Backend { log: partitions.narrow(backend.log), keys: backend.keys };
        let projector = Arc::new(Projector::start(views, &backend, ledger.clone()).await?);
        let served = partitions.served();
        tracing::info!(ledger = %ledger.id, partitions = served.len(), "catching up with the log");
        tokio::select! {
            caught_up = projector.catch_up(&served) => caught_up?,
            halt = epoch_missing(&projector) => return Err(halt.into()),
        }
        genesis::prepare_partitions(backend.log.as_ref(), &projector, &ledger, &served).await?;

        let libraries = Libraries::open(
            &config.data.join("views"),
            &projector,
            &ledger,
            config.embedder.clone(),
            embedder,
        )?;
        let writer = Writer::new(&backend, projector.clone(), ledger.clone());
        let (id, data, Backend { log, keys }) = (local::node_id(&config.data)?, config.data.clone(), backend);
        let node = Arc::new(Self {
            id,
            data,
            ledger,
            secret_file: config.secret_path(),
            log,
            log_kind: if config.kafka.is_some() { LogKind::Kafka } else { LogKind::Embedded },
            partitions,
            peers: Default::default(),
            keys,
            projector,
            libraries,
            rebuilds: Default::default(),
            writer,
            rates: Rates::default(),
            past: Past::load(&config.data)?,
            followers: Default::default(),
            verifications: Default::default(),
            copies: Default::default(),
            room: Room::new(config.requests_max.unwrap_or(REQUESTS_MAX_DEFAULT)),
            meters: Default::default(),
            started_at: Time::now(),
            is_stopping: false.into(),
        });
        // A partition that is new starts under the first epoch, which no write may use any more.
        node.spread_epoch().await?;
        local::set_up(&node).await?;
        // A node that was away must not serve while its files hold what was erased meanwhile.
        let enforcer = Enforcer::start(&node).await?;
        tokio::spawn(enforcer.run(Arc::downgrade(&node)));
        if node.past.is_none() {
            sweeper::spawn(&node);
        }
        node.resume_rebuild()?;
        Ok(node)
    }
}

/// The views' lock is also what keeps a second node out of the folder.
pub(crate) fn open_views(data: &Path) -> Result<Views, StartError> {
    let dir = data.join("views");
    files::create_private_dir(&dir).map_err(StartError::system(format!("create {}", dir.display())))?;
    let views = Views::open(&dir.join("records"))?;
    local::withdraw(data)?;
    crate::audit::remove_scratch(data);
    crate::copies::remove_leftovers(data)?;
    Ok(views)
}

/// Views that hold a partition which is no longer served start again, since no erasure would reach its words.
fn fit_views(mut views: Views, data: &Path, partitions: &Partitions) -> Result<Views, StartError> {
    let held = served_partitions(&views.snapshot()).map_err(Halt::from)?;
    let is_new = views.ledger().map_err(Halt::from)?.is_none();
    if !is_new && partitions.only.as_ref().is_some_and(|only| held.is_none_or(|held| !held.is_subset(only))) {
        tracing::warn!("rebuilding the views, which hold partitions that this node no longer serves");
        let dir = data.join("views");
        crate::libraries::remove(&dir).map_err(StartError::system("delete the search index"))?;
        drop(views);
        files::remove_folder(&dir.join("records")).map_err(StartError::system("delete the views"))?;
        views = open_views(data)?;
    }
    views.write(&note_served_partitions(partitions.only.as_ref())).map_err(Halt::from)?;
    Ok(views)
}

/// A running node waits for the epoch. One that is starting had better say so and end.
async fn epoch_missing(projector: &Projector) -> Halt {
    loop {
        if let Some(epoch) = projector.awaited_epoch() {
            return Halt::EpochMissing(epoch);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

pub(crate) fn open_log(config: &Config) -> Result<Backend, LogError> {
    let Some(Kafka { brokers, topic, partitions, config_file }) = config.kafka.clone() else {
        return embedded::open(&config.data.join("log"));
    };
    let properties = config_file.as_deref().map(kafka::read_properties).transpose()?.unwrap_or_default();
    kafka::open(&kafka::Settings {
        brokers,
        topic,
        partitions,
        properties,
        key_cache: config.data.join("views/keys"),
    })
}

async fn open_ledger(config: &Config, views: &Views, backend: &Backend) -> Result<Ledger, StartError> {
    let file = config.secret_path();
    if genesis::is_empty(backend.log.as_ref()).await? {
        if let Some(ledger) = views.ledger().map_err(Halt::from)? {
            return Err(
                Halt::LogChanged(format!("the log is empty, but the views are of ledger {ledger}")).into()
            );
        }
        if !file.exists() {
            files::create_once(&file, &Keyring::generate())
                .map_err(StartError::system(format!("write {}", file.display())))?;
            tracing::warn!(file = %file.display(), "made the ledger's secret; back it up, since the log cannot be read without it");
        }
    }
    genesis::find_or_found(&backend.log, secret::load(&file)?).await.map_err(|error| match error {
        GenesisError::WrongSecret(_) => secret::unusable(&file, error),
        other => other.into(),
    })
}
