package emulator

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestConcurrentBuildsShareOneLibrary(t *testing.T) {
	Dir(t) // skips where there is no compiler
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	// A stand-in for the compiler, which writes an empty library unless the kernels hold an error, keeps this quick.
	compiler := filepath.Join(t.TempDir(), "compiler")
	script := "for last; do case $last in *none.cu) ! grep -q error $last || exit 1;; esac; done; echo >$last"
	if err := os.WriteFile(compiler, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CXX", "sh "+compiler)
	variant := Variant{Fast: true, Kernels: filepath.Join(t.TempDir(), "none.cu")}
	if err := os.WriteFile(variant.Kernels, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var libraries [3]os.FileInfo
	var errs [3]error
	var group sync.WaitGroup
	for i := range libraries {
		group.Go(func() {
			var dir string
			if dir, errs[i] = variant.Build(); errs[i] == nil {
				libraries[i], errs[i] = os.Stat(filepath.Join(dir, libraryName))
			}
		})
	}
	group.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}
	if !os.SameFile(libraries[0], libraries[1]) || !os.SameFile(libraries[0], libraries[2]) {
		t.Error("the library was built more than once")
	}

	if err := os.WriteFile(variant.Kernels, []byte("#error changed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := variant.Build(); err == nil {
		t.Error("a changed source was not compiled")
	}
}

func TestUnavailableWithoutCompiler(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := (Variant{}).Build(); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v, want ErrUnavailable", err)
	}
}
