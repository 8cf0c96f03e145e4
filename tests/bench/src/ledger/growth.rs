//! What changes as a ledger grows, in events and in spaces.

use std::slice::from_ref;
use std::time::{Duration, Instant};

use daybook_tests::{Ledger, Node};

use super::writes::Texts;
use super::{CLIENTS, claims};
use crate::history;
use crate::measure::{Times, at_most, figure, print_machine_load};
use crate::process::{cpu_time, disk_bytes, resident_mib};
use crate::wire::{Until, Wire, drive};

const EVENTS: [usize; 2] = [history::SHARED_EVENTS, 10_000_000];
const SPACES: usize = 10_000;
const SAMPLES: usize = 3000;
const IDLE_TIME: Duration = Duration::from_secs(10);
const SLOWDOWN_MAX: f64 = 1.5;

/// Where a sample goes: a space, and the number of a task that is in it.
type Place<'a> = &'a dyn Fn(usize) -> (String, usize);

/// The p50 of one client's writes, claims and reads.
async fn latencies(node: &Node, place: Place<'_>) -> [(&'static str, f64); 3] {
    let (texts, mut wire) = (Texts::new(), Wire::open(node, 0).await);
    let mut times = <[Times; 3]>::default();
    for number in 0..SAMPLES {
        let task;
        (wire.space, task) = place(number);
        times[0].of(texts.log(&mut wire, number)).await;
        claims::add(&mut wire, 0).await;
        times[1].of(claims::claim_and_complete(&mut wire, number)).await;
        times[2].of(wire.get(&format!("tasks/t{task}"))).await;
    }
    [(0, "a write"), (1, "a claim and its completion"), (2, "a read")].map(|(at, name)| {
        times[at].print(name);
        (name, times[at].percentile_ms(50))
    })
}

fn compare(before: [(&str, f64); 3], after: [(&str, f64); 3]) {
    for ((name, before), (_, after)) in before.into_iter().zip(after) {
        at_most(&format!("times slower: {name}"), after / before, SLOWDOWN_MAX);
    }
}

async fn upkeep(node: &mut Node) {
    at_most("resident MiB, at most so far", resident_mib(node, "VmHWM"), 512.0);
    let [own, mapped] = ["RssAnon", "RssFile"].map(|name| resident_mib(node, name));
    figure("MiB now: its own, and of mapped files", &format!("{own:.0} and {mapped:.0}"));
    node.kill();
    for name in ["seconds to start after a kill", "seconds to start after a stop"] {
        node.stop().await;
        let started = Instant::now();
        node.restart().await;
        at_most(name, started.elapsed().as_secs_f64(), 2.0);
    }
    tokio::time::sleep(IDLE_TIME).await;
    let cpu = cpu_time(node);
    tokio::time::sleep(IDLE_TIME).await;
    figure(
        "share of a core when idle",
        &format!("{:.1}%", 100.0 * (cpu_time(node) - cpu).div_duration_f64(IDLE_TIME)),
    );
    let mut times = Times::default();
    for _ in 0..50 {
        times.of(async { node.cli(&["task", "list", "--limit", "10"]).exits(0) }).await;
    }
    at_most("ms for a command, at p50", times.percentile_ms(50), 20.0);
}

pub async fn events() {
    let ((_, mut node), mut found) = (history::shared().await, Vec::new());
    for events in EVENTS {
        history::wait_for_index(&node).await;
        history::write(&node, EVENTS[0]..events).await;
        println!(" at {events} events");
        let place = |_| ("default".into(), fastrand::usize(..events / history::RUN_EVENTS));
        let latencies = latencies(&node, &place).await;
        let seq = node.http().seq().await;
        let bytes =
            ["log", "views/records", "views/search"].map(|part| disk_bytes(&node.data().join(part)) / seq);
        figure("bytes an event: log, views, text index", &format!("{bytes:?}"));
        upkeep(&mut node).await;
        let rebuild = history::rebuild(&mut node).await;
        figure("rebuild", &format!("{rebuild:.1?}"));
        found.push((latencies, rebuild.as_secs_f64() / seq as f64));
    }
    compare(found[0].0, found[1].0);
    at_most("times slower: rebuild, for an event", found[1].1 / found[0].1, SLOWDOWN_MAX);
    print_machine_load();
}

/// The same events in one space, and spread over many.
pub async fn spaces() {
    let runs = history::SHARED_EVENTS / history::RUN_EVENTS;
    let (_, node) = history::shared().await;
    println!(" in one space");
    let before = latencies(&node, &|_| ("default".into(), fastrand::usize(..runs))).await;
    drop(node);

    let mut node = Ledger::embedded().start().await;
    let mut wires = Wire::open_many(from_ref(&node), CLIENTS).await;
    drive(&mut wires, Until::Count(SPACES), async |wire, number| {
        wire.post("/v1/spaces", &format!(r#"{{"name":"s{number}"}}"#)).await;
    })
    .await;
    let space = |run| format!("s{}", run % SPACES);
    drive(&mut wires, Until::Count(runs), async |wire, run| {
        wire.space = space(run);
        history::work(wire, run).await;
    })
    .await;
    drop(wires);
    history::wait_for_quiet(&node).await;
    println!(" in {SPACES} spaces");
    let place = |_| {
        let run = fastrand::usize(..runs);
        (space(run), run)
    };
    compare(before, latencies(&node, &place).await);
    upkeep(&mut node).await;
    print_machine_load();
}
