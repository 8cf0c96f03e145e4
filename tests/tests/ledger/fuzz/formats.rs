//! The log's records, the secret file, and the schemas and payloads of custom events.

use data_encoding::HEXLOWER;
use daybook_events::schema::Schema;
use daybook_events::{
    Avro, Body, Event, Frame, KeyId, Keyring, Ledger, LedgerId, Words, WordsKey, built_in_schemas,
};
use daybook_tests::project_path;
use serde_json::{Value, json};

use super::fuzz;

/// The bytes of the lines with these names, or of all.
fn golden(file: &str, names: &[&str]) -> Vec<Vec<u8>> {
    let text = std::fs::read_to_string(project_path("schemas/events/tests/golden").join(file)).unwrap();
    let lines = text.lines().filter_map(|line| line.split_once(' '));
    let lines = lines.filter(|(name, _)| names.is_empty() || names.contains(name));
    lines.map(|(_, hex)| HEXLOWER.decode(hex.as_bytes()).unwrap()).collect()
}

/// Compared as bytes, since a number that is not a number does not equal itself.
fn is_stable<T: Avro>(value: &T) -> bool {
    let bytes = value.encode();
    assert_eq!(T::decode(&bytes).unwrap().encode(), bytes);
    true
}

#[test]
fn frames_commits_events_and_words() {
    let frames = golden("records.txt", &["genesis", "schema_text", "commit"]);
    let bodies = Vec::from_iter(frames.iter().map(|frame| Frame::decode(frame).unwrap().body));
    fuzz("body", &bodies, 4000, |bytes| match Body::decode(bytes) {
        Ok(Body::Commit(commit)) => is_stable(&commit),
        Ok(Body::Genesis(genesis)) => is_stable(&genesis),
        Ok(Body::SchemaText(text)) => is_stable(&text),
        Ok(Body::EpochOpened(opened)) => is_stable(&opened),
        Err(_) => false,
    });
    let ledger = Ledger { id: LedgerId([7; 16]), keyring: Keyring::parse(&Keyring::generate()).unwrap() };
    let genesis = ledger.genesis(0, daybook_events::Micros(1));
    fuzz("frame", &[ledger.frame(0, &genesis).unwrap()], 4000, |bytes| {
        assert!(ledger.authenticate(0, bytes).is_none_or(|body| body == genesis.encode()));
        Frame::decode(bytes).is_ok_and(|frame| is_stable(&frame))
    });
    fuzz("words", &golden("records.txt", &["words"]), 4000, |bytes| {
        Words::decode(bytes).is_ok_and(|it| is_stable(&it))
    });
    fuzz("event", &golden("events.txt", &[]), 10_000, |bytes| {
        let Ok(event) = Event::decode(bytes) else { return false };
        let again = event.encode();
        assert_eq!(Event::decode(&again).unwrap().encode(), again);
        // As `GET /events` shows it.
        json!(event).is_object()
    });
}

#[test]
fn the_secret_file() {
    fuzz("secret", &[Keyring::generate().as_bytes().into()], 1000, |bytes| {
        let Ok(keyring) = Keyring::parse(&String::from_utf8_lossy(bytes)) else { return false };
        let key = WordsKey::new(KeyId([1; 16]), [2; 32]);
        assert_eq!(keyring.unwrap(key.id, &keyring.wrap(&key)).unwrap().disclose(), key.disclose());
        keyring.unwrap(key.id, bytes).is_none()
    });
}

/// With every kind of type, a record that holds itself, and defaults.
fn schema() -> Value {
    json!({"type": "record", "name": "Call", "namespace": "shop", "aliases": ["Old"], "fields": [
        {"name": "id", "type": "long", "aliases": ["number"]},
        {"name": "cost", "type": ["null", "float", "string"], "default": null},
        {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["A", "B"], "default": "A"}},
        {"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": 2}, "default": "ab"},
        {"name": "marks", "type": {"type": "array", "items": "null"}, "default": []},
        {"name": "tags", "type": {"type": "map", "values": ["int", "bytes", "Kind", "boolean"]}, "default": {}},
        {"name": "calls", "type": {"type": "array", "items": "Call"}, "default": []},
        {"name": "share", "type": "double", "default": 0.5},
    ]})
}

fn payload() -> Value {
    let tags = json!({"a": 1, "b": {"bytes": "AAE="}, "c": {"Kind": "B"}, "d": true});
    json!({"id": 7, "cost": 1.5, "kind": "B", "marks": [null], "tags": tags, "calls": [{"id": 8, "kind": "A", "cost": "é"}]})
}

#[test]
fn custom_schemas_and_their_payloads() {
    let sound = Schema::parse(&schema()).unwrap();
    let datum = sound.write(&payload()).unwrap();
    let parse = |bytes: &[u8]| Schema::parse(&serde_json::from_slice(bytes).ok()?).ok();
    let built_in = Vec::from_iter(built_in_schemas().iter().map(|codec| codec.text.into()));
    fuzz("built-in-schema", &built_in, 1500, |bytes| {
        parse(bytes).map(|it| it.check_reads(&it).unwrap()).is_some()
    });
    fuzz("custom-schema", &[schema().to_string().into()], 3000, |bytes| {
        let Some(changed) = parse(bytes) else { return false };
        // What is accepted as a new version reads the old data, and what it writes it reads.
        let read = changed.read(&sound, &datum);
        assert!(read.is_ok() || changed.check_reads(&sound).is_err(), "{read:?}");
        changed.write(&payload()).iter().for_each(|datum| drop(changed.read(&changed, datum).unwrap()));
        changed.read(&changed, &datum).ok();
        true
    });
    fuzz("custom-payload", &[payload().to_string().into()], 3000, |bytes| {
        let datum = serde_json::from_slice(bytes).ok().and_then(|value| sound.write(&value).ok());
        datum.map(|datum| sound.read(&sound, &datum).unwrap()).is_some()
    });
    fuzz("custom-datum", std::slice::from_ref(&datum), 600, |bytes| sound.read(&sound, bytes).is_ok());
}
