package lento

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// Model is a fitted model of any kind: an [*SFAModel], [*HSFAModel], [*SQFAModel] or [*MonitorModel]. Each embeds the model
// of its method's package, with its weights and results. A model is safe for concurrent use.
type Model interface {
	// Kind is the kind that the model's file states, such as "sfa".
	Kind() string
	// Inputs is the width of a row, and Outputs the number of features.
	Inputs() int
	Outputs() int
	// Layout says how the training data was read. It is nil for a model of rows in memory.
	Layout() *dataset.Layout
	// Apply returns the features of each row of x, computed on the CPU. A row without a result is NaN.
	Apply(x mat.Matrix) (*mat.Dense, error)
	// Transform passes the features of the rows of src to visit, block by block. A nil backend is the CPU.
	Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error
	// Save writes the model to a file, whole or not at all.
	Save(path string) error
	// Summary returns the results of the fit, as a struct with the JSON keys of its command, such as [SFASummary].
	Summary() any

	file() *modelFile
	// warnings points to the warnings of the fit, which are saved with the model.
	warnings() *[]string
	// decoder returns nil for a model that has none.
	decoder() (*decode.Decoder, error)
	// rowOperations estimates the floating-point operations for the features of one row.
	rowOperations() float64
	// page inspects the model, on the options' data if there is any, and draws the result.
	page(ctx context.Context, opt inspect.Options, picture report.Picture) (*report.Page, error)
}

// kinds has an entry for each kind of model.
var kinds = map[string]struct {
	load func(path string) (Model, error)
	// method is the zero value of the kind's method.
	method Method
}{
	sfa.Kind:       {loadSFA, SFA{}},
	hierarchy.Kind: {loadHSFA, HSFA{}},
	sqfa.Kind:      {loadSQFA, SQFA{}},
	monitor.Kind:   {loadMonitor, Monitor{}},
}

// modelFile records the file that a model was loaded from. It is zero for a model that was just fitted.
type modelFile struct {
	path string
	meta model.Meta
}

func (f *modelFile) file() *modelFile { return f }

// name stands for the model in messages.
func (f *modelFile) name() string { return cmp.Or(f.path, "the model") }

// Load reads a model file of any kind, from this or an earlier release.
func Load(path string) (Model, error) {
	meta, err := model.ReadMeta(path)
	if err != nil {
		return nil, err
	}
	if stats.IsKind(meta.Kind) {
		return nil, option.Errorf("%s is of the kind %s, and no model yet; a fit with {stats} makes one", path, meta.Kind)
	}
	kind, known := kinds[meta.Kind]
	if !known {
		return nil, fmt.Errorf("%s holds a model of the unknown kind %q: it may need a newer lento", path, meta.Kind)
	}
	m, err := kind.load(path)
	if err != nil {
		return nil, err
	}
	*m.file() = modelFile{path, meta}
	return m, nil
}

func errOtherKind(m Model, wanted string) error {
	return fmt.Errorf("%s holds a model of kind %q, not %q", m.file().name(), m.Kind(), wanted)
}

// mapOperations estimates the floating-point operations of a map for one row.
func mapOperations(m *model.Map) float64 {
	dim, features := m.Weights.Dims()
	return 2 * float64(dim) * float64(features)
}
