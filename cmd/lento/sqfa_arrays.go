package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sqfa"
)

var statisticsFlags = []string{"moments", "covariances", "means", "counts"}

// readMatrix returns all of the data that a flag names, and its labels if it has any.
func (r *run) readMatrix(flag string, opt dataset.Options) (x *mat.Dense, labels []string, layout dataset.Layout, err error) {
	set, err := dataset.Open(r.Context.Context, []string{r.String(flag)}, opt)
	if err != nil {
		return nil, nil, layout, fmt.Errorf("--%s: %w", flag, err)
	}
	r.cleanup = append(r.cleanup, set.Close)
	if err := cmp.Or(r.checkOutput(set.Files()), r.checkDistances(set.Files())); err != nil {
		return nil, nil, layout, err
	}
	var values []float64
	err = set.Scan(r.Context.Context, func(b dataset.Block) error {
		if b.Missing {
			return fmt.Errorf("%s lacks a value in row %d", b.Name, len(values)/set.Columns()+1)
		}
		values, labels = append(values, b.Data...), append(labels, b.Labels...)
		return nil
	})
	if err != nil || len(values) == 0 {
		return nil, nil, layout, fmt.Errorf("--%s: %w", flag, cmp.Or(err, errors.New("it is empty")))
	}
	return mat.NewDense(len(values)/set.Columns(), set.Columns(), values), labels, set.Layout(), nil
}

// everyColumn keeps a column of a text file that happens to look like a row counter.
var everyColumn = dataset.Options{Columns: "1-"}

// readStart sets the filters to start from, for rows of n columns. A matrix may lie either way.
func (r *run) readStart(opt *sqfa.Options, n int) error {
	if !r.IsSet("start") {
		return nil
	}
	path := r.String("start")
	if _, err := model.ReadMeta(path); err == nil {
		m, err := sqfa.Load(path)
		if err != nil {
			return fmt.Errorf("--start: %w", err)
		}
		if m.Options.Standardize != opt.Standardize {
			return fmt.Errorf("--start: only one of %s and this fit has --standardize, so its filters are in other units", path)
		}
		opt.Start = m.Filters
		return asUsage(opt.Validate())
	}
	x, _, _, err := r.readMatrix("start", everyColumn)
	if err != nil {
		return err
	}
	if opt.Start = x; x.RawMatrix().Rows != n && x.RawMatrix().Cols == n {
		opt.Start = x.T()
	}
	return asUsage(opt.Validate())
}

func (r *run) sqfaFromArrays(opt sqfa.Options) (*sqfa.Model, error) {
	switch {
	case r.IsSet("moments") == r.IsSet("covariances"):
		return nil, usagef("class statistics need either --moments or --covariances")
	case r.NArg() > 0:
		return nil, usagef("class statistics take the place of the data, so %q is too much", r.Args().First())
	}
	for _, name := range []string{"sequence", "time", "columns", "rows", "where", "missing", "shape", "transpose", "colour"} {
		if r.IsSet(name) {
			return nil, usagef("--%s needs the rows, which class statistics do not hold", name)
		}
	}
	if err := cmp.Or(r.needOutput(), asUsage(opt.ValidateWithoutRows())); err != nil {
		return nil, err
	}
	a, layout, err := r.readArrays()
	if err != nil {
		return nil, err
	}
	if err := r.readStart(&opt, layout.Width); err != nil {
		return nil, err
	}
	b, extra, err := r.openAll(1e3 * float64(len(a.Matrices)) * float64(layout.Width*layout.Width))
	if err != nil {
		return nil, err
	}
	opt.Extra = extra
	d, err := sqfa.FromArrays(b, a, opt)
	if err != nil {
		return nil, err
	}
	defer d.Release()
	m, err := d.Fit(r.Context.Context, opt)
	if err != nil {
		return nil, err
	}
	m.Data = &layout
	return m, nil
}

// readArrays returns the user's class statistics, and the layout of the rows that they describe.
func (r *run) readArrays() (a sqfa.Arrays, rows dataset.Layout, err error) {
	flag, opt := "moments", everyColumn
	if a.Covariances = r.IsSet("covariances"); a.Covariances {
		flag = "covariances"
	}
	opt.Labels, opt.ClassValues, opt.Axes = r.String("labels"), r.String("class-values"), r.String("axes")
	x, labels, layout, err := r.readMatrix(flag, opt)
	if err != nil {
		return a, rows, err
	}
	raw := x.RawMatrix()
	n := raw.Cols
	switch shape := layout.Shape; {
	case len(shape) == 2 && shape[0] == shape[1]:
		n = shape[0]
	case len(shape) > 1 || raw.Rows%n != 0:
		return a, rows, fmt.Errorf("--%s needs an array of classes x n x n, or the matrices one below another, and %s is %d x %v; "+
			"if the classes come last, give --axes h,w,sample", flag, r.String(flag), raw.Rows, shapeOr(shape, n))
	}
	for entries := range slices.Chunk(raw.Data, n*n) {
		a.Matrices = append(a.Matrices, mat.NewDense(n, n, entries))
	}
	if a.Labels = labels; r.IsSet("means") {
		if a.Means, _, _, err = r.readMatrix("means", everyColumn); err != nil {
			return a, rows, err
		}
		if q, width := a.Means.Dims(); q == n && width == len(a.Matrices) && q != width {
			a.Means = mat.DenseCopyOf(a.Means.T())
		}
	}
	if r.IsSet("counts") {
		a.Counts, err = r.readCounts()
	}
	return a, dataset.Layout{Width: n, ClassValues: layout.ClassValues}, err
}

func shapeOr(shape []int, width int) []int {
	if len(shape) == 0 {
		return []int{width}
	}
	return shape
}

func (r *run) readCounts() (counts []int, err error) {
	x, _, _, err := r.readMatrix("counts", everyColumn)
	if err != nil {
		return nil, err
	}
	for _, count := range x.RawMatrix().Data {
		if count != math.Trunc(count) || math.Abs(count) > 1e15 {
			return nil, fmt.Errorf("--counts: %g is not a number of rows", count)
		}
		counts = append(counts, int(count))
	}
	return counts, nil
}
