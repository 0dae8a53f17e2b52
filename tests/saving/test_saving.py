"""What is loaded goes on as what was saved does, and a bad file gets a clear error."""

import datetime
import enum
import io
import json
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np
import pytest

import actr_tags as at
from actr_tags.memory.json_codec import Codec
from actr_tags.models.registry import MODELS
from saving import saved_things as things

OLD = Path(__file__).with_name("format_1")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "saved.actr"


def reloaded(made, file, **options):
    made.save(file)
    return at.load(file, **options)


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))


@pytest.mark.parametrize("kind", things.KINDS)
def test_it_goes_on_bit_for_bit(kind, file):
    make, go_on = things.KINDS[kind]
    loaded = reloaded(made := make(), file)
    assert type(loaded) is type(made)
    assert go_on(reloaded(loaded, file)) == go_on(made)


@pytest.mark.parametrize("kind", things.KINDS)
def test_format_1_still_opens(kind):
    expected = json.loads((OLD / "sequels.json").read_text())[kind]
    assert rounded(things.KINDS[kind][1](at.load(OLD / f"{kind}.actr"))) == rounded(expected)


def test_a_fit_opens_too():
    path = OLD.parent.parent / "fitting" / "format_1.json"
    assert at.load(path).model == at.model(path)


@pytest.mark.parametrize("model", ["fitted", "lda(topics=3, sweeps=5)"])
def test_trained_models_are_stored_or_trained_again(model, file):
    made = things.recommender(model)
    assert things.recommender_goes_on(reloaded(made, file)) == things.recommender_goes_on(made)
    world = at.Replay(things.small_posts(), model, seed=1)
    world.run(35_000)
    loaded = reloaded(world, file)
    assert loaded.results.trained().parameters == world.results.trained().parameters
    assert things.replay_goes_on(loaded) == things.replay_goes_on(world)


def test_a_recommender_of_suggestions_is_trained_again(file):
    shown = at.Suggestions("lda(topics=3, sweeps=5)")
    world = at.Simulation("bll", at.Schedule(agents=5, posts=90), suggestions=shown)
    world.run("2020-11-15")
    assert list(reloaded(world, file).run()) == list(world.run())


@pytest.mark.parametrize(
    "taggers", ["halpin", "cattuto", lambda name: "bll" if name < "agent-3" else "mp_r"]
)
def test_classic_models_and_casts(taggers, file):
    world = at.Simulation(taggers, at.Schedule(agents=5, posts=40))
    world.run("2020-06-01")
    assert list(reloaded(world, file).run()) == list(world.run())


def test_every_named_model_can_be_saved():
    for model in MODELS.values():
        assert Codec().decode(json.loads(json.dumps(Codec().encode(model)))) == model


def test_empty_things(file):
    memory = reloaded(at.Memory(), file)
    memory.learn("a", -5)
    assert memory.retrieve(time=0).chunk == "a"
    recommender = reloaded(at.Recommender(model="bll"), file)
    recommender.observe("ann", "album", ["jazz"], 0)
    assert recommender.recommend("ann") == ["jazz"]
    world = at.Simulation(schedule=at.Schedule(posts=5))
    assert list(reloaded(world, file).run()) == list(world.run())


class Colour(enum.Enum):
    RED = 1


class Point(NamedTuple):
    x: int
    y: int


def closeness(first, second):
    return -abs(first - second)


def test_chunks_keep_their_types_and_functions_are_passed_in(file):
    chunks = [2**70, 1.5, float("inf"), b"\xff", "\ud800", frozenset([1, "a"]), Fraction(1, 3)]
    chunks += [datetime.date(2020, 1, 2), Colour.RED, Point(1, 2), {"class": 1, "n": 3}]
    memory = at.Memory(at.Mismatch(similarity=closeness))
    memory.learn_together(chunks, 0)
    with pytest.raises(at.ModelError, match=r"using=\[closeness\]"):
        reloaded(memory, file)
    loaded = at.load(file, using=[closeness, Colour, Point])
    assert repr(loaded.chunks[6:]) == repr(chunks[6:])
    assert loaded.chunks == chunks
    assert loaded.retrieve({"n": 5}).activation == -2
    memory.learn(object(), 1)
    with pytest.raises(at.ModelError, match="cannot be saved"):
        memory.save(file)
    assert len(at.load(file, using=[closeness, Colour, Point])) == len(chunks)


def rewrite(source, target, change):
    """A copy with right checksums, in which a function has changed the members."""
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))


def test_a_class_of_ones_own_must_be_defined(file):
    @attrs.frozen
    class Sagging(at.Decay):
        rate: float = at.parameter(0.5)

        def __call__(self, lags):
            return 1 / (1 + self.rate * lags)

    memory = at.Memory(at.BaseLevel(Sagging(0.2)))
    assert reloaded(memory, file).model == memory.model
    rewrite(file, file, lambda _, content: content.replace(b"Sagging", b"Unheard"))
    with pytest.raises(at.ModelError, match="needs your class Unheard"):
        at.load(file)


def test_foreign_newer_and_damaged_files(file):
    source = OLD / "memory.actr"
    with pytest.raises(at.Error, match="no saved file"):
        at.load(file)
    for content in b"", b"user,tag\n":
        file.write_bytes(content)
        with pytest.raises(at.Error, match="not a file that actr-tags saved"):
            at.load(file)
    rewrite(source, file, lambda _, content: content.replace(b'"version": 1', b'"version": 99'))
    with pytest.raises(at.Error, match="newer"):
        at.load(file)
    whole, state = source.read_bytes(), things.memory_goes_on(at.load(source))
    for place in range(5, len(whole), len(whole) // 25):
        file.write_bytes(whole[:place])
        with pytest.raises(at.Error, match="damaged"):
            at.load(file)
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        try:
            loaded = at.load(file)
        except at.Error:
            continue
        assert things.memory_goes_on(loaded) == state  # a byte that says nothing


def test_a_file_that_claims_to_be_huge_is_not_unpacked(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("state.json", "{}")
        archive.getinfo("state.json").file_size = 2**31 - 2
    with pytest.raises(at.Error, match="would unpack"):
        at.load(file)


@pytest.mark.parametrize("kind", things.KINDS)
def test_every_array_is_checked(kind, file):
    source = OLD / f"{kind}.actr"
    with zipfile.ZipFile(source) as archive:
        arrays = {x: np.load(io.BytesIO(archive.read(x))) for x in archive.namelist()[1:]}
    for name, array in arrays.items():
        if array.size:
            wrong = array.astype(float if array.dtype.kind == "f" else int)
            wrong.flat[-1] = np.nan if array.dtype.kind == "f" else 10**6
            np.save(packed := io.BytesIO(), wrong)
            rewrite(source, file, lambda x, old, new={name: packed.getvalue()}: new.get(x, old))  # noqa: B008
            with pytest.raises(at.Error, match="damaged"):
                at.load(file)


def test_a_lone_memory_saves_without_polars_or_numba(file):
    script = (
        "import sys, actr_tags as at; at.load(sys.argv[1]).save(sys.argv[2]);"
        "assert not {'polars', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, OLD / "memory.actr", file], check=True)


def test_a_fit_of_fitted_in_format_1_scores_as_it_did(request):
    folder = request.path.with_name("format_1")
    fit = at.load(folder / "fitted.json")
    assert len(fit.estimates) == 67
    assert all(fit.model.parameters[name] == x.value for name, x in fit.estimates.items())
    table = at.Recommender(things.small_posts(), fit).explain("u0", "r3", text="jazz solo")
    then = json.loads((folder / "fitted_activations.json").read_text())
    assert dict(table.select("tag", "activation").rows()) == pytest.approx(then, abs=1e-5)
