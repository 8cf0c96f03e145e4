//! What a node with a history costs apart from its requests: starts, idleness, and commands.

use std::fs::File;
use std::slice::from_ref;
use std::time::{Duration, Instant};

use daybook_tests::{Node, Ran, daybook};

use super::CLIENTS;
use crate::history;
use crate::measure::{Times, at_most, figure};
use crate::process::cpu_time;
use crate::wire::{Until, Wire, drive};

const IDLE_TIME: Duration = Duration::from_secs(10);
/// A kill costs what the views have not flushed. Together these stretches pass through a whole cycle of that.
const KILLS: usize = 8;
const RUNS_BETWEEN_KILLS: usize = 150;
const COMMANDS: usize = 100;

pub async fn upkeep(node: &mut Node) {
    starts(node).await;
    // The text index commits what a start has fed it only after a while, and may then merge.
    tokio::time::sleep(IDLE_TIME).await;
    history::wait_for_quiet(node).await;
    let cpu = cpu_time(node);
    tokio::time::sleep(IDLE_TIME).await;
    let share = (cpu_time(node) - cpu).div_duration_f64(IDLE_TIME);
    figure("share of a core when idle", &format!("{:.1}%", 100.0 * share));
    commands(node).await;
}

async fn starts(node: &mut Node) {
    let mut slowest = 0f64;
    for _ in 0..KILLS {
        // Above the number of any run so far.
        let first = (1 << 30) + node.http().seq().await as usize;
        let mut wires = Wire::open_many(from_ref(node), CLIENTS).await;
        drive(&mut wires, Until::Count(RUNS_BETWEEN_KILLS), async |wire, run| {
            history::work(wire, first + run).await;
        })
        .await;
        node.kill();
        slowest = slowest.max(seconds_to_start(node).await);
    }
    at_most(&format!("seconds to start, the most of {KILLS} kills"), slowest, 2.0);
    node.stop().await;
    at_most("seconds to start after a stop", seconds_to_start(node).await, 2.0);
}

async fn seconds_to_start(node: &mut Node) -> f64 {
    let started = Instant::now();
    node.restart().await;
    started.elapsed().as_secs_f64()
}

async fn commands(node: &Node) {
    // A run in the middle of its work gives the hooks the most to ask for.
    for arguments in [&["task", "add", "Hold me"][..], &["task", "claim"], &["progress", "log", "Begun"]] {
        node.cli(&[arguments, &["--run", "hooked"]].concat()).exits(0);
    }
    let input = node.data().with_file_name("hook.json");
    std::fs::write(&input, r#"{"session_id":"bench"}"#).expect("the hook's input is written");
    for (name, arguments) in [
        ("a command", &["task", "list", "--limit", "10"][..]),
        ("the hook at a stop", &["hook", "Stop", "--run", "hooked"]),
        ("the hook at a start", &["hook", "SessionStart", "--run", "hooked"]),
    ] {
        let mut times = Times::default();
        for _ in 0..COMMANDS {
            let stdin = File::open(&input).expect("the hook's input is there");
            let ran = times.of(async { Ran::of(daybook(node.data()).args(arguments).stdin(stdin)) }).await;
            // A hook exits 0 even if it fails.
            assert!(!ran.exits(0).stderr.contains("unavailable"));
        }
        at_most(&format!("ms for {name}, at p50"), times.percentile_ms(50), 20.0);
    }
}
