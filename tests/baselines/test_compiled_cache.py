"""A damaged cache of machine code is compiled again."""

import pytest
from numba.core import config

from pipeline.models.base.jit import compiled


def double(number):
    return 2 * number


def zeroed(content):
    """Within the machine code, where a pickle notices nothing."""
    middle = len(content) // 3
    return content[:middle] + bytes(200) + content[middle + 200 :]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "damage"),
    [("*.nbi", lambda content: content[:40]), ("*.nbc", lambda _: b""), ("*.nbc", zeroed)],
)
def test_it_heals(pattern, damage, tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    compiled()(double)(1)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        function = compiled()(double)
        assert function(21) == 42
        assert sum(function.stats.cache_hits.values()) == hits
