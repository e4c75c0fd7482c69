"""From video files to `features/*.npy`, with the `video` extra."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from islands.data.text import files_in
from islands.errors import MAX_FRAMES, DataError, within
from islands.files import atomically, user_path

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg")


def pictures(container: Any, stride: int) -> Iterator[Any]:
    """Frames 0, stride, 2·stride and so on, upright.

    Frames are counted by their time stamps at the stream's mean rate. So a recording whose rate varies
    stays in step with labels given in seconds: each row is the last picture shown by its time.
    """
    stream = container.streams.video[0]
    stream.thread_type = "AUTO"
    fps, wanted, place, shown, start = float(stream.average_rate or stream.guessed_rate), 0, -1, None, None
    for frame in container.decode(stream):
        start = frame.time if start is None else start
        place = place + 1 if frame.time is None else round((frame.time - start) * fps)
        within(place, MAX_FRAMES, f"{container.name}: frames")
        while wanted <= place:
            chosen = frame if wanted == place or shown is None else shown
            yield chosen.to_image().rotate(chosen.rotation, expand=True)
            wanted += stride
        shown = frame


def extract_features(
    videos: str | Path | Iterable[str | Path],
    folder: str | Path,
    *,
    stride: int = 1,
    encoder: str = "facebook/dinov2-small",
    batch: int = 16,
    progress: bool = True,
) -> list[Path]:
    """Write `folder/<video>.npy` for a video file, a folder of them, or a list. Returns the files written.

    Row r encodes frame r·stride alone, so no row knows the future. Load them with the same `stride=`.
    encoder: a Hugging Face image model with a pooled output, by name or folder.
    """
    try:
        import av
        from tqdm.auto import tqdm
        from transformers import AutoImageProcessor, AutoModel
    except ImportError as error:
        raise ImportError(f'videos need the extra: pip install ".[video]" in the checkout ({error})') from None
    if not isinstance(stride, int) or stride < 1 or batch < 1:
        raise DataError(f"stride and batch must be whole numbers of at least 1, not {stride!r} and {batch!r}")
    if isinstance(videos, str | Path):
        inside = [path for suffix in SUFFIXES for path in files_in(user_path(videos), suffix).values()]
        paths = sorted(inside) if user_path(videos).is_dir() else [user_path(videos)]
    else:
        paths = [user_path(video) for video in videos]
    if not paths:
        raise DataError(f"{videos}: no video files ({', '.join(SUFFIXES)})")
    for i, path in enumerate(paths):
        if not path.is_file():
            raise DataError(f"{path}: no such file")
        if path.stem in (other.stem for other in paths[:i]):
            raise DataError(f"{path}: another video has the same name, so both would write {path.stem}.npy")

    device = "cuda" if torch.cuda.is_available() else "cpu"
    prepare, network = (
        AutoImageProcessor.from_pretrained(encoder),
        AutoModel.from_pretrained(encoder).to(device).eval(),
    )
    written = []
    for path in paths:
        rows = []
        try:
            with av.open(path) as container, torch.inference_mode():
                if not container.streams.video:
                    raise DataError(f"{path}: has no video stream")
                total = -(-container.streams.video[0].frames // stride) or None
                frames = iter(tqdm(pictures(container, stride), path.name, total, unit="frame", disable=not progress))
                while images := list(islice(frames, batch)):
                    pixels = prepare(images=images, return_tensors="pt").to(device)
                    rows.append(network(**pixels).pooler_output.flatten(1).float().cpu().numpy())
        except av.FFmpegError as error:
            raise DataError(f"{path}: cannot be decoded ({error.strerror})") from None
        if not rows:
            raise DataError(f"{path}: has no frames")
        written.append(user_path(folder) / f"{path.stem}.npy")
        with atomically(written[-1]) as partial:
            np.save(partial, np.concatenate(rows))
    return written
