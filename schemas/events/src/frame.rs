//! What a log record is: a frame with a MAC, around a genesis, a schema's text, the opening of an epoch
//! or a commit.

use crate::codec::split;
use crate::{Avro, CodecError, Commit, Fingerprint, Hash, Keyring, LedgerId, Micros};

avro!(Frame, "frame.v1");
avro!(Genesis, "genesis.v1");
avro!(SchemaText, "schema_text.v1");
avro!(EpochOpened, "epoch_opened.v1");

records! {
    pub struct Frame {
        pub epoch: u32,
        pub mac: Hash,
        #[serde(with = "serde_bytes")]
        pub body: Vec<u8>,
    }

    pub struct Genesis {
        pub format: u32,
        pub ledger: LedgerId,
        pub partition: u32,
        pub time: Micros,
        pub secret_check: Hash,
        pub public_key: Hash,
    }

    pub struct SchemaText {
        pub fingerprint: Fingerprint,
        pub text: String,
    }

    pub struct EpochOpened {
        pub epoch: u32,
        pub check: Hash,
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Genesis(Genesis),
    SchemaText(SchemaText),
    EpochOpened(EpochOpened),
    Commit(Commit),
}

/// What a log record amounts to at its place in a partition.
pub enum Reading {
    /// To be set aside.
    Foreign,
    /// A repeat, from a node that raced another.
    Spent,
    /// A commit under an epoch that has been closed, which is void.
    Late(Commit),
    /// With its bytes.
    Body(Body, Vec<u8>),
}

impl Body {
    pub fn decode(bytes: &[u8]) -> Result<Self, CodecError> {
        match split(bytes)?.0 {
            found if found == Commit::codec().fingerprint => Commit::decode(bytes).map(Self::Commit),
            found if found == Genesis::codec().fingerprint => Genesis::decode(bytes).map(Self::Genesis),
            found if found == EpochOpened::codec().fingerprint => {
                EpochOpened::decode(bytes).map(Self::EpochOpened)
            }
            _ => SchemaText::decode(bytes).map(Self::SchemaText),
        }
    }
}

/// One ledger's id and secret: all that it takes to write its records and to trust them.
pub struct Ledger {
    pub id: LedgerId,
    pub keyring: Keyring,
}

impl Ledger {
    pub fn genesis(&self, partition: u32, time: Micros) -> Genesis {
        Genesis {
            format: crate::FORMAT,
            ledger: self.id,
            partition,
            time,
            secret_check: self.keyring.check(self.id),
            public_key: self.keyring.public_key(),
        }
    }

    /// The log record for `body`, under the partition's open epoch. Its MAC holds in this ledger and partition
    /// alone.
    pub fn frame(&self, partition: u32, body: &impl Avro) -> Result<Vec<u8>, CodecError> {
        self.frame_under(self.keyring.open_epoch(partition), partition, body.encode())
    }

    /// The same for a body that is already encoded, under any epoch that the secret has.
    pub fn frame_under(&self, epoch: u32, partition: u32, body: Vec<u8>) -> Result<Vec<u8>, CodecError> {
        let mac = self.keyring.mac(epoch, self.id, partition, &body);
        Ok(Frame { epoch, mac: mac.ok_or(CodecError::Misfit(Frame::codec().name))?, body }.encode())
    }

    /// The body of a log record, if somebody with the secret wrote it for this place, under whichever epoch.
    pub fn authenticate(&self, partition: u32, record: &[u8]) -> Option<Vec<u8>> {
        self.authentic_frame(partition, record).map(|frame| frame.body)
    }

    /// Reads a record at a place where `open_epoch` is open. The outcome does not depend on whether the secret
    /// has any later epoch, and only a holder of the open one can cause an error.
    pub fn read(&self, partition: u32, open_epoch: u32, record: &[u8]) -> Result<Reading, CodecError> {
        let Some(frame) = self.authentic_frame(partition, record).filter(|frame| frame.epoch <= open_epoch)
        else {
            return Ok(Reading::Foreign);
        };
        let is_closed = frame.epoch < open_epoch;
        Ok(match Body::decode(&frame.body) {
            Err(_) if is_closed => Reading::Foreign,
            Ok(Body::Commit(commit)) if is_closed => Reading::Late(commit),
            Ok(Body::Genesis(_) | Body::EpochOpened(_)) if is_closed => Reading::Spent,
            Ok(Body::EpochOpened(opened)) if opened.epoch != open_epoch + 1 => Reading::Spent,
            body => Reading::Body(body?, frame.body),
        })
    }

    fn authentic_frame(&self, partition: u32, record: &[u8]) -> Option<Frame> {
        Frame::decode(record).ok().filter(|frame| self.keyring.is_authentic(self.id, partition, frame))
    }
}
