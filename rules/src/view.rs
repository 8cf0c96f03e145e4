//! One space's records, as of one `seq`.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use daybook_api::{At, Code, MissingWords, Problem};
use daybook_events::{Avro, CommitId, Event, Hash, KeyId, Micros, StreamId, Tag, Words};
use serde::{Deserialize, Serialize};

use crate::erasure::Erasures;
use crate::layout::{self, Index};
use crate::record::decode;
use crate::{Fault, Kind, Record, Stamp, Store, WordsRef};

/// What stands in the place of words that cannot be had. Real words are longer than one byte.
pub const WORDS_ERASED: &[u8] = b"E";
pub(crate) const WORDS_LOST: &[u8] = b"L";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub seq: u64,
    /// The running maximum of the commits' times.
    pub time: Micros,
    /// Chains every commit's bytes with the changes that it made to the views, words apart.
    pub digest: Hash,
    /// The first commit that this release could not apply, and why. Admission has gone on past it.
    pub unfit: Option<(u64, String)>,
    pub stored_bytes: u64,
}

/// What the views keep of an admitted commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Admitted {
    pub id: CommitId,
    pub stamp: Stamp,
    pub digest: Hash,
    /// Where its bytes are in this log. No answer depends on it.
    pub offset: u64,
    /// Its Merkle leaf, then each subtree that ends with it, from 2 leaves upward.
    pub hashes: Vec<Hash>,
    /// The space's, with this commit.
    pub stored_bytes: u64,
    pub events: Vec<AdmittedEvent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AdmittedEvent {
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
    pub key_id: Option<KeyId>,
}

impl Admitted {
    /// The event that the command was about. Any others follow from it, such as a lease's renewal.
    pub fn first_event(&self) -> Result<Event, Fault> {
        self.event(0)
    }

    pub fn event(&self, number: u32) -> Result<Event, Fault> {
        let body = self.events.get(number as usize).map_or(&[][..], |event| &event.body);
        Event::decode(body).map_err(|error| Fault::Unfit(error.to_string()))
    }
}

/// Reads records by id: from a view, from a decision, which guards them, or in the middle of a fold.
pub trait Lookup {
    fn find<R: Record>(&self, id: &str) -> Result<Option<R>, Fault>;

    /// A record that another record or an event names, and that must therefore exist.
    fn linked<R: Record>(&self, id: &str) -> Result<R, Fault> {
        self.find(id)?
            .ok_or_else(|| Fault::Unfit(format!("the {} {id} is named but does not exist", R::NOUN)))
    }
}

#[derive(Clone)]
pub struct View<'a> {
    pub store: &'a dyn Store,
    pub space: &'a str,
    pub head: Head,
    /// Whether the store holds later commits. Indexes are of the present, so only those that never lose an
    /// entry can then be used.
    pub is_past: bool,
    /// Lets a page stop once it has read enough.
    pub(crate) words_bytes: Cell<usize>,
    erasures: OnceCell<Option<Erasures>>,
}

impl<'a> View<'a> {
    /// The present. A space that was never written is empty.
    pub fn new(store: &'a dyn Store, space: &'a str) -> Result<Self, Fault> {
        let head = store.get(&layout::head(space))?.map(|bytes| decode(&bytes)).transpose()?;
        Ok(Self::with_head(store, space, head.unwrap_or_default()))
    }

    pub(crate) fn with_head(store: &'a dyn Store, space: &'a str, head: Head) -> Self {
        Self { store, space, head, is_past: false, words_bytes: Cell::new(0), erasures: OnceCell::new() }
    }

    /// The present, unless the space holds an event that this release could not apply, or is on other nodes.
    pub fn open(store: &'a dyn Store, space: &'a str) -> Result<Self, Problem> {
        let view = Self::new(store, space)?;
        crate::served_partitions::check_served(&view)?;
        match &view.head.unfit {
            None => Ok(view),
            Some((seq, cause)) => Err(Problem::new(
                Code::UpgradeNeeded,
                format!("this node cannot apply commit {seq} of the space {space}: {cause}"),
                "upgrade this node, or use one that is already upgraded",
            )),
        }
    }

    pub fn at(&self, at: At) -> Result<Self, Problem> {
        let seq = match at {
            At::Seq(seq) if seq <= self.head.seq => seq,
            At::Time(time) => self.last_seq_by(Micros(time.as_micros()))?,
            _ => {
                return Err(Problem::invalid(
                    "at",
                    format!("is past the space's last seq, {}", self.head.seq),
                ));
            }
        };
        let head = self.admitted(seq)?.map(|admitted| self.after(&admitted).head).unwrap_or_default();
        // Even at the last seq, so that a list keeps its order while writes go on.
        Ok(Self { head, is_past: true, ..self.clone() })
    }

    /// The view as that commit left it.
    pub fn after(&self, admitted: &Admitted) -> Self {
        let Admitted { stamp, digest, stored_bytes, .. } = admitted;
        let head = Head {
            seq: stamp.seq,
            time: stamp.time,
            digest: *digest,
            stored_bytes: *stored_bytes,
            ..Head::default()
        };
        Self { is_past: self.is_past || head.seq < self.head.seq, head, ..self.clone() }
    }

    fn last_seq_by(&self, time: Micros) -> Result<u64, Fault> {
        let (mut low, mut high) = (0, self.head.seq);
        while low < high {
            let middle = low + (high - low).div_ceil(2);
            match self.admitted(middle)? {
                Some(admitted) if admitted.stamp.time <= time => low = middle,
                _ => high = middle - 1,
            }
        }
        Ok(low)
    }

    pub fn admitted(&self, seq: u64) -> Result<Option<Admitted>, Fault> {
        let bytes = self.store.get(&layout::admitted(self.space, seq))?;
        bytes.filter(|_| seq <= self.head.seq).map(|bytes| decode(&bytes)).transpose()
    }

    /// A commit that must exist.
    pub fn commit(&self, seq: u64) -> Result<Admitted, Fault> {
        self.admitted(seq)?.ok_or_else(|| Fault::Store(format!("commit {seq} is missing")))
    }

    /// The commit that used an idempotency key.
    pub fn keyed(&self, key: Tag) -> Result<Option<Admitted>, Fault> {
        match self.store.get(&layout::idempotency_key(self.space, key))? {
            Some(seq) => self.admitted(decode(&seq)?),
            None => Ok(None),
        }
    }

    pub fn last_write(&self, stream: StreamId) -> Result<Option<CommitId>, Fault> {
        self.store.get(&layout::stream(self.space, stream))?.map(|bytes| decode(&bytes)).transpose()
    }

    /// An event's words; empty if it has none.
    pub fn words(&self, words: WordsRef) -> Result<Result<Words, MissingWords>, Fault> {
        if words.seq <= self.wiped_through()? {
            return Ok(Err(MissingWords::Erased));
        }
        Ok(match self.store.get(&layout::words(self.space, words))?.as_deref() {
            None => Ok(Words::default()),
            Some(WORDS_ERASED) => Err(MissingWords::Erased),
            Some(WORDS_LOST) => Err(MissingWords::Lost),
            Some(bytes) => {
                self.words_bytes.set(self.words_bytes.get() + bytes.len());
                Ok(Words::decode(bytes).map_err(|error| Fault::Unfit(error.to_string()))?)
            }
        })
    }

    /// Whether an erasure has reached these words. That holds for the past too, and follows from the log's
    /// structure alone, so the fold may depend on it.
    pub fn is_erased(&self, words: WordsRef) -> Result<bool, Fault> {
        let Some(erasures) = self.erasures()? else { return Ok(false) };
        Ok(words.seq <= erasures.wiped_through
            || self.store.get(&layout::erased(self.space, words))?.is_some())
    }

    pub fn is_record_erased(&self, record: &impl Record) -> Result<bool, Fault> {
        record.main_words().map_or(Ok(false), |words| self.is_erased(words))
    }

    /// The last erasure of the whole space is a watermark, since marking each event could take any memory.
    pub fn wiped_through(&self) -> Result<u64, Fault> {
        Ok(self.erasures()?.map_or(0, |erasures| erasures.wiped_through))
    }

    fn erasures(&self) -> Result<Option<Erasures>, Fault> {
        if let Some(known) = self.erasures.get() {
            return Ok(*known);
        }
        let erasures = self.latest::<Erasures>(Erasures::ID)?.map(|(_, erasures)| erasures);
        Ok(*self.erasures.get_or_init(|| erasures))
    }

    /// The seq of each commit that wrote a record, oldest first.
    pub fn commits_of(
        &self,
        kind: Kind,
        id: &str,
    ) -> Result<impl Iterator<Item = Result<u64, Fault>> + use<'a>, Fault> {
        self.commits_since(kind, id, 0)
    }

    /// Those from the seq `first` on.
    pub(crate) fn commits_since(
        &self,
        kind: Kind,
        id: &str,
        first: u64,
    ) -> Result<impl Iterator<Item = Result<u64, Fault>> + use<'a>, Fault> {
        let latest = self.latest_seq(kind, id)?.filter(|seq| (first..=self.head.seq).contains(seq));
        Ok(self.earlier_seqs(kind, id, first..self.head.seq + 1, false).chain(latest.map(Ok)))
    }

    /// Those up to the seq `last`, newest first.
    pub(crate) fn commits_back_from(
        &self,
        kind: Kind,
        id: &str,
        last: u64,
    ) -> Result<impl Iterator<Item = Result<u64, Fault>> + use<'a>, Fault> {
        let latest = self.latest_seq(kind, id)?.filter(|&seq| seq <= last);
        Ok(latest.map(Ok).into_iter().chain(self.earlier_seqs(kind, id, 0..last + 1, true)))
    }

    fn latest_seq(&self, kind: Kind, id: &str) -> Result<Option<u64>, Fault> {
        self.store.get(&layout::record(self.space, kind, id))?.map(|bytes| decode(&bytes)).transpose()
    }

    fn earlier_seqs(
        &self,
        kind: Kind,
        id: &str,
        seqs: Range<u64>,
        reverse: bool,
    ) -> impl Iterator<Item = Result<u64, Fault>> + use<'a> {
        let key = |seq| layout::old_record(self.space, kind, id, seq);
        let old = self.store.scan(key(seqs.start)..key(seqs.end), reverse);
        old.map(|entry| Ok(layout::old_record_seq(&entry?.0).unwrap_or_default()))
    }

    /// The record as the store holds it now, and the seq that wrote it.
    pub(crate) fn latest<R: Record>(&self, id: &str) -> Result<Option<(u64, R)>, Fault> {
        self.store.get(&layout::record(self.space, R::KIND, id))?.map(|bytes| decode(&bytes)).transpose()
    }

    /// In a view of the past, what has since become of a record. What is hidden now is hidden then too.
    pub(crate) fn present<R: Record>(&self, record: &R) -> Result<Option<R>, Fault> {
        Ok(if self.is_past { self.latest(record.id())?.map(|(_, record)| record) } else { None })
    }

    /// The positions and ids in a range of an index.
    pub fn scan(&self, index: Index, positions: Range<&[u8]>, reverse: bool) -> Listed<'a> {
        let key = |position| layout::entry(self.space, index, position);
        let prefix_bytes = key(&[]).len();
        Box::new(self.store.scan(key(positions.start)..key(positions.end), reverse).map(move |entry| {
            let (mut key, id) = entry?;
            let id = String::from_utf8(id)
                .map_err(|_| Fault::Store("an index holds an id that is not text".into()))?;
            Ok((key.split_off(prefix_bytes), id))
        }))
    }

    /// A whole index, oldest first.
    pub fn list(&self, index: Index) -> Listed<'a> {
        self.list_after(index, 0)
    }

    pub fn list_after(&self, index: Index, seq: u64) -> Listed<'a> {
        self.scan(index, &seq.saturating_add(1).to_be_bytes()..&(self.head.seq + 1).to_be_bytes(), false)
    }

    /// A whole index, newest first.
    pub fn list_newest(&self, index: Index) -> Listed<'a> {
        self.scan(index, &[]..&(self.head.seq + 1).to_be_bytes(), true)
    }
}

pub type Listed<'a> = Box<dyn Iterator<Item = Result<(Vec<u8>, String), Fault>> + 'a>;

impl Lookup for View<'_> {
    fn find<R: Record>(&self, id: &str) -> Result<Option<R>, Fault> {
        match self.latest(id)? {
            Some((seq, _)) if seq > self.head.seq => {
                let key = |seq| layout::old_record(self.space, R::KIND, id, seq);
                let old = self.store.scan(key(0)..key(self.head.seq + 1), true).next().transpose()?;
                old.map(|(_, bytes)| decode(&bytes)).transpose()
            }
            latest => Ok(latest.map(|(_, record)| record)),
        }
    }
}
