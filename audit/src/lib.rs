//! Seals, proofs and audit exports, and their verification with no secret and no node.
//!
//! Each space is an RFC 6962 Merkle tree of its admitted commits. A [`Seal`] signs its size and root. Words are
//! in the tree only as ciphertext, so erasing them changes no root and breaks no proof.

mod export;
mod proof;
mod scratch;
mod seal;
mod verify;

use daybook_rules::Fault;

pub use export::{export_commits, export_header};
pub use proof::{check_consistency, prove_consistency, prove_inclusion, root, seal};
pub use seal::{SEAL_BYTES_MAX, Seal};
pub use verify::{Verified, verify_export};

/// Why something does not verify. Lines are those of an export, from 1.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("it is not a seal: {0}")]
    NotSeal(&'static str),
    #[error("the seal's signature does not hold: it was changed after it was signed")]
    BadSignature,
    #[error("this history is of another ledger, {found}, and the seal is of {sealed}")]
    OtherLedger { sealed: String, found: String },
    #[error("this history is of the space {found}, and the seal is of {sealed}")]
    OtherSpace { sealed: String, found: String },
    #[error("this history is signed with another key than the seal")]
    OtherKey,
    #[error("the history is cut off: it ends at commit {found}, and the seal covers {sealed}")]
    CutOff { sealed: u64, found: u64 },
    #[error(
        "the history was rewritten: its first {seq} commits are not those that were sealed, so one was changed, \
         dropped or moved"
    )]
    Rewritten { seq: u64 },
    #[error("commit {expected} is missing or out of order: line {line} holds commit {found}")]
    OutOfOrder { line: u64, expected: u64, found: u64 },
    #[error("line {line} comes after the last commit that the export's seal covers")]
    Unsealed { line: u64 },
    #[error("commit {seq} would not be admitted: {cause}")]
    NotAdmitted { seq: u64, cause: &'static str },
    #[error("the words of event {event} were altered: {cause}")]
    WordsAltered { event: String, cause: &'static str },
    #[error("event {event} was altered: its `{field}` is not what its commit holds")]
    EventAltered { event: String, field: String },
    #[error("the export's text of the schema {0} was altered")]
    SchemaAltered(&'static str),
    #[error("line {line} is malformed: {cause}")]
    Malformed { line: u64, cause: String },
    /// No verdict on the export: this machine failed.
    #[error("{0}")]
    System(String),
}

impl From<Fault> for Flaw {
    fn from(fault: Fault) -> Self {
        Self::System(match fault {
            Fault::Store(cause) => cause,
            other => other.to_string(),
        })
    }
}
