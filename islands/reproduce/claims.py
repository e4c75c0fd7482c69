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
    uninformative: tuple[tuple[str, str], ...] = ()  # a data set, and why its rows cannot tell
    curve: tuple[str, str] | None = None  # the experiment and network with the learning curve of the favoured row
    across_beta: bool = False  # it is one claim about all β together, and not one for each


LOOPS = (("mpii", "Greedy decoding loops on these long sequences."),)
FEW_STEPS = "The paper tests this on Charades only, and attends over many more steps than our 20."
SHORT_LSTM = "The paper's LSTM reads every frame's features. Ours reads at most 20 steps, which is far easier."
PAPERS_GAP = "The margin is the paper's own gap with Fisher vectors."
SURE = "A frame is sure if one label has over half of the probability."
MEANS = "Bayesian, mean logits"  # the reading under which the paper's own scores favour it most
OWN_READING = "This is the paper's NLL, as we read it. It rewards confidence, right or wrong."
CROSSOVER = "γ = 2 must beat γ = 0 at β = 0.25, and lose to it at β = 2. Fig. 5 shows the best γ at each β."
WEIGHTS_TRIED = "Three weights for stopping and three for transport were tried on validation people."
ONLY_SALADS = "The paper tests this on 50Salads only."
ON_VALIDATION = "On validation people."


def sequences(text: str, section: str, method: str, other: str, where: dict[str, Any], **more: Any) -> Claim:
    curve = "sequences_curves", method
    return Claim(text, f"{NG}, {section}", "sequences", [method], [other], where, curve=curve, **more)


def losses(text: str, method: str, others: list[str], where: dict[str, Any]) -> Claim:
    """A sum of losses takes the learning curve of the future factor, which is the part that learns slowest."""
    curve = "losses_curves", method if method in ("Past only", "Transport alone") else "Future only"
    return Claim(text, f"{NG}, V-E", "losses", [method], others, where, 0, WEIGHTS_TRIED, LOOPS, curve)


def context(text: str, method: str) -> Claim:
    curve = "sequences_curves", "Encoder-decoder"
    return Claim(text, f"{NG}, V-G", "context", [method], ["Three actions"], NEXT, curve=curve)


def dense(text: str, section: str, method: str, other: str, where: dict[str, Any], **more: Any) -> Claim:
    curve = "dense_curves", method
    return Claim(text, f"{NG}, {section}", "dense", [method], [other], MOC | where, curve=curve, **more)


def weak_setting(text: str, others: list[str]) -> Claim:
    curve = "dense_curves", "Weak"
    return Claim(text, f"{NG}, V-H", "weak_sweep", [PAPER_SETTINGS], others, MOC, note=ON_VALIDATION, curve=curve)


def islands_exist(text: str, method: str, other: str, metric: str, margin: float = 0) -> list[Claim]:
    return [
        Claim(f"{text}, for {whose}", f"{SCARAFONI}, 1", "sureness", [method], [other], where, margin, SURE)
        for whose, predictor in (("their predictor", "Bayesian"), ("ours", "Ours"))
        for where in [{"metric": metric, "predictor": predictor}]
    ]


def selection(text: str, section: str, method: str, other: str, where: dict[str, Any], **more: Any) -> Claim:
    return Claim(text, f"{SCARAFONI}, {section}", "selectors", [method], [other], SELECTED | where, **more)


def probabilities(text: str, methods: list[str], other: str, metric: str, note: str = "") -> list[Claim]:
    """The paper is silent on durations, so each of these claims is judged both ways."""
    return [
        Claim(
            f"{text}, with {durations} durations",
            f"{SCARAFONI}, 4.6",
            "probabilities",
            methods,
            [other],
            where,
            0,
            f"{ONLY_SALADS} {note}".strip(),
        )
        for durations in ("mean", "sampled")
        for where in [UNSCALED | {"metric": metric, "durations": durations}]
    ]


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
        note=PAPERS_GAP,
    ),
    dense(
        "Weak is close to supervised",
        "V-H",
        "Weak",
        "Supervised",
        {"dataset": SALADS},
        margin=6.05,
        note=PAPERS_GAP,
    ),
    weak_setting("γ = 2 is best in Eq. 16", ["γ = 1", "γ = 5", "γ = 10"]),
    weak_setting("Eq. 16's first term helps", ["No first term"]),
    weak_setting("The bidirectional encoder helps", ["One direction"]),
    weak_setting("The input's width is the best width", ["Half the width", "Twice the width"]),
    *islands_exist("Most of the future is sea", "sea", "", "share of frames", margin=-50),
    *islands_exist("Over 1% of the future is in detached islands", "detached", "", "share of frames", margin=-1),
    *islands_exist("Detached islands are right more often than the sea", "detached", "sea", "frames right"),
    selection("Selection never loses to always fine", "4.2", PAPER_GAMMA, "always fine", {}, margin=1),
    Claim(
        "The Bayesian predictor gains most",
        f"{SCARAFONI}, 4.2",
        "gains",
        ["Bayesian"],
        ["Cycle Consistency", "Temporal Aggregates"],
        SELECTED,
    ),
    selection("The TCN beats the MLP", "4.3", PAPER_GAMMA, "MLP, γ = 1/β", {}, curve=("selectors_curves", "TCN")),
    selection(
        "The best γ grows with 1/β",
        "4.4",
        "high γ for low β",
        "high γ for high β",
        {},
        across_beta=True,
        note=CROSSOVER,
    ),
    selection("Fine frames grow with γ", "4.5", "γ = 0", "γ = 4", {"metric": "coarse frames", "beta": "0.5"}),
    *probabilities(
        "The Bayesian predictor is the surest", ["Ensemble", "Dropout"], MEANS, "NLL of own choice", OWN_READING
    ),
    *probabilities(
        "The Bayesian predictor has the lowest NLL of the truth", ["Ensemble", "Dropout"], "Bayesian", "NLL"
    ),
    *probabilities("The ensemble is closest to the data", [MEANS, "Dropout"], "Ensemble", "Eq. 10"),
]

# Claims about the papers' own features, with their sections.
NEED_FEATURES = {
    "With Fisher vectors the supervised model beats the published record": f"{NG}, V-H",
    "With Fisher vectors the weak model matches earlier supervised ones": f"{NG}, V-H",
    "Fine-tuned I3D features beat Fisher vectors": f"{NG}, V-H",
    "From features, the Bayesian predictor is level with the published record": f"{SCARAFONI}, Table 1",
}
