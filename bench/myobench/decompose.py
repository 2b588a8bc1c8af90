"""The ICT face as 64 joints, beside Dem Bones. Each runs once, since the peer takes minutes."""

from pathlib import Path

import myoform
import numpy as np
import py_dem_bones

from .transfer import ICT, arrays, dense
from .worker import Timing, external, nanoseconds

JOINTS, INFLUENCES, ITERATIONS = 64, 4, 30


def face(_: str, __: Path) -> Timing:
    scene = myoform.Scene.load(external(ICT))
    (points, faces), made, solved = arrays(scene.mesh()), [], []
    sculpts = points + dense(scene.mesh())
    ours = nanoseconds(lambda: made.append(myoform.decompose(scene, JOINTS, influences=INFLUENCES)))
    settings = {"faces": faces.tolist(), "max_influences": INFLUENCES, "iterations": ITERATIONS}
    peer = nanoseconds(lambda: solved.append(py_dem_bones.solve_skinning(points, sculpts, JOINTS, **settings)))

    rest, weights = np.c_[points, np.ones(len(points))], solved[0].weights
    blends = ((weights.T @ matrices[:, :3].reshape(-1, 12)).reshape(-1, 3, 4) for matrices in solved[0].transforms)
    theirs = [np.einsum("vij,vj->vi", blend, rest) for blend in blends]
    instance, own = myoform.Instance(myoform.Rig(made[0].scene)), []
    for sliders in np.eye(len(sculpts)):
        instance.set_sliders(sliders)
        instance.evaluate()
        own.append(instance.points().copy())
    # The mesh's own coordinates, which the peer gets, are not the world's metres.
    to_world = instance.world_matrices()[scene.mesh().node or 0]
    wanted, placed = (np.array(each) @ to_world[:3, :3].T + to_world[:3, 3] for each in (sculpts, theirs))
    gaps = (1e3 * np.linalg.norm(np.array(found) - wanted, axis=2) for found in (own, placed))
    (rms, worst), (their_rms, their_worst) = ((np.sqrt((gap**2).mean()), gap.max()) for gap in gaps)
    if rms > their_rms or worst > their_worst:
        raise SystemExit(f"our errors of {rms:.2f} and {worst:.1f} mm pass {their_rms:.2f} and {their_worst:.1f}")
    return Timing(ours, peer, f"RMS {rms:.2f} against {their_rms:.2f} mm, worst {worst:.1f} against {their_worst:.1f}")
