package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
)

// timing is what a scan learns about the times: those of [Options.Time], or else those of a column that was left out.
type timing struct {
	jumps   int // that ended a sequence
	skips   int // those jumps that are no longer than two usual steps
	repeats int // rows with the time of the row before
	steps   int // rows whose time was compared with that of the row before

	// change is the first long run of steps that are not the usual one, and unusual the current run.
	change, unusual stepRun

	// overlap is the first row after a restart from a checkpoint, which repeats the times since then.
	overlap *audit.Place

	// Of a column that was left out:
	gaps, restarts int
	lost           float64     // usual steps in the gaps
	first          audit.Place // of those gaps and restarts

	samplings []partSampling // the first part's, and the first that differs from it
}

// stepRun is consecutive steps that are all shorter than the usual one, or all longer.
type stepRun struct {
	first   audit.Place
	count   int
	elapsed float64
	usual   sampling
}

type partSampling struct {
	name string
	sampling
}

// noteSampling records the sampling of a part that has been read.
func (t *timing) noteSampling(name string, p sampling) {
	if p.step != 0 && (len(t.samplings) == 0 || len(t.samplings) == 1 && !isSameStep(t.samplings[0].step, p.step)) {
		t.samplings = append(t.samplings, partSampling{name, p})
	}
}

// isSameStep allows for jitter, and for months of different lengths.
func isSameStep(a, b float64) bool { return math.Abs(a-b) <= 0.1*math.Abs(a) }

// findUnusedTime picks the column that tells the time, if the rows will be paired without it. A scan then samples it.
func (s *Set) findUnusedTime(p *part) {
	if !s.opt.Paired || p.keys[timeRole].exists() {
		return
	}
	best := -1
	for j, c := range p.Columns {
		if p.isKey(j, labelRole, sequenceRole, whereRole, groupRole, weightRole, logWeightRole) {
			continue
		}
		if c.Kind == table.Date || c.Kind == table.Clock || c.Kind == table.Counter && table.IsTimeName(c.Name) {
			best = j
			break
		}
		if c.Kind == table.Counter && !p.Named {
			best = j // the last, since a row number comes before a time
		}
	}
	if best < 0 {
		return
	}
	p.unusedTime = []int{best}
	if next := best + 1; next < p.Width && p.Column(best).Kind == table.Date && p.Column(next).Kind == table.Clock &&
		!p.isKey(next, labelRole, sequenceRole, whereRole, groupRole) {
		p.unusedTime = append(p.unusedTime, next)
	}
}

// timeWatch follows a part's unused times. It has them in full for the first rows, and then for one row in many.
type timeWatch struct {
	waiting  []timeSample // until there are enough to tell the time step
	isKnown  bool         // the sampling
	sampling sampling
	jitter   float64 // by how many usual steps a step differs from the usual one without being a gap
	lastRow  int
	isBroken bool // a sequence has ended since the last sample
}

type timeSample struct {
	text   string
	row    int
	begins bool
}

// longGap is the length, in usual steps, beyond which a gap gets a warning if the rows around it are paired.
const longGap = 10

// watchTimes takes the unused times of b, which are its last keys.
func (sc *scanner) watchTimes(b *batch) error {
	if !sc.isWatching {
		return nil
	}
	w, keys := &sc.watch, b.Keys[len(b.Keys)-len(sc.part.unusedTime):]
	for i, state := range sc.states {
		w.isBroken = w.isBroken || state != 0
		if !table.IsSampled(sc.row+i) || state&dropped != 0 || keys[0][i] == "" {
			continue
		}
		sample := timeSample{keys[0][i], sc.row + i, w.isBroken}
		if len(keys) > 1 {
			sample.text += " " + keys[1][i]
		}
		w.waiting, w.isBroken = append(w.waiting, sample), state&^begins != 0
	}
	if w.isKnown || sc.row+b.Rows >= table.HeadRows {
		sc.judgeTimes()
	}
	return nil
}

// judgeTimes counts the gaps, restarts and repeats among the samples that wait.
func (sc *scanner) judgeTimes() {
	w, t := &sc.watch, &sc.census.timing
	if !w.isKnown {
		var head []string
		for _, sample := range w.waiting {
			if sample.row < table.HeadRows {
				head = append(head, sample.text)
			}
		}
		w.sampling, w.isKnown = usualSampling(head), true
	}
	for _, sample := range w.waiting {
		elapsed, ok := w.sampling.advance(sample.text)
		rows := float64(sample.row - w.lastRow)
		w.lastRow = sample.row
		if ok && sample.begins && w.sampling.isOverlap(elapsed, rows-1) && (rows == 1 || w.jitter < 0.1) {
			sc.noteOverlap(t, sample.row)
		}
		if !ok || sample.begins || math.IsNaN(elapsed) || w.sampling.step == 0 {
			continue
		}
		if rows == 1 {
			t.noteStep(elapsed, &w.sampling, audit.Place{File: sc.partIndex, Row: sample.row})
		}
		steps := elapsed / w.sampling.step
		excess, allowed := steps-rows, longGap+(rows-1)*w.jitter
		switch {
		case steps < -1, excess < -allowed:
			t.restarts++
		case excess > allowed:
			t.gaps, t.lost = t.gaps+1, t.lost+excess
		case rows == 1:
			w.jitter = max(w.jitter, math.Abs(excess))
		}
		if t.gaps+t.restarts == 1 && t.first == (audit.Place{}) {
			t.first = audit.Place{File: sc.partIndex, Row: sample.row}
		}
	}
	w.waiting = w.waiting[:0]
}

// noteOverlap records that time goes back where a sequence begins, unless the sequences are trials or have a key.
func (sc *scanner) noteOverlap(t *timing, row int) {
	if t.overlap == nil && !sc.part.keys[sequenceRole].exists() && sc.part.Steps == 0 {
		t.overlap = &audit.Place{File: sc.partIndex, Row: row}
	}
}

// noteStep takes the time from the row before to the one at the given place.
func (t *timing) noteStep(elapsed float64, usual *sampling, at audit.Place) {
	const tolerance, longRun = 1.25, 30 // jitter does not stay on one side for so many steps
	t.steps++
	if elapsed == 0 {
		t.repeats++
	}
	run, steps := &t.unusual, elapsed/usual.step
	if usual.step == 0 || steps <= 0 || steps > 1/tolerance && steps < tolerance {
		run.count = 0
		return
	}
	if run.count == 0 || run.first.File != at.File || (run.elapsed/usual.step > float64(run.count)) != (steps > 1) {
		*run = stepRun{first: at, usual: *usual}
	}
	run.count, run.elapsed = run.count+1, run.elapsed+elapsed
	if run.count == longRun && t.change.count == 0 {
		t.change = *run
	}
}

// timeWarnings words what is amiss with the times of so many rows, without the name of the data.
func (s *Set) timeWarnings(t *timing, rows int) (warnings []string) {
	add := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	first := s.parts[0]
	if 5*t.jumps > rows {
		add("--time jumps at %d of %d rows, and each jump ends a sequence; the methods assume even steps, "+
			"and --max-gap allows longer ones", t.jumps, rows)
	} else if s.opt.Paired && t.skips >= 5 && 50*t.skips > rows {
		add("--time skips one step at %d of %d rows, and each skip ends a sequence; if the times are merely rounded, "+
			"or a lost row does no harm, give --max-gap 2", t.skips, rows)
	}
	if c := t.change; c.count > 0 && s.opt.Paired {
		add("the time step is mostly %s, but %s from %s; the methods assume one step, so resample the rows, or select some with --rows",
			c.usual.format(c.usual.step), c.usual.format(c.elapsed/float64(c.count)), s.rowTitle(c.first))
	}
	if 100*t.repeats > t.steps && (first.unusedTime == nil || s.mayNameUnits(first)) {
		add("%.0f%% of the rows repeat the time of the row before, and are paired with it; if they are of different units, "+
			"give --time with --where or --sequence; if they are copies, remove them", 100*float64(t.repeats)/float64(t.steps))
	}
	if t.overlap != nil && s.opt.rows == nil {
		add("time goes back at a restart, by %s, so some times count twice; leave out the older of their rows with --rows",
			s.rowTitle(*t.overlap))
	}
	const manySteps = 100
	if first.unusedTime != nil && (t.restarts > 0 || t.lost >= min(manySteps, float64(rows)/10) && t.gaps > 0) {
		what := "has " + plural.Count(t.gaps, "long gap")
		if t.restarts > 0 {
			what = "goes back " + plural.Count(t.restarts, "time")
		}
		add("the time in %s %s, first by %s; without --time %s, pairs of rows cross such breaks",
			first.Title(first.unusedTime[0]), what, s.rowTitle(t.first), s.columnFlag(first.unusedTime[0]))
	}
	return append(warnings, s.samplingWarnings(t.samplings)...)
}

// mayNameUnits reports whether p has a column that could tell apart the rows of one time. Without one, times that
// repeat are those of a clock that ticks more slowly than the rows come.
func (s *Set) mayNameUnits(p *part) bool {
	return slices.ContainsFunc(s.freeColumns(p, table.Text, table.Number), func(j int) bool {
		c := p.Column(j)
		return c.Kind == table.Text && !c.Blank || sequenceNames.MatchString(c.Name)
	})
}

// samplingWarnings compares the steps of the files with each other, and with the model's.
func (s *Set) samplingWarnings(samplings []partSampling) (warnings []string) {
	if len(samplings) == 0 || !s.opt.Paired && s.opt.Like != nil {
		return nil
	}
	add := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	trained := 0.0
	if s.opt.Like != nil {
		trained = s.opt.Like.Step
	}
	if i := slices.IndexFunc(samplings, func(p partSampling) bool { return p.step < 0 }); i >= 0 && trained >= 0 {
		where := ""
		if len(s.parts) > 1 {
			where = " in " + samplings[i].name
		}
		add("time runs backwards%s, so delays and monitors take later rows for earlier ones; put the oldest row first", where)
	} else if i < 0 && trained < 0 {
		add("time ran backwards in the model's data, but here it runs forwards; fit the model with the oldest row first")
	}
	a, b := samplings[0], samplings[len(samplings)-1]
	if !isSameStep(math.Abs(a.step), math.Abs(b.step)) {
		add("the time steps differ: %s in %s and %s in %s; the methods assume one step, so resample the files to it",
			a.format(a.step), a.name, b.format(b.step), b.name)
	} else if trained != 0 && !isSameStep(math.Abs(trained), math.Abs(a.step)) {
		add("the time step is %s, but the model's was %s; its results hold only for that step", a.format(a.step), a.format(trained))
	}
	return warnings
}
