// Package device chooses a backend.
package device

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/option"
)

// Choice names a backend.
type Choice string

// The choices.
const (
	Auto Choice = "auto" // a GPU if the job fits on it and should end sooner there; the default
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
	// Entries counts the values that the job sends to its backend, over all its readings of the data.
	Entries float64
	// Order is that of the job's largest square matrices, such as a covariance matrix, if it is known. It tells how much
	// memory the job needs at least, and how fast a GPU can be.
	Order int
}

// Open returns a backend, which the caller closes. If Auto passes over a GPU that it cannot use, warning says why.
//
// A job may still fail on a GPU, above all for lack of memory: see [Fallback] and [Explain].
func Open(opt Options) (b backend.Backend, warning string, err error) {
	if err := opt.Backend.Validate(); err != nil {
		return nil, "", err
	}
	switch opt.Backend {
	case GPU:
		b, err := openFirstGPU()
		return b, "", err
	case Auto, "":
		b, err := openFasterGPU(opt)
		if b != nil {
			return b, "", nil
		}
		if err != nil {
			warning = usingCPU(err)
		}
	case CPU:
	}
	return cpu.New(cpu.Options{Threads: opt.Threads}), warning, nil
}

func usingCPU(reason error) string { return fmt.Sprintf("using the CPU: %v", reason) }

// openFirstGPU opens the first card that is supported.
func openFirstGPU() (backend.Backend, error) {
	cards, err := gpu.Devices()
	if err != nil {
		return nil, err
	}
	card := cards[max(0, slices.IndexFunc(cards, gpu.Device.Supported))]
	b, err := gpu.Open(card.Index)
	return b, Explain(err, backend.Info{Kind: backend.GPU, Name: card.Name, Capacity: card.Memory})
}

// Fallback takes the error of a job on a GPU that [Auto] chose. If the card is to blame, the job should run again on the
// CPU, and Fallback returns the warning that says so. Otherwise it returns "".
func Fallback(err error, on backend.Info) (warning string) {
	switch {
	case on.Kind != backend.GPU:
		return ""
	case errors.Is(err, backend.ErrMemory):
		return usingCPU(fmt.Errorf("the job does not fit on the GPU: %s", describeMemory(on)))
	case errors.Is(err, gpu.ErrFailed):
		return usingCPU(err)
	}
	return ""
}

// Explain adds the card's memory and the remedy to the error of a job that did not fit on a GPU. It returns any other
// error, or nil, as it is.
func Explain(err error, on backend.Info) error {
	if on.Kind != backend.GPU || !errors.Is(err, backend.ErrMemory) {
		return err
	}
	return option.Errorf("%w; %s, and {backend} cpu uses the computer's memory instead", err, describeMemory(on))
}

func describeMemory(card backend.Info) string {
	text := fmt.Sprintf("%s has %s of memory", card.Name, hostmem.Format(float64(card.Capacity)))
	if card.Memory > 0 {
		text += fmt.Sprintf(", of which %s was free", hostmem.Format(float64(card.Memory)))
	}
	return text
}
