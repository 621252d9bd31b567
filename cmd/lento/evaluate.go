package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/digits"
)

func evaluateCommand() *cli.Command {
	return &cli.Command{
		Name:      "evaluate",
		Usage:     "measure a model on data: how well it estimates labels, and how slow its features are",
		ArgsUsage: "MODEL DATA... [--labels L]",
		Description: "The labels are by default found as the model's were. Where each trial or sequence has one label, those\n" +
			"are scored as wholes too. Slow features get their deltas, with labels or without, and one score: the sum of the\n" +
			"squared positive eigenvalues of TICA among them on this data. Higher is better.\n\n" +
			"Example:\n  lento evaluate filters.npz speed.npz:X_test --labels y_test",
		Flags:  withDataFlags(append(decoderFlags(), switchFlag("", "confusion", "add the confusion matrix"))...),
		Action: action(runEvaluate),
	}
}

func runEvaluate(r *run) (result, error) {
	decoding, err := r.decoding()
	if err := cmp.Or(r.needArgs(2, -1), err); err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	opt := lento.EvaluateOptions{Decoding: decoding, Confusion: r.Bool("confusion")}
	e, err := lento.Evaluate(r.ctx, m, r.data(r.Args().Tail()), opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: e, outcome: e.Outcome, table: func(w io.Writer) {
		if e.Slowness != nil {
			slownessTable(w, e.Slowness)
		}
		if e.Slowness != nil && e.Decoded != nil {
			line(w, "")
		}
		if e.Decoded != nil {
			decodedTable(w, e.Decoded, r.IsSet("class-values"))
		}
	}}, nil
}

func significant[N ~float64](v N, count int) string { return digits.Significant(float64(v), count) }

func slownessTable(w io.Writer, s *lento.Slowness) {
	if s.NetworkSlowness != nil {
		line(w, "layer\tfirst delta\tin training\tamplified outliers\tlargest size")
		for i, l := range s.Layers {
			mark := ""
			if s.ExplodedLayer != nil && *s.ExplodedLayer == i+1 {
				mark = "  <- values explode here"
			}
			line(w, "%d\t%s\t%.4g\t%.2f%%\t%s%s", i+1, significant(l.Delta[0], 4), l.DeltaTrain[0], 100*l.Amplified,
				significant(l.Largest, 3), mark)
		}
		line(w, "")
	}
	line(w, "feature\tdelta\tin training\tvariance\tdelta / variance")
	for i, delta := range s.Delta {
		line(w, "%d\t%s\t%s\t%s\t%s", i+1, significant(delta, 6), significant(s.DeltaTrain[i], 6),
			significant(s.Variance[i], 4), significant(delta/s.Variance[i], 4))
	}
	line(w, "\nscore\t%s", significant(s.Score, 7))
}

// scoreRows lists the rows of evaluate's table. One whose score does not apply is left out, unless it is always shown.
var scoreRows = []struct {
	name    string
	of      func(lento.Scores) lento.Score
	always  bool
	isError bool // in the units of the labels
}{
	{name: "accuracy", of: func(s lento.Scores) lento.Score { return s.Accuracy }},
	{name: "balanced accuracy", of: func(s lento.Scores) lento.Score { return s.BalancedAccuracy }},
	{name: "auc", of: func(s lento.Scores) lento.Score { return s.AUC }},
	{name: "nll", of: func(s lento.Scores) lento.Score { return lento.Score(s.NLL) }, always: true},
	{name: "mse", of: func(s lento.Scores) lento.Score { return s.MSE }, isError: true},
	{name: "rmse", of: func(s lento.Scores) lento.Score { return s.RMSE }, isError: true},
	{name: "mae", of: func(s lento.Scores) lento.Score { return s.MAE }, isError: true},
	{name: "median error", of: func(s lento.Scores) lento.Score { return s.MedianError }, isError: true},
}

// decodedTable leaves out the errors for two classes, where they only repeat the accuracy, unless values were given.
func decodedTable(w io.Writer, d *lento.Decoded, hasClassValues bool) {
	hasTwoClasses := !math.IsNaN(float64(d.AUC))
	if d.TrainingData {
		line(w, "These scores are on the training data, so new data will score worse.")
	}
	if d.BySequence == nil {
		line(w, "decoder\t%s\nrows\t%d", d.Decoder, d.Rows)
	} else {
		line(w, "decoder\t%s\n\tby row\tby sequence\ncount\t%d\t%d", d.Decoder, d.Rows, d.BySequence.Count)
	}
	for _, row := range scoreRows {
		switch score := row.of(d.Scores); {
		case math.IsNaN(float64(score)) && !row.always:
		case row.isError && hasTwoClasses && !hasClassValues:
		case d.BySequence == nil:
			line(w, "%s\t%v", row.name, score)
		default:
			line(w, "%s\t%v\t%v", row.name, score, row.of(d.BySequence.Scores))
		}
	}
	switch {
	case d.ConfusionMatrix == nil || d.Confusion == nil:
	case d.BySequence != nil && d.BySequence.Confusion != nil:
		confusionTable(w, d.Groups, d.BySequence.Confusion.Confusion)
		line(w, "The matrix counts sequences.")
	default:
		confusionTable(w, d.Groups, d.Confusion)
	}
}

func confusionTable(w io.Writer, g *decode.Groups, counts [][]int) {
	names := slices.Clone(g.Labels)
	for bin := 0; g.Quantity && bin < g.Len(); bin++ {
		names[bin] = fmt.Sprintf("%.4g", g.Values[bin])
	}
	line(w, "\ntrue \\ estimated\t%s", strings.Join(names, "\t"))
	for group, row := range counts {
		line(w, "%s\t%s", names[group], strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), " ", "\t"))
	}
}
