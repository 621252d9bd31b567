package hierarchy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/expansion"
)

// Presets returns the names that [Preset] takes.
func Presets() []string { return []string{"auto", "paper", "pairs", "overlap"} }

// Preset returns a named network for inputs of the given shape:
//
//	auto     fits itself to any shape
//	paper    Figure 1 of Escalante and Wiskott, from 135 x 135 pixels to 40 features
//	pairs    takes patches of 4 x 4 to 8 components, and merges pairs of nodes, across and down in turn
//	overlap  has overlapping fields, shared weights, qexp and clipping, for 32 x 32 pixels or 8 more at a time
func Preset(name string, input Shape) (Network, error) {
	switch strings.ToLower(name) {
	case "auto":
		return auto(input), nil
	case "pairs":
		return pairs(input), nil
	case "paper":
		return Parse(`field=5x5 pca=16 expansion=0.8exp outputs=16 weights=shared
			field=3x3 pca=60 expansion=0.8exp outputs=30 weights=shared
			field=3x3 pca=80 expansion=0.8exp outputs=40
			field=3x3 pca=120 expansion=0.8exp outputs=40`, "")
	case "overlap":
		return Parse(`field=8 stride=4 sfa=16 expansion=qexp outputs=16 clip=4 weights=shared
			field=3 stride=2 sfa=16 expansion=qexp outputs=16 clip=4 weights=shared
			field=all sfa=16 expansion=qexp outputs=10 clip=4`, "")
	}
	return nil, fmt.Errorf("there is no network %q: the presets are %s", name, strings.Join(Presets(), ", "))
}

// merging is the layer above the first in auto and pairs. Its expansion is the best of the paper's.
func merging() Layer {
	e, _ := expansion.Parse("qexp/q2") // a valid name
	return Layer{Expansion: e, Outputs: 12}
}

func pairs(input Shape) Network {
	const patch = 4
	n := Network{{Field: []int{patch}, PCA: 8}}
	if input.Height == 1 {
		n[0].Field[0] = patch * patch
	}
	// For a size that does not fit, this is the network of the next power of 2, whose error then names that size.
	grid := [2]int{(input.Height + patch - 1) / patch, (input.Width + n[0].Field[0] - 1) / n[0].Field[0]}
	for grid != [2]int{1, 1} && min(grid[0], grid[1]) > 0 {
		l, axis := merging(), longer(grid)
		l.Field = []int{1, 1}
		l.Field[axis], grid[axis] = 2, (grid[axis]+1)/2
		n = append(n, l)
	}
	return n
}

// longer returns the axis with more nodes, and across if they tie.
func longer(grid [2]int) int {
	if grid[0] > grid[1] {
		return 0
	}
	return 1
}

// auto is pairs for any size: fields overlap by what is left over. Layers of many nodes share their weights, and merge
// along both axes at once.
func auto(input Shape) Network {
	const separate, components = 64, 24 // the most nodes with weights of their own, and inputs of an expansion
	grid := [2]int{input.Height, input.Width}
	cover := func(l Layer, steps ...int) Layer {
		l.Stride = slices.Clone(steps)
		for axis, step := range steps {
			l.Stride[axis] = max(1, min(step, grid[axis]))
			l.Field = append(l.Field, l.Stride[axis]+grid[axis]%l.Stride[axis])
			grid[axis] /= l.Stride[axis]
		}
		l.Shared = grid[0]*grid[1] > separate
		return l
	}
	patch := []int{4, 4}
	if input.Height == 1 {
		patch = []int{1, 16}
	}
	n := Network{cover(Layer{}, patch...)}
	inputs := n[0].Field[0] * n[0].Field[1] * input.Channels
	if grid[0]*grid[1] <= 1 {
		top := merging()
		top.PCA = min(inputs, components)
		top.Outputs = min(top.Outputs, top.Expansion.Dim(top.PCA))
		return Network{top}
	}
	n[0].PCA = min(inputs, 4+4*input.Channels, components)
	for grid[0]*grid[1] > 1 {
		steps := []int{2, 2}
		if grid[0]*grid[1] <= 2*separate {
			steps[1-longer(grid)] = 1
		}
		l := cover(merging(), steps...)
		if l.Field[0]*l.Field[1]**n[len(n)-1].last() > components {
			l.PCA = components
		}
		n = append(n, l)
	}
	return n
}
