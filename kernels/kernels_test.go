package kernels

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lento/lento/internal/test/fatbin"
)

// "make kernels" records the hashes of the sources that it compiled, and of the result.
func TestFatbinIsFresh(t *testing.T) {
	recorded, err := os.ReadFile("kernels.sha256")
	if err != nil {
		t.Fatal(err)
	}
	sources, err := filepath.Glob("*.cu*")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(sources, "kernels.fatbin") {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(recorded), fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name)) {
			t.Errorf(`%s has changed since the last "make kernels"`, name)
		}
	}
}

func TestFatbinSuitsOldDrivers(t *testing.T) {
	for _, image := range fatbin.Images(Fatbin) {
		if !image.LZ4 {
			t.Errorf("the image for %d is not compressed with LZ4", image.Architecture)
		}
	}
}
