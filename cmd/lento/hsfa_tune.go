package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/sfa/hierarchy"
)

func hsfaTuneCommand() *cli.Command {
	var names []string
	for _, e := range hierarchy.Shortlist() {
		names = append(names, e.Label())
	}
	return &cli.Command{
		Name:      "tune",
		Usage:     "choose each layer's expansion in turn on held-out frames, and train that network",
		ArgsUsage: "DATA... -o MODEL",
		Description: "Holds out a fifth of the frames: stretches, whole sequences or groups of --group-by. A layer rejects the\n" +
			"expansions that amplify outliers there. Of the others it takes the smallest within 1% of the best score.\n" +
			"The chosen network is then trained on all frames.\n\n" +
			"Example:\n  lento hsfa tune position.npz --labels y -o network.npz",
		Flags: withLabelFlags(append(withoutFlags(networkFlags(), "expansion"),
			append(networkTrainingFlags(), shortlistFlag("the layer's own, "+strings.Join(names, ", ")))...)...),
		Action: action(runHSFATune),
	}
}

func runHSFATune(r *run) (result, error) {
	var method lento.HSFA
	expansions, err := r.expansions()
	if err := cmp.Or(err, readNetworkTrainingFlags(r, &method), readLayerFlags(r, &method), r.needArgs(1, -1), r.needOutput()); err != nil {
		return result{}, err
	}
	search := hierarchy.Search{Expansions: expansions, Seed: r.Uint64("seed")}
	tuned, err := lento.TuneHSFA(r.ctx, r.data(r.Args().Slice()), method, search, r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: tuned, outcome: tuned.Outcome, table: func(w io.Writer) {
		layerTrialTable(w, tuned.Tuning)
		line(w, "")
		r.modelTable(w, tuned.Model)
	}}, nil
}

func layerTrialTable(w io.Writer, t *hierarchy.Tuning) {
	line(w, "layer\texpansion\tdimensions\tscore\tamplification")
	for _, trial := range t.Trials {
		mark := ""
		if trial.Chosen {
			mark = "  <- chosen"
		} else if trial.Rejected {
			mark = "  rejected"
		}
		line(w, "%d\t%s\t%d\t%.4f\t%s%s", trial.Layer, trial.Expansion.Label(), trial.Dim, trial.Score,
			significant(trial.Amplification, 3), mark)
	}
	line(w, "\nScores are means over the nodes, on held-out %s. Higher is better, and within 1%% the smaller wins.", t.HeldOut.Units)
	line(w, "A non-linear expansion is rejected if it makes an outlier over %v times as large.", hierarchy.MaxAmplification)
	for _, s := range t.Skipped {
		line(w, "Skipped in layer %d (%s): %s.", s.Layer, s.Reason, s.Expansion.Label())
	}
}
