package sqfa

import (
	"context"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/sqfa/internal/filters"
)

// sharedObjective is objective with the points divided among the backend of s and the extra ones, each of which holds a
// copy of the moments until release. A custom distance stays on one backend, since it need not be safe for concurrent use.
func (d *Statistics) sharedObjective(ctx context.Context, s *backend.Scope, c metric, m, most int) (
	f filters.Objective, release func(),
) {
	extra := c.extra[:min(len(c.extra), most-1)]
	if len(extra) == 0 || c.custom != nil {
		return d.objectiveFunction(ctx, s, c, m, most), func() {}
	}
	each := (most + len(extra)) / (len(extra) + 1)
	parts := []filters.Objective{d.objectiveFunction(ctx, s, c, m, each)}
	second, _ := backend.Values(s, d.Second) // a failure sticks, and shows at the first point
	var scopes []*backend.Scope
	for _, b := range extra {
		own := backend.NewScope(b)
		copied := &Statistics{Means: d.Means, Second: own.Put(d.Second.Rows, d.Second.Cols, second)}
		scopes, parts = append(scopes, own), append(parts, copied.objectiveFunction(ctx, own, c, m, each))
	}
	f = func(points [][]float64) ([]float64, [][]float64, error) {
		n := min(len(parts), len(points))
		values, gradients := make([][]float64, n), make([][][]float64, n)
		err := spread.Each(ctx, n, func(_ context.Context, i int) (err error) {
			values[i], gradients[i], err = parts[i](points[i*len(points)/n : (i+1)*len(points)/n])
			return err
		})
		return slices.Concat(values...), slices.Concat(gradients...), err
	}
	return f, func() {
		for _, own := range scopes {
			own.Release()
		}
	}
}
