package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

func evaluateCommand() *cli.Command {
	return &cli.Command{
		Name:      "evaluate",
		Usage:     "measure a model on data: how well it estimates labels, and how slow its features are",
		ArgsUsage: "MODEL DATA... [--labels L]",
		Description: "The labels are by default found as the model's were. Where each trial or sequence has one label, those\n" +
			"are scored as wholes too. Slow features get their deltas, with labels or without.\n\n" +
			"Example:\n  lento evaluate filters.npz speed.npz:X_test --labels y_test",
		Flags:  withDataFlags(append(decoderFlags(), switchFlag("", "confusion", "add the confusion matrix"))...),
		Action: action(runEvaluate),
	}
}

func runEvaluate(r *run) (result, error) {
	if err := needArgs(r.Context, 2, -1); err != nil {
		return result{}, err
	}
	m, err := loadModel(r.Args().First())
	if err != nil {
		return result{}, err
	}
	r.warn(m.cautions...)
	// Slow features can be measured without labels, unless a flag asks for decoding.
	asked := slices.ContainsFunc([]string{"labels", "decoder", "neighbours", "priors", "confusion"}, r.IsSet)
	decoding := asked || m.slowness == nil
	decoder := m.decoder
	if decoding || decoder != nil {
		if decoder, err = r.chooseDecoder(m); err != nil {
			return result{}, err
		}
	}
	d, err := r.openEvaluated(dataset.Options{Like: m.data, NeedLabels: decoding, WantLabels: decoder != nil})
	if err == nil && decoder != nil && r.IsSet("class-values") {
		decoder, err = decoder.WithClassValues(d.Layout().ClassValues)
	}
	if err != nil {
		return result{}, err
	}
	b, err := r.open(d.size() * (m.rowWork + decodingWork(decoder)))
	if err != nil {
		return result{}, err
	}
	res, metrics := result{map[string]any{}, func(io.Writer) {}}, new(decode.Metrics)
	if m.slowness != nil {
		res, metrics, err = m.slowness(r, b, d, decoder)
	} else {
		*metrics, err = decoder.Evaluate(r.Context.Context, b, decode.Features(m.features, b, d))
	}
	if err != nil {
		return result{}, d.explain(err)
	} else if metrics == nil {
		if decoder != nil {
			r.notes = append(r.notes, "the data has no labels, so only its deltas are measured; see --labels")
		}
		return res, nil
	}
	scores := metricsResult(r, decoder, *metrics)
	maps.Copy(res.keys, scores.keys)
	return result{res.keys, func(w io.Writer) {
		if res.table(w); m.slowness != nil {
			line(w, "")
		}
		scores.table(w)
	}}, nil
}

// openEvaluated opens the data after the model. Where the labels would default to y, an array such as X_test takes y_test if
// there is one: y belongs to other rows.
func (r *run) openEvaluated(opt dataset.Options) (*data, error) {
	names, like := r.Args().Tail(), opt.Like
	_, suffix, _ := strings.Cut(names[0], ":X")
	paired := suffix != "" && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasSuffix(name, ":X"+suffix) })
	byDefault := opt.WantLabels && !r.IsSet("labels") && (like == nil || like.Labels.Name == "y")
	if paired && byDefault && r.Set("labels", "y"+suffix) == nil {
		if d, err := r.openData(names, opt); err == nil {
			r.notes = append(r.notes, "the labels are y"+suffix)
			return d, nil
		}
		if err := r.Set("labels", ""); err != nil {
			return nil, err
		}
	}
	return r.openData(names, opt)
}

func metricsResult(r *run, d *decode.Decoder, m decode.Metrics) result {
	r.warn(m.Warnings...)
	keys := metricKeys(m)
	keys["decoder"], keys["rows"], keys["unseen"] = cmp.Or(d.Method, decode.Gaussian), m.Rows, m.Unseen
	var wholes map[string]any
	if m.Sequences != nil {
		wholes = metricKeys(*m.Sequences)
		wholes["count"], keys["by_sequence"] = m.Sequences.Rows, wholes
	}
	if r.Bool("confusion") {
		if keys["labels"], keys["confusion"] = d.Groups.Labels, m.Confusion; m.Confusion == nil {
			r.warn(fmt.Sprintf("%d classes are too many for a confusion matrix", d.Groups.Len()))
		}
	}
	return result{keys, func(w io.Writer) {
		if wholes == nil {
			line(w, "decoder\t%s\nrows\t%d", keys["decoder"], m.Rows)
		} else {
			line(w, "decoder\t%s\n\tby row\tby sequence\ncount\t%d\t%d", keys["decoder"], m.Rows, m.Sequences.Rows)
		}
		for _, key := range []string{"accuracy", "nll", "mse", "rmse", "mae", "median_error"} {
			if value, ok := keys[key]; ok && wholes == nil {
				line(w, "%s\t%v", strings.ReplaceAll(key, "_", " "), value)
			} else if ok {
				line(w, "%s\t%v\t%v", strings.ReplaceAll(key, "_", " "), value, wholes[key])
			}
		}
		if r.Bool("confusion") && m.Confusion != nil {
			confusionTable(w, d.Groups, m.Confusion)
		}
	}}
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
