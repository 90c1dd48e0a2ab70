import pytest

from rocpr import InputError
from rocpr._streaming.sizes import default_memory, parse_size


@pytest.mark.parametrize(
    "files",
    [
        {"proc/meminfo": "MemTotal: 9999999 kB\nMemAvailable:   4000 kB\n"},
        {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "4096000\n"},
        {
            "proc/self/cgroup": "0::/job/step\n",
            "sys/fs/cgroup/job/memory.max": "4096000\n",
            "sys/fs/cgroup/job/step/memory.max": "max\n",
        },
        {"proc/self/cgroup": "5:cpu:/\n4:memory:/docker/a\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "4096000"},
    ],
)
def test_the_default_follows_the_tightest_limit(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert default_memory(tmp_path) == 3_072_000


@pytest.mark.parametrize("size", ["2", "2048", "-1GB", "0GB", "lots", "1,5GB", 2, 1.5, True])
def test_a_size_in_doubt_is_refused(size):
    with pytest.raises(InputError, match="memory='500MB'"):
        parse_size(size, "memory")
