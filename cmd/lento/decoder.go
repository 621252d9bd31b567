package main

import (
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/decode"
)

// decoderFlags returns the flags that [run.decoding] reads.
func decoderFlags() []cli.Flag {
	const group = "Decoding"
	return []cli.Flag{
		withWords(&cli.StringFlag{Category: group, Name: "decoder",
			Usage: "estimate labels by `gaussian` (the default), pooled or knn; a fit for knn keeps the training features"},
			decode.Gaussian, decode.Pooled, decode.KNN),
		&cli.IntFlag{Category: group, Name: "neighbours", Aliases: []string{"neighbors"},
			DefaultText: strconv.Itoa(decode.DefaultNeighbours),
			Usage:       "let the `K` nearest training rows vote; implies --decoder knn"},
		withWords(&cli.StringFlag{Category: group, Name: "priors",
			Usage: "weigh the classes by `P`: flat (the default), empirical, or a number for each class, as in 3,1,1"}, "flat", "empirical"),
		&cli.Float64Flag{Category: group, Name: "temperature", DefaultText: "fitted to held-out trials, or 1",
			Usage: "divide a trial's mean log likelihood by `T`"},
	}
}

// decoding returns the changes to a decoder's rule that the flags ask for.
func (r *run) decoding() (lento.Decoding, error) {
	d := lento.Decoding{Decoder: decode.Method(strings.ToLower(r.String("decoder")))}
	take(r, "neighbours", &d.Neighbours)
	take(r, "temperature", &d.Temperature)
	if r.IsSet("temperature") && d.Temperature <= 0 {
		return d, usagef("--temperature must be above 0")
	}
	if r.IsSet("priors") {
		priors, err := parsePriors(r.String("priors"))
		if err != nil {
			return d, err
		}
		d.Priors = &priors
	}
	return d, r.atLeast(1, "neighbours")
}

// decoderRule returns the rule with those changes.
func (r *run) decoderRule(rule decode.Rule) (decode.Rule, error) {
	d, err := r.decoding()
	if err != nil {
		return rule, err
	}
	return d.Change(rule)
}

func parsePriors(text string) (p decode.Priors, err error) {
	if text == "flat" || text == "empirical" {
		return decode.Priors{Empirical: text == "empirical"}, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		weight, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil {
			return p, usagef("--priors takes flat, empirical, or a number for each class with commas between, not %q", text)
		}
		p.Given = append(p.Given, weight)
	}
	return p, nil
}
