package dataset

import (
	"fmt"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/option"
)

// census is what a scan learns about the data, for the summary and the warnings.
type census struct {
	seen, complete, missing int // rows
	unlabelled, unweighted  int
	sequences               int
	recurring               string // a value of Sequence that came back after another
	columns                 []columnCensus
	largestAngle            float64
	timing                  timing
	spellings               spellings
	audit                   *audit.Audit // nil after the first scan, whose findings are kept
}

type columnCensus struct {
	lacks int // rows without a value here
	alone int // rows without a value here, and only here
}

func newCensus(width int) *census { return &census{columns: make([]columnCensus, width)} }

func (c *census) add(b Block) {
	if b.Context {
		return
	}
	if b.Missing {
		c.missing += b.Rows
		return
	}
	c.complete += b.Rows
	if b.Start || c.sequences == 0 {
		c.sequences++
	}
}

// worst returns the column that lacks the most values.
func (c *census) worst() (k int) {
	for j, column := range c.columns {
		if column.lacks > c.columns[k].lacks {
			k = j
		}
	}
	return k
}

func (s *Set) checkNotEmpty(c *census) error {
	switch k := c.worst(); {
	case c.complete > 0 || s.opt.shards > 1:
		return nil
	case c.seen == 0:
		return fmt.Errorf("%s: there are no rows of data", s.name())
	case c.missing == 0 && c.seen == 1:
		return option.Errorf("%s: its only row is not selected; see {rows} and {where}", s.name())
	case c.missing == 0:
		return option.Errorf("%s: none of its %d rows is selected; see {rows} and {where}", s.name(), c.seen)
	case c.unweighted >= c.missing:
		return option.Errorf("%s: every row lacks its "+s.opt.weightRole().marked(), s.name())
	case c.columns[k].lacks == 0:
		return option.Errorf("%s: every row lacks its {labels}, {sequence} or {time}", s.name())
	default:
		return option.Errorf("%s: every row lacks a value, and %s lacks %d of %d; leave it out with {columns}",
			s.name(), s.title(k), c.columns[k].lacks, c.missing)
	}
}
