package driver

import (
	"cmp"
	"regexp"
	"slices"
	"testing"

	"github.com/lento/lento/internal/test/emulator"
	"github.com/lento/lento/kernels"
)

const threads, blocks = 64, 2

// open returns a context whose one kernel is that of testdata/broken.cu.
func open(t *testing.T) *Context {
	t.Helper()
	emulator.Variant{Kernels: "testdata/broken.cu"}.Load(t)
	d := must(Load())(t)
	return must(d.Open(must(d.Device(0))(t), kernels.Fatbin))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func reverse(t *testing.T, in []float64, flaw int) ([]float64, error) {
	t.Helper()
	c := open(t)
	bytes := int64(len(Bytes(in)))
	from, to, out := must(c.Alloc(bytes))(t), must(c.Alloc(bytes))(t), make([]float64, len(in))
	shape := Shape{Grid: Dim{blocks, 1, 1}, Block: Dim{threads, 1, 1}, Shared: 8 * threads}
	return out, cmp.Or(
		c.Upload(from, Bytes(in)),
		c.Launch("reverse", shape, []uint64{uint64(from), uint64(to), uint64(flaw)}),
		c.Download(Bytes(out), to),
		c.Close(),
	)
}

func TestEmulatorCatchesBrokenKernels(t *testing.T) {
	in := make([]float64, blocks*threads)
	for i := range in {
		in[i] = float64(i)
	}
	want := slices.Clone(in)
	for part := range slices.Chunk(want, threads) {
		slices.Reverse(part)
	}
	if out, err := reverse(t, in, 0); err != nil || !slices.Equal(out, want) {
		t.Fatalf("the sound kernel gave %v, %v", out, err)
	}
	for i, flaw := range []struct{ name, report string }{
		{"read past the end", "a read out of bounds"},
		{"write before the start", "a write out of bounds"},
		{"null pointer", "wild pointer"},
		{"overrun of shared memory", "a write out of bounds"},
		{"overrun of dynamic shared memory", "a write out of bounds"},
		{"unwritten global memory", "a read of unwritten memory"},
		{"unwritten shared memory", "a read of unwritten memory"},
		{"no barrier after a write", "a race"},
		{"no barrier after a read", "a race"},
		{"no warp barrier", "a race"},
		{"blocks share their output", "a race: write after write"},
		{"a block reads what another writes", "a race"},
		{"copy not awaited", "a race with an asynchronous copy"},
		{"misaligned copy", "misaligned"},
		{"divergent shuffle", "not all 32 lanes"},
		{"divergent barrier", "different barriers"},
	} {
		t.Run(flaw.name, func(t *testing.T) {
			_, err := reverse(t, in, i+1)
			if err == nil || !regexp.MustCompile("^cuMemcpyDtoH: .*"+flaw.report+".* of reverse").MatchString(err.Error()) {
				t.Errorf("got %v, want a report of %q", err, flaw.report)
			}
		})
	}
}

func TestEmulatorReportsLeaks(t *testing.T) {
	report := emulator.Watch(t)
	c := open(t)
	must(c.Alloc(8))(t)
	if r := report(); r.Contexts != 1 {
		t.Errorf("while open: %+v", r)
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	if r := report(); r.Contexts != 0 || r.Leaked != 1 {
		t.Errorf("after Close: %+v, want one leak", r)
	}
}

// The emulator fails a copy whose pinned source changes before the host has waited for it.
func TestUploadsWaitOnlyWhenStagingIsFull(t *testing.T) {
	c := open(t)
	data := make([]float64, stagingBytes/4/8)
	p := must(c.Alloc(stagingBytes / 4))(t)
	for i := range 9 {
		data[0] = float64(i)
		if err := c.Upload(p, Bytes(data)); err != nil {
			t.Fatal(err)
		}
		if want := int64(i / 4); c.Waits != want {
			t.Errorf("%d waits after upload %d, want %d", c.Waits, i+1, want)
		}
	}
	clear(data)
	if err := cmp.Or(c.Download(Bytes(data), p), c.Close()); err != nil || data[0] != 8 {
		t.Errorf("got %v, %v, want the last upload", data[0], err)
	}
}
