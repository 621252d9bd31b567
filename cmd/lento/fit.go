package main

import (
	"cmp"
	"io"

	"github.com/lento/lento"
)

// fitFlags reads the flags of a method into its options, and leaves the others as they are.
type fitFlags[M lento.Method] func(r *run, method *M) error

// fitRows runs the command that fits a method to the data in its arguments.
func fitRows[M lento.Method](r *run, read fitFlags[M]) (result, error) {
	var method M
	if err := cmp.Or(read(r, &method), r.needArgs(1, -1), r.needOutput()); err != nil {
		return result{}, err
	}
	return r.fitResult(lento.Fit(r.ctx, r.data(r.Args().Slice()), method, r.settings))
}

func (r *run) fitResult(fitted *lento.Fitted, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	res := result{value: fitted, outcome: fitted.Outcome, table: func(w io.Writer) { r.modelTable(w, fitted.Model) }}
	if m, ok := fitted.Model.(*lento.SQFAModel); ok && r.Bool("show-distances") {
		summary := m.Summary().(lento.SQFASummary)
		summary.Distances = m.DistanceRows() // however many classes there are
		res.value = summary
	}
	return res, nil
}

// modelTable writes the results of a model's fit.
func (r *run) modelTable(w io.Writer, m lento.Model) {
	switch m := m.(type) {
	case *lento.SFAModel:
		sfaTable(w, m.Model)
	case *lento.HSFAModel:
		networkTable(w, m.Model)
	case *lento.SQFAModel:
		sqfaTable(w, m, r.Bool("show-distances"))
	case *lento.MonitorModel:
		monitorTable(w, m.Model)
	}
}
