"""What drivers add to an evaluation, beside linear skinning of 20,000 points."""

from pathlib import Path

from .worker import Timing, best_of, start


def beside_skinning(case: str, folder: Path) -> Timing:
    with start(case, folder) as worker:
        best = best_of({name: worker.timed(name) for name in ("ours", "bare", "skin")})
    return Timing(best["ours"] - best["bare"], best["skin"], worker.facts["note"])
