"""Base, re-ranking and in-beam search side by side on a treebank; `run.compare` leads the way.

`plan` says what to run and `sweep` runs it. `verdict`, `diagnosis`, `calibration` and `paper` turn
the counts into figures, which `tables`, `terminal`, `plots` and `report` show.
"""
