package hierarchy

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/internal/base/parallel"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa/internal/slowness"
)

// hostOrder is the largest node that the host solves, one to a thread. A GPU would spend its time on launches.
const hostOrder = 700

// solver finds one step of a node: its weights, with as many columns as the data allows.
type solver func(ctx context.Context, s *backend.Scope, p slowness.Problem) (*mat.Dense, error)

func slowest(k int, noise float64) solver {
	return func(ctx context.Context, s *backend.Scope, p slowness.Problem) (*mat.Dense, error) {
		if noise > 0 {
			p = p.WithNoise(s, noise*noise)
		}
		solution, err := p.Solve(ctx, s, k)
		return solution.Weights, err
	}
}

func principal(k int) solver {
	return func(ctx context.Context, s *backend.Scope, p slowness.Problem) (*mat.Dense, error) {
		projection, _, err := p.Components(ctx, s, slowness.PCA{Components: k, Whitened: true})
		return projection, err
	}
}

func whitening(_ context.Context, s *backend.Scope, p slowness.Problem) (*mat.Dense, error) {
	return p.Whitening(s)
}

func standardizing(_ context.Context, _ *backend.Scope, p slowness.Problem) (*mat.Dense, error) {
	scale := p.Columns.Standardizer()
	return mat.DenseCopyOf(mat.NewDiagDense(len(scale), scale)), nil
}

// node is a solved step of one node. It has no weights if nothing in its field varies.
type node struct {
	mean    []float64
	weights *mat.Dense
	delta   []float64
	err     error
}

func (solve solver) node(ctx context.Context, b backend.Backend, sums *moments.Temporal) (n node) {
	s := backend.NewScope(b)
	defer s.Release()
	p, err := slowness.ProblemOf(s, sums)
	n.mean = p.Columns.Mean
	if err == nil {
		n.weights, err = solve(ctx, s, p)
	}
	if err == nil {
		n.delta, err = p.Deltas(s, n.weights)
	}
	if !errors.Is(err, moments.ErrConstant) {
		n.err = err
	}
	return n
}

// all solves each member of the batches.
func (solve solver) all(ctx context.Context, b backend.Backend, batches []*moments.Temporal) (nodes []node, err error) {
	for _, batch := range batches {
		nodes = append(nodes, make([]node, batch.Scatter.Count)...)
	}
	if batches[0].Scatter.Cols > hostOrder || len(nodes) == 1 && b.Info().Kind == backend.CPU {
		rest := nodes
		for _, batch := range batches {
			for i := 0; i < batch.Scatter.Count && ctx.Err() == nil; i++ {
				rest[0], rest = solve.node(ctx, b, batch.Member(i)), rest[1:]
			}
		}
	} else {
		err = solve.onHost(ctx, nodes, batches)
	}
	for _, n := range nodes {
		err = cmp.Or(err, n.err)
	}
	return nodes, cmp.Or(ctx.Err(), err)
}

func (solve solver) onHost(ctx context.Context, nodes []node, batches []*moments.Temporal) error {
	type job struct {
		moments.Record
		result *node
	}
	jobs := make(chan job)
	var workers sync.WaitGroup
	defer parallel.Share()()
	defer workers.Wait()
	defer close(jobs)
	for range min(runtime.GOMAXPROCS(0), len(nodes)) {
		workers.Go(func() {
			host := cpu.New(cpu.Options{Threads: 1})
			defer func() { _ = host.Close() }() // every result has been fetched, with its error
			for j := range jobs {
				s := backend.NewScope(host)
				*j.result = solve.node(ctx, s, j.Put(s))
				s.Release()
			}
		})
	}
	for _, batch := range batches {
		records, err := batch.Records()
		for _, r := range records {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			jobs <- job{r, &nodes[0]}
			nodes = nodes[1:]
		}
	}
	return nil
}

// layerSolution is a step of all nodes of a layer.
type layerSolution struct {
	means, weights *mat.Dense // one node below another
	delta          []float64  // the mean over the nodes that have the output
	short          int        // the nodes with fewer outputs than were asked for, whose others are 0
}

func join(nodes []node, outputs int) layerSolution {
	width := len(nodes[0].mean)
	l := layerSolution{means: mat.NewDense(len(nodes), width, nil), weights: mat.NewDense(len(nodes)*width, outputs, nil)}
	var counts []float64
	for i, n := range nodes {
		l.means.SetRow(i, n.mean)
		if n.weights != nil {
			l.weights.Slice(i*width, (i+1)*width, 0, outputs).(*mat.Dense).Copy(n.weights)
		}
		if len(n.delta) < outputs {
			l.short++
		}
		for j, delta := range n.delta {
			if j == len(counts) {
				l.delta, counts = append(l.delta, 0), append(counts, 0)
			}
			counts[j]++
			l.delta[j] += (delta - l.delta[j]) / counts[j]
		}
	}
	return l
}
