package stats_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

func array(t *testing.T, name string, x *mat.Dense) string {
	path := filepath.Join(t.TempDir(), name)
	rows, cols := x.Dims()
	w, err := dataset.Create(path, make([]string, cols))
	tm.Must(t, err)
	tm.Must(t, w.Write(x.RawMatrix().Data, rows, nil))
	tm.Must(t, w.Commit())
	return path
}

func TestRowsNeverCountTwice(t *testing.T) {
	x := tm.Drifting(1, 120, width)
	a, copied, other := table(t, "a.csv", x), table(t, "copy.csv", x), table(t, "a.csv", tm.Drifting(2, 120, width))
	binary, constant := array(t, "a.npy", x), array(t, "zeros.npy", mat.NewDense(120, width, nil))
	large := mat.NewDense(70000, width, nil) // zeros, but for a value that no sample of the file's bytes holds
	largeA := array(t, "a.npy", large)
	large.Set(800, 0, 1)
	largeB := array(t, "a.npy", large)
	take := func(shard string, opt dataset.Options, paths ...string) *stats.File {
		m := sfaMethod(sfa.Options{})
		m.data.Rows, m.data.Where, m.data.Labels, m.data.Columns = opt.Rows, opt.Where, opt.Labels, "1-4"
		return m.share(t, nil, shard, paths...)
	}
	shard := func(shard string, paths ...string) *stats.File { return take(shard, dataset.Options{}, paths...) }
	rows := func(rows, path string) *stats.File { return take("", dataset.Options{Rows: rows}, path) }
	where := func(shard, test string) *stats.File { return take(shard, dataset.Options{Where: test}, a) }
	merged, err := stats.Merge(shard("1/3", a), shard("2/3", a))
	tm.Must(t, err)
	for name, c := range map[string]struct {
		a, b    *stats.File
		overlap bool
	}{
		"the same":                 {shard("", a), shard("", a), true},
		"once with labels":         {shard("", a), take("", dataset.Options{Labels: "class"}, a), true},
		"a copy":                   {shard("2/3", a), shard("2/3", copied), true},
		"another format":           {shard("", a), shard("", binary), true},
		"inside a merge":           {merged, shard("2/3", a), true},
		"the rest of a merge":      {merged, shard("3/3", a), false},
		"a half and its quarter":   {shard("1/2", a), shard("1/4", a), true},
		"a half and another":       {shard("1/2", binary), shard("3/4", binary), false},
		"the whole and a shard":    {shard("", a), shard("3/4", copied), true},
		"a file of another set":    {shard("", other, a), shard("2/2", a), true},
		"a set in another order":   {shard("1/2", a, other), shard("2/2", other, a), true},
		"a set with a file twice":  {shard("1/2", a, copied), shard("2/2", a, copied), false},
		"the same empty shard":     {shard("1/500", binary), shard("1/500", binary), true},
		"another file of the name": {shard("1/2", a), shard("1/2", other), false},
		"equal rows elsewhere":     {shard("1/2", constant), shard("2/2", constant), false},
		"nearly equal large files": {shard("", largeA), shard("", largeB), false},
		"rows that meet":           {rows("1-60", a), rows("60-", a), true},
		"rows that do not":         {rows("1-60", a), rows("61-", a), false},
		"rows within a shard":      {rows("70-72", binary), shard("2/2", binary), true},
		"rows beside a shard":      {rows("1-9", binary), shard("2/2", binary), false},
		"tests that exclude":       {where("", "class=p"), where("", "class!=p"), false},
		"tests that do not":        {where("", "class=q"), where("", "class!=p"), true},
		"a test within a shard":    {where("2/2", "class=r"), shard("2/2", a), true},
	} {
		for _, pair := range [][]*stats.File{{c.a, c.b}, {c.b, c.a}} {
			if _, err := stats.Merge(pair...); (err != nil) != c.overlap || err != nil && !strings.Contains(err.Error(), "count twice") {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestMissingShards(t *testing.T) {
	path, m := table(t, "a.csv", tm.Drifting(1, 120, width)), sfaMethod(sfa.Options{})
	for shards, want := range map[string]string{
		"1/2 3/4 4/4": "", "2/3": "shards 1/3, 3/3", "1/2 4/4": "shard 3/4",
		"1/9 9/9": "shards 2/9 to 8/9", "1/2 3/3": "shard 2/3 (in part)",
	} {
		var files []*stats.File
		for shard := range strings.FieldsSeq(shards) {
			files = append(files, m.share(t, nil, shard, path))
		}
		all, err := stats.Merge(files...)
		tm.Must(t, err)
		if want != "" {
			want = "the statistics lack " + want + " of " + path
		}
		if got := strings.Join(all.Missing(), ";"); got != want {
			t.Errorf("%s: got %q, want %q", shards, got, want)
		}
	}
}

func TestOnlyLikeFilesMerge(t *testing.T) {
	a, b := table(t, "a.csv", tm.Drifting(1, 90, width)), table(t, "b.csv", tm.Drifting(2, 90, width))
	methods := allMethods(t, 1, 0)
	linear, qexp := methods["linear"], methods["qexp"]
	with := func(opt dataset.Options, path string) *stats.File {
		m := linear
		m.data = opt
		return m.share(t, nil, "", path)
	}
	mapOf := func(path string) *stats.File {
		under, err := qexp.advance(t.Context(), nil, qexp.share(t, nil, "", path))
		tm.Must(t, err)
		return under
	}
	first, second := qexp.share(t, nil, "", a), qexp.share(t, mapOf(a), "", a)
	binary := array(t, "b.npy", tm.Drifting(2, 90, width))
	half := func(shard, labels, sequence string) *stats.File {
		m := linear
		m.data = dataset.Options{Columns: "a,b", Labels: labels, Sequence: sequence, After: 1}
		return m.share(t, nil, shard, a)
	}
	for want, pair := range map[string][]*stats.File{
		"--labels is class in one": {half("1/2", "class", ""), half("2/2", "d", "")},
		"--sequence or --time":     {half("1/2", "", "class"), half("2/2", "", "")},
		"different methods":        {linear.share(t, nil, "", a), methods["sqfa"].share(t, nil, "", b)},
		"lag is 1 in one and 2":    {linear.share(t, nil, "", a), sfaMethod(sfa.Options{Lag: 2}).share(t, nil, "", b)},
		"4 and 2 of them":          {linear.share(t, nil, "", a), with(dataset.Options{Columns: "a,b"}, b)},
		`input 2 is "b" in one`:    {with(dataset.Options{Columns: "a,b"}, a), with(dataset.Options{Columns: "a,c"}, b)},
		"input 1 is column 1":      {with(dataset.Options{Columns: "1-2"}, binary), with(dataset.Options{Columns: "3-4"}, binary)},
		"--missing":                {linear.share(t, nil, "", a), with(dataset.Options{Missing: "-1"}, b)},
		"different rounds":         {first, second},
		"different maps":           {second, qexp.share(t, mapOf(b), "", b)},
		"is a map, not statistics": {second, mapOf(a)},
	} {
		_, err := stats.Merge(pair...)
		wantError(t, err, want)
	}
	moved := write(t, "moved.csv", "x,b,a\n0,1,2\n0,3,5\n")
	_, err := stats.Merge(with(dataset.Options{Columns: "a,b"}, a), with(dataset.Options{Columns: "a,b"}, moved))
	tm.Must(t, err)
}

func TestClassesAreMatchedByLabel(t *testing.T) {
	m := sqfaMethod(sqfa.Options{})
	merge := func(tables ...string) string {
		var files []*stats.File
		for _, text := range tables {
			files = append(files, m.share(t, nil, "", write(t, "x.csv", "a,class\n"+text)))
		}
		all, err := stats.Merge(files...)
		tm.Must(t, err)
		var classes []string
		for i, r := range all.Sums.Records {
			classes = append(classes, fmt.Sprintf("%.3s:%d:%g", all.Sums.Labels[i]+".0", r.Count, r.Origin[0]+r.Offset[0]))
		}
		return strings.Join(classes, " ")
	}
	if got := merge("1,cat\n5,2\n", "7,2.0\n6,2e0\n", "4,10\n3,cat\n", "1,dog\n"); got != "2.0:3:6 10.:1:4 cat:2:2 dog:1:1" {
		t.Errorf("got the classes %s", got)
	}
}

// rewrite returns the archive with each member as edit leaves it, or without it if that is nil.
func rewrite(t *testing.T, archive []byte, edit func(name string, body []byte) []byte) string {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	tm.Must(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range r.File {
		from, err := member.Open()
		tm.Must(t, err)
		body, err := io.ReadAll(from)
		tm.Must(t, err)
		if body = edit(member.Name, body); body != nil {
			to, err := w.CreateHeader(&zip.FileHeader{Name: member.Name})
			tm.Must(t, err)
			_, err = to.Write(body)
			tm.Must(t, err)
		}
	}
	tm.Must(t, w.Close())
	return out.String()
}

// fixtures names the files in testdata, which are of format version 1 and must keep opening. They are the
// last round of gappy(t, 1), at lag 2 with one delay.
var fixtures = []string{"qexp", "separate", "contrast"}

func fixture(name string) string { return filepath.Join("testdata", name+"_v1.npz") }

func TestVersion1KeepsOpening(t *testing.T) {
	for _, name := range fixtures {
		m := allMethods(t, 2, 1)[name]
		f, err := stats.Load(fixture(name))
		tm.Must(t, err)
		got, err := m.finish(t.Context(), f)
		tm.Must(t, err)
		want, err := m.local(t.Context(), open(t, m.data, "", gappy(t, 1)...))
		tm.Must(t, err)
		tm.Near(t, name, got, want, 1e-7)
	}
}

// Version 2 added further missing values and a longest gap. SciPy computed the deltas from the rows that the file sums.
func TestVersion2KeepsOpening(t *testing.T) {
	f, err := stats.Load(filepath.Join("testdata", "gaps_v2.npz"))
	tm.Must(t, err)
	m, err := sfa.FitStatistics(t.Context(), f, nil, sfa.Options{})
	tm.Must(t, err)
	tm.Near(t, "deltas", m.Delta, []float64{0.300597594360063, 0.40367773694280096}, 1e-12)
	if m.Data.MaxGap != 4 {
		t.Errorf("the longest gap is %v, not 4", m.Data.MaxGap)
	}
}

// Version 3 added angles and weights. SciPy computed the values from the rows that the file sums.
func TestVersion3KeepsOpening(t *testing.T) {
	f, err := stats.Load(filepath.Join("testdata", "weighted_v3.npz"))
	tm.Must(t, err)
	m, err := sfa.FitStatistics(t.Context(), f, nil, sfa.Options{TICA: &sfa.TICA{}})
	tm.Must(t, err)
	tm.Near(t, "eigenvalues", m.Eigenvalues(), []float64{0.9725926455059961, 0.8424923312033943, 0.7059109003207249}, 1e-10)
	tm.Near(t, "effective rows", []float64{m.EffectiveRows}, []float64{96.31089064704554}, 1e-10)
}

func TestDamageIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "damaged.npz")
	for _, name := range fixtures {
		archive, err := os.ReadFile(fixture(name))
		tm.Must(t, err)
		fit := func(data string) error {
			f, err := stats.MergeFiles(t.Context(), []string{write(t, path, data)}, nil)
			if err == nil {
				_, err = allMethods(t, 2, 1)[name].finish(t.Context(), f)
			}
			return err
		}
		var members []string
		tm.Must(t, fit(rewrite(t, archive, func(name string, body []byte) []byte { members = append(members, name); return body })))
		flipped := slices.Clone(archive)
		flipped[bytes.Index(archive, []byte("scatter.npy"))+200] ^= 1
		damaged := map[string]string{"empty": "", "cut short": string(archive[:len(archive)/2]), "a bit": string(flipped)}
		edit := func(what, member string, f func(body []byte) []byte) {
			damaged[what+" "+member] = rewrite(t, archive, func(name string, body []byte) []byte {
				if name == member {
					return f(body)
				}
				return body
			})
		}
		for _, member := range members {
			edit("without", member, func([]byte) []byte { return nil })
			edit("not finite", member, func(body []byte) []byte { return append(body[:len(body)-8], bytes.Repeat([]byte{255}, 8)...) })
		}
		for key, values := range map[string][]any{
			"format_version": {0, 4, "1"}, "kind": {"", "sfa", "x-statistics", "sfa-map"}, "round": {0, 1, 9}, "rounds": {1, 9},
			"options": {nil, 3, map[string]any{}, map[string]any{"lag": -1}}, "columns": {0, 3}, "map": {"", "0"},
			"samples": {-1, 0, math.MaxInt}, "records": {-1, 0, 7, math.MaxInt}, "dim": {-1, 0, 2, math.MaxInt},
			"labels": {[]string{}, []string{"p", "p", "q"}}, "shares": {nil, []any{map[string]any{"shard": 1}}},
		} {
			for _, value := range values {
				edit(fmt.Sprint(key, "=", value), "meta.json", func(body []byte) []byte {
					var meta map[string]any
					tm.Must(t, json.Unmarshal(body, &meta))
					meta[key] = value
					body, err := json.Marshal(meta)
					tm.Must(t, err)
					return body
				})
			}
		}
		for what, data := range damaged {
			if err := fit(data); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s, %s: got %v, want an error that names the file", name, what, err)
			}
		}
	}
}
