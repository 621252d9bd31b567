package dataset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/option"
)

// Inputs returns the width of the rows that a scan yields: one value for each selected column, and two for an angle.
func (l *Layout) Inputs() int { return l.Selected() + len(l.Angles) }

// OfInputs returns a layout that has a column for each input, and so can name the inputs. An angle's column is listed
// twice, as sin(NAME) and cos(NAME), so the result cannot be used to read data. Without angles it is l itself.
func (l *Layout) OfInputs() *Layout {
	if l == nil || len(l.Angles) == 0 {
		return l
	}
	inputs := *l
	inputs.Columns, inputs.Names, inputs.Channels, inputs.Angles = nil, nil, nil, nil
	for k, j := range l.indices() {
		name := fmt.Sprint("column ", j+1)
		if len(l.Names) > 0 {
			name = cmp.Or(l.Names[k], name)
		} else if len(l.Channels) > 0 {
			name = cmp.Or(l.Channels[k], name)
		}
		if l.isAngle(k) {
			inputs.Columns, inputs.Names = append(inputs.Columns, j+1, j+1), append(inputs.Names, "sin("+name+")", "cos("+name+")")
		} else {
			inputs.Columns, inputs.Names = append(inputs.Columns, j+1), append(inputs.Names, name)
		}
	}
	return &inputs
}

// isAngle reports whether selected column k, counted from 0, is an angle.
func (l *Layout) isAngle(k int) bool {
	_, found := slices.BinarySearch(l.Angles, k+1)
	return found
}

func (l *Layout) hasValidAngles() bool {
	last := 0
	for _, place := range l.Angles {
		if place <= last || place > l.Selected() {
			return false
		}
		last = place
	}
	return last == 0 || len(l.Shape) == 0
}

// appendInputs appends rows of the selected columns to dst, with a sine and a cosine in the place of each angle.
func (l *Layout) appendInputs(dst, rows []float64) []float64 {
	radians := 1.0
	if l.Degrees {
		radians = math.Pi / 180
	}
	for row := range slices.Chunk(rows, l.Selected()) {
		done := 0
		for _, place := range l.Angles {
			sin, cos := math.Sincos(radians * row[place-1])
			dst, done = append(append(dst, row[done:place-1]...), sin, cos), place
		}
		dst = append(dst, row[done:]...)
	}
	return dst
}

// ExpandAngles returns the rows of src, which holds the selected columns of the layout, with a sine and a cosine in the
// place of each angle. A [Set] does that itself.
func ExpandAngles(src Source, layout *Layout) Source { return expandedAngles{src, layout} }

type expandedAngles struct {
	src    Source
	layout *Layout
}

func (e expandedAngles) Columns() int { return e.layout.Inputs() }

func (e expandedAngles) Scan(ctx context.Context, visit func(Block) error) error {
	if e.src.Columns() != e.layout.Selected() {
		return fmt.Errorf("the rows have %d columns, and the layout of their angles has %d", e.src.Columns(), e.layout.Selected())
	}
	if err := e.layout.Validate(); err != nil {
		return err
	}
	var inputs []float64
	return e.src.Scan(ctx, func(b Block) error {
		if !b.Missing {
			inputs = e.layout.appendInputs(inputs[:0], b.Data)
			b.Data = inputs
		}
		return visit(b)
	})
}

// findAngles records in the layout which of the selected columns are angles: those that the options name, or the model's.
func (s *Set) findAngles() error {
	first, like := s.parts[0], s.opt.Like
	angles, err := s.askedAngles()
	switch {
	case err != nil:
		return err
	case like != nil && angles != nil && !slices.Equal(angles, like.Angles):
		return option.Errorf("%s: {angles} names other angles than the model was fitted with; leave it out, since a model "+
			"remembers its angles", first.Name)
	case like != nil:
		angles = like.Angles
	}
	switch {
	case len(angles) == 0 && s.opt.Degrees:
		return option.Invalidf("{degrees} needs {angles}, to say which columns are in degrees")
	case len(angles) == 0:
		return nil
	case s.opt.shape != nil:
		return option.Invalidf("{angles} adds columns, so the rows cannot have a {shape}")
	}
	s.layout.Angles, s.layout.Degrees, s.layout.Shape = angles, s.opt.Degrees || like != nil && like.Degrees, nil
	return nil
}

// askedAngles returns the places among the selected columns, from 1 and rising, of those that [Options.Angles] names.
func (s *Set) askedAngles() (places []int, err error) {
	first := s.parts[0]
	selected := first.request.Numbers
	if s.opt.Angles == "" {
		return nil, nil
	}
	columns := selected
	if s.opt.Angles != "all" || findColumn(first.Info, "all") >= 0 {
		if columns, err = selectColumnsFor("{angles}", first.Info, s.opt.Angles); err != nil {
			return nil, err
		}
	}
	placeOf := make([]int, first.Width)
	for k, j := range selected {
		placeOf[j] = k + 1
	}
	for _, j := range columns {
		if placeOf[j] == 0 {
			return nil, option.Errorf("%s: {angles} names %s, which is not among the inputs; see {columns}", first.Name, first.Title(j))
		}
		places = append(places, placeOf[j])
	}
	slices.Sort(places)
	return places, nil
}

// inputsOf returns the rows of b as a scan yields them. On the first scan it also notes the size of their angles.
func (sc *scanner) inputsOf(b *batch) []float64 {
	l := &sc.layout
	if len(l.Angles) == 0 {
		return b.Data
	}
	if sc.census.audit != nil {
		for _, i := range sc.usableRows() {
			for _, place := range l.Angles {
				sc.census.largestAngle = max(sc.census.largestAngle, math.Abs(b.Data[i*l.Selected()+place-1]))
			}
		}
	}
	b.inputs = l.appendInputs(b.inputs[:0], b.Data[:b.Rows*l.Selected()])
	return b.inputs
}

// angleWarnings warns of columns that wrap around and are not read as angles, and of angles that seem to be in the other unit.
func (s *Set) angleWarnings(a *audit.Audit) (warnings []string) {
	const turn, slack, leastRows = 2 * math.Pi, 1.001, 100
	wrapping := slices.DeleteFunc(a.Angles(), s.layout.isAngle)
	if len(wrapping) > 0 && s.opt.Paired {
		warnings = append(warnings, s.wrapWarning(a, wrapping))
	}
	switch c := s.census.Load(); {
	case s.layout.Degrees && c.largestAngle < slack*turn && c.complete >= leastRows:
		warnings = append(warnings, fmt.Sprintf("the angles are read as degrees, but none is beyond %.3g; if they are radians, "+
			"fit without --degrees", c.largestAngle))
	case !s.layout.Degrees && c.largestAngle > 2*turn && c.largestAngle < slack*360:
		warnings = append(warnings, fmt.Sprintf("the angles are read as radians, but reach %.4g; if they are degrees, give --degrees",
			c.largestAngle))
	}
	return warnings
}

// wrapWarning takes the selected columns that wrap around, and gives the flags that read them as angles.
func (s *Set) wrapWarning(a *audit.Audit, wrapping []int) string {
	var all []int
	for k, j := range s.parts[0].request.Numbers {
		if _, wraps := slices.BinarySearch(wrapping, k); wraps || s.layout.isAngle(k) {
			all = append(all, j)
		}
	}
	flags := "--angles " + s.columnsFlag(all)
	inRadians := slices.DeleteFunc(slices.Clone(wrapping), a.IsInDegrees)
	if len(inRadians) == 0 {
		flags += " --degrees"
	} else if len(inRadians) < len(wrapping) {
		flags += ", once those in degrees are converted to radians"
	}
	finding, remedy := "is an angle that wraps around", "its sine and cosine"
	if len(wrapping) > 1 {
		finding, remedy = "are angles that wrap around", "their sines and cosines"
	}
	return fmt.Sprintf("%s %s, so each jump by a whole turn looks like a fast change; use %s with %s",
		s.titles(wrapping), finding, remedy, flags)
}
