//! Finding the best records for a text: the index nominates, and the snapshot decides.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use daybook_api::limits::{LABELS_MAX, PAGE_BYTES_MAX};
use daybook_api::{self as api, Page, Problem, RecordType, Search, VersionState};
use daybook_rules::{Context, Document, Fault, Kind, Located, Lookup, Paging, Record, ToApi, ToLog};
use foldhash::HashMap;

use super::Library;
use super::entry::Entry;
use super::past::Past;
use super::shelf::{INHERITED, Shelf, with_shelves};
use super::slot::{Slot, review, timestamp};
use crate::{DEPTH_MAX, Filter, Hit, Query, Review, Score};

/// How long a request works on an index that is being filled, before it asks to be tried again.
const FILL_TIME_MAX: Duration = Duration::from_secs(20);
/// Hits asked for beyond a page, since the snapshot may turn some down.
const SPARE_HITS: usize = 4;
const SOURCES_KEPT_MAX: usize = 8;

/// What a request asks of every shelf.
#[derive(Default)]
pub struct Wanted<'a> {
    pub text: &'a str,
    /// Without what differs from space to space: the subject and sensitivity.
    pub filter: Filter,
    pub subject: Option<&'a str>,
    /// Whether what has no subject passes `subject` too.
    pub or_general: bool,
    /// In place of the usual [`Query::postings`].
    pub postings: Option<usize>,
}

/// One request's searches.
pub struct Retriever<'a> {
    library: &'a Library,
    shelves: &'a [Shelf<'a>],
    /// By shelf. It serves all of a request's searches, which share their text.
    pasts: HashMap<usize, Past>,
    /// The passages of the sources that have been read, by shelf and key.
    sources: HashMap<(usize, String), Vec<Entry>>,
}

impl<'a> Retriever<'a> {
    pub fn new(library: &'a Library, shelves: &'a [Shelf<'a>]) -> Result<Self, Problem> {
        let deadline = Instant::now() + FILL_TIME_MAX;
        for Shelf { context: Context { view, .. }, .. } in shelves {
            library.keeper.reach(view.space, view.head.seq, Some(deadline))?;
        }
        Ok(Self { library, shelves, pasts: HashMap::default(), sources: HashMap::default() })
    }

    pub fn is_partial(&self) -> bool {
        self.pasts.values().any(|past| past.is_partial)
    }

    /// The best hits of all shelves, each with its shelf's number.
    pub fn nominate(&mut self, wanted: &Wanted, limit: usize) -> Result<Vec<(usize, Hit)>, Problem> {
        let index = &self.library.keeper.index;
        let mut hits = Vec::new();
        for (number, Shelf { context, .. }) in self.shelves.iter().enumerate() {
            let Some(filter) = narrow(wanted, context)? else { continue };
            let usual = Query::new(wanted.text, timestamp(context.now));
            let query = Query { filter, limit, postings: wanted.postings.unwrap_or(usual.postings), ..usual };
            let space = context.view.space;
            if context.view.is_past && !self.pasts.contains_key(&number) {
                let unfiltered = Query::new(wanted.text, query.now);
                self.pasts.insert(number, Past::of(context, index, &unfiltered)?);
            }
            let page = match self.pasts.get(&number) {
                Some(past) => past.index.search(space, &query)?,
                None => index.search(&[space], &query)?,
            };
            hits.extend(page.hits.into_iter().map(|hit| (number, hit)));
            hits.sort_by(|(_, a), (_, b)| b.score.total().total_cmp(&a.score.total()));
            hits.truncate(limit);
        }
        Ok(hits)
    }

    /// What a hit stands for, if that is current in the snapshot and the caller may see it.
    pub fn resolve(&mut self, shelf: usize, hit: &Hit) -> Result<Option<Entry>, Fault> {
        if hit.record_type != RecordType::Source.as_str() {
            return self.read(shelf, hit);
        }
        let key = (shelf, hit.id.clone());
        if !self.sources.contains_key(&key) {
            let passages = self.read(shelf, hit)?.map(Entry::into_passages);
            // Hits of one source tend to come together, and all sources together could take any memory.
            if self.sources.len() >= SOURCES_KEPT_MAX {
                self.sources.clear();
            }
            self.sources.insert(key.clone(), passages.unwrap_or_default());
        }
        Ok(self.sources.get(&key).and_then(|passages| passages.get(hit.passage)).cloned())
    }

    fn read(&self, shelf: usize, hit: &Hit) -> Result<Option<Entry>, Fault> {
        let (shelf, (id, slot)) = (&self.shelves[shelf], Slot::parse(&hit.id));
        let context = &shelf.context;
        match (Located::find_kind(&context.view, kind_of(&hit.record_type), id)?, slot) {
            (Some(Located::Document(document)), Slot::Aside(number)) => aside(context, &document, number),
            (Some(record), _) => current(shelf, &record),
            (None, _) => Ok(None),
        }
    }
}

/// A record as it may be served by default: visible, current, and not overridden.
pub fn current(shelf: &Shelf, record: &Located) -> Result<Option<Entry>, Fault> {
    let context = &shelf.context;
    if !record.is_visible(context)? {
        return Ok(None);
    }
    let entry = match record {
        Located::Document(document) => {
            let version = document.shown_version(context)?;
            match document.state(context, &version)? {
                VersionState::Current => Entry::of_version(context, document, &version)?,
                _ => None,
            }
        }
        // What was accepted stands as long as its rule does, and the corrected document has not moved on.
        Located::Correction(correction) => {
            let is_unchanged = |id: &str, needs_document: bool| {
                let Some(document) = context.view.find::<Document>(id)? else { return Ok(!needs_document) };
                let version = document.shown_version(context)?;
                let is_current = document.state(context, &version)? == VersionState::Current;
                Ok::<_, Fault>(is_current && version.written.seq <= correction.created.seq)
            };
            let stands = correction.finding.as_ref().map_or(Ok(false), |rule| is_unchanged(rule, true))?
                && is_unchanged(&correction.record, false)?;
            if stands { Entry::of(context, record)? } else { None }
        }
        _ => Entry::of(context, record)?,
    };
    match entry {
        Some(entry) if !shelf.is_overridden(&entry)? => Ok(Some(entry)),
        _ => Ok(None),
    }
}

/// A version that is proposed or rejected.
fn aside(context: &Context, document: &Document, number: u32) -> Result<Option<Entry>, Fault> {
    if number > document.versions || !document.is_visible(context)? {
        return Ok(None);
    }
    let version = document.version(&context.view, number)?;
    let is_aside =
        matches!(document.state(context, &version)?, VersionState::Proposed | VersionState::Rejected);
    if is_aside && version.is_visible(context)? {
        Entry::of_version(context, document, &version)
    } else {
        Ok(None)
    }
}

fn kind_of(record_type: &str) -> Kind {
    match record_type.parse() {
        Ok(RecordType::Task) => Kind::Task,
        Ok(RecordType::Comment) => Kind::Comment,
        Ok(RecordType::Progress) => Kind::Progress,
        Ok(RecordType::Handoff) => Kind::Handoff,
        Ok(RecordType::Checkpoint) => Kind::Checkpoint,
        Ok(RecordType::Approval) => Kind::Approval,
        Ok(RecordType::Correction) => Kind::Correction,
        Ok(RecordType::Message) => Kind::Message,
        _ => Kind::Document,
    }
}

/// The filter for one space, which leaves out what the caller may not see there. `None` if nothing can pass.
fn narrow(wanted: &Wanted, context: &Context) -> Result<Option<Filter>, Fault> {
    let mut filter = wanted.filter.clone();
    if filter.reviews.is_empty() {
        filter.reviews = vec![Review::Unreviewed, Review::Approved];
    }
    if context.is_inherited {
        let inherited = INHERITED.iter().map(|(record_type, _)| record_type.to_string());
        let asked = std::mem::take(&mut filter.record_types);
        filter.record_types = inherited.filter(|name| asked.is_empty() || asked.contains(name)).collect();
        if filter.record_types.is_empty() {
            return Ok(None);
        }
    }
    filter.sensitivity_max = (!context.sees_sensitive()?).then_some(0);
    let (asked, bound) = (wanted.subject.map(|subject| context.subject_tag(subject)), context.bound());
    if asked.is_some() && !context.sees_subject(asked) {
        return Ok(None);
    }
    filter.subject = asked.or(bound).map(|subject| subject.to_string());
    if asked.is_none() || wanted.or_general {
        let general = if bound.is_some() { &["context", "skill"] } else { RecordType::WORDS };
        filter.general_types = general.iter().map(ToString::to_string).collect();
    }
    Ok(Some(filter))
}

pub fn score_parts(score: &Score) -> BTreeMap<String, f32> {
    score
        .parts()
        .into_iter()
        .filter(|(_, value)| *value != 0.0)
        .map(|(name, value)| (name.into(), value))
        .collect()
}

impl Library {
    pub fn search(
        &self,
        request: &Search,
        context: &Context,
        paging: &Paging,
    ) -> Result<Page<api::Hit>, Problem> {
        let wanted = Wanted {
            text: &request.q,
            filter: filter(request)?,
            subject: request.subject.as_deref(),
            ..Wanted::default()
        };
        let start = paging.after()?.map_or(0, u16::from_be_bytes).into();
        let depth = DEPTH_MAX.min(start + paging.limit + SPARE_HITS);
        with_shelves(context, &request.spaces, |shelves| {
            let mut retriever = Retriever::new(self, shelves)?;
            let hits = retriever.nominate(&wanted, depth)?;
            let (mut items, mut bytes) = (Vec::new(), 0);
            let mut next = (hits.len() == depth && depth < DEPTH_MAX).then_some(depth);
            for (place, (shelf, hit)) in hits.iter().enumerate().skip(start) {
                let Some(entry) = retriever.resolve(*shelf, hit)? else { continue };
                if items.len() == paging.limit || bytes > PAGE_BYTES_MAX {
                    next = Some(place);
                    break;
                }
                bytes += entry.text.len();
                items.push(show(entry, &hit.score, request.explain == Some(true)));
            }
            let next = next.map(|place| Paging::cursor(&(place as u16).to_be_bytes()));
            let mut page = Page::new(items, next, context.view.head.seq);
            page.partial = retriever.is_partial();
            Ok(page)
        })
    }
}

fn filter(request: &Search) -> Result<Filter, Problem> {
    fn words(field: &str, values: &Option<Vec<impl ToString>>) -> Result<Vec<String>, Problem> {
        match values.as_deref().unwrap_or_default() {
            values if values.len() > LABELS_MAX => {
                Err(Problem::invalid(field, format!("has more than {LABELS_MAX} values")))
            }
            values => Ok(values.iter().map(ToString::to_string).collect()),
        }
    }
    let known = [api::FindingKind::WORDS, api::ProgressKind::WORDS].concat();
    let kinds = words("kind", &request.kind)?;
    let kinds: Vec<_> = kinds.iter().flat_map(|kinds| kinds.split(',')).map(str::to_owned).collect();
    if kinds.iter().any(|kind| !known.contains(&kind.as_str())) {
        return Err(Problem::invalid("kind", format!("must be among {}", known.join(", "))));
    }
    let (mut record_types, message) = (words("type", &request.r#type)?, RecordType::Message.as_str());
    if record_types.iter().any(|name| name == RecordType::Thread.as_str()) {
        record_types.push(message.to_owned());
    }
    Ok(Filter {
        except_type: record_types.is_empty().then_some(message),
        record_types,
        kinds,
        author_kinds: words("author_kind", &request.author_kind)?,
        reviews: request.review.iter().flatten().copied().map(review).collect(),
        run: request.by_run.clone(),
        labels: words("label", &request.label)?,
        since: request.since.to_log().map(timestamp),
        until: request.until.to_log().map(timestamp),
        ..Filter::default()
    })
}

fn show(entry: Entry, score: &Score, explain: bool) -> api::Hit {
    api::Hit::builder()
        .occurred_at(entry.occurred().to_api())
        .id(entry.id)
        .version(entry.version)
        .space(entry.space)
        .r#type(entry.record_type)
        .maybe_kind(entry.kind)
        .maybe_state(entry.state)
        .maybe_title(entry.title)
        .text(entry.text)
        .maybe_reason(entry.reason)
        .maybe_citation(entry.citation)
        .refs(entry.refs)
        .maybe_subject(entry.subject.map(|(_, words)| words))
        .maybe_task(entry.task)
        .labels(entry.traits.labels)
        .author(entry.written.author.to_api())
        .maybe_run(entry.written.author.run)
        .model_written(entry.is_model_written)
        .review(entry.review)
        .score(score.total())
        .maybe_score_parts(explain.then(|| score_parts(score)))
        .build()
}
