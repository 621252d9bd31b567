package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/device"
	"github.com/lento/lento/internal/base/parallel"
)

// definition makes the data of a case, once for all backends.
type definition struct {
	name      string
	kernel    bool
	tolerance float64 // for agreement, relative to the largest value
	prepare   preparation
	// shorter is set for a long case, and makes the same job on fewer rows. The backends are compared on that, and the case
	// itself is timed once.
	shorter preparation
}

type preparation func(ctx context.Context, small bool, seed uint64) (size string, j job, err error)

func (d definition) isLong() bool { return d.shorter != nil }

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
	c := Case{Name: d.name, Size: size, Kernel: d.kernel, Runs: cmp.Or(opt.Runs, DefaultRuns), Timings: map[string]Timing{}}
	timed, checks := small, []*check{{job: small, want: reference.values, tolerance: d.tolerance}}
	if !opt.Small {
		if c.Size, timed, err = d.prepare(ctx, false, opt.Seed); err != nil {
			return Case{}, err
		}
		compared := timed
		if d.isLong() {
			c.Runs = 1
			if _, compared, err = d.shorter(ctx, false, opt.Seed); err != nil {
				return Case{}, err
			}
		}
		checks = append(checks, &check{job: compared, tolerance: d.tolerance})
	}
	for i, choice := range choices {
		b, _, err := device.Open(device.Options{Backend: choice})
		if err != nil {
			return Case{}, err
		}
		for _, check := range checks { // they also warm the backend up
			err = cmp.Or(err, check.on(ctx, b))
		}
		tooLong := d.isLong() && choice == device.CPU && len(opt.Only) == 0
		if err == nil && !tooLong {
			c.Timings[columns[i].Column], err = timed.time(ctx, b, c.Runs)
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
	serial  float64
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
	var read results
	var err error
	serial := parallel.SerialShare(func() { read, err = timed() })
	if err := cmp.Or(err, b.Sync()); err != nil {
		return outcome{}, err
	}
	o := outcome{seconds: time.Since(start).Seconds(), serial: serial, usage: b.Usage()}
	m.finish(o.seconds)
	o.usage.Launches, o.usage.Syncs = o.usage.Launches-before.Launches, o.usage.Syncs-before.Syncs
	o.usage.Uploaded, o.usage.Downloaded = o.usage.Uploaded-before.Uploaded, o.usage.Downloaded-before.Downloaded
	o.usage.Int8Products -= before.Int8Products
	o.values, err = read()
	return o, err
}

func (j job) time(ctx context.Context, b backend.Backend, runs int) (t Timing, err error) {
	m := &meter{Backend: b}
	metered, err := j.run(context.WithValue(ctx, meterKey{}, m), m, m)
	if err != nil {
		return Timing{}, err
	}
	var seconds, serial []float64
	if runs == 1 && b.Info().Kind == backend.CPU { // which the meter does not slow down
		seconds, serial, t.Usage = []float64{metered.seconds}, []float64{metered.serial}, metered.usage
	}
	for len(seconds) < runs {
		o, err := j.run(ctx, b, nil)
		if err != nil {
			return Timing{}, err
		}
		seconds, serial, t.Usage = append(seconds, o.seconds), append(serial, o.serial), o.usage
	}
	t.Median, t.Fastest, t.Slowest = median(seconds), slices.Min(seconds), slices.Max(seconds)
	if b.Info().Threads > 1 {
		t.SerialShare = new(median(serial))
	}
	t.Stages, t.GFLOPS = m.total, m.totalFlops/max(t.Median, 1e-9)/1e9
	return t, nil
}

func median(values []float64) float64 {
	n := len(values)
	return stat.Mean(slices.Sorted(slices.Values(values))[(n-1)/2:n/2+1], nil)
}
