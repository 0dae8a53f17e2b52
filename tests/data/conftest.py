import pytest

import actr_tags as at


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="posts.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return at.read(path, **options)

    return write_and_read
