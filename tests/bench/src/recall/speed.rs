//! Latency. What is compared takes turns, request by request, so that both sides meet the same machine.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use daybook_tests::Ledger;
use serde_json::json;

use super::quality::best;
use crate::corpus::{note, query};
use crate::history::{self, wait_for_index, wait_for_quiet};
use crate::measure::{Times, at_least, at_most, print_machine_load};
use crate::wire::{Until, Wire, drive};

const FINDINGS: usize = 100_000;
const EVENTS: [usize; 2] = [100_000, history::SHARED_EVENTS];
const WARM_UP_QUERIES: usize = 100;
const QUERIES: usize = 1000;

pub async fn search() {
    let ledger = Ledger::embedded();
    let node = ledger.start().await;
    let (mut wires, client) = (Wire::open_many(std::slice::from_ref(&node), 64).await, node.agent());
    let topic = |number| format!("note{number}");
    drive(&mut wires, Until::Count(FINDINGS), async |wire, number| {
        wire.post("findings", &json!({"topic": topic(number), "text": note(number)}).to_string()).await;
    })
    .await;
    wait_for_index(&node).await;
    wait_for_quiet(&node).await;

    let mut python = Command::new("python3");
    python.args(["-c", include_str!("fts5.py")]).arg(ledger.folder().join("notes.db"));
    let mut peer = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("python3 is installed");
    let (mut input, output) = peer.stdin.take().zip(peer.stdout.take()).expect("both are pipes");
    let mut answers = BufReader::new(output).lines().map_while(Result::ok);
    let notes =
        String::from_iter((0..FINDINGS).map(|number| format!("{} {}\n", topic(number), note(number))));
    writeln!(input, "{notes}").expect("SQLite takes the notes");
    let version = answers.next().expect("this SQLite has FTS5");

    let (mut own, mut fts5) = (Times::default(), Times::default());
    for number in 0..WARM_UP_QUERIES + QUERIES {
        if number == WARM_UP_QUERIES {
            (own, fts5) = Default::default();
        }
        let query = query(number, FINDINGS);
        assert!(!own.of(best(&client, &query)).await.is_empty());
        writeln!(input, "{query}").expect("SQLite takes the query");
        let nanos = answers.next().and_then(|line| line.parse().ok()).expect("SQLite answers");
        fts5.0.push(Duration::from_nanos(nanos));
    }
    drop(input);
    peer.wait().expect("the peer ends with its input");
    own.print(&format!("{FINDINGS} findings, over HTTP"));
    fts5.print(&format!("SQLite {version} FTS5, in process"));
    let ratio = fts5.percentile_ms(50) / own.percentile_ms(50);
    at_least("times faster, at p50", ratio, 3.0);
    print_machine_load();
}

/// Two nodes, each with one space, whose histories differ only in length.
pub async fn history() {
    let (small, (_, large)) = (Ledger::embedded().start().await, history::of(EVENTS[1]).await);
    history::write(&small, 0..EVENTS[0]).await;
    let mut nodes = [small, large].map(|node| (node.http(), Times::default(), node));
    for number in 0..WARM_UP_QUERIES + QUERIES {
        for (http, times, _) in &mut nodes {
            if number == WARM_UP_QUERIES {
                *times = Times::default();
            }
            let request = json!({"goal": query(number, EVENTS[0]), "budget_tokens": 2500});
            assert!(times.of(http.post("recall", request)).await.ok()["tokens"].as_u64() > Some(0));
        }
    }
    for (events, (_, times, _)) in EVENTS.iter().zip(&nodes) {
        times.print(&format!("recall at {events} events"));
    }
    let ratio = nodes[1].1.percentile_ms(50) / nodes[0].1.percentile_ms(50);
    at_most("times slower, at p50", ratio, 1.5);
    print_machine_load();
}
