import pytest

from algorithms.core.cgroup import ControlGroups

LAYOUTS = {
    "version 2, limited above its own group": {
        "proc/self/cgroup": "0::/slice/unit\n",
        "sys/fs/cgroup/slice/memory.max": "5000\n",
        "sys/fs/cgroup/slice/memory.stat": "anon 70\nfile 900\n",
        "sys/fs/cgroup/slice/unit/memory.max": "max\n",
        "sys/fs/cgroup/slice/cpu.max": "max 100000\n",
        "sys/fs/cgroup/slice/unit/cpu.max": "150000 100000\n",
    },
    "version 1": {
        "proc/self/cgroup": "4:memory:/job\n2:cpu,cpuacct:/job\n1:name=systemd:/\n0::/\n",
        "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "5000\n",
        "sys/fs/cgroup/memory/job/memory.stat": "rss 1\ntotal_rss 70\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
        "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us": "150000\n",
        "sys/fs/cgroup/cpu/job/cpu.cfs_period_us": "100000\n",
    },
    "version 1, in a container that sees its group as the root": {
        "proc/self/cgroup": "4:memory:/docker/abc\n2:cpu:/docker/abc\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "5000\n",
        "sys/fs/cgroup/memory/memory.stat": "total_rss 70\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "150000\n",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=list(LAYOUTS))
def test_the_limits_are_those_of_the_own_group_and_all_above(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(ControlGroups(tmp_path).memory_limits()) == [(5000, 70)]
    assert list(ControlGroups(tmp_path).core_limits()) == [1.5]


def test_without_control_groups_there_are_no_limits(tmp_path):
    groups = ControlGroups(tmp_path)
    assert [*groups.memory_limits(), *groups.core_limits()] == []
