// Package source defines how rows reach a method: a Source yields them in Blocks. It imports no file format, so that the
// numerical packages link none. Package dataset has the sources that read files and matrices.
package source

import (
	"context"
	"errors"
)

// Source yields a data set in blocks of rows, as many times as a method needs.
type Source interface {
	// Columns returns the width of a row.
	Columns() int
	// Scan passes every row to visit, in order. It stops at the first error, which may be visit's or the context's.
	Scan(ctx context.Context, visit func(Block) error) error
}

// Block is a run of at least one consecutive row of one sequence. Its slices are valid only while it is being visited,
// and must not be changed.
type Block struct {
	Rows int
	// Data holds the rows, one after another. Every value is finite.
	Data []float64
	// Labels holds each row's label as it was given, if the source has labels.
	Labels []string
	// Times holds each row's time as it was given, if the source has a time column.
	Times []string
	// GroupBy holds each row's group, such as a person or a run, if the source has groups. No fold splits one.
	GroupBy []string
	// Sequence is the value that names the rows' sequence, if there is one. It may come back in later sequences.
	Sequence string
	// LogWeights holds the logarithm of each row's weight, if the source has weights. That of a weight of 0 is minus infinity.
	LogWeights []float64
	// Start is set if the first row does not follow the last row of the block before: it begins a file or a sequence,
	// or comes after a gap.
	Start bool
	// Resumes is set with Start if the gap is only one of missing or unselected rows. So Start without it marks the first
	// block, missing or not, of a file, a trial, a value of Sequence or a stretch of time.
	Resumes bool
	// Missing is set if the rows lack a value. They have no Data, Labels or LogWeights, and only keep their place in an output.
	Missing bool
	// Context is set if the rows belong to a neighbouring share of the data. They only complete this share's delays, and
	// the pairs whose earlier row is its own.
	Context bool
	// Name says where the rows come from, for messages: usually a file.
	Name string
	// Offset is the number of rows before these in their file, selected or not, if the source knows it.
	Offset int
	// Faults, in a live stream, holds for each row nil or why its line could not be read. Such a row is missing.
	Faults []error
}

// ErrNoRows is the error of a source that has no complete row.
var ErrNoRows = errors.New("there are no complete rows")

// Labelled reports whether the rows of src have labels, by reading up to its first complete row.
func Labelled(ctx context.Context, src Source) (bool, error) {
	labelled, errFound := false, errors.New("found a complete row")
	err := src.Scan(ctx, func(b Block) error {
		if b.Missing {
			return nil
		}
		labelled = b.Labels != nil
		return errFound
	})
	switch {
	case errors.Is(err, errFound):
		return labelled, nil
	case err == nil:
		return false, ErrNoRows
	}
	return false, err
}

// Slice returns the rows of b from index from up to, but not including, index to. It shares their memory.
func (b Block) Slice(from, to int) Block {
	width := len(b.Data) / b.Rows
	b.Rows, b.Start, b.Offset = to-from, b.Start && from == 0, b.Offset+from
	b.Resumes = b.Resumes && b.Start
	b.Data = b.Data[from*width : to*width : to*width]
	if b.Labels != nil {
		b.Labels = b.Labels[from:to:to]
	}
	if b.Times != nil {
		b.Times = b.Times[from:to:to]
	}
	if b.GroupBy != nil {
		b.GroupBy = b.GroupBy[from:to:to]
	}
	if b.LogWeights != nil {
		b.LogWeights = b.LogWeights[from:to:to]
	}
	if b.Faults != nil {
		b.Faults = b.Faults[from:to:to]
	}
	return b
}
