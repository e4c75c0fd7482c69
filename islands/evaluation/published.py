"""The MoC that others have published. These numbers are quoted, and no run of ours made them."""

import pandas as pd

from islands.data.protocol import CELLS, cell_name
from islands.files import PACKAGE

ALL_CELLS = [cell_name(*cell) for cell in CELLS]
NO_LENGTH = ", video length unknown"  # after an input's name


def published_moc(with_length: bool = True) -> pd.DataFrame:
    """One protocol's published cells in the form of our results, with a mean where all eight are given."""
    wide = pd.read_csv(PACKAGE / "published.csv")
    wide = wide[wide["input"].str.endswith(NO_LENGTH) != with_length]
    inputs = wide["input"].str.removesuffix(NO_LENGTH).str.removesuffix(" labels")
    wide = wide.assign(input=inputs, mean=wide[ALL_CELLS].mean(axis=1, skipna=False))
    return wide.melt(["dataset", "input", "method", "reported_in"], var_name="cell").dropna()


def marked_as_quoted(rows: pd.DataFrame) -> pd.DataFrame:
    """Published rows, ready to stand among ours."""
    return rows.assign(method=rows["method"] + " (quoted)", metric="MoC", minus="")


def grouped(table: pd.DataFrame) -> pd.DataFrame:
    """Rows that differ only in their method together, so that no input is mixed with another. The order stays."""
    names = table.index.to_frame(index=False).drop(columns="method")
    order = names.apply(lambda column: pd.factorize(column)[0])
    return table.iloc[order.sort_values(list(order), kind="stable").index]
