package ama_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa/internal/ama"
)

// problem is rows in which only the first two columns depend on the class: one in its mean and one in its spread.
type problem struct {
	x      *mat.Dense
	labels []string
	rows   ama.Rows
}

func newProblem(t *testing.T, s *backend.Scope, columns int, counts ...int) problem {
	t.Helper()
	var p problem
	for class, count := range counts {
		p.labels = append(p.labels, slices.Repeat([]string{strconv.Itoa(class)}, count)...)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(p.labels), func(i, j int) { p.labels[i], p.labels[j] = p.labels[j], p.labels[i] })
	p.x = tm.Noise(2, len(p.labels), columns)
	for i, label := range p.labels {
		class, _ := strconv.ParseFloat(label, 64)
		row := p.x.RawRowView(i)
		row[0], row[1] = row[0]+math.Mod(class, 3), row[1]*(1+math.Mod(class, 4))
		floats.AddConst(100, row)
	}
	src := tm.Reblocked(dataset.FromLabelled(p.x, p.labels), 7)
	groups, err := decode.Survey(t.Context(), src, decode.Grouping{Target: decode.TargetClass})
	tm.Must(t, err)
	p.rows, err = ama.Load(t.Context(), s, src, groups)
	tm.Must(t, err)
	return p
}

func (p problem) fit(t *testing.T, s *backend.Scope, start mat.Matrix, steps int, noise float64) (ama.Result, error) {
	t.Helper()
	space, err := p.rows.Whitening(s, noise)
	tm.Must(t, err)
	d, err := ama.NewDescent(s, p.rows, space, start, ama.Options{Noise: noise})
	tm.Must(t, err)
	return d.Run(t.Context(), steps, nil)
}

// decoded returns the loss that the decoder itself reports.
func (p problem) decoded(t *testing.T, b backend.Backend, filters mat.Matrix, noise float64, priors decode.Priors) float64 {
	t.Helper()
	features := dataset.FromLabelled(tm.Product(p.x, filters), p.labels)
	d, err := decode.Fit(t.Context(), b, features, p.rows.Groups, decode.Options{Rule: decode.Rule{Priors: priors}, Noise: noise})
	tm.Must(t, err)
	m, err := d.Evaluate(t.Context(), b, features)
	tm.Must(t, err)
	return m.NLL
}

func TestLossAndGradient(t *testing.T) {
	for _, c := range []struct {
		name       string
		columns, k int
		counts     []int
		noise      float64
		priors     decode.Priors
	}{
		{"one filter", 3, 1, []int{9, 14}, 0, decode.Priors{}},
		{"several pieces", 6, 4, []int{700, 700, 1300, 2}, 0.3, decode.Priors{Empirical: true}},
		{"many classes", 5, 2, slices.Repeat([]int{2}, 1000), 1, decode.Priors{}},
		{"many filters", 70, 64, []int{90, 90, 100}, 200, decode.Priors{Given: []float64{1, 2, 3}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := tm.Scope(t)
			p := newProblem(t, s, c.columns, c.counts...)
			loss, err := ama.NewLoss(s, p.rows, c.k, c.noise, c.priors)
			tm.Must(t, err)
			filters := tm.Noise(3, c.k, c.columns)
			at := func(step float64, direction []float64) (float64, []float64) {
				moved := floats.AddScaledTo(make([]float64, len(direction)), filters.RawMatrix().Data, step, direction)
				value, gradient, err := loss.Evaluate(t.Context(), moved)
				tm.Must(t, err)
				return value, gradient
			}
			value, gradient := at(0, filters.RawMatrix().Data)
			tm.Near(t, "the loss", []float64{value}, []float64{p.decoded(t, s, filters.T(), c.noise, c.priors)}, 1e-10)
			for seed := range uint64(3) {
				const h = 1e-5
				direction := tm.Noise(4+seed, c.k, c.columns).RawMatrix().Data
				above, _ := at(h, direction)
				below, _ := at(-h, direction)
				tm.Near(t, "the slope", []float64{floats.Dot(gradient, direction)}, []float64{(above - below) / (2 * h)}, 1e-6)
			}
		})
	}
}

func TestFitFindsTheColumnsThatMatter(t *testing.T) {
	s := tm.Scope(t)
	p := newProblem(t, s, 8, 800, 900, 800, 700)
	res, err := p.fit(t, s, tm.Noise(5, 8, 2), 500, 0.01)
	tm.Must(t, err)
	if len(res.History) != res.Steps+1 || !slices.IsSortedFunc(res.History, func(a, b float64) int { return cmp.Compare(b, a) }) {
		t.Errorf("%d steps went by way of %v", res.Steps, res.History)
	}
	tm.Near(t, "the loss", []float64{res.Loss}, []float64{p.decoded(t, s, res.Filters.T(), 0.01, decode.Priors{})}, 1e-10)
	ideal := p.decoded(t, s, mat.DenseCopyOf(tm.Identity(8)).Slice(0, 8, 0, 2), 0.01, decode.Priors{})
	if !res.Converged || res.Loss > ideal {
		t.Errorf("it ended at %+v, and the true columns give %g", res, ideal)
	}
	for j := range 2 {
		f := res.Filters.RawRowView(j)
		tm.Near(t, "a length", []float64{floats.Norm(f, 2)}, []float64{1}, 1e-14)
		if floats.Norm(f[:2], 2) < 0.98 {
			t.Errorf("filter %d is %v", j, f)
		}
	}
}

func TestDescentGoesOnWhereItStopped(t *testing.T) {
	s := tm.Scope(t)
	p, start := newProblem(t, s, 8, 50, 60), tm.Noise(5, 8, 2)
	whole, err := p.fit(t, s, start, 5, 0)
	tm.Must(t, err)
	space, err := p.rows.Whitening(s, 0)
	tm.Must(t, err)
	d, err := ama.NewDescent(s, p.rows, space, start, ama.Options{})
	tm.Must(t, err)
	part, err := d.Run(t.Context(), 3, nil)
	tm.Must(t, err)
	rest, err := d.Run(t.Context(), 5, nil)
	tm.Must(t, err)
	if part.Steps != 3 || part.Stopped || !mat.Equal(rest.Filters, whole.Filters) {
		t.Errorf("three steps gave %+v, two more %+v, and five at once %+v", part, rest, whole)
	}
}

func TestCancelledDescentIsAnError(t *testing.T) {
	s := tm.Scope(t)
	p := newProblem(t, s, 8, 50, 60)
	space, err := p.rows.Whitening(s, 0)
	tm.Must(t, err)
	d, err := ama.NewDescent(s, p.rows, space, tm.Noise(5, 8, 2), ama.Options{})
	tm.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.Run(ctx, 3, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}

func TestRefusals(t *testing.T) {
	s := tm.Scope(t)
	p := newProblem(t, s, 8, 50, 3)
	if _, err := p.fit(t, s, tm.Noise(5, 8, 4), 500, 0); !errors.Is(err, ama.ErrSingular) {
		t.Errorf("four filters on three rows without noise: %v", err)
	}
	for want, counts := range map[string][]int{"class 1 needs": {52, 1}, "data changed": {49, 4}, "two readings": {50, 4}} {
		groups, err := decode.Classes([]string{"0", "1"}, counts, nil)
		tm.Must(t, err)
		_, err = ama.Load(t.Context(), s, dataset.FromLabelled(p.x, p.labels), groups)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("counts %v: %v", counts, err)
		}
	}
}

// The search takes its covariance from every other row here, and so sees nothing of the column that matters most.
func TestSearchFindsASparseColumnOnAnyThreads(t *testing.T) {
	const rows, columns, noise = 8000, 5, 1e-4
	p := problem{x: tm.Noise(2, rows, columns), labels: make([]string, rows)}
	for i := range rows {
		class := 2 * i / rows
		p.labels[i] = strconv.Itoa(class)
		p.x.Set(i, 0, float64(i%2*class))
	}
	src := dataset.FromLabelled(p.x, p.labels)
	groups, err := decode.Survey(t.Context(), src, decode.Grouping{Target: decode.TargetClass})
	tm.Must(t, err)
	var found []*mat.Dense
	for _, threads := range []int{1, 3} {
		s := backend.NewScope(cpu.New(cpu.Options{Threads: threads}))
		p.rows, err = ama.Load(t.Context(), s, src, groups)
		tm.Must(t, err)
		search := ama.Search{Options: ama.Options{Noise: noise}, Filters: 2, Progress: func(float64) {}}
		res, err := search.Run(t.Context(), s, p.rows, []float64{3.0 / 16, 1, 1, 1, 1})
		tm.Must(t, err)
		tm.Near(t, "the loss", []float64{res.Loss}, []float64{p.decoded(t, s, res.Filters.T(), noise, decode.Priors{})}, 1e-9)
		ideal := p.decoded(t, s, mat.DenseCopyOf(tm.Identity(columns)).Slice(0, columns, 0, 2), noise, decode.Priors{})
		if res.Loss > ideal {
			t.Errorf("the loss is %g, and %g with the sparse column", res.Loss, ideal)
		}
		found = append(found, res.Filters)
		tm.Must(t, s.Close())
	}
	if !mat.Equal(found[0], found[1]) {
		t.Error("three threads found other filters than one")
	}
}
