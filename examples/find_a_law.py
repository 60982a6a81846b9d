"""Find a law in a noisy lab table: the drag on spheres in a wind tunnel."""

import numpy as np
import pandas as pd

from semgp import SemanticRegressor

rng = np.random.default_rng(0)
ranges = {"density": (0.9, 1.3), "speed": (5, 40), "radius": (0.02, 0.2), "humidity": (20, 80)}
lab = pd.DataFrame({name: rng.uniform(*ends, 150) for name, ends in ranges.items()})
drag = 0.74 * lab.density * (lab.speed * lab.radius) ** 2 + rng.normal(0, 0.1, len(lab))

print("drag =", SemanticRegressor(random_state=0).fit(lab, drag).model_)
