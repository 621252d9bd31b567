// Package monitor watches a process for faults with the slow features of its normal operation.
//
// A fit is linear SFA of rows with their delays, and keeps every feature s, each with its delta. The features are
// divided into the slow ones and the rest, and each group gives two statistics:
//
//	T2, Te2   the sum of s[t]^2: how far the process is from its usual state
//	S2, Se2   the sum of (s[t] - s[t-1])^2 / delta: how unusually it moves
//
// A statistic above its limit is an alarm. [Fit] sets the textbook limits, which assume independent Gaussian rows and
// known moments, and are far too tight for most plants. [Model.Calibrate] replaces them by quantiles of other normal data.
//
// With [Options.Smooth] all of this is done on moving means of the rows, and alarms are steady.
//
// No feature sees a direction in which the training data never moved, such as a constant valve or the difference of two
// identical sensors. A row that moves in one is outside the span, which is an alarm of its own.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/internal/slowness"
)

// The defaults of [Options].
const (
	DefaultConfidence = 0.99
	DefaultDigits     = 5
)

// Options configures a fit. The zero value takes no delays and runs on the CPU.
type Options struct {
	// Delays is the number of earlier rows that are stacked onto each row.
	Delays int `json:"delays"`
	// Slow is the number of slow features. By default they are those whose delta is at most the 0.9 quantile of the
	// standardised columns' own deltas.
	Slow int `json:"slow"`
	// Confidence is the share of normal rows that each limit should pass. The default is DefaultConfidence.
	Confidence float64 `json:"confidence"`
	// Digits is the number of significant digits that data files keep. Rounding to so many does not take a row outside
	// the span. The default is DefaultDigits.
	Digits int `json:"digits"`
	// Smooth, if more than 1, replaces each row by the mean of the last so many. An alarm then begins, and ends, only after
	// that many rows in a row call for it. Features that drift count less, and the first limits have a [SmoothedMargin].
	Smooth int `json:"smooth,omitempty"`
	// Backend does the work. The default is the CPU.
	Backend backend.Backend `json:"-"`
}

// Validate returns an error if the options are wrong for any data.
func (o Options) Validate() error {
	switch {
	case min(o.Delays, o.Slow) < 0:
		return errors.New("the number of delays and of slow features cannot be negative")
	case !(o.Confidence >= 0 && o.Confidence < 1):
		return fmt.Errorf("the confidence must lie between 0 and 1, such as 0.99, not at %v", o.Confidence)
	case o.Smooth < 0 || o.Smooth > MaxSmooth:
		return option.Errorf("{smooth} takes from 1 to %d rows, not %d", MaxSmooth, o.Smooth)
	case o.Digits != 0 && (o.Digits < 2 || o.Digits > 7):
		return fmt.Errorf("the number of digits must be from 2 to 7, not %d", o.Digits)
	}
	return nil
}

// onBackend runs work in a scope on b, or on the CPU if b is nil.
func onBackend(b backend.Backend, work func(s *backend.Scope) error) error {
	_, err := backends.Run(backends.Setup{Backend: b}, func(s *backend.Scope) (any, error) { return nil, work(s) })
	return err
}

// Fit learns normal operation from the sequences in src, which it reads once. The model has the textbook limits, with
// a margin if it is smoothed.
func Fit(ctx context.Context, src dataset.Source, opt Options) (*Model, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	m := &Model{Options: opt, Data: dataset.LayoutOf(src)}
	m.Delays, m.Options.Backend = opt.Delays, nil
	m.Options.Confidence, m.Options.Digits = cmp.Or(opt.Confidence, DefaultConfidence), cmp.Or(opt.Digits, DefaultDigits)
	if err := onBackend(opt.Backend, func(s *backend.Scope) error { return m.fit(ctx, s, src) }); err != nil {
		return nil, err
	}
	m.Limits = m.TextbookLimits()
	if opt.isSmoothed() {
		floats.Scale(SmoothedMargin, m.Limits[:])
	}
	m.Warnings = append(m.Warnings, Uncalibrated)
	return m, nil
}

func (m *Model) fit(ctx context.Context, s *backend.Scope, src dataset.Source) error {
	if err := checkMemory(s, src.Columns(), m.Delays); err != nil {
		return err
	}
	rows := &stretchSums{Source: dataset.Delay(m.Options.means(src), m.Delays)}
	sums, err := moments.GatherTemporal(ctx, s, rows, 1, nil)
	if err != nil {
		return err
	}
	if sums.Weights != nil {
		return moments.ErrWeighted
	}
	if sums.Pairs == 0 && m.Options.isSmoothed() {
		return option.Errorf("no sequence has the %d complete rows in a row that a pair needs with {smooth} %d and {delays} %d",
			m.Options.history()+2, m.Options.Smooth, m.Delays)
	}
	if sums.Pairs == 0 {
		return option.Errorf("no sequence has the %d complete rows in a row that a pair needs with {delays} %d", m.Delays+2, m.Delays)
	}
	p, err := slowness.ProblemOf(s, sums)
	if err != nil {
		return err
	}
	m.Samples, m.Pairs, m.Dim, m.Mean = sums.Count, sums.Pairs, len(p.Columns.Mean), p.Columns.Mean
	p.SetPrecision(m.precision())
	all, err := p.Solve(ctx, s, m.Dim)
	if err != nil {
		return err
	}
	isLost, err := p.IsRankLostToDrift(s, all.Weights)
	if err != nil {
		return err
	}
	if isLost {
		m.warn("%s", slowness.DriftWarning)
	}
	m.Rank, m.Delta, m.Weights = all.Rank, all.Delta, all.Weights
	if m.Rank >= m.Pairs {
		return option.Errorf("%d pairs of rows are too few to learn what is normal for %s; "+
			"use more rows, fewer {columns} or fewer {delays}, or see {transpose}", m.Pairs, plural.Count(m.Dim, "dimension"))
	} else if 2*m.Rank >= m.Pairs {
		m.warn("%s for %d pairs of rows overfit, so normal rows will look unusual; use more rows or fewer --delays",
			plural.Count(m.Rank, "dimension"), m.Pairs)
	}
	own, err := backend.Values(s, sums.Change.Diagonal())
	if err != nil {
		return err
	}
	m.deviation = make([]float64, m.Dim)
	var varying []float64
	for j, scale := range p.Columns.Standardizer() {
		own[j] *= scale * scale / float64(m.Pairs)
		if scale > 0 {
			m.deviation[j], varying = 1/scale, append(varying, own[j])
		}
	}
	m.divide(varying)
	m.findDrift(rows)
	return cmp.Or(m.findRelations(s, sums.Moments), m.findAxes(s, own), ctx.Err())
}

// divide sets the number of slow features, given the deltas of the columns that vary.
func (m *Model) divide(own []float64) {
	const share, rounding = 0.9, 1e-9
	m.Slow = min(m.Options.Slow, m.Rank)
	if m.Slow == 0 {
		deltas := tail{largest: own, count: len(own)}
		most := deltas.quantile(share)*(1+rounding) + leastDelta
		m.Slow = max(1, floats.Count(func(delta float64) bool { return delta <= most }, m.Delta))
	}
	if m.Options.Slow > m.Rank {
		m.warn("the data has rank %d, so it gives %s and not the %d asked for",
			m.Rank, plural.Count(m.Rank, "slow feature"), m.Options.Slow)
	}
	if m.Slow == m.Rank {
		m.warn("every feature counts as slow, so Te2 and Se2 are always 0; see --slow")
	}
}

// checkMemory refuses a job whose matrices cannot fit, before any is made.
func checkMemory(b backend.Backend, columns, delays int) error {
	const matrices, blockRows = 10, 3200 // at most, at once
	dim := float64(columns) * (float64(delays) + 1)
	if need, memory := 8*dim*(matrices*dim+blockRows), float64(b.Info().Memory); need > memory {
		return option.Errorf("%w: %d columns with %d delays have dimension %.0f, so the fit takes %s, where %s is available; "+
			"use fewer {columns} or {delays}", backend.ErrMemory, columns, delays, dim, hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}

func (m *Model) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}
