from pathlib import Path

import pytest


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a file in a fresh current folder, and give its name."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="scores.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save
