"""The examples and the manual's snippets run as they stand."""

import ast
import re
import runpy
from pathlib import Path

import pytest

from semgp.estimators.methods import METHODS
from semgp.parameters import COMMON

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SNIPPETS = {
    page.name: re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")) for page in PAGES
}


@pytest.mark.parametrize("page", [name for name, snippets in SNIPPETS.items() if snippets])
def test_snippets_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "\n".join(SNIPPETS[page])
    exec(source, {})
    printed = capsys.readouterr().out
    assert printed
    assert all(claim in printed for claim in re.findall(r"print\(.*\)  # (.*)", source))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("find_a_law", r"drag = 0\.7\d*\*density\*speed\^2\*radius\^2\n"),
        ("classify_to_sql", r"prediction +probability_no +probability_yes"),
        ("compare_methods", r"(?s)diabetes \| steered \| 5 .*diabetes \| ridge \| 5 "),
        ("tune_in_a_pipeline", r"R2 0\.4.*bmi"),
    ],
)
def test_examples(name, expected, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert re.search(expected, capsys.readouterr().out)


def test_the_demo(capsys):
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "examples" / "demo.py"))
    printed = capsys.readouterr().out
    assert "rate = 212.7*conc/(conc + 0.0641)" in printed
    assert 'log odds of [diagnosis = "malignant"]' in printed


def test_the_example_pla(cli):
    assert (
        "5 gates" in cli("synth", ROOT / "examples" / "full_adder.pla", "--set", "effort=0.02")[1]
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_lists_the_true_defaults(method):
    row = re.search(rf"(?m)^\| {method} \|(.*)", (ROOT / "docs/reference.md").read_text("utf-8"))[1]
    listed = {name: ast.literal_eval(x) for name, x in re.findall(r"`(\w+)=(.*?)`", row)}
    defaults = METHODS[method]["regression"]().get_params()
    assert listed == {name: x for name, x in defaults.items() if name not in COMMON}
