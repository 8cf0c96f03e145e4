//! A running node.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use daybook_api::{Code, Fields, GetNodeStatus, LogKind, Operation, Problem, Style, Time, WriteOptions};
use daybook_events::{Ledger, SYSTEM_PARTITION, SYSTEM_SPACE};
use daybook_log::{KeyStore, Log, Partition};
use daybook_projector::{Halt, Projector};
use daybook_rules::{Command, Lookup, Request, Settled, Space, Token, View};
use daybook_writer::{Write, Writer, unavailable};
use serde_json::Value;

use crate::access::{CATCH_UP_TIME_MAX, behind};
use crate::libraries::Libraries;
use crate::partitions::Partitions;
use crate::past::Past;
use crate::quota::Rates;
use crate::rebuild::Rebuilds;
use crate::shares::Room;
use crate::{Forwarded, Meters, Peers, Registered, StartError, local};

pub struct Node {
    /// Names the data folder, which is what holds words, so it outlives restarts and rebuilds.
    pub(crate) id: String,
    pub(crate) data: PathBuf,
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) secret_file: PathBuf,
    /// Narrowed to the `partitions` that it serves.
    pub(crate) log: Arc<dyn Log>,
    pub(crate) log_kind: LogKind,
    pub(crate) partitions: Partitions,
    pub(crate) peers: OnceLock<Box<dyn Peers>>,
    pub(crate) projector: Arc<Projector>,
    pub(crate) libraries: Libraries,
    pub(crate) rebuilds: Rebuilds,
    pub(crate) keys: Arc<dyn KeyStore>,
    pub(crate) writer: Writer,
    pub(crate) rates: Rates,
    /// Set if the folder is a read-only copy.
    pub(crate) past: Option<Past>,
    pub(crate) followers: crate::event::Followers,
    pub(crate) verifications: crate::audit::Verifications,
    pub(crate) copies: crate::copies::Copies,
    pub(crate) room: Room,
    pub(crate) meters: Meters,
    pub(crate) started_at: Time,
    pub(crate) is_stopping: AtomicBool,
}

/// One call of an operation, from whichever face.
pub struct Call<'a> {
    pub bearer: Option<&'a str>,
    pub space: Option<&'a str>,
    /// The idempotency key.
    pub key: Option<&'a str>,
    /// The request's fields and its style's options; or why the face could not read them, which only a
    /// caller with access is told.
    pub fields: Result<Fields, Problem>,
}

impl Node {
    /// Runs an operation, here or on a peer, and gives its reply as JSON.
    pub async fn call(self: &Arc<Self>, operation: &Registered, call: Call<'_>) -> Result<Vec<u8>, Problem> {
        let Some(peers) = self.peers.get() else { return self.call_here(operation, call).await };
        let (started, Call { bearer, space, key, .. }, fields) = (Instant::now(), &call, call.fields.clone());
        let (bearer, space, key, route) = (bearer.unwrap_or_default(), *space, *key, &operation.route);
        let mut outcome = self.run(operation, call).await;
        if outcome.as_ref().is_err_and(|problem| problem.code == Code::Misdirected) {
            let partition = self.partition_of(space.unwrap_or(SYSTEM_SPACE))?.unwrap_or(SYSTEM_PARTITION);
            self.meters.forwarded.inc();
            outcome =
                peers.forward(Forwarded { route, bearer, space, partition, key, fields: fields? }).await;
        }
        self.meters.answered(route.name, started, outcome.as_ref().err());
        outcome
    }

    /// For a call that a peer sent on, which must go no further.
    pub async fn call_here(
        self: &Arc<Self>,
        operation: &Registered,
        call: Call<'_>,
    ) -> Result<Vec<u8>, Problem> {
        let started = Instant::now();
        let outcome = self.run(operation, call).await;
        // A peer that is looking for the right node is no sign of trouble.
        let is_sought = |problem: &&Problem| problem.code == Code::Misdirected && self.peers.get().is_some();
        self.meters.answered(
            operation.route.name,
            started,
            outcome.as_ref().err().filter(|it| !is_sought(it)),
        );
        outcome
    }

    async fn run(self: &Arc<Self>, operation: &Registered, call: Call<'_>) -> Result<Vec<u8>, Problem> {
        let is_for_trouble = operation.is_for_trouble;
        let is_stale = operation.route.style != Style::Write
            && call.fields.as_ref().is_ok_and(|fields| fields.get("stale") == Some(&Value::Bool(true)));
        let access =
            self.admit(&operation.route, call.bearer, call.space, is_stale || is_for_trouble).await?;
        self.partitions.check(access.partition)?;
        let _room = (!is_for_trouble).then(|| self.room.enter(&access.space)).transpose()?;
        let fields = call.fields?;
        operation.shape.check(&fields)?;
        (operation.handler)(self, access, call.key, fields).await
    }

    /// From now on, calls that need a partition which this node does not serve are sent on to these.
    pub fn forward_to(&self, peers: impl Peers + 'static) {
        if self.partitions.only.is_some() {
            self.peers.get_or_init(|| Box::new(peers));
        }
    }

    /// Whether this is a token of the ledger, as far as this node has folded it.
    pub fn knows(&self, bearer: &str) -> bool {
        self.check(&GetNodeStatus::ROUTE, bearer, None).is_ok()
    }

    /// Succeeds if the node can reach its log and has caught up with all of it.
    pub async fn check_ready(&self) -> Result<(), Problem> {
        let partitions = Vec::from_iter(0..self.log.partitions());
        let caught_up = tokio::time::timeout(CATCH_UP_TIME_MAX, self.projector.catch_up(&partitions));
        caught_up.await.map_err(|_| behind())?.map_err(unavailable)
    }

    /// Resolves if the fold meets something after which no answer could be trusted.
    pub async fn halted(&self) -> Halt {
        self.projector.halted().await
    }

    /// Takes back `client.json`, stops the fold and puts the views on disk. Skipping it loses nothing.
    pub fn stop(&self) -> Result<(), StartError> {
        let withdrawn = local::withdraw(&self.data);
        self.libraries.stop();
        self.projector.stop();
        withdrawn
    }

    /// The partition of a space, the system space included, if this node knows of it yet.
    pub(crate) fn partition_of(&self, space: &str) -> Result<Option<Partition>, Problem> {
        if space == SYSTEM_SPACE {
            return Ok(Some(SYSTEM_PARTITION));
        }
        let snapshot = self.projector.views().snapshot();
        Ok(View::open(&snapshot, SYSTEM_SPACE)?
            .find::<Space>(space)?
            .map(|space| self.partitions.place(space.partition)))
    }

    /// Commits as the node itself.
    pub(crate) async fn commit_own(
        &self,
        space: &str,
        partition: Partition,
        command: &dyn Command,
    ) -> Result<Settled, Problem> {
        self.check_writable(space)?;
        let caller = &Token::node();
        let request = Request::new(caller, WriteOptions::default())?;
        self.writer.commit(&Write { space, partition, caller, request, command }).await
    }
}
