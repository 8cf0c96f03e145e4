"""A store. An item is a finding on the topic `langgraph/NAMESPACE/KEY`, so people can read, correct and erase it."""

import asyncio
import hashlib
import heapq
import itertools
import json
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from .._client import Client
from .._wire import to_json
from ..errors import Refused
from ..models import Finding, Hit

Namespace = tuple[str, ...]
ROOT = "langgraph"
PAGE_ITEMS_MAX = 1000
ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class DaybookStore(BaseStore):
    """Long-term memory, as findings. A `query` is ranked by Daybook's search, so it needs no embedding set-up.

    `subject` says whom the items of a namespace are about, for erasure. It must always give the same answer.
    The async methods run on worker threads.
    """

    supports_ttl = True

    def __init__(
        self,
        client: Client,
        *,
        subject: Callable[[Namespace], str | None] = lambda _: None,
        allow_credentials: bool = False,
    ) -> None:
        self._client = client
        self._subject = subject
        self._allow_credentials = allow_credentials

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """One after another, so each sees the ones before it."""
        return [self._apply(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _apply(self, op: Op) -> Result:
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        if isinstance(op, GetOp):
            if (found := self._find(op)) is None:
                return None
            time = found.occurred_at
            return Item(
                namespace=op.namespace, key=op.key, value=_value(found.text), created_at=time, updated_at=time
            )
        if op.value is None:
            self._delete(op)
        else:
            self._put(op, op.value)
        return None

    def _find(self, op: GetOp | PutOp) -> Finding | None:
        client, topic = self._client, _topic(*op.namespace, op.key)
        found = client.stream(client.list_findings, topic=topic, subject=self._subject(op.namespace))
        return next(found, None)

    def _put(self, op: PutOp, value: Mapping[str, Any]) -> None:
        prefixes = [] if op.index is False else [op.namespace[:end] for end in range(len(op.namespace) + 1)]
        expires_at = None if op.ttl is None else datetime.now(UTC) + timedelta(minutes=op.ttl)

        def save() -> Finding:
            return self._client.save_finding(
                topic=_topic(*op.namespace, op.key),
                text=_text(value),
                subject=self._subject(op.namespace),
                labels=[ROOT, *map(_bucket, prefixes)],
                expires_at=expires_at,
                allow_credentials=self._allow_credentials or None,
            )

        # Saving the same words with less said about them takes nothing away, so an old expiry would stay.
        saved = save()
        if expires_at is None and saved.expires_at is not None and saved.state == "current":
            self._client.retract_finding(saved.id, version=saved.version, reason="Its expiry was lifted.")
            save()

    def _delete(self, op: PutOp) -> None:
        if (found := self._find(op)) is None:
            return
        try:
            self._client.retract_finding(found.id, version=found.version, reason="Deleted from the store.")
        except Refused as error:
            # A rival may have deleted it first.
            if error.code != "wrong_state":
                raise

    def _under(self, prefix: Namespace) -> Iterator[Finding]:
        client, start = self._client, _topic(*prefix, "")
        return client.stream(client.list_findings, topic_prefix=start, order="newest", limit=PAGE_ITEMS_MAX)

    def _hits(self, query: str, prefix: Namespace) -> Iterator[Hit]:
        # With no run: most of these hits are dropped below, and must not be logged as served.
        client, start, seen = self._client._with(_run=None), _topic(*prefix, ""), set()
        labelled = client.stream(client.search, q=query, type=["finding"], label=[_bucket(prefix)])
        # Whoever corrects an item may leave its labels out.
        corrected = client.stream(client.search, q=query, type=["finding"], author_kind=["human", "system"])
        for hit in heapq.merge(labelled, corrected, key=lambda hit: -hit.score):
            # `get` does not reach an inherited space either.
            if (hit.title or "").startswith(start) and hit.space == client._space and hit.id not in seen:
                seen.add(hit.id)
                yield hit

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix, wanted = op.namespace_prefix, op.filter or {}
        if op.query and op.query.strip():
            items = (_item(hit.title or "", hit, hit.score) for hit in self._hits(op.query, prefix))
        else:
            items = (_item(found.topic, found, None) for found in self._under(prefix))
        matching = (it for it in items if all(_meets(it.value.get(name), wanted[name]) for name in wanted))
        return list(itertools.islice(matching, op.offset, op.offset + op.limit))

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((it.path for it in conditions if it.match_type == "prefix"), ())
        fixed = tuple(itertools.takewhile(lambda part: part != "*", prefix))
        every = {_parts(found.topic)[:-1] for found in self._under(fixed)}
        matching = {it[: op.max_depth] for it in every if all(_fits(it, each) for each in conditions)}
        return sorted(matching)[op.offset : op.offset + op.limit]


def _topic(*parts: str) -> str:
    return "/".join([ROOT, *map(_escape, parts)])


def _escape(part: str) -> str:
    """Topics that differ only in outer spaces or in Unicode's composition are one topic, and keys are not."""
    if part != part.strip() or not unicodedata.is_normalized("NFC", part):
        return quote(part, safe="")
    return part.replace("%", "%25").replace("/", "%2F")


def _parts(topic: str) -> Namespace:
    return tuple(map(unquote, topic.split("/")[1:]))


def _bucket(prefix: Namespace) -> str:
    """A label that narrows a search. Labels outlive erasure, so it has too few bits to name anybody."""
    return f"{ROOT}:{len(prefix)}:{hashlib.sha256(json.dumps(prefix).encode()).hexdigest()[:3]}"


def _text(value: Mapping[str, Any]) -> str:
    text = value.get("text")
    if isinstance(text, str) and text.strip() and _value(text) == value:
        return text
    text = json.dumps(json.loads(to_json("value", value)), ensure_ascii=False)
    # Spelled as a letter, a line break would run into the next word, and a search would miss that.
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[0]), text)


def _value(text: str) -> dict[str, Any]:
    """A person may write plain words where there was JSON."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        value = None
    return value if isinstance(value, dict) else {"text": text}


def _item(topic: str, found: Finding | Hit, score: float | None) -> SearchItem:
    *namespace, key = _parts(topic)
    return SearchItem(tuple(namespace), key, _value(found.text), found.occurred_at, found.occurred_at, score)


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    path = condition.path
    end = (
        namespace[: len(path)]
        if condition.match_type == "prefix"
        else namespace[len(namespace) - len(path) :]
    )
    return len(namespace) >= len(path) and all(
        want in ("*", part) for want, part in zip(path, end, strict=True)
    )


def _meets(value: Any, wanted: Any) -> bool:
    """Whether a value passes one of LangGraph's filters."""
    if not isinstance(wanted, dict):
        return bool(value == (list(wanted) if isinstance(wanted, tuple) else wanted))
    if any(name.startswith("$") for name in wanted):
        return all(_compares(value, name, other) for name, other in wanted.items())
    return isinstance(value, dict) and all(_meets(value.get(name), wanted[name]) for name in wanted)


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == other) == (name == "$eq")
    if name not in ORDERINGS:
        raise ValueError(f"a filter has {name}, but the operators are $eq, $ne, {', '.join(ORDERINGS)}")
    try:
        return bool(ORDERINGS[name](value, other))
    except TypeError:
        return False
