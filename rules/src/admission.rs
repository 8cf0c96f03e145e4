//! The frozen rule, and the fold of one authentic commit.
//!
//! A commit is admitted if its id and idempotency key are new among its space's admitted commits, and all
//! its guards hold. That reads the envelope alone, and must never change: every node of every release has
//! to give each commit the same verdict and the same `seq`.

use daybook_events::{Commit, Guard, Hash};

use crate::record::encode;
use crate::view::{AdmittedEvent, WORDS_ERASED, WORDS_LOST};
use crate::{
    Admitted, Changes, Fault, Head, Overlay, Projection, Records, Stamp, Stamped, View, WordsRef, layout,
    merkle, policy,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Void {
    /// The log holds this very commit twice.
    Duplicate,
    KeyUsed,
    GuardFailed,
    EpochClosed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Folded {
    Admitted { seq: u64 },
    Void(Void),
}

/// What came of an event's sealed words.
#[derive(Clone)]
pub enum Opened {
    /// Encoded [`Words`](daybook_events::Words).
    Words(Vec<u8>),
    Erased,
    Lost,
}

pub fn guards_hold(view: &View, guards: &[Guard]) -> Result<bool, Fault> {
    for guard in guards {
        if view.last_write(guard.stream)? != guard.last {
            return Ok(false);
        }
    }
    Ok(true)
}

fn judge(view: &View, commit: &Commit) -> Result<Option<Void>, Fault> {
    let is_stored = |key: Vec<u8>| view.store.get(&key).map(|value| value.is_some());
    if is_stored(layout::commit_id(view.space, commit.id))? {
        return Ok(Some(Void::Duplicate));
    }
    if let Some(key) = commit.key
        && is_stored(layout::idempotency_key(view.space, key))?
    {
        return Ok(Some(Void::KeyUsed));
    }
    Ok((!guards_hold(view, &commit.guards)?).then_some(Void::GuardFailed))
}

/// Judges a commit, whose encoding is `bytes` at `offset` in the log, and if it is admitted, applies it whole or not at all.
/// `words` has an item for each event. They are only stored: no other change depends on them.
pub fn fold(
    store: &mut Overlay,
    commit: &Commit,
    bytes: &[u8],
    offset: u64,
    words: Vec<Option<Opened>>,
) -> Result<Folded, Fault> {
    let space = commit.space.as_str();
    let view = View::new(store, space)?;
    if let Some(void) = judge(&view, commit)? {
        return pass_over(store, commit, void, offset, words);
    }

    let Head { seq, time, digest, mut unfit, stored_bytes } = view.head;
    let hashes = merkle::append(store, space, seq, bytes)?;
    let stored_bytes = stored_bytes + bytes.len() as u64;
    let (seq, time) = (seq + 1, time.max(commit.time));
    let stamp = Stamp { seq, author: commit.author.clone(), time, occurred_at: commit.occurred_at };
    let mut changes = Changes::new();
    if unfit.is_none() {
        let mut applied = Overlay::new(store);
        match Records.apply(&Stamped { commit, stamp: &stamp }, &mut applied) {
            Ok(()) => changes = applied.changes,
            Err(Fault::Unfit(cause)) => unfit = Some((seq, cause)),
            Err(fault) => return Err(fault),
        }
    }
    let digest = Hash::of(&[&digest.0, &hashes[0].0, &encode_changes(&changes)]);
    store.changes.extend(changes);

    store.put(layout::commit_id(space, commit.id), Vec::new());
    if let Some(key) = commit.key {
        store.put(layout::idempotency_key(space, key), encode(&seq));
    }
    for &stream in &commit.writes {
        store.put(layout::stream(space, stream), encode(&commit.id));
    }
    for (event, opened) in (0..).zip(words) {
        let value = match opened {
            None => continue,
            Some(Opened::Words(words)) => words,
            Some(Opened::Erased) => WORDS_ERASED.into(),
            Some(Opened::Lost) => WORDS_LOST.into(),
        };
        store.put(layout::words(space, WordsRef { seq, event }), value);
    }
    let events = commit.events.iter().map(|event| AdmittedEvent {
        body: event.body.clone(),
        key_id: event.words.as_ref().map(|words| words.key_id),
    });
    let admitted =
        Admitted { id: commit.id, stamp, digest, offset, hashes, stored_bytes, events: events.collect() };
    store.put(layout::admitted(space, seq), encode(&admitted));
    store.put(layout::head(space), encode(&Head { seq, time, digest, unfit, stored_bytes }));
    policy::count_stored(store, &commit.author, bytes.len())?;
    Ok(Folded::Admitted { seq })
}

/// Folds a commit that was written under an epoch of the secret which its partition had closed.
pub fn fold_late(
    store: &mut Overlay,
    commit: &Commit,
    offset: u64,
    words: Vec<Option<Opened>>,
) -> Result<Folded, Fault> {
    let duplicate = judge(&View::new(store, &commit.space)?, commit)?.filter(|void| *void == Void::Duplicate);
    pass_over(store, commit, duplicate.unwrap_or(Void::EpochClosed), offset, words)
}

fn pass_over(
    store: &mut Overlay,
    commit: &Commit,
    void: Void,
    offset: u64,
    words: Vec<Option<Opened>>,
) -> Result<Folded, Fault> {
    let after = View::new(store, &commit.space)?.head.seq;
    crate::audit::note_void(store, commit, void, after, offset)?;
    // A duplicate shares its keys with the commit that was admitted. Any other stays void for ever.
    if void != Void::Duplicate {
        for (event, _) in
            commit.events.iter().zip(words).filter(|(_, opened)| matches!(opened, Some(Opened::Words(_))))
        {
            store
                .changes
                .extend(event.words.iter().map(|words| (layout::void_key(words.key_id), Some(Vec::new()))));
        }
    }
    Ok(Folded::Void(void))
}

fn encode_changes(changes: &Changes) -> Vec<u8> {
    use serde_bytes::Bytes;
    let changes = changes.iter().map(|(key, value)| (Bytes::new(key), value.as_deref().map(Bytes::new)));
    encode(&changes.collect::<Vec<_>>())
}
