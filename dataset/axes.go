package dataset

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/array"
)

// HasTrials reports whether the data was divided by an axis of trials or by [Options.Sequence]. The layout may be nil.
func (l *Layout) HasTrials() bool {
	return l != nil && (slices.Contains(l.Axes, "trial") || l.Sequence != Key{})
}

// axesFor returns the names of the axes of an array of this shape: those of the options, or else those of the model if
// they give rows of its width. An array of a single trial may lack the axis of trials.
func (s *settings) axesFor(shape []int) []string {
	if s.axes != nil || s.Transpose || s.Like == nil || s.Like.Axes == nil || len(shape) == 0 {
		return s.axes
	}
	axes := s.Like.Axes
	if len(shape) == len(axes)-1 && shapeSize(shape[1:]) != s.Like.Width {
		axes = slices.DeleteFunc(slices.Clone(axes), func(name string) bool { return name == "trial" })
	}
	if len(shape) != len(axes) {
		return nil
	}
	width := 1
	for i, name := range axes {
		if name != "trial" && name != "time" {
			width *= shape[i]
		}
	}
	if width != s.Like.Width && width != s.Like.Selected() {
		return nil
	}
	return axes
}

// channelNames matches what people call the array that names the channels of another.
var channelNames = regexp.MustCompile(`(?i)^(channels|electrodes|sensors|(ch|chan|channel|feature|column)_?(names|labels))$`)

// findChannels records the names that an array beside the data gives its columns, if there is one.
func (s *Set) findChannels(ctx context.Context) {
	p := s.parts[0]
	for _, sibling := range p.siblings {
		name := sibling.Name[strings.LastIndexAny(sibling.Name, "./")+1:]
		if !channelNames.MatchString(name) || !array.IsVector(sibling.Shape) {
			continue
		}
		v, err := s.memberVector(ctx, p, name)
		if err != nil || v == nil || v.length != p.Width {
			continue // a fault in an array that nobody asked for is no error
		}
		names, err := v.head(ctx, v.length)
		if err != nil {
			continue
		}
		for _, j := range s.layout.indices() {
			s.layout.Channels = append(s.layout.Channels, names[j])
		}
		return
	}
}
