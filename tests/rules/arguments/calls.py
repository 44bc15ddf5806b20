"""Generates calls with literal arguments: valid ones, near misses, and any literal at all."""

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st


def of(*values):
    return st.sampled_from(values)


@st.composite
def mostly(draw, usual, odd):
    return draw(odd if draw(st.integers(0, 7)) == 5 else usual)


def keywords(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


words = of("a", "b", "topic", "two words", "é", "")
numbers = st.integers(-2, 6) | of(0.5, -1.5, 2.0, 2**32, 2**63, 2**70)
scalars = words | numbers | st.booleans()
anything = st.recursive(
    scalars | of(None, b"x"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=2).map(tuple)
        | st.sets(words, max_size=2)
        | st.dictionaries(words | of(1, None), inner, max_size=2)
    ),
    max_leaves=4,
)


def loosely(usual):
    return mostly(usual, anything)


def few(keys, values):
    """Mostly a dict of one entry."""
    single = st.dictionaries(keys, values, min_size=1, max_size=1)
    return mostly(single, st.dictionaries(keys, values, max_size=3))


def joined(conditions):
    several = mostly(st.lists(conditions, min_size=2, max_size=5), st.lists(conditions, max_size=1))
    return few(mostly(of("$and", "$or"), of("and", "$not", "$AND")), loosely(several))


alike = st.one_of(st.lists(one, max_size=3) for one in (words, st.integers(0, 3), st.booleans()))
lists = mostly(alike, st.lists(scalars, max_size=3))
fields = mostly(words, of("#document", "#id", "$eq", "$in", "$contains", "$x", 1, None))
operators = st.one_of(
    few(of("$eq", "$ne", "$contains", "$not_contains"), loosely(scalars)),
    few(of("$gt", "$gte", "$lt", "$lte"), loosely(numbers)),
    few(of("$in", "$nin"), loosely(lists)),
    few(of("$eq", "$like", "gt", "$regex", "$exists", "$and", 0), scalars),
)
where = loosely(st.recursive(few(fields, loosely(scalars | operators)), joined, max_leaves=3))
patterns = st.text("ab()[]*+?|\\1=!.^", max_size=5)
texts = few(mostly(of("$contains", "$not_contains"), of("contains", "$eq", "k")), loosely(words))
where_document = loosely(
    st.recursive(texts | few(of("$regex", "$not_regex"), patterns), joined, max_leaves=3)
)
included = mostly(
    of("documents", "metadatas", "embeddings", "uris"), of("ids", "distances", "data", "metadata")
)
include = loosely(st.lists(loosely(included), max_size=3))
count = mostly(st.integers(0, 5), scalars | anything)
an_id = loosely(of("a", "b", "c", "d", "e", "f", "g", ""))
ids = loosely(st.lists(an_id, max_size=3) | an_id)
keys = mostly(of("k", "topic", "year"), of("", "#a", "$a", "chroma:document", 1, None))
metadata = loosely(mostly(few(keys, loosely(scalars | lists)), st.none()))
vector = mostly(of([1.0, 0.5], [2, 3]), st.lists(loosely(of(1.0, 2)), max_size=3) | anything)
name = loosely(
    st.from_regex(r"[a-c0-9][a-c0-9._-]{1,5}[a-c0-9]", fullmatch=True)
    | st.text("ab1._- é\n/", max_size=5)
    | of("1.2.3.4", "999.2.3.4", "01.2.3.4", "::1", *("n" * size for size in (63, 64, 512, 513)))
)
size = mostly(st.integers(3, 64), of(-1, 0, 1, 2, "16", 2.0, True, None, [1]))
space = mostly(of("l2", "cosine", "ip"), of("dot", "Cosine", "", 1, None))


def section(prefix, space_key, sizes):
    others = few(of(*(prefix + size for size in sizes.split())), size)
    return few(of(prefix + space_key), space) | others


_SHARED = "num_threads resize_factor batch_size sync_threshold M ef_search"
index_metadata = section("hnsw:", "space", f"construction_ef search_ef {_SHARED}") | metadata
configuration = loosely(
    few(of("hnsw"), loosely(section("", "space", f"ef_construction max_neighbors {_SHARED}")))
)


@st.composite
def records(draw):
    number = draw(mostly(st.integers(1, 5), of(0)))

    def column(item, **options):
        exact = st.lists(item, min_size=number, max_size=number, **options)
        return mostly(exact, st.lists(item, max_size=3) | item | anything)

    return draw(
        keywords(
            {"ids": column(an_id, unique_by=repr), "embeddings": mostly(column(vector), st.none())},
            documents=column(loosely(words)),
            metadatas=column(metadata),
        )
    )


def spell(target, arguments):
    return arguments.map(
        lambda given: f"{target}({', '.join(f'{k}={v!r}' for k, v in given.items())})"
    )


_QUERY = {"query_embeddings": of([[1.0, 0.0]])}
KINDS = {
    "where": spell("docs.get", keywords({"where": where})),
    "where_document": spell("docs.get", keywords({"where_document": where_document})),
    "get": spell("docs.get", keywords(ids=ids, include=include, limit=count, offset=count)),
    "query": spell("docs.query", keywords(_QUERY, n_results=count, include=include, where=where))
    | spell("docs.query", keywords(query_embeddings=st.lists(vector, max_size=2)))
    | spell("docs.query", keywords(query_texts=loosely(st.lists(loosely(words), max_size=2)))),
    "write": st.one_of(spell(f"docs.{name}", records()) for name in ("add", "upsert", "update")),
    "metadata": st.one_of(
        spell(
            f"docs.{method}",
            keywords({"ids": of("a"), "documents": of("x"), "metadatas": metadata}),
        )
        for method in ("add", "upsert", "update")
    ),
    "delete": spell("docs.delete", keywords(ids=ids, where=where, where_document=where_document)),
    "name": spell("client.create_collection", keywords({"name": name})),
    "create": spell(
        "client.create_collection", keywords({"name": of("fresh"), "metadata": index_metadata})
    )
    | spell(
        "client.create_collection", keywords({"name": of("fresh"), "configuration": configuration})
    ),
    "modify": spell(
        "docs.modify", keywords(name=name, metadata=index_metadata, configuration=configuration)
    ),
}

_ODD_VALUES = [
    *(None, False, True, 0, 0.0, -1, 1.5, "", "x", b"", b"x"),
    *([], [None], [[]], ["x"], [1], (), ("x",), {}, {"x": 1}, set(), {"x"}),
]
_PLACES = [
    *(f"docs.get({name}=@)" for name in ("ids", "limit", "offset", "include", "where_document")),
    *(
        f"docs.get(where={where})"
        for where in (
            *("@", "{'k': @}", "{'$in': @}", "{'$and': @}", "{'k': {'$ne': @}}"),
            *("{'k': {'$lt': @}}", "{'k': {'$nin': @}}", "{'k': {'$in': [@]}}"),
        )
    ),
    *(f"docs.query([[1.0, 0.0]], {name}=@)" for name in ("ids", "n_results", "query_texts")),
    *("docs.peek(@)", "docs.query(@)", "docs.query([[1.0, 0.0], @])", "docs.query([[1.0, @]])"),
    *("docs.delete(@)", "docs.delete(@, {'k': 9})", "docs.delete(where={'k': 9}, limit=@)"),
    *("docs.add(@, [[1.0, 0.0]])", "docs.upsert('n', @, documents='x')", "docs.update('a', @)"),
    *(f"docs.add('n', [[1.0, 0.0]], {given})" for given in ("@", "{'k': @}", "documents=@")),
    *("docs.update('a', metadatas=[@])", "docs.modify(metadata=@)", "docs.modify(configuration=@)"),
    *(
        f"client.create_collection('fresh', {given})"
        for given in (
            *("metadata=@", "metadata={'k': @}", "metadata={'hnsw:resize_factor': @}"),
            *("configuration=@", "configuration={'hnsw': @}", "configuration={'spann': @}"),
            *("configuration={'hnsw': {'space': @}}", "embedding_function=@"),
        )
    ),
]


def sweep():
    """Return each place in a call with each odd value, which random choice would rarely pair."""
    return [place.replace("@", repr(value)) for place in _PLACES for value in _ODD_VALUES]


def generate(kind, number, chosen_seed):
    """Return distinct calls. They are judged together, as one lint and one run are much quicker."""
    found = {}

    @seed(chosen_seed)
    @settings(
        max_examples=number,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(KINDS[kind])
    def collect(statement):
        found[statement] = None

    collect()
    return list(found)
