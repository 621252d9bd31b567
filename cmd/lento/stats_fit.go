package main

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// pathList is the values of a repeated flag. Unlike a string slice, it does not split them at commas.
type pathList []string

func (p *pathList) Set(path string) error {
	*p = append(*p, path)
	return nil
}

func (p *pathList) String() string { return strings.Join(*p, " ") }

// statsFlags returns the flags of a fit from statistics files.
func statsFlags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "stats", Value: new(pathList),
			Usage: "solve from the statistics files `STATS`..., from 'lento stats', and take the flags that are not given from them"},
		completeFlag(),
	}
}

// orFromStatistics returns a fit that runs solve in place of fit if there is --stats.
func orFromStatistics(fit, solve func(*run) (result, error)) func(*run) (result, error) {
	return func(r *run) (result, error) {
		if r.IsSet("stats") {
			return solve(r)
		} else if r.IsSet("complete") && r.String("slurm") == "" {
			return result{}, usagef("--complete needs --stats")
		}
		return fit(r)
	}
}

// readStatistics merges the files of --stats and those among the arguments. With decoding, the other arguments are data.
func (r *run) readStatistics(decoding bool) (f *stats.File, rows []string, err error) {
	paths := slices.Clone(*r.Generic("stats").(*pathList))
	for _, name := range r.Args().Slice() {
		if _, err := stats.ReadMeta(name); decoding && (errors.Is(err, stats.ErrNotStatistics) || errors.Is(err, fs.ErrNotExist)) {
			rows = append(rows, name)
		} else {
			paths = append(paths, name)
		}
	}
	if decoding && rows == nil {
		return nil, nil, usagef("--labels asks for a decoder, which needs the rows; name DATA after the statistics, or leave it out")
	}
	f, missing, err := r.mergeStatistics(paths)
	if err != nil {
		return nil, nil, err
	}
	if r.warn(missing...); !decoding {
		err = r.checkDataFlags(f)
	}
	return f, rows, err
}

// checkDataFlags refuses the flags that name data, unless they only repeat what the statistics have recorded.
func (r *run) checkDataFlags(f *stats.File) error {
	layout := *cmp.Or(f.Data, &dataset.Layout{})
	labels := layout.Labels
	shape, _ := dataset.ParseShape(r.String("shape")) // a faulty one repeats nothing
	repeats := map[string]bool{
		"labels": labels == dataset.Key{} || r.String("labels") == "last" && labels.Column == layout.Width ||
			strings.EqualFold(r.String("labels"), labels.Name) || r.String("labels") == strconv.Itoa(labels.Column),
		"missing": r.String("missing") == layout.Missing, "target": r.String("target") == layout.Target,
		"shape": shape != nil && slices.Equal(shape, layout.Shape), "colour": r.Bool("colour") == layout.Colour,
	}
	for _, flag := range withDataFlags() {
		if name := flag.Names()[0]; r.IsSet(name) && !repeats[name] {
			return usagef("--%s needs the rows, which statistics do not hold; give it only to 'lento stats %s'", name, f.Method)
		}
	}
	return nil
}

// decoderRows opens the data for a decoder, if there is any, and completes the labels from it.
func (r *run) decoderRows(f *stats.File, names []string, labels *sfa.Labels) (dataset.Source, *dataset.Layout, float64, error) {
	if names == nil {
		return nil, f.Data, 0, nil
	}
	d, err := r.openData(names, dataset.Options{NeedLabels: true, Like: f.Data})
	if err != nil {
		return nil, nil, 0, err
	}
	labels.Target, labels.ClassValues = d.Layout().Target, d.Layout().ClassValues
	return d, new(d.Layout()), d.size(), r.checkOutput(d.Files())
}

func runSFAFromStatistics(r *run) (result, error) {
	if err := r.refuseGraph(); err != nil {
		return result{}, err
	}
	f, names, err := r.readStatistics(r.IsSet("labels"))
	if err != nil {
		return result{}, err
	}
	if err := r.inheritSFA(f); err != nil {
		return result{}, err
	}
	opt, err := r.sfaOptions()
	if err != nil {
		return result{}, err
	}
	opt.PCAStandardized = r.pcaStandardized(*cmp.Or(f.Data, &dataset.Layout{}))
	rows, layout, size, err := r.decoderRows(f, names, opt.Labels)
	if err != nil {
		return result{}, err
	}
	if opt.Backend, err = r.open(solvingWork(f) + 2*sfa.DefaultFeatures*float64(opt.Dim(f.Columns))*size); err != nil {
		return result{}, err
	}
	m, err := sfa.FitStatistics(r.Context.Context, f, rows, opt)
	if err != nil {
		return result{}, err
	}
	m.Data, m.Warnings = layout, r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return sfaResult(m), nil
}

func runHSFAFromStatistics(r *run) (result, error) {
	labels, err := r.labelOptions()
	if err := cmp.Or(r.refuseGraph(), err); err != nil {
		return result{}, err
	}
	f, names, err := r.readStatistics(labels != nil)
	if err != nil {
		return result{}, err
	}
	made, err := r.inheritLag(f)
	if err != nil {
		return result{}, err
	}
	opt := hierarchy.Options{Lag: r.Int("lag"), Labels: labels}
	if opt.Shape, opt.Network, err = r.networkOver(made, *cmp.Or(f.Data, &dataset.Layout{Width: f.Columns})); err != nil {
		return result{}, err
	}
	rows, layout, size, err := r.decoderRows(f, names, labels)
	if err != nil {
		return result{}, err
	}
	if opt.Backend, err = r.open(solvingWork(f) + opt.Network.Work(opt.Shape, size)/10); err != nil {
		return result{}, err
	}
	m, err := hierarchy.FitStatistics(r.Context.Context, f, rows, opt)
	if err != nil {
		return result{}, err
	}
	m.Data, m.Warnings = layout, r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return networkResult(m), nil
}

func (r *run) sqfaFromStatistics(opt sqfa.Options) (*sqfa.Model, error) {
	if i := slices.IndexFunc(statisticsFlags, r.IsSet); i >= 0 {
		return nil, usagef("--stats and --%s exclude each other", statisticsFlags[i])
	}
	if err := asUsage(opt.ValidateForRounds()); err != nil {
		return nil, err
	}
	f, _, err := r.readStatistics(false)
	if err != nil {
		return nil, err
	}
	if opt, err = r.sqfaOptionsOver(f); err != nil {
		return nil, err
	}
	inputs := slices.Concat(*r.Generic("stats").(*pathList), r.Args().Slice())
	if err := cmp.Or(r.readStart(&opt, f.Columns), r.checkDistances(inputs)); err != nil {
		return nil, err
	}
	if opt.Backend, opt.Extra, err = r.openAll(1e3 * solvingWork(f) / float64(f.Columns)); err != nil {
		return nil, err
	}
	return sqfa.FitStatistics(r.Context.Context, f, opt)
}

func runSQFAFromStatistics(r *run) (result, error) { return r.fitSQFA(r.sqfaFromStatistics) }
