"""`{url, query}`, against a PostgreSQL server that the tests start, and against SQLite."""

import json
import socket
import sqlite3
import subprocess
import sys
import threading
import traceback
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from urllib.parse import quote

import polars as pl
import postgres
import pytest
from checking import only, refused
from loading import asking, cells, refusal, whole

import modelcheck
from modelcheck.tables.formats import scans
from modelcheck.tables.load import load
from modelcheck.tables.sources import QuerySource

NO_DRIVERS = 'the SQL tests need the drivers: pip install ".[sql]"'
dbapi = pytest.importorskip("adbc_driver_postgresql.dbapi", reason=NO_DRIVERS)
pytest.importorskip("adbc_driver_sqlite", reason=NO_DRIVERS)

SCORED = """
CREATE TABLE scored (id int, y_true int, y_pred int, older int, country text);
INSERT INTO scored VALUES
    (1, 1, 1, 0, 'DE'), (2, 0, 0, 0, 'DE'), (3, 1, 0, 0, 'NO'), (4, 1, 1, 1, NULL)
"""
MANY = "SELECT n AS id, n * 0.5::float8 AS x FROM generate_series(1, 400000) AS n"


@pytest.fixture(scope="module")
def port():
    if not postgres.programs():
        pytest.skip("PostgreSQL's server is not installed")
    with postgres.server() as port:
        execute(port, *SCORED.split(";"))
        yield port


def execute(port, *statements):
    with dbapi.connect(postgres.url(port), autocommit=True) as link, link.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def sqlite_file(path, script):
    with closing(sqlite3.connect(path)) as link:
        link.executescript(script)
    return f"sqlite:///{path}"


@pytest.fixture
def sqlite_url(tmp_path):
    return sqlite_file(tmp_path / "scores #1.db", SCORED)


@pytest.fixture(params=["postgresql", "sqlite"])
def url(request):
    if request.param == "sqlite":
        return request.getfixturevalue("sqlite_url")
    return postgres.url(request.getfixturevalue("port"))


def query(url, text):
    return QuerySource(url=postgres.url(url) if isinstance(url, int) else url, query=text)


def test_a_query_serves_in_every_role(url):
    def source(text):
        return {"url": url, "query": text}

    report = modelcheck.evaluate(
        ["accuracy >= baseline", "accuracy >= reference", {"check": "rows > 0", "by": "country"}],
        source("SELECT id, y_pred, country FROM scored"),
        targets=source("SELECT id, y_true FROM scored ORDER BY id DESC"),
        baseline={"data": source("SELECT id, older AS y_pred FROM scored")},
        reference=source("SELECT * FROM scored WHERE id < 3"),
        columns={"id": "id"},
    )
    paired, against_reference, *countries = report.results
    assert (paired.value, paired.compared_to, against_reference.compared_to) == (0.75, 0.5, 1)
    assert {one.slice["country"]: one.value for one in countries} == {"DE": 2, "NO": 1, None: 1}


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ';' AS a;",
        "SELECT ';' AS a ; -- that's all;\n",
        "SELECT ';' AS a -- no more",
        "WITH t AS (SELECT ';' AS a) SELECT * FROM t",
    ],
)
def test_a_query_may_end_as_people_end_them(url, text):
    assert cells(query(url, text), a="key") == {"a": [";"]}


def test_odd_names_are_read_and_a_repeated_one_is_refused(url):
    source = query(url, """SELECT 1 AS "a""b; --", 2 AS "^x$", 3 AS "Größe", 4 AS y, 5 AS y""")
    names = {'a"b; --': "number", "^x$": "number", "größe": "number"}
    assert cells(source, **names) == {'a"b; --': [1], "^x$": [2], "größe": [3]}
    assert "'y' occurs 2 times" in refusal(source, y="number")
    assert "The columns are" in refusal(source, z="number")


def test_rows_are_counted_without_any_column(url):
    assert only("rows == 4", {"url": url, "query": "SELECT * FROM scored"}).status == "pass"
    assert "no rows" in refusal(query(url, "SELECT * FROM scored WHERE id < 0"), id="key")


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM scored",
        "DELETE FROM scored RETURNING id",
        "SELECT id FROM scored; DROP TABLE scored",
        "COMMIT; DELETE FROM scored; SELECT 1 AS id",
        "WITH gone AS (DELETE FROM scored RETURNING id) SELECT id FROM gone",
    ],
)
def test_a_check_never_writes(url, text):
    assert refusal(query(url, text), id="key")
    assert len(cells(query(url, "SELECT id FROM scored"), id="key")["id"]) == 4


@pytest.mark.parametrize("rest", ["', nothing FROM scored", "' AS a, 'open;"])
def test_no_stretch_of_a_secret_is_quoted_from_a_query(port, monkeypatch, rest):
    monkeypatch.setenv("KEY", "-".join(["hush"] * 20))
    assert "hush" not in refusal(query(port, "SELECT '${KEY}" + rest), id="key")


def test_a_function_cannot_write_either(port):
    execute(
        port, "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM scored RETURNING 1' LANGUAGE sql"
    )
    assert "read-only transaction" in refusal(query(port, "SELECT wipe() AS id"), id="key")


def test_only_the_needed_columns_travel(port):
    source = query(port, "SELECT id, 1 / (id - id) AS unreadable FROM scored")
    assert cells(source, id="number") == {"id": [1, 2, 3, 4]}
    assert "division by zero" in refusal(source, unreadable="number")


def test_postgresql_types_keep_their_meaning(port):
    execute(port, "CREATE TYPE mood AS ENUM ('glad')", "CREATE DOMAIN share AS real")
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    ten = datetime(2027, 1, 5, 10, tzinfo=UTC)
    cases = [
        ("0.05::numeric(9, 4)", "number", 0.05),
        ("1.234::numeric", "natural", 1.234),
        ("'NaN'::numeric", "number", None),
        ("'Infinity'::numeric", "number", float("inf")),
        ("1.50::numeric(5, 2)", "key", "1.5"),
        ("100::numeric", "key", "100"),
        ("123456789012345678901234567890::numeric", "key", "123456789012345678901234567890"),
        ("12.34::money", "number", 12.34),
        ("true", "key", "true"),
        ("false", "number", 0),
        ("9007199254740993", "key", "9007199254740993"),
        ("0.5::share", "number", 0.5),
        ("'007'::varchar", "key", "007"),
        ("'DE'::char(4)", "key", "DE"),
        ("'glad'::mood", "key", "glad"),
        (f"'{uuid}'::uuid", "key", uuid),
        ("interval '90 minutes'", "number", 5400),
        ("timestamptz '2027-01-05 15:30+05:30'", "time", ten),
        ("timestamp '2027-01-05 11:00'", "time", ten),
        ("date '2027-01-05'", "time", datetime(2027, 1, 4, 23, tzinfo=UTC)),
        ("timestamptz 'infinity'", "time", None),
    ]
    columns = ", ".join(f"CASE WHEN n = 1 THEN {one[0]} END AS v{n}" for n, one in enumerate(cases))
    found = cells(
        query(port, f"SELECT {columns} FROM generate_series(1, 2) AS n"),
        options={"timezone": "Europe/Oslo"},
        **{f"v{n}": kind for n, (_, kind, _) in enumerate(cases)},
    )
    assert found == {f"v{n}": [value, None] for n, (_, _, value) in enumerate(cases)}


def test_a_cutoff_meets_a_real_in_its_own_type(port):
    data = {"url": postgres.url(port), "query": "SELECT 1 AS y_true, 0.7::real AS y_score"}
    assert only("recall >= 1", data, cutoff=0.7).status == "pass"


def late(url, usual, last):
    """A column whose last cell is unlike the many before it."""
    numbers = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 70000)"
    return query(url, f"{numbers} SELECT iif(n < 70000, {usual}, {last}) AS a FROM t")


@pytest.mark.parametrize(
    ("usual", "last", "kind", "expected"),
    [
        ("1", "2.7", "number", [1, 2.7]),
        ("NULL", "0.1234567890123456", "number", [None, 0.1234567890123456]),
        ("0.1234567890123456", "'NA'", "number", [0.1234567890123456, None]),
        ("0.5", "'0.25'", "number", [0.5, 0.25]),
        ("9007199254740993", "0.5", "key", ["9007199254740993", "0.5"]),
        ("7", "'007'", "key", ["7", "007"]),
        ("'a'", "x'00ff'", "key", ["a", "X'00FF'"]),
    ],
)
def test_sqlite_cells_keep_their_own_types(sqlite_url, usual, last, kind, expected):
    values = cells(late(sqlite_url, usual, last), a=kind)["a"]
    assert (len(values), [values[0], values[-2], values[-1]]) == (70000, [expected[0], *expected])


def test_sqlite_faults_far_down_are_errors(sqlite_url):
    assert "row 70,000: 'high'" in refusal(late(sqlite_url, "0.5", "'high'"), a="number")
    overflowing = late(sqlite_url, "1", "abs(-9223372036854775807 - n / n)")
    assert "overflow" in refusal(overflowing, a="number")


def test_sqlite_works_out_each_cell_once(sqlite_url):
    assert None not in cells(late(sqlite_url, "iif(random() > 0, 1, 0.5)", "1"), a="number")["a"]


def test_a_sqlite_path_is_relative_to_the_rule_file_and_is_never_created(tmp_path):
    rules = tmp_path / "a.modelcheck.yaml"
    rules.write_text(
        "data: {url: 'sqlite:///a.db', query: SELECT * FROM scored}\nrules: [rows == 4]"
    )
    with refused("sqlite:///a.db", "no such file"):
        modelcheck.evaluate(rules)
    assert list(tmp_path.iterdir()) == [rules]
    sqlite_file(tmp_path / "a.db", SCORED)
    assert modelcheck.evaluate(rules).passed


def test_a_large_result_is_read_once_and_waits_on_disk(port, monkeypatch):
    monkeypatch.setattr(scans, "KEPT_ROWS", 1000)
    table = load(query(port, f"SELECT random() AS r FROM ({MANY}) AS t"), asking(r="number"))
    assert not table.parts.fits
    assert whole(table).height == 400000
    assert whole(table).equals(whole(table))


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_urls_as_other_tools_write_them(port, scheme):
    url = postgres.url(port).replace("postgresql", scheme) + "?application_name=gate"
    source = query(url, "SELECT current_setting('application_name') AS a")
    assert cells(source, a="key") == {"a": ["gate"]}


@pytest.mark.parametrize(
    ("address", "escaped"),
    [
        ("me:p@ss@host/db", "me:p%40ss@host/db?"),
        ("me:12/3?a@host:5/db", "me:12%2F3%3Fa@host:5/db?"),
        ("me:p%40ss@host/db?user=me@work", "me:p%40ss@host/db?user=me@work&"),
        ("me@work:pw@host/db", "me%40work:pw@host/db?"),
        ("host:5432/db?user=me@work", "host:5432/db?user=me@work&"),
        ("me@host:5432/db", "me@host:5432/db?"),
    ],
)
def test_no_piece_of_a_login_is_taken_for_the_host(address, escaped):
    from modelcheck.tables.sources.databases import libpq_url

    assert libpq_url(address) == f"postgresql://{escaped}connect_timeout=10"


def test_a_password_may_hold_any_character(port):
    password = "p/ss:w?rd #100%"
    execute(port, f"CREATE USER odd PASSWORD '{password}'")
    for spelt in (password, quote(password, safe="")):
        assert cells(query(postgres.url(port, spelt, "odd"), "SELECT 1 AS a"), a="number")["a"] == [
            1
        ]


def test_other_databases_are_refused_by_name():
    assert "two" not in refusal(query("sqlite://me:one two@/absent.db", "SELECT 1"), a="key")
    message = refusal(query("mysql://me:hunter2@127.0.0.1/db", "SELECT 1"), a="key")
    assert "postgresql://" in message
    assert "hunter2" not in message


def failure(url, text=MANY):
    """The message, once it is sure that no traceback would show the password."""
    with pytest.raises(modelcheck.ModelcheckError) as caught:
        modelcheck.evaluate(["mean(x) > 0"], {"url": url, "query": text})
    assert "hunter" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_a_wrong_password(port, monkeypatch):
    wrong = postgres.url(port, "hunter3")
    assert "password authentication failed" in failure(wrong)
    monkeypatch.setenv("WAREHOUSE", wrong)
    assert failure("${WAREHOUSE}").startswith("${WAREHOUSE}: ")
    assert "127.0.0.1" not in failure("${WAREHOUSE}")


def test_a_server_that_refuses():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in failure(postgres.url(deaf.getsockname()[1]))


def test_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "timeout" in failure(postgres.url(mute.getsockname()[1]) + "?connect_timeout=2")


def test_a_query_that_fails_halfway(port):
    assert "division by zero" in failure(
        postgres.url(port), MANY.replace("n * 0.5::float8", "1 / (300000 - n)")
    )


def test_a_query_that_takes_too_long_is_cancelled(port, monkeypatch):
    monkeypatch.setenv("MODELCHECK_SQL_TIMEOUT", "1")
    assert "MODELCHECK_SQL_TIMEOUT" in failure(
        postgres.url(port), "SELECT 1 AS x FROM pg_sleep(600)"
    )
    asleep = query(port, "SELECT count(*) AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    assert any(cells(asleep, n="number") == {"n": [0]} for _ in range(20))


@contextmanager
def relay(port, then):
    """A port that passes on the first three megabytes of each answer, and `then` drops or hangs."""

    def copy(source, sink, most):
        with suppress(OSError):
            while most > 0 and (data := source.recv(min(most, 1 << 16))):
                sink.sendall(data)
                most -= len(data)
            if most > 0 or then == "drops":
                sink.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            while True:
                client = sockets.enter_context(listener.accept()[0])
                server = sockets.enter_context(socket.create_connection(("127.0.0.1", port)))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=copy, args=(*ends, 3 << 20), daemon=True).start()

    with ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize(("then", "words"), [("drops", "closed"), ("hangs", "sent nothing")])
def test_a_connection_that_breaks_halfway_gives_no_verdict(
    port, tmp_path, monkeypatch, then, words
):
    monkeypatch.setenv("MODELCHECK_SQL_TIMEOUT", "3")
    rules = tmp_path / "a.modelcheck.yaml"
    with relay(port, then) as near:
        data = {"url": postgres.url(near), "query": MANY}
        rules.write_text(json.dumps({"data": data, "rules": ["mean(x) > 0"]}))
        command = [sys.executable, "-m", "modelcheck", "check", rules]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert words in done.stderr
    assert "hunter" not in done.stdout + done.stderr


def test_the_answer_is_that_of_the_same_rows_in_memory(port):
    rules = ["mean(x) > 0", "distinct(id) > 0"]
    frame = pl.select(id=pl.int_range(1, 400001)).with_columns(x=pl.col("id") * 0.5)
    ours, theirs = (
        [one.value for one in modelcheck.evaluate(rules, data).results]
        for data in ({"url": postgres.url(port), "query": MANY}, frame)
    )
    assert ours == pytest.approx(theirs, rel=1e-12)
