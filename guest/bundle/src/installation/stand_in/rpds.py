"""Probate's stand-in for the native part of rpds-py, as far as `referencing` and `jsonschema` need it.

`probate pack` wrote this file; it is no part of rpds-py. Each change copies the collection, where the original
shares it. Maps and sets keep the order of insertion, where the original's order differs from run to run.
"""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, Reversible, Set, ValuesView
from types import GenericAlias
from typing import Any

__all__ = ["HashTrieMap", "HashTrieSet", "List"]

Pairs = Mapping[Any, Any] | Iterable[tuple[Any, Any]]


class _Collection:
    __slots__ = ("_items",)
    _items: Any

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    def __iter__(self) -> Iterator[Any]:
        items: Iterable[Any] = self._items
        return iter(items)

    def __len__(self) -> int:
        return len(self._items)

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self._items,)


def _as_dict(pairs: Any) -> dict[Any, Any]:
    if type(pairs) is HashTrieMap:
        items: dict[Any, Any] = pairs._items
        return items
    return dict(pairs.items() if isinstance(pairs, Mapping) else pairs)


class HashTrieMap(_Collection):
    __slots__ = ()

    def __init__(self, value: Pairs | None = None, **more: Any) -> None:
        self._items = more if value is None else _as_dict(value) | more

    def __getitem__(self, key: object) -> Any:
        return self._items[key]

    def __eq__(self, other: object) -> bool:
        return bool(self._items == other._items) if type(other) is HashTrieMap else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return f"HashTrieMap({self._items!r})"

    @classmethod
    def convert(cls, value: Pairs) -> HashTrieMap:
        return value if type(value) is HashTrieMap else HashTrieMap(_as_dict(value))

    @classmethod
    def fromkeys(cls, keys: Iterable[Any], val: object = None) -> HashTrieMap:
        return HashTrieMap(dict.fromkeys(keys, val))

    def get(self, key: object, default: object = None) -> Any:
        return self._items.get(key, default)

    def keys(self) -> KeysView[Any]:
        return _as_dict(self).keys()

    def values(self) -> ValuesView[Any]:
        return _as_dict(self).values()

    def items(self) -> ItemsView[Any, Any]:
        return _as_dict(self).items()

    def insert(self, key: object, value: object) -> HashTrieMap:
        changed = HashTrieMap(self)
        changed._items[key] = value
        return changed

    def remove(self, key: object) -> HashTrieMap:
        changed = HashTrieMap(self)
        del changed._items[key]
        return changed

    def discard(self, key: object) -> HashTrieMap:
        return self.remove(key) if key in self._items else self

    def update(self, *maps: Pairs, **more: Any) -> HashTrieMap:
        changed = HashTrieMap(self)
        for pairs in (*maps, more):
            changed._items.update(_as_dict(pairs))
        return changed


class HashTrieSet(_Collection):
    __slots__ = ()

    def __init__(self, value: Iterable[Any] | None = None) -> None:
        self._items = {} if value is None else dict.fromkeys(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Set) and self._items.keys() == set(other)

    def __hash__(self) -> int:
        return hash(frozenset(self._items))

    def __repr__(self) -> str:
        return f"HashTrieSet({{{', '.join(map(repr, self._items))}}})"

    def insert(self, value: object) -> HashTrieSet:
        return self.update([value])

    def remove(self, value: object) -> HashTrieSet:
        changed = self.update()
        del changed._items[value]
        return changed

    def discard(self, value: object) -> HashTrieSet:
        return self.remove(value) if value in self._items else self

    def update(self, *iterables: Iterable[Any]) -> HashTrieSet:
        changed = HashTrieSet()
        changed._items = self._items.copy()
        for values in iterables:
            changed._items.update(dict.fromkeys(values))
        return changed


class List(_Collection):
    __slots__ = ()

    def __init__(self, *elements: Any) -> None:
        # A lone argument holds the elements, and the original reads it backwards.
        only: Reversible[Any] = elements[0] if len(elements) == 1 else elements
        self._items = tuple(reversed(only))[::-1]

    def __eq__(self, other: object) -> bool:
        return bool(self._items == other._items) if type(other) is List else NotImplemented

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        return f"List({list(self._items)!r})"

    def __reversed__(self) -> List:
        return List(self._items[::-1])

    @property
    def first(self) -> Any:
        if not self._items:
            raise IndexError("empty list has no first element")
        return self._items[0]

    @property
    def rest(self) -> List:
        return List(self._items[1:])

    def push_front(self, other: object) -> List:
        return List((other, *self._items))

    def drop_first(self) -> List:
        if not self._items:
            raise IndexError("empty list has no first element")
        return self.rest


Mapping.register(HashTrieMap)
Set.register(HashTrieSet)
