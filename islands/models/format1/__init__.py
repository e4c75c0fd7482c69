"""The forecaster of release 0.1.0. It can no longer be trained; it is here so that saved files forecast as they did."""
