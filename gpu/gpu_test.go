package gpu

import (
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
	"github.com/lento/lento/internal/test/emulator"
)

// withSystemDriver runs test in a process of its own, since this one may have loaded the emulator.
func withSystemDriver(t *testing.T, test func()) {
	t.Helper()
	const child = "LENTO_TEST_SYSTEM_DRIVER"
	if os.Getenv(child) != "" {
		test()
		return
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("%s", out)
	}
}

// With LD_LIBRARY_PATH set to an emulator, this runs the full suite on that.
func TestFullSuiteOnCard(t *testing.T) {
	withSystemDriver(t, func() {
		devices, err := Devices()
		if err != nil || !devices[0].Supported() {
			t.Skip("there is no supported card:", err)
		}
		d, err := open(0)
		if err != nil {
			t.Fatal(err)
		}
		conform(t, d, backendtest.Cases(backendtest.Full))
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestNoDriver(t *testing.T) {
	withSystemDriver(t, func() {
		_, err := Devices()
		if err == nil || strings.Contains(err.Error(), "the NVIDIA driver") {
			t.Skip("there is a driver")
		}
		want := "no usable GPU: no NVIDIA driver is installed (libcuda.so.1"
		if Binding == "none" {
			want = "no usable GPU: this program was built "
		}
		wantError(t, err, want)
		_, err = Open(0)
		wantError(t, err, want)
	})
}

func TestDevices(t *testing.T) {
	emulate(t, "DEVICES=2", "CAPABILITY=8.6", "MEMORY_MIB=64")
	report := emulator.Watch(t)
	devices, err := Devices()
	want := Device{
		Index: 1, Name: "lento emulator (checked)", Major: 8, Minor: 6, Memory: 64 << 20, Emulated: true,
		Multiprocessors: 4, Clock: 2e9, Float64Ratio: 64,
	}
	if err != nil || len(devices) != 2 || devices[1] != want {
		t.Fatalf("got %+v, %v", devices, err)
	}
	b, err := Open(1)
	if err != nil {
		t.Fatal(err)
	}
	if r := report(); r.Contexts != 1 {
		t.Errorf("%d contexts are open, want that of Open alone", r.Contexts)
	}
	wantInfo := backend.Info{
		Kind: backend.GPU, Name: want.Name, Detail: "sm_86, FMA and int8 residues, " + Binding, Block: 1 << 15, Emulated: true,
		Capacity: want.Memory, Memory: want.Memory - 64<<10, // the buffers for uploads
	}
	if b.Info() != wantInfo {
		t.Errorf("got %+v, want %+v", b.Info(), wantInfo)
	}
	if err := b.Close(); err != nil {
		t.Error(err)
	}
	wantError(t, b.Sync(), "closed")
}

func TestUsage(t *testing.T) {
	s := backend.NewScope(backend.Checked(emulated(t)))
	x := s.Put(2, 3, []float64{1, 2, 3, 4, 5, 6})
	if _, err := backend.Values(s, s.Product(x, x.T())); err != nil {
		t.Fatal(err)
	}
	want := backend.Usage{Launches: 1, Syncs: 1, Uploaded: 48, Downloaded: 32, Live: 80, Peak: 80}
	if got := s.Usage(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPoolReusesAndTrims(t *testing.T) {
	d := emulated(t, "MEMORY_MIB=4")
	d.pool.strict = false // as on a card
	first := d.New(1000, 300)
	address := d.address(first)
	d.Free(first)
	similar := d.New(1000, 301)
	if d.address(similar) != address {
		t.Error("a matrix of a similar size did not reuse the memory")
	}
	d.Free(similar)
	d.New(1000, 500) // fits only once the pool is empty
	if err := d.Sync(); err != nil {
		t.Error(err)
	}
}

func TestTermTablesAreBounded(t *testing.T) {
	d := emulated(t)
	x, dst := backend.NewScope(d).PutRow(2), d.New(1, 1)
	for degree := 1; degree < 3*maxTermTables; degree++ {
		d.Monomials(dst, x, &backend.Terms{Runs: []backend.Run{{Prefix: make([]int, degree-1), To: 1}}}, backend.Matrix{})
		if got, err := backend.Values(d, dst); err != nil || got[0] != math.Ldexp(1, degree) {
			t.Fatalf("2^%d: got %v, %v", degree, got, err)
		}
	}
	if n := len(d.pool.lent) - 2; n > maxTermTables {
		t.Errorf("%d tables are on the device", n)
	}
}

func TestUploadsAreNoWiderThanTheirValues(t *testing.T) {
	s := backend.NewScope(backend.Checked(emulated(t)))
	defer s.Release()
	const n = 10000
	for value, size := range map[float64]int64{255: 1, 0.25: 4, 0.1: 8} {
		before := s.Usage().Uploaded
		s.PutRow(slices.Repeat([]float64{value}, n)...)
		if got := s.Usage().Uploaded - before; got != size*n {
			t.Errorf("%d times %g took %d bytes", n, value, got)
		}
	}
}
