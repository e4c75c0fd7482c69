"""The papers' claims, each as differences between rows of the stored results."""

from typing import Any, NamedTuple

NG, SCARAFONI = "Ng & Fernando", "Scarafoni et al."
BLEU, ITEM, NEXT = ({"metric": metric} for metric in ("BLEU-1", "item accuracy", "next accuracy"))
MOC = {"metric": "MoC", "cell": "mean", "rule": "likeliest"}
SELECTED = {"metric": "weighted accuracy", "people": "test"}
UNSCALED = {"scaling": "none"}
SALADS = ["50salads", "50salads_lea", "50salads_accelerometers"]
PAPER_GAMMA, PAPER_SETTINGS = "TCN, γ = 1/β", "Paper's settings"


class Claim(NamedTuple):
    """Each of `methods` less each of `others` exceeds -margin, in the rows of `experiment` that `where` picks."""

    text: str
    source: str  # the section that makes it
    experiment: str
    methods: list[str]
    others: list[str]
    where: dict[str, Any]
    margin: float = 0
    note: str = ""
    uninformative: tuple[tuple[str | None, str], ...] = ()  # a data set, or None for all; and why its rows cannot tell


LOOPS = (("mpii", "Greedy decoding loops on these long sequences."),)
END_TOKEN = ((None, "Our losses cover the end token too, so these rows mostly measure when the decoder stops."),)
UNEQUAL_DURATIONS = ((None, "Only our Bayesian predictor samples durations, which alone could explain the gap."),)
STILL_GAINS = "On validation people the weak model still gains from longer training."
STILL_LEARNING = (("breakfast", STILL_GAINS), ("50salads_lea", STILL_GAINS))
FEW_STEPS = "The paper tests this on Charades only, and attends over many more steps than our 20."
SHORT_LSTM = "The paper's LSTM reads every frame's features. Ours reads at most 20 steps, which is far easier."
PAPERS_GAP = "The margin is the paper's own gap with Fisher vectors."
ON_VALIDATION = "On validation people."


def sequences(text: str, section: str, method: str, other: str, where: dict[str, Any], **more: Any) -> Claim:
    return Claim(text, f"{NG}, {section}", "sequences", [method], [other], where, **more)


def losses(text: str, method: str, others: list[str], where: dict[str, Any]) -> Claim:
    return Claim(text, f"{NG}, V-E", "losses", [method], others, where, uninformative=END_TOKEN)


def context(text: str, method: str) -> Claim:
    return Claim(text, f"{NG}, V-G", "context", [method], ["Three actions"], NEXT)


def dense(text: str, section: str, method: str, other: str, where: dict[str, Any], **more: Any) -> Claim:
    return Claim(text, f"{NG}, {section}", "dense", [method], [other], MOC | where, **more)


def weak_setting(text: str, others: list[str]) -> Claim:
    return Claim(text, f"{NG}, V-H", "weak_sweep", [PAPER_SETTINGS], others, MOC, note=ON_VALIDATION)


def probabilities(text: str, methods: list[str], other: str, metric: str) -> Claim:
    where = UNSCALED | {"metric": metric}
    return Claim(text, f"{SCARAFONI}, 4.6", "probabilities", methods, [other], where, uninformative=UNEQUAL_DURATIONS)


CLAIMS = [
    sequences("Attention helps", "V-D", "Attention", "No attention", BLEU, note=FEW_STEPS, uninformative=LOOPS),
    sequences("The encoder beats the mean input", "V-D", "Attention", "Mean+GRU", BLEU, uninformative=LOOPS),
    sequences("The encoder-decoder beats the MLP", "V-F", "Encoder-decoder", "MLP", NEXT),
    sequences("The encoder-decoder beats the LSTM", "V-F", "Encoder-decoder", "LSTM", NEXT, note=SHORT_LSTM),
    sequences("The MLP beats the LSTM", "V-F", "MLP", "LSTM", NEXT, note=SHORT_LSTM),
    losses("The past factor helps", "Past only", ["Cross-entropy"], BLEU),
    losses("The future factor helps", "Future only", ["Cross-entropy"], BLEU),
    losses("The future factor helps item accuracy", "Future only", ["Cross-entropy"], ITEM),
    losses("Both factors beat each alone", "Past and future", ["Past only", "Future only"], BLEU),
    losses("Transport helps item accuracy", "Transport alone", ["Cross-entropy"], ITEM),
    losses("The losses are complementary", "Transport + future", ["Future only", "Transport alone"], BLEU),
    context("Three actions of context are too few", "All actions"),
    context("Transport helps with three actions", "Three actions + transport"),
    dense("The supervised model beats the RNN", "V-H", "Supervised", "RNN", {}),
    dense("Attention aligns the actions with time", "IV", "Weak", "Weak, uniform attention", {}),
    dense(
        "Weak is close to supervised",
        "V-H",
        "Weak",
        "Supervised",
        {"dataset": "breakfast"},
        margin=1.4,
        uninformative=STILL_LEARNING,
        note=PAPERS_GAP,
    ),
    dense(
        "Weak is close to supervised",
        "V-H",
        "Weak",
        "Supervised",
        {"dataset": SALADS},
        margin=6.05,
        uninformative=STILL_LEARNING,
        note=PAPERS_GAP,
    ),
    weak_setting("γ = 2 is best in Eq. 16", ["γ = 1", "γ = 5", "γ = 10"]),
    weak_setting("Eq. 16's first term helps", ["No first term"]),
    weak_setting("The bidirectional encoder helps", ["One direction"]),
    weak_setting("The input's width is the best width", ["Half the width", "Twice the width"]),
    Claim("Selection never hurts", f"{SCARAFONI}, 4.2", "selectors", [PAPER_GAMMA], ["always fine"], SELECTED, 1),
    Claim(
        "The Bayesian predictor gains most",
        f"{SCARAFONI}, 4.2",
        "gains",
        ["Bayesian"],
        ["Cycle Consistency", "Temporal Aggregates"],
        SELECTED,
    ),
    Claim("The TCN beats the MLP", f"{SCARAFONI}, 4.3", "selectors", [PAPER_GAMMA], ["MLP, γ = 1/β"], SELECTED),
    Claim(
        "Fine frames grow with γ",
        f"{SCARAFONI}, 4.5",
        "selectors",
        ["γ = 0"],
        ["γ = 4"],
        {"metric": "coarse frames", "beta": "0.5"},
        note=ON_VALIDATION,
    ),
    probabilities("The Bayesian predictor has the lowest NLL", ["Ensemble", "Dropout"], "Bayesian", "NLL"),
    probabilities("The Bayesian predictor is the surest", ["Ensemble", "Dropout"], "Bayesian", "NLL of own choice"),
    probabilities("The ensemble is closest to the data", ["Bayesian", "Dropout"], "Ensemble", "Eq. 10"),
]

# Claims about the papers' own features, with their sections.
NEED_FEATURES = {
    "With Fisher vectors the supervised model beats the published record": f"{NG}, V-H",
    "With Fisher vectors the weak model matches earlier supervised ones": f"{NG}, V-H",
    "Fine-tuned I3D features beat Fisher vectors": f"{NG}, V-H",
    "From features, the Bayesian predictor is level with the published record": f"{SCARAFONI}, Table 1",
}
