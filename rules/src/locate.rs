//! A record of any type, found by its id alone.

use daybook_api::{self as api, GetRecord, Problem, RecordType};
use daybook_events::{DocumentClass, Event};
use serde_json::json;

use crate::correction::Correction;
use crate::file::Chunk;
use crate::link::Link;
use crate::{
    Approval, Checkpoint, Comment, Context, Custom, Document, Effect, Fault, Handoff, Kind, Lookup, Message,
    Paging, Progress, Query, Record, Task, Thread, View, WordsRef, check, records_written,
};

macro_rules! located {
    ($($name:ident),*) => {
        #[derive(Debug, Clone)]
        pub enum Located {
            $($name(Box<$name>),)*
        }

        impl Located {
            /// Whoever may see it.
            pub fn find(view: &View, id: &str) -> Result<Option<Self>, Fault> {
                [$(Kind::$name),*].into_iter().find_map(|kind| Self::find_kind(view, kind, id).transpose()).transpose()
            }

            pub fn find_kind(view: &View, kind: Kind, id: &str) -> Result<Option<Self>, Fault> {
                Ok(match kind {
                    $(Kind::$name => view.find(id)?.map(Box::new).map(Self::$name),)*
                    _ => None,
                })
            }

            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$name(_) => Kind::$name,)*
                }
            }

            pub fn id(&self) -> &str {
                match self {
                    $(Self::$name(record) => record.id(),)*
                }
            }

            pub fn is_visible(&self, context: &Context) -> Result<bool, Fault> {
                match self {
                    $(Self::$name(record) => record.is_visible(context),)*
                }
            }

            pub fn main_words(&self) -> Option<WordsRef> {
                match self {
                    $(Self::$name(record) => record.main_words(),)*
                }
            }
        }
    };
}

located!(
    Task, Document, Progress, Comment, Handoff, Checkpoint, Effect, Approval, Correction, Link, Custom,
    Thread, Message
);

impl Located {
    /// The commit that made it, for the types that can be searched.
    pub fn created_seq(&self) -> Option<u64> {
        Some(match self {
            Self::Document(document) => document.created_seq,
            Self::Task(task) => task.created.seq,
            Self::Progress(entry) => entry.created.seq,
            Self::Comment(comment) => comment.created.seq,
            Self::Handoff(handoff) => handoff.created.seq,
            Self::Checkpoint(checkpoint) => checkpoint.created.seq,
            Self::Message(message) => message.created.seq,
            _ => return None,
        })
    }

    pub fn visible(context: &Context, id: &str) -> Result<Option<Self>, Fault> {
        Self::find(&context.view, id)?.map_or(Ok(None), |record| record.if_visible(context))
    }

    /// The record that an event is about, if it is one of these and the caller may see it.
    pub fn of_event(context: &Context, event: &Event) -> Result<Option<Self>, Fault> {
        let Some(&(kind, id)) = records_written(event).first() else { return Ok(None) };
        Self::find_kind(&context.view, kind, id)?.map_or(Ok(None), |record| record.if_visible(context))
    }

    /// Whether the caller may see an event and its words.
    pub fn sees_event(context: &Context, event: &Event) -> Result<bool, Fault> {
        if context.sees_all()? {
            return Ok(true);
        }
        let version = match event {
            Event::ChunkStored(stored) => return Ok(context.visible::<Chunk>(&stored.chunk)?.is_some()),
            Event::SchemaRegistered(_) => return Ok(true),
            _ => crate::document::version_written(event),
        };
        match (Self::of_event(context, event)?, version) {
            (Some(Self::Document(document)), Some(number)) => {
                document.version(&context.view, number)?.is_visible(context)
            }
            (Some(_), _) => Ok(true),
            // The space's own affairs, such as its policy, are no subject's.
            (None, _) => Ok(context.bound().is_none()
                && records_written(event)
                    .first()
                    .is_some_and(|(kind, _)| matches!(kind, Kind::Policy | Kind::Erasure | Kind::Hold))),
        }
    }

    pub(crate) fn named(context: &Context, id: &str) -> Result<Self, Problem> {
        Self::visible(context, id)?.ok_or_else(|| check::not_found("record", id))
    }

    pub(crate) fn referred(context: &Context, field: &str, id: &str) -> Result<Self, Problem> {
        Self::visible(context, id)?.ok_or_else(|| check::absent(field, "record", id))
    }

    fn if_visible(self, context: &Context) -> Result<Option<Self>, Fault> {
        Ok(self.is_visible(context)?.then_some(self))
    }

    pub fn record_type(&self) -> RecordType {
        match self {
            Self::Task(_) => RecordType::Task,
            Self::Document(document) => document_type(document.class),
            Self::Progress(_) => RecordType::Progress,
            Self::Comment(_) => RecordType::Comment,
            Self::Handoff(_) => RecordType::Handoff,
            Self::Checkpoint(_) => RecordType::Checkpoint,
            Self::Effect(_) => RecordType::Effect,
            Self::Approval(_) => RecordType::Approval,
            Self::Correction(_) => RecordType::Correction,
            Self::Link(_) => RecordType::Link,
            Self::Custom(_) => RecordType::CustomEvent,
            Self::Thread(_) => RecordType::Thread,
            Self::Message(_) => RecordType::Message,
        }
    }

    pub fn show(&self, context: &Context) -> Result<api::Record, Fault> {
        let view = &context.view;
        let record = match self {
            Self::Task(task) => json!(task.show(context)?),
            Self::Document(document) => json!(document.show_number(context, document.shown(context.now))?),
            Self::Progress(entry) => json!(entry.show(view)?),
            Self::Comment(comment) => json!(comment.show(view)?),
            Self::Handoff(handoff) => json!(handoff.show(view)?),
            Self::Checkpoint(checkpoint) => json!(checkpoint.show(view)?),
            Self::Effect(effect) => json!(effect.show(context)?),
            Self::Approval(approval) => json!(approval.show(view)?),
            Self::Correction(correction) => json!(correction.show(view)?),
            Self::Link(link) => json!(link.show()),
            Self::Custom(custom) => json!(custom.show(view)?),
            Self::Thread(thread) => json!(thread.show(context)?),
            Self::Message(message) => json!(message.show(view)?),
        };
        Ok(api::Record::builder().r#type(self.record_type()).record(record).build())
    }

    /// The words that name its subject, or that of the task that it belongs to.
    pub(crate) fn subject_words(&self, context: &Context) -> Result<Option<WordsRef>, Fault> {
        let task = match self {
            Self::Task(task) => return Ok(Some(task.words.subject)),
            Self::Handoff(handoff) => return Ok(Some(handoff.words)),
            Self::Thread(thread) => return Ok(Some(thread.words)),
            Self::Message(message) => return Ok(Some(context.view.linked::<Thread>(&message.thread)?.words)),
            Self::Progress(entry) if entry.subject.is_some() => return Ok(Some(entry.words)),
            Self::Document(document) if document.subject.is_some() => {
                return Ok(Some(document.shown_version(context)?.words));
            }
            Self::Custom(custom) if custom.subject.is_some() => return Ok(Some(custom.words)),
            Self::Custom(custom) => custom.task.as_ref(),
            Self::Progress(entry) => entry.task.as_ref(),
            Self::Document(document) => document.task.as_ref(),
            Self::Comment(comment) => Some(&comment.task),
            Self::Checkpoint(checkpoint) => Some(&checkpoint.task),
            Self::Effect(effect) => Some(&effect.task),
            Self::Approval(approval) => Some(&approval.task),
            Self::Correction(_) | Self::Link(_) => None,
        };
        task.map(|id| Ok(context.view.linked::<Task>(id)?.words.subject)).transpose()
    }
}

pub(crate) fn document_type(class: DocumentClass) -> RecordType {
    match class {
        DocumentClass::Finding => RecordType::Finding,
        DocumentClass::Context => RecordType::Context,
        DocumentClass::Skill => RecordType::Skill,
        DocumentClass::Source => RecordType::Source,
        DocumentClass::Artifact => RecordType::Artifact,
    }
}

impl Query for GetRecord {
    fn answer(&self, context: &Context, _: &Paging) -> Result<api::Record, Problem> {
        Ok(Located::named(context, &self.id)?.show(context)?)
    }
}
