import numpy as np
import pytest

from algorithms import InputError, Table


@pytest.mark.parametrize("cells", [np.arange(2), np.eye(3), [1, 2, 3], 5])
def test_an_annotation_is_an_array_with_a_value_for_each_row(cells):
    with pytest.raises(InputError, match="'id' must be an array of 3 values"):
        Table.of(np.eye(3), annotations={"id": cells})


def test_the_rows_are_named_by_an_annotation():
    with pytest.raises(InputError, match="none of the annotations"):
        Table.of(np.eye(3), annotations={"id": np.arange(3)}, row_names="name")
