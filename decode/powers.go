package decode

import (
	"context"
	"math"
	"slices"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/labels"
)

// LogPowers returns a source with one row for each sequence of features, such as a trial: the logarithm of each feature's
// mean square. A feature that is 0 throughout gets that of the least positive number. A row has the time of its sequence's
// first row, and a label if the sequence has only one. It is missing if all of the sequence is.
func LogPowers(features dataset.Source) dataset.Source {
	return source{features.Columns(), func(ctx context.Context, visit func(dataset.Block) error) error {
		p := powers{visit: visit, squares: make([]float64, features.Columns())}
		if err := features.Scan(ctx, p.add); err != nil {
			return err
		}
		return p.end()
	}}
}

// powers adds up the squares of each sequence.
type powers struct {
	visit   func(dataset.Block) error
	whole   dataset.Block // stands for the sequence, and has no rows before the first
	squares []float64
	rows    int
}

func (p *powers) add(b dataset.Block) error {
	if b.Start && !b.Resumes || p.whole.Rows == 0 {
		if err := p.end(); err != nil {
			return err
		}
		p.whole, p.rows = blockOfSequence(b), 0
		clear(p.squares)
	}
	if b.Missing {
		return nil
	}
	includeInSequence(&p.whole, b)
	for row := range slices.Chunk(b.Data, len(p.squares)) {
		for j, v := range row {
			p.squares[j] += v * v
		}
	}
	p.rows += b.Rows
	return nil
}

func (p *powers) end() error {
	if p.whole.Rows == 0 {
		return nil
	}
	if !p.whole.Missing {
		for j, sum := range p.squares {
			p.squares[j] = math.Log(min(max(sum/float64(p.rows), math.SmallestNonzeroFloat64), math.MaxFloat64))
		}
		p.whole.Data = p.squares
	}
	return p.visit(p.whole)
}

// blockOfSequence returns the one row that stands for the sequence that b begins. It is missing until rows are included.
func blockOfSequence(b dataset.Block) dataset.Block {
	return dataset.Block{Rows: 1, Start: true, Missing: true, Name: b.Name, Sequence: b.Sequence, Times: first(b.Times)}
}

// includeInSequence notes the complete rows of b in the row of their sequence, which keeps a label while they all share it.
func includeInSequence(whole *dataset.Block, b dataset.Block) {
	if whole.Missing {
		whole.Missing, whole.Labels = false, first(b.Labels)
	}
	if whole.Labels != nil && slices.ContainsFunc(b.Labels, func(label string) bool { return !labels.Same(label, whole.Labels[0]) }) {
		whole.Labels = nil
	}
}
