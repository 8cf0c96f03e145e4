//! Which ready task a claim takes.

use daybook_api::ClaimTask;
use daybook_api::limits::PAGE_SCANS_MAX;
use daybook_events::Tag;

use super::{Task, queue};
use crate::decision::Decision;
use crate::layout::{self, Index};
use crate::{Context, Fault, Kind, Listed, Lookup};

/// Bounds the search for a task that no rival has reserved.
const CANDIDATES_MAX: usize = 4096;

/// The place in its queue of the best task that the request could claim. Places compare across spaces.
pub fn best_ready(request: &ClaimTask, context: &Context) -> Result<Option<Vec<u8>>, Fault> {
    // One seek settles it for a space with nothing queued, which among thousands is most.
    if context.view.scan(Index::Queue, &[]..&[u8::MAX], false).next().is_none() {
        return Ok(None);
    }
    Ok(candidates(request, context)?.next().transpose()?.map(|(position, _)| position))
}

fn candidates<'a>(request: &'a ClaimTask, context: &'a Context) -> Result<Listed<'a>, Fault> {
    let Context { view, now, caller, .. } = context;
    if let Some(subject) = context.bound() {
        return candidates_about(subject, request, context);
    }
    let label = request.label.as_deref().unwrap_or_default();
    let lane = |assignee| queue::ready(view, Index::Lane { assignee, label }, *now, None);
    Ok(match &request.assignee {
        Some(assignee) => lane(assignee),
        None => queue::merge(lane(""), lane(&caller.name)),
    })
}

/// One subject has few tasks, so they need no queue of their own.
fn candidates_about(subject: Tag, request: &ClaimTask, context: &Context) -> Result<Listed<'static>, Fault> {
    let mut candidates = Vec::new();
    for entry in context.view.list_newest(Index::Subject(Kind::Task, subject)).take(PAGE_SCANS_MAX) {
        let task = context.view.linked::<Task>(&entry?.1)?;
        let is_for_claimant = match (&request.assignee, &task.plan.assignee) {
            (None, assignee) => assignee.as_ref().is_none_or(|assignee| *assignee == context.caller.name),
            (asked, assignee) => asked == assignee,
        };
        let has_label = request.label.as_ref().is_none_or(|label| task.plan.labels.contains(label));
        if is_for_claimant && has_label && task.plan.subject == Some(subject) && task.is_free(context.now) {
            candidates.extend(queue::position(&task).map(|position| (position, task.id)));
        }
    }
    candidates.sort();
    Ok(Box::new(candidates.into_iter().map(Ok)))
}

/// The best ready task that no rival is about to take. If rivals want them all, the best anyway: a rival
/// may fail, so "none" would be a guess.
pub(super) fn choose(request: &ClaimTask, decision: &Decision) -> Result<Option<String>, Fault> {
    let candidates = candidates(request, decision.context)?;
    let mut candidates = candidates.take(CANDIDATES_MAX).peekable();
    let Some(Ok(best)) = candidates.peek().cloned() else {
        return candidates.next().transpose().map(|_| None);
    };
    let is_as_urgent = |position: &[u8]| layout::queue_priority(position) == layout::queue_priority(&best.0);
    let reserve = |id: &str| decision.rivals.reserve(id);

    let (spread, mut passed) = (decision.rivals.spread(), Vec::new());
    for candidate in candidates {
        let (position, id) = candidate?;
        if passed.len() < spread && is_as_urgent(&position) {
            passed.push(id);
            continue;
        }
        if !is_as_urgent(&position)
            && let Some(id) = passed.drain(..).rev().find(|id| reserve(id))
        {
            return Ok(Some(id));
        }
        if reserve(&id) {
            return Ok(Some(id));
        }
    }
    Ok(passed.into_iter().rev().find(|id| reserve(id)).or_else(|| Some(best.1.clone())))
}
