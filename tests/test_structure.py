"""How the package's files depend on each other, and what scripts may import of them."""

import re
from pathlib import Path

import grimp
import networkx as nx


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those for type checking alone."""
    found = grimp.build_graph("actr_tags", cache_dir=None)
    graph = nx.DiGraph({x: found.find_modules_directly_imported_by(x) for x in found.modules})
    assert graph.number_of_edges() > 1000
    assert [files for files in nx.strongly_connected_components(graph) if len(files) > 1] == []


def test_studies_benchmarks_and_models_use_only_public_names():
    root = Path(__file__).parents[1]
    scripts = [
        x for name in ("simulations", "benchmarks", "models") for x in root.glob(f"{name}/*.py")
    ]
    assert len(scripts) > 20
    deep = re.compile(r"^\s*(from|import) actr_tags\.", re.MULTILINE)
    assert [script.name for script in scripts if deep.search(script.read_text("utf-8"))] == []
