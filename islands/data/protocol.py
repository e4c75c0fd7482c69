"""The dense protocol: observe a share of each video, and score the shares that follow it."""

OBSERVED = (0.2, 0.3)  # the cuts, as shares of the video
PREDICTED = (0.1, 0.2, 0.3, 0.5)
MAX_HORIZON = max(PREDICTED)  # as a share of the video
CELLS = [(observed, predicted) for observed in OBSERVED for predicted in PREDICTED]


def cell_name(observed: float, predicted: float) -> str:
    return f"{observed * 100:.0f}/{predicted * 100:.0f}"


def window(length: int, observed: float, predicted: float) -> tuple[int, int]:
    """The first scored frame, and the one after the last."""
    return int(observed * length), int((observed + predicted) * length)
