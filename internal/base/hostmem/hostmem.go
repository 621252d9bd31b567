// Package hostmem says how much memory this process may use, and hands out large arrays.
package hostmem

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// unknown stands in where the system does not tell: large enough for any real job, and small enough to refuse the rest.
const unknown = 256 << 30

// Available returns the bytes that the process can still use: the least of the machine's available memory, and what
// the limits of its control groups and of its own address space leave.
func Available() int64 { return available(os.DirFS("/")) }

func available(root fs.FS) int64 {
	least := int64(unknown)
	if kB, ok := field(root, "proc/meminfo", "MemAvailable:"); ok {
		least = kB << 10
	}
	least = min(least, underLimit(root, "Max address space", "VmSize:"), underLimit(root, "Max data size", "VmData:"))
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without the file there is no limit to find
	for line := range strings.Lines(string(groups)) {
		switch parts := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(parts) < 3:
		case parts[1] == "":
			least = min(least, headroom(root, "sys/fs/cgroup", parts[2], "memory.max", "anon"))
		case strings.Contains(parts[1], "memory"):
			least = min(least, headroom(root, "sys/fs/cgroup/memory", parts[2], "memory.limit_in_bytes", "total_rss"))
		}
	}
	return least
}

// underLimit returns the room under one of the process's own limits, as ulimit -v and ulimit -d set them. The Go runtime
// ends a process that reaches one, so some room is kept back for the threads that have yet to start.
func underLimit(root fs.FS, limitKey, usedKey string) int64 {
	const (
		heapStep     = 64 << 20       // the runtime reserves its heap in such pieces
		perThread    = (64 + 8) << 20 // the C library reserves a heap and a stack for each
		extraThreads = 6              // besides those that compute
	)
	limit, ok := field(root, "proc/self/limits", limitKey)
	if !ok {
		return math.MaxInt64
	}
	usedKB, _ := field(root, "proc/self/status", usedKey)
	threads, _ := field(root, "proc/self/status", "Threads:")
	left := max(limit-usedKB<<10, 0)
	reserve := heapStep + perThread*max(int64(runtime.GOMAXPROCS(0))+extraThreads-threads, 1)
	return left - min(reserve, left/2)
}

// headroom returns the least room under the limit of the group and of each group above it. Cached files do not count
// as used, since the kernel gives them up.
func headroom(root fs.FS, mount, group, limitFile, usedKey string) int64 {
	least := int64(math.MaxInt64)
	for group = path.Join("/", group); ; group = path.Dir(group) {
		if limit, ok := field(root, path.Join(mount, group, limitFile), ""); ok {
			used, _ := field(root, path.Join(mount, group, "memory.stat"), usedKey+" ")
			least = min(least, max(0, limit-used))
		}
		if group == "/" {
			return least
		}
	}
}

// field returns the first number on the first line of a file that starts with key.
func field(root fs.FS, file, key string) (int64, bool) {
	text, err := fs.ReadFile(root, file)
	if err != nil {
		return 0, false
	}
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.ParseInt(number, 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}

// Format writes a number of bytes for people, in decimal units.
func Format(bytes float64) string {
	units := []string{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"}
	for bytes >= 999.5 && len(units) > 1 {
		bytes, units = bytes/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", bytes, units[0])
}
