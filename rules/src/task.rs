//! A task, as the views keep it.

pub(crate) mod apply;
mod choose;
pub(crate) mod claim;
mod edit;
mod graph;
mod query;
mod queue;

use daybook_events::{Author, Micros, Origin, PrincipalKind, Tag, TaskPlan, TaskStatus};
use serde::{Deserialize, Serialize};

pub use self::choose::best_ready;
pub use self::claim::{ExhaustTask, check_claim};
pub(crate) use self::query::is_ready;
pub use self::queue::due_tasks;
pub(crate) use self::queue::ready_queue;
use crate::layout::Index;
use crate::record::Indexer;
use crate::{Context, Fault, Kind, Record, Stamp, WordsRef};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub version: u32,
    pub created: Stamp,
    pub written: Stamp,
    pub updated_at: Micros,
    pub closed_at: Option<Micros>,
    pub origin: Option<Origin>,
    pub status: TaskStatus,
    pub plan: TaskPlan,
    pub words: TaskWords,
    /// Stays after it lapses, until the task is claimed again or its status is set.
    pub claim: Option<Claim>,
    /// Lapsed claims before `claim`.
    pub earlier_lapses: u32,
    pub last_checkpoint: Option<String>,
    /// The ids of effects that are declared and not resolved.
    pub effects_in_doubt: Vec<String>,
    /// The latest request for each effect's name, and with no name for the task itself.
    pub approvals: Vec<(Option<String>, String)>,
    /// The request that it is blocked for.
    pub awaited_approval: Option<String>,
    /// Every subject that it has had, since its history holds words about each.
    pub subjects: Vec<Tag>,
    /// The highest number that a checklist item has had.
    pub checklist_numbers: u32,
    /// Whether other tasks hold it back. It only keeps the queue in step: rules and replies ask the graph,
    /// so that what they read is guarded, and true of the past too.
    pub is_waiting: bool,
    /// Whether a task has ever depended on it. Finishing any other then needs no seek.
    pub has_had_dependents: bool,
}

/// Which event holds each of a task's words.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskWords {
    pub title: WordsRef,
    pub description: WordsRef,
    /// The kinds of principal that wrote those two.
    pub title_by: PrincipalKind,
    pub description_by: PrincipalKind,
    pub subject: WordsRef,
    pub refs: WordsRef,
    pub fields: WordsRef,
    pub status_reason: Option<WordsRef>,
    pub result: Option<WordsRef>,
    /// For each item of the plan's checklist: the event, and the place among its items.
    pub checklist: Vec<(WordsRef, usize)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claim {
    pub holder: Author,
    pub fence: u64,
    pub lease_seconds: u32,
    pub expires_at: Micros,
}

impl Task {
    pub fn is_finished(&self) -> bool {
        matches!(self.status, TaskStatus::Done | TaskStatus::Cancelled)
    }

    pub fn live_claim(&self, now: Micros) -> Option<&Claim> {
        self.claim.as_ref().filter(|claim| claim.expires_at > now)
    }

    /// The claim whose lapse would use up the task's attempts.
    fn last_allowed_claim(&self) -> Option<&Claim> {
        let is_last =
            self.status == TaskStatus::InProgress && self.earlier_lapses + 1 >= self.plan.max_attempts;
        self.claim.as_ref().filter(|_| is_last)
    }

    /// When it can be claimed if nothing else is written, other tasks aside.
    fn free_at(&self) -> Option<Micros> {
        let free_at = match (self.status, &self.claim) {
            (TaskStatus::Open, _) => self.created.time,
            (TaskStatus::InProgress, Some(claim)) if self.last_allowed_claim().is_none() => claim.expires_at,
            _ => return None,
        };
        Some(self.plan.defer_until.map_or(free_at, |deferred| deferred.max(free_at)))
    }

    fn is_free(&self, now: Micros) -> bool {
        self.free_at().is_some_and(|time| time <= now)
    }
}

impl Record for Task {
    const KIND: Kind = Kind::Task;
    const NOUN: &'static str = "task";

    fn id(&self) -> &str {
        &self.id
    }

    fn index(&self, indexer: &mut Indexer) {
        let TaskPlan { assignee, labels, parent, depends_on, .. } = &self.plan;
        let position = &self.created.position();
        indexer.enter(position, [Index::All(Kind::Task), Index::TaskStatus(self.status)]);
        indexer.enter(position, self.subjects.iter().map(|&subject| Index::Subject(Kind::Task, subject)));
        indexer.enter(
            position,
            self.claim.as_ref().and_then(|claim| claim.holder.run.as_deref()).map(Index::RunClaims),
        );
        indexer.enter(position, assignee.as_deref().map(Index::TaskAssignee));
        indexer.enter(position, labels.iter().map(|label| Index::TaskLabel(label)));
        indexer.enter(position, parent.as_deref().map(Index::Children));
        indexer.enter(position, depends_on.iter().map(|task| Index::Dependents(task)));
        queue::index(self, indexer);
    }

    fn main_words(&self) -> Option<WordsRef> {
        Some(self.words.title)
    }

    fn is_visible(&self, context: &Context) -> Result<bool, Fault> {
        // A task that has moved to another subject takes its past with it.
        Ok(context.sees_subject(self.plan.subject)
            && (!context.caller.is_bound
                || context.view.present(self)?.is_none_or(|task| context.sees_subject(task.plan.subject))))
    }
}
