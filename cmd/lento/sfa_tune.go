package main

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/sfa"
)

func sfaTuneCommand() *cli.Command {
	shared := withoutFlags(featureFlags(), "expansion", "pca")
	return &cli.Command{
		Name:      "tune",
		Usage:     "choose the expansion and the size of PCA on held-out rows, and fit the best",
		ArgsUsage: "DATA... -o MODEL",
		Description: "Scores each trial as evaluate does, in five folds of stretches, whole sequences or the groups of --group-by.\n" +
			"Of the trials within 1% of the best score, the smallest is fitted to all rows. Give the --features and the --lag\n" +
			"that you will use, since the choice depends on them.\n\n" +
			"Example:\n  lento generate cosines -o cosines.npz\n  lento sfa tune cosines.npz --features 3 -o slow.npz",
		Flags: withLabelFlags(slices.Concat([]cli.Flag{
			outputFlag("write the model to `MODEL`"),
			lagFlag(),
			shortlistFlag("the paper's nine and pexp4, up to 1500 dimensions"),
			&cli.StringSliceFlag{Name: "pca", DefaultText: "all, and 5, 10, 20 and so on",
				Usage: "try `D` principal components, or all for no PCA; may be repeated"},
		}, shared, ticaFlags())...),
		Action: action(runSFATune),
	}
}

func shortlistFlag(byDefault string) cli.Flag {
	return withExpansions(&cli.StringSliceFlag{Name: "expansion", DefaultText: byDefault, Usage: "try the expansion `E`; may be repeated"})
}

func readSFASearchFlags(r *run) (search sfa.Search, err error) {
	search.Seed = r.Uint64("seed")
	for _, text := range r.StringSlice("pca") {
		n, err := strconv.Atoi(text)
		if text != "all" && (err != nil || n < 1) {
			return search, usagef("--pca takes a number of at least 1, or all, not %q", text)
		}
		search.PCAs = append(search.PCAs, n)
	}
	search.Expansions, err = r.expansions()
	return search, err
}

func runSFATune(r *run) (result, error) {
	var method lento.SFA
	search, err := readSFASearchFlags(r)
	if err := cmp.Or(err, readInputFlags(r, &method), readPairingFlags(r, &method), r.needArgs(1, -1), r.needOutput()); err != nil {
		return result{}, err
	}
	tuned, err := lento.TuneSFA(r.ctx, r.data(r.Args().Slice()), method, search, r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: tuned, outcome: tuned.Outcome, table: func(w io.Writer) {
		trialTable(w, tuned.Tuning)
		line(w, "")
		r.modelTable(w, tuned.Model)
	}}, nil
}

func pcaText(pca int) string {
	if pca == 0 {
		return "all"
	}
	return strconv.Itoa(pca)
}

func trialTable(w io.Writer, t *sfa.Tuning) {
	line(w, "expansion\tpca\tdimensions\tscore")
	for _, trial := range t.Trials {
		mark := ""
		if trial.PCA == t.Chosen.PCA && trial.Expansion.String() == t.Chosen.Expansion.String() {
			mark = "  <- chosen"
		}
		line(w, "%s\t%s\t%d\t%.4f%s", trial.Expansion.Label(), pcaText(trial.PCA), trial.Dim, trial.Score, mark)
	}
	line(w, "\nScores are means over %d folds of held-out %s. Higher is better, and within 1%% the smaller wins.",
		t.HeldOut.Folds, t.HeldOut.Units)
	var reasons []string
	skipped := map[string][]string{}
	for _, s := range t.Skipped {
		if skipped[s.Reason] == nil {
			reasons = append(reasons, s.Reason)
		}
		skipped[s.Reason] = append(skipped[s.Reason], s.Expansion.Label()+" of "+pcaText(s.PCA))
	}
	for _, reason := range reasons {
		line(w, "Skipped (%s): %s.", reason, strings.Join(skipped[reason], ", "))
	}
}
