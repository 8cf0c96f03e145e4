//! Ids, hashes and times, each a type of its own.

use serde::{Deserialize, Serialize, Serializer};

use crate::datum::{Datum, Item};

macro_rules! fixed {
    ($($(#[$doc:meta])* $name:ident[$size:literal];)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
        #[serde(transparent)]
        pub struct $name(#[serde(with = "serde_bytes")] pub [u8; $size]);

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_bytes(&self.0) }
            }
        }

        impl Datum for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                self.0.write(bytes);
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Datum::read(bytes).map(Self)
            }
        }

        impl Item for $name {}

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&data_encoding::HEXLOWER.encode(&self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    )*};
}

fixed! {
    LedgerId[16];
    /// A UUIDv7.
    CommitId[16];
    /// Something that commits guard and write: a record, or a space's dependency graph.
    StreamId[16];
    /// Names a key in the key store.
    KeyId[16];
    /// A keyed hash: equal for equal input, and meaningless without the ledger's secret.
    Tag[16];
    Hash[32];
    /// A schema's CRC-64-AVRO fingerprint, little-endian.
    Fingerprint[8];
}

/// A SHA-256 of bytes that come in pieces.
pub struct Hasher(ring::digest::Context);

impl Default for Hasher {
    fn default() -> Self {
        Self(ring::digest::Context::new(&ring::digest::SHA256))
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Hash {
        Hash(leading(self.0.finish().as_ref()))
    }
}

impl Hash {
    /// SHA-256 of the parts, one after another.
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = Hasher::default();
        parts.iter().for_each(|part| hasher.update(part));
        hasher.finish()
    }
}

/// The first `N` bytes of a hash that has at least as many.
pub(crate) fn leading<const N: usize>(hash: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| hash[index])
}

/// Microseconds since the Unix epoch. A plain `long` in Avro, since libraries disagree on the
/// fingerprints of logical types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct Micros(pub i64);

impl Serialize for Micros {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable().then(|| jiff::Timestamp::from_microsecond(self.0)) {
            Some(Ok(time)) => serializer.collect_str(&time),
            _ => serializer.serialize_i64(self.0),
        }
    }
}

impl Datum for Micros {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Datum::read(bytes).map(Self)
    }
}

impl Micros {
    #[must_use]
    pub fn plus_seconds(self, seconds: u32) -> Self {
        Self(self.0.saturating_add(i64::from(seconds) * 1_000_000))
    }
}
