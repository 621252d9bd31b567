// Package device chooses a backend.
package device

import (
	"fmt"
	"os"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/gpu"
)

// Choice names a backend.
type Choice string

// The choices.
const (
	Auto Choice = "auto" // a GPU if there is one and the job repays starting it; the default
	CPU  Choice = "cpu"
	GPU  Choice = "gpu" // or an error: never the CPU
)

// Validate returns an error if there is no such choice.
func (c Choice) Validate() error {
	if c != "" && c != Auto && c != CPU && c != GPU {
		return fmt.Errorf("unknown backend %q: use %s, %s or %s", string(c), Auto, CPU, GPU)
	}
	return nil
}

// Options says which backend to open. The zero value gives the CPU, since a job of no work repays no GPU.
type Options struct {
	Backend Choice
	// Threads limits the CPU backend. The default is all processors.
	Threads int
	// Work estimates the floating-point operations of the job.
	Work float64
}

// worthGPU is the work above which Auto takes a GPU: about what a few CPU cores finish in the half second that it takes
// to load the driver and create a context.
const worthGPU = 5e10

// Open returns a backend, which the caller closes. If Auto passes over a GPU that it cannot use, warning says why.
func Open(opt Options) (b backend.Backend, warning string, err error) {
	if err := opt.Backend.Validate(); err != nil {
		return nil, "", err
	}
	if opt.Backend == GPU || opt.Backend != CPU && opt.Work > worthGPU {
		b, present, err := openGPU()
		switch {
		case err == nil:
			return b, "", nil
		case opt.Backend == GPU:
			return nil, "", err
		case present:
			warning = fmt.Sprintf("using the CPU: %v", err)
		}
	}
	return cpu.New(cpu.Options{Threads: opt.Threads}), warning, nil
}

// openGPU opens the first supported card, and reports whether the machine has any card.
func openGPU() (b backend.Backend, present bool, err error) {
	cards, err := gpu.Devices()
	if err != nil {
		_, absent := os.Stat("/dev/nvidiactl") // the kernel's side of the driver, which needs a card
		return nil, absent == nil, err
	}
	first := max(0, slices.IndexFunc(cards, gpu.Device.Supported))
	b, err = gpu.Open(cards[first].Index)
	return b, true, err
}
