package driver

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lento/lento/internal/test/emulator"
	"github.com/lento/lento/kernels"
)

const (
	threads, blocks = 64, 2
	bufferBytes     = 4096
)

// open returns a context whose one kernel is that of testdata/broken.cu.
func open(t *testing.T) *Context {
	t.Helper()
	emulator.Variant{Kernels: "testdata/broken.cu"}.Load(t)
	d := must(Load())(t)
	return must(d.Open(must(d.Device(0))(t), kernels.Fatbin, bufferBytes))(t)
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
func TestUploadsWaitOnlyWhenTheRingIsFull(t *testing.T) {
	c := open(t)
	data := make([]float64, bufferBytes/2/8)
	p := must(c.Alloc(bufferBytes / 2))(t)
	const uploads = 5 * ringBuffers
	for i := range uploads {
		data[0] = float64(i + 1)
		if err := c.Upload(p, Bytes(data)); err != nil {
			t.Fatal(err)
		}
		if want := int64(max(0, i/2+1-ringBuffers)); c.Waits != want {
			t.Errorf("%d waits after upload %d, want %d", c.Waits, i+1, want)
		}
	}
	clear(data)
	if err := cmp.Or(c.Download(Bytes(data), p), c.Close()); err != nil || data[0] != uploads {
		t.Errorf("got %v, %v, want the last upload", data[0], err)
	}
}

// forgetful is a binding that leaves out one kind of wait.
type forgetful struct {
	binding
	onHost bool
}

func (f forgetful) waitOnHost(event unsafe.Pointer) result {
	if f.onHost {
		return success
	}
	return f.binding.waitOnHost(event)
}

func (f forgetful) waitOnDefaultStream(event unsafe.Pointer) result {
	if !f.onHost {
		return success
	}
	return f.binding.waitOnDefaultStream(event)
}

func TestEmulatorCatchesAMissingWaitBetweenStreams(t *testing.T) {
	stream := func(c *Context) error {
		const bytes = 8 * blocks * threads
		to := must(c.Alloc(bytes))(t)
		for range 2 * ringBuffers * bufferBytes / bytes {
			pinned, err := c.Reserve(bytes)
			if err != nil {
				return err
			}
			from := must(c.Prefetch(pinned))(t)
			shape := Shape{Grid: Dim{blocks, 1, 1}, Block: Dim{threads, 1, 1}, Shared: 8 * threads}
			if err := c.Launch("reverse", shape, []uint64{uint64(from), uint64(to), 0}); err != nil {
				return err
			}
		}
		return c.Sync()
	}
	c := open(t)
	if err := cmp.Or(stream(c), c.Close()); err != nil {
		t.Fatal(err)
	}
	c = open(t)
	c.api = forgetful{c.api, true}
	if err := cmp.Or(stream(c), c.Close()); err == nil || !strings.Contains(err.Error(), "a copy overwrites memory") {
		t.Errorf("without the host's wait: %v", err)
	}
	c = open(t)
	c.api = forgetful{c.api, false}
	if err := cmp.Or(stream(c), c.Close()); err == nil || !strings.Contains(err.Error(), "unwritten memory") {
		t.Errorf("without the stream's wait: %v", err)
	}
}
