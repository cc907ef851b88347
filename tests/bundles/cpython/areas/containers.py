"""Containers and iteration."""

from draw import anything, between, flag, index, list_of, mix, number, one, plain, small, tuple_of, word

items = mix(list_of(small, 7), list_of(small, 7), list_of(mix(small, plain, one(None, 1.0, True))))
key = mix(small, small, one("a", None, 1.0, (1,), []))


def steps(bare, unary, binary):
    draws = (
        tuple_of(word(bare)),
        tuple_of(word(unary), mix(key, key, items)),
        tuple_of(word(binary), key, key),
    )
    return list_of(mix(*draws), 5)


sequence = steps(
    "pop reverse copy __len__ __reversed__",
    "append extend remove index count pop __getitem__ __delitem__ __contains__ __mul__ __iadd__ __lt__",
    "insert __setitem__ index",
)
mapping = steps(
    "popitem copy keys items __reversed__",
    "get pop __getitem__ __delitem__ setdefault update",
    "__setitem__ pop get",
)

AREAS = {
    "containers": [
        ("played(it := list(a), b), it", items, sequence),
        ("played(it := bytearray(a), b), it", list_of(between(0, 9)), sequence),
        ("played(it := array.array('b', a), b), it", list_of(small), sequence),
        ("played(it := collections.deque(a, c), b), it", items, sequence, one(None, 0, 3)),
        ("played(it := dict.fromkeys(a), b), it", items, mapping),
        ("played(it := collections.OrderedDict.fromkeys(a), b), it", items, mapping),
        ("played(it := collections.defaultdict(list), a), it", mapping),
        (
            "getattr(set(a), b)(c)",
            list_of(small),
            word("union intersection difference symmetric_difference issubset isdisjoint"),
            list_of(small),
        ),
        ("(it := list(a)).__setitem__(slice(*b), c), it", items, tuple_of(index, index, index), items),
        (
            "(it := range(*a))[b:c], len(it), d in it, it.index(d)",
            tuple_of(small, small, small),
            index,
            index,
            number,
        ),
        ("slice(*a).indices(b)", tuple_of(index, index, index), small),
        ("sorted(a, reverse=b), collections.Counter(a).most_common()", items, flag),
    ],
    "itertools": [
        (
            "getattr(itertools, a)(b, c)",
            word("combinations permutations combinations_with_replacement batched repeat"),
            items,
            between(-1, 4),
        ),
        ("getattr(itertools, a)(b, c)", word("chain product zip_longest compress"), items, items),
        ("getattr(itertools, a)(b)", word("accumulate cycle pairwise"), items),
        ("getattr(itertools, a)(bool, b)", word("dropwhile takewhile filterfalse"), items),
        ("itertools.islice(a, b, c, d)", items, *[mix(small, one(None))] * 3),
        ("itertools.count(a, b)", number, number),
        ("[(it, list(group)) for it, group in itertools.groupby(a)]", items),
        ("zip(a, b, strict=c), map(max, a, b, strict=c), enumerate(a, d)", items, items, flag, anything),
        (
            "heapq.heapify(a), heapq.heappushpop(a, b), heapq.heappop(a), a, heapq.nlargest(2, a)",
            items,
            small,
        ),
        (
            "bisect.bisect_left(a, b, c), bisect.bisect(a, b, hi=d), bisect.insort(a, b), a",
            items,
            small,
            small,
            small,
        ),
        ("functools.reduce(operator.add, a), functools.partial(max, *a)(0)", items),
        (
            "[*map(it := functools.lru_cache(b, c)(repr), a)], it.cache_info()",
            items,
            one(None, 0, 2, -1),
            flag,
        ),
    ],
}
