//! Reads against a route that does nothing, and the past against the present.

use std::slice::from_ref;

use daybook_tests::Ledger;

use super::CLIENTS;
use crate::history::{wait_for_index, wait_for_quiet};
use crate::measure::{at_least, print_machine_load};
use crate::wire::{Until, Wire, drive};

const TASKS: usize = 100_000;
const SECONDS: u64 = 4;

pub async fn reads() {
    let node = Ledger::embedded().start().await;
    let mut wires = Wire::open_many(from_ref(&node), CLIENTS).await;
    drive(&mut wires, Until::Count(TASKS), async |wire, number| {
        wire.post(
            "tasks",
            &format!(r#"{{"id":"t{number}","title":"Task {number}","priority":{}}}"#, number % 5),
        )
        .await;
    })
    .await;
    // So that every task's past differs from its present.
    drive(&mut wires, Until::Count(TASKS), async |wire, number| {
        wire.patch(&format!("tasks/t{number}"), r#"{"description":"Edited"}"#).await;
    })
    .await;
    wait_for_index(&node).await;
    wait_for_quiet(&node).await;

    let task = || format!("tasks/t{}", fastrand::usize(..TASKS));
    for clients in [1, CLIENTS] {
        let mut rate = async |name: &str, path: &dyn Fn() -> String| {
            let get = async |wire: &mut Wire, _| assert!(!wire.get(&path()).await.is_empty());
            let run = drive(&mut wires[..clients], Until::Seconds(SECONDS), get).await;
            run.times.print_with_rate(&format!("{name}, {clients} at once"), run.rate());
            run.rate()
        };
        let nothing = rate("/healthz", &|| "/healthz".into()).await;
        let present = rate("a task", &task).await;
        at_least("times /healthz", present / nothing, 0.5);
        let ready = rate("the best ready task", &|| "tasks?ready=true&limit=1".into()).await;
        at_least("times /healthz", ready / nothing, 0.5);
        rate("the ten best", &|| "tasks?ready=true&limit=10".into()).await;
        let past = rate("a task at a past seq", &|| format!("{}?at={TASKS}", task())).await;
        at_least("times the present", past / present, 0.5);
    }
    print_machine_load();
}
