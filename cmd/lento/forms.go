package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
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
	if err := cmp.Or(r.needArgs(1, 1), r.needOutput()); err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	var opt lento.FormsOptions
	takeOptional(r, "norm", &opt.Norm)
	forms, err := lento.WriteForms(r.ctx, m, opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: forms, outcome: forms.Outcome, table: func(w io.Writer) {
		line(w, "Responses to the optimal stimuli of norm %.6g\n\nfeature\tdelta\thighest\tlowest", forms.Norm)
		for i, delta := range m.(*lento.SFAModel).Delta {
			line(w, "%d\t%.6g\t%.6g\t%.6g", i+1, delta, forms.Highest[i], forms.Lowest[i])
		}
	}}, nil
}
