package lento

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa"
)

// ClassFiles names the files that hold a user's own statistics of each class. Each is named as data is.
type ClassFiles struct {
	// Exactly one of Moments and Covariances names an array of classes x n x n.
	Moments, Covariances string
	// Means names an array of classes x n, and Counts the number of rows in each class. Either may be empty.
	Means, Counts string
	// Labels, ClassValues and Axes are as in [dataset.Options], with each matrix as a row.
	Labels, ClassValues, Axes string
	// Virtual is as in [dataset.Options], for the labels and the class values.
	Virtual dataset.VirtualFiles
}

// FitClasses is [Fit] for SQFA from the second moments or the covariances of each class, in place of the rows.
func FitClasses(ctx context.Context, files ClassFiles, method SQFA, s Settings) (*Fitted, error) {
	return runJob(ctx, s, func(j *job) (*Fitted, error) {
		if (files.Moments == "") == (files.Covariances == "") {
			return nil, option.Invalidf("class statistics need either {moments} or {covariances}")
		}
		if err := invalid(method.ValidateWithoutRows()); err != nil {
			return nil, err
		}
		arrays, layout, err := method.readClasses(j, files)
		if err != nil {
			return nil, err
		}
		opt, err := method.optionsFor(j, layout.Width, nil)
		if err != nil {
			return nil, err
		}
		entries := float64(len(arrays.Matrices)) * float64(layout.Width*layout.Width)
		m := new(SQFAModel)
		estimate := Estimate{Operations: searchEffort * entries, Entries: entries, Spreads: true}
		err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) error {
			opt.Extra = extra
			statistics, err := sqfa.FromArrays(b, arrays, opt)
			if err != nil {
				return err
			}
			defer statistics.Release()
			m.Model, err = statistics.Fit(ctx, opt)
			return err
		})
		if err != nil {
			return nil, err
		}
		m.Data = &layout
		return j.finishFit(method, m)
	})
}

// matrixFile is all of some data, in memory.
type matrixFile struct {
	*mat.Dense
	labels []string
	layout dataset.Layout
}

// readMatrix reads the data that the option of this name points to, and checks that no output would replace it.
func (o SQFA) readMatrix(j *job, optionName, name string, opt dataset.Options) (x matrixFile, err error) {
	blame := func(err error) error { return option.Errorf("{"+optionName+"}: %w", err) }
	opt.Columns = "1-" // keeps a column of a text file that happens to look like a row counter
	set, err := dataset.Open(j.ctx, []string{name}, opt)
	if err != nil {
		return x, blame(err)
	}
	j.closers = append(j.closers, set.Close)
	if err := cmp.Or(j.checkOutput(set.Files()...), o.checkDistancesFile(j, set.Files())); err != nil {
		return x, err
	}
	var values []float64
	err = set.Scan(j.ctx, func(b dataset.Block) error {
		if b.Missing {
			return fmt.Errorf("%s lacks a value in row %d", b.Name, len(values)/set.Columns()+1)
		}
		values, x.labels = append(values, b.Data...), append(x.labels, b.Labels...)
		return nil
	})
	if err != nil || len(values) == 0 {
		return x, blame(cmp.Or(err, errors.New("it is empty")))
	}
	x.Dense, x.layout = mat.NewDense(len(values)/set.Columns(), set.Columns(), values), set.Layout()
	return x, nil
}

// readStart returns the filters to start from, for rows of this width. A matrix may have them as columns or as rows.
func (o SQFA) readStart(j *job, columns int) (mat.Matrix, error) {
	if _, err := model.ReadMeta(o.StartFile); err == nil {
		m, err := sqfa.Load(o.StartFile)
		if err != nil {
			return nil, option.Errorf("{start}: %w", err)
		}
		if m.Options.Standardize != o.Standardize {
			return nil, option.Errorf("{start}: only one of %s and this fit has {standardize}, so its filters are in other units", o.StartFile)
		}
		return m.Filters, nil
	}
	x, err := o.readMatrix(j, "start", o.StartFile, dataset.Options{})
	if err != nil {
		return nil, err
	}
	if rows, width := x.Dims(); rows != columns && width == columns {
		return x.T(), nil
	}
	return x.Dense, nil
}

// readClasses returns the class statistics, and the layout of the rows that they describe.
func (o SQFA) readClasses(j *job, files ClassFiles) (a sqfa.Arrays, rows dataset.Layout, err error) {
	a.Covariances = files.Covariances != ""
	optionName, name := "moments", files.Moments
	if a.Covariances {
		optionName, name = "covariances", files.Covariances
	}
	reading := dataset.Options{Labels: files.Labels, ClassValues: files.ClassValues, Axes: files.Axes, Virtual: files.Virtual}
	x, err := o.readMatrix(j, optionName, name, reading)
	if err != nil {
		return a, rows, err
	}
	height, n := x.Dims()
	shape := x.layout.Shape
	if len(shape) == 0 {
		shape = []int{n}
	}
	switch {
	case len(shape) == 2 && shape[0] == shape[1]:
		n = shape[0]
	case len(shape) > 1 || height%n != 0:
		return a, rows, option.Errorf("{"+optionName+"} needs an array of classes x n x n, or the matrices one below another, and %s is "+
			"%d x %v; if the classes come last, give {axes} h,w,sample", name, height, shape)
	}
	for entries := range slices.Chunk(x.RawMatrix().Data, n*n) {
		a.Matrices = append(a.Matrices, mat.NewDense(n, n, entries))
	}
	a.Labels = x.labels
	if files.Means != "" {
		if a.Means, err = o.readMeans(j, files.Means, len(a.Matrices), n); err != nil {
			return a, rows, err
		}
	}
	if files.Counts != "" {
		a.Counts, err = o.readCounts(j, files.Counts)
	}
	return a, dataset.Layout{Width: n, ClassValues: x.layout.ClassValues}, err
}

// readMeans returns a row for each class, even if the file has a column for each.
func (o SQFA) readMeans(j *job, name string, classes, columns int) (*mat.Dense, error) {
	x, err := o.readMatrix(j, "means", name, dataset.Options{})
	if err != nil {
		return nil, err
	}
	if height, width := x.Dims(); height == columns && width == classes && height != width {
		return mat.DenseCopyOf(x.T()), nil
	}
	return x.Dense, nil
}

func (o SQFA) readCounts(j *job, name string) (counts []int, err error) {
	x, err := o.readMatrix(j, "counts", name, dataset.Options{})
	if err != nil {
		return nil, err
	}
	for _, count := range x.RawMatrix().Data {
		if count != math.Trunc(count) || math.Abs(count) > 1e15 {
			return nil, option.Errorf("{counts}: %g is not a number of rows", count)
		}
		counts = append(counts, int(count))
	}
	return counts, nil
}
