//! The layout of the views' keys. Nothing else builds or parses one.
//!
//! A key is a tag, then its space, then its parts. Names go in after their length, so no space or label is
//! a prefix of another. Numbers are big-endian, so keys sort by them. No key holds words.
//!
//! | tag | after the space | value |
//! |---|---|---|
//! | `h` | | the space's [`Head`](crate::Head) |
//! | `p` | | the roots of its Merkle tree's complete subtrees, largest first |
//! | `a` | seq | the [`Admitted`](crate::Admitted) commit |
//! | `c` | commit id | nothing: it was admitted |
//! | `k` | hash of an idempotency key | the seq that used it |
//! | `s` | stream id | the commit that last wrote it |
//! | `r` | kind, id | the seq that wrote it, then the record |
//! | `o` | kind, id, seq | a record as that seq wrote it, once replaced |
//! | `i` | an [`Index`], then a position | a record's id |
//! | `w` | seq, event | words, decrypted |
//! | `x` | seq, event | nothing: those words are erased |
//! | `y` | number | a note of a void commit |
//! | `z` | (no space) partition, number | a note of a set-aside record |
//! | `t` | (no space) a [`Timer`], time, space, id | the space and id: a sweeper has work then |
//! | `u` | (no space) principal | the bytes that it has stored |
//! | `v` | (no space) key id | nothing: a void commit's key, still to be erased |
//! | `q` | (no space) a rank of a queue | the key of its first entry |
//! | `n` | (no space) | what the node itself keeps, such as its place in the log |

use std::ops::Range;

use daybook_events::{
    CommitId, DocumentClass, Hash, KeyId, Micros, PrincipalKind, StreamId, Tag, TaskStatus,
};

use crate::{Kind, WordsRef};

/// Keys that are best stored apart, because they are written and read in different ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Records,
    /// Hashes that are only looked up one by one, and are usually absent.
    Admission,
    /// The only family that holds words.
    Words,
    /// They are large, come in order and never change, so compaction can leave them be.
    Commits,
}

pub fn family(key: &[u8]) -> Family {
    match key.first() {
        Some(b'c' | b'k' | b's' | b'q') => Family::Admission,
        Some(b'w') => Family::Words,
        Some(b'a') => Family::Commits,
        _ => Family::Records,
    }
}

/// Whether a key is looked up again soon after it is read or written, so that its value is worth keeping at hand.
pub fn is_read_again(key: &[u8]) -> bool {
    match key.first() {
        Some(b'i') => index_of(key).is_some_and(|(index, _)| index == BEARER),
        tag => matches!(tag, Some(b'h' | b'p' | b'a' | b'r' | b's' | b'w' | b'u' | b'q')),
    }
}

const QUEUE: u8 = 8;
const LANE: u8 = 9;
const BEARER: u8 = 17;

/// The number of an entry's index, and all that follows it.
fn index_of(key: &[u8]) -> Option<(u8, &[u8])> {
    skip_name(key.strip_prefix(b"i")?)?.split_first().map(|(index, rest)| (*index, rest))
}

fn skip_name(bytes: &[u8]) -> Option<&[u8]> {
    bytes.get(1 + usize::from(*bytes.first()?)..)
}

/// For an entry of a queue: the prefix that it shares with all of the same priority and status.
pub fn queue_rank(key: &[u8]) -> Option<&[u8]> {
    let position = match index_of(key)? {
        (QUEUE, position) => position,
        (LANE, names) => skip_name(skip_name(names)?)?,
        _ => return None,
    };
    Some(&key[..key.len() - position.get(2..)?.len()])
}

pub fn front(rank: &[u8]) -> Vec<u8> {
    [b"q", rank].concat()
}

/// An ordered list of records. Except in a queue, a position starts with the seq that made the entry.
#[derive(Debug, Clone, Copy)]
pub enum Index<'a> {
    All(Kind),
    Subject(Kind, Tag),
    TaskStatus(TaskStatus),
    TaskLabel(&'a str),
    TaskAssignee(&'a str),
    Children(&'a str),
    Dependents(&'a str),
    /// Every task that only time may still hold back.
    Queue,
    /// The part of the queue for one assignee and label. An empty name is unassigned, or any label.
    Lane {
        assignee: &'a str,
        label: &'a str,
    },
    /// The records of a kind that belong to another record, and are erased with it.
    Of(Kind, &'a str),
    OpenProgress,
    RunProgress(&'a str),
    /// Every commit of a run. Its entries hold no id.
    RunCommits(&'a str),
    RunClaims(&'a str),
    RunHandoffs(&'a str),
    /// What a run was given.
    RunServed(&'a str),
    /// Each time that a record was given to a run.
    Served(&'a str),
    Links(&'a str),
    Holds,
    /// The words that an erasure destroyed. Its entries hold no id.
    Erased(&'a str),
    Documents(DocumentClass),
    Topic(Tag),
    /// Versions and approvals that wait for a human.
    Waiting,
    /// Those that ever did, for reads of the past.
    EverWaiting,
    /// Its one entry has no position.
    Bearer(Hash),
    /// Every thread that has had a name.
    ThreadName(Tag),
    /// The messages that a thread holds. An empty label is any.
    Messages {
        thread: &'a str,
        label: &'a str,
    },
    /// Threads and removed messages that retention will erase, by the commit that their age counts from.
    Expiring,
}

#[derive(Clone)]
struct Key(Vec<u8>);

impl Key {
    fn new(tag: u8, space: &str) -> Self {
        Self(Vec::with_capacity(64)).bytes(&[tag]).name(space)
    }

    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn name(self, name: &str) -> Self {
        // A longer name was never stored, and its key matches nothing that was.
        self.bytes(&[u8::try_from(name.len()).unwrap_or(u8::MAX)]).bytes(name.as_bytes())
    }

    fn number(self, number: u64) -> Self {
        self.bytes(&number.to_be_bytes())
    }
}

pub fn node(name: &str) -> Vec<u8> {
    Key(vec![b'n']).name(name).0
}

pub(crate) fn head(space: &str) -> Vec<u8> {
    Key::new(b'h', space).0
}

pub(crate) fn peaks(space: &str) -> Vec<u8> {
    Key::new(b'p', space).0
}

pub(crate) fn admitted(space: &str, seq: u64) -> Vec<u8> {
    Key::new(b'a', space).number(seq).0
}

pub(crate) fn commit_id(space: &str, id: CommitId) -> Vec<u8> {
    Key::new(b'c', space).bytes(&id.0).0
}

pub(crate) fn idempotency_key(space: &str, key: Tag) -> Vec<u8> {
    Key::new(b'k', space).bytes(&key.0).0
}

pub(crate) fn stream(space: &str, stream: StreamId) -> Vec<u8> {
    Key::new(b's', space).bytes(&stream.0).0
}

pub(crate) fn record(space: &str, kind: Kind, id: &str) -> Vec<u8> {
    Key::new(b'r', space).bytes(&[kind as u8]).name(id).0
}

pub(crate) fn old_record(space: &str, kind: Kind, id: &str, seq: u64) -> Vec<u8> {
    Key::new(b'o', space).bytes(&[kind as u8]).name(id).number(seq).0
}

/// The seq in a key made by [`old_record`].
pub(crate) fn old_record_seq(key: &[u8]) -> Option<u64> {
    key.last_chunk().copied().map(u64::from_be_bytes)
}

/// Every record of a kind.
pub(crate) fn records(space: &str, kind: Kind) -> Range<Vec<u8>> {
    let start = |kind| Key::new(b'r', space).bytes(&[kind]).0;
    start(kind as u8)..start(kind as u8 + 1)
}

/// The position of one of several entries that a commit makes in one index.
pub(crate) fn nth_position(seq: u64, number: u32) -> Vec<u8> {
    Key(Vec::new()).number(seq).bytes(&number.to_be_bytes()).0
}

/// The seq and number of a position; 0 for one that has no number.
pub fn position_parts(position: &[u8]) -> (u64, u32) {
    let Some((seq, rest)) = position.split_first_chunk() else { return (0, 0) };
    (u64::from_be_bytes(*seq), rest.try_into().map_or(0, u32::from_be_bytes))
}

pub(crate) fn erased(space: &str, words: WordsRef) -> Vec<u8> {
    Key::new(b'x', space).bytes(&nth_position(words.seq, words.event)).0
}

pub(crate) fn stored_bytes(kind: PrincipalKind, name: &str) -> Vec<u8> {
    Key(vec![b'u', kind as u8]).name(name).0
}

pub(crate) fn void_commit(space: &str, number: u64) -> Vec<u8> {
    Key::new(b'y', space).number(number).0
}

pub(crate) fn set_aside(partition: u32, number: u64) -> Vec<u8> {
    Key(vec![b'z']).bytes(&partition.to_be_bytes()).number(number).0
}

pub fn void_key(id: KeyId) -> Vec<u8> {
    Key(vec![b'v']).bytes(&id.0).0
}

pub fn void_keys() -> Range<Vec<u8>> {
    vec![b'v']..vec![b'v' + 1]
}

pub fn void_key_id(key: &[u8]) -> Option<KeyId> {
    key.last_chunk().copied().map(KeyId)
}

pub fn words(space: &str, words: WordsRef) -> Vec<u8> {
    Key::new(b'w', space).number(words.seq).bytes(&words.event.to_be_bytes()).0
}

/// The space and event of a key made by [`words`].
pub fn words_place(key: &[u8]) -> Option<(&str, WordsRef)> {
    let (space, position) = split_name(key.strip_prefix(b"w")?)?;
    let (seq, event) = position_parts(position);
    Some((space, WordsRef { seq, event }))
}

fn split_name(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (&length, rest) = bytes.split_first()?;
    let (name, rest) = rest.split_at_checked(length.into())?;
    Some((std::str::from_utf8(name).ok()?, rest))
}

/// Every key that follows from the log alone, which leaves out a node's own lists of work. Those that say the
/// most about a difference come first.
pub fn folded_ranges() -> Vec<Range<Vec<u8>>> {
    let mut ranges = Vec::from(b"zawrhpoixycksuq".map(|tag| vec![tag]..vec![tag + 1]));
    let erasure = Timer::Erasure as u8;
    ranges.extend([vec![b't']..vec![b't', erasure], vec![b't', erasure + 1]..vec![b't', u8::MAX]]);
    ranges
}

/// What a key stands for, in a report of damage.
pub fn describe(key: &[u8]) -> String {
    let in_space = || {
        let (space, rest) = split_name(key.get(1..)?)?;
        let (seq, event) = position_parts(rest);
        let what = match key.first()? {
            b'h' => "the head".into(),
            b'p' => "the Merkle tree".into(),
            b'a' => format!("commit {seq}"),
            b'c' | b'k' | b's' => "an entry for admission".into(),
            b'r' => format!("the record {}", split_name(rest.get(1..)?)?.0),
            b'o' => format!("an earlier state of the record {}", split_name(rest.get(1..)?)?.0),
            b'i' => "an entry of an index".into(),
            b'w' => format!("the words of event {seq}.{event}"),
            b'x' => format!("the erasure of event {seq}.{event}"),
            b'y' => format!("void commit {seq}"),
            _ => return None,
        };
        Some(format!("{what} in the space {space}"))
    };
    match key {
        [b'z', a, b, c, d, number @ ..] => {
            let (partition, (number, _)) = (u32::from_be_bytes([*a, *b, *c, *d]), position_parts(number));
            format!("record {number} with no valid MAC in partition {partition}")
        }
        _ => in_space().unwrap_or_else(|| format!("the entry {}", key.escape_ascii())),
    }
}

/// With an empty position, this is what every key of the index starts with.
pub(crate) fn entry(space: &str, index: Index, position: &[u8]) -> Vec<u8> {
    let key = Key::new(b'i', space);
    let key = match index {
        Index::All(kind) => key.bytes(&[1, kind as u8]),
        Index::Subject(kind, subject) => key.bytes(&[2, kind as u8]).bytes(&subject.0),
        Index::TaskStatus(status) => key.bytes(&[3, status as u8]),
        Index::TaskLabel(label) => key.bytes(&[4]).name(label),
        Index::TaskAssignee(assignee) => key.bytes(&[5]).name(assignee),
        Index::Children(parent) => key.bytes(&[6]).name(parent),
        Index::Dependents(task) => key.bytes(&[7]).name(task),
        Index::Queue => key.bytes(&[QUEUE]),
        Index::Lane { assignee, label } => key.bytes(&[LANE]).name(assignee).name(label),
        Index::Of(kind, owner) => key.bytes(&[10, kind as u8]).name(owner),
        Index::OpenProgress => key.bytes(&[11]),
        Index::RunProgress(run) => key.bytes(&[12]).name(run),
        Index::RunCommits(run) => key.bytes(&[13]).name(run),
        Index::Documents(class) => key.bytes(&[14, class as u8]),
        Index::Topic(topic) => key.bytes(&[15]).bytes(&topic.0),
        Index::Waiting => key.bytes(&[16]),
        Index::Bearer(hash) => key.bytes(&[BEARER]).bytes(&hash.0),
        Index::EverWaiting => key.bytes(&[18]),
        Index::RunClaims(run) => key.bytes(&[19]).name(run),
        Index::RunHandoffs(run) => key.bytes(&[20]).name(run),
        Index::RunServed(run) => key.bytes(&[21]).name(run),
        Index::Served(record) => key.bytes(&[22]).name(record),
        Index::Links(record) => key.bytes(&[23]).name(record),
        Index::Holds => key.bytes(&[24]),
        Index::Erased(erasure) => key.bytes(&[25]).name(erasure),
        Index::ThreadName(name) => key.bytes(&[26]).bytes(&name.0),
        Index::Messages { thread, label } => key.bytes(&[27]).name(thread).name(label),
        Index::Expiring => key.bytes(&[28]),
    };
    key.bytes(position).0
}

/// A place in a queue: by priority, then lapsed claims before the rest, then by how long it has been free.
pub(crate) fn queue_position(priority: u8, is_open: bool, free_at: Micros, created_seq: u64) -> Vec<u8> {
    Key(vec![priority, u8::from(is_open)]).number(sortable(free_at)).number(created_seq).0
}

/// The priority of a place in a queue.
pub(crate) fn queue_priority(position: &[u8]) -> Option<u8> {
    position.first().copied()
}

/// Work for a sweeper, across all spaces.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Timer {
    /// A task's last allowed claim ends.
    LastLease = 1,
    /// A chunk that no document has named is abandoned.
    Upload = 2,
    /// Always due: the space has a retention policy, or threads.
    Retention = 3,
    /// Always due: this node has yet to enforce an erasure. It removes the timer itself.
    Erasure = 4,
}

pub(crate) fn timer(timer: Timer, time: Micros, space: &str, id: &str) -> Vec<u8> {
    Key(vec![b't', timer as u8]).number(sortable(time)).name(space).name(id).0
}

pub(crate) fn timers_due(timer: Timer, time: Micros) -> Range<Vec<u8>> {
    let start = Key(vec![b't', timer as u8]);
    start.0.clone()..start.number(sortable(time).saturating_add(1)).0
}

fn sortable(time: Micros) -> u64 {
    time.0.cast_unsigned() ^ (1 << 63)
}

#[cfg(test)]
mod tests;
