import warnings

import pytest

from fewrows import read_table


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Read a path, or text as if from a file. Returns the frame and its notes as one text."""

    def read(source, **options):
        path = write(source) if isinstance(source, str | bytes) else source
        with warnings.catch_warnings(record=True, action="always") as caught:
            frame = read_table(path, **options)
        return frame, "\n".join(str(warning.message) for warning in caught)

    return read
