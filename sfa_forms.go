package lento

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa"
)

// FormsOptions configures [WriteForms].
type FormsOptions struct {
	// Norm is that of the optimal stimuli. The default is the norm of a typical training row, less the mean.
	Norm *float64
}

// Forms is the result of [WriteForms].
type Forms struct {
	Norm float64 `json:"norm"`
	// Highest and Lowest hold each feature's response to its two optimal stimuli.
	Highest []Number `json:"highest"`
	Lowest  []Number `json:"lowest"`
	Outcome
}

// WriteForms writes each feature of a quadratic SFA as a quadratic form, with its optimal stimuli, to the output of the
// settings: a .npz archive. [sfa.Model.Quadratic] gives the same in memory.
func WriteForms(ctx context.Context, fitted Model, opt FormsOptions, s Settings) (*Forms, error) {
	return runJob(ctx, s, func(j *job) (*Forms, error) {
		m, ok := fitted.(*SFAModel)
		if !ok {
			return nil, errOtherKind(fitted, sfa.Kind)
		}
		if err := cmp.Or(j.needOutput(), j.checkOutput(m.path)); err != nil {
			return nil, err
		}
		q, err := m.Quadratic(ctx)
		if err != nil {
			return nil, err
		}
		if opt.Norm == nil && q.Norm == 0 {
			return nil, option.Invalidf("this model does not record the spread of its input, so give {norm}")
		}
		result := &Forms{Norm: *cmp.Or(opt.Norm, &q.Norm)}
		k, n := m.Outputs(), len(m.Mean)
		var excitatory, inhibitory []float64
		for i := range k {
			best, err := q.Stimuli(i, result.Norm)
			if err != nil {
				return nil, option.Invalid(err)
			}
			excitatory, inhibitory = append(excitatory, best.Excitatory...), append(inhibitory, best.Inhibitory...)
			result.Highest, result.Lowest = append(result.Highest, Number(best.Highest)), append(result.Lowest, Number(best.Lowest))
		}
		return result, j.writeArchive(float64(k+2)*float64(n)*float64(n), func(w *npz.Writer) error {
			var h, f, c []float64
			for i := range k {
				form := q.Form(i)
				h, f, c = append(h, mat.DenseCopyOf(form.H).RawMatrix().Data...), append(f, form.F...), append(c, form.C)
			}
			shape := stimulusShape(m.Model)
			each := slices.Concat([]int{k}, shape)
			return cmp.Or(w.Floats("H", []int{k, n, n}, h), w.Floats("f", []int{k, n}, f), w.Floats("c", []int{k}, c),
				w.Floats("mean", shape, m.Mean), w.Floats("excitatory", each, excitatory), w.Floats("inhibitory", each, inhibitory))
		})
	})
}

// stimulusShape is that of a row, with an axis before it for any delays.
func stimulusShape(m *sfa.Model) []int {
	shape := []int{m.Inputs()}
	if m.Data != nil && m.Data.Shape != nil && m.Data.Selected() == m.Inputs() {
		shape = m.Data.Shape
	}
	if m.Delays > 0 {
		shape = slices.Concat([]int{m.Delays + 1}, shape)
	}
	return shape
}
