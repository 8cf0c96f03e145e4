//! Replay: the list of events, following it live, differences, and what the log holds beside history.

use daybook_client::{Code, Event, Items, ListEvents};
use daybook_events::{Avro, Body, Commit, CommitId, Guard, StreamId, random};
use daybook_tests::*;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

on_both!(
    events_are_filtered_and_paged_without_a_gap_or_a_repeat,
    a_follower_gets_each_event_once_across_a_restart,
    admins_see_void_commits_and_set_aside_records,
);

const ALL: [&str; 8] = ["1.0", "2.0", "3.0", "3.1", "4.0", "5.0", "5.1", "6.0"];

/// Six commits. Two have a second event: a claim's renewal, and the record of a human's correction.
async fn write_history(node: &Node) {
    let http = node.http();
    http.post("tasks", json!({"id": "t", "title": "Ship", "run": "a"})).key("create").await.ok();
    let fence = &http.post("claims", json!({"run": "a"})).await.ok()["fence"];
    http.post("progress", json!({"text": "Built", "task": "t", "fence": fence, "run": "a"})).await.ok();
    let finding = |text| json!({"topic": "plan", "subject": "ada", "text": text, "run": "b"});
    http.post("findings", finding("Free")).await.ok();
    node.owner_http().post("findings", finding("Paid")).await.ok();
    http.post("tasks/t/complete", json!({"fence": fence, "result": "Shipped", "run": "a"})).await.ok();
}

async fn ids(http: &Http, query: &str) -> Vec<String> {
    column(&http.list(&format!("events?{query}")).await, "id")
}

async fn next(events: &mut Items<Event>) -> Result<Event, daybook_client::Error> {
    tokio::time::timeout(PATIENCE, events.try_next()).await.expect("the stream moves").map(Option::unwrap)
}

async fn events_are_filtered_and_paged_without_a_gap_or_a_repeat(ledger: Ledger) {
    let node = ledger.start().await;
    write_history(&node).await;
    let (http, events) = (node.http(), node.http().list("events").await);
    let (second, fourth) = (text(&events[1]["recorded_at"]), text(&events[4]["recorded_at"]));
    for (query, expected) in [
        ("", &ALL[..]),
        ("after=3", &ALL[4..]),
        ("after=18446744073709551615", &[]),
        ("at=3", &ALL[..4]),
        ("record=t", &["1.0", "2.0", "3.1", "6.0"]),
        ("record=t&after=2&at=5", &["3.1"]),
        ("record=absent", &[]),
        ("run=b", &["4.0", "5.0", "5.1"]),
        ("run=b&record=t", &[]),
        ("author=owner", &["5.0", "5.1"]),
        ("type=claim_renewed&type=task_created", &["1.0", "3.1"]),
        (&format!("since={second}&until={fourth}"), &ALL[1..5]),
        (&format!("run=a&until={fourth}"), &ALL[..4]),
    ] {
        for limit in [1, 2, 3, 100] {
            assert_eq!(ids(&http, &format!("{query}&limit={limit}")).await, expected, "{query} by {limit}");
        }
    }
    // The first commit has a key, and so a request hash among its words.
    assert_eq!(events[0]["words"], json!({"title": "Ship"}));
    assert_eq!((&events[0]["fields"]["task"], &events[0]["record"]), (&json!("t"), &json!("t")));
    assert_eq!(http.get("events?type=task_made").await.refused("invalid_request")["field"], "type");
    assert_eq!(http.get("events?cursor=AAAA").await.refused("invalid_request")["field"], "cursor");
}

#[tokio::test]
async fn events_and_differences_keep_to_what_the_caller_may_see() {
    let node = Ledger::embedded().start().await;
    write_history(&node).await;
    let (http, owner) = (node.http(), node.owner_http());
    owner.patch("policy", json!({"sensitive_role": "admin"})).await.ok();
    owner.post("findings", json!({"topic": "pay", "text": "Secret", "sensitivity": "high"})).await.ok();
    http.post("chunks", json!({"data": "Ynl0ZXM="})).await.ok();

    assert_eq!(owner.list("events?after=7").await[1]["words"], Value::Null, "a file's bytes");
    for list in ["events", "diff?from=0"] {
        assert!(json!(owner.list(list).await).to_string().contains("Secret"));
        assert!(!json!(http.list(list).await).to_string().contains("Secret"));
    }
    let bound = http.token(&node.token(json!({"name": "chat", "subject": "ada"})).await);
    assert_eq!(ids(&bound, "").await, ["4.0", "5.0", "5.1"]);
    assert_eq!(column(&bound.list("diff?from=0").await, "type"), ["finding", "correction"]);

    owner.post("erasures", json!({"subject": "ada"})).await.ok();
    let erased = http.list("events?type=document_written&at=5").await;
    assert_eq!(column(&erased, "missing_words"), ["erased", "erased"]);
    assert_eq!(column(&erased, "words"), ["null", "null"]);
    assert!(!json!(http.list("diff?from=4&to=5").await).to_string().contains("Paid"));
}

#[tokio::test]
async fn a_diff_shows_each_changed_record_once_before_and_after() {
    let node = Ledger::embedded().start().await;
    write_history(&node).await;
    let http = node.http();
    for limit in [1, 100] {
        let changes = http.list(&format!("diff?from=1&to=6&limit={limit}")).await;
        assert_eq!(column(&changes, "type"), ["task", "progress", "finding", "correction"]);
        assert_eq!(column(&changes, "change"), ["changed", "created", "created", "created"]);
        assert_eq!(changes[0]["before"], http.get("tasks/t?at=1").await.ok());
        assert_eq!(changes[0]["after"], http.get("tasks/t?at=6").await.ok());
    }
    assert_eq!(http.list("diff?from=6").await, [] as [Value; 0]);
    for (query, field) in [("from=5&to=4", "from"), ("from=7", "from"), ("from=1&to=7", "to")] {
        assert_eq!(http.get(&format!("diff?{query}")).await.refused("invalid_request")["field"], field);
    }
    let time = text(&http.list("events?after=3").await[0]["recorded_at"]);
    let shown = node.cli(&["diff", &time, "5"]).exits(0).says("2 records changed").stdout;
    assert!(shown.contains("- text       Free\n+ text       Paid\n"), "{shown}");
    assert_eq!(node.cli(&["diff", "4", "--json"]).exits(0).json()["items"][2]["after"]["result"], "Shipped");
    let listed = node.cli(&["events", "--run", "a", "--type", "task_created,task_completed", "--json"]);
    assert_eq!(column(listed.exits(0).json()["items"].as_array().unwrap(), "id"), ["1.0", "6.0"]);
}

async fn a_follower_gets_each_event_once_across_a_restart(ledger: Ledger) {
    let mut nodes = ledger.start_all().await;
    let mut events = nodes[0].agent().retries(u32::MAX).list_events(ListEvents::default()).limit(1).follow();
    let (first, ()) = tokio::join!(next(&mut events), write_history(nodes.last().unwrap()));
    let mut seen = vec![first.unwrap().id];
    while seen.len() < ALL.len() {
        seen.push(next(&mut events).await.unwrap().id);
    }
    assert_eq!(seen, ALL);

    let node = &mut nodes[0];
    node.stop().await;
    assert!(!node.stderr().contains("did not finish"), "the stream held up the shutdown");
    *node = node.launch().flag("--listen", node.url().trim_start_matches("http://")).start().await;
    node.http().post("progress", json!({"text": "Back"})).await.ok();
    assert_eq!(next(&mut events).await.unwrap().id, "7.0");
}

/// Asks for a stream, and reads it until it holds `text`.
async fn follow_raw(node: &Node, headers: &str, text: &str) -> (TcpStream, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let mut stream = socket.connect(node.url().trim_start_matches("http://").parse().unwrap()).await.unwrap();
    let request = format!(
        "GET /v1/spaces/default/events HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\
         Authorization: Bearer {}\r\n{headers}\r\n",
        node.agent_token()
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut read = Vec::new();
    while !holds(&read, text) {
        assert_ne!(tokio::time::timeout(PATIENCE, stream.read_buf(&mut read)).await.unwrap().unwrap(), 0);
    }
    (stream, String::from_utf8(read).unwrap())
}

#[tokio::test]
async fn a_stream_resumes_inside_a_commit() {
    let node = Ledger::embedded().start().await;
    write_history(&node).await;
    for (last, rest) in [("3.0", &ALL[3..]), ("3.1", &ALL[4..]), ("3", &ALL[4..]), ("0", &ALL)] {
        let (_, read) = follow_raw(&node, &format!("Last-Event-ID: {last}\r\n"), "id: 6.0\n").await;
        assert!(read.contains("content-type: text/event-stream"));
        assert_eq!(Vec::from_iter(read.lines().filter_map(|line| line.strip_prefix("id: "))), rest);
    }
    for (path, last, field) in
        [("events", "x", "Last-Event-ID"), ("events", "7.0", "Last-Event-ID"), ("events?at=1", "1", "at")]
    {
        let request =
            node.http().get(path).header("Accept", "text/event-stream").header("Last-Event-ID", last);
        assert_eq!(request.await.refused("invalid_request")["field"], field);
    }
}

#[tokio::test]
async fn revoking_a_token_ends_its_stream() {
    let node = Ledger::embedded().start().await;
    let owner = node.owner_http();
    let token = owner.post("/v1/tokens", json!({"name": "watcher", "role": "reader"})).await.ok();
    owner.post("progress", json!({"text": "Before"})).await.ok();
    let mut events = node.client(&text(&token["token"])).list_events(ListEvents::default()).follow();
    assert_eq!(next(&mut events).await.unwrap().id, "1.0");
    owner.request("DELETE", &format!("/v1/tokens/{}", text(&token["id"]))).await.ok();
    owner.post("progress", json!({"text": "After"})).await.ok();
    assert_eq!(next(&mut events).await.unwrap_err().code(), Code::Unauthorized);
}

#[tokio::test]
async fn followers_that_never_read_hold_nobody_up_and_are_bounded() {
    let node = Ledger::embedded().start().await;
    let mut stalled = Vec::new();
    for _ in 0..3 {
        stalled.push(follow_raw(&node, "", "200 OK").await);
    }
    let mut events = node.owner().list_events(ListEvents::default()).follow();
    // More than the buffers between a node and a follower hold.
    for seq in 1..=32 {
        node.http().post("progress", json!({"text": "word ".repeat(50_000)})).await.ok();
        assert_eq!(next(&mut events).await.unwrap().seq, seq);
    }

    let at_the_end = "Last-Event-ID: 32\r\n";
    while stalled.len() < 64 {
        stalled.push(follow_raw(&node, at_the_end, "200 OK").await);
    }
    follow_raw(&node, at_the_end, "64 followers already").await;
    stalled.clear();
    let is_let_in =
        async || follow_raw(&node, at_the_end, "\r\n\r\n").await.1.contains("200 OK").then_some(());
    eventually("a closed stream gave up its place", is_let_in).await;
}

async fn admins_see_void_commits_and_set_aside_records(ledger: Ledger) {
    let mut node = ledger.start().await;
    node.http().post("progress", json!({"text": "Private", "run": "a"})).key("once").await.ok();
    node.stop().await;
    let log = ledger.open_log();
    let (signer, records) = (log.signer().await, log.records().await);
    let own = records.iter().find_map(|record| {
        match Body::decode(&signer.authenticate(record.partition, &record.bytes)?) {
            Ok(Body::Commit(commit)) if commit.space == "default" => Some((record.partition, commit)),
            _ => None,
        }
    });
    let (partition, commit) = own.unwrap();
    let mut rival = Commit { id: CommitId(random()), ..commit.clone() };
    rival.events[0].words = None;
    let guards = vec![Guard { stream: StreamId(random()), last: Some(commit.id) }];
    let loser = Commit { key: None, guards, ..rival.clone() };
    for void in [&commit, &rival, &loser] {
        log.append(partition, signer.frame(partition, void).unwrap()).await;
    }
    log.append(partition, commit.encode()).await;
    drop(log);
    node.restart().await;

    let owner = node.owner_http();
    let void = owner.list("void-commits?limit=2").await;
    assert_eq!(column(&void, "cause"), ["duplicate", "key_used", "guard_failed"]);
    assert_eq!((&void[2]["type"], &void[2]["run"]), (&json!("progress_logged"), &json!("a")));
    assert!(!json!(void).to_string().contains("Private"));
    let set_aside = node.cli(&["events", "--set-aside", "--owner", "--json"]).exits(0).json();
    assert_eq!(set_aside["items"][0]["size"], commit.encode().len());
    assert_eq!(set_aside["items"][0]["offset"], void[2]["offset"].as_u64().unwrap() + 1);

    let tenant = json!({"name": "tenant", "kind": "human", "role": "admin", "spaces": ["default"]});
    let tenant = owner.token(&node.token(tenant).await);
    assert_eq!(tenant.list("void-commits").await, void);
    tenant.get("/v1/set-aside-records").await.refused("forbidden");
    tenant.post("/v1/verifications", json!({})).await.refused("forbidden");
    let verified = node.cli(&["verify", "--json"]).exits(0).json();
    assert_eq!((&verified["void_commits"], &verified["set_aside_records"]), (&json!(3), &json!(1)));
}
