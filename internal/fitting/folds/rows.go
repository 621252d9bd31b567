// Package folds holds labelled rows in memory, and splits them for cross-validation.
//
// A split is stratified, seeded, and keeps every sequence or trial on one side, since neighbouring rows resemble each
// other whatever their label. In detail:
//
//   - Rows that have groups, such as people, are held out group by group, whatever their sequences.
//   - Sequences that have the same name stay together, unless the names only repeat the classes.
//   - Data that is one sequence, such as a plain table, is taken as independent rows.
//   - Rows that are missing or not selected do not divide a sequence.
//   - With fewer sequences than folds, there are as many folds as sequences.
//   - A class that lies within one sequence cannot be on both sides, so that sequence is only trained on. Where that
//     holds for half of the classes, as with a file for each class, their rows are cut into consecutive stretches.
//
// The last two come with a warning. [OfGroups] splits rows that have no labels, and does not hold them.
package folds

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/option"
	"github.com/lento/lento/source"
)

// Rows is the complete rows of a labelled source. It is a source itself, and must not be changed.
type Rows struct {
	// X has the rows in their order, and Labels the label of each. 1 and 1.0 are both spelled like the first of them.
	X      *mat.Dense
	Labels []string

	classes []string // in the order of their first rows
	class   []int    // of each row
	starts  []int    // the first row of each sequence
	names   []string // of each sequence, which may be empty
	groups  []string // of each row, spelled like the first of each. It is nil if there are none
	fewest  int      // see WithoutTestingRare
}

// Load reads src once. It refuses rows that would take more than a third of the available memory, which leaves room for
// a method's own copy. If src is a *Rows, that is the result.
func Load(ctx context.Context, src source.Source) (*Rows, error) {
	if rows, ok := src.(*Rows); ok {
		return rows, nil
	}
	return load(ctx, src, hostmem.Available())
}

func load(ctx context.Context, src source.Source, memory int64) (*Rows, error) {
	l := &loader{width: src.Columns(), memory: float64(memory)}
	if sized, ok := src.(interface{ Rows() int }); ok {
		if err := l.reserve(sized.Rows()); err != nil {
			return nil, err
		}
	}
	if err := src.Scan(ctx, l.add); err != nil {
		return nil, err
	}
	if len(l.Labels) == 0 {
		return nil, source.ErrNoRows
	}
	l.X = mat.NewDense(len(l.Labels), l.width, l.data)
	return &l.Rows, nil
}

type loader struct {
	Rows
	width  int
	memory float64
	data   []float64
	index  labels.Index
	begun  bool // whether a sequence has begun since the last complete row

	groupIndex labels.Index
	groupNames []string
}

func (l *loader) reserve(rows int) error {
	const perRow = 48 // its label, class and fold
	if need := 3 * float64(rows) * (8*float64(l.width) + perRow); need > l.memory {
		return option.Errorf("out of memory: this needs the rows themselves, and %d of %d columns take %s to work on where %s is "+
			"available; select fewer with {rows} or {columns}", rows, l.width, hostmem.Format(need), hostmem.Format(l.memory))
	}
	l.data = slices.Grow(l.data, max(0, rows*l.width-len(l.data)))
	return nil
}

func (l *loader) add(b source.Block) error {
	l.begun = l.begun || b.Start && !b.Resumes
	if b.Missing {
		return nil
	}
	if len(b.Labels) != b.Rows {
		return errors.New("the rows have no labels")
	}
	first := len(l.Labels)
	if err := l.reserve(first + b.Rows); err != nil {
		return err
	}
	if first == 0 || l.begun {
		l.starts, l.begun = append(l.starts, first), false
		l.names = append(l.names, strings.Clone(b.Sequence))
	}
	for _, name := range b.GroupBy {
		group, isNew := l.groupIndex.Add(name)
		if isNew {
			l.groupNames = append(l.groupNames, strings.Clone(name))
		}
		l.groups = append(l.groups, l.groupNames[group])
	}
	if l.groups != nil && len(l.groups) != first+b.Rows {
		return errors.New("only some of the rows have a group")
	}
	l.data = append(l.data, b.Data...)
	for _, label := range b.Labels {
		class, isNew := l.index.Add(label)
		if isNew {
			l.classes = append(l.classes, strings.Clone(label))
		}
		l.class, l.Labels = append(l.class, class), append(l.Labels, l.classes[class])
	}
	return nil
}

// Columns returns the width of a row.
func (r *Rows) Columns() int { return r.X.RawMatrix().Cols }

// Rows returns the number of rows.
func (r *Rows) Rows() int { return len(r.Labels) }

// Sequences returns the number of sequences.
func (r *Rows) Sequences() int { return len(r.starts) }

// Independent returns the number of parts that folds keep whole: the groups, or else the sequences, or else the rows.
func (r *Rows) Independent() int {
	if groups := len(slices.Compact(slices.Sorted(slices.Values(r.groups)))); groups > 1 {
		return groups
	}
	if r.Sequences() > 1 {
		return r.Sequences()
	}
	return r.Rows()
}

// HasTrials reports whether whole sequences can be scored in place of rows: each has one label and, on average, several
// rows, and there are several for each class.
func (r *Rows) HasTrials() bool {
	const fewestForEachClass = 4
	for i := range r.starts {
		from, to := r.sequence(i)
		if slices.ContainsFunc(r.class[from:to], func(class int) bool { return class != r.class[from] }) {
			return false
		}
	}
	return r.Sequences() >= fewestForEachClass*len(r.classes) && r.Rows() >= 2*r.Sequences()
}

// WithoutTestingRare returns the same rows with a rule for splits of single rows: a class with fewer than so many rows is
// only trained on.
func (r *Rows) WithoutTestingRare(fewest int) *Rows {
	other := *r
	other.fewest = fewest
	return &other
}

// Scan implements source.Source.
func (r *Rows) Scan(ctx context.Context, visit func(source.Block) error) error {
	return r.scan(ctx, func(int) bool { return true }, visit)
}

// sequence returns the rows from and up to which sequence i runs.
func (r *Rows) sequence(i int) (from, to int) {
	if i+1 < len(r.starts) {
		return r.starts[i], r.starts[i+1]
	}
	return r.starts[i], r.Rows()
}

// scan visits the wanted rows where they lie. Only a sequence's first block is a start: a side is split like the whole.
func (r *Rows) scan(ctx context.Context, wanted func(row int) bool, visit func(source.Block) error) error {
	const blockEntries = 1 << 17
	width, data := r.Columns(), r.X.RawMatrix().Data
	for i := range r.starts {
		start := true
		for from, end := r.sequence(i); from < end; from++ {
			if !wanted(from) {
				continue
			}
			to := from + 1
			for to < end && (to-from)*width < blockEntries && wanted(to) {
				to++
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			b := source.Block{Rows: to - from, Data: data[from*width : to*width], Labels: r.Labels[from:to], Start: start}
			b.Sequence = r.names[i]
			if r.groups != nil {
				b.GroupBy = r.groups[from:to]
			}
			if err := visit(b); err != nil {
				return err
			}
			from, start = to-1, false
		}
	}
	return nil
}

// Stratified returns the same rows, to be split by groups of labels instead of by the labels themselves.
func (r *Rows) Stratified(group func(label string) int) *Rows {
	index, of := map[int]int{}, make([]int, len(r.classes))
	other := &Rows{X: r.X, Labels: r.Labels, starts: r.starts, names: r.names, groups: r.groups, class: make([]int, len(r.class))}
	for class, label := range r.classes {
		g := group(label)
		if _, known := index[g]; !known {
			index[g], other.classes = len(index), append(other.classes, label)
		}
		of[class] = index[g]
	}
	for row, class := range r.class {
		other.class[row] = of[class]
	}
	return other
}
