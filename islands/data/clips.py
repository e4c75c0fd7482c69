"""The pictures of a video file, upright and at chosen times. It needs the `video` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from islands.errors import MAX_FRAMES, DataError, within

ROUNDING = 0.002  # seconds: some containers store times in whole milliseconds
LEAD = 0.1  # seconds by which sound may start before the first picture, without a black row


class Timing(NamedTuple):
    rate: float  # the clip's own mean frames a second
    starts: list[float]  # of its frames, in seconds on a player's clock

    @property
    def seconds(self) -> float:
        return self.starts[-1] + 1 / self.rate


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import av

    try:
        with av.open(path) as container:
            if not container.streams.video:
                raise DataError(f"{path}: has no video stream")
            yield container
    except av.FFmpegError as error:
        raise DataError(f"{path}: cannot be decoded ({error.strerror})") from None


def clock_zero(container: Any) -> float:
    """The time stamp at which a player shows 0:00: that of the stream that starts first."""
    return (container.start_time or 0) / 1e6


def timing_of(path: Path) -> Timing:
    """When each frame is shown, without decoding any."""
    with opened(path) as container:
        stream = container.streams.video[0]
        rate = float(stream.average_rate or stream.guessed_rate)
        stamps = [packet.pts for packet in container.demux(stream) if packet.size and not packet.is_discard]
        if not stamps:
            raise DataError(f"{path}: has no frames")
        if None in stamps:  # a bare stream, without a container's clock
            return Timing(rate, (np.arange(len(stamps)) / rate).tolist())
        late = float((stream.start_time or 0) * stream.time_base) - clock_zero(container)
        return Timing(rate, ((np.sort(stamps) - min(stamps)) * float(stream.time_base) + late).tolist())


def timed_frames(container: Any, timing: Timing) -> Iterator[tuple[float, Any]]:
    """Each decoded frame with its time. AVI does not store those, and its B-frames get guessed ones out of order."""
    stream = container.streams.video[0]
    stream.cctx.thread_type = "AUTO"
    for start, frame in zip(timing.starts, container.decode(stream), strict=False):
        stamped = frame.time is not None and container.format.name != "avi"
        yield frame.time - clock_zero(container) if stamped else start, frame


def upright(frame: Any) -> Any:
    """The picture as a player shows it: turned and mirrored by its display matrix."""
    from PIL.Image import Transpose

    picture, matrix = frame.to_image(), frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return picture
    (across, turn_down), (turn_across, down) = np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2].tolist()
    if abs(turn_down) > abs(across):
        picture, across, down = picture.transpose(Transpose.TRANSPOSE), turn_across, turn_down
    picture = picture.transpose(Transpose.FLIP_LEFT_RIGHT) if across < 0 else picture
    return picture.transpose(Transpose.FLIP_TOP_BOTTOM) if down < 0 else picture


def row_count(timing: Timing, every: float) -> int:
    count = max(int(np.ceil((timing.seconds - ROUNDING) / every)), 1)
    within(count, MAX_FRAMES, "feature rows of one video")
    return count


def pictures(path: Path, timing: Timing, every: float) -> Iterator[Any]:
    """What a player shows at 0, `every`, 2 · `every` seconds and so on. Before the first frame that is black."""
    from PIL import Image

    row, rows, shown, start = 0, row_count(timing, every), None, 0.0
    with opened(path) as container:
        for start, frame in timed_frames(container, timing):
            while row < rows and row * every < start - ROUNDING and (shown is not None or start > LEAD):
                yield Image.new("RGB", (frame.width, frame.height)) if shown is None else upright(shown)
                row += 1
            shown = frame
        if shown is None or start < timing.starts[-1] - 1:
            raise DataError(f"{path}: its frames cannot be decoded after {start:.1f} s; is it cut off?")
        yield from (upright(shown) for _ in range(row, rows))
