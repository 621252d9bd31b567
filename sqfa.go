package lento

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/internal/fitting/rowspan"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// SQFA is the method of Supervised Quadratic Feature Analysis. It fits an [*SQFAModel].
type SQFA struct {
	sqfa.Options
	// StartFile names a model or a matrix that holds the filters to start from, in place of Options.Start.
	StartFile string
	// SaveDistances names a .npy or .csv file for the distances between the classes.
	SaveDistances string
}

// searchEffort is about how many floating-point operations the search takes for each entry of the classes' moments.
const searchEffort = 1e3

// Validate implements [Method].
func (o SQFA) Validate() error { return invalid(o.Options.Validate()) }

func (SQFA) needsLabels() bool { return true }
func (SQFA) pairsRows() bool   { return false }

// optionsFor completes the options for rows of this width. inputs are the files that no output may replace.
func (o SQFA) optionsFor(j *job, columns int, inputs []string) (opt sqfa.Options, err error) {
	opt = o.Options
	opt.Progress = j.stage("climbing")
	if o.StartFile != "" {
		if opt.Start, err = o.readStart(j, columns); err != nil {
			return opt, err
		}
	}
	if !opt.Auto && !opt.Tune && (opt.NoScaling || opt.NoRefine) {
		j.warn("--no-scaling and --no-refine change nothing without --auto")
	}
	return opt, cmp.Or(invalid(opt.Validate()), o.checkDistancesFile(j, inputs))
}

func (o SQFA) fit(j *job, in *input) (Model, error) {
	opt, err := o.optionsFor(j, in.columns(), in.files())
	if err != nil {
		return nil, err
	}
	effort := 3.0 // solving takes about twice as long as the moments
	if opt.Auto || opt.Tune || opt.Refine {
		effort *= 5
	}
	if opt.Auto || opt.Tune {
		in.ifUndivided = foldsSplit
	}
	in.mentionAxes()
	order := in.columns()
	if rows := int(in.size()); rows > 0 && rowspan.Suits(rows, order) {
		order = rows
	}
	estimate := Estimate{
		Operations: effort * float64(order) * in.entries(), Entries: float64(opt.Rounds()) * in.entries(),
		Order: order, Spreads: true,
	}
	m := new(SQFAModel)
	err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, extra
		m.Model, err = sqfa.Fit(j.ctx, in.rows, opt)
		return in.explain(err)
	})
	return m, err
}

func (SQFA) recorded(f *stats.File) (Method, error) {
	opt, err := sqfa.OptionsOf(f)
	return SQFA{Options: opt}, err
}

func (o SQFA) validateForRounds() error { return invalid(o.ValidateForRounds()) }

func (SQFA) readShare(opt *dataset.Options) { opt.NeedLabels = true }

func (o SQFA) planRounds(j *job, in *input) (roundPlan, error) { //nolint:unparam // a network's plan can fail
	in.mentionAxes()
	opt := o.Options
	gather := func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error) {
		opt.Backend, opt.Extra = b, extra
		return sqfa.GatherRound(j.ctx, src, under, opt)
	}
	checkFinish := func() error {
		opt, err := o.optionsFor(j, in.columns(), in.files())
		return cmp.Or(err, opt.ValidateFor(in.columns()))
	}
	operations := float64(in.columns()) * in.entries()
	return roundPlan{rounds: opt.Rounds(), operations: operations, gather: gather, checkFinish: checkFinish}, nil
}

func (SQFA) solveRound(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error) {
	return sqfa.SolveRound(ctx, b, f)
}

func (o SQFA) fitStatistics(j *job, f *stats.File, from Statistics) (Model, error) {
	if !from.Rows.isEmpty() {
		return nil, option.Invalidf("SQFA has its decoder from the statistics, so it takes no rows beside them")
	}
	opt, err := o.optionsFor(j, f.Columns, from.Paths)
	if err != nil {
		return nil, err
	}
	m := new(SQFAModel)
	estimate := Estimate{Operations: searchEffort * solvingOperations(f) / float64(f.Columns), Spreads: true}
	err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, extra
		m.Model, err = sqfa.FitStatistics(j.ctx, f, opt)
		return err
	})
	return m, err
}

// SQFAModel is the [Model] that [SQFA] fits, and that [Compare] saves.
type SQFAModel struct {
	*sqfa.Model
	modelFile
}

func loadSQFA(path string) (Model, error) {
	m, err := sqfa.Load(path)
	if err != nil {
		return nil, err
	}
	if _, err := m.Decoder(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &SQFAModel{Model: m}, nil
}

// Kind implements [Model].
func (*SQFAModel) Kind() string { return sqfa.Kind }

// Inputs implements [Model].
func (m *SQFAModel) Inputs() int { return m.Map().Inputs() }

// Outputs implements [Model].
func (m *SQFAModel) Outputs() int { return m.Map().Outputs() }

// Layout implements [Model].
func (m *SQFAModel) Layout() *dataset.Layout { return m.Data }

// SQFASummary describes a fit of SQFA. [sqfa.Results] explains the fields.
type SQFASummary struct {
	Method  string   `json:"method,omitempty"`
	Classes int      `json:"classes"`
	Labels  []string `json:"labels"`
	// Samples is nil for a fit from class statistics without counts.
	Samples   *int      `json:"samples"`
	Filters   int       `json:"filters"`
	Noise     float64   `json:"noise"`
	Priors    []float64 `json:"priors,omitempty"`
	Distance  string    `json:"distance"`
	Squared   bool      `json:"squared"`
	Objective float64   `json:"objective"`
	Converged bool      `json:"converged"`
	// Distances is left out beyond 100 classes. [SQFAModel.DistanceRows] gives it for any number.
	Distances  [][]float64      `json:"distances,omitempty"`
	Refinement *sqfa.Refinement `json:"refinement,omitempty"`
	Auto       *sqfa.Choice     `json:"auto,omitempty"`
	// FitFlags is set with Auto: see [SQFAModel.FitFlags].
	FitFlags string `json:"fit_flags,omitempty"`
	// Decoder and Neighbours are set if the options name them, and Temperature if trials are calibrated.
	Decoder     decode.Method `json:"decoder,omitempty"`
	Neighbours  int           `json:"neighbours,omitempty"`
	Temperature float64       `json:"temperature,omitempty"`
}

// Summary returns an [SQFASummary].
func (m *SQFAModel) Summary() any {
	const maxListedClasses = 100
	s := SQFASummary{
		Method: m.Method, Classes: m.Classes, Labels: m.Labels, Filters: m.Options.Filters, Noise: m.Noise, Priors: m.Priors,
		Distance: m.Distance, Squared: m.Squared, Objective: m.Objective, Converged: m.Converged, Auto: m.Choice,
	}
	s.Decoder, s.Neighbours, s.Temperature = m.Options.Decoder, m.Options.Neighbours, m.Options.Temperature
	if m.Choice != nil {
		s.FitFlags = strings.Join(m.FitFlags(), " ")
	}
	if m.Samples > 0 {
		s.Samples = new(m.Samples)
	}
	if m.Classes <= maxListedClasses {
		s.Distances = m.DistanceRows()
	}
	if r := m.Refinement; r != nil {
		s.Refinement = &sqfa.Refinement{Steps: r.Steps, LossBefore: r.LossBefore, LossAfter: r.LossAfter} // without its history
	}
	return s
}

// DistanceRows returns the distances between the classes, row by row, or nil if the model holds none.
func (m *SQFAModel) DistanceRows() [][]float64 {
	if m.Distances == nil {
		return nil
	}
	return slices.Collect(slices.Chunk(m.Distances.RawMatrix().Data, m.Classes))
}

func (m *SQFAModel) warnings() *[]string               { return &m.Warnings }
func (m *SQFAModel) decoder() (*decode.Decoder, error) { return m.Decoder() }
func (m *SQFAModel) rowOperations() float64            { return mapOperations(m.Map()) }

func (m *SQFAModel) page(ctx context.Context, opt inspect.Options, picture report.Picture) (*report.Page, error) {
	found, err := inspect.SQFA(ctx, m.Model, opt)
	if err != nil {
		return nil, err
	}
	return report.DrawSQFA(m.Model, found, picture)
}

// mixesSources reports whether m is an SQFA model whose filters could have been unmixed, and were not.
func mixesSources(m Model) bool {
	s, ok := m.(*SQFAModel)
	return ok && s.Outputs() > 1 && s.Options.MayUnmix() && !s.Options.Unmix
}
