// Package stats holds statistics files: the moments of a share of the data, which merge with those of other shares and
// from which SFA, SQFA and networks are solved.
//
// A fit is a sequence of rounds. Each gathers moments under a map that the rounds before have fixed, such as a whitening
// or the lower layers of a network. The packages sfa, sqfa and hierarchy each have three functions for them: GatherRound
// reduces a share to a [File], SolveRound turns the merged files of a round into the map for the next, and
// FitStatistics turns those of the last round into a model.
//
// A file is a .npz archive that numpy.load opens without pickle. Files of earlier format versions keep opening.
package stats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// File is the statistics of a round, or only the map under which to gather them.
type File struct {
	// Name stands for the file in messages.
	Name string
	// Method is the kind of the model to come.
	Method string
	// Round, from 1, is the one of all Rounds that the moments are of, or that the map is for.
	Round, Rounds int
	// Options holds the method's options, as a JSON object.
	Options json.RawMessage
	// Data says how the rows were read, if they came from files.
	Data *dataset.Layout
	// Columns is the width of a row.
	Columns int
	// Map holds the arrays that the rounds before have fixed, by name, and Warnings what those rounds had to say.
	Map      map[string]*mat.Dense
	Warnings []string
	// Shares says which rows the Sums are of. A map has neither.
	Shares []Share
	Sums   moments.Sums
}

// IsMap reports whether the file is a map, and has no moments.
func (f *File) IsMap() bool { return len(f.Shares) == 0 }

// Kind returns the kind that the file is saved as, such as sfa-statistics or hsfa-map.
func (f *File) Kind() string {
	if f.IsMap() {
		return f.Method + mapSuffix
	}
	return f.Method + statisticsSuffix
}

func (f *File) name() string { return cmp.Or(f.Name, "the file") }

// Start returns the map of a fit's first round, which is empty.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func Start(method string, rounds, columns int) *File {
	return &File{Method: method, Round: 1, Rounds: rounds, Columns: columns}
}

// Stage is what a file can be used for.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
type Stage int

// The stages of a round.
const (
	Gathering Stage = iota // takes a map
	Advancing              // takes the statistics of a round before the last
	Finishing              // takes those of the last
)

// Expect returns an error unless the file serves that stage of a fit of so many rounds.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Expect(stage Stage, rounds int) error {
	switch {
	case f.Rounds != rounds:
		return f.Damaged(errors.New("its rounds do not fit its options"))
	case stage == Gathering && !f.IsMap():
		return fmt.Errorf("%s holds statistics, not a map; 'lento stats map' makes one of them", f.name())
	case stage != Gathering && f.IsMap():
		return option.Errorf("%s is a map, not statistics; gather those with 'lento stats %s DATA... {map} MAP'", f.name(), f.Method)
	case stage == Advancing && f.Round == f.Rounds:
		return option.Errorf("%s is of the last round, and no map follows it; solve it with 'lento %s fit {stats}'", f.name(), f.Method)
	case stage == Finishing && f.Round < f.Rounds:
		return option.Errorf("%s is of round %d of %d, and a fit needs the last; go on with 'lento stats map STATS... -o MAP' and "+
			"'lento stats %s DATA... {map} MAP'", f.name(), f.Round, f.Rounds, f.Method)
	}
	return nil
}

// Decode sets the struct that options points to from the file's, which must be of this method.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Decode(method string, options interface{ Validate() error }) error {
	if f.Method != method {
		return fmt.Errorf("%s was made for %s, not for %s", f.name(), f.Method, method)
	}
	err := json.Unmarshal(f.Options, options)
	if err == nil {
		err = options.Validate()
	}
	if err != nil {
		return f.Damaged(fmt.Errorf("its options: %w", err))
	}
	return nil
}

// ErrMap is the cause of damage for a map that lacks an array, or has one of another size than its options call for.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
var ErrMap = errors.New("its map does not fit its options")

// Damaged returns the error for a file whose parts do not fit together.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Damaged(cause error) error { return fmt.Errorf("%s is damaged: %w", f.name(), cause) }

// ConflictError reports an option that a file's moments do not allow.
type ConflictError struct {
	File, Flag, Asked, Made string
}

func (e *ConflictError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the same error as an [option.Error].
func (e *ConflictError) Unwrap() error {
	const rest = " is %s, but %s was made with %s, and the moments depend on it; leave it out, or gather them again"
	name, detail := e.Flag, ""
	if end := strings.IndexAny(name, "' "); end >= 0 { // as in "network's layer 2"
		name, detail = name[:end], name[end:]
	}
	return option.Invalidf("{"+name+"}%s"+rest, detail, e.Asked, e.File, e.Made)
}

// Agree returns a [ConflictError] unless asked and made are the same in JSON. They hold the options that the moments
// depend on, under the names of their flags. That named first, which decides what the others are, is compared first.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Agree(asked, made map[string]any, first string) error {
	a, errAsked := json.Marshal(asked)
	b, errMade := json.Marshal(made)
	if flag, x, y := difference(a, b, first); flag != "" {
		return &ConflictError{f.name(), flag, x, y}
	}
	return errors.Join(errAsked, errMade)
}

// difference returns the first key in which two JSON objects differ, as a flag's name, and its two values.
func difference(a, b json.RawMessage, first ...string) (flag, inA, inB string) {
	var x, y map[string]json.RawMessage
	_, _ = json.Unmarshal(a, &x), json.Unmarshal(b, &y) // both are known to be objects
	text := func(value json.RawMessage) string {
		var short bytes.Buffer
		if json.Compact(&short, value) != nil || short.String() == "null" {
			return "none"
		}
		return short.String()
	}
	for _, key := range slices.Concat(first, slices.Sorted(maps.Keys(x)), slices.Sorted(maps.Keys(y))) {
		if inA, inB = text(x[key]), text(y[key]); inA != inB {
			return strings.ReplaceAll(key, "_", "-"), strings.ReplaceAll(inA, `"`, ""), strings.ReplaceAll(inB, `"`, "")
		}
	}
	return "", "", ""
}

// Gather returns the statistics of the rows of src for the round that the map f belongs to. It calls computeMoments to
// reduce the rows, and records the options, the layout and which rows were read.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics, or a method's GatherRound.
func (f *File) Gather(src dataset.Source, options any, computeMoments func(dataset.Source) (moments.Round, error)) (*File, error) {
	if src.Columns() != f.Columns {
		return nil, fmt.Errorf("the data has %s, and %s was made for %d",
			plural.Count(src.Columns(), "column"), f.name(), f.Columns)
	}
	out := *f
	if layout := dataset.LayoutOf(src); layout != nil {
		if how := mismatch(layout, f.Data); how != nil {
			return nil, fmt.Errorf("the data and %s have %w", f.name(), how)
		}
		out.Data = cmp.Or(f.Data, layout)
	}
	w := newRecordingSource(src)
	round, err := computeMoments(w)
	if errors.Is(err, moments.ErrNoRows) {
		round, err = moments.Round{}, nil
	}
	if err != nil {
		return nil, err
	}
	var errSums, errOptions, errShare error
	out.Name, out.Shares = "", make([]Share, 1)
	out.Sums, errSums = round.Sums()
	out.Options, errOptions = json.Marshal(options)
	out.Shares[0], errShare = w.share()
	if out.Sums.Rows == 0 {
		out.Sums = moments.Sums{}
	}
	return &out, cmp.Or(errSums, errOptions, errShare, complete(out.Sums))
}

// Put uploads the moments to the backend of s. It returns an error unless the file has this many records (0 stands for any
// number of classes), each of this width, and has the moments of changes in time exactly if temporal is set.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Put(s *backend.Scope, records, width int, temporal bool) (moments.Round, error) {
	if f.Sums.Rows == 0 {
		return moments.Round{}, fmt.Errorf("%s: %w", f.name(), moments.ErrNoRows)
	}
	have := f.Sums.Records
	if classes := f.Sums.Labels != nil; len(have) == 0 || classes != (records == 0) || !classes && len(have) != records ||
		len(have[0].Origin) != width || (have[0].Change != nil) != temporal {
		return moments.Round{}, f.Damaged(errors.New("its moments do not fit its options"))
	}
	return f.Sums.Put(s), nil
}

// Next returns the map of the round after f's, which has these arrays, less any that are nil, and warnings.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Next(arrays map[string]*mat.Dense, warnings []string) *File {
	next := *f
	maps.DeleteFunc(arrays, func(_ string, a *mat.Dense) bool { return a == nil })
	next.Name, next.Round, next.Map, next.Warnings, next.Shares, next.Sums = "", f.Round+1, arrays, warnings, nil, moments.Sums{}
	return &next
}

// Row returns values as an array of a map, or nil if there are none.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func Row(values []float64) *mat.Dense {
	if len(values) == 0 {
		return nil
	}
	return mat.NewDense(1, len(values), values)
}

// Values undoes [Row] for the map's array of that name.
//
// Deprecated: plumbing between lento's own packages. Use lento.GatherStatistics and lento.FitStatistics.
func (f *File) Values(name string) []float64 {
	if a := f.Map[name]; a != nil {
		return a.RawMatrix().Data
	}
	return nil
}
