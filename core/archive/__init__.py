"""An archive's event log, its lanes, and how a run enters it."""
