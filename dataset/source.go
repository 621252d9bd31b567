package dataset

import (
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/source"
)

// Source yields a data set in blocks of rows, as many times as a method needs.
type Source = source.Source

// Block is a run of consecutive rows of one sequence. [source.Block] describes its fields.
type Block = source.Block

// FromMatrices returns a source in which each matrix is a sequence and each row a sample. A row that holds a NaN is
// missing. An infinity, or matrices of different widths, are an error of Scan.
func FromMatrices(sequences ...mat.Matrix) Source { return &memory{sequences: sequences} }

// FromLabelled returns a source of the rows of x, each with its label.
func FromLabelled(x mat.Matrix, labels []string) Source {
	return &memory{sequences: []mat.Matrix{x}, labels: labels, labelled: true}
}
