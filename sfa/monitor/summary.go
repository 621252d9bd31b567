package monitor

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/internal/base/plural"
)

// Summary describes a run, with all that its control charts and contribution plots need.
type Summary struct {
	// Names holds the inputs' names, and Limits the limits that the rows were held to.
	Names  []string
	Limits Values
	// Onset is the row at which a known fault begins, or 0.
	Onset int
	// Rows counts all rows, Missing those that lack a value, and Unreadable those of them that had a fault.
	Rows, Missing, Unreadable int
	// Unscored counts the rows that have no statistic: the missing ones, and those that the delays and the means need.
	Unscored int
	// Episodes lists the first MaxEpisodes of all EpisodeCount.
	Episodes     []Episode
	EpisodeCount int
	// Tallies holds the alarms of each statistic, and Span those of the rows that leave the span of the training data.
	Tallies [len(Statistics)]Tally
	Span    Tally
	// Chart covers the run in at most MaxPoints points. Each but the last stands for Step rows, so with a Step of 1 it
	// holds every row's statistics.
	Chart []Point
	Step  int
	// Warnings are those of the run, and include that the model is uncalibrated.
	Warnings []string

	last    int // the number of the last row
	top     int
	open    openEpisode
	history int // the rows that go unscored after each gap
}

// Count is the number of alarms among the rows that could have been one.
type Count struct{ Rows, Alarms int }

// Rate returns the share of the rows that are alarms, or NaN if there are none.
func (c Count) Rate() float64 { return float64(c.Alarms) / float64(c.Rows) }

// Tally counts one kind of alarm.
type Tally struct {
	Count
	// Before counts the rows before the onset, whose alarms are false, and After the others, whose rate is the detection
	// rate. Without an onset, all rows are after it.
	Before, After Count
	// First is the number of the first row after the onset that is an alarm, or 0. Less the onset, it is the delay.
	First int
	// Contributions holds each input's mean share of the statistic in the alarms after the onset. For the span, it is the
	// share of those alarms that name the input. An alarm that is only waiting to end says nothing of the cause, and is left out.
	Contributions []float64
	waiting       int // such alarms
}

// add counts a row, and reports whether it is an alarm after the onset.
func (t *Tally) add(number, onset int, alarm bool) bool {
	side := &t.After
	if number < onset {
		side = &t.Before
	}
	t.Rows, side.Rows = t.Rows+1, side.Rows+1
	if !alarm {
		return false
	}
	t.Alarms, side.Alarms = t.Alarms+1, side.Alarms+1
	if t.First == 0 && number >= onset {
		t.First = number
	}
	return number >= onset
}

// MaxPoints bounds the length of a chart.
const MaxPoints = 4096

// Point stands for the rows of a chart from one number to another, both included.
type Point struct {
	From, To int
	// Time is that of the first row, if the source has times.
	Time string
	// Low and High hold each statistic's extremes, so that no alarm is lost, or NaN if no row has the statistic.
	Low, High Values
	// Alarms tells for each statistic whether any of the rows is an alarm.
	Alarms [len(Statistics)]bool
	// Missing and Outside count the rows that lack a value, and that leave the span.
	Missing, Outside int
}

// extend takes in the point after p.
func (p *Point) extend(next *Point) {
	p.To, p.Missing, p.Outside = next.To, p.Missing+next.Missing, p.Outside+next.Outside
	for s := range Statistics {
		p.Alarms[s] = p.Alarms[s] || next.Alarms[s]
		if next.Low[s] < p.Low[s] || math.IsNaN(p.Low[s]) {
			p.Low[s] = next.Low[s]
		}
		if next.High[s] > p.High[s] || math.IsNaN(p.High[s]) {
			p.High[s] = next.High[s]
		}
	}
}

func newSummary(m *Model, opt RunOptions) *Summary {
	s := &Summary{Names: m.Names(), Limits: m.Limits, Onset: opt.Onset, Step: 1, history: m.Options.history()}
	s.top = cmp.Or(opt.Top, DefaultTop)
	s.open = openEpisode{shares: make([]float64, m.Inputs()), terms: make([]float64, m.Inputs())}
	for _, t := range s.tallies() {
		t.Contributions = make([]float64, m.Inputs())
	}
	if !m.Calibrated() {
		s.Warnings = []string{Uncalibrated}
	}
	return s
}

func (s *Summary) tallies() []*Tally {
	return []*Tally{&s.Tallies[T2], &s.Tallies[Te2], &s.Tallies[S2], &s.Tallies[Se2], &s.Span}
}

func (s *Summary) add(rows []Row) {
	for i := range rows {
		row := &rows[i]
		point := Point{From: row.Number, To: row.Number, Time: row.Time, Low: row.Values, High: row.Values, Alarms: row.Alarms}
		if math.IsNaN(row.Values[T2]) {
			s.Unscored++
		}
		s.follow(row)
		if row.Missing {
			s.Missing, point.Missing = s.Missing+1, 1
		}
		if row.Fault != nil {
			s.Unreadable++
		}
		for k, v := range row.Values {
			t := &s.Tallies[k]
			if math.IsNaN(v) || !t.add(row.Number, s.Onset, row.Alarms[k]) {
				continue
			}
			if v <= s.Limits[k] {
				t.waiting++
			} else if row.Contributions[k] != nil {
				floats.AddScaled(t.Contributions, 1/v, row.Contributions[k])
			}
		}
		point.Outside = min(1, len(row.Outside))
		if !math.IsNaN(row.Values[T2]) && s.Span.add(row.Number, s.Onset, point.Outside > 0) {
			for _, j := range row.Outside {
				s.Span.Contributions[j]++
			}
		}
		s.plot(&point)
		s.Rows, s.last = s.Rows+1, row.Number
	}
}

// plot adds a row to the chart. When that is full, its points are joined in pairs.
func (s *Summary) plot(row *Point) {
	if s.Rows&(s.Step-1) != 0 {
		s.Chart[len(s.Chart)-1].extend(row)
		return
	}
	if len(s.Chart) == MaxPoints {
		for i := range MaxPoints / 2 {
			s.Chart[i] = s.Chart[2*i]
			s.Chart[i].extend(&s.Chart[2*i+1])
		}
		s.Chart, s.Step = s.Chart[:MaxPoints/2], 2*s.Step
	}
	s.Chart = append(s.Chart, *row)
}

// PositiveShares returns the Contributions with the negative ones set to 0, and the others scaled so that they add up to 1.
// Unlike the signed shares, none exceeds 1.
func (t *Tally) PositiveShares() []float64 {
	shares := make([]float64, len(t.Contributions))
	for j, share := range t.Contributions {
		shares[j] = max(share, 0)
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares
}

func (s *Summary) finish() {
	s.endEpisode()
	for _, t := range s.tallies() {
		floats.Scale(1/float64(max(1, t.After.Alarms-t.waiting)), t.Contributions)
	}
	warn := func(format string, args ...any) { s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...)) }
	if s.Onset > s.last {
		warn("--onset %d lies after the last row, which is row %d", s.Onset, s.last)
	}
	if s.Span.Rows == 0 {
		warn("no row has enough complete rows before it for the delays and the means, so nothing was monitored")
	} else if waiting := s.Unscored - s.Missing; 10*waiting > s.Rows && waiting > 2*s.history {
		warn("%d of %d rows are complete but unscored, since each gap costs the %s after it; if --time makes the gaps, see --max-gap",
			waiting, s.Rows, plural.Count(s.history, "row"))
	}
	if s.EpisodeCount > len(s.Episodes) {
		warn("only the first %d of %d episodes are listed; a fit with --smooth gives fewer", len(s.Episodes), s.EpisodeCount)
	}
	if s.Span.After.Alarms > 0 {
		warn("%s", s.describeSpan())
	}
	if s.Unreadable > 0 {
		warn("%d of %d lines could not be read, and count as missing rows", s.Unreadable, s.Rows)
	}
}

func (s *Summary) describeSpan() string {
	var names []string
	for _, c := range Largest(s.Span.Contributions, len(s.Names)) {
		names = append(names, s.Names[c.Input])
	}
	counted := ""
	if s.Span.After.Rows < s.Span.Rows {
		counted = " since the onset"
	}
	return fmt.Sprintf("%d of %d rows%s leave the span of the training data, from row %d on, in %s",
		s.Span.After.Alarms, s.Span.After.Rows, counted, s.Span.First, strings.Join(names, ", "))
}
