// Package backendtest is the conformance suite of [backend.Backend]. It holds every operation against a plain
// reference, on seeded data, with sizes on both sides of tile edges and with views that lie inside larger matrices.
//
// The cases return errors and do not import package testing, so that a program can run them on a user's own device.
package backendtest

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

// Size says how much work the cases may take.
type Size int

const (
	// Small crosses the edges of tiles up to 128 wide. It suits an emulator.
	Small Size = iota
	// Full adds sizes that cross cache blocks, and that are split over threads or thread blocks.
	Full
)

// Case is one check of one operation.
type Case struct {
	Name string
	run  func(*trial)
}

// Cases returns the suite.
func Cases(size Size) []Case {
	s := &suite{size: size}
	s.memory()
	s.narrowUploads()
	s.entrywise()
	s.expander()
	s.products()
	s.accuracy()
	s.factorisations()
	s.eigen()
	s.geometry()
	s.decoding()
	return s.cases
}

// Run checks b, and returns every way in which it departs from the reference.
func (c Case) Run(b backend.Backend) error {
	_, err := c.Digest(b)
	return err
}

// Digest is Run, and also returns a hash of the bits of the results, to compare runs that must be identical.
func (c Case) Digest(b backend.Backend) (uint64, error) {
	name := fnv.New64a()
	_, _ = name.Write([]byte(c.Name)) // a hash never fails
	live := b.Usage().Live
	t := &trial{Scope: backend.NewScope(b), rng: rand.New(rand.NewPCG(name.Sum64(), 1))}
	c.run(t)
	t.checkFrames()
	t.Release()
	if err := b.Sync(); err != nil {
		return 0, err
	}
	if leaked := b.Usage().Live - live; leaked != 0 {
		t.failf("%d bytes were not freed", leaked)
	}
	return t.digest, errors.Join(t.faults...)
}

type suite struct {
	size  Size
	cases []Case
}

func (s *suite) add(run func(*trial), format string, args ...any) {
	s.cases = append(s.cases, Case{Name: fmt.Sprintf(format, args...), run: run})
}

// sized returns small, and in a full suite full as well.
func sized[T any](s *suite, small, full []T) []T {
	if s.size == Small {
		return small
	}
	return slices.Concat(small, full)
}

// trial is one run of a case.
type trial struct {
	*backend.Scope
	rng    *rand.Rand
	framed []backend.Matrix
	faults []error
	digest uint64
}

// Each matrix lies inside a frame of NaNs: a read of the frame spoils the result, and a write to it is seen afterwards.
const frameTop, frameLeft, frameRight = 1, 1, 2

func (t *trial) failf(format string, args ...any) {
	t.faults = append(t.faults, fmt.Errorf(format, args...))
}

// ok records err, and reports whether there was none.
func (t *trial) ok(err error) bool {
	if err != nil {
		t.faults = append(t.faults, err)
	}
	return err == nil
}

func (t *trial) random(rows, cols int) *mat.Dense {
	return build(rows, cols, func(int, int) float64 { return t.rng.NormFloat64() })
}

// put copies a to the backend, inside a frame.
func (t *trial) put(a mat.Matrix) backend.Matrix {
	rows, cols := a.Dims()
	host := filled(rows+2*frameTop, cols+frameLeft+frameRight, math.NaN())
	host.Slice(frameTop, frameTop+rows, frameLeft, frameLeft+cols).(*mat.Dense).Copy(a)
	whole := t.PutDense(host)
	t.framed = append(t.framed, whole)
	return whole.RowRange(frameTop, frameTop+rows).ColRange(frameLeft, frameLeft+cols)
}

// putAs is put, with the matrix stored column by column if transposed.
func (t *trial) putAs(a mat.Matrix, transposed bool) backend.Matrix {
	if transposed {
		return t.put(a.T()).T()
	}
	return t.put(a)
}

// output returns a framed matrix of NaNs, which an operation must overwrite without reading.
func (t *trial) output(rows, cols int) backend.Matrix { return t.put(filled(rows, cols, math.NaN())) }

// putUpper is put, with other numbers below the diagonal.
func (t *trial) putUpper(a mat.Matrix) backend.Matrix {
	n, _ := a.Dims()
	return t.put(build(n, n, func(i, j int) float64 {
		if j < i {
			return 1e6 * t.rng.NormFloat64()
		}
		return a.At(i, j)
	}))
}

// get returns m, or NaNs if the backend has failed.
func (t *trial) get(m backend.Matrix) *mat.Dense {
	got, err := backend.Fetch(t, m)
	if !t.ok(err) {
		return filled(m.Count*m.Rows, m.Cols, math.NaN())
	}
	return got
}

func (t *trial) checkFrames() {
	for _, whole := range t.framed {
		got := t.get(whole)
		for i := range whole.Rows {
			for j := range whole.Cols {
				inside := i >= frameTop && i < whole.Rows-frameTop && j >= frameLeft && j < whole.Cols-frameRight
				if !inside && !math.IsNaN(got.At(i, j)) {
					t.failf("entry (%d,%d), outside a view, was written", i-frameTop, j-frameLeft)
					return
				}
			}
		}
	}
}

// near checks that got equals want to within tol times want's largest entry.
func (t *trial) near(what string, got, want mat.Matrix, tol float64) {
	rows, cols := want.Dims()
	largest := 0.0
	for i := range rows {
		for j := range cols {
			largest = max(largest, math.Abs(want.At(i, j)))
		}
	}
	t.within(what, got, want, func(float64) float64 { return tol * largest })
}

// eachNear checks that every entry of got equals that of want to within the relative error tol.
func (t *trial) eachNear(what string, got, want mat.Matrix, tol float64) {
	t.within(what, got, want, func(w float64) float64 { return tol * math.Abs(w) })
}

func (t *trial) within(what string, got, want mat.Matrix, bound func(want float64) float64) {
	rows, cols := want.Dims()
	for i := range rows {
		for j := range cols {
			g, w := got.At(i, j), want.At(i, j)
			t.digest = t.digest*1099511628211 + math.Float64bits(g)
			if g != w && !(math.Abs(g-w) <= bound(w)) {
				t.failf("%s: entry (%d,%d) is %.17g, want %.17g", what, i, j, g, w)
				return
			}
		}
	}
}
