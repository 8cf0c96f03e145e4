//! What each event does to a task.

use daybook_events::*;

use super::{Claim, Task, TaskWords, graph};
use crate::apply::Applier;
use crate::{Fault, Stamp, WordsRef};

pub(crate) fn created(applier: &mut Applier, event: TaskCreated) -> Result<(), Fault> {
    let (stamp, words) = (applier.stamp, applier.words);
    let TaskCreated { task: id, status, plan, origin } = event;
    let updated_at = origin.as_ref().and_then(|origin| origin.updated_at).unwrap_or(stamp.occurred());
    let mut task = Task {
        id,
        version: 1,
        created: stamp.clone(),
        written: stamp.clone(),
        updated_at,
        closed_at: None,
        status,
        words: TaskWords {
            title: words,
            description: words,
            title_by: stamp.author.kind,
            description_by: stamp.author.kind,
            subject: words,
            refs: words,
            fields: words,
            status_reason: Some(words),
            result: Some(words),
            checklist: (0..plan.checklist.len()).map(|place| (words, place)).collect(),
        },
        claim: None,
        earlier_lapses: 0,
        last_checkpoint: None,
        effects_in_doubt: Vec::new(),
        approvals: Vec::new(),
        awaited_approval: None,
        subjects: plan.subject.into_iter().collect(),
        checklist_numbers: highest_number(&plan),
        is_waiting: false,
        has_had_dependents: false,
        origin,
        plan,
    };
    let closed_at = task.origin.as_ref().and_then(|origin| origin.closed_at).unwrap_or(updated_at);
    task.closed_at = task.is_finished().then_some(closed_at);
    task.is_waiting = !graph::blockers(applier, &task)?.is_empty();
    graph::note_dependencies(applier, &task)?;
    applier.create(&task)
}

pub(crate) fn updated(applier: &mut Applier, event: TaskUpdated) -> Result<(), Fault> {
    let TaskUpdated { task: id, status, plan, replaces } = event;
    let before = graph::Influence::of(&crate::Lookup::linked(applier, &id)?);
    let (stamp, words) = (applier.stamp, applier.words);
    let task = applier.update(&id, |task: &mut Task| {
        task.revise(stamp);
        if let Some(status) = status {
            task.set_status(status, stamp);
            task.earlier_lapses = 0;
        }
        task.set_plan(plan, words);
        for text in replaces {
            match text {
                TaskText::Title => (task.words.title, task.words.title_by) = (words, stamp.author.kind),
                TaskText::Description => {
                    (task.words.description, task.words.description_by) = (words, stamp.author.kind)
                }
                TaskText::Subject => task.words.subject = words,
                TaskText::StatusReason => task.words.status_reason = Some(words),
                TaskText::Refs => task.words.refs = words,
                TaskText::Fields => task.words.fields = words,
            }
        }
    })?;
    graph::note_dependencies(applier, &task)?;
    graph::requeue(applier, [id])?;
    graph::propagate(applier, &task, before)
}

pub(crate) fn claimed(applier: &mut Applier, event: &TaskClaimed) -> Result<(), Fault> {
    change(applier, &event.task, |task, stamp, _| {
        task.revise(stamp);
        task.earlier_lapses += u32::from(task.claim.is_some());
        task.set_status(TaskStatus::InProgress, stamp);
        let TaskClaimed { lease_seconds, expires_at, .. } = *event;
        task.claim =
            Some(Claim { holder: stamp.author.clone(), fence: stamp.seq, lease_seconds, expires_at });
    })
}

/// Leaves the version be, so that logging progress does not spoil the holder's own `expected_version`.
pub(crate) fn renewed(applier: &mut Applier, event: &ClaimRenewed) -> Result<(), Fault> {
    change(applier, &event.task, |task, stamp, _| {
        task.written = stamp.clone();
        let Some(claim) = &mut task.claim else { return };
        (claim.lease_seconds, claim.expires_at) = (event.lease_seconds, event.expires_at);
        // The holder of the last allowed claim has turned out to be alive.
        if task.status == TaskStatus::Blocked {
            task.revise(stamp);
            task.status = TaskStatus::InProgress;
            task.words.status_reason = None;
        }
    })
}

pub(crate) fn released(applier: &mut Applier, event: &TaskReleased) -> Result<(), Fault> {
    change(applier, &event.task, |task, stamp, words| {
        task.revise(stamp);
        task.set_status(TaskStatus::Open, stamp);
        task.words.status_reason = Some(words);
    })
}

pub(crate) fn completed(applier: &mut Applier, event: &TaskCompleted) -> Result<(), Fault> {
    change(applier, &event.task, |task, stamp, words| {
        task.revise(stamp);
        task.set_status(TaskStatus::Done, stamp);
        task.words.result = Some(words);
    })
}

/// Keeps the claim, since its holder may still finish.
pub(crate) fn exhausted(applier: &mut Applier, event: &TaskExhausted) -> Result<(), Fault> {
    change(applier, &event.task, |task, stamp, words| {
        task.revise(stamp);
        task.status = TaskStatus::Blocked;
        task.words.status_reason = Some(words);
    })
}

/// A change that leaves the task's edges as they are.
pub(crate) fn change(
    applier: &mut Applier,
    id: &str,
    change: impl FnOnce(&mut Task, &Stamp, WordsRef),
) -> Result<(), Fault> {
    let (stamp, words) = (applier.stamp, applier.words);
    let mut before = graph::Influence::default();
    let task = applier.update(id, |task: &mut Task| {
        before = graph::Influence::of(task);
        change(task, stamp, words);
    })?;
    graph::propagate(applier, &task, before)
}

impl Task {
    pub(crate) fn revise(&mut self, stamp: &Stamp) {
        self.version += 1;
        self.written = stamp.clone();
        self.updated_at = stamp.occurred();
    }

    pub(crate) fn set_status(&mut self, status: TaskStatus, stamp: &Stamp) {
        self.status = status;
        self.closed_at = self.is_finished().then_some(stamp.occurred());
        self.claim = None;
        self.awaited_approval = None;
        self.words.status_reason = None;
        self.words.result = None;
    }

    fn set_plan(&mut self, plan: TaskPlan, words: WordsRef) {
        let mut new_items = 0;
        let texts = plan.checklist.iter().map(|mark| {
            let mut known = self.plan.checklist.iter().zip(&self.words.checklist);
            known.find(|(known, _)| known.number == mark.number).map(|(_, text)| *text).unwrap_or_else(|| {
                new_items += 1;
                (words, new_items - 1)
            })
        });
        self.words.checklist = texts.collect();
        self.checklist_numbers = self.checklist_numbers.max(highest_number(&plan));
        self.subjects.extend(plan.subject.filter(|subject| !self.subjects.contains(subject)));
        self.plan = plan;
    }
}

fn highest_number(plan: &TaskPlan) -> u32 {
    plan.checklist.iter().map(|mark| mark.number).max().unwrap_or(0)
}
