import math
import subprocess
import sys

import attrs
import pyactup
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_tags as at

histories = st.lists(st.tuples(st.sampled_from("abcde"), st.integers(1, 1000)), min_size=1)


@given(histories, st.floats(0.01, 2))
def test_base_level_agrees_with_pyactup(history, decay):
    ours = at.Memory(at.BaseLevel(decay))
    theirs = pyactup.Memory(noise=0, decay=decay, temperature=1, threshold=None)
    for word, wait in history:
        ours.learn({"word": word}, time=theirs.time)
        theirs.learn({"word": word}, advance=wait)
    theirs.activation_history = []
    theirs.retrieve()
    for record in theirs.activation_history:
        activation = ours.activation(dict(record["attributes"]), time=theirs.time)
        assert activation == pytest.approx(record["activation"])


def test_chunks_are_mappings_or_any_hashable():
    memory, slots = at.Memory(), {"word": "jazz", "mood": "cool"}
    memory.learn(slots, time=0)
    memory.learn({"mood": "cool", "word": "jazz", "key": None}, time=1)
    slots["word"] = "changed later"
    for chunk in "jazz", ("a", 1), 0:
        memory.learn(chunk, time=1)
    assert memory.chunks == [{"word": "jazz", "mood": "cool"}, "jazz", ("a", 1), 0]
    assert memory.uses(memory.retrieve(time=5).chunk) == [0, 1]
    assert memory.activation("unknown", time=5) == -math.inf


def test_a_tie_goes_to_the_later_chunk():
    memory = at.Memory()
    memory.learn("first", time=0)
    memory.learn("second", time=0)
    assert memory.retrieve(time=1).chunk == "second"


def test_threshold_and_latency():
    memory = at.Memory(threshold=-1, latency_factor=0.4, latency_exponent=0.5)
    memory.learn("jazz", time=0)
    assert memory.retrieve(time=4) == at.Retrieval(
        "jazz", math.log(0.5), pytest.approx(0.4 * 2**0.5)
    )
    failure = memory.retrieve(time=100)
    assert not failure
    assert (failure.chunk, failure.latency) == (None, pytest.approx(0.4 * math.exp(0.5)))


def test_an_empty_memory_fails_in_finite_time():
    model = at.log(at.softmax(at.BaseLevel()) + at.Spreading(at.PMI())) + at.Recency()
    assert at.Memory(model, noise=1).retrieve(time=3, context="cue") == at.Retrieval(
        None, -math.inf, 1
    )


def test_noise_is_logistic_and_follows_the_seed():
    def recalls(seed):
        memory = at.Memory(noise=0.4, threshold=0.5, seed=seed)
        memory.learn("jazz", time=0)
        assert memory.activation("jazz", time=1) == 0
        return [bool(memory.retrieve(time=1)) for _ in range(5000)]

    assert sum(recalls(1)) / 5000 == pytest.approx(1 / (1 + math.exp(0.5 / 0.4)), abs=0.02)
    assert recalls(1) == recalls(1) != recalls(2)


def test_cues_spread_to_what_was_learnt_with_them():
    memory = at.Memory(at.Spreading(at.Jaccard()))
    memory.learn("jazz", context=["sax", "night"])
    memory.learn("jazz", context="sax")
    memory.learn({"word": "rock", "when": "night"})
    assert memory.activation("jazz", context=["sax", "night"]) == pytest.approx((1 + 1 / 3) / 2)
    assert memory.retrieve(context={"when": "night", "volume": 11}).chunk["word"] == "rock"


def test_a_decay_law_of_ones_own():
    @attrs.frozen
    class Hyperbolic(at.Decay):
        rate: float = at.parameter(1e-4, low=0)

        def __call__(self, lags):
            return 1 / (1 + self.rate * lags)

    memory = at.Memory(at.BaseLevel(decay=Hyperbolic()), rate=0.5)
    memory.learn("jazz", time=0)
    assert memory.activation("jazz", time=6) == pytest.approx(math.log(1 / 4))


@pytest.mark.parametrize(
    ("chunk", "time", "message"),
    [
        ("late", 4, "backwards"),
        ("x", math.nan, "finite"),
        ("x", math.inf, "finite"),
        ("x", "noon", "finite"),
        (["a", "list"], 6, "cannot be a chunk"),
        ({"slot": []}, 6, "cannot be a chunk"),
        (None, 6, "cannot be a chunk"),
    ],
)
def test_a_bad_use_leaves_the_memory_unchanged(chunk, time, message):
    memory = at.Memory()
    memory.learn("jazz", time=5)
    with pytest.raises(at.Error, match=message):
        memory.learn(chunk, time=time)
    assert (memory.chunks, memory.retrieve(time=6)) == (["jazz"], at.Retrieval("jazz", 0, 1))


def test_a_lone_memory_needs_neither_data_nor_a_compiler():
    script = "import sys, actr_tags as at; at.Memory().retrieve(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"polars", "numba"}.isdisjoint(loaded)
