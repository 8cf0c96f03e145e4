//! Folds one batch of log records into one batch of changes.

use std::sync::Arc;

use daybook_events::{Body, Commit, CommitId, EpochOpened, Hash, Ledger, LoggedEvent, Reading};
use daybook_log::{Batch, KeyStore, LogError, Offset, Partition, Record, StoredKey};
use daybook_rules::{Changes, Folded, Opened, Overlay, SetAside, Store};

use crate::{Halt, Place, Views};

/// What the fold made of one commit.
pub(crate) struct Outcome {
    pub commit: CommitId,
    pub space: String,
    pub folded: Folded,
}

/// A batch that is folded, and not yet written.
pub(crate) struct Staged {
    changes: Changes,
    places: Vec<(Partition, Place)>,
    unconfirmed: Vec<Option<(Offset, Hash)>>,
    outcomes: Vec<Outcome>,
}

pub(crate) struct Fold {
    views: Arc<Views>,
    ledger: Arc<Ledger>,
    keys: Arc<dyn KeyStore>,
    places: Vec<Place>,
    /// For each partition, the last record of an earlier run, until the log has shown it again.
    unconfirmed: Vec<Option<(Offset, Hash)>>,
    /// If set, words are stored [`blinded`] under it.
    salt: Option<Hash>,
}

impl Fold {
    pub fn resume(
        views: Arc<Views>,
        ledger: Arc<Ledger>,
        keys: Arc<dyn KeyStore>,
        ends: &[Offset],
    ) -> Result<Self, Halt> {
        views.dedicate(ledger.id)?;
        let mut places = Vec::new();
        // One more than the log has, to notice a partition that has gone.
        for (partition, &end) in (0..).zip(ends.iter().chain(&[0])) {
            let place = Place::load(&views, partition)?;
            if place.reached > end {
                let reached = place.reached;
                return Err(Halt::LogChanged(format!(
                    "partition {partition} ends at offset {end}, but this node has folded it to {reached}"
                )));
            }
            if place.has_genesis {
                ledger.keyring.open(partition, None);
                place.epochs.iter().try_for_each(|opened| open_epoch(&ledger, partition, opened))?;
            }
            places.push(place);
        }
        places.pop();
        let unconfirmed = places.iter().map(|place| place.last).collect();
        Ok(Self { views, ledger, keys, places, unconfirmed, salt: None })
    }

    /// A fold for scratch views, which must hold no words.
    pub fn blinding(self, salt: Hash) -> Self {
        Self { salt: Some(salt), ..self }
    }

    pub fn set_aside_records(&self) -> u64 {
        self.places.iter().map(|place| place.set_aside_records).sum()
    }

    /// For each partition, the offset below which the views are known to match the log.
    pub fn reached(&self) -> Vec<Offset> {
        let places = self.places.iter().zip(&self.unconfirmed);
        places.map(|(place, unconfirmed)| unconfirmed.map_or(place.reached, |(offset, _)| offset)).collect()
    }

    /// On an error the views are as they were, and the batch can be folded again.
    pub fn fold(&mut self, batch: &Batch) -> Result<Vec<Outcome>, Halt> {
        let staged = self.stage(batch)?;
        self.write(staged)
    }

    pub fn stage(&self, batch: &Batch) -> Result<Staged, Halt> {
        self.stage_on(&self.views.snapshot(), None, batch)
    }

    pub fn write(&mut self, staged: Staged) -> Result<Vec<Outcome>, Halt> {
        self.views.write(&staged.changes)?;
        Ok(self.advance(staged))
    }

    /// Writes one batch on another thread while it stages the next, which may fail by itself.
    pub fn write_and_stage(
        &mut self,
        mut earlier: Staged,
        batch: &Batch,
    ) -> Result<(Vec<Outcome>, Result<Staged, Halt>), Halt> {
        let (views, snapshot) = (&self.views, self.views.snapshot());
        let mut store = Overlay::new(&snapshot);
        store.changes = std::mem::take(&mut earlier.changes);
        let changes = &store.changes;
        let (written, staged) = std::thread::scope(|scope| {
            let writer = std::thread::Builder::new().name("fold-write".into());
            let writer = writer.spawn_scoped(scope, || views.write(changes));
            let staged = self.stage_on(&store, Some(&earlier), batch);
            (writer.map_or_else(|_| Ok(views.write(changes)), |writer| writer.join()), staged)
        });
        written.map_err(|_| Halt::Panicked)??;
        drop(store);
        drop(snapshot);
        Ok((self.advance(earlier), staged))
    }

    fn advance(&mut self, written: Staged) -> Vec<Outcome> {
        self.unconfirmed = written.unconfirmed;
        for (partition, place) in written.places {
            self.places[partition as usize] = place;
        }
        written.outcomes
    }

    fn stage_on(&self, base: &dyn Store, earlier: Option<&Staged>, batch: &Batch) -> Result<Staged, Halt> {
        let (mut store, mut places, mut outcomes) = (Overlay::new(base), Vec::new(), Vec::new());
        let mut unconfirmed = earlier.map_or(&self.unconfirmed, |earlier| &earlier.unconfirmed).clone();
        for &(partition, reached) in &batch.reached {
            let staged =
                earlier.and_then(|earlier| earlier.places.iter().find(|(known, _)| *known == partition));
            let mut place = staged.map_or(&self.places[partition as usize], |(_, place)| place).clone();
            let mut records = batch.records.iter().filter(|record| record.partition == partition).peekable();
            if let Some(last) = unconfirmed[partition as usize].take_if(|(offset, _)| *offset < reached)
                && records.next().map(mark) != Some(last)
            {
                return Err(Halt::LogChanged(format!(
                    "partition {partition} no longer holds the record that this node last folded, at offset {}",
                    last.0
                )));
            }
            while let Some(record) = records.next() {
                outcomes.extend(self.fold_record(&mut store, &mut place, record)?);
                if records.peek().is_none() {
                    place.last = Some(mark(record));
                }
            }
            place.reached = place.reached.max(reached);
            store.changes.extend([place.change(partition)]);
            places.push((partition, place));
        }
        Ok(Staged { changes: store.changes, places, unconfirmed, outcomes })
    }

    /// It also tells the keyring of each epoch that opens. That is a fact of the log, and so holds whether or not this
    /// batch is written.
    fn fold_record(
        &self,
        store: &mut Overlay,
        place: &mut Place,
        record: &Record,
    ) -> Result<Option<Outcome>, Halt> {
        let Record { partition, offset, .. } = *record;
        let reading = self.ledger.read(partition, place.open_epoch(), &record.bytes);
        let (commit, folded) = match reading.map_err(|error| newer_format(partition, offset, error))? {
            Reading::Foreign => {
                set_aside(store, place, record);
                return Ok(None);
            }
            Reading::Spent => return Ok(None),
            Reading::Body(Body::Genesis(genesis), _) if genesis.format != daybook_events::FORMAT => {
                return Err(newer_format(partition, offset, format!("its format is {}", genesis.format)));
            }
            Reading::Body(Body::Genesis(_), _) => {
                place.has_genesis = self.ledger.keyring.open(partition, None);
                return Ok(None);
            }
            _ if !place.has_genesis => return Err(Halt::NoGenesis(partition)),
            Reading::Body(Body::SchemaText(schema), _) => {
                place.schemas.insert(schema.fingerprint);
                return Ok(None);
            }
            Reading::Body(Body::EpochOpened(opened), _) => {
                open_epoch(&self.ledger, partition, &opened)?;
                place.epochs.push(opened);
                return Ok(None);
            }
            Reading::Body(Body::Commit(commit), bytes) => {
                let folded = daybook_rules::fold(store, &commit, &bytes, offset, self.words(&commit)?)?;
                (commit, folded)
            }
            Reading::Late(commit) => {
                let folded = daybook_rules::fold_late(store, &commit, offset, self.words(&commit)?)?;
                (commit, folded)
            }
        };
        place.void_commits += u64::from(matches!(folded, Folded::Void(_)));
        Ok(Some(Outcome { commit: commit.id, space: commit.space, folded }))
    }

    fn words(&self, commit: &Commit) -> Result<Vec<Option<Opened>>, LogError> {
        commit.events.iter().map(|event| self.open(event)).collect()
    }

    fn open(&self, event: &LoggedEvent) -> Result<Option<Opened>, LogError> {
        let Some(sealed) = &event.words else { return Ok(None) };
        let words = match self.keys.get(&sealed.key_id.0)? {
            StoredKey::Erased => return Ok(Some(Opened::Erased)),
            StoredKey::Missing => None,
            StoredKey::Wrapped(wrapped) => self
                .ledger
                .keyring
                .unwrap(sealed.key_id, &wrapped)
                .and_then(|key| key.open(&event.body, sealed)),
        };
        if words.is_none() {
            tracing::error!(key = %sealed.key_id, "an event's words are lost: the key store has no key that opens them");
        }
        let words = words.map(|words| match self.salt {
            Some(salt) => blinded(salt, &words),
            None => words,
        });
        Ok(Some(words.map_or(Opened::Lost, Opened::Words)))
    }
}

/// Equal for equal words, and meaningless once the salt is forgotten.
pub(crate) fn blinded(salt: Hash, words: &[u8]) -> Vec<u8> {
    Hash::of(&[&salt.0, words]).0.into()
}

fn set_aside(store: &mut Overlay, place: &mut Place, record: &Record) {
    let Record { partition, offset, .. } = *record;
    place.set_aside_records += 1;
    let (number, size_bytes) = (place.set_aside_records, record.bytes.len() as u64);
    SetAside { partition, number, offset, size_bytes }.note(store);
    // A flood of foreign records must not become a flood of log lines.
    if number.is_power_of_two() {
        tracing::warn!(partition, offset, total = number, "set aside a record with no valid MAC");
    }
}

/// Going on without the epoch would set aside records that other nodes admit.
fn open_epoch(ledger: &Ledger, partition: Partition, opened: &EpochOpened) -> Result<(), Halt> {
    ledger.keyring.open(partition, Some(opened)).then_some(()).ok_or(Halt::EpochMissing(opened.epoch))
}

fn mark(record: &Record) -> (Offset, Hash) {
    (record.offset, Hash::of(&[&record.bytes]))
}

fn newer_format(partition: Partition, offset: Offset, cause: impl ToString) -> Halt {
    Halt::NewerFormat { partition, offset, cause: cause.to_string() }
}
