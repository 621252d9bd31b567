package dataset

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/dataset/internal/stamp"
	"github.com/lento/lento/dataset/internal/table"
)

const (
	// stepRows is how many times decide the usual step.
	stepRows = 4096
	// defaultMaxGap lies between one step and the two that a lost row leaves, and so allows for jitter.
	defaultMaxGap = 1.5
)

// sampling follows a part's times, and tells where they jump.
type sampling struct {
	step      float64 // the usual one; negative if time runs backwards, 0 if it never moves
	dayFirst  bool    // how to read 01/02/2024
	compact   bool    // 20240201 is a date and not a number
	hasStamps bool    // the times are dates or times of day, and not plain numbers
	// undecided is set if the first dates can all be read both ways, so that a later one may change dayFirst.
	undecided bool

	lastText string
	last     float64
	earliest float64 // the time that the first row had
	hasBegun bool
}

// advance returns the time from the last text to this one, or NaN if this is the first. It reports false if the text
// is no time.
func (p *sampling) advance(text string) (elapsed float64, ok bool) {
	s, isStamp := stamp.Parse(text)
	if p.compact {
		s, isStamp = stamp.ParseCompact(text)
	}
	now, valid := s.Seconds(p.dayFirst)
	switch {
	case !isStamp:
		if now = keyNumber(text); math.IsNaN(now) || math.IsInf(now, 0) {
			return 0, false
		}
	case !valid:
		// Until now the dates could be read both ways.
		p.dayFirst = !p.dayFirst
		now, _ = s.Seconds(p.dayFirst)
		if before, isStamp := stamp.Parse(p.lastText); isStamp {
			p.last, _ = before.Seconds(p.dayFirst)
		}
	}
	elapsed = now - p.last
	if p.lastText == "" {
		elapsed = math.NaN()
	}
	if isStamp && !s.HasDate && elapsed < -stamp.Day/2 && p.last < stamp.Day {
		elapsed += stamp.Day // past midnight
	}
	if !p.hasBegun {
		p.earliest, p.hasBegun = now, true
	}
	p.lastText, p.last, p.hasStamps = text, now, isStamp
	return elapsed, true
}

// isJump reports whether so much time between two rows ends a sequence. A repeated time does not, since a clock may
// tick more slowly than rows come.
func (p *sampling) isJump(elapsed, maxGap float64) bool {
	steps := elapsed / p.step
	const rounding = 1e-6
	return steps > maxGap*(1+rounding) || steps < 0
}

// isOverlap reports whether time went back, but not to its start, in the last step or in the rows that it passed over.
func (p *sampling) isOverlap(elapsed, passedOver float64) bool {
	return p.step > 0 && elapsed < 0.9*passedOver*p.step && p.last > p.earliest+1.1*passedOver*p.step
}

// format writes the length of a step for a message.
func (p *sampling) format(step float64) string {
	text := strconv.FormatFloat(math.Abs(step), 'g', 6, 64)
	if p.hasStamps {
		return text + " s"
	}
	return text
}

// measure returns the sampling of times when their dates are read one way, and how often they then jump.
func measure(times []string, dayFirst bool) (p sampling, jumps int) {
	p.compact = !slices.ContainsFunc(times, func(text string) bool {
		_, ok := stamp.ParseCompact(text)
		return !ok && text != ""
	})
	walker := sampling{dayFirst: dayFirst, compact: p.compact}
	var steps []float64
	for _, text := range times {
		if elapsed, ok := walker.advance(text); ok && elapsed != 0 && !math.IsNaN(elapsed) {
			steps = append(steps, elapsed)
		}
	}
	p.dayFirst = walker.dayFirst
	if len(steps) == 0 {
		return p, 0
	}
	slices.SortFunc(steps, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	direction := 0.0
	for _, step := range steps {
		direction += math.Copysign(1, step)
	}
	p.step = math.Copysign(steps[(len(steps)-1)/2], direction)
	for _, step := range steps {
		if p.isJump(step, defaultMaxGap) {
			jumps++
		}
	}
	if p.dayFirst != dayFirst {
		jumps = math.MaxInt // some date cannot be read this way
	}
	return p, jumps
}

// findTiming takes the usual step from p's first times, and sees whether units are interleaved under them.
func (s *Set) findTiming(ctx context.Context, p *part) error {
	s.findUnusedTime(p)
	if !p.keys[timeRole].exists() || p.isLive() { // see learnSampling
		return nil
	}
	head, err := p.firstKeys(ctx, timeRole, clockRole, sequenceRole, whereRole)
	if err != nil {
		return err
	}
	times := head[timeRole]
	joinTimes(times, head[clockRole])
	p.sampling = usualSampling(times)
	for _, text := range times {
		if text == "" {
			continue
		}
		when, _ := stamp.Parse(text)
		p.sampling.undecided = when.IsAmbiguous()
		if !p.sampling.undecided {
			break
		}
	}
	return s.findUnits(p, head)
}

// firstKeys returns the keys of p's first stepRows rows, for those of the roles that are in use.
func (p *part) firstKeys(ctx context.Context, wanted ...role) (head [roles][]string, err error) {
	req := table.Request{Wanted: func(int) bool { return false }, Surplus: p.request.Surplus}
	var inColumns []role
	for _, r := range wanted {
		if k := p.keys[r]; k.Column > 0 {
			req.Keys, inColumns = append(req.Keys, k.Column-1), append(inColumns, r)
		} else if k.vector != nil {
			if head[r], err = k.vector.head(ctx, stepRows); err != nil {
				return head, err
			}
		}
	}
	if inColumns == nil {
		return head, nil
	}
	var c table.Chunk
	rows := 0
	err = readTable(ctx, p.table, req, &c, func() error {
		n := min(c.Rows, stepRows-rows)
		for k, r := range inColumns {
			head[r] = append(head[r], c.Keys[k][:n]...)
		}
		rows += n
		if rows == stepRows {
			return io.EOF
		}
		return nil
	})
	return head, err
}

// usualSampling returns the sampling of times, with their dates read in the way that jumps least.
func usualSampling(times []string) sampling {
	monthFirst, monthJumps := measure(times, false)
	if first, _ := stamp.Parse(cmp.Or(times...)); !first.MayBeDayFirst() {
		return monthFirst
	}
	dayFirst, dayJumps := measure(times, true)
	if cmp.Or(cmp.Compare(dayJumps, monthJumps), cmp.Compare(math.Abs(dayFirst.step), math.Abs(monthFirst.step))) < 0 {
		return dayFirst
	}
	return monthFirst
}

// joinTimes appends each time of day to its date.
func joinTimes(dates, clocks []string) {
	for i, clock := range clocks {
		if clock == "" || dates[i] == "" {
			dates[i] = ""
		} else {
			dates[i] += " " + clock
		}
	}
}
