package device

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

func emulate(t *testing.T, settings string) {
	t.Helper()
	emulator.Load(t)
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv("LENTO_EMULATOR_"+name, value)
	}
}

func TestChoice(t *testing.T) {
	const slowCard = "CAPABILITY=8.6 MULTIPROCESSORS=2" // 16 GFLOP/s in float64, where a thread counts as 20
	for _, c := range []struct {
		name, card string
		opt        Options
		want       backend.Kind
		warning    string
	}{
		{"a short job", "", Options{Work: 1e9}, backend.CPU, ""},
		{"a long job", "", Options{Work: 1e12}, backend.GPU, ""},
		{"the CPU by name", "", Options{Work: 1e12, Backend: CPU}, backend.CPU, ""},
		{"the GPU by name", "", Options{Backend: GPU}, backend.GPU, ""},
		{"mostly copying", "", Options{Work: 1e12, Entries: 1e11}, backend.CPU, ""},
		{"a slow card and a narrow job", slowCard, Options{Work: 1e12, Order: 40}, backend.CPU, ""},
		{"a slow card and a job for int8", slowCard, Options{Work: 1e12, Order: 2000}, backend.GPU, ""},
		{"a small card", "MEMORY_MIB=128", Options{Work: 1e12, Order: 1890}, backend.CPU, "143 MB on a GPU, and lento emulator (checked) has 134 MB"},
		{"a busy card", "OCCUPIED_MIB=2000", Options{Work: 1e12, Order: 1890}, backend.CPU, "of which 50.3 MB was free"},
		{"a full card", "OCCUPIED_MIB=2048", Options{Work: 1e12}, backend.CPU, "out of memory"},
		{"a faulty card", "FAULTY_MMA=1", Options{Work: 1e12}, backend.CPU, "multiplies wrongly"},
	} {
		t.Run(c.name, func(t *testing.T) {
			emulate(t, c.card)
			c.opt.Threads = 1
			b, warning, err := Open(c.opt)
			tm.Must(t, err)
			if b.Info().Kind != c.want || (warning == "") != (c.warning == "") || !strings.Contains(warning, c.warning) {
				t.Errorf("got the %s and the warning %q", b.Info().Kind, warning)
			}
			tm.Must(t, b.Close())
		})
	}
}

// The emulator writes its report when a context is created.
func TestACardThatIsPassedOverGetsNoContext(t *testing.T) {
	emulate(t, "MEMORY_MIB=128")
	emulator.Watch(t)
	for _, opt := range []Options{{Work: 1e12, Order: 1890}, {Work: 1e12, Entries: 1e11}} {
		b, _, err := Open(opt)
		tm.Must(t, errors.Join(err, b.Close()))
	}
	if _, err := os.Stat(os.Getenv("LENTO_EMULATOR_REPORT")); err == nil {
		t.Error("a context was created")
	}
}

func TestHiddenCardsGiveNoWarning(t *testing.T) {
	emulate(t, "DEVICES=0")
	defer func(file string) { controlFile = file }(controlFile)
	controlFile = t.TempDir()
	warningOf := func() string {
		b, warning, err := Open(Options{Work: 1e15})
		tm.Must(t, errors.Join(err, b.Close()))
		return warning
	}
	for _, visible := range []string{"", "-1", "NoDevFiles"} {
		t.Setenv("CUDA_VISIBLE_DEVICES", visible)
		if warning := warningOf(); warning != "" {
			t.Errorf("CUDA_VISIBLE_DEVICES=%s: %s", visible, warning)
		}
	}
	tm.Must(t, os.Unsetenv("CUDA_VISIBLE_DEVICES"))
	if warning := warningOf(); !strings.Contains(warning, "finds no device") {
		t.Errorf("a card that the driver has lost gave the warning %q", warning)
	}
}
