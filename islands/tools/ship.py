"""Rebuild the models that ship with the package, from the benchmarks in the data folder."""

import islands
from islands.api.storage import SHIPPED
from islands.data.download import SOURCES

NAMES = ("breakfast", "50salads", "multibypass140")


def main() -> None:
    for source in (source for source in SOURCES if source.name in NAMES):
        model = islands.fit(islands.load_dataset(source.name, features=False).folds[0].train, device="cpu")
        model.notes = {
            "data": f"{source.name}, the training videos of fold 1",
            "licence": f"As its data. {source.terms}",
            "rebuild": "python -m islands.tools.ship",
        }
        model.save(SHIPPED / f"{source.name}.safetensors")


if __name__ == "__main__":
    main()
