package hierarchy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/model"
)

// Transform passes the features of every frame of src to visit, in order. A frame that is missing gives a missing row.
func (m *Model) Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error {
	done := 0
	return m.run(ctx, b, src, nil, func(block dataset.Block) error {
		if bad := slices.IndexFunc(block.Data, overflowed); bad >= 0 {
			return fmt.Errorf("%s: the features of row %d of the data overflow; 'lento evaluate' names the layer where values explode",
				block.Name, done+bad/m.Outputs()+1)
		}
		done += block.Rows
		return visit(block)
	})
}

func overflowed(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }

// Apply returns the features of each row of x, computed on the CPU. A row without a result is NaN.
func (m *Model) Apply(x mat.Matrix) (*mat.Dense, error) { return model.Apply(m, x) }

// watcher is shown a layer's outputs before clipping, as the blocks of a batch of frames.
type watcher func(layer int, blocks []dataset.Block) error

// pipeline collects frames into batches, and takes each through all layers.
type pipeline struct {
	s       *backend.Scope
	stages  []*stage
	frames  []backend.Matrix // the input, and the outputs of each layer
	waiting []dataset.Block  // without their data
	rows    int
	values  []float64
	watch   watcher
	visit   func(dataset.Block) error
}

// run is Transform without the check for overflow. watch may be nil.
func (m *Model) run(ctx context.Context, b backend.Backend, src dataset.Source, watch watcher, visit func(dataset.Block) error) (err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	if err := m.check(); err != nil {
		return fmt.Errorf("the model is not valid: %w", err)
	}
	src = model.Align(src, m.Data)
	width := m.Inputs()
	if src.Columns() != width {
		return fmt.Errorf("the data has %s, and the model takes %d", plural.Count(src.Columns(), "column"), width)
	}
	s := backend.NewScope(b)
	defer s.Release()
	capacity := chunkFrames(b, m.widest(), 1)
	p := &pipeline{s: s, frames: []backend.Matrix{s.New(capacity, width)}, watch: watch, visit: visit}
	for i, l := range m.Layers {
		p.stages, p.frames = append(p.stages, m.stage(s, i, capacity)), append(p.frames, s.New(capacity, l.shape().Len()))
	}
	err = src.Scan(ctx, func(block dataset.Block) error {
		for from := 0; from < block.Rows; {
			to := block.Rows
			if !block.Missing {
				to = min(to, from+capacity-p.rows)
				s.Upload(p.frames[0].RowRange(p.rows, p.rows+to-from), block.Data[from*width:to*width])
				p.rows += to - from
			}
			p.waiting, from = append(p.waiting, describe(block, from, to)), to
			if max(p.rows, len(p.waiting)) == capacity {
				if err := p.flush(ctx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.flush(ctx)
}

// describe returns some rows of a block without their data, in memory of their own.
func describe(b dataset.Block, from, to int) dataset.Block {
	part := dataset.Block{Rows: to - from, Start: b.Start && from == 0, Missing: b.Missing, Name: b.Name}
	part.Resumes, part.Sequence = part.Start && b.Resumes, b.Sequence
	if b.Labels != nil {
		part.Labels = slices.Clone(b.Labels[from:to])
	}
	if b.Times != nil {
		part.Times = slices.Clone(b.Times[from:to])
	}
	return part
}

func (p *pipeline) flush(ctx context.Context) error {
	out := p.frames[0].RowRange(0, p.rows)
	for i, st := range p.stages {
		in := out
		out = p.frames[i+1].RowRange(0, p.rows)
		st.forward(ctx, out, in)
		if p.watch != nil {
			if err := cmp.Or(p.fetch(ctx, out), p.watch(i, p.waiting)); err != nil {
				return err
			}
		}
		st.limit(out)
	}
	if err := p.fetch(ctx, out); err != nil {
		return err
	}
	for _, block := range p.waiting {
		if err := p.visit(block); err != nil {
			return err
		}
	}
	p.waiting, p.rows = p.waiting[:0], 0
	return nil
}

// fetch makes the rows of out the data of the waiting blocks.
func (p *pipeline) fetch(ctx context.Context, out backend.Matrix) error {
	p.values = slices.Grow(p.values[:0], out.Len())[:out.Len()]
	rest := p.values
	for i := range p.waiting {
		if block := &p.waiting[i]; !block.Missing {
			block.Data, rest = rest[:block.Rows*out.Cols], rest[block.Rows*out.Cols:]
		}
	}
	return cmp.Or(p.s.Download(p.values, out), ctx.Err())
}
