"""`${NAME}` is filled in, and a secret value is never shown."""

import pytest
from loading import asking, refusal, saved

import modelcheck
from modelcheck.errors import ModelcheckError
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource
from modelcheck.tables.sources.secrets import guarded


def test_a_name_is_filled_in_but_reported_as_typed(tmp_path, monkeypatch):
    saved(tmp_path, "p\n1\n", "hush/t.csv")
    monkeypatch.setenv("LAKE", str(tmp_path / "hush"))
    (origin,) = load(FileSource("${LAKE}/t.csv"), asking(p="number")).origins
    assert (origin.name, origin.rows) == ("${LAKE}/t.csv", 1)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("${LAKE}/${DAY}/2025-01-31.csv", "${LAKE}/2025-01-31/2025-01-31.csv"),
        ("${LAKE}/${DAY}", "2025-01-31.csv in ${LAKE}/2025-01-31"),
        ("${LAKE}/*/${DAY}.csv", "2025-01-31/2025-01-31.csv in ${LAKE}/*/2025-01-31.csv"),
        ("${FILE}", "2025-01-31.csv in ${FILE}"),
    ],
)
def test_a_message_names_the_file_at_fault(tmp_path, monkeypatch, path, name):
    saved(tmp_path, "p,q\n1,2\n1,2,3\n", "hush/2025-01-31/2025-01-31.csv")
    monkeypatch.setenv("DAY", "2025-01-31")
    monkeypatch.setenv("LAKE", str(tmp_path / "hush"))
    monkeypatch.setenv("FILE", str(tmp_path / "hush/2025-01-31/2025-01-31.csv"))
    assert refusal(FileSource(path), p="number").startswith(f"{name}, line 3")


def test_options_are_filled_in_too(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEC", "utf-16")
    saved(tmp_path, "p\n1\n", encoding="utf-16")
    assert load(FileSource("t.csv", tmp_path, encoding="${CODEC}"), asking()).origins[0].rows == 1


def test_a_piece_of_a_value_is_hidden_too(monkeypatch):
    monkeypatch.setenv("LAKE", "s3://hush/scores")
    with pytest.raises(ModelcheckError) as caught, guarded("data", "${LAKE}/a.csv"):
        raise OSError("no access to the bucket 'hush'")
    assert str(caught.value).endswith("the bucket '${LAKE}'")


def test_a_value_is_hidden_when_cut_short_or_in_lower_case(monkeypatch):
    monkeypatch.setenv("KEY", "TenantHushHush")
    with pytest.raises(ModelcheckError) as caught, guarded("data", "select '${KEY}'"):
        raise OSError("no tenanthushhush.t near ...tHushHush")
    assert str(caught.value).endswith("no ${KEY}.t near ...${KEY}")


def test_a_url_in_the_wrong_place_keeps_its_password():
    with pytest.raises(ModelcheckError, match="unknown key") as caught:
        modelcheck.evaluate({"data": {"db://me:hush@host": None}, "rules": ["rows > 0"]})
    assert "hush" not in str(caught.value)


def test_an_unset_name_is_named(monkeypatch):
    monkeypatch.delenv("LAKE", raising=False)
    assert "LAKE is not set" in refusal(FileSource("${LAKE}/t.csv"))


@pytest.mark.parametrize(
    "path", ["${X}/none.csv", "${X}/t.parquet", "${X}", "${X}/*", "hu*/${KEY}"]
)
def test_no_failure_shows_the_value(tmp_path, monkeypatch, path):
    saved(tmp_path, "PAR1 and then nothing", "hush/t.parquet")
    saved(tmp_path, "PAR1 and then nothing", "hull/hush.parquet")
    monkeypatch.setenv("X", "./hush/")
    monkeypatch.setenv("KEY", "hush.parquet")
    with pytest.raises(ModelcheckError) as caught:
        load(FileSource(path, tmp_path), asking(p="number"))
    assert "hush" not in str(caught.value)
    assert caught.value.__cause__ is caught.value.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "${URL}",
        "db://me:p%40ss-word@host/x",
        "db://h?password=p@ss-word",
        "db://h?sslpassword=p@ss-word",
        "db://h?http_path=/a&access_token=p%40ss-word",
    ],
)
def test_a_password_is_hidden_in_another_library_s_message(monkeypatch, url):
    monkeypatch.setenv("URL", "db://me:p%40ss-word@host/x")
    with pytest.raises(ModelcheckError) as caught, guarded("data", url):
        raise OSError("the server refused p@ss-word")
    assert str(caught.value) == "data: cannot be read: the server refused ***"
