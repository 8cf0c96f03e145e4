//! Every type of event, and the schema that it is written with.

use crate::codec::split;
use crate::*;

/// A line is `Type = "name".VERSION level LEVEL, ` for the version that is written, where the level is the first
/// unless stated. Before the comma, `from OldType.VERSION level LEVEL` lists each older version, which is decoded
/// with its own schema and then upcast by `Type::from`.
macro_rules! events {
    (@level) => { FIRST_LEVEL };
    (@level $level:literal) => { $level };
    (in $folder:literal: $(
        $type:ident = $name:literal . $version:literal $(level $level:literal)?
        $(from $old:ident . $old_version:literal $(level $old_level:literal)?)*,
    )*) => {
        $(
            avro!($type, $folder, concat!($name, ".v", $version));
            $(avro!($old, $folder, concat!($name, ".v", $old_version));)*
        )*

        /// Serializes as its fields alone: in JSON, with hashes in hex and times in RFC 3339.
        #[derive(Debug, Clone, PartialEq, serde::Serialize)]
        #[serde(untagged)]
        pub enum Event {
            $($type($type),)*
        }

        $(impl From<$type> for Event {
            fn from(event: $type) -> Self {
                Self::$type(event)
            }
        })*

        impl Event {
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$type(_) => $name,)*
                }
            }

            /// The feature level that writing it needs.
            pub fn level(&self) -> u32 {
                match self {
                    $(Self::$type(_) => events!(@level $($level)?),)*
                }
            }

            pub fn encode(&self) -> Vec<u8> {
                match self {
                    $(Self::$type(event) => event.encode(),)*
                }
            }

            pub fn decode(bytes: &[u8]) -> Result<Self, CodecError> {
                let found = split(bytes)?.0;
                let is = |codec: &Codec, level: u32| found == codec.fingerprint && level <= known_level();
                $(
                    if is($type::codec(), events!(@level $($level)?)) {
                        return $type::decode(bytes).map(Self::$type);
                    }
                    $(if is($old::codec(), events!(@level $($old_level)?)) {
                        return $old::decode(bytes).map(|old| Self::$type($type::from(old)));
                    })*
                )*
                Err(CodecError::UnknownSchema(found))
            }
        }

        /// Every schema whose text a partition holds. A reader starts with those of `Frame`, `Genesis` and
        /// `SchemaText`.
        pub fn logged_schemas() -> Vec<&'static Codec> {
            vec![Commit::codec(), Words::codec(), $($($old::codec(),)* $type::codec()),*]
        }
    };
}

events! {
    in "../avro/":
    SpaceCreated = "space_created" . 1,
    TokenIssued = "token_issued" . 1,
    TokenRevoked = "token_revoked" . 1,
    TaskCreated = "task_created" . 1,
    TaskUpdated = "task_updated" . 1,
    TaskClaimed = "task_claimed" . 1,
    ClaimRenewed = "claim_renewed" . 1,
    TaskReleased = "task_released" . 1,
    TaskCompleted = "task_completed" . 1,
    TaskExhausted = "task_exhausted" . 1,
    CommentAdded = "comment_added" . 1,
    ProgressLogged = "progress_logged" . 1,
    DocumentWritten = "document_written" . 1,
    DocumentConfirmed = "document_confirmed" . 1,
    DocumentReverted = "document_reverted" . 1,
    DocumentRetracted = "document_retracted" . 1,
    DocumentReviewed = "document_reviewed" . 1,
    HandoffLogged = "handoff_logged" . 1,
    RecordsServed = "records_served" . 1,
    CheckpointSaved = "checkpoint_saved" . 1,
    EffectStarted = "effect_started" . 1,
    EffectChecked = "effect_checked" . 1,
    EffectResolved = "effect_resolved" . 1,
    ApprovalRequested = "approval_requested" . 1,
    ApprovalDecided = "approval_decided" . 1,
    ChunkStored = "chunk_stored" . 1,
    CorrectionRecorded = "correction_recorded" . 1,
    LinkAdded = "link_added" . 1,
    LinkRemoved = "link_removed" . 1,
    ThreadStarted = "thread_started" . 1,
    ThreadUpdated = "thread_updated" . 1,
    ThreadCleared = "thread_cleared" . 1,
    MessageAppended = "message_appended" . 1,
    MessagesRemoved = "messages_removed" . 1,
    PolicySet = "policy_set" . 1,
    WordsErased = "words_erased" . 1,
    HoldPlaced = "hold_placed" . 1,
    HoldReleased = "hold_released" . 1,
    NodeJoined = "node_joined" . 1,
    ErasureEnforced = "erasure_enforced" . 1,
    FeatureLevelRaised = "feature_level_raised" . 1,
    NodeReported = "node_reported" . 1,
    SchemaRegistered = "schema_registered" . 1 level 2,
    CustomEmitted = "custom_emitted" . 1 level 2,
}

/// Every version of every schema in `avro/`, by name and then by version.
pub fn built_in_schemas() -> Vec<&'static Codec> {
    let first = vec![Frame::codec(), Genesis::codec(), SchemaText::codec(), crate::EpochOpened::codec()];
    let mut codecs = [logged_schemas(), first].concat();
    codecs.sort_by_key(|codec| codec.name_and_version());
    codecs
}

#[cfg(test)]
#[allow(dead_code, reason = "the table makes more than a test needs")]
mod tests {
    use super::*;

    records! {
        #[serde(rename = "NoteTaken")]
        pub struct NoteTakenV1 {
            pub label: String,
        }

        pub struct NoteTaken {
            pub labels: Vec<String>,
        }
    }

    impl From<NoteTakenV1> for NoteTaken {
        fn from(old: NoteTakenV1) -> Self {
            Self { labels: vec![old.label] }
        }
    }

    events! {
        in "../tests/upcast/":
        NoteTaken = "note_taken" . 2 level 2 from NoteTakenV1 . 1,
    }

    #[test]
    fn an_old_version_is_upcast_and_only_the_newest_is_written() -> Result<(), CodecError> {
        let old = NoteTakenV1 { label: "api".into() }.encode();
        let event = Event::decode(&old)?;
        assert_eq!(event, NoteTaken { labels: vec!["api".into()] }.into());
        assert_eq!(split(&event.encode())?.0, NoteTaken::codec().fingerprint);
        assert_eq!(event.level(), 2);
        let names = Vec::from_iter(logged_schemas().iter().map(|codec| codec.name));
        assert_eq!(names, ["commit.v1", "words.v1", "note_taken.v1", "note_taken.v2"]);
        Ok(())
    }
}
