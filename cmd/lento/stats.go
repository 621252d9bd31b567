package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/stats"
)

func statsCommand() *cli.Command {
	var commands []*cli.Command
	for _, m := range methods() {
		commands = append(commands, gatherCommand(m))
	}
	const usage = "reduce shares of the data to statistics files, and merge them"
	return &cli.Command{Name: "stats", Usage: usage, Subcommands: append(commands,
		&cli.Command{
			Name:      "merge",
			Usage:     "combine the statistics of several shares",
			ArgsUsage: "STATS... -o STATS",
			Description: "Refuses files of other options, columns or maps, and rows that would count twice.\n\n" +
				"Example:\n  lento stats merge s1.npz s2.npz -o all.npz",
			Flags:  []cli.Flag{outputFlag("write the statistics to `STATS`"), completeFlag()},
			Action: action(runStatsMerge),
		},
		&cli.Command{
			Name:      "map",
			Usage:     "solve a round that is not the last, and so fix the map for the next",
			ArgsUsage: "STATS... -o MAP",
			Description: "Example:\n  lento stats sfa a.npy --expansion qexp --round 1 -o a1.npz\n" +
				"  lento stats sfa b.npy --expansion qexp --round 1 -o b1.npz\n  lento stats map a1.npz b1.npz -o map.npz\n" +
				"  lento stats sfa a.npy --map map.npz -o a2.npz",
			Flags:  []cli.Flag{outputFlag("write the map to `MAP`"), completeFlag()},
			Action: action(runStatsMap),
		},
	)}
}

func completeFlag() cli.Flag {
	return switchFlag("", "complete", "refuse statistics that lack a shard of their data, and do not only warn")
}

func gatherCommand(m method) *cli.Command {
	recorded := slices.DeleteFunc(m.fit().Flags, func(f cli.Flag) bool { return !slices.Contains(m.flags, f.Names()[0]) })
	for _, flag := range recorded {
		if graph, ok := flag.(*cli.StringFlag); ok && graph.Name == "graph" {
			graph.Hidden = true // it is known only so that its refusal can say why
		}
	}
	return &cli.Command{
		Name:      m.kind,
		Usage:     fmt.Sprintf("gather the moments from which '%s fit --stats' solves", m.kind),
		ArgsUsage: "DATA... -o STATS",
		Description: fmt.Sprintf("The fit's flags are recorded, and a later fit may change those that the moments do not depend on.\n"+
			"Where the moments need a map of the input and there is no --map, all of the named data is read for it first.\n\n"+
			"Example:\n  lento stats %[1]s %[2]s --shard 1/2 -o s1.npz\n  lento stats %[1]s %[2]s --shard 2/2 -o s2.npz\n"+
			"  lento %[1]s fit --stats s1.npz s2.npz -o model.npz", m.kind, m.example),
		Flags: withDataFlags(append([]cli.Flag{
			outputFlag("write the statistics to `STATS`"),
			&cli.StringFlag{Name: "shard", DefaultText: "all rows", Usage: "take share `I/N` of the data, with I from 1"},
			&cli.StringFlag{Name: "map", Usage: "gather under `MAP`, from 'lento stats map', and take the fit's flags from it"},
			&cli.IntFlag{Name: "round", DefaultText: "that of --map, or else the last", Usage: "gather round `K`"},
		}, recorded...)...),
		Action: action(func(r *run) (result, error) { return r.gatherStatistics(m) }),
	}
}

func (r *run) gatherStatistics(m method) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 1, -1), r.needOutput(), atLeast(r.Context, 1, "round")); err != nil {
		return result{}, err
	}
	under, err := r.readMap()
	if err != nil {
		return result{}, err
	}
	job, err := m.gathering(r, under)
	if err != nil {
		return result{}, err
	}
	if job.data.Shard = r.String("shard"); r.IsSet("shard") && job.data.Shard == "" {
		return result{}, usagef("--shard takes I/N, such as 2/3")
	}
	if under != nil && !r.IsSet("columns") {
		job.data.Like = under.Data
	}
	d, err := r.openTraining(job.data)
	if err != nil {
		return result{}, err
	}
	rounds, work, err := job.settle(d)
	if err != nil {
		return result{}, err
	} else if r.Int("round") > rounds {
		return result{}, usagef("--round is %d, and this fit has only %d", r.Int("round"), rounds)
	}
	b, extra, err := r.openAll(work)
	if err != nil {
		return result{}, err
	}
	if round := cmp.Or(r.Int("round"), rounds); under == nil && round > 1 {
		if under, err = r.findMap(m, job, d, round, b, extra); err != nil {
			return result{}, err
		}
	}
	f, err := job.gather(d, under, b, extra)
	if err != nil {
		return result{}, d.explain(err)
	}
	return r.commitStatistics(f)
}

// readMap returns nil without --map.
func (r *run) readMap() (*stats.File, error) {
	if !r.IsSet("map") {
		return nil, nil
	}
	under, err := stats.Load(r.String("map"))
	if err != nil {
		return nil, err
	}
	if under.IsMap() && r.IsSet("round") && r.Int("round") != under.Round {
		return nil, usagef("--round is %d, but %s is the map for round %d", r.Int("round"), under.Name, under.Round)
	}
	return under, cmp.Or(under.Expect(stats.Gathering, under.Rounds), r.checkOutput([]string{under.Name}))
}

// findMap runs the rounds before the given one on all the data of which d is a share. Shards use the CPU for it, which
// gives each of them the same bytes whatever its backend.
func (r *run) findMap(m method, job gathering, d *data, round int, b backend.Backend, extra []backend.Backend) (
	under *stats.File, err error,
) {
	if _, shards := d.Shard(); shards > 1 {
		job.data.Shard, b, extra = "", cpu.New(cpu.Options{}), nil
		r.cleanup = append(r.cleanup, b.Close)
		if d, err = r.openData(r.Args().Slice(), job.data); err != nil {
			return nil, err
		}
		d.passes = 1 // the share gives the summary
		r.notes = append(r.notes, fmt.Sprintf("all of the data was read to find the map of round %d; to spare each shard that, "+
			"gather with --round 1, run 'lento stats map' on the results, and go on with --map", round))
	}
	for range round - 1 {
		f, err := job.gather(d, under, b, extra)
		if err == nil {
			f.Name = r.Args().First()
			under, err = m.solveRound(r.Context.Context, b, f)
		}
		if err != nil {
			return nil, d.explain(err)
		}
	}
	return under, nil
}

// mergeStatistics returns the statistics of all the files, and what they lack.
func (r *run) mergeStatistics(paths []string) (f *stats.File, missing []string, err error) {
	if err := cmp.Or(r.needOutput(), r.checkOutput(paths)); err != nil {
		return nil, nil, err
	}
	if f, err = stats.MergeFiles(r.Context.Context, paths, func(done float64) { r.progress.set("merging", done) }); err != nil {
		return nil, nil, err
	}
	r.progress.set("solving", 0)
	if missing = f.Missing(); missing != nil && r.Bool("complete") {
		return nil, nil, fmt.Errorf("%s; gather what is missing, or leave out --complete", strings.Join(missing, ", and "))
	}
	return f, missing, nil
}

func runStatsMerge(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 1, -1), r.onHost()); err != nil {
		return result{}, err
	}
	f, missing, err := r.mergeStatistics(r.Args().Slice())
	if err != nil {
		return result{}, err
	}
	r.warn(missing...)
	return r.commitStatistics(f)
}

func runStatsMap(r *run) (result, error) {
	if err := needArgs(r.Context, 1, -1); err != nil {
		return result{}, err
	}
	f, missing, err := r.mergeStatistics(r.Args().Slice())
	if err != nil {
		return result{}, err
	}
	for _, gap := range missing {
		f.Warnings = append(f.Warnings, fmt.Sprintf("in round %d %s", f.Round, gap))
	}
	i := slices.IndexFunc(methods(), func(m method) bool { return m.kind == f.Method })
	if i < 0 {
		return result{}, fmt.Errorf("%s is of the unknown method %q: it may need a newer lento", f.Name, f.Method)
	}
	b, err := r.open(solvingWork(f))
	if err != nil {
		return result{}, err
	}
	next, err := methods()[i].solveRound(r.Context.Context, b, f)
	if err != nil {
		return result{}, err
	}
	res, err := r.commitStatistics(next)
	if err == nil {
		res.keys["samples"] = f.Sums.Rows
	}
	return res, err
}

func solvingWork(f *stats.File) float64 {
	meta := f.Meta()
	dim := float64(meta.Dim)
	return float64(meta.Records) * dim * dim * dim
}

func (r *run) commitStatistics(f *stats.File) (result, error) {
	if err := r.commit(f.Save); err != nil {
		return result{}, err
	}
	r.warn(f.Warnings...)
	return statisticsResult(f), nil
}

func statisticsResult(f *stats.File) result {
	meta := f.Meta()
	keys := map[string]any{"kind": meta.Kind, "round": f.Round, "rounds": f.Rounds, "samples": meta.Samples, "map": meta.Map}
	if !f.IsMap() {
		keys["shares"], keys["dim"] = len(f.Shares), meta.Dim
	}
	if meta.Labels != nil {
		keys["classes"], keys["labels"] = len(meta.Labels), meta.Labels
	} else if meta.Records == 1 && f.Sums.Records[0].Change != nil && f.Method != hierarchy.Kind {
		keys["pairs"] = f.Sums.Records[0].Pairs
	}
	return result{keys, func(w io.Writer) {
		line(w, "kind\t%s\nround\t%d of %d", meta.Kind, f.Round, f.Rounds)
		for _, key := range []string{"shares", "samples", "pairs", "classes", "dim", "map"} {
			if value := keys[key]; value != nil && value != "" && (key != "samples" || value != 0 || !f.IsMap()) {
				line(w, "%s\t%v", key, value)
			}
		}
	}}
}

// statisticsInfo is info for statistics and maps.
func statisticsInfo(r *run, path string) (result, error) {
	const mostListed = 20
	f, err := stats.Load(path)
	if err != nil {
		return result{}, err
	}
	meta, err := stats.ReadMeta(path)
	if err != nil {
		return result{}, err
	}
	r.warn(slices.Concat(f.Warnings, f.Missing())...)
	res := statisticsResult(f)
	res.keys["format_version"], res.keys["lento_version"] = meta.FormatVersion, meta.Lento
	res.keys["options"], res.keys["data"], res.keys["inputs"] = f.Options, f.Data, f.Columns
	return result{res.keys, func(w io.Writer) {
		res.table(w)
		line(w, "format\tversion %d, written by lento %s", meta.FormatVersion, meta.Lento)
		line(w, "options\t%s\ninputs\t%d", optionsText(f.Options), f.Columns)
		columnNames(w, *cmp.Or(f.Data, &dataset.Layout{}))
		for _, share := range f.Shares[:min(len(f.Shares), mostListed)] {
			line(w, "holds\t%s", share)
		}
		if more := len(f.Shares) - mostListed; more > 0 {
			line(w, "\tand %d more", more)
		}
	}}, nil
}
