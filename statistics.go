package lento

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/stats"
)

// Statistics names statistics files, which [GatherStatistics] wrote for shares of the same data.
type Statistics struct {
	Paths []string
	// Complete makes it an error, and not only a warning, if a shard of the data is missing.
	Complete bool
	// Rows is the labelled data from which [FitStatistics] learns a decoder of slow features. It may be left empty.
	Rows Data
}

// Gathered is the result of a job that gives a statistics file or a map.
type Gathered struct {
	File *stats.File `json:"-"`
	StatisticsSummary
	Outcome
}

// StatisticsSummary describes a statistics file or a map. [stats.Meta] explains the fields.
type StatisticsSummary struct {
	Kind    string `json:"kind"`
	Round   int    `json:"round"`
	Rounds  int    `json:"rounds"`
	Samples int    `json:"samples"`
	Map     string `json:"map"`
	// Shares and Dim are nil for a map.
	Shares *int `json:"shares,omitempty"`
	Dim    *int `json:"dim,omitempty"`
	// Classes and Labels are set for the classes of SQFA, and Pairs for the last round of SFA.
	Classes int      `json:"classes,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	Pairs   *int     `json:"pairs,omitempty"`
}

func summarizeStatistics(f *stats.File) StatisticsSummary {
	meta := f.Meta()
	s := StatisticsSummary{
		Kind: meta.Kind, Round: f.Round, Rounds: f.Rounds, Samples: meta.Samples, Map: meta.Map,
		Classes: len(meta.Labels), Labels: meta.Labels,
	}
	if !f.IsMap() {
		s.Shares, s.Dim = new(len(f.Shares)), &meta.Dim
	}
	if meta.Labels == nil && meta.Records == 1 && f.Sums.Records[0].Change != nil && f.Method != hierarchy.Kind {
		s.Pairs = new(f.Sums.Records[0].Pairs)
	}
	return s
}

// Recorded returns the method with the options that a statistics file or a map records. A program changes some of them,
// and passes the result to [GatherStatistics] or [FitStatistics]. M is [SFA], [HSFA] or [SQFA], and must be the file's.
func Recorded[M SFA | HSFA | SQFA](path string) (M, error) {
	var method M
	f, err := stats.Describe(path)
	if err != nil {
		return method, err
	}
	recorded, err := any(method).(roundMethod).recorded(f)
	return recorded.(M), err
}

// methodOf returns the method that a file is for, with its zero options.
func methodOf(f *stats.File) (roundMethod, error) {
	method, ok := kinds[f.Method].method.(roundMethod)
	if !ok {
		return nil, fmt.Errorf("%s is of the unknown method %q: it may need a newer lento", f.Name, f.Method)
	}
	return method, nil
}

// methodOrRecorded returns the method, checked for a fit in rounds. If that is nil, it is the one that f records.
func methodOrRecorded(method Method, f *stats.File) (roundMethod, error) {
	if method == nil && f == nil {
		return nil, errNoMethod
	}
	if method == nil {
		zero, err := methodOf(f)
		if err != nil {
			return nil, err
		}
		if method, err = zero.recorded(f); err != nil {
			return nil, err
		}
	}
	inRounds, ok := method.(roundMethod)
	if !ok {
		return nil, option.Invalidf("%T cannot be fitted from statistics files", method)
	}
	return inRounds, cmp.Or(inRounds.validateForRounds(), inRounds.Validate())
}

// FitStatistics is [Fit] for the statistics of a fit's last round. A nil method is the one that the files record. Another
// may differ from that only in options that the moments do not depend on: see [Recorded].
func FitStatistics(ctx context.Context, from Statistics, method Method, s Settings) (*Fitted, error) {
	return runJob(ctx, s, func(j *job) (*Fitted, error) {
		f, missing, err := j.mergeStatistics(from)
		if err != nil {
			return nil, err
		}
		j.warn(missing...)
		inRounds, err := methodOrRecorded(method, f)
		if err != nil {
			return nil, err
		}
		m, err := inRounds.fitStatistics(j, f, from)
		if err != nil {
			return nil, err
		}
		return j.finishFit(inRounds, m)
	})
}

// MergeStatistics combines the statistics of several shares.
func MergeStatistics(ctx context.Context, from Statistics, s Settings) (*Gathered, error) {
	return runJob(ctx, s, func(j *job) (*Gathered, error) {
		if err := j.onHost(); err != nil {
			return nil, err
		}
		f, missing, err := j.mergeStatistics(from)
		if err != nil {
			return nil, err
		}
		j.warn(missing...)
		return j.commitStatistics(f)
	})
}

// SolveMap turns the statistics of a round that is not the last into the map under which the next round is gathered. The
// result's Samples counts the rows that the map was solved from.
func SolveMap(ctx context.Context, from Statistics, s Settings) (*Gathered, error) {
	return runJob(ctx, s, func(j *job) (*Gathered, error) {
		f, missing, err := j.mergeStatistics(from)
		if err != nil {
			return nil, err
		}
		for _, gap := range missing {
			f.Warnings = append(f.Warnings, fmt.Sprintf("in round %d %s", f.Round, gap))
		}
		method, err := methodOf(f)
		if err != nil {
			return nil, err
		}
		var next *stats.File
		err = j.withBackend(Estimate{Operations: solvingOperations(f)}, func(b backend.Backend, _ []backend.Backend) (err error) {
			next, err = method.solveRound(ctx, b, f)
			return err
		})
		if err != nil {
			return nil, err
		}
		result, err := j.commitStatistics(next)
		result.Samples = f.Sums.Rows
		return result, err
	})
}

// mergeStatistics returns the statistics of all the files, and says which shards they lack.
func (j *job) mergeStatistics(from Statistics) (f *stats.File, missing []string, err error) {
	if err := j.checkModelOutput(from.Paths...); err != nil {
		return nil, nil, err
	}
	if f, err = stats.MergeFiles(j.ctx, from.Paths, j.stage("merging")); err != nil {
		return nil, nil, err
	}
	j.progress("solving", 0)
	missing = f.Missing()
	if missing != nil && from.Complete {
		return nil, nil, option.Errorf("%s; gather what is missing, or leave out {complete}", strings.Join(missing, ", and "))
	}
	return f, missing, nil
}

func (j *job) commitStatistics(f *stats.File) (*Gathered, error) {
	j.warn(f.Warnings...)
	return &Gathered{File: f, StatisticsSummary: summarizeStatistics(f)}, j.commit(f.Save)
}

// solvingOperations estimates the floating-point operations of solving from the moments in f.
func solvingOperations(f *stats.File) float64 {
	meta := f.Meta()
	dim := float64(meta.Dim)
	return float64(meta.Records) * dim * dim * dim
}
