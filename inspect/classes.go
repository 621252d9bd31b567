package inspect

import (
	"slices"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// classSampler samples the features of the rows of the [ShownGroups], each followed by the place of its class among those.
type classSampler struct {
	*Sample
	groups *decode.Groups
	shown  []int
}

func newClassSampler(d *decode.Decoder) classSampler {
	shown, _ := ShownGroups(d.Groups)
	return classSampler{newSample(MaxSampleRows / min(2, (d.Features()+1)/2)), d.Groups, shown}
}

// observe takes a block of features with their labels.
func (c classSampler) observe(b dataset.Block) {
	eachRow(b, func(i int, row []float64) {
		if row == nil {
			return
		}
		if place, ok := slices.BinarySearch(c.shown, c.groups.Index(b.Labels[i])); ok {
			c.add(row[:min(len(row), MaxSampledFeatures)], float64(place))
		}
	})
}

// classOrder is a classSampler that also counts the rows, and those whose class is not that of the row before.
type classOrder struct {
	classSampler
	rows, changes, last int
}

func (c *classOrder) observe(b dataset.Block) {
	c.classSampler.observe(b)
	for _, label := range b.Labels {
		class := c.groups.Index(label)
		if c.rows > 0 && class != c.last {
			c.changes++
		}
		c.rows, c.last = c.rows+1, class
	}
}

// keepsChanging reports whether a class lasts for fewer than four rows on average, which no trace could show.
func (c *classOrder) keepsChanging() bool { return 4*c.changes > c.rows }
