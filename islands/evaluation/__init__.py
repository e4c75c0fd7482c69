"""From a model and test videos to scores with intervals."""
