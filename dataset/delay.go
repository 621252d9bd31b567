package dataset

import (
	"context"
	"fmt"

	"github.com/lento/lento/dataset/internal/table"
)

// Delay returns a source in which each row of src is followed, in the same row, by that many earlier ones, the latest
// first. The first rows of each sequence have no such past, and are missing. Labels and times are the current row's.
func Delay(src Source, delays int) Source {
	if delays == 0 {
		return src
	}
	return &delayed{src: src, delays: delays}
}

type delayed struct {
	src    Source
	delays int
}

func (d *delayed) valid() bool {
	return d.delays > 0 && d.delays < table.MaxColumns/max(d.src.Columns(), 1)
}

func (d *delayed) Columns() int {
	if !d.valid() {
		return d.src.Columns() // Scan reports the fault
	}
	return d.src.Columns() * (d.delays + 1)
}

func (d *delayed) Scan(ctx context.Context, visit func(Block) error) error {
	if !d.valid() {
		return &OptionError{"delays", fmt.Sprint(d.delays),
			fmt.Sprintf("it must not be negative, nor give rows of more than %d columns", table.MaxColumns)}
	}
	width, wide := d.src.Columns(), d.Columns()
	var (
		past    = make([]float64, wide-width) // the rows before the current one, the latest first
		seen    int                           // rows of the current sequence so far
		stacked []float64
	)
	return d.src.Scan(ctx, func(b Block) error {
		if b.Start || b.Missing {
			seen = 0
		}
		if b.Missing {
			return visit(b)
		}
		for from := 0; from < b.Rows; {
			if err := ctx.Err(); err != nil {
				return err
			}
			n := min(b.Rows-from, table.ChunkRows(wide))
			if seen < d.delays {
				n = min(n, d.delays-seen)
			}
			out := b.Slice(from, from+n)
			stacked = table.Resize(stacked, n*wide)
			before := past
			for i := range n {
				row := stacked[i*wide : (i+1)*wide]
				copy(row, out.Data[i*width:(i+1)*width])
				copy(row[width:], before)
				before = row
			}
			copy(past, before)
			out.Data, out.Start = stacked, seen == 0 || seen == d.delays
			out.Resumes = out.Start && (out.Resumes || seen > 0)
			if seen < d.delays {
				out = asMissing(out)
			}
			if err := visit(out); err != nil {
				return err
			}
			from, seen = from+n, seen+n
		}
		return nil
	})
}
