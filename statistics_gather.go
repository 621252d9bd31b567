package lento

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/option"
	"github.com/lento/lento/stats"
)

// roundMethod is a method whose fit can run in rounds, on shares of the data. Package stats describes rounds and maps.
type roundMethod interface {
	Method
	// recorded returns a method of the same type, with the options that f records.
	recorded(f *stats.File) (Method, error)
	// validateForRounds refuses the options that need all rows at once.
	validateForRounds() error
	// readShare sets what the method needs of a share: labels, or rows of the neighbouring shares.
	readShare(opt *dataset.Options)
	planRounds(j *job, in *input) (roundPlan, error)
	// solveRound turns the statistics of a round before the last into the map for the next.
	solveRound(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error)
	// fitStatistics solves the last round. f is the merged statistics of from.
	fitStatistics(j *job, f *stats.File, from Statistics) (Model, error)
}

// roundPlan is how a method reduces some data to statistics.
type roundPlan struct {
	rounds     int
	operations float64 // of one round
	// gather reads one round: the first if under is nil, and otherwise the one that this map is for.
	gather func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error)
	// fromFiles is [RoundPlan.FromFiles].
	fromFiles any
	// checkFinish, if set, checks the options that only the last solve uses.
	checkFinish func() error
}

// GatherOptions says which round to gather. The zero value is the last, and finds the maps of any earlier ones itself.
type GatherOptions struct {
	// Map names the file from [SolveMap] under which to gather.
	Map string
	// Round counts from 1. The default is that of the Map, or else the last.
	Round int
}

// GatherStatistics reduces the data, or the Shard of it that its options name, to the statistics of one round of a fit.
// With a map, a nil method is the one that the map records.
func GatherStatistics(ctx context.Context, data Data, method Method, opt GatherOptions, s Settings) (*Gathered, error) {
	return runJob(ctx, s, func(j *job) (*Gathered, error) {
		under, err := j.readMap(opt)
		if err != nil {
			return nil, err
		}
		inRounds, err := methodOrRecorded(method, under)
		if err != nil {
			return nil, err
		}
		data.pairAndWeighFor(inRounds)
		inRounds.readShare(&data.Options)
		if under != nil && data.Columns == "" {
			data.Like = under.Data
		}
		share, err := j.openTraining(data)
		if err != nil {
			return nil, err
		}
		plan, err := inRounds.planRounds(j, share)
		if err != nil {
			return nil, err
		}
		if opt.Round < 0 || opt.Round > plan.rounds {
			return nil, option.Invalidf("{round} is %d, and this fit has only %d", opt.Round, plan.rounds)
		}
		g := gathering{job: j, method: inRounds, plan: plan, share: share, under: under}
		if under == nil {
			g.earlierRounds = cmp.Or(opt.Round, plan.rounds) - 1
		}
		f, err := g.run()
		if err != nil {
			return nil, err
		}
		return j.commitStatistics(f)
	})
}

// readMap returns nil if the options name no map.
func (j *job) readMap(opt GatherOptions) (*stats.File, error) {
	if opt.Map == "" {
		return nil, nil
	}
	under, err := stats.Load(opt.Map)
	if err != nil {
		return nil, err
	}
	if under.IsMap() && opt.Round != 0 && opt.Round != under.Round {
		return nil, option.Invalidf("{round} is %d, but %s is the map for round %d", opt.Round, under.Name, under.Round)
	}
	return under, cmp.Or(under.Expect(stats.Gathering, under.Rounds), j.checkOutput(under.Name))
}

// gathering is the work of [GatherStatistics], once its options are settled.
type gathering struct {
	*job
	method roundMethod
	plan   roundPlan
	share  *input
	// under is the map that was given. Without one, earlierRounds are run first to find it.
	under         *stats.File
	earlierRounds int
}

func (g gathering) run() (f *stats.File, err error) {
	whole, err := g.openWhole()
	if err != nil {
		return nil, err
	}
	estimate := Estimate{Operations: g.plan.operations, Entries: g.share.entries(), Spreads: true}
	err = g.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
		under := g.under
		if whole != nil { // on the CPU, so that every shard finds the same bytes whatever its backend
			under, err = g.findMap(whole, nil, nil)
		} else if g.earlierRounds > 0 {
			under, err = g.findMap(g.share, b, extra)
		}
		if err == nil {
			f, err = g.plan.gather(g.share.rows, under, b, extra)
		}
		return g.share.explain(err)
	})
	return f, err
}

// openWhole opens all of the data, if the share is one of several shards and needs a map. Otherwise it returns nil.
func (g gathering) openWhole() (*input, error) {
	if g.earlierRounds == 0 || g.share.set == nil {
		return nil, nil
	}
	if _, shards := g.share.set.Shard(); shards == 1 {
		return nil, nil
	}
	data := g.share.data
	data.Shard = ""
	whole, err := g.open(data)
	if err != nil {
		return nil, err
	}
	whole.readings = 1 // so that only the share gives a summary
	g.note(fmt.Sprintf("all of the data was read to find the map of round %d; to spare each shard that, "+
		"gather with --round 1, run 'lento stats map' on the results, and go on with --map", g.earlierRounds+1))
	return whole, nil
}

// findMap runs the earlier rounds on an input. A nil backend is the CPU.
func (g gathering) findMap(in *input, b backend.Backend, extra []backend.Backend) (under *stats.File, err error) {
	for range g.earlierRounds {
		f, err := g.plan.gather(in.rows, under, b, extra)
		if err != nil {
			return nil, err
		}
		if in.set != nil {
			f.Name = in.data.Names[0]
		}
		if under, err = g.method.solveRound(g.ctx, b, f); err != nil {
			return nil, err
		}
	}
	return under, nil
}

// RoundPlan is the result of [PlanRounds].
type RoundPlan struct {
	Rounds int
	// Files lists the files of the data.
	Files []string
	// FromFiles holds what the shares would read from the files that options name, such as a network. Statistics that
	// were gathered under another value of it are stale. It encodes as JSON.
	FromFiles any
	Outcome
}

// PlanRounds prepares a fit whose rounds will run elsewhere, as on a cluster. It checks all that can be checked without
// reading the rows, and writes nothing.
func PlanRounds(ctx context.Context, data Data, method Method, s Settings) (*RoundPlan, error) {
	return runJob(ctx, s, func(j *job) (*RoundPlan, error) {
		inRounds, err := methodOrRecorded(method, nil)
		if err != nil {
			return nil, err
		}
		data.Shard, data.NeedLabels = "1/1", inRounds.needsLabels() // a shard refuses pipes, which cannot be shared out
		data.pairAndWeighFor(inRounds)
		inRounds.readShare(&data.Options)
		in, err := j.openTraining(data)
		if err != nil {
			return nil, err
		}
		plan, err := inRounds.planRounds(j, in)
		if err == nil && plan.checkFinish != nil {
			err = plan.checkFinish()
		}
		if err != nil {
			return nil, err
		}
		j.warn(in.set.Warnings()...)
		return &RoundPlan{Rounds: plan.rounds, Files: in.files(), FromFiles: plan.fromFiles}, nil
	})
}
