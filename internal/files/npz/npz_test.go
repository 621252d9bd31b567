package npz

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func sample(t testing.TB) []byte {
	t.Helper()
	var out bytes.Buffer
	w := NewWriter(&out)
	err := errors.Join(w.Floats("a", []int{2, 2}, []float64{1, 2, 3, 4.5}), w.Ints("n", nil, []int{-7}),
		w.Bytes("meta.json", []byte("{}")), w.Close())
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// intact opens data, reports whether all of sample is there, and fails if anything else is.
func intact(t *testing.T, path string, data []byte) bool {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = r.Close() }()
	shape, a, errA := r.Floats("a")
	_, n, errN := r.Floats("n")
	meta, errMeta := r.Bytes("meta.json")
	if errA == nil && (!slices.Equal(shape, []int{2, 2}) || !slices.Equal(a, []float64{1, 2, 3, 4.5})) ||
		errN == nil && !slices.Equal(n, []float64{-7}) || errMeta == nil && string(meta) != "{}" {
		t.Fatalf("misread: %v %v, %v, %q", shape, a, n, meta)
	}
	return errors.Join(errA, errN, errMeta) == nil
}

func TestDamageIsNeverMisread(t *testing.T) {
	path, data := filepath.Join(t.TempDir(), "a.npz"), sample(t)
	if !intact(t, path, data) || !bytes.Equal(data, sample(t)) {
		t.Fatal("the archive does not read back, or does not repeat")
	}
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 0x41
		intact(t, path, damaged)
		if intact(t, path, data[:i]) {
			t.Errorf("%d of %d bytes passed for the whole", i, len(data))
		}
	}
}

func TestArchivesOfNumPy(t *testing.T) {
	r, err := Open("../../../dataset/testdata/types.npz")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	for _, name := range r.Names() {
		shape, data, err := r.Floats(name)
		if err != nil || shape[1] != 3 || !slices.Equal(data[:4], []float64{0, 1, 2, 10}) {
			t.Errorf("%s: %v %v, %v", name, shape, data, err)
		}
	}
	if _, _, err := r.Floats("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestAWrongShapeSpoilsTheArchive(t *testing.T) {
	w := NewWriter(new(bytes.Buffer))
	if w.Floats("a", []int{3}, []float64{1}) == nil || w.Close() == nil {
		t.Error("one value passed for three")
	}
}
