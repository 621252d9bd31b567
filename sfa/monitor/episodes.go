package monitor

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// Episode is a stretch of rows that are all alarms of some kind. Rows without a verdict, such as missing ones, do not end it.
// A new file or sequence does.
type Episode struct {
	// Start and End are the numbers of its first and last alarms. The times are theirs, if the source has times.
	Start, End         int
	StartTime, EndTime string
	// Statistics tells which of them raised an alarm in it, and Span whether a row left the span of the training data.
	Statistics [len(Statistics)]bool
	Span       bool
	// Contributions holds the inputs with the largest mean share in its alarms, the largest first.
	Contributions []Contribution
}

// Kinds names the kinds of alarm in the episode: "span", and the statistics.
func (e *Episode) Kinds() (kinds []string) {
	if e.Span {
		kinds = append(kinds, "span")
	}
	for _, s := range Statistics {
		if e.Statistics[s] {
			kinds = append(kinds, s.String())
		}
	}
	return kinds
}

const (
	// MaxEpisodes bounds the episodes that a summary lists.
	MaxEpisodes = 1 << 16
	// DefaultTop is the default of [RunOptions.Top].
	DefaultTop = 3
)

// openEpisode is an episode that has not ended yet.
type openEpisode struct {
	Episode
	shares []float64 // of each input, summed over the alarms
	terms  []float64 // of each input, in the current row
	alarms int
}

// follow begins, extends or ends an episode with the next row.
func (s *Summary) follow(row *Row) {
	isAlarm := row.IsAlarm()
	if row.beginsUnit || !isAlarm && !row.isUndecided && !math.IsNaN(row.Values[T2]) {
		s.endEpisode()
	}
	if !isAlarm {
		return
	}
	e := &s.open
	if e.Start == 0 {
		e.Start, e.StartTime = row.Number, row.Time
	}
	e.End, e.EndTime = row.Number, row.Time
	// The row's shares come from its statistics together, since a small one alone can have large terms of either sign.
	// An alarm that is only waiting to end says nothing of the cause.
	clear(e.terms)
	for k, contributions := range row.Contributions {
		e.Statistics[k] = e.Statistics[k] || row.Alarms[k]
		if contributions != nil && row.Values[k] > s.Limits[k] {
			floats.Add(e.terms, contributions)
		}
	}
	for j, term := range e.terms {
		e.terms[j] = max(term, 0)
	}
	if total := floats.Sum(e.terms); total > 0 {
		floats.AddScaled(e.shares, 1/total, e.terms)
		e.alarms++
	}
	for _, j := range row.Outside {
		e.shares[j] += 1 / float64(len(row.Outside))
	}
	if row.Outside != nil {
		e.Span = true
		e.alarms++
	}
}

func (s *Summary) endEpisode() {
	e := &s.open
	if e.Start == 0 {
		return
	}
	s.EpisodeCount++
	if len(s.Episodes) < MaxEpisodes {
		floats.Scale(1/float64(max(1, e.alarms)), e.shares)
		e.Contributions = Largest(e.shares, s.top)
		e.StartTime, e.EndTime = strings.Clone(e.StartTime), strings.Clone(e.EndTime) // they may be parts of a large text
		s.Episodes = append(s.Episodes, e.Episode)
	}
	clear(e.shares)
	*e = openEpisode{shares: e.shares, terms: e.terms}
}
