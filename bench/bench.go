// Package bench times lento's workloads and kernels on the CPU and on a GPU, side by side.
//
// No time is taken before the results agree: at a small size each backend must match the portable CPU loops, and at the
// timed size the GPU must match the CPU. The data is in host memory, so no file is read. The folder peers holds the
// comparison with other programs.
package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/device"
	"github.com/lento/lento/option"
)

// DefaultRuns is the number of timed runs unless the options say otherwise.
const DefaultRuns = 5

// Options configures the suite. The zero value times everything at full size, on the CPU and on a GPU if there is one.
type Options struct {
	// Only keeps the cases whose names begin with one of these. The case sfa-large takes a CPU minutes, so it is timed
	// there only if it is named in full. By default it is timed on a GPU alone.
	Only []string
	// Small shrinks every case to a size that an emulator finishes. Such times say little.
	Small bool
	Runs  int
	Seed  uint64
	// Backend CPU leaves the GPU out, and GPU makes its absence an error.
	Backend device.Choice
	// Progress, if set, is told each case as it begins, and the share of them that is done.
	Progress func(name string, done float64)
}

// Report is the outcome of the suite.
type Report struct {
	Hardware []Hardware `json:"hardware"`
	// NoGPU says why there is no GPU column, if there is none.
	NoGPU string `json:"no_gpu,omitempty"`
	Cases []Case `json:"cases"`
}

// Hardware describes a column of the report.
type Hardware struct {
	// Column is "cpu", "gpu", or "emulator" for the stand-in whose times say nothing about a GPU.
	Column string `json:"column"`
	Name   string `json:"name"`
	Detail string `json:"detail"`
	// Startup is the time to open the backend for the first time, in seconds. No other time includes it.
	Startup float64 `json:"startup_seconds"`
}

// Case is one workload or kernel.
type Case struct {
	Name string `json:"name"`
	Size string `json:"size"`
	// Kernel is set for a single operation, whose operands are on the device before the clock starts.
	Kernel bool `json:"kernel"`
	// Runs is the number of timed runs.
	Runs int `json:"runs"`
	// Timings has an entry for each column on which the case was timed.
	Timings map[string]Timing `json:"timings"`
}

// Timing is the cost of one case on one backend.
type Timing struct {
	Median  float64 `json:"median_seconds"`
	Fastest float64 `json:"min_seconds"`
	Slowest float64 `json:"max_seconds"`
	// GFLOPS counts the operations that were done, and not those that the savings avoid.
	GFLOPS float64 `json:"gflops"`
	// Stages comes from one more run, which waits after each operation and is therefore slower on a GPU.
	Stages Stages `json:"stage_seconds"`
	// SerialShare is the share of the work that one thread does alone, which bounds the gain from many cores. It is measured
	// on a CPU with several threads.
	SerialShare *float64 `json:"serial_share,omitempty"`
	// Usage is that of one run. Its peak is of the backend's matrices, and not of the process.
	backend.Usage
}

// Validate returns an error if the options select nothing.
func (o Options) Validate() error {
	var names []string
	for _, d := range definitions {
		names = append(names, d.name)
	}
	for _, only := range o.Only {
		if !slices.ContainsFunc(definitions, func(d definition) bool { return Options{Only: []string{only}}.selects(d, true) }) {
			return fmt.Errorf("no benchmark begins with %q: there are %s", only, strings.Join(names, ", "))
		}
	}
	if o.Runs < 0 {
		return errors.New("the number of runs cannot be negative")
	}
	return o.Backend.Validate()
}

// Run times the cases.
func Run(ctx context.Context, opt Options) (*Report, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	report := new(Report)
	choices, err := report.survey(opt)
	if err != nil {
		return nil, err
	}
	hasGPU := report.NoGPU == ""
	chosen := slices.DeleteFunc(slices.Clone(definitions), func(d definition) bool { return !opt.selects(d, hasGPU) })
	for i, d := range chosen {
		if opt.Progress != nil {
			opt.Progress(d.name, float64(i)/float64(len(chosen)))
		}
		c, err := d.measure(ctx, opt, choices, report.Hardware)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.name, err)
		}
		report.Cases = append(report.Cases, c)
	}
	return report, nil
}

func (o Options) selects(d definition, hasGPU bool) bool {
	if len(o.Only) == 0 {
		return !d.isLong() || hasGPU
	}
	return slices.ContainsFunc(o.Only, func(only string) bool {
		return only == d.name || !d.isLong() && strings.HasPrefix(d.name, only)
	})
}

// survey fills in the hardware, and returns the backend of each column.
func (r *Report) survey(opt Options) (choices []device.Choice, err error) {
	for _, choice := range []device.Choice{device.CPU, device.GPU} {
		if choice == device.GPU && opt.Backend == device.CPU {
			r.NoGPU = "only the CPU was asked for"
			break
		}
		start := time.Now()
		b, _, err := device.Open(device.Options{Backend: choice})
		if err != nil && opt.Backend != device.GPU {
			r.NoGPU = err.Error()
			break
		} else if err != nil {
			return nil, err
		}
		info := b.Info()
		h := Hardware{string(info.Kind), info.Name, info.Detail, time.Since(start).Seconds()}
		if err := b.Close(); err != nil {
			return nil, err
		}
		if info.Emulated {
			h.Column = "emulator"
		}
		if info.Emulated && !opt.Small {
			return nil, option.Errorf("the emulator would take hours at full size; use {size} small")
		}
		r.Hardware, choices = append(r.Hardware, h), append(choices, choice)
	}
	return choices, nil
}
