package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/sfa/monitor"
)

// decoderFlags returns the flags that decoderRule reads.
func decoderFlags() []cli.Flag {
	const group = "Decoding"
	return []cli.Flag{
		&cli.StringFlag{Category: group, Name: "decoder",
			Usage: "estimate labels by `gaussian` (the default) or knn; a fit for knn keeps the training features"},
		&cli.IntFlag{Category: group, Name: "neighbours", Aliases: []string{"neighbors"},
			DefaultText: strconv.Itoa(decode.DefaultNeighbours),
			Usage:       "let the `K` nearest training rows vote; implies --decoder knn"},
		&cli.StringFlag{Category: group, Name: "priors",
			Usage: "weigh the classes by `P`: flat (the default), empirical, or a number for each class, as in 3,1,1"},
	}
}

// decoderRule returns the rule with the changes that the flags ask for.
func (r *run) decoderRule(rule decode.Rule) (decode.Rule, error) {
	if r.IsSet("neighbours") {
		rule.Method, rule.Neighbours = decode.KNN, r.Int("neighbours")
	}
	rule.Method = cmp.Or(decode.Method(strings.ToLower(r.String("decoder"))), rule.Method)
	if r.IsSet("neighbours") && rule.Method == decode.Gaussian {
		return rule, usagef("--neighbours is for --decoder knn, not gaussian")
	}
	var err error
	if r.IsSet("priors") {
		rule.Priors, err = parsePriors(r.String("priors"))
	}
	return rule, cmp.Or(atLeast(r.Context, 1, "neighbours"), asUsage(cmp.Or(err, rule.Validate())))
}

func parsePriors(text string) (p decode.Priors, err error) {
	if text == "flat" || text == "empirical" {
		return decode.Priors{Empirical: text == "empirical"}, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		weight, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil {
			return p, fmt.Errorf("--priors takes flat, empirical, or a number for each class with commas between, not %q", text)
		}
		p.Given = append(p.Given, weight)
	}
	return p, nil
}

// chooseDecoder returns a model's decoder under the rule that the flags ask for.
func (r *run) chooseDecoder(m loaded) (*decode.Decoder, error) {
	path, d := r.Args().First(), m.decoder
	if m.meta.Kind == monitor.Kind {
		return nil, fmt.Errorf("%s is a monitor, which estimates no labels; use 'lento monitor run'", path)
	} else if d == nil {
		return nil, fmt.Errorf("%s has no decoder, so it cannot estimate labels; fit it with --labels", path)
	}
	rule, err := r.decoderRule(d.Rule)
	if err != nil {
		return nil, err
	}
	if r.IsSet("priors") && rule.Method == decode.KNN {
		return nil, usagef("--priors is for --decoder gaussian: nearest neighbours take none")
	}
	if d, err = d.With(rule); errors.Is(err, decode.ErrNoExamples) {
		return nil, fmt.Errorf("%s lacks the training features that nearest neighbours need; fit it with --decoder knn", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// decodingWork returns the floating-point operations that a GPU could take over for each row. d may be nil.
func decodingWork(d *decode.Decoder) float64 {
	if d == nil || d.Method == decode.KNN {
		return 0 // the search is bound by the host
	}
	return float64(d.Groups.Len()) * float64(d.Features()) * float64(d.Features())
}

// metricKeys returns the JSON keys of the metrics: accuracy for classes, and the errors for labels that are numbers.
func metricKeys(m decode.Metrics) map[string]any {
	keys := map[string]any{"nll": number(m.NLL)}
	if !number(m.Accuracy).undefined() {
		keys["accuracy"] = number(m.Accuracy)
	}
	if !number(m.MedianError).undefined() {
		keys["mse"], keys["mae"] = number(m.MSE), number(m.MAE)
		keys["rmse"], keys["median_error"] = number(m.RMSE), number(m.MedianError)
	}
	return keys
}
