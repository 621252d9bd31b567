package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sqfa"
)

// roundFit is a fit that can run in rounds: from statistics files, or on a cluster.
type roundFit struct {
	kind, example string
	fit           func() *cli.Command
	flags         []string // those of the fit that statistics record
	// method reads the flags. Those that are not given come from the statistics file or map at path, if there is one.
	method func(r *run, path string) (lento.Method, error)
}

func roundFits() []roundFit {
	return []roundFit{
		{sfa.Kind, "cosines.npz --pca 10 --expansion qexp", sfaFitCommand, []string{
			"features", "expansion", "input", "pca", "pca-on", "lag", "delays", "tica", "dt", "kinetic-map", "graph",
		}, overRecorded(readSFAFlags)},
		{sqfa.Kind, "speed.npz", sqfaFitCommand, []string{
			"filters", "center", "standardize", "contrast", "noise", "distance", "squared", "unsquared", "shrinkage", "restarts",
			"pairwise", "orthogonal", "lda", "optimizer", "steps", "rate",
		}, overRecorded(readSQFAFlags)},
		{hierarchy.Kind, "position.npz", func() *cli.Command { return hsfaCommand().Subcommands[0] }, []string{
			"network", "expansion", "features", "clip", "noise", "weights", "channels", "lag", "graph",
		}, overRecorded(readHSFAFlags)},
	}
}

// recordable is a method whose options a statistics file records.
type recordable interface {
	lento.SFA | lento.HSFA | lento.SQFA
	lento.Method
}

// overRecorded returns a [roundFit.method].
func overRecorded[M recordable](read fitFlags[M]) func(*run, string) (lento.Method, error) {
	return func(r *run, path string) (_ lento.Method, err error) {
		var method M
		if path != "" {
			if method, err = lento.Recorded[M](path); err != nil {
				return nil, err
			}
		}
		err = read(r, &method)
		return method, err
	}
}

func statsCommand() *cli.Command {
	var commands []*cli.Command
	for _, m := range roundFits() {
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
			Flags:  []cli.Flag{outputFlag("write the statistics to `STATS`"), completeFlag("")},
			Action: action(onStatistics(lento.MergeStatistics)),
		},
		&cli.Command{
			Name:      "map",
			Usage:     "solve a round that is not the last, and so fix the map for the next",
			ArgsUsage: "STATS... -o MAP",
			Description: "Example:\n  lento stats sfa a.npy --expansion qexp --round 1 -o a1.npz\n" +
				"  lento stats sfa b.npy --expansion qexp --round 1 -o b1.npz\n  lento stats map a1.npz b1.npz -o map.npz\n" +
				"  lento stats sfa a.npy --map map.npz -o a2.npz",
			Flags:  []cli.Flag{outputFlag("write the map to `MAP`"), completeFlag("")},
			Action: action(onStatistics(lento.SolveMap)),
		},
	)}
}

func completeFlag(group string) cli.Flag {
	return switchFlag(group, "complete", "refuse statistics that lack a shard of their data, and do not only warn")
}

func gatherCommand(m roundFit) *cli.Command {
	recorded := slices.DeleteFunc(m.fit().Flags, func(f cli.Flag) bool { return !slices.Contains(m.flags, f.Names()[0]) })
	for _, flag := range recorded {
		if graph, ok := plainFlag(flag).(*cli.StringFlag); ok && graph.Name == "graph" {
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
		Action: action(m.runGather),
	}
}

func (m roundFit) runGather(r *run) (result, error) {
	if err := cmp.Or(r.needArgs(1, -1), r.needOutput(), r.atLeast(1, "round"), r.notEmpty("map")); err != nil {
		return result{}, err
	}
	data, opt := r.data(r.Args().Slice()), lento.GatherOptions{Map: r.String("map"), Round: r.Int("round")}
	data.Shard = r.String("shard")
	if r.IsSet("shard") && data.Shard == "" {
		return result{}, usagef("--shard takes I/N, such as 2/3")
	}
	method, err := m.method(r, opt.Map)
	if err != nil {
		return result{}, err
	}
	return statisticsResult(lento.GatherStatistics(r.ctx, data, method, opt, r.settings))
}

// onStatistics returns the command that runs a job on the statistics files in its arguments.
func onStatistics(job func(context.Context, lento.Statistics, lento.Settings) (*lento.Gathered, error)) func(*run) (result, error) {
	return func(r *run) (result, error) {
		if err := cmp.Or(r.needArgs(1, -1), r.needOutput()); err != nil {
			return result{}, err
		}
		from := lento.Statistics{Paths: r.Args().Slice(), Complete: r.Bool("complete")}
		return statisticsResult(job(r.ctx, from, r.settings))
	}
}

func statisticsResult(g *lento.Gathered, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	return result{value: g, outcome: g.Outcome, table: func(w io.Writer) { statisticsTable(w, g.StatisticsSummary) }}, nil
}

func statisticsTable(w io.Writer, s lento.StatisticsSummary) {
	count := func(name string, value *int) {
		if value != nil {
			line(w, "%s\t%d", name, *value)
		}
	}
	line(w, "kind\t%s\nround\t%d of %d", s.Kind, s.Round, s.Rounds)
	count("shares", s.Shares)
	if isMap := s.Shares == nil; s.Samples > 0 || !isMap {
		count("samples", &s.Samples)
	}
	count("pairs", s.Pairs)
	if s.Classes > 0 {
		count("classes", &s.Classes)
	}
	count("dim", s.Dim)
	if s.Map != "" {
		line(w, "map\t%s", s.Map)
	}
}
