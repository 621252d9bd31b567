// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Shared returns the path of a file or folder under ../shared/data, beside the checkout. It calls Skip if there is none.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(moduleRoot(t), "..", "shared", "data", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		Skip(t, "the sample data is not here: "+err.Error())
	}
	return path
}

// Skip skips a test that lacks something. Where CI=true it fails instead, so that no check lapses unnoticed.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// start is the folder of the package under test, noted before any test can leave it.
var start, _ = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	Skip(t, "the test does not run inside a checkout")
	return ""
}
