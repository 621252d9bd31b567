package kernels

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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

// A fatbin is a header and a list of images, each with a header of its own.
func TestFatbinSuitsOldDrivers(t *testing.T) {
	const (
		ptx = 1      // a kind of image
		lz4 = 0x2000 // a flag; drivers before 550 read no other compression
	)
	var images []string
	le := binary.LittleEndian
	for image := []byte(Fatbin)[16:]; len(image) > 0; image = image[uint64(le.Uint32(image[4:]))+le.Uint64(image[8:]):] {
		name := fmt.Sprint("sm_", le.Uint32(image[28:]))
		if le.Uint16(image) == ptx {
			name = "ptx"
		}
		if flags := le.Uint64(image[40:]); flags&lz4 == 0 {
			t.Errorf("%s is not compressed with LZ4: its flags are %#x", name, flags)
		}
		images = append(images, name)
	}
	slices.Sort(images)
	if want := []string{"ptx", "sm_100", "sm_120", "sm_75", "sm_80", "sm_90"}; !slices.Equal(images, want) {
		t.Errorf("the images are %v, want %v", images, want)
	}
}
