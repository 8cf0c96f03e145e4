//! Deciding a command: reads that record their own guards, and the events that result.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use daybook_api::limits::KEY_BYTES_MAX;
use daybook_api::{Code, Problem, WriteOptions};
use daybook_events::{
    Author, Avro, Commit, CommitId, Event, Guard, Ledger, LoggedEvent, Micros, SYSTEM_SPACE, StreamId, Tag,
    Words, WordsKey,
};
use serde::Serialize;

use crate::apply::records_written;
use crate::convert::ToLog;
use crate::policy::POLICY_ID;
use crate::{
    Context, Document, Fault, Kind, Located, Lookup, Record, Reply, Token, View, WordsRef, check, reply, task,
};
use crate::{credentials, effect, feature, policy, run};

/// Something that asks for a change.
pub trait Command: Send + Sync {
    /// Emits events, of which the first gives the reply; or answers with no write; or refuses.
    fn decide(&self, decision: &mut Decision) -> Result<(), Problem>;

    /// Whether deciding may read so much that it should not hold up an async worker.
    fn is_slow(&self) -> bool {
        false
    }

    /// Whether it goes ahead over a quota: stopping cleanly and mending the ledger must stay possible.
    fn is_exempt_from_quota(&self) -> bool {
        false
    }
}

/// Keeps commands that all want "the next one" from choosing the same. Only speed depends on it.
pub trait Rivals {
    /// False if another command on this node is about to take this task.
    fn reserve(&self, task: &str) -> bool;

    /// How many equally good candidates to pass over, to avoid other nodes.
    fn spread(&self) -> usize;
}

pub struct NoRivals;

impl Rivals for NoRivals {
    fn reserve(&self, _: &str) -> bool {
        true
    }

    fn spread(&self) -> usize {
        0
    }
}

/// What stays the same however often a command is decided.
pub struct Request {
    pub author: Author,
    pub occurred_at: Option<Micros>,
    /// The hash of the idempotency key, and of what was asked under it.
    pub keyed: Option<(Tag, Tag)>,
    pub(crate) allows_credentials: bool,
    token_id: String,
}

impl Request {
    pub fn new(caller: &Token, options: WriteOptions) -> Result<Self, Problem> {
        check::optional(&options.run, |run| check::name("run", run))?;
        let author = Author { name: caller.name.clone(), kind: caller.kind, run: options.run };
        Ok(Self {
            author,
            occurred_at: options.occurred_at.to_log(),
            keyed: None,
            allows_credentials: options.allow_credentials == Some(true),
            token_id: caller.id.clone(),
        })
    }

    pub fn keyed(
        mut self,
        ledger: &Ledger,
        space: &str,
        key: &str,
        operation: &str,
        fields: &impl Serialize,
    ) -> Result<Self, Problem> {
        check::text("Idempotency-Key", key, KEY_BYTES_MAX)?;
        let run = self.author.run.as_deref().unwrap_or_default();
        // Admins share the system space but not each other's tokens, so there a key is one token's own.
        let scope =
            if space == SYSTEM_SPACE { format!("{space}/{}", self.token_id) } else { space.to_owned() };
        let key = ledger.keyring.tag(&[b"key", scope.as_bytes(), run.as_bytes(), key.as_bytes()]);
        let mut asked = serde_json::json!([operation, fields, self.occurred_at]);
        asked.sort_all_objects();
        self.keyed = Some((key, ledger.keyring.tag(&[b"request", asked.to_string().as_bytes()])));
        Ok(self)
    }
}

/// A command's end.
#[derive(Debug)]
pub struct Settled {
    pub reply: Reply,
    pub replayed: bool,
}

/// If the request's key has been used: the first reply again, or why not.
pub fn settle_key(context: &Context, request: &Request) -> Result<Option<Settled>, Problem> {
    let Some((key, asked)) = request.keyed else { return Ok(None) };
    let Some(admitted) = context.view.keyed(key)? else { return Ok(None) };
    let event = admitted.first_event()?;
    let first = match &event {
        Event::EffectStarted(started) => effect::replayed(context, &started.effect)?,
        _ => reply(context, &admitted)?,
    };
    // Two tokens may have one name and see different records.
    let is_visible = context.view.space == SYSTEM_SPACE || Located::sees_event(context, &event)?;
    let is_same_principal = admitted.stamp.author.is_same_principal(&request.author);
    let words = context.view.words(WordsRef { seq: admitted.stamp.seq, event: 0 })?;
    let is_retry = match words {
        // Whoever may save what it may not read hears only its own words again.
        Ok(words) => words.request == Some(asked) && (is_visible || is_own_subjects(context, &event)?),
        // Once the words are gone, so is the means to tell a retry from another request.
        Err(_) => is_visible,
    };
    if is_same_principal && is_retry {
        if let Event::TaskClaimed(claimed) = &event {
            task::claim::check_still_held(context, &claimed.task, admitted.stamp.seq)?;
        }
        return Ok(Some(Settled { reply: first, replayed: true }));
    }
    let other = if is_same_principal { "another request" } else { "another principal" };
    let detail = format!("this idempotency key was first used by {other}");
    let mut problem = Problem::new(Code::KeyReused, detail, "use a new key for a new request");
    problem.first = is_visible.then(|| first.into_public_json());
    Err(problem)
}

/// Whether an event saves a version that only its sensitivity can hide from the caller.
fn is_own_subjects(context: &Context, event: &Event) -> Result<bool, Fault> {
    let Event::DocumentWritten(written) = event else { return Ok(false) };
    context.view.linked::<Document>(&written.document)?.has_visible_subject(context)
}

pub enum Decided {
    Commit(Box<Draft>),
    /// There is nothing to write, and the key stays unused.
    Answer(Reply),
}

/// A commit whose words are not yet sealed.
pub struct Draft {
    /// Whole but for its events.
    pub envelope: Commit,
    events: Vec<(Event, Words)>,
}

impl Draft {
    pub fn keys_needed(&self) -> usize {
        self.events.iter().filter(|(_, words)| !words.is_empty()).count()
    }

    /// Takes [`keys_needed`](Self::keys_needed) keys.
    pub fn seal(self, keys: Vec<WordsKey>) -> Commit {
        let (mut commit, mut keys) = (self.envelope, keys.into_iter());
        for (event, words) in self.events {
            let body = event.encode();
            let words = match words.is_empty() {
                true => None,
                false => {
                    Some(keys.next().expect("a key for each event with words").seal(&body, words.encode()))
                }
            };
            commit.events.push(LoggedEvent { body, words });
        }
        commit
    }
}

/// Decides `command` as the commit `id`, on a log with that many `partitions`.
pub fn decide(
    command: &dyn Command,
    context: &Context,
    request: &Request,
    id: CommitId,
    partitions: u32,
    rivals: &dyn Rivals,
) -> Result<Decided, Problem> {
    let (guards, writes, events) = Default::default();
    let mut decision =
        Decision { context, request, id, partitions, rivals, guards, writes, events, answer: None };
    decision.guard(decision.stream(Kind::Policy, POLICY_ID))?;
    run::check_may_write(context, request)?;
    command.decide(&mut decision)?;
    let Decision { guards, writes, mut events, answer, .. } = decision;
    if let Some(answer) = answer {
        return Ok(Decided::Answer(answer));
    }
    events.iter().try_for_each(|(event, _)| feature::check_allowed(context, event))?;
    if !command.is_exempt_from_quota() {
        policy::check_stored_bytes(context)?;
    }
    if !request.allows_credentials {
        events.iter().try_for_each(|(event, words)| credentials::check(event, words))?;
    }
    if let Some((_, words)) = events.first_mut() {
        words.request = request.keyed.map(|(_, asked)| asked);
    }
    let envelope = Commit {
        format: daybook_events::FORMAT,
        id,
        space: context.view.space.to_owned(),
        author: request.author.clone(),
        time: context.now,
        occurred_at: request.occurred_at,
        key: request.keyed.map(|(key, _)| key),
        guards: guards.into_inner().into_iter().map(|(stream, last)| Guard { stream, last }).collect(),
        writes: writes.into_iter().collect(),
        events: Vec::new(),
    };
    Ok(Decided::Commit(Box::new(Draft { envelope, events })))
}

/// Every record read through a decision becomes a guard, and every record that its events change a write.
pub struct Decision<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) request: &'a Request,
    pub(crate) partitions: u32,
    pub(crate) rivals: &'a dyn Rivals,
    id: CommitId,
    guards: RefCell<BTreeMap<StreamId, Option<CommitId>>>,
    writes: BTreeSet<StreamId>,
    events: Vec<(Event, Words)>,
    answer: Option<Reply>,
}

impl<'a> Decision<'a> {
    pub(crate) fn emit(&mut self, event: impl Into<Event>, words: Words) {
        let event = event.into();
        for (kind, id) in records_written(&event) {
            self.writes.insert(self.stream(kind, id));
        }
        self.events.push((event, words));
    }

    /// A record that the request names and is going to change.
    pub(crate) fn named<R: Record>(&self, id: &str) -> Result<R, Problem> {
        self.guard(self.stream(R::KIND, id))?;
        self.context.unerased(self.context.named(id)?)
    }

    pub(crate) fn check_human(&self, act: &str) -> Result<(), Problem> {
        match self.request.author.kind {
            daybook_events::PrincipalKind::Human => Ok(()),
            _ => Err(check::forbidden(
                format!("only a human may {act}"),
                "ask a human whose token has the role",
            )),
        }
    }

    /// For what is not among an event's texts, which are all checked anyway.
    pub(crate) fn check_no_credential(&self, field: &str, bytes: &[u8]) -> Result<(), Problem> {
        if self.request.allows_credentials { Ok(()) } else { credentials::check_bytes(field, bytes) }
    }

    pub(crate) fn answer(&mut self, reply: Reply) {
        self.answer = Some(reply);
    }

    /// An id for a new record. Should it be taken, its guard voids the commit and the next try has another.
    pub(crate) fn new_id(&self, kind: Kind, prefix: &str) -> String {
        let id = short_id(prefix, self.context.ledger.keyring.tag(&[b"id", &self.id.0, &[kind as u8]]), 10);
        self.guards.borrow_mut().insert(self.stream(kind, &id), None);
        id
    }

    /// Guards and writes the dependency graph as one stream, in place of each task that a walk visits.
    /// The view that it returns is for reading edges only.
    pub(crate) fn graph(&mut self) -> Result<&'a View<'a>, Fault> {
        let stream = self.stream_named(0, "graph");
        self.guard(stream)?;
        self.writes.insert(stream);
        Ok(&self.context.view)
    }

    pub(crate) fn stream(&self, kind: Kind, id: &str) -> StreamId {
        self.stream_named(kind as u8, id)
    }

    fn stream_named(&self, kind: u8, name: &str) -> StreamId {
        let Context { ledger, view, .. } = self.context;
        StreamId(ledger.keyring.tag(&[b"stream", view.space.as_bytes(), &[kind], name.as_bytes()]).0)
    }

    pub(crate) fn guard(&self, stream: StreamId) -> Result<(), Fault> {
        if let std::collections::btree_map::Entry::Vacant(guard) = self.guards.borrow_mut().entry(stream) {
            guard.insert(self.context.view.last_write(stream)?);
        }
        Ok(())
    }
}

impl Lookup for Decision<'_> {
    fn find<R: Record>(&self, id: &str) -> Result<Option<R>, Fault> {
        // A version is reached through its document, whose guard covers it.
        if R::KIND != Kind::Version {
            self.guard(self.stream(R::KIND, id))?;
        }
        self.context.view.find(id)
    }
}

pub(crate) fn short_id(prefix: &str, hash: Tag, letters: usize) -> String {
    format!("{prefix}-{}", &data_encoding::BASE32_DNSCURVE.encode(&hash.0)[..letters])
}
