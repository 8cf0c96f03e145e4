//! The candidates of each section, best first. Every list is read from its near end and for a bounded
//! number of entries, so the cost follows the budget and not the history.

use daybook_api::{ListTasks, Order, Problem, Recall, RecordType, Section, Verdict};
use daybook_events::{DocumentClass, FindingKind, ProgressKind, Tag};
use daybook_rules::layout::{Index, position_parts};
use daybook_rules::{
    Checkpoint, Context, Document, Effect, Fault, Kind, Located, Lookup, Paging, Progress, Query, Run, Task,
    ToApi,
};
use foldhash::HashSet;

use super::budget::{TOKEN_BYTES_MAX, is_full, least_tokens};
use super::render;
use crate::library::entry::{Entry, lines};
use crate::library::retrieve::{Retriever, Wanted, current};
use crate::library::shelf::Shelf;
use crate::{DEPTH_MAX, Filter, Score};

/// The entries of one list that a section may look at.
const SCANS_MAX: usize = 2000;
/// No item is much smaller, so this tells how many could fit.
const ITEM_TOKENS_MIN: usize = 40;
/// What a section looks at, however small the budget.
const SECTION_ITEMS_MIN: usize = 10;
const READY_TASKS_MAX: usize = 10;
const RECENT_ENTRIES_MAX: usize = 20;
const HISTORY_ENTRIES_MAX: usize = 20;
const RULE_KINDS: [FindingKind; 2] = [FindingKind::Correction, FindingKind::Constraint];

pub struct Candidate {
    /// Without its text.
    pub entry: Entry,
    pub head: String,
    pub text: String,
    /// Whether `text` has already lost an end that no budget of this size could hold.
    pub is_clipped: bool,
    pub score: Option<Score>,
}

pub struct Gathered {
    pub section: Section,
    pub candidates: Vec<Candidate>,
    /// What was considered and has no place, whatever the budget.
    pub dropped: Vec<(Candidate, Verdict)>,
    /// Whether the section stopped looking before the end.
    pub has_more: bool,
    /// The sum of its candidates' [`least_tokens`].
    pub least_tokens: usize,
    bytes: usize,
}

pub struct Gatherer<'a> {
    request: &'a Recall,
    shelves: &'a [Shelf<'a>],
    budget_tokens: usize,
    sections: Vec<Gathered>,
    /// The space, id and citation of every candidate.
    seen: HashSet<(String, String, Option<String>)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(request: &'a Recall, shelves: &'a [Shelf<'a>], budget_tokens: usize) -> Self {
        Self { request, shelves, budget_tokens, sections: Vec::new(), seen: HashSet::default() }
    }

    pub fn gather(mut self, retriever: Option<&mut Retriever>) -> Result<Vec<Gathered>, Problem> {
        let room = (self.budget_tokens / ITEM_TOKENS_MIN).clamp(SECTION_ITEMS_MIN, DEPTH_MAX - 1);
        self.section(Section::Context, room, Self::context)?;
        self.section(Section::Handoff, room, Self::handoff)?;
        self.section(Section::Claims, room, Self::claims)?;
        self.section(Section::Open, room, Self::open)?;
        self.section(Section::Ready, READY_TASKS_MAX, Self::ready)?;
        self.section(Section::Recent, RECENT_ENTRIES_MAX, Self::recent)?;
        match retriever {
            Some(retriever) => self.relevant(retriever, room)?,
            None => {
                self.section(Section::Rules, room, |this, shelf, limit| this.findings(shelf, limit, true))?;
                self.section(Section::Knowledge, room, |this, shelf, limit| {
                    this.findings(shelf, limit, false)
                })?;
            }
        }
        Ok(self.sections)
    }

    /// Fills a section from every shelf in turn, so that no space crowds out another.
    fn section(
        &mut self,
        section: Section,
        limit: usize,
        list: impl Fn(&Self, &Shelf, usize) -> Result<Found, Problem>,
    ) -> Result<(), Problem> {
        let is_inherited = matches!(section, Section::Context | Section::Rules | Section::Knowledge);
        let shelves = self.shelves.iter().filter(|shelf| is_inherited || !shelf.context.is_inherited);
        let limit = limit.div_ceil(shelves.clone().count().max(1));
        let (mut gathered, mut all) = (Gathered::new(section), Vec::new());
        for shelf in shelves {
            let found = list(self, shelf, limit)?;
            gathered.has_more |= found.has_more;
            all.extend(found.candidates.into_iter().enumerate());
        }
        all.sort_by_key(|(place, _)| *place);
        all.into_iter().for_each(|(_, candidate)| self.add(&mut gathered, candidate));
        self.sections.push(gathered);
        Ok(())
    }

    fn add(&mut self, gathered: &mut Gathered, candidate: Candidate) {
        let Entry { space, id, citation, .. } = &candidate.entry;
        if gathered.bytes > self.budget_tokens * TOKEN_BYTES_MAX * 4 + (1 << 20) {
            gathered.has_more = true;
        } else if self.seen.insert((space.clone(), id.clone(), citation.clone())) {
            gathered.bytes += candidate.text.len();
            gathered.least_tokens += least_tokens(&candidate);
            gathered.candidates.push(candidate);
        } else {
            gathered.dropped.push((Candidate { text: String::new(), ..candidate }, Verdict::Duplicate));
        }
    }

    fn candidate(&self, mut entry: Entry, notes: &[String]) -> Candidate {
        let reason = entry.reason.take().map(|reason| format!("Reason: {reason}"));
        let mut text = lines([Some(std::mem::take(&mut entry.text)), reason]);
        let end = text.floor_char_boundary(self.budget_tokens * TOKEN_BYTES_MAX);
        let is_clipped = end < text.len();
        text.truncate(end);
        text.shrink_to_fit();
        let head = render::head(&entry, self.shelves[0].context.view.space, notes);
        Candidate { entry, head, text, is_clipped, score: None }
    }

    fn subject(&self, context: &Context) -> Option<Tag> {
        self.request
            .subject
            .as_deref()
            .map(|subject| context.subject_tag(subject))
            .or_else(|| context.bound())
    }

    /// The newest records of a list that `keep` accepts. Those about the subject have a list of their own,
    /// which is read too, so that other subjects cannot push them out of reach.
    fn newest(
        &self,
        shelf: &Shelf,
        (kind, list): (Kind, Index),
        limit: usize,
        keep: impl Fn(&Located) -> Result<bool, Fault>,
    ) -> Result<Found, Problem> {
        let (view, subject) = (&shelf.context.view, self.subject(&shelf.context));
        let (mut found, mut has_more) = (Vec::new(), false);
        for list in subject.map(|subject| Index::Subject(kind, subject)).into_iter().chain([list]) {
            let (mut entries, mut count) = (view.list_newest(list), 0);
            for listed in entries.by_ref().take(SCANS_MAX) {
                let (position, id) = listed?;
                let Some(record) = Located::find_kind(view, kind, &id)? else { continue };
                let Some(entry) = (if keep(&record)? { current(shelf, &record)? } else { None }) else {
                    continue;
                };
                if subject.is_some() && entry.subject.as_ref().is_some_and(|(tag, _)| Some(*tag) != subject) {
                    continue;
                }
                found.push((position_parts(&position).0, self.candidate(entry, &[])));
                count += 1;
                if count > limit {
                    break;
                }
            }
            has_more |= !matches!(list, Index::Subject(..)) && entries.next().is_some();
        }
        found.sort_by_key(|(seq, _)| std::cmp::Reverse(*seq));
        found.dedup_by_key(|(seq, _)| *seq);
        has_more |= found.len() > limit;
        Ok(Found {
            candidates: found.into_iter().take(limit).map(|(_, candidate)| candidate).collect(),
            has_more,
        })
    }

    /// Context about one subject opens only the runs that are about it.
    fn context(&self, shelf: &Shelf, limit: usize) -> Result<Found, Problem> {
        let (class, subject) = (DocumentClass::Context, self.subject(&shelf.context));
        let mut found = self.newest(shelf, (Kind::Document, Index::Documents(class)), limit, |record| {
            let is_for_run =
                |own: &Document| own.class == class && (own.subject.is_none() || own.subject == subject);
            Ok(matches!(record, Located::Document(document) if is_for_run(document)))
        })?;
        found.candidates.reverse();
        Ok(found)
    }

    fn handoff(&self, shelf: &Shelf, _: usize) -> Result<Found, Problem> {
        let mut candidates = Vec::new();
        if let Some(run) = &self.request.run {
            let is_own =
                |record: &Located| Ok(matches!(record, Located::Handoff(handoff) if handoff.run == *run));
            candidates = self.newest(shelf, (Kind::Handoff, Index::RunHandoffs(run)), 1, is_own)?.candidates;
        }
        if candidates.is_empty() {
            candidates =
                self.newest(shelf, (Kind::Handoff, Index::All(Kind::Handoff)), 1, |_| Ok(true))?.candidates;
        }
        Ok(Found { candidates, has_more: false })
    }

    /// Each task that the run holds, followed by what it needs to resume.
    fn claims(&self, shelf: &Shelf, limit: usize) -> Result<Found, Problem> {
        let (context, mut found) = (&shelf.context, Found::default());
        let Some(run) = &self.request.run else { return Ok(found) };
        for task in Run::claims(context, run)? {
            if found.candidates.len() >= limit {
                found.has_more = true;
                break;
            }
            let (Some(entry), Some(claim)) = (Entry::of_task(context, &task)?, &task.claim) else { continue };
            let tense = if claim.expires_at > context.now { "ends" } else { "lapsed" };
            let notes =
                [format!("fence {}", claim.fence), format!("lease {tense} {}", claim.expires_at.to_api())];
            found.candidates.push(self.candidate(entry, &notes));
            for entry in resumption(context, &task)? {
                found.candidates.push(self.candidate(entry, &[]));
            }
        }
        Ok(found)
    }

    fn open(&self, shelf: &Shelf, limit: usize) -> Result<Found, Problem> {
        // The list of open entries is of the present.
        let list = if shelf.context.view.is_past { Index::All(Kind::Progress) } else { Index::OpenProgress };
        self.newest(shelf, (Kind::Progress, list), limit, |record| {
            Ok(matches!(record, Located::Progress(entry) if entry.is_open()))
        })
    }

    fn ready(&self, shelf: &Shelf, limit: usize) -> Result<Found, Problem> {
        let (context, subject) = (&shelf.context, &self.request.subject);
        // Only the present has a queue, and a subject has none: those lists come by age, and are sorted here.
        let by_age =
            || ListTasks::builder().ready(true).order(Order::Newest).maybe_subject(subject.clone()).build();
        let mut lists = Vec::new();
        if subject.is_some() || context.bound().is_some() || context.view.is_past {
            lists.push(by_age().answer(context, &Paging::first(10 * limit))?);
        }
        if context.bound().is_none() && !context.view.is_past {
            let limit = if subject.is_some() { 10 * limit } else { limit };
            lists.push(ListTasks::builder().ready(true).build().answer(context, &Paging::first(limit))?);
        }
        let mut found = Found { has_more: lists.iter().any(|page| page.next.is_some()), ..Found::default() };
        let mut tasks: Vec<Task> = Vec::new();
        for shown in lists.into_iter().flat_map(|page| page.items) {
            let task = context.view.linked::<Task>(&shown.id)?;
            let is_about_other =
                task.plan.subject.zip(self.subject(context)).is_some_and(|(own, asked)| own != asked);
            if !is_about_other && tasks.iter().all(|known| known.id != task.id) {
                tasks.push(task);
            }
        }
        tasks.sort_by_key(|task| task.plan.priority);
        found.has_more |= tasks.len() > limit;
        for task in tasks.iter().take(limit) {
            let is_for_other = task.plan.assignee.as_ref().is_some_and(|name| *name != context.caller.name);
            let notes = [
                Some(format!("priority {}", task.plan.priority)),
                is_for_other.then(|| "assigned to another".into()),
            ];
            let notes = Vec::from_iter(notes.into_iter().flatten());
            found
                .candidates
                .extend(Entry::of_task(context, task)?.map(|entry| self.candidate(entry, &notes)));
        }
        Ok(found)
    }

    fn recent(&self, shelf: &Shelf, limit: usize) -> Result<Found, Problem> {
        self.newest(shelf, (Kind::Progress, Index::All(Kind::Progress)), limit, |record| match record {
            Located::Progress(entry) if entry.kind == ProgressKind::Done => {
                Ok(summary_of(shelf, entry)?.is_none())
            }
            _ => Ok(false),
        })
    }

    fn findings(&self, shelf: &Shelf, limit: usize, are_rules: bool) -> Result<Found, Problem> {
        let class = DocumentClass::Finding;
        self.newest(shelf, (Kind::Document, Index::Documents(class)), limit, |record| match record {
            Located::Document(document) if document.class == class => {
                let kind = document.shown_version(&shelf.context)?.traits.kind;
                Ok(kind.is_some_and(|kind| RULE_KINDS.contains(&kind)) == are_rules)
            }
            _ => Ok(false),
        })
    }

    /// Rules are searched for apart, so that no number of their peers can crowd them out. Each search reads
    /// past what the others are for, so the rarer its kind of record, the fewer postings it may keep.
    fn relevant(&mut self, retriever: &mut Retriever, room: usize) -> Result<(), Problem> {
        use RecordType::{Artifact, Comment, Context, Finding, Progress, Skill, Source, Task};
        let searches: [(_, &[RecordType], &[FindingKind], _, _); 3] = [
            (Section::Rules, &[Finding], &RULE_KINDS, room / 2, 512),
            (Section::Knowledge, &[Finding, Skill, Source, Context], &[], room, 2048),
            (
                Section::History,
                &[Progress, Task, Comment, Artifact],
                &[],
                HISTORY_ENTRIES_MAX.min(room),
                4096,
            ),
        ];
        for (section, types, kinds, limit, postings) in searches {
            let filter = Filter {
                record_types: types.iter().map(ToString::to_string).collect(),
                kinds: kinds.iter().map(|kind| kind.to_api().to_string()).collect(),
                ..Filter::default()
            };
            let Recall { goal, subject, .. } = self.request;
            let (text, subject) = (goal.as_deref().unwrap_or_default(), subject.as_deref());
            let wanted = Wanted { text, filter, subject, or_general: true, postings: Some(postings) };
            let hits = retriever.nominate(&wanted, limit + 1)?;
            let mut gathered = Gathered { has_more: hits.len() > limit, ..Gathered::new(section) };
            for (shelf, hit) in hits.iter().take(limit) {
                // Each hit is several reads, of records that may be years old.
                if gathered.candidates.len() >= SECTION_ITEMS_MIN
                    && is_full(&gathered, &self.sections, self.budget_tokens)
                {
                    gathered.has_more = true;
                    break;
                }
                let Some(entry) = retriever.resolve(*shelf, hit)? else { continue };
                self.add_hit(&mut gathered, &self.shelves[*shelf], entry, hit.score)?;
            }
            self.sections.push(gathered);
        }
        Ok(())
    }

    fn add_hit(
        &mut self,
        gathered: &mut Gathered,
        shelf: &Shelf,
        mut entry: Entry,
        score: Score,
    ) -> Result<(), Fault> {
        let scored = |candidate| Candidate { score: Some(score), ..candidate };
        // A summary may itself have been summarized. Each is later than what it stands for, so this ends.
        while entry.record_type == RecordType::Progress {
            let progress = shelf.context.view.linked::<Progress>(&entry.id)?;
            let summary = summary_of(shelf, &progress)?;
            if summary.is_none() && progress.closed_by.is_none() {
                break;
            }
            let verdict = if summary.is_some() { Verdict::Summarized } else { Verdict::Closed };
            gathered
                .dropped
                .push((scored(self.candidate(Entry { text: String::new(), ..entry }, &[])), verdict));
            let subject = self.subject(&shelf.context);
            let is_on_subject = |summary: &Entry| {
                summary.subject.as_ref().zip(subject).is_none_or(|((own, _), asked)| *own == asked)
            };
            let Some(summary) = summary.filter(is_on_subject) else { return Ok(()) };
            entry = summary;
        }
        let candidate = scored(self.candidate(entry, &[]));
        self.add(gathered, candidate);
        Ok(())
    }
}

impl Gathered {
    fn new(section: Section) -> Self {
        Self {
            section,
            candidates: Vec::new(),
            dropped: Vec::new(),
            has_more: false,
            least_tokens: 0,
            bytes: 0,
        }
    }
}

/// One shelf's part of a section.
#[derive(Default)]
struct Found {
    candidates: Vec<Candidate>,
    has_more: bool,
}

/// A summary that is erased, or hidden from the caller, stands in for nothing.
fn summary_of(shelf: &Shelf, entry: &Progress) -> Result<Option<Entry>, Fault> {
    let Some(id) = &entry.summarized_by else { return Ok(None) };
    current(shelf, &Located::Progress(Box::new(shelf.context.view.linked(id)?)))
}

/// A task's effects in doubt, its last checkpoint and its approvals.
fn resumption(context: &Context, task: &Task) -> Result<Vec<Entry>, Fault> {
    let (view, mut entries) = (&context.view, Vec::new());
    for id in &task.effects_in_doubt {
        let effect = view.linked::<Effect>(id)?;
        entries.push(Entry {
            state: Some("in doubt: check whether it happened before you repeat it"),
            title: Some(effect.name),
            task: Some(effect.task),
            ..Entry::blank(view, id, RecordType::Effect, &effect.started)
        });
    }
    if let Some(id) = &task.last_checkpoint {
        let checkpoint = view.linked::<Checkpoint>(id)?;
        let state =
            view.words(checkpoint.words)?.unwrap_or_default().fields.map(|state| format!("State: {state}"));
        let entry = Entry::of(context, &Located::Checkpoint(Box::new(checkpoint)))?;
        entries.extend(entry.map(|entry| Entry { text: lines([Some(entry.text.clone()), state]), ..entry }));
    }
    for (_, id) in &task.approvals {
        entries.extend(Entry::of(context, &Located::Approval(Box::new(view.linked(id)?)))?);
    }
    Ok(entries)
}
