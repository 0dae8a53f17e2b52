import json
import re

import polars as pl
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from matplotlib import rc_context
from matplotlib.figure import Figure

import actr_tags as at
from actr_tags.cli.commands import main
from actr_tags.cli.outputs import ACCURACY_FIGURES, FIT_FIGURES
from folksonomies import from_posts

HOSTILE = "_<script>$x^$ 日本"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def parsed(path):
    text = path.read_text(encoding="utf-8")
    assert not re.search(r"<script|https?:|\bnan\b|src=", text)
    page = BeautifulSoup(text, "html.parser")
    ids = [element["id"] for element in page.select("[id]")]
    assert len(ids) == len(set(ids))
    return page


@pytest.fixture(scope="module")
def overlaid(example):
    ring = pl.DataFrame({"follower": example.users[1:], "followee": example.users[:-1]})
    halves = [example[::2], example[1::2]]
    return at.analyze(example, halves, network=ring, labels=["real", HOSTILE])


def test_a_report_has_every_figure_with_its_finding(overlaid, tmp_path):
    overlaid.write_report(tmp_path / "report.html")
    page = parsed(tmp_path / "report.html")
    drawn = {figure["id"]: figure for figure in page.select("figure")}
    assert set(drawn) == set(at.figures.__all__) - {*ACCURACY_FIGURES, *FIT_FIGURES, "activation"}
    for name, finding in overlaid.findings.items():
        assert drawn[name].p.text == finding
        made = not finding.startswith("No figure")
        assert bool(drawn[name].svg) == bool(drawn[name].select("tbody tr")) == made
    assert len(page.select("svg")) >= 14
    assert HOSTILE in page.h1.text
    assert HOSTILE in drawn["zipf"].svg.text


def test_a_figure_draws_its_table_with_replications_as_a_band(overlaid):
    ax = Figure().subplots()
    assert at.figures.heaps(overlaid, ax) is ax
    table = overlaid.table("heaps").filter(shuffled=False)
    real, mean, _ = ax.lines
    assert list(real.get_ydata()) == table.filter(data="real")["vocabulary"].to_list()
    both = table.filter(data=HOSTILE, assignments=100)["vocabulary"]
    assert dict(mean.get_xydata())[100] == both.mean()
    (band,) = ax.collections
    assert {y for x, y in band.get_paths()[0].vertices if x == 100} == set(both)


def test_the_seed_fixes_the_nulls_and_nothing_else(example):
    first, again, other = (at.analyze(example, seed=seed).table("recency") for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert first.filter(shuffled=False).equals(other.filter(shuffled=False))


@pytest.mark.parametrize(
    "rows",
    [
        [("ann", "p", 0, "a")],
        [("ann", str(time), time, "a") for time in range(40)],
        [(user, str(row), 5, [str(row)]) for row, user in enumerate("ab" * 20)],
    ],
    ids=["one post", "one tag", "one moment"],
)
def test_degenerate_data_says_why_a_figure_is_missing(rows):
    analysis = at.analyze(from_posts(rows))
    findings = analysis.to_dict()["findings"]
    assert not re.search(r"\b(nan|inf|None)\b", " ".join(findings.values()))
    assert (
        "each resource is tagged by one person" in findings["last_post_context"] or len(rows) == 1
    )
    with pytest.raises(at.DataError, match="No resource has the 30 assignments"):
        at.figures.kl(analysis)


def test_the_command_overlays_a_simulated_file_and_spares_its_inputs(tmp_path):
    mine, simulated, out = tmp_path / "mine.csv", tmp_path / "simulated.csv", tmp_path / "a.html"
    mine.write_text("who,resource,tag,time\nann,p,a,01/02/2020\nann,q,a,02/02/2020\n")
    simulated.write_text("user,resource,tag,time\nann,p,a,1580515200\nann,q,b,1580601600\n")
    arguments = "analyze", mine, simulated, "--user-column", "who", "--time-format", "%d/%m/%Y"
    content = json.loads(run(*arguments, "--json", "--out", out).stdout)
    vocabulary = content["summary"]["vocabulary"]
    assert (vocabulary["value"], vocabulary["other"], vocabulary["difference"]) == (1, 2, 1)
    assert parsed(out).h1.text == "Tag reuse in mine.csv and simulated.csv"
    with pytest.raises(at.Error, match="would be overwritten"):
        run(*arguments, "--out", simulated)
    with pytest.raises(at.Error, match="would be overwritten"):
        at.analyze(mine.with_name("simulated.csv")).write_report(simulated)


def test_a_report_of_results_has_the_same_bytes_each_time(tmp_path):
    first, second = tmp_path / "first.html", tmp_path / "second.html"
    run("replay", "example", "-m", "mp_u", "-m", "bll", "--report", first)
    results = at.replay("example", ["mp_u", "bll"])
    with rc_context({"lines.linewidth": 9, "font.family": "serif"}):
        at.write_report(results, second)
    assert first.read_bytes() == second.read_bytes()
    page = parsed(first)
    assert len(page.select("svg")) == 2
    assert f"{results.summary()['ndcg@10'][1]:.4f}" in page.table.text
    with pytest.raises(at.Error, match="its own file"):
        run("evaluate", "example", "--report", first, "--predictions", first)


def test_mistakes_are_named(example):
    with pytest.raises(at.Error, match="Did you mean 'recency'"):
        at.analyze(example).table("recensy")
    with pytest.raises(at.Error, match="two different names"):
        at.analyze(example, example, labels=["a", "a"])
    with pytest.raises(at.Error, match=r"what at\.analyze returns"):
        at.figures.zipf(example)
