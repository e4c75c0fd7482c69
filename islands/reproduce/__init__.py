"""The reproduction of the two papers. The library fits, forecasts and scores without it."""
