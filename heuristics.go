package lento

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/report"
)

// ExpansionScores holds the heuristics of one expansion. [heuristics.Result] explains the fields.
type ExpansionScores struct {
	Name string `json:"name"`
	// Dim is nil if it is beyond counting.
	Dim      *int      `json:"dim"`
	P        [7]Number `json:"p"`
	Ov       Number    `json:"ov"`
	OvLabels Number    `json:"ov_labels"`
	Oamp     Number    `json:"oamp"`
	Score    Number    `json:"score"`
	// Parameters holds the value of each letter, for a member of a family.
	Parameters map[string]float64 `json:"parameters,omitempty"`
	// Paper is set by [ReproduceExpansions].
	Paper *PaperHeuristics `json:"paper,omitempty"`
}

func newExpansionScores(r heuristics.Result) ExpansionScores {
	s := ExpansionScores{
		Name: r.Expansion.Label(), P: [7]Number(numbers(r.P[:])),
		Ov: Number(r.Ov), OvLabels: Number(r.OvLabels), Oamp: Number(r.Oamp), Score: Number(r.Score()),
	}
	if r.Dim < math.MaxInt {
		s.Dim = &r.Dim
	}
	return s
}

// Ranking is the result of [RankExpansions].
type Ranking struct {
	Details    []heuristics.Result `json:"-"`
	Expansions []ExpansionScores   `json:"expansions"`
	// Ranking names the expansions that have a score, the best first.
	Ranking []string `json:"ranking"`
	Outcome

	simulation heuristics.Options
}

// RankExpansions scores expansions on simulated data, by the heuristics of Escalante and Wiskott.
func RankExpansions(ctx context.Context, opt heuristics.Options, s Settings) (*Ranking, error) {
	return runJob(ctx, s, func(j *job) (*Ranking, error) {
		results, err := j.evaluateHeuristics(opt)
		if err != nil {
			return nil, err
		}
		ranking := &Ranking{Details: results, Ranking: []string{}, simulation: opt}
		for _, r := range results {
			ranking.Expansions = append(ranking.Expansions, newExpansionScores(r))
			if r.Skipped {
				j.warn(fmt.Sprintf("Ov and Oamp of %s are left out, since its %d dimensions would take very long; "+
					"name it with --expansion to get them", r.Expansion.Label(), r.Dim))
			}
		}
		for _, r := range heuristics.Ranking(results) {
			ranking.Ranking = append(ranking.Ranking, r.Expansion.Label())
		}
		return ranking, nil
	})
}

func (j *job) evaluateHeuristics(opt heuristics.Options) (results []heuristics.Result, err error) {
	if err := invalid(opt.Validate()); err != nil {
		return nil, err
	}
	opt.Progress = j.stage("heuristics")
	estimate := Estimate{Operations: opt.Work(), Entries: simulatedEntries(opt), Order: opt.Order(), Spreads: true}
	err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, extra
		results, err = heuristics.Evaluate(j.ctx, opt)
		return err
	})
	return results, err
}

// simulatedEntries returns the size of the simulated input.
func simulatedEntries(opt heuristics.Options) float64 {
	return float64(cmp.Or(opt.Samples, heuristics.DefaultSamples)) * float64(cmp.Or(opt.Dim, heuristics.DefaultDim))
}

// Tables returns the heuristics and the ranking for people to read.
func (r *Ranking) Tables() []report.Table { return report.HeuristicsTables(r.Details, r.simulation) }

// Page draws the heuristics.
func (r *Ranking) Page() (*report.Page, error) {
	return withTables(report.Heuristics(r.Details), r.Tables()), nil
}

// Tuning is the result of [TuneExpansion].
type Tuning struct {
	Details *heuristics.Tuned `json:"-"`
	Best    ExpansionScores   `json:"best"`
	// Trials holds the members that were evaluated in full, and Screened counts those that got only P1 to P7.
	Trials   []ExpansionScores `json:"trials"`
	Screened int               `json:"screened"`
	Outcome
}

// TuneExpansion searches the numbers of a family of expansions for the best score.
func TuneExpansion(ctx context.Context, family expansion.Family, opt heuristics.TuneOptions, s Settings) (*Tuning, error) {
	return runJob(ctx, s, func(j *job) (*Tuning, error) {
		if err := invalid(opt.Validate(family)); err != nil {
			return nil, err
		}
		opt.Progress = j.stage("tuning")
		var tuned *heuristics.Tuned
		estimate := Estimate{Operations: opt.Work(family), Entries: simulatedEntries(opt.Options)}
		err := j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
			opt.Backend = b
			tuned, err = heuristics.Tune(ctx, family, opt)
			return err
		})
		if err != nil {
			return nil, err
		}
		j.warnOfTuning(tuned)
		result := &Tuning{Details: tuned, Best: newMemberScores(tuned.Best), Trials: []ExpansionScores{}, Screened: tuned.Screened}
		for _, member := range tuned.Trials {
			result.Trials = append(result.Trials, newMemberScores(member))
		}
		return result, nil
	})
}

func newMemberScores(m heuristics.Member) ExpansionScores {
	s := newExpansionScores(m.Result)
	s.Parameters = m.Values
	return s
}

// Tables returns the trials and the best member for people to read.
func (t *Tuning) Tables() []report.Table { return report.TuningTables(t.Details) }

// Page draws the search.
func (t *Tuning) Page() (*report.Page, error) {
	return withTables(report.Tuning(t.Details), t.Tables()), nil
}

func (j *job) warnOfTuning(tuned *heuristics.Tuned) {
	if math.IsNaN(tuned.Best.Score()) {
		j.warn("the family has as many dimensions as there are samples, or more, and so no score: it was tuned on P1 to P7 alone, " +
			"without regard to outliers; lower --dim for the score")
	}
	if !tuned.Settled {
		j.warn("the search had not settled after its last trial; raise --trials")
	}
	for _, p := range tuned.Ranges {
		if v := tuned.Best.Values[p.Letter]; p.Low < p.High && (v == p.Low || v == p.High) {
			j.warn(fmt.Sprintf("the best %s lies at an end of its range, %g to %g; --range can widen it", p.Letter, p.Low, p.High))
		}
	}
}
