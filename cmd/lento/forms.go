package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/sfa"
)

func sfaFormsCommand() *cli.Command {
	return &cli.Command{
		Name:      "forms",
		Usage:     "write each feature of a quadratic model as a quadratic form, with its optimal stimuli",
		ArgsUsage: "MODEL -o FILE.npz",
		Description: "With d = x - mean, feature k is d'H[k]d / 2 + f[k]'d + c[k]. Of all d with a given norm, excitatory[k] makes it\n" +
			"largest and inhibitory[k] smallest.\n\nExample:\n  lento sfa forms slow.npz -o forms.npz",
		Flags: []cli.Flag{
			outputFlag("write the arrays to `FILE.npz`"),
			&cli.Float64Flag{Name: "norm", DefaultText: "that of a typical training row", Usage: "give the stimuli the norm `R`"},
		},
		Action: action(runSFAForms),
	}
}

func runSFAForms(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 1, 1), r.needOutput()); err != nil {
		return result{}, err
	}
	m, err := sfa.Load(r.Args().First())
	if err := cmp.Or(err, r.checkOutput(r.Args().Slice())); err != nil {
		return result{}, err
	}
	q, err := m.Quadratic(r.Context.Context)
	if err != nil {
		return result{}, err
	}
	norm, k, n := q.Norm, m.Outputs(), len(m.Mean)
	if r.IsSet("norm") {
		norm = r.Float64("norm")
	} else if norm == 0 {
		return result{}, usagef("this model does not record the spread of its input, so give --norm")
	}
	var excitatory, inhibitory, highest, lowest []float64
	for i := range k {
		s, err := q.Stimuli(i, norm)
		if err != nil {
			return result{}, asUsage(err)
		}
		excitatory, inhibitory = append(excitatory, s.Excitatory...), append(inhibitory, s.Inhibitory...)
		highest, lowest = append(highest, s.Highest), append(lowest, s.Lowest)
	}
	shape := stimulusShape(m)
	err = r.writeArchive(float64(k+2)*float64(n)*float64(n), func(w *npz.Writer) error {
		var h, f, c []float64
		for i := range k {
			form := q.Form(i)
			h, f, c = append(h, mat.DenseCopyOf(form.H).RawMatrix().Data...), append(f, form.F...), append(c, form.C)
		}
		each := slices.Concat([]int{k}, shape)
		return cmp.Or(w.Floats("H", []int{k, n, n}, h), w.Floats("f", []int{k, n}, f), w.Floats("c", []int{k}, c),
			w.Floats("mean", shape, m.Mean), w.Floats("excitatory", each, excitatory), w.Floats("inhibitory", each, inhibitory))
	})
	if err != nil {
		return result{}, err
	}
	return result{map[string]any{"norm": norm, "highest": numbers(highest), "lowest": numbers(lowest)}, func(w io.Writer) {
		line(w, "Responses to the optimal stimuli of norm %.6g\n\nfeature\tdelta\thighest\tlowest", norm)
		for i, delta := range m.Delta {
			line(w, "%d\t%.6g\t%.6g\t%.6g", i+1, delta, highest[i], lowest[i])
		}
	}}, nil
}

// stimulusShape is that of a row, with an axis before it for any delays.
func stimulusShape(m *sfa.Model) []int {
	shape := []int{m.Inputs()}
	if m.Data != nil && m.Data.Shape != nil && m.Data.Selected() == m.Inputs() {
		shape = m.Data.Shape
	}
	if m.Delays > 0 {
		shape = slices.Concat([]int{m.Delays + 1}, shape)
	}
	return shape
}
