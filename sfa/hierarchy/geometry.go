package hierarchy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/option"
)

// Shape says how a row is laid out as a picture. A signal along one axis has a Height of 1.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
	// Planar is set if the channels come one after another, and not pixel by pixel.
	Planar bool `json:"planar,omitempty"`
}

// Channels says which axis of an array holds the channels.
type Channels string

// The places of the channels. By default there are none with up to two axes, and of three they are the shorter of the
// first and the last.
const (
	ChannelsFirst Channels = "first"
	ChannelsLast  Channels = "last"
)

// ShapeOf returns the shape of rows with the given axes, of which the last varies fastest.
func ShapeOf(axes []int, channels Channels) (Shape, error) {
	for len(axes) > 3 && slices.Contains(axes, 1) {
		axes = slices.Delete(slices.Clone(axes), slices.Index(axes, 1), slices.Index(axes, 1)+1)
	}
	if len(axes) == 3 && channels == "" {
		channels = ChannelsLast
		if axes[0] < axes[2] {
			channels = ChannelsFirst
		}
	}
	s := Shape{Height: 1, Channels: 1}
	switch {
	case channels != "" && channels != ChannelsFirst && channels != ChannelsLast:
		return s, fmt.Errorf("the channels come %s or %s, not %q", ChannelsFirst, ChannelsLast, channels)
	case len(axes) == 0 || len(axes) > 3:
		return s, option.Errorf("a row has %d axes, and a network takes at most a height, a width and channels; "+
			"name the others with {axes}, as in trial,time,h,w,channel", len(axes))
	case channels != "" && len(axes) == 1:
		return s, option.Errorf("the rows are flat, so they have no axis of channels; give their {shape}")
	case channels == ChannelsFirst:
		s.Channels, s.Planar, axes = axes[0], axes[0] > 1, axes[1:]
	case channels == ChannelsLast:
		s.Channels, axes = axes[len(axes)-1], axes[:len(axes)-1]
	}
	s.Width = axes[len(axes)-1]
	if len(axes) == 2 {
		s.Height = axes[0]
	}
	if s.Width == 1 {
		s.Height, s.Width = 1, s.Height
	}
	return s, nil
}

// ShapeOfLayout is [ShapeOf] for rows that were read from files. A row without a shape is a signal of one channel.
func ShapeOfLayout(frames dataset.Layout, channels Channels) (Shape, error) {
	axes := frames.Shape
	if len(axes) == 0 {
		axes = []int{frames.Inputs()}
	}
	if channels == "" && frames.Colour && len(axes) == 3 && axes[2] == 3 {
		channels = ChannelsLast // even if the pictures are under three pixels high
	}
	return ShapeOf(axes, channels)
}

// Len returns the number of values in a row.
func (s Shape) Len() int { return s.Height * s.Width * s.Channels }

// String gives the height, unless it is 1, and the width and the channels.
func (s Shape) String() string {
	return fmt.Sprintf("%s x %d", s.extent(s.Height, s.Width), s.Channels)
}

// extent writes a size without the height that a signal lacks.
func (s Shape) extent(height, width int) string {
	if s.Height == 1 && height == 1 {
		return fmt.Sprint(width)
	}
	return fmt.Sprintf("%d x %d", height, width)
}

// Size is what a layer comes to for a given input.
type Size struct {
	// Grid, Field and Stride are each a height and a width. Grid counts the nodes.
	Grid   [2]int `json:"grid"`
	Field  [2]int `json:"field"`
	Stride [2]int `json:"stride"`
	// A node's width in its field, after the reduction, after the expansion, and at the end.
	Inputs  int `json:"inputs"`
	Reduced int `json:"reduced"`
	Dim     int `json:"dim"`
	Outputs int `json:"outputs"`
}

// Nodes returns the number of nodes.
func (s Size) Nodes() int { return s.Grid[0] * s.Grid[1] }

// shape returns that of the layer's outputs.
func (s Size) shape() Shape { return Shape{Height: s.Grid[0], Width: s.Grid[1], Channels: s.Outputs} }

// columns lists the columns of the input that each node takes, node after node: row by row, with the channels last.
func (s Size) columns(in Shape) []int {
	pixel, channel := in.Channels, 1
	if in.Planar {
		pixel, channel = 1, in.Height*in.Width
	}
	columns := make([]int, 0, s.Nodes()*s.Inputs)
	for node := range s.Nodes() {
		top, left := node/s.Grid[1]*s.Stride[0], node%s.Grid[1]*s.Stride[1]
		for i := range s.Inputs {
			at := i / in.Channels
			columns = append(columns, ((top+at/s.Field[1])*in.Width+left+at%s.Field[1])*pixel+i%in.Channels*channel)
		}
	}
	return columns
}

// along returns an extent's height for axis 0 and its width for axis 1.
func along(extent []int, axis int) int { return extent[min(axis, len(extent)-1)] }

// cover lays the layer's fields over n places along an axis. There are no nodes if they do not fit.
func (l Layer) cover(n, axis int, signal bool) (field, stride, nodes int) {
	if len(l.Field) == 0 || signal && axis == 0 && len(l.Field) == 1 {
		return n, n, 1
	}
	field = along(l.Field, axis)
	stride = field
	if len(l.Stride) > 0 {
		stride = along(l.Stride, axis)
	}
	if n < field || (n-field)%stride != 0 {
		return field, stride, 0
	}
	return field, stride, (n-field)/stride + 1
}

// Sizes returns the size of each layer. No step of a node gets more outputs than it has inputs. If the network does not
// fit, the error names the layer, and the nearest sizes of input that would.
func (n Network) Sizes(input Shape) ([]Size, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if min(input.Height, input.Width, input.Channels) < 1 || float64(input.Height)*float64(input.Width)*float64(input.Channels) > most {
		return nil, fmt.Errorf("the input cannot have the shape %s: a frame holds 1 to %d values", input, most)
	}
	sizes, in := make([]Size, len(n)), input
	for i, l := range n {
		s := &sizes[i]
		for axis, places := range [2]int{in.Height, in.Width} {
			s.Field[axis], s.Stride[axis], s.Grid[axis] = l.cover(places, axis, input.Height == 1)
		}
		if s.Nodes() == 0 {
			return nil, fmt.Errorf("layer %d does not fit: fields of %s at a stride of %s cannot cover its input of %s; %w", i+1,
				input.extent(s.Field[0], s.Field[1]), input.extent(s.Stride[0], s.Stride[1]), input.extent(in.Height, in.Width),
				n.nearest(input))
		}
		s.Inputs = s.Field[0] * s.Field[1] * in.Channels
		s.Reduced = min(s.Inputs, cmp.Or(l.PCA, l.SFA, s.Inputs))
		s.Dim = l.Expansion.Dim(s.Reduced)
		s.Outputs = min(s.Dim, cmp.Or(l.Outputs, s.Dim))
		if widest := float64(s.Nodes()) * float64(max(s.Inputs, s.Outputs)); widest > 4*most {
			return nil, fmt.Errorf("layer %d has %.0f values for each frame, which is too many; use a larger stride", i+1, widest)
		}
		in = s.shape()
	}
	if in.Height*in.Width > 1 {
		return nil, fmt.Errorf("layer %d is the last, and has %s nodes where it needs one: add a layer with field=all, or note that %w",
			len(n), input.extent(in.Height, in.Width), n.nearest(input))
	}
	return sizes, nil
}

// nearest returns, as the end of an error, the sizes next to that of input which the network fits.
func (n Network) nearest(input Shape) error {
	fits := func(places, axis int) bool {
		for _, l := range n {
			if _, _, places = l.cover(places, axis, input.Height == 1); places == 0 {
				return false
			}
		}
		return places == 1
	}
	var below, above [2]int
	for axis, size := range [2]int{input.Height, input.Width} {
		find := func(step int) int {
			for places := size; places > 0 && places < max(1<<16, 4*size); places += step {
				if fits(places, axis) {
					return places
				}
			}
			return 0
		}
		less, more := find(-1), find(1)
		below[axis], above[axis] = cmp.Or(less, more), cmp.Or(more, less)
	}
	if min(below[0], below[1]) == 0 {
		return option.Errorf("the network fits no input of about this size, but {network} auto does")
	}
	sizes := slices.Compact([]string{input.extent(below[0], below[1]), input.extent(above[0], above[1])})
	advice := fmt.Sprintf("the network fits an input of %s, and the data is %s",
		strings.Join(sizes, " or "), input.extent(input.Height, input.Width))
	if input.Height == 1 {
		advice += " (give pictures their {shape})"
	} else if input.Channels == 1 && 4*min(input.Height, input.Width) <= max(input.Height, input.Width) {
		advice += " (give a signal its {channels}, and a film whose time comes last its {axes})"
	}
	return option.Errorf(advice)
}

// Work estimates the floating-point operations of training on this many frames. It is 0 if the network does not fit.
func (n Network) Work(input Shape, frames float64) (work float64) {
	sizes, _ := n.Sizes(input)
	for _, s := range sizes {
		work += frames * float64(s.Nodes()) * (math.Pow(float64(s.Inputs), 2) + math.Pow(float64(s.Dim), 2))
	}
	return work
}
