"""Every routine, by name."""

from blasgate_golden.catalogue import convolution, level1, level2, level3, rotations
from blasgate_golden.routine import Routine

ROUTINES: dict[str, Routine] = {
    routine.name: routine
    for module in (level1, rotations, level2, level3, convolution)
    for routine in module.ROUTINES
}
# Netlib's names for the mixed-type forms.
ALIASES = {"csscal": "rscal", "zdscal": "rscal", "csrot": "rot", "zdrot": "rot"}
