import numpy as np
import pytest

from algorithms import InputError, Table


def test_annotations_must_fit_the_rows():
    with pytest.raises(InputError, match="'id' has 2 values for 3 rows"):
        Table.of(np.eye(3), annotations={"id": np.arange(2)})
    with pytest.raises(InputError, match="none of the annotations"):
        Table.of(np.eye(3), annotations={"id": np.arange(3)}, row_names="name")
