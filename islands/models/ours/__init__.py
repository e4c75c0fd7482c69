"""Our forecaster. Start at `forecaster`."""
