//! Bringing a batch's tasks, with their links and comments, into the ledger.

use std::collections::{HashMap, HashSet};

use daybook_client::limits::PAGE_ITEMS_MAX;
use daybook_client::{At, Client, Code, Error, Event, GetTask, ListComments, ListEvents, ListTasks, Task};
use daybook_import::{Base, CommentDraft, Merge, Notice, Obstacle, TaskDraft, Unlinked, creation_order};
use futures_util::{TryStreamExt, future};
use tokio::sync::{OnceCell, SetOnce};

use super::ledger::{Ledger, outcome};
use super::report::UnlinkedFrom;

struct Tasks<'a> {
    ledger: &'a Ledger<'a>,
    /// Those that the ledger listed before this import.
    ids: HashSet<String>,
    /// For each task that is to be created: whether it exists, once that is known.
    outcomes: HashMap<String, SetOnce<bool>>,
    /// Lists leave these out, so only their events tell that they are not missing.
    erased_comments: OnceCell<Vec<Event>>,
}

pub async fn import(ledger: &Ledger<'_>, drafts: Vec<TaskDraft>) -> Result<(), Error> {
    let (mut ids, mut waiting) = (HashSet::new(), Vec::new());
    if let Some(client) = ledger.client() {
        let mut tasks = client.list_tasks(ListTasks::default()).limit(PAGE_ITEMS_MAX).stream();
        while let Some(task) = tasks.try_next().await? {
            waiting.extend(Unlinked::waiting(&task).into_iter().map(|link| (task.id.clone(), link)));
            ids.insert(task.id);
        }
    }
    let (present, new): (Vec<_>, Vec<_>) = drafts.into_iter().partition(|draft| ids.contains(&draft.id));
    let new = creation_order(new);
    let outcomes = new.iter().map(|draft| (draft.id.clone(), SetOnce::new())).collect();
    let tasks = Tasks { ledger, ids, outcomes, erased_comments: OnceCell::new() };
    // Claims take equally urgent tasks in order of creation, so each waits for the one before. Their comments overlap.
    let earlier = [None].into_iter().chain(new.iter().map(Some));
    ledger.concurrently(new.iter().zip(earlier).map(|(draft, earlier)| tasks.create(draft, earlier))).await?;
    let added = ledger.concurrently(present.iter().map(|draft| tasks.revisit(draft))).await?;
    for (draft, links) in present.iter().zip(added) {
        for link in links {
            match tasks.exists(&link.target) {
                true => waiting.push((draft.id.clone(), link)),
                false => tasks.leave_unlinked(&draft.id, link),
            }
        }
    }
    for (id, link) in waiting.iter().filter(|(_, link)| tasks.exists(&link.target)) {
        tasks.relink(id, link).await?;
    }
    Ok(())
}

impl Tasks<'_> {
    fn exists(&self, id: &str) -> bool {
        self.ids.contains(id) || self.outcomes.get(id).and_then(SetOnce::get) == Some(&true)
    }

    async fn create(&self, draft: &TaskDraft, earlier: Option<&TaskDraft>) -> Result<(), Error> {
        let ledger = self.ledger;
        if let Some(outcome) = earlier.and_then(|earlier| self.outcomes.get(&earlier.id)) {
            outcome.wait().await;
        }
        let (request, unlinked) = draft.request(|id| self.exists(id));
        let refusal = ledger.write(request, draft.created_at).await?.err();
        let is_taken = refusal.as_ref().is_some_and(|refusal| refusal.code() == Code::AlreadyExists);
        let held = match ledger.client().filter(|_| is_taken || ledger.dry_run) {
            Some(client) => outcome(client.get_task(get(&draft.id)).await)?.ok(),
            None => None,
        };
        self.outcomes.get(&draft.id).map(|outcome| outcome.set(refusal.is_none() || held.is_some()));

        match (held, refusal) {
            // It was erased, or another import got there first, and then its comments are that one's to add.
            (Some(task), _) => {
                ledger.report().tasks.present += 1;
                if task.missing_words.is_some() {
                    ledger.warn(Notice::new(
                        draft.line,
                        format!("{} was erased, and is not imported again", task.id),
                    ));
                }
            }
            (None, Some(refusal)) => ledger.reject(Notice::new(draft.line, &draft.id), &refusal),
            (None, None) => {
                ledger.report().tasks.added += 1;
                unlinked.into_iter().for_each(|link| self.leave_unlinked(&draft.id, link));
                self.comment(draft, draft.comments.iter().collect()).await?;
            }
        }
        Ok(())
    }

    /// Gives the links that the file has gained.
    async fn revisit(&self, draft: &TaskDraft) -> Result<Vec<Unlinked>, Error> {
        let (ledger, id) = (self.ledger, &draft.id);
        let Some(client) = ledger.client() else { return Ok(Vec::new()) };
        let task = client.get_task(get(id)).await?;
        if !draft.is_origin_of(&task) {
            let detail = format!("the ledger has a different task with the id {id}");
            ledger.report().bad_lines.push(Notice::new(draft.line, detail));
            return Ok(Vec::new());
        }
        let merge = draft.merge(&base(client, &task).await?, &task).unwrap_or_else(|| {
            ledger.warn(Notice::new(draft.line, format!("{id} was imported from a newer file, and stays")));
            Merge::default()
        });
        let links = self.update(draft, merge).await?;
        if !draft.comments.is_empty() {
            let present =
                client.list_comments(ListComments::builder().id(id).build()).stream().into_vec().await?;
            let missing = self.less_erased(client, id, draft.missing_comments(&present)).await?;
            ledger.report().comments.present += draft.comments.len() - missing.len();
            self.comment(draft, missing).await?;
        }
        Ok(links)
    }

    async fn update(&self, draft: &TaskDraft, merge: Merge) -> Result<Vec<Unlinked>, Error> {
        let (ledger, id) = (self.ledger, &draft.id);
        let mut refusal = None;
        if let Some(completion) = merge.completion {
            refusal = ledger.write(completion, draft.closed_at().or(draft.updated_at())).await?.err();
        }
        if let (Some(update), None) = (merge.update, &refusal) {
            refusal = ledger.write(update, draft.updated_at()).await?.err();
        }
        if let Some(refusal) = refusal {
            ledger.reject(Notice::new(draft.line, format!("the change to {id}")), &refusal);
            return Ok(Vec::new());
        }
        for part in merge.conflicts {
            let detail =
                format!("`{part}` of {id} has changed in the file and in the ledger, whose value stays");
            ledger.warn(Notice::new(draft.line, detail));
        }
        let counts = &mut ledger.report().tasks;
        *(if merge.takes { &mut counts.updated } else { &mut counts.present }) += 1;
        Ok(merge.new_links)
    }

    /// An erased comment is known by what is left of it: its author and its time.
    async fn less_erased<'d>(
        &self,
        client: &Client,
        id: &str,
        mut missing: Vec<&'d CommentDraft>,
    ) -> Result<Vec<&'d CommentDraft>, Error> {
        if missing.is_empty() {
            return Ok(missing);
        }
        let erased = self.erased_comments.get_or_try_init(|| {
            let events =
                client.list_events(ListEvents::builder().r#type(vec!["comment_added".to_owned()]).build());
            let events = events.limit(PAGE_ITEMS_MAX).stream();
            events.try_filter(|event| future::ready(event.missing_words.is_some())).try_collect()
        });
        for event in erased.await?.iter().filter(|event| event.fields["task"] == id) {
            let origin = &event.fields["origin"];
            let is_it = |draft: &&CommentDraft| {
                let author = draft.request.origin.as_ref().and_then(|origin| origin.author.as_deref());
                origin.is_object()
                    && origin["author"].as_str() == author
                    && draft.created_at.is_none_or(|time| time == event.occurred_at)
            };
            missing.iter().position(is_it).map(|place| missing.remove(place));
        }
        Ok(missing)
    }

    /// Stops at a refusal, so that the comments are still in order once the line is mended.
    async fn comment(&self, draft: &TaskDraft, comments: Vec<&CommentDraft>) -> Result<(), Error> {
        for comment in comments {
            if let Err(refusal) = self.ledger.write(comment.request.clone(), comment.created_at).await? {
                let what = format!("a comment on {} (and so its later ones)", draft.id);
                self.ledger.reject(Notice::new(draft.line, what), &refusal);
                break;
            }
            self.ledger.report().comments.added += 1;
        }
        Ok(())
    }

    async fn relink(&self, id: &str, link: &Unlinked) -> Result<(), Error> {
        let ledger = self.ledger;
        let Some(client) = ledger.client() else { return Ok(()) };
        let task = client.get_task(get(id)).await?;
        // The file may have just dropped it.
        if !ledger.dry_run && !Unlinked::waiting(&task).contains(link) {
            return Ok(());
        }
        let mut obstacle = link.obstacle_on(&task);
        let mut refusal = ledger.write(link.settle(&task, obstacle), None).await?.err();
        if refusal.as_ref().is_some_and(|refusal| refusal.code() == Code::DependencyCycle) {
            obstacle = Some(Obstacle::Cycle);
            refusal = ledger.write(link.settle(&task, obstacle), None).await?.err();
        }
        match (refusal, obstacle) {
            // It stays on the task's list, for the next import to try.
            (Some(refusal), _) => {
                let detail =
                    format!("{id} could not be linked to {}: {}", link.target, refusal.problem().detail);
                ledger.report().link_refusals.push(detail);
            }
            (None, Some(cause)) => self.leave_unlinked(id, Unlinked { cause, ..link.clone() }),
            (None, None) => ledger.report().relinked += 1,
        }
        Ok(())
    }

    fn leave_unlinked(&self, id: &str, link: Unlinked) {
        self.ledger.report().unlinked.push(UnlinkedFrom { task: id.to_owned(), link });
    }
}

fn get(id: &str) -> GetTask {
    GetTask::builder().id(id).build()
}

/// What the file said of a task when it was last imported.
async fn base(client: &Client, task: &Task) -> Result<Base, Error> {
    if let Some(base) = Base::kept_in(task) {
        return Ok(base);
    }
    if task.version == 1 {
        return Ok(Base::created_as(task));
    }
    let first = client
        .list_events(ListEvents::builder().record(&task.id).build())
        .limit(1)
        .stream()
        .try_next()
        .await?;
    let at = At::Seq(first.map_or(task.seq, |event| event.seq));
    Ok(Base::created_as(&client.get_task(get(&task.id)).at(at).await?))
}
