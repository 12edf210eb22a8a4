"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Integers = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
