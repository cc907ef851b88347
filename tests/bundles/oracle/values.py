"""The classes of which generated values are made. CPython and the subject both import this."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import io
import types
import typing


class Text(str):
    pass


class Stubborn(int):
    def __eq__(self, other):
        return False

    __hash__ = int.__hash__


class Version:
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return self.text == other

    def __hash__(self):
        return hash(self.text)

    def __repr__(self):
        return self.text


class Level(enum.Enum):
    LOW = 1


class Code(enum.IntEnum):
    ONE = 1


@dataclasses.dataclass
class Record:
    a: object
    keys: object


class Pair(typing.NamedTuple):
    a: object
    data: object


class Report:
    def __init__(self, a):
        self.a = a

    @property
    def data(self):
        return [self.a]

    def keys(self):
        return []

    def __repr__(self):
        return "Report"


class Bag:
    def __init__(self, items):
        self._items = items

    def __iter__(self):
        return iter(self._items)

    def __len__(self):
        return len(self._items)

    def __contains__(self, item):
        return item in self._items


MODULES = (collections, datetime, decimal, fractions, io, types)


def make(source):
    return eval(source)
