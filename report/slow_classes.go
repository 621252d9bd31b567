package report

import (
	"math"

	"github.com/lento/lento/report/internal/chart"
)

// classes adds the decoder's classes over the features, if it has classes.
func (s *slowPage) classes() {
	if d := s.found.Decoder; d != nil && !d.Groups.Quantity && d.Means != nil {
		s.ellipses(newClasses(d.Groups), d, s.found.ByClass)
	}
}

// tracesByClass takes the place of the traces for rows whose order means nothing.
func (s *slowPage) tracesByClass() {
	const goldenRatio, spread = 1.618033988749895, 0.7
	c, all := newClasses(s.found.Decoder.Groups), groupNames(s.found.Decoder.Groups)
	rows := s.found.ByClass.Rows
	names := each(c.shown, func(group int) string { return all[group] })
	k := min(len(rows[0])-1, 6)
	var panels []chart.Panel
	for feature, name := range numbered("feature", k) {
		dots := series(len(names), func(place int) chart.Dots {
			return chart.Dots{Style: chart.Style{Color: chart.Faint(c.style(place).Color, 0.6)}, Radius: 1.5}
		})
		for i, row := range rows {
			place := row[len(row)-1]
			_, offset := math.Modf(float64(i) * goldenRatio) // which spreads the dots evenly, and alike in every run
			d := &dots[int(place)]
			d.X, d.Y = append(d.X, row[feature]), append(d.Y, place+spread*(offset-0.5))
		}
		panels = append(panels, chart.Panel{
			X: chart.Axis{Label: name}, Y: chart.Axis{Label: "class", Names: names},
			Marks: each(dots, func(d chart.Dots) chart.Mark { return d }),
		})
	}
	caption := "The slowest features of " + count(len(rows), "row") + " of the data, class by class. A feature tells apart the " +
		"classes whose dots do not overlap." + firstOf(k, len(s.delta), "feature")
	s.add("traces", "Features by class", caption, grid(panels, 3, 235, max(90, 18*float64(len(names)))))
}
