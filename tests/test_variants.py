"""A scientist's own mechanisms: ours as examples, and the mistakes that are easy to make."""

from pathlib import Path

import pytest
from matplotlib import pyplot

import actr_tags as at
import fan_effect_on_tags
import fan_experiment
import fitted_terms
import memory_laws
import paired_associates
import recovery
import synthetic_agents
from actr_tags.models.registry import MODELS

VARIANTS = sorted((Path(__file__).parent.parent / "models").glob("*.py"))
OTHERS = [
    at.BaseLevel() + at.Spreading(at.Fan()),
    at.Inhibition(),
    "bll(keep=0)",
    "bll(keep=3)",
    "bll_ac(fan=1, noise=0.3, permanent_noise=0.1)",
]


@pytest.mark.parametrize(
    "model", [*MODELS, *OTHERS, *VARIANTS], ids=lambda model: Path(str(model)).name
)
def test_the_contracts_hold(model):
    assert "Later posts change no prediction" in at.check_model(model)


def test_a_model_with_partial_matching_is_checked_alone():
    assert len(at.check_model(at.BaseLevel() + at.Mismatch())) == 3


FILE = """import attrs
import numpy as np
import actr_tags as at

@attrs.frozen
class Mine(at.{base}):
    def __call__(self, {arguments}):
        x = {first}
        return {second}

model = {model}
"""
KINDS = {
    "Decay": ("lags", "at.BaseLevel(Mine())"),
    "Term": ("traces", "Mine()"),
    "Association": ("both, n_cue, n_chunk, total", "at.Spreading(Mine())"),
}


def write(tmp_path, base, first, second):
    arguments, model = KINDS[base]
    path = tmp_path / "mine.py"
    path.write_text(
        FILE.format(base=base, arguments=arguments, first=first, second=second, model=model)
    )
    return path


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("base", "first", "second", "message"),
    [
        (
            "Decay",
            "1 / lags",
            "None",
            "line 9: Mine must return an array with a number for each lag",
        ),
        ("Decay", "1 / lags", "x.sum()", "line 9: Mine must return an array"),
        ("Decay", "1 / lags", "x[:, None]", r"line 9: .* not an array of shape \(\d+, 1\)"),
        ("Decay", "np.sqrt(-lags)", "x + 1", r"line 8: Mine returned nan \(invalid value"),
        ("Decay", "lags", "-x", "line 9: Mine returned .*, but must return at least 0"),
        ("Decay", "lagz", "x", "line 8: NameError: name 'lagz'"),
        ("Term", "traces.lags", "x", "line 9: .* a number for each candidate"),
        ("Term", "traces.sum(traces.count)", "x", "line 8: ValueError: expected a value for each"),
        ("Term", "traces.count / 0", "x", "line 8: Mine returned inf"),
        ("Association", "np.log(both - both)", "x", "line 8: Mine returned -inf"),
        ("Association", "1 // 0", "x", "line 8: ZeroDivisionError"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, example, base, first, second, message):
    path = write(tmp_path, base, first, second)
    memory = at.Memory(at.model(path))
    for time in range(2):
        memory.learn_together(["a", "b"], time)
    for use in lambda: memory.retrieve(context="a"), lambda: at.replay(example[:300], path):
        with pytest.raises(at.ModelError, match=f"mine.py, {message}"):
            use()


@pytest.mark.parametrize(
    "strength", ["1 / (1 + lags / lags.max(initial=1))", "np.random.rand(len(lags))"]
)
def test_a_law_that_would_see_the_future_is_refused(tmp_path, example, strength):
    path = write(tmp_path, "Decay", strength, "x")
    with pytest.raises(at.ModelError, match="asked alone"):
        at.replay(example, path)
    with pytest.raises(at.ModelError, match="breaks the contract"):
        at.check_model(path)


def test_the_studies_of_fitting_run(example, capsys, monkeypatch):
    recovery.recover("small", lambda seed: synthetic_agents.bursty(seed, 10, 30), seeds=1)
    monkeypatch.setattr(memory_laws, "SAMPLE", 150)
    monkeypatch.setattr(memory_laws, "laws", lambda: {"power": at.BaseLevel(), "GPE": at.GPE()})
    memory_laws.main()
    fitted_terms.gains(example[:300])
    assert len(fitted_terms.ablate(example[:300], single_terms=False)) == 6
    output = capsys.readouterr().out
    assert [output.count(row) for row in ("| small |", "| GPE |", "| example |")] == [4, 1, 5]


def test_a_forgotten_decorator_is_named():
    class Mine(at.Decay):
        rate: float = at.parameter(1.0)

        def __call__(self, lags):
            return lags**-self.rate

    with pytest.raises(at.ModelError, match=r"needs @attrs\.frozen"):
        at.Memory(at.BaseLevel(Mine()))


def test_the_studies_run(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(fan_effect_on_tags, "WEIGHTS", (1, 4))
    fan_effect_on_tags.main()
    assert capsys.readouterr().out.count("| example |") == 3
    fan_experiment.main(tmp_path / "fan.png")
    paired_associates.main(tmp_path / "paired.png", participants=5)
    pyplot.close("all")
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"] * 2
