package moments

import (
	"context"

	"github.com/lento/lento/source"
)

// Paired returns src with only those rows of context that are the later row of one of its pairs, or lie before such a
// row: at most lag of them, at the end of a sequence. A pair belongs to the share of the data that has its earlier row.
func Paired(src source.Source, lag int) source.Source { return trimmed{src, lag} }

type trimmed struct {
	source.Source
	lag int
}

func (p trimmed) Scan(ctx context.Context, visit func(source.Block) error) error {
	wanted, afterContext := 0, false
	return p.Source.Scan(ctx, func(b source.Block) error {
		if !b.Context {
			b.Start, wanted, afterContext = b.Start || afterContext, p.lag, false
			if b.Missing {
				wanted = 0
			}
			return visit(b)
		}
		afterContext = true
		if b.Start || b.Missing {
			wanted = 0
		}
		rows := min(b.Rows, wanted)
		wanted -= rows
		if rows == 0 {
			return nil
		}
		later := source.Block{Rows: rows, Data: b.Data[:rows*p.Columns()], Context: true, Name: b.Name}
		if b.LogWeights != nil {
			later.LogWeights = b.LogWeights[:rows]
		}
		return visit(later)
	})
}
