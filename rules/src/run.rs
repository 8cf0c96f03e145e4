//! Runs and their handoffs. A run exists from its first write, and its state follows from its last.

use daybook_api::limits::{PAGE_ITEMS_MAX, REASON_BYTES_MAX, TEXT_BYTES_MAX};
use daybook_api::{self as api, GetRun, HandOff, ListHandoffs, ListRuns, Page, Problem, RunState};
use daybook_events::{HandoffLogged, Outcome, Tag, Words};
use serde::{Deserialize, Serialize};

use crate::apply::Applier;
use crate::context::WordsReader;
use crate::convert::Known;
use crate::layout::{Index, position_parts};
use crate::{
    Command, Context, Decision, Fault, Indexer, Kind, Lookup, Paging, Query, Record, Request, Stamp, Task,
    ToApi, View, WordsRef, check,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub name: String,
    pub started: Stamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Handoff {
    pub id: String,
    pub run: String,
    pub outcome: Outcome,
    pub subject: Option<Tag>,
    pub created: Stamp,
    pub words: WordsRef,
}

impl Record for Run {
    const KIND: Kind = Kind::Run;
    const NOUN: &'static str = "run";

    fn id(&self) -> &str {
        &self.name
    }

    fn index(&self, indexer: &mut Indexer) {
        indexer.enter(&self.started.position(), [Index::All(Kind::Run)]);
    }

    fn is_visible(&self, context: &Context) -> Result<bool, Fault> {
        let (author, caller) = (&self.started.author, context.caller);
        Ok(context.bound().is_none() || (&author.name, author.kind) == (&caller.name, caller.kind))
    }
}

impl Record for Handoff {
    const KIND: Kind = Kind::Handoff;
    const NOUN: &'static str = "handoff";

    fn id(&self) -> &str {
        &self.id
    }

    fn index(&self, indexer: &mut Indexer) {
        let position = &self.created.position();
        indexer.enter(position, [Index::All(Kind::Handoff), Index::RunHandoffs(&self.run)]);
        indexer.enter(position, self.subject.map(|subject| Index::Subject(Kind::Handoff, subject)));
    }

    fn main_words(&self) -> Option<WordsRef> {
        Some(self.words)
    }

    fn is_visible(&self, context: &Context) -> Result<bool, Fault> {
        Ok(context.sees_subject(self.subject))
    }
}

impl Run {
    /// The tasks that a run holds, lapsed or not.
    pub fn claims(context: &Context, run: &str) -> Result<Vec<Task>, Fault> {
        let view = &context.view;
        // The index of claims is of the present. The past is found among the run's own last commits.
        let index = if view.is_past { Index::RunCommits(run) } else { Index::RunClaims(run) };
        let mut tasks: Vec<Task> = Vec::new();
        for entry in view.list_newest(index).take(PAGE_ITEMS_MAX as usize) {
            let (position, mut id) = entry?;
            if view.is_past {
                let event = view
                    .admitted(position_parts(&position).0)?
                    .map(|commit| commit.first_event())
                    .transpose()?;
                let Some(daybook_events::Event::TaskClaimed(claimed)) = event else { continue };
                id = claimed.task;
            }
            let is_held = |task: &Task| {
                task.claim.as_ref().is_some_and(|claim| claim.holder.run.as_deref() == Some(run))
            };
            if tasks.iter().all(|task| task.id != id) {
                tasks.extend(context.visible(&id)?.filter(is_held));
            }
        }
        tasks.sort_by_key(|task| task.created.seq);
        Ok(tasks)
    }

    pub fn show(&self, context: &Context) -> Result<api::Run, Fault> {
        let view = &context.view;
        let last = view.list_newest(Index::RunCommits(&self.name)).next().transpose()?;
        let last =
            last.map(|(position, _)| view.admitted(position_parts(&position).0)).transpose()?.flatten();
        let last = last.map_or_else(|| self.started.clone(), |commit| commit.stamp);
        let handoff = view.list_newest(Index::RunHandoffs(&self.name)).next().transpose()?;
        let handoff = handoff.map(|(_, id)| view.linked::<Handoff>(&id)).transpose()?;
        let outcome =
            handoff.as_ref().filter(|handoff| handoff.created.seq == last.seq).map(|handoff| handoff.outcome);

        let claims = Self::claims(context, &self.name)?;
        let leases = || claims.iter().filter_map(|task| task.claim.as_ref().map(|claim| claim.expires_at));
        // A live lease says that it is at work, however quietly. A lapse since its last write says that it is not.
        let is_silent = leases().all(|end| end <= context.now)
            && (leases().any(|end| end > last.time)
                || last.time.plus_seconds(context.policy()?.settings.run_silence_seconds) <= context.now);
        let handoff = handoff.filter(|handoff| context.sees_subject(handoff.subject));
        Ok(api::Run::builder()
            .id(&self.name)
            .seq(last.seq)
            .author(self.started.author.to_api())
            .state(match outcome {
                Some(_) => RunState::Ended,
                None if is_silent => RunState::Silent,
                None => RunState::Active,
            })
            .maybe_outcome(outcome.filter(|_| handoff.is_some()).to_api())
            .maybe_handoff(handoff.map(|handoff| handoff.show(view)).transpose()?)
            .claims(claims.iter().map(|task| task.id.clone()).collect())
            .started_at(self.started.time.to_api())
            .last_write_at(last.time.to_api())
            .build())
    }
}

impl Handoff {
    pub fn show(&self, view: &View) -> Result<api::Handoff, Fault> {
        let mut reader = WordsReader::new(view);
        let words = reader.all(self.words)?;
        Ok(api::Handoff::builder()
            .id(&self.id)
            .version(1)
            .seq(self.created.seq)
            .author(self.created.author.to_api())
            .run(&self.run)
            .outcome(self.outcome.to_api())
            .summary(words.text.unwrap_or_default())
            .maybe_next(words.next)
            .refs(words.refs.unwrap_or_default())
            .maybe_subject(words.subject)
            .recorded_at(self.created.time.to_api())
            .maybe_missing_words(reader.missing)
            .build())
    }
}

impl Command for HandOff {
    fn decide(&self, decision: &mut Decision) -> Result<(), Problem> {
        if decision.request.author.run.as_ref() != Some(&self.run) {
            return Err(Problem::invalid("run", "must be the run that writes"));
        }
        check::text("summary", &self.summary, TEXT_BYTES_MAX)?;
        check::optional(&self.next, |next| check::text("next", next, REASON_BYTES_MAX))?;
        check::refs(&self.refs)?;
        let outcome = self.outcome.known("outcome")?.unwrap_or(Outcome::Succeeded);
        let (subject, subject_tag) = decision.context.subject(&self.subject)?;
        let words = Words {
            text: Some(self.summary.clone()),
            next: self.next.clone(),
            refs: self.refs.clone(),
            subject,
            ..Words::default()
        };
        decision.emit(
            HandoffLogged { handoff: decision.new_id(Kind::Handoff, "h"), outcome, subject: subject_tag },
            words,
        );
        Ok(())
    }
}

/// A token that is bound to a subject must not end or resume a run that it cannot see.
pub(crate) fn check_may_write(context: &Context, request: &Request) -> Result<(), Problem> {
    let Some(name) = request.author.run.as_ref().filter(|_| context.caller.is_bound) else { return Ok(()) };
    match context.view.find::<Run>(name)? {
        Some(run) if !run.is_visible(context)? => {
            Err(check::forbidden("another principal started this run", "choose another `run`").about("run"))
        }
        _ => Ok(()),
    }
}

/// Notes a commit in its run. The run's record never changes, so writes in one run do not contend.
pub(crate) fn wrote(applier: &mut Applier) -> Result<(), Fault> {
    let stamp = applier.stamp;
    let Some(name) = &stamp.author.run else { return Ok(()) };
    applier.enter(Index::RunCommits(name), &stamp.position(), "");
    match applier.find::<Run>(name)? {
        Some(_) => Ok(()),
        None => applier.create(&Run { name: name.clone(), started: stamp.clone() }),
    }
}

pub(crate) fn handed_off(applier: &mut Applier, event: HandoffLogged) -> Result<(), Fault> {
    let HandoffLogged { handoff: id, outcome, subject } = event;
    let run = applier.stamp.author.run.clone().unwrap_or_default();
    applier.create(&Handoff {
        id,
        run,
        outcome,
        subject,
        created: applier.stamp.clone(),
        words: applier.words,
    })
}

impl Query for GetRun {
    fn answer(&self, context: &Context, _: &Paging) -> Result<api::Run, Problem> {
        Ok(context.named::<Run>(&self.run)?.show(context)?)
    }
}

impl Query for ListRuns {
    fn answer(&self, context: &Context, paging: &Paging) -> Result<Page<api::Run>, Problem> {
        paging.list(context, Index::All(Kind::Run), self.order, |run: Run| {
            Ok(Some(run.show(context)?).filter(|run| self.state.is_none_or(|state| state == run.state)))
        })
    }
}

impl Query for ListHandoffs {
    fn answer(&self, context: &Context, paging: &Paging) -> Result<Page<api::Handoff>, Problem> {
        let subject = context.subject_filter(&self.subject);
        let index = self
            .run
            .as_deref()
            .map(Index::RunHandoffs)
            .or(subject.map(|subject| Index::Subject(Kind::Handoff, subject)));
        paging.list(context, index.unwrap_or(Index::All(Kind::Handoff)), self.order, |handoff: Handoff| {
            (subject.is_none() || subject == handoff.subject).then(|| handoff.show(&context.view)).transpose()
        })
    }
}
