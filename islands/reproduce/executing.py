"""Executing notebooks with papermill."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import nbformat
import papermill
from tqdm import tqdm
from traitlets.config import Config

from islands.files import atomically


class NotebookError(Exception):
    pass


class Execution(NamedTuple):
    notebook: Path
    copy: Path
    parameters: dict[str, Any]


@contextmanager
def own_kernel() -> Iterator[dict[str, Any]]:
    """papermill's options for a kernel on this very Python, whatever kernels the user has installed.

    It listens on socket files of its own, since kernels that start at the same time can pick the same port.
    """
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # not $TMPDIR: a socket's path has at most 103 bytes
        spec = Path(folder, "kernels", "islands", "kernel.json")
        spec.parent.mkdir(parents=True)
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        spec.write_text(json.dumps({"argv": command, "display_name": "islands", "language": "python"}))
        before = os.environ.get("JUPYTER_PATH", "")
        os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, [folder, before]))
        try:
            sockets = Config(KernelManager={"transport": "ipc", "ip": str(Path(folder, "k"))})
            yield {"kernel_name": "islands", "config": sockets}
        finally:
            os.environ["JUPYTER_PATH"] = before


def execute(notebook: Path, copy: Path, parameters: dict[str, Any], progress: bool = True) -> None:
    """Run one notebook. Its executed copy is kept, also when a cell fails."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        with own_kernel() as kernel:
            papermill.execute_notebook(
                notebook,
                copy,
                parameters,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                progress_bar=progress and {"desc": notebook.stem, "unit": "cell"},
                **kernel,
            )
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise NotebookError(
            f"{notebook.name} failed in cell [{error.exec_count}]\n{error.source}\n{cause}\nSee {copy}"
        ) from None
    except RuntimeError as error:  # the kernel died
        raise NotebookError(f"{notebook.name} stopped: {error}. See {copy}") from None
    cells = [cell for cell in nbformat.read(copy, 4).cells if cell.cell_type == "code"]
    if skipped := [i for i, cell in enumerate(cells, 1) if cell.execution_count is None and cell.source]:
        raise NotebookError(f"{notebook.name} exited before cell [{skipped[0]}]. See {copy}")


def execute_side_by_side(executions: Sequence[Execution], processes: int) -> None:
    """Run notebooks that need nothing of each other."""
    parallel = joblib.Parallel(processes, return_as="generator_unordered", batch_size=1)
    finished = parallel(joblib.delayed(execute)(*each, progress=False) for each in executions)
    list(tqdm(finished, "notebooks", len(executions)))


def save_outputs(copy: Path, notebook: Path) -> None:
    """Put an executed copy's outputs into the committed notebook, without papermill's timings."""
    executed, committed = nbformat.read(copy, 4), nbformat.read(notebook, 4)
    ran = [
        c for c in executed.cells if c.cell_type == "code" and "injected-parameters" not in c.metadata.get("tags", [])
    ]
    for count, (cell, done) in enumerate(
        zip([c for c in committed.cells if c.cell_type == "code"], ran, strict=True), 1
    ):
        cell.execution_count, cell.outputs = count, done.outputs
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    with atomically(notebook) as partial:
        nbformat.write(committed, partial)
