//! Search: what it finds, what it must never find, and how its index keeps up.

use std::time::Duration;

use daybook_api::Time;
use daybook_tests::*;
use serde_json::{Value, json};

on_both!(
    a_write_is_found_by_the_next_search_on_any_node,
    an_erased_word_leaves_the_index_and_its_files,
    a_space_searches_what_it_inherits_and_what_the_token_may_read,
);

/// One field of each hit, best first.
async fn found(http: &Http, query: &str, field: &str) -> Vec<String> {
    column(&http.list(&format!("search?{query}")).await, field)
}

async fn sorted(http: &Http, query: &str) -> Vec<String> {
    let mut texts = found(http, query, "text").await;
    texts.sort();
    texts
}

pub async fn save(http: &Http, topic: &str, text: &str, mut fields: Value) -> String {
    (fields["topic"], fields["text"]) = (json!(topic), json!(text));
    add(http, "findings", fields).await
}

pub async fn add(http: &Http, path: &str, fields: Value) -> String {
    text(&http.post(path, fields).await.ok()["id"])
}

fn soon() -> Time {
    Time::from_micros(Time::now().as_micros() + Duration::from_secs(3).as_micros() as i64)
}

async fn a_write_is_found_by_the_next_search_on_any_node(ledger: Ledger) {
    let nodes = ledger.start_all().await;
    let (writer, reader) = (nodes[0].http(), nodes[nodes.len() - 1].http());
    for number in 0..20 {
        let id = save(&writer, &format!("topic {number}"), &format!("marker{number}"), json!({})).await;
        assert_eq!(found(&reader, &format!("q=marker{number}"), "id").await, [id]);
    }
    let (whole, paged) =
        (found(&reader, "q=topic", "id").await, found(&reader, "q=topic&limit=3", "id").await);
    assert_eq!((whole.len(), &whole), (20, &paged));
    assert_eq!(reader.get("status").await.ok()["embedding_backlog"], 0);
}

#[tokio::test]
async fn cjk_and_identifiers_find_their_notes_and_any_string_is_a_query() {
    let node = Ledger::embedded().start().await;
    let http = node.http();
    let notes =
        ["重启后watchdog会校验用户身份", "use billing-api-dev", "see ADR-0005", "in src/main.rs", "9 GB/s"];
    let decoys = ["the billing api for dev", "ADR 0004 has 0005 lines", "main src has rs", "GB and s"];
    for (number, note) in notes.iter().chain(&decoys).enumerate() {
        save(&http, &format!("n{number}"), note, json!({})).await;
    }
    let queries = ["用户身份", "用户", "watchdog", "billing-api-dev", "ADR-0005", "src/main.rs", "GB/s"];
    for (query, note) in queries.into_iter().zip([0, 0, 0, 1, 2, 3, 4]) {
        assert_eq!(found(&http, &format!("q={query}"), "text").await[0], notes[note], "{query}");
    }
    assert_eq!(found(&http, "q=%22watchdog:%20(", "text").await, [notes[0]]);
    for query in ["", "%22", "*", "%00", "nowhere"] {
        assert_eq!(found(&http, &format!("q={query}"), "id").await.len(), 0, "{query}");
    }
    for (query, field) in [("q=a&kind=fcat", "kind"), ("q=a&type=note", "type"), ("q=a&cursor=x", "cursor")] {
        assert!(
            text(&http.get(&format!("search?{query}")).await.refused("invalid_request")["detail"])
                .contains(field)
        );
    }
}

#[tokio::test]
async fn every_type_is_found_and_corrected_words_are_not() {
    let node = Ledger::embedded().start().await;
    let (http, owner) = (node.http(), node.owner_http());
    add(&http, "tasks", json!({"id": "t", "title": "Feed the quokka", "subject": "zoo"})).await;
    let fence = http.post("claims", json!({"run": "r"})).await.ok()["fence"].clone();
    add(&http, "tasks/t/comments", json!({"text": "quokka comment"})).await;
    add(&http, "tasks/t/checkpoints", json!({"step": "quokka step", "fence": fence})).await;
    add(&http, "tasks/t/approvals", json!({"text": "quokka approval", "fence": fence})).await;
    let entry = add(&http, "progress", json!({"text": "quokka progress", "task": "t"})).await;
    add(&http, "runs/r/handoff", json!({"summary": "stopped", "next": "quokka handoff"})).await;
    add(&owner, "contexts", json!({"name": "c", "text": "quokka context"})).await;
    add(&owner, "skills", json!({"name": "s", "description": "quokka skill", "text": "steps"})).await;
    add(&http, "sources", json!({"name": "g.md", "text": "# One\nnothing\n\n# Two\nquokka source"})).await;
    add(&http, "artifacts", json!({"name": "a.txt", "description": "quokka artifact", "chunks": []})).await;
    let correction =
        json!({"record": entry, "produced": "wombat", "accepted": "quokka", "rule": "name the quokka"});
    let rule = text(&owner.post("corrections", correction).await.ok()["finding"]);
    save(&http, "edited", "numbat", json!({})).await;
    save(&owner, "edited", "bilby", json!({})).await;

    let mut types = found(&http, "q=quokka", "type").await;
    types.sort();
    let all =
        "approval artifact checkpoint comment context correction finding handoff progress skill source task";
    assert_eq!(types.join(" "), all);
    assert_eq!(found(&http, "q=quokka&type=source", "citation").await, ["g.md#L4-L5"]);
    assert_eq!(sorted(&http, "q=wombat+numbat+bilby").await, ["bilby"]);

    // What belongs to a task shares its subject, also after that changes.
    http.patch("tasks/t", json!({"subject": "farm"})).await.ok();
    assert_eq!(found(&http, "q=quokka&subject=farm", "type").await.len(), 5);
    assert_eq!(found(&http, "q=quokka&subject=zoo&type=comment,progress,task", "type").await.len(), 0);
    owner.post(&format!("findings/{rule}/retract"), json!({"reason": "wrong"})).await.ok();
    assert_eq!(found(&http, "q=quokka&type=finding,correction", "type").await.len(), 0);
}

#[tokio::test]
async fn filters_narrow_and_explain_adds_up() {
    let node = Ledger::embedded().start().await;
    let (http, owner) = (node.http(), node.owner_http());
    let old = json!({"kind": "lesson", "labels": ["ops"], "run": "r", "occurred_at": "2020-01-01T00:00:00Z"});
    save(&http, "a", "deploy a", old).await;
    save(&owner, "b", "deploy b", json!({"subject": "ada"})).await;
    save(&http, "b", "deploy proposed", json!({"subject": "ada"})).await;
    for filter in ["kind=lesson", "label=ops", "by_run=r", "until=2021-01-01T00:00:00Z", "author_kind=agent"]
    {
        assert_eq!(sorted(&http, &format!("q=deploy&{filter}")).await, ["deploy a"], "{filter}");
    }
    for filter in ["subject=ada", "since=2021-01-01T00:00:00Z", "author_kind=human"] {
        assert_eq!(sorted(&http, &format!("q=deploy&{filter}")).await, ["deploy b"], "{filter}");
    }
    assert_eq!(sorted(&http, "q=deploy&review=proposed").await, ["deploy proposed"]);

    let hit = &http.list("search?q=deploy&explain=true&run=reader").await[0];
    let sum: f64 = hit["score_parts"].as_object().unwrap().values().filter_map(Value::as_f64).sum();
    assert!((sum - hit["score"].as_f64().unwrap()).abs() < 1e-4, "{hit}");
    assert_eq!(column(&http.list("runs/reader/served").await, "via"), ["search", "search"]);
}

#[tokio::test]
async fn only_what_is_current_is_found_and_time_alone_changes_that() {
    let node = Ledger::embedded().start().await;
    let (http, owner) = (node.http(), node.owner_http());
    let retracted = save(&http, "retracted", "price retracted", json!({})).await;
    http.post(&format!("findings/{retracted}/retract"), json!({"reason": "wrong"})).await.ok();
    let rejected = save(&http, "rejected", "price rejected", json!({})).await;
    owner.post(&format!("findings/{rejected}/reject"), json!({"reason": "wrong"})).await.ok();
    save(&http, "plan", "price superseded", json!({})).await;
    save(&http, "plan", "price early", json!({})).await;
    let change = soon();
    save(&http, "plan", "price late", json!({"valid_from": change})).await;
    save(&http, "offer", "price offer", json!({"expires_at": change})).await;
    let before = sorted(&http, "q=price").await;
    if Time::now() < change {
        assert_eq!(before, ["price early", "price offer"]);
    }
    wait_until(change).await;
    assert_eq!(sorted(&http, "q=price").await, ["price late"]);
    assert_eq!(sorted(&http, "q=superseded+early").await.len(), 0);
    assert_eq!(sorted(&http, "q=price&review=rejected").await, ["price rejected"]);
    assert_eq!(sorted(&http, "q=price&at=5").await, ["price superseded"]);
}

#[tokio::test]
async fn what_a_token_may_not_see_takes_no_place_in_its_page() {
    let node = Ledger::embedded().start().await;
    let owner = node.owner_http();
    owner.patch("policy", json!({"sensitive_role": "admin"})).await.ok();
    for number in 0..12 {
        save(&owner, &format!("bob {number}"), "invoice invoice", json!({"subject": "bob"})).await;
        let secret = json!({"subject": "ada", "sensitivity": "personal"});
        save(&owner, &format!("secret {number}"), "invoice invoice", secret).await;
    }
    save(&owner, "general", "invoice invoice", json!({})).await;
    save(&owner, "own", "one invoice among many other words", json!({"subject": "ada"})).await;
    add(&owner, "contexts", json!({"name": "tone", "text": "quote each invoice by its long number"})).await;
    let token =
        json!({"name": "ada", "kind": "agent", "role": "writer", "spaces": ["default"], "subject": "ada"});
    let bound = node.http().token(&node.token(token).await);

    let page = bound.get("search?q=invoice&limit=2").await.ok();
    let mut titles = column(page["items"].as_array().unwrap(), "title");
    titles.sort();
    assert_eq!((titles, &page["next"]), (vec!["own".to_owned(), "tone".to_owned()], &Value::Null));
    assert_eq!(found(&bound, "q=invoice&subject=bob", "id").await.len(), 0);
    let pack = bound.post("recall", json!({"goal": "invoice", "explain": true})).await.ok();
    assert_eq!(column(pack["items"].as_array().unwrap(), "type"), ["context", "finding"]);
    assert_eq!(found(&node.http(), "q=invoice", "id").await.len(), 15);
}

async fn a_space_searches_what_it_inherits_and_what_the_token_may_read(ledger: Ledger) {
    let node = ledger.start().await;
    let owner = node.owner_http();
    for name in ["company", "team", "other"] {
        add(&owner, "/v1/spaces", json!({"name": name})).await;
        add(&owner.space(name), "progress", json!({"text": format!("deploy in {name}")})).await;
    }
    owner.space("team").patch("policy", json!({"inherits": "company"})).await.ok();
    let token = json!({"name": "a", "kind": "agent", "role": "writer", "spaces": ["team", "default"]});
    let agent = node.http().token(&node.token(token).await).space("team");
    for topic in ["day", "hour"] {
        save(&owner.space("company"), topic, &format!("deploy company {topic}"), json!({})).await;
    }
    save(&owner.space("team"), "day", "deploy team day", json!({})).await;
    save(&agent, "hour", "deploy whenever", json!({})).await;
    save(&owner, "own", "deploy default", json!({})).await;

    // The human's finding overrides the inherited one, and the agent's does not.
    let own = ["deploy company hour", "deploy in team", "deploy team day", "deploy whenever"];
    assert_eq!(sorted(&agent, "q=deploy").await, own);
    assert_eq!(sorted(&agent, "q=deploy&spaces=default").await.len(), own.len() + 1);
    for space in ["other", "company", "absent"] {
        agent.get(&format!("search?q=deploy&spaces={space}")).await.refused("not_found");
        agent.post("recall", json!({"goal": "deploy", "spaces": [space]})).await.refused("not_found");
    }
    let pack = agent.post("recall", json!({"goal": "deploy", "spaces": ["default"], "run": "r"})).await.ok();
    let pack = text(&pack["text"]);
    assert!(own.iter().chain(&["deploy default"]).all(|note| pack.contains(note)), "{pack}");
    assert!(!pack.contains("company day") && !pack.contains("in company"), "{pack}");
    assert!(column(&agent.list("runs/r/served").await, "space").contains(&"company".to_owned()));
}

async fn an_erased_word_leaves_the_index_and_its_files(ledger: Ledger) {
    let mut node = ledger.start().await;
    let is_on_disk = |node: &Node, word: &str| {
        let files = files_under(&node.data().join("views/search"));
        files.iter().any(|file| holds(&std::fs::read(file).unwrap_or_default(), word))
    };
    let id = save(&node.http(), "pet", "9qzxjkwvqz", json!({})).await;
    save(&node.http(), "kept", "harmless", json!({})).await;
    assert_eq!(found(&node.http(), "q=9qzxjkwvqz", "id").await, [id.as_str()]);
    node.restart().await;

    // Terms are stored by their letters in an automaton, so the record's id stands in for them here.
    assert!(is_on_disk(&node, &id));
    add(&node.owner_http(), "erasures", json!({"record": id})).await;
    for query in ["q=9qzxjkwvqz", "q=9qzxjkwvqz&at=2"] {
        assert_eq!(found(&node.http(), query, "id").await.len(), 0);
    }
    eventually("the index was purged", async || (!is_on_disk(&node, &id)).then_some(())).await;
    node.rebuild().await;
    assert_eq!(sorted(&node.http(), "q=9qzxjkwvqz+harmless").await, ["harmless"]);
    add(&node.owner_http(), "erasures", json!({"whole_space": true})).await;
    save(&node.http(), "new", "harmless again", json!({})).await;
    assert_eq!(sorted(&node.http(), "q=harmless").await, ["harmless again"]);
}

#[tokio::test]
async fn a_lost_or_damaged_index_is_filled_again() {
    let mut node = Ledger::embedded().start().await;
    let folder = node.data().join("views/search");
    save(&node.http(), "a", "survivor", json!({})).await;
    node.kill();
    node.restart().await;
    assert_eq!(sorted(&node.http(), "q=survivor").await, ["survivor"]);
    node.stop().await;
    for file in files_under(&folder).iter().filter(|file| file.extension().is_some_and(|kind| kind == "term"))
    {
        std::fs::write(file, "damaged").unwrap();
    }
    node.restart().await;
    assert_eq!(sorted(&node.http(), "q=survivor").await, ["survivor"]);
    node.stop().await;
    std::fs::remove_dir_all(&folder).unwrap();
    node.restart().await;
    assert_eq!(sorted(&node.http(), "q=survivor").await, ["survivor"]);
}

#[tokio::test]
async fn the_real_model_finds_a_paraphrase_and_a_bad_one_stops_the_start() {
    let ledger = Ledger::embedded();
    ledger
        .launch()
        .flag("--embedder", ledger.folder())
        .refusal()
        .await
        .says("cannot load the embedding model");
    let mut node = ledger.start().await;
    save(&node.http(), "commute", "The automobile would not start this morning", json!({})).await;
    save(&node.http(), "dinner", "Pasta with tomato sauce", json!({})).await;
    assert_eq!(found(&node.http(), "q=car+trouble", "title").await.len(), 0);
    node.stop().await;

    let node = ledger.launch().flag("--embedder", "Xenova/all-MiniLM-L6-v2").start().await;
    let http = node.http();
    let is_embedded = async || (http.get("status").await.ok()["embedding_backlog"] == 0).then_some(());
    eventually("the backlog was embedded", is_embedded).await;
    assert_eq!(found(&http, "q=car+trouble", "title").await, ["commute"]);
}

#[tokio::test]
async fn a_long_past_is_ranked_in_part_and_says_so() {
    let node = Ledger::embedded().start().await;
    let http = node.http();
    save(&http, "kept", "walrus as it still is", json!({})).await;
    save(&http, "changed", "walrus as it was", json!({})).await;
    crate::rebuilds::fill(&http, 5000).await;
    let seq = http.seq().await;
    save(&http, "changed", "otter", json!({"expected_version": 1})).await;
    save(&http, "later", "walrus to come", json!({})).await;

    assert_eq!(
        sorted(&http, &format!("q=walrus&at={seq}")).await,
        ["walrus as it still is", "walrus as it was"]
    );
    for (at, is_partial) in [(2, false), (seq, true)] {
        let pack = http.post("recall", json!({"goal": "walrus", "at": at})).await.ok();
        assert_eq!(pack["partial"] == true, is_partial);
        let has = |words| text(&pack["text"]).contains(words);
        assert!(has("as it was") && has("as it still is") && !has("otter") && !has("to come"), "{pack}");
    }
}
