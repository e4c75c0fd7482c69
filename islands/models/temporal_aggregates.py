"""Temporal Aggregates, after Sener, Singhania and Yao (2020)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from islands.arrays import Array, pad
from islands.data.dataset import Dataset
from islands.data.prefix import Prefix, at_random_cuts, on_grid
from islands.losses import coarse_loss, cross_entropy
from islands.models.base import Predictor, Shape, progress, segments_to_frames
from islands.models.layers import InputEncoder
from islands.models.settings import Width
from islands.training import Batch, draw_seed, train

SPANNING = (4, 7, 10)  # snippets over the whole past
RECENT = (2, 5, 10)  # last steps, each pooled to five snippets
BINS = 24  # of a duration's square root, as a share of the video
MAX_ACTIONS = 32


def snippets(x: Tensor, count: int) -> Tensor:
    """Max-pool (B, S, D) to (B, count, D)."""
    return F.adaptive_max_pool1d(x.mT, count).mT


class NonLocal(nn.Module):
    """Each snippet of x attends to those of `context`, with layer norm and a residual."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.query, self.pair = (
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.Linear(width, 2 * width),
        )

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        keys, values = self.pair(context).chunk(2, -1)
        weights = (self.query(x) @ keys.mT / x.shape[-1] ** 0.5).softmax(-1)
        return x + self.norm(weights @ values).relu()


class TemporalAggregates(Predictor):
    reads_features = True
    groups: Tensor

    def __init__(self, shape: Shape, width: Width = 32) -> None:
        super().__init__(shape)
        self.reader, hidden = InputEncoder(shape), 3 * width
        self.into = nn.Linear(self.reader.width, width)
        self.spanning = nn.ModuleList(NonLocal(width) for _ in SPANNING)
        self.recent = nn.ModuleList(NonLocal(width) for _ in SPANNING)
        self.join_recent = nn.Linear(len(SPANNING) * 5 * width, width)
        self.join_spanning = nn.ModuleList(nn.Linear(count * width, width) for count in SPANNING)
        self.aggregate = nn.Sequential(nn.Dropout(0.1), nn.Linear((len(RECENT) + 1) * width + 2, hidden), nn.Tanh())
        self.action_in, self.bin_in = nn.Embedding(shape.classes, width), nn.Embedding(BINS, width)
        self.lstm = nn.LSTM(width + hidden, hidden, batch_first=True)
        self.action = nn.Sequential(nn.Dropout(0.2), nn.Linear(hidden, shape.classes))
        self.bin = nn.Sequential(nn.Linear(hidden + width, width), nn.ReLU(), nn.Linear(width, BINS))
        self.register_buffer("groups", shape.memberships(), persistent=False)

    def forward(self, observed: Tensor, clock: Tensor) -> Tensor:
        """The coupling blocks: recent banks attend to spanning banks that have attended to themselves."""
        x = self.into(self.reader(observed))
        recent = torch.cat([snippets(x[:, -steps:], 5) for steps in RECENT], 1)
        coupled, spans = [], []
        for count, itself, couple, join in zip(SPANNING, self.spanning, self.recent, self.join_spanning, strict=True):
            bank = snippets(x, count)
            bank = itself(bank, bank)
            coupled.append(couple(recent, bank).view(len(x), len(RECENT), -1))
            spans.append(join(bank.flatten(1)))
        joined = self.join_recent(torch.cat(coupled, -1)).flatten(1)
        return self.aggregate(torch.cat([joined, torch.stack(spans).amax(0), clock], 1))

    def loss(self, batch: Batch) -> Tensor:
        """The aggregate's own heads give the current action and its remainder; the LSTM gives the rest."""
        actions, bins = (batch[name][:, : int(batch["action_count"].max()) + 1] for name in ("actions", "bins"))
        past, embedded = (
            self(batch["observed"], batch["clock"])[:, None],
            self.action_in(actions.clamp(min=0)),
        )
        fed = torch.cat([embedded + self.bin_in(bins.clamp(min=0)), past.expand(-1, actions.shape[1], -1)], -1)
        states = torch.cat([past, self.lstm(fed[:, :-1])[0]], 1)
        logits, durations = self.action(states), self.bin(torch.cat([states, embedded], -1))
        now = cross_entropy(logits[:, 0], actions[:, 0]) + cross_entropy(durations[:, 0], bins[:, 0])
        later = cross_entropy(logits[:, 1:], actions[:, 1:]) + cross_entropy(durations[:, 1:], bins[:, 1:])
        return now + later + coarse_loss(logits, actions, self.groups)

    def learn(self, data: Dataset, input: str, effort: float) -> None:
        prefixes, videos = at_random_cuts(data, input, min(60 * len(data), 12_000), draw_seed())
        futures = [v.runs.after(p.frames).stretched(1 / p.length) for p, v in zip(prefixes, videos, strict=True)]
        counts = np.array([min(len(future.actions), MAX_ACTIONS) for future in futures])
        examples = {
            "observed": on_grid(prefixes),
            "clock": progress(prefixes, self.shape),
            "actions": pad([np.append(f.actions[:MAX_ACTIONS], -1) for f in futures]),
            "bins": pad([np.append((f.lengths[:MAX_ACTIONS] ** 0.5 * BINS).astype(int), -1) for f in futures]),
            "action_count": counts,
        }
        del prefixes  # wide features are large
        self.reader.adapt(examples["observed"])
        train(self, examples, self.loss, updates=self.updates(data, effort), batch_size=32, lr=5e-3)

    def predict(self, prefixes: Sequence[Prefix], times: Array) -> Array:
        past = self(torch.as_tensor(on_grid(prefixes)), torch.as_tensor(progress(prefixes, self.shape)))
        shares = times / np.array([[p.length] for p in prefixes])
        state, memory, ends = past, None, [torch.zeros(len(past))]
        actions: list[Tensor] = []
        while len(actions) < MAX_ACTIONS and (ends[-1].numpy() <= shares[:, -1]).any():
            actions.append(self.action(state).softmax(-1))
            embedded = self.action_in(actions[-1].argmax(-1))
            median = (self.bin(torch.cat([state, embedded], -1)).softmax(-1).cumsum(-1) < 0.5).sum(-1)
            ends.append(ends[-1] + ((median + 0.5) / BINS) ** 2)
            output, memory = self.lstm(torch.cat([embedded + self.bin_in(median), past], -1)[:, None], memory)
            state = output[:, 0]
        return segments_to_frames(torch.stack(actions, 1), torch.stack(ends[1:], 1), shares).numpy()
