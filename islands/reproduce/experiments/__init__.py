"""The measurements behind the notebooks' tables, as cached jobs."""
