package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantFolder(t *testing.T, path, content string, entries int) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if all, _ := os.ReadDir(filepath.Dir(path)); string(got) != content || len(all) != entries {
		t.Errorf("got %q among %v, want %q among %d", got, all, content, entries)
	}
}

func begin(t *testing.T, path, content string, unnamed func(string) *os.File) *File {
	t.Helper()
	f, err := create(path, unnamed)
	check(t, err)
	_, err = f.Write([]byte("?" + content[1:]))
	_, errAt := f.WriteAt([]byte(content[:1]), 0)
	check(t, err, errAt)
	return f
}

func TestWholeOrNotAtAll(t *testing.T) {
	for _, unnamed := range []func(string) *os.File{openUnnamed, func(string) *os.File { return nil }} {
		path := filepath.Join(t.TempDir(), "out")
		check(t, begin(t, path, "old", unnamed).Commit(), os.Chmod(path, 0o640))

		f := begin(t, path, "new", unnamed)
		if f.temp == "" {
			wantFolder(t, path, "old", 1) // as a kill would leave it
		}
		f.Abort()
		if f.Commit() == nil {
			t.Error("an aborted file was committed")
		}
		wantFolder(t, path, "old", 1)

		f = begin(t, path, "new", unnamed)
		check(t, f.Commit())
		f.Abort()
		wantFolder(t, path, "new", 1)
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o640 {
			t.Errorf("the mode became %v", info.Mode())
		}
	}
}

func TestLinksAreFollowed(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	if err := os.Symlink("target", link); err != nil {
		t.Skip(err)
	}
	for _, content := range []string{"while it dangles", "and after"} {
		check(t, begin(t, link, content, openUnnamed).Commit())
		wantFolder(t, target, content, 2)
	}
	if Distinct(link, []string{"absent", target}) == nil {
		t.Error("a link to an input passed")
	}
	check(t, Distinct(filepath.Join(dir, "new"), []string{target}), Distinct(os.DevNull, []string{os.DevNull}))
}

func TestDevicesAreWrittenToAndNotReplaced(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("these are Linux's devices")
	}
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	check(t, err)
	defer func(saved *os.File) { os.Stdout, _ = saved, log.Close() }(os.Stdout)
	os.Stdout = log
	check(t, begin(t, "/dev/stdout", "one ", openUnnamed).Commit(), begin(t, "/dev/stdout", "two", openUnnamed).Commit())
	wantFolder(t, path, "one two", 1)

	if f := begin(t, "/dev/full", "x", openUnnamed); !f.stream {
		f.Abort()
		t.Error("a device was about to be replaced")
	} else if err := f.Commit(); err == nil || !strings.Contains(err.Error(), "/dev/full: no space") {
		t.Errorf("got %v", err)
	}
}

func TestBadPlacesFailAtOnce(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"", dir, filepath.Join(dir, "absent", "out")} {
		_, err := Create(path)
		if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("%q: got %v", path, err)
		}
	}
}
