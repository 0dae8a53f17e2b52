import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import actr_tags as at

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")

os.environ["MPLBACKEND"] = "agg"
ROOT = Path(__file__).parent.parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real_data" in getattr(item, "fixturenames", ()):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which may not be redistributed."""
    folder = Path(os.environ.get("ACTR_TAGS_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        if "ACTR_TAGS_DATA" in os.environ:
            pytest.fail(f"ACTR_TAGS_DATA is not a folder: {folder}")
        pytest.skip("needs the real data sets: set ACTR_TAGS_DATA (see docs/architecture.md)")
    return folder


@pytest.fixture(scope="session")
def example():
    return at.read("example")
