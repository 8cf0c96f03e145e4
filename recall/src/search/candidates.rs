//! Chooses the few hundred documents that are scored in full, and measures how each matches the query.

use std::io;

use foldhash::HashSet;

use super::Search;
use super::bm25::Bm25;
use super::rank::{self, REACH};
use super::scope::Scope;
use crate::DEPTH_MAX;
use crate::error::Result;
use crate::store::{Address, Key, Place, Row};

/// How many of the best matches by words are given their cues before the shortlist is cut.
const LONGLIST: usize = 2048;
/// How many documents are nominated by meaning.
const NEAREST: usize = 128;
/// How many of the best entries, by words and by meaning, have their neighbours fetched.
const SEEDS: usize = 32;

pub struct Candidate {
    pub address: Address,
    pub row: Row,
    /// The sum of its terms' scores.
    pub words: f32,
    /// From 0 to 1. `None` without a model, or while the document awaits its vector.
    pub similarity: Option<f32>,
}

pub struct Candidates {
    /// In order of arrival.
    pub all: Vec<Candidate>,
    term_scores: Vec<f32>,
    term_count: usize,
}

impl Candidates {
    /// What each term scores in one candidate.
    pub fn term_scores(&self, candidate: usize) -> &[f32] {
        &self.term_scores[candidate * self.term_count..][..self.term_count]
    }
}

pub fn gather(search: &Search<'_>, bm25: &Bm25<'_>, scope: &Scope<'_>) -> Result<Candidates> {
    let Search { state, space, .. } = *search;
    let by_words = shortlist(search, bm25.nominate(scope, search.query.postings)?);
    let mut by_meaning = Vec::new();
    if let Some((meaning, probe)) = search.probe {
        let admit = |serial| state.find(serial).filter(|&address| scope.admits(address));
        by_meaning = meaning.vectors().nearest(space.id, probe, NEAREST, admit)?;
    }
    let mut addresses = [&by_words[..], &by_meaning].concat();
    let seeds = by_words.iter().take(SEEDS).chain(by_meaning.iter().take(SEEDS));
    add_neighbours(search, scope, seeds.copied(), &mut addresses)?;
    addresses.sort_unstable();
    addresses.dedup();

    let candidate = |&address| Candidate { address, row: state.row(address), words: 0.0, similarity: None };
    let mut all: Vec<_> = addresses.iter().map(candidate).collect();
    let term_count = bm25.term_count();
    let mut term_scores = vec![0.0; all.len() * term_count];
    bm25.score_each(&addresses, |candidate, term, score| {
        term_scores[candidate * term_count + term] = score;
        all[candidate].words += score;
    })?;
    if let Some((meaning, probe)) = search.probe {
        let vectors = meaning.vectors();
        for candidate in &mut all {
            candidate.similarity = vectors.similarity(space.id, candidate.row.serial, probe)?;
        }
    }
    Ok(Candidates { all, term_scores, term_count })
}

/// The best of the nominees, best first. A named subject or date counts already, or a weak match from
/// the right day would be cut before it could be lifted.
fn shortlist(search: &Search<'_>, mut nominees: Vec<(Address, f32)>) -> Vec<Address> {
    let better = |a: &(Address, f32), b: &(Address, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    let keep = |nominees: &mut Vec<_>, count| {
        if nominees.len() > count {
            nominees.select_nth_unstable_by(count, better);
            nominees.truncate(count);
        }
    };
    if !search.names.is_empty() || search.reading.period.is_some() {
        keep(&mut nominees, LONGLIST);
        let top = nominees.iter().map(|&(_, score)| score).fold(0.0, f32::max);
        for (address, score) in &mut nominees {
            *score += top * rank::cues(search, &search.state.row(*address)).total();
        }
    }
    keep(&mut nominees, DEPTH_MAX);
    nominees.sort_unstable_by(better);
    nominees.into_iter().map(|(address, _)| address).collect()
}

fn add_neighbours(
    search: &Search<'_>,
    scope: &Scope<'_>,
    seeds: impl Iterator<Item = Address>,
    addresses: &mut Vec<Address>,
) -> io::Result<()> {
    let state = search.state;
    let seeds: Vec<_> = seeds.filter_map(|seed| Some((seed, state.row(seed).place?))).collect();
    let mut known: HashSet<Place> = seeds.iter().map(|&(_, place)| place).collect();
    for (seed, place) in seeds {
        for place in REACH.iter().filter_map(|&step| place.step(step)).filter(|&place| known.insert(place)) {
            let spelling = Key::Place(place).spell(search.space.id);
            // A neighbour is nearly always in the seed's own part.
            for part in (seed.part..state.parts.len() as u32).chain((0..seed.part).rev()) {
                if let Some(&doc) = state.parts[part as usize].tagged(&spelling)?.first() {
                    addresses.extend(Some(Address { part, doc }).filter(|&address| scope.admits(address)));
                    break;
                }
            }
        }
    }
    Ok(())
}
