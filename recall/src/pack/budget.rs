//! Shares a budget of tokens among a pack's sections.
//!
//! The section that has had least so far, for its weight, always goes next, and no one item may take more than
//! its section's share while others wait. So no section starves another, and what one leaves goes to the rest.
//! Every piece ends a line and starts with no space, so the pieces' tokens add up to the whole's.

use daybook_api::Section;

use super::gather::{Candidate, Gathered};
use super::render;

/// Less of a text than this says nothing.
const BODY_TOKENS_MIN: usize = 12;
/// An item of this size is never cut for the sake of fairness.
const SHARE_TOKENS_MIN: usize = 120;
/// For guessing a size.
const TOKEN_BYTES_USUAL: usize = 3;
/// More than a token of each is on average.
const HEAD_TOKEN_BYTES: usize = 3;
const PROSE_TOKEN_BYTES: usize = 5;
/// For not counting far more of a text than could fit.
pub const TOKEN_BYTES_MAX: usize = 16;

/// The vocabulary is loaded on first use.
pub fn tokens(text: &str) -> usize {
    tiktoken_rs::cl100k_base_singleton().encode_ordinary(text).len()
}

/// A candidate as it stands in the pack.
pub struct Fitted {
    pub text: String,
    pub is_cut: bool,
    tokens: usize,
}

/// For each section, what became of each candidate.
pub fn fit(sections: &[Gathered], mut left: usize) -> Vec<Vec<Option<Fitted>>> {
    let shares = shares(sections, left);
    let mut fitted: Vec<Vec<Option<Fitted>>> = sections.iter().map(|_| Vec::new()).collect();
    let mut spent = vec![0; sections.len()];
    let mut is_open: Vec<_> = sections.iter().map(|section| !section.candidates.is_empty()).collect();
    while let Some(at) = (0..sections.len())
        .filter(|&at| is_open[at])
        .min_by_key(|&at| spent[at] / weight(sections[at].section))
    {
        let Gathered { section, candidates, .. } = &sections[at];
        let heading = if spent[at] == 0 { tokens(render::heading(*section)) } else { 0 };
        let share = shares[at] / candidates.len().min(2);
        let (candidate, room) = (&candidates[fitted[at].len()], left.saturating_sub(heading));
        let item = place(candidate, room, share.max(SHARE_TOKENS_MIN));
        let cost = item.as_ref().map_or(0, |item| heading + item.tokens);
        (left, spent[at]) = (left - cost, spent[at] + cost);
        fitted[at].push(item);
        is_open[at] = cost > 0 && fitted[at].len() < candidates.len();
    }
    // What nobody else wanted goes to the items that were cut.
    for (section, fitted) in sections.iter().zip(&mut fitted) {
        for (candidate, item) in section.candidates.iter().zip(fitted.iter_mut()) {
            if let Some(item) = item.as_mut().filter(|item| item.is_cut && left > 0)
                && let Some(longer) = place(candidate, left + item.tokens, usize::MAX)
                && (longer.tokens > item.tokens || !longer.is_cut)
            {
                left = left + item.tokens - longer.tokens;
                *item = longer;
            }
        }
        fitted.resize_with(section.candidates.len(), || None);
    }
    fitted
}

/// A low guess at what a candidate takes, even if it is cut for fairness.
pub fn least_tokens(Candidate { head, text, .. }: &Candidate) -> usize {
    head.len() / HEAD_TOKEN_BYTES + (text.len() / PROSE_TOKEN_BYTES).min(SHARE_TOKENS_MIN)
}

/// Whether the budget would be spent before a further candidate of `own` had its turn.
pub fn is_full(own: &Gathered, others: &[Gathered], budget_tokens: usize) -> bool {
    let by_then = |other: &Gathered| {
        other.least_tokens.min(own.least_tokens * weight(other.section) / weight(own.section))
    };
    own.least_tokens + others.iter().map(by_then).sum::<usize>() >= budget_tokens
}

fn weight(section: Section) -> usize {
    match section {
        Section::Context | Section::Knowledge => 4,
        Section::Handoff | Section::Claims | Section::Rules => 3,
        Section::Open => 2,
        _ => 1,
    }
}

/// What each section would get if all asked at once: by weight, and none more than it needs.
fn shares(sections: &[Gathered], mut left: usize) -> Vec<usize> {
    let need = |at: usize| {
        let bytes =
            sections[at].candidates.iter().map(|candidate| candidate.head.len() + candidate.text.len());
        bytes.sum::<usize>() / TOKEN_BYTES_USUAL
    };
    let mut order = Vec::from_iter(0..sections.len());
    order.sort_by_cached_key(|&at| need(at) / weight(sections[at].section));
    let mut weights: usize = sections.iter().map(|section| weight(section.section)).sum();
    let mut shares = vec![0; sections.len()];
    for at in order {
        let weight = weight(sections[at].section);
        shares[at] = left * weight / weights;
        (left, weights) = (left - shares[at].min(need(at)), weights - weight);
    }
    shares
}

/// The candidate within `room`, with no more than `share` of its text.
fn place(candidate: &Candidate, room: usize, share: usize) -> Option<Fitted> {
    let Candidate { head, text, .. } = candidate;
    let room = room.min(tokens(head).saturating_add(share));
    let mut end = text.floor_char_boundary(room.saturating_mul(TOKEN_BYTES_MAX));
    let mut frame = None;
    loop {
        let is_cut = end < text.len() || candidate.is_clipped;
        let piece =
            [head.as_str(), &render::body(&text[..end]), if is_cut { render::cut_mark() } else { "" }]
                .concat();
        let count = tokens(&piece);
        if count <= room {
            return Some(Fitted { text: piece, is_cut, tokens: count });
        }
        let frame = *frame.get_or_insert_with(|| tokens(head) + tokens(render::cut_mark()));
        if room < frame + BODY_TOKENS_MIN || end == 0 {
            return None;
        }
        // In proportion, and a little further, so that a few rounds settle it.
        let body = count.saturating_sub(frame).max(room - frame);
        end = text.floor_char_boundary(end * (room - frame) / body * 31 / 32);
    }
}
