// Package emulator gives tests a stand-in for NVIDIA's driver, which runs the project's CUDA sources, or the PTX that
// nvcc made of them, on the CPU.
//
// A test that opens a GPU in its own process calls [Load] first. One that starts a program puts [Dir] on that program's
// LD_LIBRARY_PATH. Variables named LENTO_EMULATOR_..., which README.md lists, shape the emulated machine. They are
// read again whenever package gpu lists or opens devices, so [testing.T.Setenv] serves.
//
// The C++ sources are in _native.
package emulator

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const libraryName = "libcuda.so.1"

// ErrUnavailable says that the emulator cannot be built or loaded on this machine.
var ErrUnavailable = errors.New("the emulator needs linux/amd64, cgo, make and g++")

// Variant is a build of the emulator. The zero value is the checked build of the project's kernels.
type Variant struct {
	Fast    bool   // leave out the checks of memory accesses
	PTX     bool   // run the PTX of the committed fatbin, with all checks, and not the sources
	Kernels string // a .cu file to compile in place of the project's kernels
}

// Dir returns the folder that holds the checked emulator. Where that cannot be built it skips the test, or fails it if
// the variable CI is "true".
func Dir(tb testing.TB) string {
	tb.Helper()
	return Variant{}.Dir(tb)
}

// Load makes the checked emulator the driver of this process, for good. It skips or fails as [Dir] does.
func Load(tb testing.TB) {
	tb.Helper()
	Variant{}.Load(tb)
}

// Dir is the function [Dir] for any variant.
func (v Variant) Dir(tb testing.TB) string {
	tb.Helper()
	dir, err := v.Build()
	if errors.Is(err, ErrUnavailable) && os.Getenv("CI") != "true" {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Load is the function [Load] for any variant. A process can load only one.
func (v Variant) Load(tb testing.TB) {
	tb.Helper()
	if err := preload(filepath.Join(v.Dir(tb), libraryName)); err != nil {
		tb.Fatal(err)
	}
}

// Build returns the folder that holds the library. The folder lies in the user's cache under a hash of the sources, so
// the library is compiled once, however many processes ask for it at a time.
func (v Variant) Build() (string, error) {
	for _, tool := range []string{"make", "g++"} {
		if _, err := exec.LookPath(tool); err != nil || !supported {
			return "", ErrUnavailable
		}
	}
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	target, kernels := "emulator", filepath.Join(root, "kernels", "all.cu")
	if v.Fast {
		target = "emulator-fast"
	}
	if v.PTX {
		target = "emulator-ptx"
	}
	if v.Kernels != "" {
		if kernels, err = filepath.Abs(v.Kernels); err != nil {
			return "", err
		}
	}
	cache, err := cacheFor(root, kernels)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, target)
	return dir, exclusively(dir+".lock", func() error {
		if _, err := os.Stat(filepath.Join(dir, libraryName)); err == nil {
			return nil
		}
		// The library takes its place only when it is whole.
		staging := dir + ".partial"
		if kernels, err = filepath.Rel(root, kernels); err != nil {
			return err
		}
		build := exec.Command("make", "-B", "-C", root, "-f", "gpu.mk", target,
			"EMULATOR_ROOT="+staging, "EMULATOR_KERNELS="+kernels)
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building the emulator: %w\n%s", err, out)
		}
		return errors.Join(os.RemoveAll(dir), os.Rename(filepath.Join(staging, target), dir), os.Remove(staging))
	})
}

// startDir is the package folder in which go test started this process.
var startDir, errStartDir = os.Getwd()

func moduleRoot() (string, error) {
	for dir := startDir; errStartDir == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "gpu.mk")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(fmt.Errorf("%q is not inside lento's source tree", startDir), errStartDir)
}

// cacheFor makes the cache folder for the present sources. Reading them also tells go test that they are inputs.
func cacheFor(root, kernels string) (string, error) {
	sources := []string{kernels, filepath.Join(root, "gpu.mk")}
	for _, folder := range []string{"kernels", "internal/test/emulator/_native", "internal/test/emulator/ptx2cc"} {
		entries, err := os.ReadDir(filepath.Join(root, folder))
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			switch filepath.Ext(entry.Name()) {
			case ".cu", ".cuh", ".cc", ".h", ".fatbin", ".go":
				sources = append(sources, filepath.Join(root, folder, entry.Name()))
			}
		}
	}
	var digests []byte
	for _, path := range sources {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		digest := sha256.Sum256(text)
		digests = append(digests, digest[:]...)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	digest := sha256.Sum256(digests)
	dir := filepath.Join(cache, "lento-emulator", fmt.Sprintf("%x", digest[:12]))
	return dir, os.MkdirAll(dir, 0o755)
}

// Report is what the emulator writes to the file that LENTO_EMULATOR_REPORT names, whenever a context is retained or
// released and when a call fails.
type Report struct {
	Calls    int    `json:"calls"`
	Launches int    `json:"launches"`
	Uploaded int    `json:"uploaded"` // bytes
	Contexts int    `json:"contexts"` // still open
	Leaked   int    `json:"leaked"`   // allocations and modules that were left when their context closed
	Failed   string `json:"failed"`   // the call that was made to fail
}

// Watch starts a new report, for this process and those that inherit its environment, and returns its reader.
func Watch(tb testing.TB) func() Report {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "report.json")
	tb.Setenv("LENTO_EMULATOR_REPORT", path)
	return func() (report Report) {
		tb.Helper()
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &report)
		}
		if err != nil {
			tb.Fatal(err)
		}
		return report
	}
}
