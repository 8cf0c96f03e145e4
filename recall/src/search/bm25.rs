//! BM25 over one space, with a bounded amount of work.
//!
//! The statistics count the space's live documents and nothing else. Terms are read rarest first, out
//! of one budget of postings. While the budget lasts the shortlist is exact. After that, a common term
//! nominates only its newest documents, but still counts in full for every document that is nominated.

use std::io;

use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;

use super::scope::Scope;
use crate::store::{Address, Key, List, Posting, Space, State};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// A long query is searched by its rarest terms.
const TERMS_MAX: usize = 48;
/// What a term may read however little of the budget is left.
const TERM_POSTINGS_MIN: usize = 256;

pub struct Bm25<'a> {
    state: &'a State,
    /// Those that the space holds, rarest first.
    terms: Vec<Term<'a>>,
    /// The denominator's length part, by norm.
    saturation: [f32; 256],
    /// The score of an average document that has each of the query's terms once.
    pub ideal: f32,
    /// The weight of a term that only one document has.
    pub rarest: f32,
}

struct Term<'a> {
    documents: usize,
    weight: f32,
    /// By part.
    lists: Vec<List<'a>>,
}

impl<'a> Bm25<'a> {
    pub fn new(state: &'a State, space: Space, keys: Vec<Key<'_>>) -> io::Result<Self> {
        let total = space.documents as f32;
        let idf = |documents: usize| ((total - documents as f32 + 0.5) / (documents as f32 + 0.5)).ln_1p();
        let (mut terms, mut ideal) = (Vec::new(), 0.0);
        for key in keys {
            let spelling = key.spell(space.id);
            let (mut lists, mut documents) = (Vec::with_capacity(state.parts.len()), 0);
            for part in &state.parts {
                let list = part.list(&spelling, key.is_term())?;
                documents += part.count_live(&spelling, &list)?;
                lists.push(list);
            }
            ideal += idf(documents.max(1));
            if documents > 0 {
                terms.push(Term { documents, weight: idf(documents) * (K1 + 1.0), lists });
            }
        }
        terms.sort_by_key(|term| term.documents);
        terms.truncate(TERMS_MAX);
        let average = (space.length as f32 / total).max(1.0);
        let saturation = std::array::from_fn(|norm| {
            K1 * (1.0 - B + B * FieldNormReader::id_to_fieldnorm(norm as u8) as f32 / average)
        });
        Ok(Self { state, terms, saturation, ideal, rarest: idf(1) })
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    fn score(&self, term: &Term<'_>, part: usize, posting: Posting) -> f32 {
        let frequency = posting.frequency as f32;
        let norm = self.state.parts[part].norm(posting.doc);
        term.weight * frequency / (frequency + self.saturation[usize::from(norm)])
    }

    /// The admitted documents that the terms nominate, in order of arrival, with their scores so far.
    pub fn nominate(&self, scope: &Scope<'_>, budget: usize) -> io::Result<Vec<(Address, f32)>> {
        let mut unread: usize = self.terms.iter().map(|term| term.documents).sum();
        let mut scores = Vec::with_capacity(unread.min(budget));
        for (at, term) in self.terms.iter().enumerate() {
            let left = budget.saturating_sub(scores.len());
            let is_last = at + 1 == self.terms.len();
            let share = if unread <= left || is_last { left } else { left / 2 };
            self.read_newest(term, share.max(TERM_POSTINGS_MIN), scope, &mut scores)?;
            unread -= term.documents;
        }
        // A stable sort merges the terms' runs, and keeps the order in which a document's scores are added.
        scores.sort_by_key(|&(address, _)| address);
        scores.dedup_by(|later, first| {
            let same = later.0 == first.0;
            if same {
                first.1 += later.1;
            }
            same
        });
        Ok(scores)
    }

    /// Appends the last `share` admitted postings of a term. Lists only read forward, so this works back
    /// through windows of documents, each sized to hold what is still wanted.
    fn read_newest(
        &self,
        term: &Term<'_>,
        share: usize,
        scope: &Scope<'_>,
        scores: &mut Vec<(Address, f32)>,
    ) -> io::Result<()> {
        let mut windows = Vec::new();
        let mut wanted = share;
        for (part, list) in term.lists.iter().enumerate().rev().filter(|(_, list)| !list.is_empty()) {
            let mut end = self.state.parts[part].len();
            let mut width = (wanted as u64 + 64) * u64::from(end) / list.len() as u64;
            while wanted > 0 && end > 0 {
                let start = u64::from(end).saturating_sub(width) as DocId;
                let mut window = Vec::with_capacity(list.len().min(wanted + 128));
                scope.scan(part, list, start..end, |posting| {
                    window.push((
                        Address { part: part as u32, doc: posting.doc },
                        self.score(term, part, posting),
                    ));
                })?;
                window.drain(..window.len().saturating_sub(wanted));
                // Nearly enough calls for one small step more; a strict filter calls for ever longer ones.
                width = if window.len() * 2 > wanted { width / 2 + 1 } else { width * 2 };
                wanted -= window.len();
                windows.push(window);
                end = start;
            }
        }
        scores.extend(windows.into_iter().rev().flatten());
        Ok(())
    }

    /// Visits each term's score in each of the ascending `addresses`, as (address's index, term's, score).
    pub fn score_each(
        &self,
        addresses: &[Address],
        mut visit: impl FnMut(usize, usize, f32),
    ) -> io::Result<()> {
        let mut first = 0;
        for group in addresses.chunk_by(|a, b| a.part == b.part) {
            let part = group[0].part as usize;
            let docs: Vec<_> = group.iter().map(|address| address.doc).collect();
            for (number, term) in self.terms.iter().enumerate() {
                term.lists[part]
                    .probe(&docs, |at, posting| visit(first + at, number, self.score(term, part, posting)))?;
            }
            first += group.len();
        }
        Ok(())
    }
}
