"""Golden values, through the public API.

Each case's `source` says whether it is output of Lisp ACT-R 7.27.7, or evaluated from an equation.
Its parameters have ACT-R's names, so `model_of` is also the map from those to ours.
"""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import actr_tags as at
import fan_experiment
import paired_associates

CASES = json.loads(Path(__file__).with_name("actr_golden.json").read_text())


def model_of(actr, levels=(), similarities=(), strengths=()):
    lags = {"min_lag": actr.get("min_lag", 0.05)}
    activation = at.Constant(actr.get("blc", 0), levels)
    if actr.get("bll"):
        keep = None if actr["ol"] is False else 0 if actr["ol"] is True else actr["ol"]
        activation += at.BaseLevel(actr["bll"], keep=keep, **lags)
    if "inhibition_scale" in actr:
        activation += at.Inhibition(actr["inhibition_scale"], actr["inhibition_decay"], **lags)
    if "mas" in actr:
        activation += at.Spreading(at.Fan(actr["mas"], clamp=not actr["nsji"]), strengths=strengths)
    if "ms" in actr:
        table = {(first, second): value for first, second, value in similarities}
        activation += at.Mismatch(actr.get("mp", 0), table, actr["ms"], actr["md"])
    return at.Retrieve(
        activation,
        noise=actr.get("ans", 0),
        permanent_noise=actr.get("pas", 0),
        threshold=actr.get("rt"),
        latency_factor=actr.get("lf", 1),
        latency_exponent=actr.get("le", 1),
    )


def memory_of(model, chunks, **options):
    memory = at.Memory(model, seed=0, **options)
    for chunk in chunks:
        memory.learn(chunk)
    return memory


def with_levels(actr, activations, values=None, similarities=()):
    values = values or range(len(activations))
    chunks = [{"value": value} for value in values]
    levels = zip(chunks, activations, strict=True)
    return memory_of(model_of(actr, levels, similarities), chunks), chunks


def used(model, uses):
    memory = at.Memory(model)
    for time in uses:
        memory.learn("chunk", time)
    return memory


def contexts_of(contexts):
    return [at.Context(context["slots"], weight=context["W"]) for context in contexts]


def base_level(actr, uses, now):
    return {"base_level": used(model_of(actr), uses).activation("chunk", now)}


def spacing(actr, uses, now):
    term = at.Spacing(actr["se_scale"], actr["se_intercept"], min_lag=actr["min_lag"])
    memory = used(term, uses)
    decays = term.decays(memory.traces(term, now))
    return {"base_level": memory.activation("chunk", now), "decays": list(decays)}


def inhibition(actr, uses, now):
    return used(model_of(actr), uses).explain(time=now).row(0, named=True)


def spreading(actr, chunks, contexts, explicit_sji=()):
    chunks = {name: name if name == "ann" else slots for name, slots in chunks.items()}
    strengths = [(row["source"], chunks[row["chunk"]], row["value"]) for row in explicit_sji]
    memory = memory_of(model_of(actr, strengths=strengths), chunks.values())
    context = contexts_of(contexts)
    return {
        "spreading": {name: memory.activation(chunks[name], context=context) for name in chunks}
    }


def fan_strength(actr, n_chunks_holding_source):
    memories = (
        memory_of(model_of(actr), ({"a": "cue", "n": n} for n in range(size)))
        for size in n_chunks_holding_source
    )
    return {"sji": [memory.retrieve(context="cue").activation for memory in memories]}


def pmi(actr, counts):
    rule = at.PMI(actr["alpha"])
    columns = np.array([[row[n] for n in ("n_ij", "n_j", "n_i", "N")] for row in counts], float).T
    return {"sji": list(np.where(columns[0] > 0, rule(*columns), rule.unpaired(*columns[1::2])))}


def noise(actr, probabilities):
    """From the distribution itself: P(0 + noise >= x) is the recall probability at threshold x."""

    def survival(scale, points):
        model = at.Retrieve(at.Constant(), noise=scale, threshold=0)
        return np.array([model.recall_probability(-point) for point in points])

    def variance(scale):
        nodes, weights = np.polynomial.legendre.leggauss(200)
        points = 20 * scale * (nodes + 1)
        return 20 * scale * weights @ (4 * points * survival(scale, points))

    def quantile(p, low=-9.0, high=9.0):
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if 1 - survival(actr["ans"], [middle])[0] < p else (low, middle)
            )
        return low

    transient, permanent = variance(actr["ans"]), variance(actr["pas"])
    return {
        "transient_sd": math.sqrt(transient),
        "permanent_sd": math.sqrt(permanent),
        "total_sd": math.sqrt(transient + permanent),
        "transient_quantiles": [quantile(p) for p in probabilities],
    }


def noise_sampling(actr, n_chunks):
    memory = memory_of(model_of(actr), range(n_chunks))
    tables = (memory.retrieve(explain=True).explanation.sort("chunk") for _ in range(2))
    first, second = (table["activation"].to_numpy() for table in tables)
    return {"sd_of_reading": first.std(), "covariance_of_readings": np.cov(first, second)[0, 1]}


def recall_probability(actr, activations):
    memory, chunks = with_levels(actr, activations)
    return {"p": [memory.recall_probability(chunk) for chunk in chunks]}


def race(actr, activations, method="race"):
    *p, failure = with_levels(actr, activations)[0].probabilities(method=method).values()
    return {"p": p, "p_failure": failure}


def boltzmann(actr, activations):
    return race(actr, activations, "boltzmann")


def answer(memory, chunks, request, **options):
    tests = request["equal"] | {k: at.Not(v) for k, v in request.get("not_equal", {}).items()}
    retrieval = memory.retrieve(tests, **options)
    return {
        "latency": retrieval.latency,
        "retrieved": next((name for name in chunks if chunks[name] == retrieval.chunk), None),
        "activations": {
            name: memory.activation(chunk, request=tests, **options)
            for name, chunk in chunks.items()
        },
    }


def retrieval(actr, chunks, base_levels, requests, similarities=()):
    levels = [(chunks[name], level) for name, level in base_levels.items()]
    memory = memory_of(model_of(actr, levels, similarities), chunks.values())
    return {"results": [answer(memory, chunks, request) for request in requests]}


partial_matching = retrieval


def blending(actr, values, activations, similarities=()):
    memory, _ = with_levels(actr, activations, values, similarities)
    return memory.blend("value", temperature=actr["tmp"], noisy=False)._asdict()


def full_activation(actr, chunks, uses, now, contexts, request):
    memory = at.Memory(model_of(actr))
    for time, name in sorted((time, key) for key, times in uses.items() for time in times):
        memory.learn(chunks[name], time)
    return answer(memory, chunks, request, time=now, context=contexts_of(contexts))


def finsts(actr, base_levels, request_times, recently_retrieved):
    options = {
        "finsts": actr["declarative_num_finsts"],
        "finst_span": actr["declarative_finst_span"],
    }
    memory = memory_of(model_of(actr, base_levels), base_levels, **options)
    return {
        "retrieved": [
            memory.retrieve(time=time, recent=recently_retrieved).chunk for time in request_times
        ]
    }


def merging(actr, events, now):
    memory = at.Memory(model_of(actr))
    for event in events:
        memory.learn(event["slots"], event["time"])
    return {
        "use_counts": [len(memory.uses(chunk)) for chunk in memory.chunks],
        "creation_times": [memory.uses(chunk)[0] for chunk in memory.chunks],
        "base_levels": [memory.activation(chunk, now) for chunk in memory.chunks],
    }


def fan(actr, **design):
    times = fan_experiment.response_times()
    assert fan_experiment.agreement(times) == pytest.approx((0.864, 0.053), abs=0.002)
    return {"target_rt": times["targets"], "foil_rt": times["foils"]}


def paired(actr, **design):
    means = paired_associates.run(participants=300)
    for measure, least_r, most_error in ("accuracy", 0.97, 0.055), ("latency", 0.985, 0.11):
        r, error = paired_associates.agreement(means[measure], paired_associates.HUMAN[measure])
        assert r > least_r
        assert error < most_error
    return {measure: list(values) for measure, values in means.items()}


def assert_close(got, expected, tolerances, tolerance):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_close(got[key], value, tolerances, tolerances.get(key, tolerance))
    elif isinstance(expected, list):
        for pair in zip(got, expected, strict=True):
            assert_close(*pair, tolerances, tolerance)
    else:
        assert got == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_golden(case):
    experiments = {"fan_experiment": fan, "paired_associates": paired}
    compute = (globals() | experiments)[case["mechanism"]]
    given = case["tolerance"]
    tolerances = given if isinstance(given, dict) else {"default": given}
    got = compute(case["parameters"], **case["inputs"])
    assert_close(got, case["expected"], tolerances, tolerances.get("default"))
