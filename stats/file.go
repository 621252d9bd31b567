package stats

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/version"
	"github.com/lento/lento/internal/files/envelope"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/moments"
)

// FormatVersion is the version of the files that this lento writes, unless they need a later one: see
// [dataset.Layout.FormatVersion].
const FormatVersion = 1

// latestVersion is the latest that this lento reads.
const latestVersion = 3

// weightedVersion is the first that holds weighted moments.
const weightedVersion = 3

var format = envelope.Format{
	Version: latestVersion, Indent: " ", ErrOther: ErrNotStatistics, Advice: "; 'lento stats' makes one from data",
	IsOtherKind: func(kind string) bool { return !IsKind(kind) },
	Damaged:     func(path string, cause error) error { return (&File{Name: path}).Damaged(cause) },
}

const mapPrefix, statisticsSuffix, mapSuffix = "map_", "-statistics", "-map"

// mostRows bounds every count, so that sums of them neither overflow nor round.
const mostRows = 1 << 53

// Meta is the member meta.json of a file.
type Meta struct {
	FormatVersion int             `json:"format_version"`
	Kind          string          `json:"kind"`
	Lento         string          `json:"lento_version"`
	Round         int             `json:"round"`
	Rounds        int             `json:"rounds"`
	Options       json.RawMessage `json:"options"`
	Data          *dataset.Layout `json:"data,omitempty"`
	Columns       int             `json:"columns"`
	// Map is a digest of the map's arrays, if it has any.
	Map      string   `json:"map,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Samples counts the complete rows. They make Records sets of moments, each of Dim dimensions.
	Samples int      `json:"samples"`
	Records int      `json:"records"`
	Dim     int      `json:"dim"`
	Labels  []string `json:"labels,omitempty"`
	Shares  []Share  `json:"shares,omitempty"`
	// Weights is set if the rows have weights. There is then one record, whose sums are in the unit of its Scatter.
	Weights *moments.Weights `json:"weights,omitempty"`
	moments.Files
}

// Meta describes the file as it would be saved.
func (f *File) Meta() Meta {
	m := Meta{
		FormatVersion: f.Data.FormatVersion(), Kind: f.Kind(), Lento: version.String(), Round: f.Round, Rounds: f.Rounds, Options: f.Options,
		Data: f.Data, Columns: f.Columns, Map: digest(f.Map), Warnings: f.Warnings,
		Samples: f.Sums.Rows, Records: len(f.Sums.Records), Labels: f.Sums.Labels, Shares: f.Shares, Files: f.Sums.Files,
	}
	if m.Records > 0 {
		m.Dim, m.Weights = len(f.Sums.Records[0].Origin), f.Sums.Records[0].Weights
	}
	if m.Weights != nil { // rows in memory have no layout to say so
		m.FormatVersion = weightedVersion
	}
	return m
}

func digest(arrays map[string]*mat.Dense) string {
	if len(arrays) == 0 {
		return ""
	}
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		raw := mat.DenseCopyOf(arrays[name]).RawMatrix()
		_, _ = fmt.Fprintln(h, name, raw.Rows, raw.Cols) // a hash never fails
		_, _ = h.Write(ndarray.Raw(raw.Data))
	}
	return short(h)
}

// member is an array that has a part of each record, with this many axes of its own.
type member struct {
	name string
	axes int
	of   func(*moments.Record) *[]float64
}

var members = []member{
	{"origin", 1, func(r *moments.Record) *[]float64 { return &r.Origin }},
	{"offset", 1, func(r *moments.Record) *[]float64 { return &r.Offset }},
	{"scatter", 2, func(r *moments.Record) *[]float64 { return &r.Scatter }},
	{"change", 2, func(r *moments.Record) *[]float64 { return &r.Change }},
}

func (a member) shape(m Meta) []int {
	return append([]int{m.Records}, slices.Repeat([]int{m.Dim}, a.axes)...)
}

// complete sets the lower triangles from the upper ones, and objects to sums that have overflowed.
func complete(sums moments.Sums) error {
	for _, r := range sums.Records {
		for _, a := range members {
			values, n := *a.of(&r), len(r.Origin)
			for i := 0; i < n && len(values) > n; i++ {
				for j := range i {
					values[i*n+j] = values[j*n+i]
				}
			}
			if !finite(values) {
				return moments.ErrOverflow
			}
		}
	}
	return nil
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) })
}

// Save writes the file, whole or not at all. The same contents give the same bytes.
func (f *File) Save(path string) error {
	meta := f.Meta()
	return format.Save(path, meta, func(w *npz.Writer) {
		for _, name := range slices.Sorted(maps.Keys(f.Map)) {
			raw := mat.DenseCopyOf(f.Map[name]).RawMatrix()
			_ = w.Floats(mapPrefix+name, []int{raw.Rows, raw.Cols}, raw.Data)
		}
		if meta.Records > 0 {
			writeRecords(w, meta, f.Sums.Records)
		}
	})
}

func writeRecords(w *npz.Writer, meta Meta, records []moments.Record) {
	var counts, pairs []int
	for _, r := range records {
		counts, pairs = append(counts, r.Count), append(pairs, r.Pairs)
	}
	_, _ = w.Ints("count", []int{len(records)}, counts), w.Ints("pairs", []int{len(records)}, pairs)
	for _, a := range members {
		var parts [][]float64
		for i := range records {
			parts = append(parts, *a.of(&records[i]))
		}
		if data := parts[0]; data != nil {
			if len(parts) > 1 {
				data = slices.Concat(parts...)
			}
			_ = w.Floats(a.name, a.shape(meta), data)
		}
	}
}
