"""Getting one file from a server that may ask us to wait."""

import hashlib
from pathlib import Path
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import BaseHTTPResponse, Retry

from islands.files import atomically

USUAL_WAIT = 60  # seconds; GitHub asks for a minute when its refusal names no time
LONGEST_WAIT = 300
TIMEOUT = 60  # seconds of silence


class WaitTooLongError(Exception):
    """The server asked for more than `LONGEST_WAIT`."""


class Patience(Retry):
    """Retries that say how long they wait, and give up where the wait would look like a hang."""

    RETRY_AFTER_STATUS_CODES = frozenset({403, 429, 503})  # GitHub gives 403 or 429 over its limit

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        seconds = super().get_retry_after(response)
        if seconds is None and response.status == requests.codes.too_many_requests:
            seconds = USUAL_WAIT
        if seconds and seconds > LONGEST_WAIT:
            raise WaitTooLongError(f"the server asks for a wait of {seconds / 60:.0f} minutes")
        if seconds:
            tqdm.write(f"The server asks for a wait of {seconds:.0f} s.")
        return seconds


class Client:
    """Saves files in a folder, each once. It asks nothing more of a host that wants a long wait."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.closed_hosts: dict[str, str] = {}  # with the reason
        self.session = requests.Session()
        retries = Patience(
            total=4, connect=1, status_forcelist=(429, 500, 502, 503, 504), backoff_factor=1, raise_on_status=False
        )
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retries))

    def get(self, url: str) -> Path:
        file, host = self.folder / hashlib.sha256(url.encode()).hexdigest(), urlsplit(url).netloc
        if file.exists():
            return file
        if host in self.closed_hosts:
            raise ConnectionError(f"{url}: not asked for, since {self.closed_hosts[host]}")
        try:
            with self.session.get(url, stream=True, timeout=TIMEOUT) as response:
                response.raise_for_status()
                with atomically(file) as partial, partial.open("wb") as saved:
                    saved.writelines(response.iter_content(1 << 20))
        except (requests.RequestException, WaitTooLongError) as error:
            if isinstance(error, WaitTooLongError):
                self.closed_hosts[host] = str(error)
            raise ConnectionError(f"{url}: the download failed ({error})") from None
        return file
