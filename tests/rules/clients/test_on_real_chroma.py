"""Each reported program fails as the finding says, and does the right thing once fixed."""

import pytest

from tests.rules.clients.checking import Program, check_program

STORES = "\nprint(glob.glob('*/chroma.sqlite3'))"
PROGRAMS = {
    "persist": Program(
        "CHR101",
        "client = chromadb.PersistentClient('db')\nif client:\n    client.persist()" + STORES,
        "AttributeError",
        "['db/chroma.sqlite3']",
    ),
    "persist-in-memory": Program(
        "CHR101",
        "client = chromadb.Client()\nclient.persist()" + STORES,
        "AttributeError",
        "[]",
        is_safe=False,
    ),
    "nothing-saved": Program(
        "CHR102",
        "settings = Settings(persist_directory='db')\nchromadb.Client(settings)" + STORES,
        "[]",
        "['db/chroma.sqlite3']",
        is_safe=False,
    ),
    "ephemeral": Program(
        "CHR102",
        "chromadb.EphemeralClient(Settings(persist_directory='db', is_persistent=True))" + STORES,
        "[]",
    ),
    **{
        f"overridden-{name}": Program(
            "CHR103",
            source + STORES,
            "['chroma/chroma.sqlite3']",
            "['db/chroma.sqlite3']",
            is_safe=False,
        )
        for name, source in {
            "alone": "chromadb.PersistentClient(settings=Settings(persist_directory=str('db')))",
            "among-others": "chromadb.PersistentClient(\n"
            "    settings=Settings(allow_reset=True, persist_directory='db'),\n)",
            "variable": "s = Settings(persist_directory='db')\n"
            "chromadb.PersistentClient(settings=s)",
        }.items()
    },
    "duckdb-parquet": Program(
        "CHR104",
        "chromadb.Client(Settings(chroma_db_impl='duckdb+parquet', persist_directory='db'))"
        + STORES,
        "ValueError",
        "['db/chroma.sqlite3']",
        is_safe=False,
    ),
    "duckdb-local": Program(
        "CHR104",
        "chromadb.Client(Settings(chroma_db_impl='duckdb', chroma_api_impl='local'))" + STORES,
        "ValueError",
        "[]",
    ),
    "rest-and-provider": Program(
        "CHR104",
        """
        settings = Settings(
            chroma_api_impl="rest",
            chroma_server_host="127.0.0.1",
            chroma_server_http_port="8000",
            chroma_client_auth_provider="chromadb.auth.basic.BasicAuthClientProvider",
            chroma_client_auth_credentials="name:example",
        )
        print(chromadb.Client(settings).count_collections())
        """,
        "ValueError",
        "0",
        server=True,
    ),
    "address": Program(
        "CHR105",
        "s = Settings(chroma_server_host='127.0.0.1')\n"
        "print(chromadb.HttpClient(port=8000, settings=s).count_collections())",
        "ValueError",
        "0",
        server=True,
    ),
    "shared-settings": Program(
        "CHR105",
        "s = Settings()\nchromadb.HttpClient('127.0.0.1', 8000, settings=s)\n"
        "chromadb.HttpClient('localhost', 8000, settings=s)",
        "ValueError",
        server=True,
    ),
    "headers": Program(
        "CHR105",
        "s = Settings(chroma_server_headers={'X-Team': 'a'})\n"
        "client = chromadb.HttpClient('127.0.0.1', 8000, settings=s)\n"
        "print('X-Team' in client._server._session.headers)",
        "False",
        "True",
        is_safe=False,
        server=True,
    ),
    "different-in-memory": Program(
        "CHR106",
        "chromadb.Client()\nchromadb.EphemeralClient(Settings(allow_reset=True))",
        "ValueError",
    ),
    "reset": Program("CHR107", "chromadb.EphemeralClient().reset()", "AuthorizationError"),
    "await": Program(
        "CHR108",
        """
        async def count(docs):
            return docs.count()
        async def main():
            client = chromadb.AsyncHttpClient("127.0.0.1", 8000)
            docs = client.create_collection("abc")
            docs.add(ids=["a"], embeddings=[[1.0]])
            print(docs.get()["ids"], await count(docs))
        asyncio.run(main())
        """,
        "AttributeError",
        "['a'] 1",
        server=True,
    ),
    "type": Program(
        "CHR109",
        """
        from chromadb import HttpClient
        def f(a: HttpClient | None, b: chromadb.AsyncHttpClient | None) -> None | HttpClient: ...
        print(isinstance(chromadb.Client(), f.__annotations__["a"]))
        """,
        "TypeError",
        "True",
    ),
    "subclass": Program("CHR109", "class Mine(chromadb.Client): ...", "TypeError"),
    "created-twice": Program(
        "CHR112",
        "chromadb.Client().create_collection('abc')\n"
        "chromadb.EphemeralClient().create_collection('abc')",
        "InternalError",
    ),
    "deleted": Program(
        "CHR113",
        "chromadb.PersistentClient('db').create_collection('abc')\nshutil.rmtree('db')\n"
        "chromadb.PersistentClient('db').create_collection('abd')",
        "InternalError",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(tmp_path, runner, name):
    check_program(tmp_path, runner, PROGRAMS[name])
