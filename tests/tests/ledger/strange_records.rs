//! Records that no node of this release would write, appended while the node is stopped.

use daybook_events::{
    Avro, Event, KeyId, LoggedEvent, ProgressKind, ProgressLogged, Words, WordsKey, random,
};
use daybook_tests::*;
use serde_json::json;

on_both!(
    records_with_no_valid_mac_are_set_aside,
    a_record_that_the_log_holds_twice_counts_once,
    an_event_that_cannot_be_decoded_marks_its_space_alone,
    a_lost_key_affects_its_record_alone,
);

/// The marker of single-object encoding, a fingerprint that no schema has, and a datum.
const FROM_A_LATER_RELEASE: &[u8] = b"\xC3\x01unknown!\x00";

/// A stopped node whose default space has one progress entry, and that space's partition.
async fn stopped_node(ledger: &Ledger) -> (Node, u32) {
    let mut node = ledger.start().await;
    node.owner_http().post("/v1/spaces", json!({"name": "other"})).await.ok();
    node.http().post("progress", json!({"text": "Before"})).await.ok();
    let partition = node.http().list("/v1/spaces").await[0]["partition"].as_u64().unwrap();
    node.stop().await;
    (node, partition as u32)
}

fn progress_body(id: &str) -> Vec<u8> {
    let (entry, kind) = (id.to_owned(), ProgressKind::Done);
    Event::from(ProgressLogged {
        entry,
        kind,
        task: None,
        subject: None,
        closes: Vec::new(),
        summarizes: Vec::new(),
    })
    .encode()
}

async fn records_with_no_valid_mac_are_set_aside(ledger: Ledger) {
    let (mut node, partition) = stopped_node(&ledger).await;
    let log = ledger.open_log();
    let mut signer = log.signer().await;
    let commit = RawLog::commit("default", LoggedEvent { body: progress_body("p-foreign"), words: None });
    let mut changed = signer.frame(partition, &commit).unwrap();
    *changed.iter_mut().rev().nth(8).unwrap() ^= 1;
    let for_another_partition = signer.frame(partition + 1, &commit).unwrap();
    signer.id.0[0] ^= 1;
    let for_another_ledger = signer.frame(partition, &commit).unwrap();
    let unframed = commit.encode();
    for record in
        [b"hello".to_vec(), Vec::new(), unframed, changed, for_another_partition, for_another_ledger]
    {
        log.append(partition, record).await;
    }
    drop(log);

    node.restart().await;
    assert!(node.stderr().contains("set aside a record"));
    assert_eq!(node.http().post("progress", json!({"text": "After"})).await.ok()["seq"], 2);
    assert_eq!(column(&node.http().list("progress").await, "text"), ["Before", "After"]);
}

async fn a_record_that_the_log_holds_twice_counts_once(ledger: Ledger) {
    let (mut node, _) = stopped_node(&ledger).await;
    let log = ledger.open_log();
    for record in log.records().await {
        log.append(record.partition, record.bytes).await;
    }
    drop(log);

    node.restart().await;
    assert_eq!(column(&node.http().list("progress").await, "text"), ["Before"]);
    assert_eq!(column(&node.http().list("/v1/spaces").await, "name"), ["default", "other"]);
    assert_eq!(node.http().seq().await, 1);
}

async fn append_event(ledger: &Ledger, partition: u32, event: LoggedEvent) {
    let log = ledger.open_log();
    log.append(partition, log.signer().await.frame(partition, &RawLog::commit("default", event)).unwrap())
        .await;
}

async fn an_event_that_cannot_be_decoded_marks_its_space_alone(ledger: Ledger) {
    // One partition, so that the two spaces share it.
    let ledger = ledger.with_partitions(1);
    let (mut node, partition) = stopped_node(&ledger).await;
    append_event(&ledger, partition, LoggedEvent { body: FROM_A_LATER_RELEASE.into(), words: None }).await;

    node.restart().await;
    let http = node.http();
    let problem = http.get("progress").await.refused("upgrade_needed");
    assert!(text(&problem["detail"]).contains("commit 2 of the space default"), "{problem}");
    http.post("progress", json!({"text": "After"})).await.refused("upgrade_needed");
    assert_eq!(http.space("other").post("progress", json!({"text": "Elsewhere"})).await.ok()["seq"], 1);
    http.get("/readyz").await.ok();
}

async fn a_lost_key_affects_its_record_alone(ledger: Ledger) {
    let (mut node, partition) = stopped_node(&ledger).await;
    let (body, words) = (progress_body("p-lost"), Words { text: Some("Lost".into()), ..Words::default() });
    let never_stored = WordsKey::new(KeyId(random()), random());
    let words = Some(never_stored.seal(&body, words.encode()));
    append_event(&ledger, partition, LoggedEvent { body, words }).await;

    node.restart().await;
    node.http().post("progress", json!({"text": "After"})).await.ok();
    let entries = node.http().list("progress").await;
    assert_eq!(column(&entries, "text"), ["Before", "", "After"]);
    assert_eq!(column(&entries, "missing_words"), ["null", "lost", "null"]);
    assert!(node.stderr().contains("words are lost"));
}

#[tokio::test]
async fn words_that_cannot_be_decoded_ask_for_an_upgrade() {
    let ledger = Ledger::embedded();
    let (mut node, partition) = stopped_node(&ledger).await;
    let (log, key) = (ledger.open_log(), WordsKey::new(KeyId(random()), random()));
    log.backend.keys.store(vec![(key.id.0, log.signer().await.keyring.wrap(&key))]).await.unwrap();
    drop(log);
    let body = progress_body("p-later");
    let words = Some(key.seal(&body, FROM_A_LATER_RELEASE.into()));
    append_event(&ledger, partition, LoggedEvent { body, words }).await;

    node.restart().await;
    node.http().get("progress/p-later").await.refused("upgrade_needed");
}
