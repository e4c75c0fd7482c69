"""From video files to `features/*.npy`, with the `video` extra."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from islands.arrays import Array
from islands.data.clips import Timing, pictures, row_count, timing_of
from islands.data.extraction import Extraction, write_extraction
from islands.data.features import checked
from islands.data.text import files_in
from islands.devices import pick_device
from islands.errors import DataError, frame_count, positive
from islands.files import atomically, user_path
from islands.training import seeded

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg")


class ImageEncoder:
    """A Hugging Face image model with a pooled output. It sees each whole frame, squeezed to its input size."""

    def __init__(self, name: str, device: str) -> None:
        try:
            import av  # noqa: F401
            from PIL import Image
            from transformers import AutoImageProcessor, AutoModel
        except ImportError as error:
            raise ImportError(f'videos need the extra: pip install ".[video]" in the checkout ({error})') from None
        self.device, self.prepare = device, AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        with seeded(0, torch.get_num_threads()):  # building a network draws random numbers, which are the caller's
            self.network = AutoModel.from_pretrained(name, trust_remote_code=False).to(device).eval()
        height, width = self.prepare(images=Image.new("RGB", (256, 256)), return_tensors="pt").pixel_values.shape[2:]
        self.size = width, height

    def rows(self, path: Path, timing: Timing, every: float, batch: int = 16, progress: bool = False) -> Array:
        """A row for every so many seconds of the clip."""
        from tqdm.auto import tqdm

        squeezed = (picture.resize(self.size) for picture in pictures(path, timing, every))
        frames, rows = iter(tqdm(squeezed, path.name, row_count(timing, every), unit="frame", disable=not progress)), []
        while images := list(islice(frames, batch)):
            pixels = self.prepare(images=images, do_resize=False, do_center_crop=False, return_tensors="pt")
            with torch.inference_mode():
                rows.append(self.network(**pixels.to(self.device)).pooler_output.flatten(1).float().cpu().numpy())
        return np.concatenate(rows)


kept_encoder = lru_cache(maxsize=1)(ImageEncoder)  # for forecasts from clip after clip


def video_files(videos: str | Path | Iterable[str | Path]) -> list[Path]:
    if isinstance(videos, str | PathLike) or not isinstance(videos, Iterable):
        given = user_path(videos)
        inside = [path for suffix in SUFFIXES for path in files_in(given, suffix).values()]
        paths = sorted(inside) if given.is_dir() else [given]
    else:
        paths = [user_path(video) for video in videos]
    if not paths:
        raise DataError(f"{videos}: no video files ({', '.join(SUFFIXES)})")
    names = set()
    for path in paths:
        if not path.is_file():
            raise DataError(f"{path}: no such file")
        if path.stem.casefold() in names:
            raise DataError(f"{path}: another video has the same name, so both would write {path.stem}.npy")
        names.add(path.stem.casefold())
    return paths


def extract_features(
    videos: str | Path | Iterable[str | Path],
    folder: str | Path,
    *,
    stride: int = 1,
    fps: float | None = None,
    encoder: str = "facebook/dinov2-small",
    device: str = "auto",
    batch: int = 16,
    progress: bool = True,
) -> list[Path]:
    """Write `folder/<video>.npy` for a video file, a folder of them, or a list. Returns the files written.

    Row r encodes the one picture that is shown at r · stride / fps seconds, so no row knows the future.
    A record beside each file tells `load_dataset` those times, and the encoder.

    fps: by default each clip's own mean rate.
    encoder: a Hugging Face image model with a pooled output, by name or folder.
    """
    stride, batch = frame_count(stride, "stride"), frame_count(batch, "batch")
    if fps is not None:
        positive(fps, "fps")
    paths, folder, local = video_files(videos), user_path(folder), user_path(encoder)
    encoder = str(local.resolve()) if local.is_dir() else str(encoder)
    network, written = ImageEncoder(encoder, pick_device(device)), []
    for path in paths:
        timing = timing_of(path)
        rate = float(fps or timing.rate)
        rows = network.rows(path, timing, stride / rate, batch, progress)
        written.append(folder / f"{path.stem}.npy")
        write_extraction(written[-1], Extraction(encoder, stride, rate, checked(rows, path)))
        with atomically(written[-1]) as partial:
            np.save(partial, rows)
    return written
