package lento

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/option"
)

// Size counts the rows and the columns that a job gave.
type Size struct {
	Rows    int `json:"rows"`
	Columns int `json:"columns"`
	// WithoutResult counts those of the rows that a delay or a missing value left without a result.
	WithoutResult int `json:"without_result,omitempty"`
}

func (s *Size) add(b dataset.Block) {
	s.Rows += b.Rows
	if b.Missing {
		s.WithoutResult += b.Rows
	}
}

// Transformed is the result of [Transform].
type Transformed struct {
	// Features has a row for each row of the data. It is nil if they went to an output file, or if there are none.
	Features *mat.Dense `json:"-"`
	Size
	Outcome
}

// TransformOptions configures [Transform].
type TransformOptions struct {
	// BySequence gives one row for each trial or sequence: the logarithm of each feature's mean square.
	BySequence bool
	// NameSequences begins each row of a CSV output with its file and its sequence. That is the value of the data's Sequence,
	// or else a number that counts all sequences from 1.
	NameSequences bool
}

// Transform gives each row of the data its features. A row that a delay or a missing value leaves without a result is NaN.
// If the settings name an output, a .npy or .csv file, the features stream there in bounded memory.
func Transform(ctx context.Context, m Model, data Data, opt TransformOptions, s Settings) (*Transformed, error) {
	return runJob(ctx, s, func(j *job) (*Transformed, error) {
		if opt.NameSequences && (j.Output == "" || strings.EqualFold(filepath.Ext(j.Output), ".npy")) {
			return nil, option.Invalidf("{name-sequences} adds columns of text, so it needs an {output} that ends in .csv")
		}
		j.warnIfUncalibrated(m)
		in, err := j.openFor(m, data)
		if err != nil {
			return nil, err
		}
		names := make([]string, m.Outputs())
		for i := range names {
			names[i] = fmt.Sprintf("feature%d", i+1)
		}
		var size Size
		var values []float64
		err = j.writeRows(in, names, estimateApplying(m, nil, in), func(b backend.Backend, out *dataset.Writer) error {
			size, values = Size{Columns: len(names)}, nil
			features := decode.Features(m, b, in.rows)
			if opt.BySequence {
				features = decode.LogPowers(features)
			}
			sequences := 0
			return features.Scan(ctx, func(block dataset.Block) error {
				size.add(block)
				if block.Start && !block.Resumes || sequences == 0 {
					sequences++
				}
				if opt.NameSequences {
					out.LeadingNames = []string{"file", "sequence"}
					out.Leading = []string{block.Name, cmp.Or(block.Sequence, strconv.Itoa(sequences))}
				}
				switch {
				case out != nil:
					return out.Write(block.Data, block.Rows, block.Times)
				case block.Missing:
					values = appendNaN(values, block.Rows*len(names))
				default:
					values = append(values, block.Data...)
				}
				return nil
			})
		})
		if opt.BySequence && size.Rows == 1 && err == nil {
			j.note("the data is one sequence; --sequence or --axes divides it into trials")
		} else if opt.BySequence && mixesSources(m) && err == nil {
			j.note("these filters mix the sources whose powers differ between classes; a fit with --unmix keeps them apart")
		}
		return &Transformed{Features: matrixOf(values, len(names)), Size: size}, err
	})
}

// writeRows runs work on a backend, with the job's output open for rows of the named columns, and then commits that
// output. out is nil if the job has none.
func (j *job) writeRows(in *input, columns []string, estimate Estimate,
	work func(b backend.Backend, out *dataset.Writer) error,
) error {
	var out *dataset.Writer
	abort := func() {
		if out != nil {
			out.Abort()
		}
	}
	defer abort()
	err := j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
		abort() // discards the rows of a run that failed
		if j.Output != "" {
			if out, err = dataset.Create(j.Output, columns); err != nil {
				return err
			}
			out.TimeName = new(in.layout()).TimeName()
		}
		return work(b, out)
	})
	if err != nil {
		return err
	}
	return j.commit(func(string) error { return out.Commit() })
}

func appendNaN(values []float64, count int) []float64 {
	return append(values, slices.Repeat([]float64{math.NaN()}, count)...)
}

// matrixOf returns nil if there are no values.
func matrixOf(values []float64, columns int) *mat.Dense {
	if len(values) == 0 {
		return nil
	}
	return mat.NewDense(len(values)/columns, columns, values)
}
