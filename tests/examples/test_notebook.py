from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "bird_sightings.ipynb"


@pytest.mark.slow
def test_the_example_notebook_runs_and_shows_tables_and_figures(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in data for data in shown) == 3
    tables = "".join(data.get("text/html", "") for data in shown)
    assert "This data is generated" in tables and "data:image/png" in tables and "cactus wren" in tables
