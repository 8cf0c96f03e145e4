"""The store: the same answers as LangGraph's own, and what people can do to its items."""

import asyncio

import pytest
from langgraph.store.memory import InMemoryStore

from daybook import Refused
from daybook.langgraph import DaybookStore

ANN, BOB = ("users", "ann"), ("users", "bob")
ITEMS = [
    (ANN, "food", {"likes": "green curry", "stars": 5, "from": {"city": "Oslo"}}),
    (ANN, "drink", {"likes": "tea", "stars": 2, "tags": ["hot"]}),
    ((*ANN, "work"), "desk", {"text": "Stands at a desk", "stars": 3}),
    (("users", "anna"), "food", {"likes": "red curry", "stars": 4}),
    (("users/ann",), "food", {"stars": 0}),
    (("users",), "ann/food", {"text": "{}", "stars": 1}),
    *((BOB, key, {"key": key, "stars": 1}) for key in ["a", "a ", "é", "e\u0301", "%2F", "/", ""]),
]


def seen(items):
    return sorted((item.namespace, item.key, str(item.value)) for item in items)


def test_it_answers_as_the_in_memory_store_does(client):
    ours, theirs = DaybookStore(client), InMemoryStore()
    client.save_finding(topic="users/ann/food", text="No item of the store")
    for store in (ours, theirs):
        for item in ITEMS:
            store.put(*item)
        store.put(BOB, "gone", {"stars": 9})
        store.delete(BOB, "gone")
        store.delete(BOB, "never there")
    assert [ours.get(namespace, key).value for namespace, key, _ in ITEMS] == [value for *_, value in ITEMS]
    assert ours.get(BOB, "gone") is None

    filters = [
        None,
        {"stars": {"$gte": 2, "$lt": 5}},
        {"from": {"city": "Oslo"}},
        {"tags": ["hot"]},
        {"likes": {"$ne": "tea"}},
    ]
    for prefix in [(), ("users",), ANN, ("user",)]:
        for wanted in filters:
            assert seen(ours.search(prefix, filter=wanted, limit=50)) == seen(
                theirs.search(prefix, filter=wanted, limit=50)
            )
    for asked in [
        {},
        {"prefix": ANN},
        {"prefix": ("*", "ann")},
        {"suffix": ("work",)},
        {"max_depth": 1},
        {"offset": 1, "limit": 2},
    ]:
        assert ours.list_namespaces(**asked) == theirs.list_namespaces(**asked)
    assert seen(ours.search(BOB, limit=4) + ours.search(BOB, offset=4)) == seen(theirs.search(BOB))


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"text": "Plain words"},
        {"text": " "},
        {"text": '{"a": 1}'},
        {"text": 5},
        {"a\n": "\\n\\\n\t\r"},
        {"n": 2**70},
    ],
)
def test_a_value_comes_back_as_it_went_in(client, value):
    store = DaybookStore(client)
    asyncio.run(store.aput(ANN, "k", value))
    assert asyncio.run(store.aget(ANN, "k")).value == value


def test_a_query_is_ranked_by_daybook_within_its_namespace(client):
    store = DaybookStore(client)
    for item in ITEMS[:4]:
        store.put(*item)
    store.put(ANN, "unlisted", {"likes": "curry"}, index=False)
    store.put(ANN, "story", {"text": "Once upon a time.\nCurry was served."})
    store.put(ANN, "note", {"note": "First line.\nSaffron on the second."})
    assert [item.key for item in store.search(ANN, query="green curry")] == ["food", "story"]
    assert [item.key for item in store.search(ANN, query="saffron")] == ["note"]
    found = store.search(("users",), query="curry", filter={"stars": 4})
    assert [(item.namespace, item.score > 0) for item in found] == [(("users", "anna"), True)]


def test_a_query_logs_no_hit_as_served(client):
    store = DaybookStore(client.run("monday"))
    store.put(ANN, "food", {"likes": "curry"})
    assert [item.key for item in store.search(ANN, query="curry")] == ["food"]
    assert client.list_served("monday").items == []


def test_a_person_sees_corrects_and_erases_an_item(client, owner):
    store = DaybookStore(client, subject=lambda namespace: namespace[1])
    store.put(ANN, "food", {"likes": "curry"})
    store.put(BOB, "food", {"likes": "curry"})
    [finding] = owner.list_findings(subject="ann").items
    assert (finding.topic, finding.model_written) == ("langgraph/users/ann/food", True)

    owner.save_finding(topic=finding.topic, subject="ann", text="Allergic to curry")
    store.put(ANN, "food", {"likes": "more curry"})
    corrected = [store.get(ANN, "food"), *store.search(ANN), *store.search(ANN, query="curry")]
    assert [item.value for item in corrected] == [{"text": "Allergic to curry"}] * 3
    assert len(owner.list_reviews().items) == 1
    with pytest.raises(Refused, match="rank of a human"):
        store.delete(ANN, "food")

    owner.erase(subject="ann")
    assert store.get(ANN, "food") is None
    assert [item.namespace for item in store.search((), query="curry")] == [BOB]


def test_an_item_expires_unless_it_is_put_again_with_no_ttl(client):
    store = DaybookStore(client)
    for key in ("brief", "lasting"):
        store.put(ANN, key, {"n": 1}, ttl=60)
    store.put(ANN, "lasting", {"n": 1})
    store.put(ANN, "over", {"n": 1}, ttl=-1)
    assert store.get(ANN, "over") is None
    assert [finding.expires_at is None for finding in client.list_findings().items] == [False, True]
