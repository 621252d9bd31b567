package hostmem

import (
	"testing"
	"testing/fstest"
)

func TestAvailable(t *testing.T) {
	const meminfo = "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no files":  {nil, unknown},
		"no limits": {map[string]string{"proc/meminfo": meminfo, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, 8000 << 10},
		"version 2, limit above": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/job/step\n", "sys/fs/cgroup/job/step/memory.max": "max\n",
			"sys/fs/cgroup/job/memory.max": "5000\n", "sys/fs/cgroup/job/memory.stat": "anon_thp 7\nanon 1000\nfile 3000\n",
		}, 4000},
		"no limit on address space": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/limits": "Max address space         unlimited            unlimited            bytes\n",
		}, 8000 << 10},
		"ulimit -v, of which half is kept back": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/status": "VmSize:\t    1000 kB\nThreads:\t5\n",
			"proc/self/limits": "Max address space         3072000              unlimited            bytes\n",
		}, 1000 << 10},
		"ulimit -d, with all threads started": {map[string]string{
			"proc/self/status": "VmData:\t 1048576 kB\nThreads:\t9999\n", "proc/self/limits": "Max data size  4294967296  4294967296  bytes\n",
		}, 3<<30 - 136<<20},
		"version 1, in a container": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "6000\n",
		}, 6000},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := available(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestFormat(t *testing.T) {
	for bytes, want := range map[float64]string{12: "12 bytes", 999600: "1 MB", 2.012e12: "2.01 TB"} {
		if got := Format(bytes); got != want {
			t.Errorf("%g is %q, want %q", bytes, got, want)
		}
	}
}
