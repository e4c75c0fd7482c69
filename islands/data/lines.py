"""A text file per video: a label per line, `start end label`, `start-end label` or `frame label`."""

import csv
import re
from itertools import groupby, takewhile
from pathlib import Path
from sys import intern

from islands.data.header import is_name_for
from islands.data.rows import Form, Rows
from islands.data.text import numbered_lines
from islands.data.times import TIME, looks_like_time, parse_time, unit_in_name
from islands.errors import MAX_FRAMES, DataError, within

LINE_FORMS = {  # the first that most lines have counts
    "start-end label": re.compile(rf"(?P<start>{TIME})(?:[-–]|\s+[-–]\s+)(?P<end>{TIME})\s+(?P<label>.+)"),
    "start end label": re.compile(rf"(?P<start>{TIME})\s+(?P<end>{TIME})\s+(?P<label>.+)"),
    "frame label": re.compile(rf"(?P<start>{TIME})\s+(?P<label>.+)"),
}
SAMPLE = 50  # lines from which the form is told
MAX_TITLES = 5  # lines above the data, with the header
REMARK = re.compile(r"\\|#(?![A-Z/0]+[!?]?\s)")  # a comment but no #REF!, or Audacity's line of frequencies
BY_POSITION = "pass the positions of the columns from 0, like columns={'start': 0, 'end': 1, 'label': 2}"
NOT_LABELS = "If this file holds no labels, move it out of the folder"


def repeats_itself(text: str) -> bool:
    """Whether most of the first lines equal the one before, as only with a label per frame."""
    top = text.split("\n", SAMPLE)[:SAMPLE]
    filled = [line.strip() for line in top if line.strip()]
    return 2 * len(list(groupby(filled))) <= len(filled)


def read_line_file(path: Path, text: str, video: str) -> Rows:
    rows = None if repeats_itself(text) else _timed_lines(path, text)
    rows = rows or _label_per_line(path, text)
    rows.cells["video"] = [video] * len(rows.lines)
    return rows


def _label_per_line(path: Path, text: str) -> Rows:
    lines = text.rstrip().split("\n")
    has_header = len(lines) > 1 and is_name_for("label", lines[0]) and lines.count(lines[0]) == 1
    lines, first_line = (lines[1:], 2) if has_header else (lines, 1)
    within(len(lines), MAX_FRAMES, f"{path}: frames")
    labels: list[str] = []
    edges = [0]
    for line, equal in groupby(lines):
        label, end = line.strip(), edges[-1] + len(list(equal))
        if not label:
            cause = f"a blank line among the labels; each frame needs one. {NOT_LABELS}"
            raise DataError(f"{path}, line {edges[-1] + first_line}: {cause}")
        if "\t" in label:
            raise DataError(f"{path}, line {edges[-1] + first_line}: {line[:80]!r} has several columns; {BY_POSITION}")
        if labels and labels[-1] == label:  # the lines differed in their spaces only
            edges[-1] = end
        else:
            labels.append(label)
            edges.append(end)
    words = labels[-1].split()
    if len(lines) <= 2 and len(words) > 3 and repeats_itself("\n".join(words)):
        raise DataError(f"{path}, line {len(lines)}: many labels stand on one line; give each frame a line of its own")
    top = labels[:SAMPLE]
    if len(labels) == len(lines) and 2 * sum(map(_holds_times, top)) >= len(top):
        raise DataError(
            f"{path}, line {len(lines)}: {labels[-1][:80]!r} looks like times and a label, in an unknown form. "
            f"Write 'start end label'; or, if tabs, commas or semicolons part the columns, {BY_POSITION}"
        )
    times = [str(edge) for edge in edges]
    cells = {"start": times[:-1], "end": times[1:], "label": labels}
    return Rows(f"{path}, line", [edge + first_line for edge in edges[:-1]], cells, Form.LABELS, "frames")


def _holds_times(line: str) -> bool:
    """Whether a line has two times among its words, or starts with a time and a separator."""
    words = re.split(r"[\s,;|]+", line)
    return sum(map(looks_like_time, words)) >= 2 or re.match(rf"({TIME})[,;|]", line) is not None


def _timed_lines(path: Path, text: str) -> Rows | None:
    """The rows of a file in one of the `LINE_FORMS`, or None if it is in none."""
    lines = [(number, _unquoted(line)) for number, line in numbered_lines(text) if not REMARK.match(line)]
    titles = [line for _, line in takewhile(lambda numbered: _is_title(numbered[1]), lines[:MAX_TITLES])]
    lines = lines[len(titles) :]
    name = _form_of([line for _, line in lines[:SAMPLE]])
    if name is None:
        return None
    cells: dict[str, list[str]] = {column: [] for column in LINE_FORMS[name].groupindex}
    for number, line in lines:
        match = LINE_FORMS[name].fullmatch(line)
        if not match:
            raise DataError(f"{path}, line {number}: expected '{name}' as on the other lines, found {line[:80]!r}")
        if "\t" in match["label"]:
            raise DataError(f"{path}, line {number}: {line[:80]!r} has more columns than '{name}'; {BY_POSITION}")
        for column, values in cells.items():
            values.append(intern(match[column]))
    if titles and titles[-1].split(maxsplit=1)[-1] in cells["label"][:SAMPLE]:  # no title, but a row with a slip
        raise DataError(f"{path}, line {lines[0][0] - 1}: expected '{name}', found {titles[-1][:80]!r}")
    if "end" not in cells and _are_ends(cells["label"][:SAMPLE], cells["start"][:SAMPLE]):
        raise DataError(f"{path}, line {lines[0][0]}: these lines hold a start and an end only; add each one's label")
    form = Form.RANGES if name == "start-end label" else Form.LINES
    times = cells["start"][:SAMPLE] + cells.get("end", [])[:SAMPLE]
    return Rows(f"{path}, line", [number for number, _ in lines], cells, form, _told_unit(form, times, titles))


def _unquoted(line: str) -> str:
    """A spreadsheet that saves text with tabs puts some cells in quotes."""
    quoted = '"' in line and "\t" in line and len(line) < csv.field_size_limit()
    return "\t".join(next(csv.reader([line], delimiter="\t"))) if quoted else line


def _is_title(line: str) -> bool:
    """A row with a slip in its first time is no title: its second word is a time, and more follows."""
    words = line.split()
    return not re.match(r"[-.]?\d", line) and not (len(words) > 2 and looks_like_time(words[1]))


def _form_of(top: list[str]) -> str | None:
    for name, form in LINE_FORMS.items():
        fitting = [line for line in top if form.fullmatch(line)]
        if fitting and 2 * len(fitting) >= len(top):
            labels_with_numbers = name == "frame label" and len(set(fitting)) < 0.9 * len(fitting)  # like "2 hands"
            return None if labels_with_numbers else name
    return None


def _are_ends(labels: list[str], starts: list[str]) -> bool:
    """`start end` alone would pass for `frame label`, with each end as a class."""
    later = [parse_time(label)[0] > parse_time(start)[0] for label, start in zip(labels, starts, strict=True)]
    return len(labels) > 1 and all(later) and len(set(labels)) == len(labels)


def _told_unit(form: Form, times: list[str], titles: list[str]) -> str | None:
    if titles and (unit := unit_in_name(titles[-1])):
        return unit
    if all("." in time or "," in time for time in times):
        return "seconds"
    return "frames" if form is Form.RANGES and all(time.isdecimal() for time in times) else None
