"""Models by name: `bll`, `bll(decay=0.8)`, or a Python file that defines `model`."""

from __future__ import annotations

import ast
import os
import re
import runpy
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError, suggest
from actr_tags.memory.expressions import Expression
from actr_tags.memory.retrieval import Fitted, Retrieve, as_model
from actr_tags.memory.user_code_errors import user_code_error
from actr_tags.models import episodic, fit_files, hashtags, rivals, thesis
from actr_tags.models.baselines import cf, factorisation, folkrank, girp, lda
from actr_tags.models.fitted.boosted import Boosted
from actr_tags.models.fitted.terms import ACTIVATION
from actr_tags.models.leak_guard import blind_to
from actr_tags.models.runs import Policy
from actr_tags.models.training import Learner, Tuned
from actr_tags.seeds import in_order

Model: TypeAlias = str | os.PathLike[str] | Expression | Policy | Fitted
Models: TypeAlias = Model | Iterable[Model] | Mapping[str, Model] | None

_MODULES = thesis, episodic, girp, cf, folkrank, lda, factorisation, hashtags, rivals
_TABLE: dict[str, tuple[str, Any]] = {
    name: entry for module in _MODULES for name, entry in module.TABLE.items()
}
SUMMARIES = {name: summary for name, (summary, _) in _TABLE.items()}
MODELS: dict[str, Policy] = {
    name: given if isinstance(given, Learner) else Retrieve(given)
    for name, (_, given) in _TABLE.items()
}
MODELS["fitted"] = Tuned(ACTIVATION)
SUMMARIES["fitted"] = "many memory terms, fitted on the training data"
MODELS["boosted"] = Boosted()
SUMMARIES["boosted"] = "trees on top of fitted (needs the extra `boosted`)"
DEFAULT_MODELS = ("mp_u", "mp_r", "bll", "bll_ac", "bll_ac+mp_r")


def model(given: Model, /, **parameters: Any) -> Any:
    """Return a model, given its name, its name with parameters, or the path of a `.py` file.

    >>> model("bll(decay=0.8)", noise=0.25)
    Retrieve(BaseLevel(decay=PowerLaw(decay=0.8), offset=1.0), noise=0.25)
    """
    if isinstance(given, str | os.PathLike):
        name, written = parse(os.fspath(given))
        given, parameters = _look_up(name), {**written, **parameters}
    if not isinstance(given, Retrieve | Learner):
        given = as_model(given)
    if isinstance(given, Learner):
        given.check()
    free = [name for name, value in parameters.items() if _is_fit(value)]
    given = given.with_parameters(
        {name: parameters[name] for name in parameters if name not in free}
    )
    if not free:
        return given
    if isinstance(given, Tuned):
        fixed = [name for name in given.fixed or () if name not in free]
        within = dict.fromkeys(free, (None, None)) | dict(given.within)
        return attrs.evolve(given, within=within, fixed=fixed or None)
    if isinstance(given, Retrieve):
        return Tuned(given, tuple(free))
    raise ModelError(f"{free[0]} cannot be fitted by likelihood. Give it a value.")


def holding(given: Model, values: Mapping[str, Any]) -> Policy:
    """Call `model`, and hold these values constant if the model fits itself."""
    found = model(given, **values)
    held = [name for name, value in values.items() if not _is_fit(value)]
    return found.holding(held) if held and isinstance(found, Tuned) else found


def for_predicting(
    tested: Posts, models: Models, train: Posts | None = None
) -> tuple[list[tuple[str, Policy]], list[str]]:
    """Return named models that have not seen the tested posts, and a note on each one refitted."""
    reasons = {
        "certain": "had been fitted to posts that are predicted here",
        "possible": "may have been fitted to posts that are predicted here, perhaps under other "
        "names. That cannot be ruled out",
    }
    named, notes = [], []
    for name, given in listed(models):
        policy, overlap = blind_to(tested, model(given), train)
        named.append((name, policy))
        if overlap != "none":
            notes.append(
                f"{name} {reasons[overlap]}, so it was fitted again, on the training data alone."
            )
    return named, notes


def distinct(names: Iterable[str]) -> list[str]:
    """
    >>> distinct(["bll", "mp", "bll"])
    ['bll', 'mp', 'bll #2']
    """
    seen, labels = Counter[str](), []
    for name in names:
        seen[name] += 1
        labels.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return labels


def label(given: Model) -> str:
    return f"{given.name} (fitted)" if isinstance(given, Fitted) else str(given)


def listed(models: Models) -> list[tuple[str, Any]]:
    """Pair each model with its label: its key in a mapping, or else its name or formula."""
    if isinstance(models, Mapping):
        pairs = [(str(name), given) for name, given in models.items()]
    elif models is not None and (isinstance(models, str) or not isinstance(models, Iterable)):
        pairs = [(label(models), models)]
    else:
        every = list(DEFAULT_MODELS if models is None else in_order(models))
        names = zip(distinct(map(label, every)), every, strict=True)
        pairs = [(given if isinstance(given, str) else name, given) for name, given in names]
    if not pairs:
        raise ModelError("The list of models is empty. Name one, such as 'bll'.")
    return pairs


def _is_fit(value: Any) -> bool:
    return isinstance(value, str) and value == "fit"


def _is_saved_fit(name: str) -> bool:
    """Return whether this names a file other than a script. A built-in model's name wins."""
    is_file = name.lower().endswith(".json") or (
        name.lower() not in MODELS and os.path.isfile(name)
    )
    return is_file and not name.lower().endswith(".py")


def file_of(given: str) -> str:
    """Return the text before the parameters, which is the path if the model is in a file."""
    return parse(given)[0]


def _look_up(name: str) -> Any:
    if name.lower().endswith(".py"):
        return _run_file(Path(name).expanduser())
    if _is_saved_fit(name):
        with fit_files.reading(name) as (saved, _):
            return saved
    key = name.lower().replace(" ", "")
    if key not in MODELS:
        raise ModelError(
            f"There is no model {name!r}. {suggest(name, MODELS)} "
            "Or give the path of a saved fit, or of a .py file that defines `model`."
        )
    return MODELS[key]


def _run_file(path: Path) -> Any:
    if not path.is_file():
        raise ModelError(f"There is no model file {str(path)!r}. Check the path.")
    sys.path.insert(0, folder := str(path.resolve().parent))  # as for a script
    try:
        names = runpy.run_path(str(path), run_name=f"model file {path.stem}")
    except Exception as error:
        raise user_code_error(error, str(path)) from error
    finally:
        sys.path.remove(folder)
    if folder not in sys.path:
        sys.path.append(folder)  # for what its functions import when they are called
    if "model" not in names:
        raise ModelError(
            f"{path} defines no `model`. End it with a line like: model = at.BaseLevel()"
        )
    return model(names["model"])


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """Split text into a name and the parameters in brackets after it. No code is run."""
    match = re.fullmatch(r"\s*(.*\.py|.*\.json|[^(]*?)\s*(\(.*)?", text, re.DOTALL | re.IGNORECASE)
    assert match
    name, bracketed = match.groups()
    if not bracketed:
        return name, {}
    undotted = re.sub(r"(?<=\w)\.(?=[A-Za-z_]\w*\s*=)", "__", bracketed)
    try:
        call = ast.parse(f"f{undotted}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            values = {str(word.arg): _value(word.value) for word in call.keywords}
            if len(values) == len(call.keywords):
                return name, values
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise ModelError(
        f"The parameters in {text!r} cannot be read. "
        "Name each once, as in 'bll(decay=0.8, noise=0.25)'."
    )


def _value(node: ast.expr) -> Any:
    """Evaluate a literal. A bare word counts as text, to spare nested quotes in a shell."""
    return node.id if isinstance(node, ast.Name) else ast.literal_eval(node)
