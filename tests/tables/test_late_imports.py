"""A run imports only the parts of `tables` that it uses."""

import subprocess
import sys


def test_a_plain_run_loads_no_join_span_expression_or_json(tmp_path):
    (tmp_path / "t.csv").write_text("y_true,y_pred\n1,1\n0,0\n")
    script = (
        "import sys, modelcheck; modelcheck.assert_passes(['accuracy >= 0.5'], data='t.csv');"
        "print(*sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    loaded = [name.removeprefix("modelcheck.tables.") for name in run.stdout.split()]
    assert "formats.csv.delimited" in loaded
    unused = ("join", "spans", "computed.", "formats.json", "formats.fields")
    assert [name for name in loaded if name.startswith(unused)] == []
