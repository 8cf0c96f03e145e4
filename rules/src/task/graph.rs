//! How tasks hold each other back.
//!
//! A task waits for its unfinished dependencies, and for its parent while that is blocked or waiting. Both
//! kinds of edge can deadlock, so a cycle over the two together is refused.

use std::collections::{BTreeMap, VecDeque};

use daybook_api::limits::{GRAPH_TASKS_MAX, PARENT_DEPTH_MAX};
use daybook_api::{Code, Problem};
use daybook_events::{TaskPlan, TaskStatus};

use super::Task;
use crate::apply::Applier;
use crate::decision::Decision;
use crate::layout::Index;
use crate::{Context, Fault, Lookup, View};

/// What holds a task back: its unfinished dependencies, then its parent if that is blocked.
pub(super) fn blockers(tasks: &impl Lookup, task: &Task) -> Result<Vec<String>, Fault> {
    let mut blockers = unfinished_dependencies(tasks, task)?;
    let mut next = task.plan.parent.clone();
    while let Some(ancestor) =
        next.map(|id| tasks.linked::<Task>(&id)).transpose()?.filter(|task| !task.is_finished())
    {
        if ancestor.status == TaskStatus::Blocked || !unfinished_dependencies(tasks, &ancestor)?.is_empty() {
            blockers.extend(task.plan.parent.clone().filter(|parent| !blockers.contains(parent)));
            break;
        }
        next = ancestor.plan.parent;
    }
    Ok(blockers)
}

fn unfinished_dependencies(tasks: &impl Lookup, task: &Task) -> Result<Vec<String>, Fault> {
    let mut unfinished = Vec::new();
    for id in &task.plan.depends_on {
        if !tasks.linked::<Task>(id)?.is_finished() {
            unfinished.push(id.clone());
        }
    }
    Ok(unfinished)
}

/// What other tasks can feel of a task.
#[derive(Clone, Copy, Default)]
pub(super) struct Influence {
    holds_dependents: bool,
    holds_children: bool,
}

impl Influence {
    pub fn of(task: &Task) -> Self {
        let holds_children = !task.is_finished() && (task.status == TaskStatus::Blocked || task.is_waiting);
        Self { holds_dependents: !task.is_finished(), holds_children }
    }
}

pub(super) fn note_dependencies(applier: &mut Applier, task: &Task) -> Result<(), Fault> {
    for id in &task.plan.depends_on {
        if !applier.linked::<Task>(id)?.has_had_dependents {
            applier.reindex(id, |task: &mut Task| task.has_had_dependents = true)?;
        }
    }
    Ok(())
}

/// Brings the queue in step with a change to `task`.
pub(super) fn propagate(applier: &mut Applier, task: &Task, before: Influence) -> Result<(), Fault> {
    let after = Influence::of(task);
    let mut affected = Vec::new();
    if task.has_had_dependents && before.holds_dependents != after.holds_dependents {
        affected.extend(ids(&applier.view(), Index::Dependents(&task.id))?);
    }
    if before.holds_children != after.holds_children {
        affected.extend(ids(&applier.view(), Index::Children(&task.id))?);
    }
    requeue(applier, affected)
}

/// Works out afresh whether these tasks wait, and their descendants where that changed.
pub(super) fn requeue(applier: &mut Applier, tasks: impl IntoIterator<Item = String>) -> Result<(), Fault> {
    let mut pending = Vec::from_iter(tasks);
    while let Some(id) = pending.pop() {
        let task = applier.linked::<Task>(&id)?;
        let is_waiting = !blockers(applier, &task)?.is_empty();
        if is_waiting != task.is_waiting {
            applier.reindex(&id, |task: &mut Task| task.is_waiting = is_waiting)?;
            pending.extend(ids(&applier.view(), Index::Children(&id))?);
        }
    }
    Ok(())
}

fn ids(view: &View, index: Index) -> Result<Vec<String>, Fault> {
    view.list(index).map(|entry| Ok(entry?.1)).collect()
}

/// Checks the edges that `plan` adds. `old` is the task as it is, unless it is new: nothing leads to a new
/// task, so it cannot close a cycle.
pub(super) fn check_edges(
    decision: &mut Decision,
    old: Option<&Task>,
    plan: &TaskPlan,
    dependencies_field: &str,
) -> Result<(), Problem> {
    let parent = plan.parent.as_ref().filter(|_| old.is_none_or(|old| old.plan.parent != plan.parent));
    let dependencies =
        plan.depends_on.iter().filter(|id| old.is_none_or(|old| !old.plan.depends_on.contains(id)));
    let added: Vec<_> =
        dependencies.map(|id| (dependencies_field, id)).chain(parent.map(|id| ("parent", id))).collect();
    if added.is_empty() {
        return Ok(());
    }
    // Tasks are never removed, so that one exists needs no guard.
    let view = &decision.context.view;
    for (field, id) in &added {
        decision.context.referred::<Task>(field, id)?;
    }
    let mut generations_below = 0;
    if let Some(old) = old {
        let graph = decision.graph()?;
        refuse_cycle(decision.context, &old.id, &added)?;
        if parent.is_some() {
            generations_below = count_generations_below(graph, &old.id)?;
        }
    }
    let (mut generations, mut next) = (generations_below, parent.cloned());
    while let Some(id) = next {
        generations += 1;
        if generations > PARENT_DEPTH_MAX {
            return Err(Problem::invalid(
                "parent",
                format!("would nest tasks more than {PARENT_DEPTH_MAX} deep"),
            ));
        }
        next = view.linked::<Task>(&id)?.plan.parent;
    }
    Ok(())
}

fn refuse_cycle(context: &Context, task: &str, added: &[(&str, &String)]) -> Result<(), Problem> {
    let mut came_from: BTreeMap<String, String> =
        added.iter().map(|(_, id)| ((*id).clone(), task.into())).collect();
    let mut pending: VecDeque<String> = came_from.keys().cloned().collect();
    while let Some(id) = pending.pop_front() {
        if id == task {
            return Err(cycle(context, task, &came_from, added)?);
        }
        if came_from.len() > GRAPH_TASKS_MAX {
            return Err(too_wide(added[0].0));
        }
        let plan = context.view.linked::<Task>(&id)?.plan;
        for next in plan.depends_on.into_iter().chain(plan.parent) {
            came_from.entry(next.clone()).or_insert_with(|| {
                pending.push_back(next);
                id.clone()
            });
        }
    }
    Ok(())
}

fn cycle(
    context: &Context,
    task: &str,
    came_from: &BTreeMap<String, String>,
    added: &[(&str, &String)],
) -> Result<Problem, Fault> {
    const SHOWN_MAX: usize = 12;
    let mut path = vec![task];
    while let Some(earlier) = came_from.get(path[path.len() - 1]).filter(|earlier| *earlier != task) {
        path.push(earlier);
    }
    let field = added
        .iter()
        .find(|(_, id)| Some(&id.as_str()) == path.last())
        .map_or("depends_on", |(field, _)| field);
    path.push(task);
    path.reverse();
    for id in &mut path {
        if !context.sees_task(id)? {
            *id = "...";
        }
    }
    if path.len() > SHOWN_MAX {
        path.splice(SHOWN_MAX - 2..path.len() - 1, ["..."]);
    }
    let detail = format!("`{field}` would close a cycle: {}", path.join(" -> "));
    Ok(Problem::new(Code::DependencyCycle, detail, "remove one of those links first").about(field))
}

fn count_generations_below(graph: &View, task: &str) -> Result<usize, Problem> {
    let (mut pending, mut deepest, mut visited) = (vec![(task.to_owned(), 0)], 0, 0);
    while let Some((id, depth)) = pending.pop() {
        deepest = deepest.max(depth);
        for child in graph.list(Index::Children(&id)) {
            pending.push((child?.1, depth + 1));
            visited += 1;
            if visited > GRAPH_TASKS_MAX {
                return Err(too_wide("parent"));
            }
        }
    }
    Ok(deepest)
}

fn too_wide(field: &str) -> Problem {
    Problem::invalid(field, format!("cannot be checked: it leads to more than {GRAPH_TASKS_MAX} tasks"))
        .hinting("set the link when the task is created, which needs no such check")
}
