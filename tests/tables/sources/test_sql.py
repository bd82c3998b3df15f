"""`{url, query}`, against PostgreSQL and MariaDB servers of our own, SQLite and DuckDB."""

import json
import socket
import sqlite3
import subprocess
import sys
import threading
import traceback
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlsplit

import mariadb_server
import polars as pl
import postgres
import pytest
from checking import only, refused
from loading import asking, cells, refusal, whole

import modelcheck
from modelcheck.tables.formats import scans
from modelcheck.tables.load import load
from modelcheck.tables.raw import Selection
from modelcheck.tables.sources import QuerySource
from modelcheck.tables.sources.sql import DRIVERS

NO_DRIVERS = 'the SQL tests need the drivers: pip install ".[sql]"'
dbapi = pytest.importorskip("adbc_driver_postgresql.dbapi", reason=NO_DRIVERS)
pytest.importorskip("adbc_driver_sqlite", reason=NO_DRIVERS)
pytestmark = pytest.mark.slow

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


@pytest.fixture
def postgresql_url(port):
    return postgres.url(port)


@pytest.fixture
def duckdb_url(tmp_path):
    url = f"duckdb:///{tmp_path}/scores #1.duckdb"
    run(url, SCORED)
    return url


@pytest.fixture(scope="module")
def mariadb_url():
    pytest.importorskip("sqlalchemy", reason="the MariaDB tests need SQLAlchemy")
    pytest.importorskip("pymysql", reason="the MariaDB tests need PyMySQL")
    if not mariadb_server.program():
        pytest.skip("MariaDB's server is not installed")
    with mariadb_server.server() as port:
        run(mariadb_server.url(port), SCORED)
        yield mariadb_server.url(port)


@pytest.fixture(params=["postgresql", "sqlite", "duckdb", "mariadb"])
def url(request):
    return request.getfixturevalue(f"{request.param}_url")


def run(url, script):
    """With the database's own library, and the right to write."""
    path = url.partition(":///")[2]
    if url.startswith("sqlite"):
        sqlite_file(path, script)
    elif url.startswith("duckdb"):
        pytest.importorskip("duckdb").connect(path).execute(script).close()
    elif url.startswith("postgresql"):
        execute(urlsplit(url).port, *script.split(";"))
    else:
        from sqlalchemy import NullPool, create_engine

        with create_engine(url, poolclass=NullPool).begin() as link:
            for statement in script.split(";"):
                link.exec_driver_sql(statement, execution_options={"no_parameters": True})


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
    odd = """SELECT 1 AS "a""b; --", 2 AS "^x$", 3 AS "Größe", '5% :x' AS "%s :x", 4 AS y"""
    names = {'a"b; --': "number", "^x$": "number", "größe": "number", "%s :x": "key"}
    found = cells(query(url, odd), **names)
    assert found == {'a"b; --': [1], "^x$": [2], "größe": [3], "%s :x": ["5% :x"]}
    assert "The columns are" in refusal(query(url, odd), z="number")
    twice = "Duplicate column name 'y'" if url.startswith("mysql") else "'y' occurs 2 times"
    assert twice in refusal(query(url, f"{odd}, 5 AS y"), y="number")


def test_a_nested_field_in_json_text(url):
    source = query(url, """SELECT '{"scores": [0.5]}' AS answer FROM scored""")
    assert cells(source, **{"answer.scores[0]": "number"}) == {"answer.scores[0]": [0.5] * 4}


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
    from modelcheck.tables.sources.sql.postgresql import libpq_url

    assert libpq_url(address) == f"postgresql://{escaped}connect_timeout=10&client_encoding=utf8"


def test_a_password_may_hold_any_character(port):
    password = "p/ss:w?rd #100%"
    execute(port, f"CREATE USER odd PASSWORD '{password}'")
    for spelt in (password, quote(password, safe="")):
        assert cells(query(postgres.url(port, spelt, "odd"), "SELECT 1 AS a"), a="number")["a"] == [
            1
        ]


def test_a_database_without_a_driver_is_refused_by_name():
    pytest.importorskip("sqlalchemy")
    assert "two" not in refusal(query("sqlite://me:one two@/absent.db", "SELECT 1"), a="key")
    message = refusal(query("nosuch://me:hunter2@127.0.0.1/db", "SELECT 1"), a="key")
    assert "no driver for nosuch://" in message
    assert "hunter2" not in message


def test_a_database_in_another_encoding(port):
    execute(port, "CREATE DATABASE old ENCODING LATIN1 TEMPLATE template0")
    cities = "SELECT * FROM (VALUES ('Z' || chr(252) || 'rich'), ('Gen' || chr(232) || 've')) t(c)"
    source = query(
        postgres.url(port).removesuffix("postgres") + "old", f"{cities} WHERE c <> 'Zürich'"
    )
    assert cells(source, c="key") == {"c": ["Genève"]}


NOW = datetime(2027, 1, 10, 6, tzinfo=UTC)
TIME_TYPES = {
    "postgresql": ["timestamptz", "timestamp", "date"],
    "duckdb": ["timestamptz", "timestamp", "date"],
    "mysql+pymysql": ["timestamp NULL", "datetime", "date"],
    "sqlite": ["text"],
}


def fetched(source, spans):
    raw = source.open(frozenset(), "data")
    return sum(part.height for part in raw.read(Selection(("ts",), spans=("ts", spans))))


@pytest.mark.parametrize("timezone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_under_last_only_those_days_travel_and_no_value_changes(url, timezone):
    hours = [NOW.replace(tzinfo=None) - timedelta(hours=hour) for hour in range(-24, 24 * 40, 3)]
    rows = ", ".join([*(f"('{moment}', {n})" for n, moment in enumerate(hours)), "(NULL, 0)"])
    day, week = timedelta(days=1), timedelta(days=7)
    for type in TIME_TYPES[url.partition(":")[0]]:
        run(url, f"DROP TABLE IF EXISTS log; CREATE TABLE log (ts {type}, x int)")
        run(url, f"INSERT INTO log VALUES {rows}")
        source = query(url, "SELECT * FROM log")
        assert fetched(source, ((NOW - day, NOW),)) <= 4 * 8
        assert fetched(source, ((NOW - day, NOW), (NOW - day - 4 * week, NOW - 4 * week))) <= 64
        data = {"url": url, "query": "SELECT * FROM log"}
        keys = {"now": NOW, "timezone": timezone, "columns": {"time": "ts"}}
        for allowed in (0, "50%"):
            rule = {"check": "mean(x) > 0", "last": "2d", "allow_missing": allowed}
            narrowed = modelcheck.evaluate([rule], data, **keys)
            whole_table = modelcheck.evaluate([rule, "rows > 0"], data, **keys)
            assert narrowed.results[0] == whole_table.results[0]
            assert narrowed.suites[0].origins == whole_table.suites[0].origins


def test_what_is_no_time_is_not_left_out_under_last(url):
    type, odd = {
        "postgresql": ("date", ["infinity", "-infinity"]),
        "duckdb": ("timestamptz", ["infinity", "-infinity"]),
        "mysql+pymysql": ("datetime", ["0000-00-00"]),
        "sqlite": ("text", ["2020-02-30", "2020-13-01", "01/02/2020", ""]),
    }[url.partition(":")[0]]
    rows = ", ".join(f"('{cell}')" for cell in [*odd, "2020-01-01"])
    run(url, f"CREATE TABLE odd (ts {type}); INSERT INTO odd VALUES {rows}")
    assert fetched(query(url, "SELECT * FROM odd"), ((NOW - timedelta(days=1), NOW),)) == len(odd)


def test_any_other_database_goes_the_general_way(mariadb_url, monkeypatch):
    monkeypatch.delitem(DRIVERS, "mysql")
    times = "SELECT timestamp '2027-01-09 12:00:00' - INTERVAL seq DAY AS ts FROM seq_0_to_99 -- :x"
    assert fetched(query(mariadb_url, times), ((NOW - timedelta(days=1), NOW),)) == 1
    text = query(mariadb_url, "SELECT '9 Jan 2027 :x 5%' AS ts")
    assert fetched(text, ((NOW - timedelta(days=1), NOW),)) == 1


def test_mariadb_types_keep_their_meaning(mariadb_url):
    columns = "d decimal(40, 2), e decimal(9, 4), b bit(1), f float, i timestamp NULL, l datetime"
    row = f"{'9' * 30}.50, 1.234, 1, 0.7, '2027-01-05 15:30', '2027-01-05 11:00', '01:30', ~0"
    run(mariadb_url, f"CREATE TABLE kinds ({columns}, t time, u bigint unsigned)")
    run(mariadb_url, f"INSERT INTO kinds VALUES ({row}), ()".replace("()", f"({'NULL, ' * 7}NULL)"))
    ten = datetime(2027, 1, 5, 10, tzinfo=UTC)
    expected = {
        "d": ("key", f"{'9' * 30}.5"),
        "e": ("number", 1.234),
        "b": ("number", 1),
        "f": ("number", 0.7),
        "i": ("time", ten),
        "l": ("time", ten),
        "t": ("number", 5400),
        "u": ("key", str(2**64 - 1)),
    }
    found = cells(
        query(mariadb_url, "SELECT * FROM kinds"),
        options={"timezone": "Europe/Oslo"},
        **{name: kind for name, (kind, _) in expected.items()},
    )
    assert found == {name: [value, None] for name, (_, value) in expected.items()}


def test_a_mariadb_function_cannot_write(mariadb_url):
    run(mariadb_url, "CREATE SEQUENCE counter")
    assert "READ ONLY" in refusal(query(mariadb_url, "SELECT NEXTVAL(counter) AS n"), n="number")


def test_mariadb_failures_hold_no_secret_and_give_no_verdict(mariadb_url, monkeypatch):
    many = "SELECT seq AS x FROM seq_1_to_200000"
    assert "Access denied" in failure(mariadb_url.replace("hunter2", "x@hunter3"), many)
    halfway = many.replace("seq AS", "~0 - 150000 + seq AS")
    assert "out of range" in (message := failure(mariadb_url, halfway))
    assert "[SQL" not in message
    monkeypatch.setenv("MODELCHECK_SQL_TIMEOUT", "1")
    assert "MODELCHECK_SQL_TIMEOUT" in failure(mariadb_url, "SELECT SLEEP(5) AS x")


def test_duckdb_types_keep_their_meaning(duckdb_url):
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    ten = datetime(2027, 1, 5, 10, tzinfo=UTC)
    cases = [
        ("1.234", "number", 1.234),
        ("1.50", "key", "1.5"),
        (f"{10**30}::hugeint", "key", str(10**30)),
        (f"'{uuid}'::uuid", "key", uuid),
        ("'glad'::enum('glad')", "key", "glad"),
        ("interval 90 minute", "number", 5400),
        ("timestamptz '2027-01-05 15:30:00+05:30'", "time", ten),
        ("timestamp_ns '2027-01-05 11:00'", "time", ten),
        ("date 'infinity'", "time", None),
    ]
    columns = ", ".join(f"{sql} AS v{n}" for n, (sql, _, _) in enumerate(cases))
    found = cells(
        query(duckdb_url, f"SELECT {columns}"),
        options={"timezone": "Europe/Oslo"},
        **{f"v{n}": kind for n, (_, kind, _) in enumerate(cases)},
    )
    assert found == {f"v{n}": [value] for n, (_, _, value) in enumerate(cases)}


def test_duckdb_reads_files_beside_the_rule_file_and_creates_none(tmp_path):
    pytest.importorskip("duckdb")
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "t.parquet")
    assert cells(QuerySource("duckdb:///:memory:", "FROM 't.parquet'", tmp_path), x="key")["x"]
    assert "no such file" in refusal(QuerySource("duckdb:///absent.db", "SELECT 1", tmp_path))
    assert refusal(QuerySource("duckdb:///:memory:", f"COPY (SELECT 1) TO '{tmp_path}/b'"))
    assert [file.name for file in tmp_path.iterdir()] == ["t.parquet"]


def test_a_duckdb_query_that_takes_too_long_is_stopped(duckdb_url, monkeypatch):
    monkeypatch.setenv("MODELCHECK_SQL_TIMEOUT", "1")
    endless = "SELECT sum(hash(range)) AS x FROM range(1000000000000)"
    assert "MODELCHECK_SQL_TIMEOUT" in failure(duckdb_url, endless)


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
    monkeypatch.setenv("MODELCHECK_SQL_TIMEOUT", "5" if then == "hangs" else "50")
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
