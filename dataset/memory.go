package dataset

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/parallel"
	"github.com/lento/lento/internal/base/plural"
)

// memory is the source of matrices that a caller already holds.
type memory struct {
	sequences []mat.Matrix
	labels    []string
	labelled  bool
}

func (m *memory) Columns() int {
	if len(m.sequences) == 0 || m.sequences[0] == nil {
		return 0
	}
	_, columns := m.sequences[0].Dims()
	return columns
}

func (m *memory) Scan(ctx context.Context, visit func(Block) error) error {
	for i, x := range m.sequences {
		name := fmt.Sprintf("matrix %d", i+1)
		if x == nil {
			return fmt.Errorf("%s is nil", name)
		}
		switch rows, columns := x.Dims(); {
		case columns != m.Columns():
			return fmt.Errorf("%s has %s, but matrix 1 has %d", name, plural.Count(columns, "column"), m.Columns())
		case m.labelled && len(m.labels) != rows:
			return fmt.Errorf("there are %d labels for %d rows", len(m.labels), rows)
		}
		if err := m.scanMatrix(ctx, x, name, visit); err != nil {
			return err
		}
	}
	return nil
}

func (m *memory) scanMatrix(ctx context.Context, x mat.Matrix, name string, visit func(Block) error) error {
	rows, width := x.Dims()
	var (
		buffer []float64
		states []rowState
		cut    = cutter{gap: true}
	)
	step := table.ChunkRows(width)
	finite := finiteChunks(x, step)
	for first := 0; first < rows; first += step {
		if err := ctx.Err(); err != nil {
			return err
		}
		all := Block{Rows: min(step, rows-first), Name: name, Offset: first}
		all.Data = rowsOf(x, first, all.Rows, &buffer)
		if m.labelled {
			all.Labels = m.labels[first : first+all.Rows]
		}
		states = table.Resize(states, all.Rows)
		clear(states)
		if !finite[first/step] && !audit.AllFinite(all.Data) {
			for i, v := range all.Data {
				if math.IsInf(v, 0) {
					return fmt.Errorf("%s, row %d, column %d: the value is infinite", name, first+i/width+1, i%width+1)
				}
				if math.IsNaN(v) {
					states[i/width] = lacking
				}
			}
		}
		if err := cut.blocks(all, states, visit); err != nil {
			return err
		}
	}
	return nil
}

// finiteChunks tells, for each chunk of so many rows, whether it is known to hold only finite values. All threads look,
// if the matrix lies in memory as rows.
func finiteChunks(x mat.Matrix, step int) []bool {
	rows, width := x.Dims()
	finite := make([]bool, (rows+step-1)/step)
	if dense, ok := x.(mat.RawMatrixer); ok && dense.RawMatrix().Stride == width {
		parallel.Ranges(rows, step, func(from, to int) {
			finite[from/step] = audit.AllFinite(dense.RawMatrix().Data[from*width : to*width])
		})
	}
	return finite
}

// rowsOf returns n rows of x: its own memory if they lie together there, and otherwise a copy in buffer.
func rowsOf(x mat.Matrix, first, n int, buffer *[]float64) []float64 {
	_, width := x.Dims()
	if dense, ok := x.(mat.RawMatrixer); ok && dense.RawMatrix().Stride == width {
		return dense.RawMatrix().Data[first*width : (first+n)*width]
	}
	*buffer = table.Resize(*buffer, n*width)
	for i := range n {
		mat.Row((*buffer)[i*width:(i+1)*width], first+i, x)
	}
	return *buffer
}
