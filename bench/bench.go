// Package bench times lento's workloads and kernels on the CPU and on a GPU, side by side.
//
// No time is taken before the results agree: at a small size each backend must match the portable CPU loops, and at the
// timed size the GPU must match the CPU. The data is in host memory, so no file is read. The folder peers holds the
// comparison with other programs.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/device"
)

// DefaultRuns is the number of timed runs unless the options say otherwise.
const DefaultRuns = 5

// Options configures the suite. The zero value times everything at full size, on the CPU and on a GPU if there is one.
type Options struct {
	// Only keeps the cases whose names begin with one of these.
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
	// Timings has an entry for each column.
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
		if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, only) }) {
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
	chosen := slices.DeleteFunc(slices.Clone(definitions), func(d definition) bool {
		return len(opt.Only) > 0 && !slices.ContainsFunc(opt.Only, func(only string) bool { return strings.HasPrefix(d.name, only) })
	})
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
			if h.Column = "emulator"; !opt.Small {
				return nil, errors.New("the emulator would take hours at full size; use --size small")
			}
		}
		r.Hardware, choices = append(r.Hardware, h), append(choices, choice)
	}
	return choices, nil
}

// definition makes the data of a case, once for all backends.
type definition struct {
	name      string
	kernel    bool
	tolerance float64 // for agreement, relative to the largest value
	prepare   func(ctx context.Context, small bool, seed uint64) (size string, j job, err error)
}

// job sets up one run on the backend of s, and returns the part that is timed. That part returns a reader of its
// results.
type job func(ctx context.Context, s *backend.Scope) (timed func() (results, error))

type results func() ([]float64, error)

func (d definition) measure(ctx context.Context, opt Options, choices []device.Choice, columns []Hardware) (Case, error) {
	size, small, err := d.prepare(ctx, true, opt.Seed)
	if err != nil {
		return Case{}, err
	}
	portable := cpu.New(cpu.Options{Portable: true})
	reference, err := small.run(ctx, portable, nil)
	if err := errors.Join(err, portable.Close()); err != nil {
		return Case{}, err
	}
	full := small
	if !opt.Small {
		if size, full, err = d.prepare(ctx, false, opt.Seed); err != nil {
			return Case{}, err
		}
	}
	c := Case{Name: d.name, Size: size, Kernel: d.kernel, Timings: map[string]Timing{}}
	checks := []*check{{job: small, want: reference.values, tolerance: d.tolerance}, {job: full, tolerance: d.tolerance}}
	if opt.Small {
		checks = checks[:1]
	}
	for i, choice := range choices {
		b, _, err := device.Open(device.Options{Backend: choice})
		if err != nil {
			return Case{}, err
		}
		for _, check := range checks { // they also warm the backend up
			err = cmp.Or(err, check.on(ctx, b))
		}
		if err == nil {
			c.Timings[columns[i].Column], err = full.time(ctx, b, cmp.Or(opt.Runs, DefaultRuns))
		}
		if err := errors.Join(err, b.Close()); err != nil {
			return Case{}, fmt.Errorf("on %s: %w", columns[i].Name, err)
		}
	}
	return c, nil
}

// check holds a job's results against those wanted, or against the first that it sees.
type check struct {
	job       job
	want      []float64
	tolerance float64
}

func (c *check) on(ctx context.Context, b backend.Backend) error {
	got, err := c.job.run(ctx, b, nil)
	if err != nil {
		return err
	}
	if c.want == nil {
		c.want = got.values
	}
	bound := c.tolerance * floats.Norm(c.want, math.Inf(1))
	if !slices.EqualFunc(got.values, c.want, func(a, b float64) bool { return math.Abs(a-b) <= bound }) {
		return fmt.Errorf("the results differ from the reference by more than %g of their size, so nothing was timed", c.tolerance)
	}
	return nil
}

type outcome struct {
	seconds float64
	usage   backend.Usage
	values  []float64
}

// run does the job once. A meter, if there is one, is b itself.
func (j job) run(ctx context.Context, b backend.Backend, m *meter) (outcome, error) {
	s := backend.NewScope(b)
	defer s.Release()
	timed := j(ctx, s)
	if err := cmp.Or(b.Sync(), ctx.Err()); err != nil {
		return outcome{}, err
	}
	m.reset()
	before, start := b.Usage(), time.Now()
	read, err := timed()
	if err := cmp.Or(err, b.Sync()); err != nil {
		return outcome{}, err
	}
	o := outcome{seconds: time.Since(start).Seconds(), usage: b.Usage()}
	m.finish(o.seconds)
	o.usage.Launches, o.usage.Syncs = o.usage.Launches-before.Launches, o.usage.Syncs-before.Syncs
	o.usage.Uploaded, o.usage.Downloaded = o.usage.Uploaded-before.Uploaded, o.usage.Downloaded-before.Downloaded
	o.values, err = read()
	return o, err
}

func (j job) time(ctx context.Context, b backend.Backend, runs int) (t Timing, err error) {
	var seconds []float64
	for range runs {
		o, err := j.run(ctx, b, nil)
		if err != nil {
			return Timing{}, err
		}
		seconds, t.Usage = append(seconds, o.seconds), o.usage
	}
	slices.Sort(seconds)
	t.Median, t.Fastest, t.Slowest = stat.Mean(seconds[(runs-1)/2:runs/2+1], nil), seconds[0], seconds[runs-1]
	m := &meter{Backend: b}
	_, err = j.run(context.WithValue(ctx, meterKey{}, m), m, m)
	t.Stages, t.GFLOPS = m.total, m.totalFlops/max(t.Median, 1e-9)/1e9
	return t, err
}
