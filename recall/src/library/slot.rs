//! What the index holds of each record.
//!
//! Most records fill one slot. A document may fill several, so that the index is right without a write when
//! time alone changes the version that holds, and so that proposals can be asked for.

use daybook_api::{self as api, VersionState};
use daybook_events::Micros;
use daybook_rules::{Context, Document, Fault, Located, ToApi};
use jiff::Timestamp;

use super::entry::{Entry, lines};
use crate::{Item, Review, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The record, or a document's newest version.
    Main,
    /// The version that holds until the newest one's `valid_from`.
    Meanwhile,
    /// A version that is proposed or rejected.
    Aside(u32),
}

impl Slot {
    /// No record's id has an `@`.
    pub fn key(self, id: &str) -> String {
        match self {
            Self::Main => id.to_owned(),
            Self::Meanwhile => format!("{id}@"),
            Self::Aside(version) => format!("{id}@{version}"),
        }
    }

    pub fn parse(key: &str) -> (&str, Self) {
        match key.split_once('@') {
            None => (key, Self::Main),
            Some((id, version)) => (id, version.parse().map_or(Self::Meanwhile, Self::Aside)),
        }
    }

    /// `None` if the slot is empty.
    pub fn item(self, context: &Context, record: &Located) -> Result<Option<Item>, Fault> {
        let entry = match record {
            Located::Document(document) => self.version(context, document)?,
            other => Entry::of(context, other)?,
        };
        let created_seq = record.created_seq().unwrap_or_default();
        Ok(entry.map(|entry| Item { created_seq, ..item(self.key(record.id()), entry) }))
    }

    fn version(self, context: &Context, document: &Document) -> Result<Option<Entry>, Fault> {
        let (number, until) = match (self, document.meanwhile) {
            (Self::Main, _) => (document.newest, None),
            (Self::Meanwhile, Some((until, number))) => (number, Some(until)),
            (Self::Aside(number), _) if number <= document.versions => (number, None),
            _ => return Ok(None),
        };
        let version = document.version(&context.view, number)?;
        let belongs = match document.state(context, &version)? {
            VersionState::Current | VersionState::Upcoming => !matches!(self, Self::Aside(_)),
            VersionState::Proposed | VersionState::Rejected => matches!(self, Self::Aside(_)),
            _ => false,
        };
        let mut entry = if belongs { Entry::of_version(context, document, &version)? } else { None };
        if let Some(Entry { traits, .. }) = &mut entry {
            traits.valid_until = traits.valid_until.into_iter().chain(until).min();
        }
        Ok(entry)
    }
}

fn item(id: String, entry: Entry) -> Item {
    let Entry { written, traits, record_type, .. } = &entry;
    let item = Item {
        version: entry.version.into(),
        seq: written.seq,
        kind: entry.kind.unwrap_or_default().to_owned(),
        subject: entry.subject.clone().map(|(tag, words)| Subject { key: tag.to_string(), words }),
        run: written.author.run.clone(),
        ordered: *record_type == api::RecordType::Progress,
        author_kind: written.author.kind.to_api().to_string(),
        review: review(entry.review),
        labels: traits.labels.clone(),
        confidence: traits.confidence.map(|confidence| confidence as f32),
        expires_at: traits.expires_at.map(timestamp),
        valid_from: traits.valid_from.map(timestamp),
        valid_until: traits.valid_until.map(timestamp),
        sensitivity: traits.sensitivity.is_some().into(),
        ..Item::new(id, record_type.as_str(), "", timestamp(entry.occurred()))
    };
    let words = |passage: Entry| lines([passage.title, Some(passage.text), passage.reason]);
    Item { passages: entry.into_passages().into_iter().map(words).collect(), ..item }
}

pub fn review(review: api::Review) -> Review {
    match review {
        api::Review::Proposed => Review::Proposed,
        api::Review::Approved => Review::Approved,
        api::Review::Rejected => Review::Rejected,
        _ => Review::Unreviewed,
    }
}

pub fn timestamp(time: Micros) -> Timestamp {
    Timestamp::from_microsecond(time.0).unwrap_or(if time.0 < 0 { Timestamp::MIN } else { Timestamp::MAX })
}
