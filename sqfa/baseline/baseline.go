// Package baseline fits the methods that SQFA is compared with, and SQFA itself, behind one function.
//
// All but kernel PCA give linear filters. These have length 1 and apply to the rows as given, or as the options centre and
// scale them, so that the same noise means the same for every method. A method may give fewer features than were asked
// for, and then says why in a warning.
package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/internal/filters"
)

// Method names a way to find features.
type Method string

// The methods. The first three ignore the labels.
const (
	// PCA takes the leading eigenvectors of the covariance of all rows.
	PCA Method = "pca"
	// FA is factor analysis by maximum likelihood. Its filters are the loadings L of the covariance LL' + diag(psi),
	// rotated so that L' diag(psi)^-1 L is diagonal.
	FA Method = "fa"
	// KPCA is PCA under the centred kernel exp(-|x - x'|^2 / columns). Its features are multiplied by sqrt(columns / 2),
	// which makes them those of PCA where all rows lie close together. It holds the rows in memory.
	KPCA Method = "kpca"
	// LDA is linear discriminant analysis, with the noise added to the variances within the classes. It gives at most one
	// filter fewer than there are classes.
	LDA Method = "lda"
	// GEV takes the generalized eigenvectors of all pairs of classes, by falling |log eigenvalue|, and skips those that
	// nearly repeat the ones taken.
	GEV Method = "gev"
	// GAPCA is geometry-aware PCA: it maximises the squared affine-invariant distances from the classes to their Fréchet mean.
	GAPCA Method = "gapca"
	// AMA is AMA-Gauss: it minimises the Gaussian decoder's mean negative log posterior. It holds the rows in memory.
	AMA Method = "ama"
	// SQFA is [sqfa.Fit].
	SQFA Method = "sqfa"
)

// Methods lists them all.
func Methods() []Method { return []Method{PCA, FA, KPCA, LDA, GEV, GAPCA, AMA, SQFA} }

// Check returns an error that lists the methods, unless m is one of them.
func (m Method) Check() error {
	if slices.Contains(Methods(), m) {
		return nil
	}
	return fmt.Errorf("unknown method %q: choose from %s", string(m), strings.Trim(fmt.Sprint(Methods()), "[]"))
}

// Linear reports whether the method gives filters.
func (m Method) Linear() bool { return m != KPCA }

// pooled reports whether the method ignores the labels.
func (m Method) pooled() bool { return m == PCA || m == FA || m == KPCA }

// Options configures a fit. The zero value is the default.
type Options struct {
	// Filters, Noise, Center, Standardize and Seed are as in [sqfa.Options].
	Filters             int
	Noise               *float64
	Center, Standardize bool
	Seed                uint64
	// Distance and Auto are those of SQFA, as in [sqfa.Options]. The other methods ignore them.
	Distance string
	Auto     bool
	// Shrinkage and OAS, as in [sqfa.Options], act on the classes' moments, from which LDA, GEV, GAPCA and SQFA are solved.
	Shrinkage float64
	OAS       bool
	// KernelRows is the most rows for which KPCA is exact, memory permitting. The default is DefaultKernelRows.
	KernelRows int
	// Backend does the work. The default is the CPU.
	Backend backend.Backend
	// Progress, if set, is told roughly what share of a long fit is done.
	Progress func(done float64)
}

// Validate returns an error if the options are wrong for any data.
func (o Options) Validate() error {
	if o.KernelRows < 0 {
		return errors.New("the number of rows for exact kernel PCA cannot be negative")
	}
	return o.sqfa().Validate()
}

func (o Options) sqfa() sqfa.Options {
	return sqfa.Options{
		Filters: o.Filters, Noise: o.Noise, Center: o.Center, Standardize: o.Standardize, Seed: o.Seed,
		Distance: o.Distance, Auto: o.Auto, Shrinkage: o.Shrinkage, OAS: o.OAS, Backend: o.Backend, Progress: o.Progress,
	}
}

// Features is a fitted method. It is safe for concurrent use.
type Features struct {
	Method Method
	// Filters is columns x filters, or nil for KPCA. The features of a row x are ((x - Mean) * Scale) Filters.
	Filters *mat.Dense
	// Mean and Scale are nil unless the options asked for that preprocessing.
	Mean, Scale []float64
	// Noise is the variance that the options gave, or their default for this data.
	Noise    float64
	Warnings []string
	// Choice is set for SQFA with Options.Auto.
	Choice *sqfa.Choice

	kernel *kernelMap  // of KPCA
	model  *sqfa.Model // of SQFA
	opt    Options
}

// fitter is one call of Fit.
type fitter struct {
	out *Features
	opt Options
	s   *backend.Scope
	src dataset.Source
}

// Fit finds a method's features for the rows of src.
func Fit(ctx context.Context, method Method, src dataset.Source, opt Options) (_ *Features, err error) {
	if err := cmp.Or(method.Check(), opt.Validate()); err != nil {
		return nil, err
	}
	opt.Filters = cmp.Or(opt.Filters, min(sqfa.DefaultFilters, src.Columns()))
	if opt.Filters > src.Columns() && method.Linear() {
		return nil, option.Errorf("%d filters need as many columns, and the data has %d; lower {filters}", opt.Filters, src.Columns())
	}
	b, closeBackend := backends.OrCPU(opt.Backend)
	defer closeBackend(&err)
	opt.Backend = b
	if method != SQFA {
		opt.Distance, opt.Auto = "", false
	}
	if method.pooled() || method == AMA {
		opt.Shrinkage, opt.OAS = 0, false
	}
	if opt.Progress == nil {
		opt.Progress = func(float64) {}
	}
	f := &fitter{out: &Features{Method: method, opt: opt}, opt: opt, s: backend.NewScope(opt.Backend), src: src}
	f.out.opt.Backend, f.out.opt.Progress = nil, nil
	defer f.s.Release()
	fit := f.fromClasses
	switch {
	case method.pooled():
		fit = f.fromPool
	case method == AMA:
		fit = f.accuracyMaximising
	case method == SQFA:
		fit = f.sqfa
	}
	rows, err := fit(ctx)
	if err != nil {
		return nil, err
	}
	if rows != nil {
		rows = mat.DenseCopyOf(rows)
		filters.Normalise(rows.RawMatrix().Data, src.Columns())
		f.out.Filters = mat.DenseCopyOf(rows.T())
		linalg.FixSigns(f.out.Filters, f.out.Filters)
	}
	return f.out, nil
}

// fromClasses returns, as rows, the filters of a method that uses each class's moments.
func (f *fitter) fromClasses(ctx context.Context) (rows *mat.Dense, err error) {
	opt := f.opt.sqfa()
	opt.Center = opt.Center || f.out.Method == LDA // whose directions a large mean could only blur
	d, err := sqfa.Gather(ctx, f.s, f.src, opt)
	if err != nil {
		return nil, err
	}
	defer d.Release()
	f.out.Noise = d.Noise(opt)
	if f.opt.Center || f.opt.Standardize {
		f.out.Mean, f.out.Scale = d.Preprocessing().Mean, d.Preprocessing().Scale
	}
	switch f.out.Method {
	case LDA:
		return f.discriminants(d)
	case GEV:
		return f.generalized(ctx, d)
	}
	return f.geometryAware(ctx, d)
}

// sqfa sets the filters itself, and returns none.
func (f *fitter) sqfa(ctx context.Context) (*mat.Dense, error) {
	m, err := sqfa.Fit(ctx, f.src, f.opt.sqfa())
	if err == nil {
		o := f.out
		o.Filters, o.Mean, o.Scale, o.Noise = m.Filters, m.Mean, m.Scale, m.Noise
		o.model, o.Warnings, o.Choice = m, m.Warnings, m.Choice
	}
	return nil, err
}

func (f *fitter) discriminants(d *sqfa.Statistics) (*mat.Dense, error) {
	columns, err := d.LDA(f.opt.Filters, f.out.Noise)
	if err != nil {
		return nil, err
	}
	f.fewer(columns.RawMatrix().Cols, fmt.Sprintf("the means of %d classes span no more directions", len(d.Labels)))
	return mat.DenseCopyOf(columns.T()), nil
}

func (f *fitter) warn(format string, args ...any) {
	f.out.Warnings = append(f.out.Warnings, fmt.Sprintf(format, args...))
}

// fewer warns if fewer features were found than asked for.
func (f *fitter) fewer(found int, reason string) {
	if found < f.opt.Filters {
		f.warn("it gives %d of the %d features, since %s", found, f.opt.Filters, reason)
	}
}

func (f *Features) steps() *model.Map {
	return &model.Map{Mean: f.Mean, Scale: f.Scale, Weights: f.Filters}
}

// Outputs returns the number of features.
func (f *Features) Outputs() int {
	if f.kernel != nil {
		return f.kernel.Outputs()
	}
	return f.steps().Outputs()
}

// Transform streams the features of the rows of src: see [model.Map.Transform].
func (f *Features) Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) (err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	if f.kernel == nil {
		return f.steps().Transform(ctx, b, src, visit)
	}
	if width := len(f.kernel.origin); src.Columns() != width {
		return fmt.Errorf("the data has %s, and the model takes %d", plural.Count(src.Columns(), "column"), width)
	}
	return f.kernel.Transform(ctx, b, similarities{f.kernel.landmarks, b, f.steps().Prepared(b, src)}, visit)
}

// Model returns the filters as a model that can be saved. src is the labelled rows that they were fitted to.
func (f *Features) Model(ctx context.Context, b backend.Backend, src dataset.Source) (_ *sqfa.Model, err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	if !f.Method.Linear() {
		return nil, fmt.Errorf("%s has no filters to make a model of", f.Method)
	}
	if f.model != nil {
		return new(*f.model), nil
	}
	d, err := sqfa.Gather(ctx, b, src, f.opt.sqfa())
	if err != nil {
		return nil, err
	}
	defer d.Release()
	m, err := d.Model(ctx, string(f.Method), f.Filters, f.opt.sqfa())
	if err == nil {
		m.Warnings = slices.Clone(f.Warnings)
	}
	return m, err
}
