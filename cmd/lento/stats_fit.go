package main

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/stats"
)

// statsFlags returns the flags of a fit from statistics files.
func statsFlags() []cli.Flag {
	const group = "From statistics files"
	return []cli.Flag{
		&cli.GenericFlag{Category: group, Name: "stats", Value: new(textList),
			Usage: "solve from the statistics files `STATS`..., from 'lento stats', and take the flags that are not given from them"},
		completeFlag(group),
	}
}

// fitRowsOrStatistics runs the command of a fit that takes --stats.
func fitRowsOrStatistics[M recordable](r *run, read fitFlags[M]) (result, error) {
	if !r.IsSet("stats") {
		if r.IsSet("complete") {
			return result{}, usagef("--complete needs --stats")
		}
		return fitRows(r, read)
	}
	_, isSQFA := any(new(M)).(*lento.SQFA)
	needsRows := r.IsSet("labels") && !isSQFA // only the decoder of slow features does
	from := r.statistics(needsRows)
	method, err := overRecorded(read)(r, from.Paths[0])
	if err := cmp.Or(r.needOutput(), err); err != nil {
		return result{}, err
	}
	if !needsRows {
		if err := r.checkDataFlags(from.Paths[0]); err != nil {
			return result{}, err
		}
	}
	return r.fitResult(lento.FitStatistics(r.ctx, from, method, r.settings))
}

// statistics names the files of --stats and the arguments. With withRows, an argument that is no statistics file is data.
func (r *run) statistics(withRows bool) lento.Statistics {
	from := lento.Statistics{Paths: slices.Clone(r.texts("stats")), Complete: r.Bool("complete")}
	var names []string
	for _, name := range r.Args().Slice() {
		if withRows && isData(name) {
			names = append(names, name)
		} else {
			from.Paths = append(from.Paths, name)
		}
	}
	from.Rows = r.data(names)
	return from
}

// isData reports whether a name is no statistics file. One that does not exist may name an array in an archive.
func isData(name string) bool {
	_, err := stats.ReadMeta(name)
	return errors.Is(err, stats.ErrNotStatistics) || errors.Is(err, fs.ErrNotExist)
}

// checkDataFlags refuses the flags that name data, unless they only repeat what the statistics have recorded.
func (r *run) checkDataFlags(path string) error {
	f, err := stats.Describe(path)
	if err != nil {
		return err
	}
	layout := *cmp.Or(f.Data, &dataset.Layout{})
	labels := layout.Labels
	shape, _ := dataset.ParseShape(r.String("shape")) // a faulty one repeats nothing
	repeats := map[string]bool{
		"labels": labels == dataset.Key{} || r.String("labels") == "last" && labels.Column == layout.Width ||
			strings.EqualFold(r.String("labels"), labels.Name) || r.String("labels") == strconv.Itoa(labels.Column),
		"missing": layout.HasMissingValues(r.texts("missing")), "max-gap": r.Float64("max-gap") == layout.MaxGap,
		"target": r.String("target") == layout.Target,
		"shape":  shape != nil && slices.Equal(shape, layout.Shape), "colour": r.Bool("colour") == layout.Colour,
	}
	for _, flag := range withDataFlags() {
		if name := flag.Names()[0]; r.IsSet(name) && !repeats[name] {
			return usagef("--%s needs the rows, which statistics do not hold; give it only to 'lento stats %s'", name, f.Method)
		}
	}
	return nil
}
