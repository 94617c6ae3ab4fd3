import pytest


@pytest.fixture
def saved(tmp_path):
    """Write a file, and return its path."""

    def save(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Make a small file span many blocks and batches, as a large one does."""
    monkeypatch.setattr("taskmine.reading.text.BLOCK_BYTES", 300)
    monkeypatch.setattr("taskmine.reading.xes.BLOCK_BYTES", 300)
    monkeypatch.setattr("taskmine.reading.batches._ENOUGH_ROWS", 15)
    monkeypatch.setattr("taskmine.reading.sessions._ROWS_AT_ONCE", 7)
