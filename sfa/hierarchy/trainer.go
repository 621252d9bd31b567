package hierarchy

import (
	"cmp"
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/moments"
)

// trainer gathers the rounds of a model, in rising order, on one or several backends.
type trainer struct {
	m        *Model
	extra    []backend.Backend
	devices  []*device
	progress func(layer int, done float64)
}

// device is one backend's frames, and the layer that it trains.
type device struct {
	frames
	current  *stage
	finished int // layers
}

func newTrainer(m *Model, b backend.Backend, src dataset.Source, graph *moments.Graph, opt Options) *trainer {
	t := &trainer{m: m, progress: opt.Progress}
	if graph == nil {
		t.extra = opt.Extra
	}
	for _, b := range append([]backend.Backend{b}, t.extra...) {
		f := frames{
			reader: reader{s: backend.NewScope(b), lag: m.Options.Lag, graph: graph, capacity: chunkFrames(b, m.widest(), m.Options.Lag)},
			limit:  float64(min(cmp.Or(opt.Cache, DefaultCache), b.Info().Memory/2)),
		}
		if counted, ok := src.(interface{ Rows() int }); ok {
			f.expect = counted.Rows() / (1 + len(t.extra))
		}
		t.devices = append(t.devices, &device{frames: f})
	}
	return t
}

func (t *trainer) release() {
	for _, d := range t.devices {
		d.s.Release()
	}
}

// gather returns the moments of a step in s. The model must have learnt all steps before it.
func (t *trainer) gather(ctx context.Context, s *backend.Scope, src dataset.Source, step trainingStep) (moments.Round, error) {
	lag := t.m.Options.Lag
	return spread.Gather(ctx, s, t.extra, src, lag, func(ctx context.Context, i int, s *backend.Scope, src dataset.Source) (
		moments.Round, error,
	) {
		d := t.devices[i]
		d.src, d.progress = src, func(share float64) {
			if t.progress != nil && i == 0 {
				t.progress(step.layer+1, (float64(step.before)+share)/float64(step.steps))
			}
		}
		d.reach(t.m, step)
		batches, err := gather(ctx, s, &d.frames, d.current, step.expanded)
		return moments.Round{Rows: d.reader.frames, Batches: batches}, err
	})
}

// reach puts on the backend what it lacks of the weights that the model has, up to those before this step.
func (d *device) reach(m *Model, step trainingStep) {
	for {
		i := d.finished
		if d.current == nil {
			d.current = m.stage(d.s, i, d.capacity)
		} else {
			d.current.load(m.Weights[i])
		}
		if i == step.layer {
			break
		}
		d.stages, d.current, d.finished = append(d.stages, d.current), nil, i+1
	}
	// Reduced fields that take less room than their frames replace those in the cache. They are then computed only once.
	if st := d.current; step.expanded && st.reduction != nil && st.Nodes()*st.Reduced <= d.width() {
		reduction, rest := st.split()
		d.stages, d.current = append(d.stages, reduction), rest
	}
}
