package stats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/moments"
)

// ErrNotStatistics is wrapped by the error for a file that is neither statistics nor a map.
var ErrNotStatistics = errors.New("not a statistics file")

// IsKind reports whether a kind in meta.json is that of statistics or of a map.
func IsKind(kind string) bool { return methodOf(kind) != kind }

func methodOf(kind string) string {
	return strings.TrimSuffix(strings.TrimSuffix(kind, statisticsSuffix), mapSuffix)
}

// ReadMeta returns the description of a file, and reads none of its arrays.
func ReadMeta(path string) (Meta, error) {
	r, meta, err := open(path)
	if err != nil {
		return Meta{}, err
	}
	return meta, r.Close()
}

// Describe returns a file without its map and its moments, which is enough to learn its options.
func Describe(path string) (*File, error) {
	meta, err := ReadMeta(path)
	if err != nil {
		return nil, err
	}
	return meta.file(path), nil
}

func open(path string) (r *npz.Reader, meta Meta, err error) {
	if r, err = format.Open(path, &meta); err != nil {
		return nil, meta, err
	}
	if err := meta.check(); err != nil {
		return nil, meta, errors.Join(format.Damaged(path, err), r.Close())
	}
	return r, meta, nil
}

func (m Meta) check() error {
	var options map[string]json.RawMessage
	isMap := strings.HasSuffix(m.Kind, mapSuffix)
	switch {
	case m.Kind == "":
		return errors.New("it has no kind")
	case json.Unmarshal(m.Options, &options) != nil || options == nil:
		return errors.New("it has no options")
	case m.Round < 1 || m.Round > m.Rounds || (m.Map == "") != (m.Round == 1):
		return errors.New("its round is impossible")
	case isMap != (len(m.Shares) == 0) || isMap && m.Samples > 0 || slices.ContainsFunc(m.Shares, Share.impossible):
		return errors.New("its shares are impossible")
	case m.Columns < 1 || m.Columns > math.MaxInt32 || m.Data != nil && (m.Data.Validate() != nil || m.Data.Inputs() != m.Columns):
		return errors.New("its record of the columns is impossible")
	case min(m.Samples, m.Records, m.Dim) < 0 || m.Samples > mostRows,
		(m.Samples > 0) != (m.Records > 0) || (m.Dim > 0) != (m.Records > 0):
		return errors.New("its sizes are impossible")
	case m.Records > 0 && m.Data != nil && m.Data.IsWeighted() != (m.Weights != nil),
		m.Weights != nil && (m.Records != 1 || !arePossible(*m.Weights)):
		return errors.New("its weights are impossible")
	case m.Labels != nil && (len(m.Labels) != m.Records || len(slices.Compact(slices.Sorted(slices.Values(m.Labels)))) != m.Records):
		return errors.New("it lacks a label of its own for each class")
	}
	return nil
}

func arePossible(w moments.Weights) bool {
	isPossible := func(s moments.WeightSum) bool {
		return s.Sum == 0 && s.Squares == 0 || s.Squares >= 1 && s.Sum >= 1 && s.Sum <= 2*mostRows
	}
	return isPossible(w.Rows) && isPossible(w.Scatter) && w.Pairs >= 0 && w.Pairs <= mostRows
}

// file returns all that the description says of a file.
func (m Meta) file(path string) *File {
	return &File{
		Name: path, Method: methodOf(m.Kind), Round: m.Round, Rounds: m.Rounds, Options: m.Options, Data: m.Data, Columns: m.Columns,
		Warnings: m.Warnings, Shares: m.Shares, Sums: moments.Sums{Rows: m.Samples, Labels: m.Labels, Files: m.Files},
	}
}

// Load reads a file that Save wrote.
func Load(path string) (*File, error) {
	r, meta, err := open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }() // it was only read
	need, memory := 16*float64(meta.Records)*float64(meta.Dim)*float64(meta.Dim), float64(hostmem.Available())
	if need > memory {
		return nil, fmt.Errorf("out of memory: the moments in %s need %s where %s is available",
			path, hostmem.Format(need), hostmem.Format(memory))
	}
	f := meta.file(path)
	if f.Map, err = readMap(r, meta); err == nil && meta.Records > 0 {
		f.Sums.Records, err = readRecords(r, meta)
	}
	if err != nil {
		return nil, f.Damaged(err)
	}
	return f, nil
}

func readMap(r *npz.Reader, meta Meta) (map[string]*mat.Dense, error) {
	arrays := map[string]*mat.Dense{}
	for _, full := range r.Names() {
		name, ok := strings.CutPrefix(full, mapPrefix)
		if !ok {
			continue
		}
		shape, data, err := r.Floats(full)
		if err != nil {
			return nil, err
		} else if len(shape) != 2 || len(data) == 0 || !finite(data) {
			return nil, fmt.Errorf("its array %s is no finite matrix", full)
		}
		arrays[name] = mat.NewDense(shape[0], shape[1], data)
	}
	if digest(arrays) != meta.Map {
		return nil, errors.New("its map is not the one that it names")
	}
	return arrays, nil
}

func readArray(r *npz.Reader, name string, want []int) ([]float64, error) {
	shape, data, err := r.Floats(name)
	if err == nil && (!slices.Equal(shape, want) || !finite(data)) {
		err = fmt.Errorf("its array %s is not finite, or not of the shape %v", name, want)
	}
	return data, err
}

func readRecords(r *npz.Reader, meta Meta) ([]moments.Record, error) {
	counts, errCounts := readArray(r, "count", []int{meta.Records})
	pairs, errPairs := readArray(r, "pairs", []int{meta.Records})
	if err := errors.Join(errCounts, errPairs); err != nil {
		return nil, err
	}
	records := make([]moments.Record, meta.Records)
	for _, a := range members {
		data, err := readArray(r, a.name, a.shape(meta))
		if a.name == "change" && errors.Is(err, fs.ErrNotExist) && slices.Max(pairs) == 0 {
			break
		} else if err != nil {
			return nil, err
		}
		for i, part := range slices.Collect(slices.Chunk(data, len(data)/len(records))) {
			*a.of(&records[i]) = part
		}
	}
	for i := range records {
		if count := counts[i]; count != math.Trunc(count) || pairs[i] < 0 || pairs[i] > count || count > mostRows {
			return nil, errors.New("its counts are impossible")
		}
		records[i].Count, records[i].Pairs = int(counts[i]), int(pairs[i])
		records[i].Weights = meta.Weights
	}
	return records, nil
}
