package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
)

// ledger lists a source's own rows, after delays, each with the row that lies lag later in its sequence.
func ledger(t *testing.T, s *Set, delays, lag int) (entries []string, err error) {
	var (
		src      = Delay(s, delays)
		width    = src.Columns()
		sequence []int // the entry of each row so far, or -1 for context
	)
	err = src.Scan(t.Context(), func(b Block) error {
		if b.Start || b.Missing {
			sequence = nil
		}
		for i := range b.Rows {
			text, entry := "_", -1
			if !b.Missing {
				text = fmt.Sprint(b.Data[i*width : (i+1)*width])
			}
			if b.Labels != nil {
				text += "=" + b.Labels[i]
			}
			if !b.Context {
				entries, entry = append(entries, text), len(entries)
			}
			if sequence = append(sequence, entry); lag > 0 && !b.Missing && len(sequence) > lag {
				if earlier := sequence[len(sequence)-1-lag]; earlier >= 0 {
					entries[earlier] += " and " + text
				}
			}
		}
		return nil
	})
	return entries, err
}

// compareShares returns an error unless the n shares hold the rows and pairs of the whole, in order.
func compareShares(t *testing.T, opt Options, n int, names ...string) error {
	var (
		whole     *Set
		want, got []string
		sum       census
	)
	for i := range n + 1 {
		if i > 0 {
			opt.Shard = fmt.Sprintf("%d/%d", i, n)
		}
		s, err := Open(t.Context(), names, opt)
		if err != nil {
			return err
		}
		defer func() { _ = s.Close() }()
		announced := s.Rows()
		entries, err := ledger(t, s, opt.Before, opt.After)
		switch c := s.census.Load(); {
		case err != nil && i == 0 && c != nil:
			return nil // nothing is selected
		case err != nil:
			return fmt.Errorf("share %d: %w", i, err)
		case i == 0:
			whole, want = s, entries
		case !reflect.DeepEqual(s.Layout(), whole.Layout()):
			return fmt.Errorf("share %d has the layout %+v, and the whole %+v", i, s.Layout(), whole.Layout())
		case announced != 0 && announced != len(entries):
			return fmt.Errorf("share %d announced %d rows, and has %d", i, announced, len(entries))
		default:
			got, sum.complete, sum.unlabelled = append(got, entries...), sum.complete+c.complete, sum.unlabelled+c.unlabelled
		}
	}
	if c := whole.census.Load(); c.complete != sum.complete || c.unlabelled != sum.unlabelled {
		return fmt.Errorf("the shares count %+v, and the whole %+v", sum, *c)
	}
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			return fmt.Errorf("from row %d on the shares hold %q, and the whole %q", i, got[i:min(i+3, len(got))],
				want[i:min(i+3, len(want))])
		}
	}
	return nil
}

// drawShares draws the options that any data allows, and a number of shares.
func drawShares(t *rapid.T) (Options, int) {
	return Options{
		Before: rapid.IntRange(0, 3).Draw(t, "delays"), After: rapid.IntRange(0, 4).Draw(t, "lag"),
		Rows: rapid.SampledFrom([]string{"", "", "", "3-", "1-7", "2-5,6-9,14-"}).Draw(t, "rows"),
	}, rapid.OneOf(rapid.IntRange(1, 5), rapid.IntRange(1, 20)).Draw(t, "shares")
}

func TestSharesOfTextsHoldTheWhole(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		opt, n := drawShares(rt)
		opt.Columns, opt.Header = "a,b", "yes"
		opt.Where = rapid.SampledFrom([]string{"", "keep=1"}).Draw(rt, "where")
		opt.Sequence = rapid.SampledFrom([]string{"", "run"}).Draw(rt, "sequence")
		opt.Time = rapid.SampledFrom([]string{"", "t"}).Draw(rt, "time")
		var names, labels []string
		files := rapid.IntRange(1, 3).Draw(rt, "files")
		for f := range files {
			end := rapid.SampledFrom([]string{"\n", "\n", "\r\n", "\r"}).Draw(rt, "line end")
			lines, clock, run := []string{"# a title", "a,b,keep,run,t,note"}, 0, 0
			kinds := rapid.SliceOfN(rapid.IntRange(0, 40), 0, 30).Draw(rt, "lines")
			for i, kind := range append(append([]int{0, 0}, kinds...), 0) {
				b, keep, note := fmt.Sprint(i*i), 1, "x"
				clock++
				switch kind {
				case 10, 11:
					lines = append(lines, []string{"", "# a remark"}[kind%2])
				case 12, 13:
					lines, labels = append(lines, ",,,,,"), append(labels, "none")
				case 14:
					b = "NA"
				case 15:
					keep = 0
				case 16:
					run++
				case 17:
					clock += 5
				case 18:
					note = ""
				case 19:
					note = `"two` + end + `lines"`
				}
				lines = append(lines, fmt.Sprintf("%d.5,%s,%d,%d,%d,%s", 100*f+i, b, keep, run, clock, note))
				labels = append(labels, fmt.Sprint("c", len(labels)))
			}
			text := []byte(strings.Join(lines, end) + rapid.SampledFrom([]string{"", end, end + ",,,,," + end}).Draw(rt, "end"))
			if rapid.IntRange(0, 5).Draw(rt, "gzip") == 3 {
				text = gzipped(text)
			}
			names = append(names, write(t, fmt.Sprint(f, ".csv"), text))
		}
		choices := []string{"", "note", "file", write(t, "rows.txt", "label\n"+strings.Join(labels, "\n"))}
		if files > 1 {
			choices = append(choices, write(t, "files.npy", npyBytes([]float64{7, 8, 9}[:files], files)))
		}
		if opt.Labels = rapid.SampledFrom(choices).Draw(rt, "labels"); strings.HasSuffix(opt.Labels, ".txt") {
			opt.Labels += ":label"
		}
		if err := compareShares(t, opt, n, names...); err != nil {
			rt.Fatal(err)
		}
	})
}

func TestSharesOfArraysHoldTheWhole(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		opt, n := drawShares(rt)
		opt.Axes = rapid.SampledFrom([]string{"trial,time,x", "trial,x,time", "time,x,trial", "x,trial,time"}).Draw(rt, "axes")
		var names []string
		var rows, trials int
		for f := range rapid.IntRange(1, 3).Draw(rt, "files") {
			extents := map[string]int{"x": 2, "trial": rapid.IntRange(1, 4).Draw(rt, "trials")}
			extents["time"] = rapid.IntRange(1, 12).Draw(rt, "steps")
			values := count64(2*extents["trial"]*extents["time"], 100*f)
			values[rapid.IntRange(0, len(values)-1).Draw(rt, "gap")] = math.NaN()
			var shape []int
			for axis := range strings.SplitSeq(opt.Axes, ",") {
				shape = append(shape, extents[axis])
			}
			data := npyBytes(values, shape...)
			if rapid.IntRange(0, 5).Draw(rt, "gzip") == 3 {
				data = gzipped(data)
			}
			names, rows, trials = append(names, write(t, "x.npy", data)), rows+len(values)/2, trials+extents["trial"]
		}
		if keys := rapid.SampledFrom([]int{0, rows, trials}).Draw(rt, "labels"); keys > 1 {
			opt.Labels = write(t, "y.npy", npyBytes(count64(keys, 0), keys))
		}
		if err := compareShares(t, opt, n, names...); err != nil {
			rt.Fatal(err)
		}
	})
}

func count64(n, from int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(from + i)
	}
	return values
}

func TestSharesOfOtherFormats(t *testing.T) {
	type row struct {
		A    float64
		B    *float64
		Kind string `parquet:",dict"`
	}
	var groups bytes.Buffer
	w := pq.NewGenericWriter[row](&groups, pq.MaxRowsPerRowGroup(20), pq.PageBufferSize(64))
	folder := t.TempDir()
	for i := range 60 {
		r := row{A: math.Sin(float64(i)), Kind: fmt.Sprint("k", i%7)}
		b := float64(i * i)
		if i%13 != 5 {
			r.B = &b
		}
		var picture bytes.Buffer
		_, err := w.Write([]row{r})
		grey := &image.Gray{Pix: []byte{byte(i), 1}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
		if err = errors.Join(err, png.Encode(&picture, grey),
			os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".png")), picture.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	// Which of these is the day shows only on 13 January, far below the rows that set the time step.
	dates := csv(t, series("t,a\n", 9000, func(i int) string {
		if i >= 4200 {
			day, minute := 1+(i-4200)/96, 15*((i-4200)%96)
			return fmt.Sprintf("%02d/%02d/2024 %02d:%02d:00,%d", (day-1)%31+1, 1+(day-1)/31, minute/60, minute%60, i*i)
		}
		return fmt.Sprintf("01/01/2024 00:00:00,%d", i*i)
	}))
	long := write(t, "long.npy", npyBytes(count64(20_000, 0), 20_000, 1))
	for _, c := range []struct {
		opt   Options
		names []string
	}{
		{Options{Labels: "Kind"}, []string{write(t, "groups.parquet", groups.Bytes())}},
		{Options{Labels: "kind", Columns: "a-c"}, []string{"testdata/table.parquet"}},
		{Options{}, []string{folder, folder}},
		{Options{NeedLabels: true}, []string{"testdata/labelled.npz", "testdata/labelled.npz"}},
		{Options{}, []string{"testdata/v7.mat:cells"}},
		{Options{Transpose: true}, []string{csv(t, "1,5,2,7,3\n4,4,9,1,0\n")}},
		{Options{Time: "t", Columns: "a"}, []string{dates}},
		{Options{Labels: long}, []string{long}},
	} {
		for _, n := range []int{3, 7} {
			c.opt.Before, c.opt.After = 1, 2
			if err := compareShares(t, c.opt, n, c.names...); err != nil {
				t.Errorf("%d shares of %v: %v", n, c.names, err)
			}
		}
	}
}

func TestSharesAreBalanced(t *testing.T) {
	var names []string
	for _, rows := range []int{1000, 50, 3000, 950} {
		names = append(names, write(t, "x.npy", npyBytes(count64(8*rows, 0), rows, 8)))
	}
	end := map[string]float64{}
	for i := 1; i <= 5; i++ {
		s, c := read(t, Options{Shard: fmt.Sprintf("%d/5", i)}, names...)
		if c.rows < 990 || c.rows > 1010 || len(s.Inputs()) != 4 || !slices.Equal(s.Files(), names) {
			t.Errorf("share %d has %d rows of the files %v", i, c.rows, s.Files())
		}
		for _, p := range s.Pieces() {
			if p.From != end[p.Path] || !p.Numbered {
				t.Errorf("%+v does not begin at %v", p, end[p.Path])
			}
			end[p.Path] = p.To
		}
	}
	squares := csv(t, series("a\n", 1000, func(i int) string { return fmt.Sprint(i * i) }))
	if _, c := read(t, Options{Shard: "2/2", Rows: "1-100"}, squares); c.rows != 50 {
		t.Errorf("half of 100 selected rows are %d", c.rows)
	}
}

func TestAShareLeavesTheRestUnread(t *testing.T) {
	good := csv(t, series("a,b\n", 50, func(i int) string { return fmt.Sprintf("%d,1.5", i*i) }))
	s, _ := read(t, Options{Shard: "1/2"}, good, write(t, "damaged.npy", npy.Header(ndarray.Float64, []int{9, 9})))
	wantText(t, s.Summary(), "and 1 more...share 1 of 2")

	// The open quote would stop any reading that came across it.
	faulty := csv(t, series("a,b\n", 90_000, func(i int) string {
		return map[int]string{40_000: `"1,2`, 60_000: "\"1\n\",2"}[i] + fmt.Sprintf("%06d,1.5", i*i%999_983)
	}))
	wantError(t, "line 40002...never closed", Options{Shard: "4/8"}, faulty)
	if _, c := read(t, Options{Shard: "9/9", Before: 2}, faulty); c.rows < 10_000 || c.rows > 10_010 {
		t.Errorf("the last ninth has %d rows", c.rows)
	}
}

func TestShardFaults(t *testing.T) {
	file := func(at int, line string) string {
		return csv(t, series("a,b,note\n", 60_000, func(i int) string {
			if i == at {
				return line
			}
			return fmt.Sprintf("%06d,1.5,x", i*i%999_983)
		}))
	}
	wantError(t, `line 50002, column 2..."oops"`, Options{Shard: "3/3", Before: 1}, file(50_000, "1,oops,x"))
	wantError(t, "line 50002...infinite", Options{Shard: "3/3"}, file(50_000, "1,inf,x"))
	wantError(t, "line 60001...--rows 1-59999", Options{Shard: "3/3", Columns: "b"}, file(59_999, "Total,1,x"))
	broken := file(29_999, "1,2,\"a\n3,4,b\n5,6,c\"")
	wantError(t, "line 30001...--rows 1-", Options{Shard: "1/2", Before: 2}, broken)
	read(t, Options{Shard: "1/2", Before: 2, Rows: "1-"}, broken)

	short := csv(t, "1,2\n3,5\n4,4\n8,1\n")
	wantError(t, "5 values...4 rows", Options{Shard: "2/2", Labels: write(t, "y.npy", npyBytes(count64(5, 0), 5))}, short)
	wantError(t, "--shard...standard input", Options{Shard: "1/2", Stdin: strings.NewReader("1\n2\n")}, "-")
	wantError(t, "--shard...standard input", Options{Shard: "1/2", Labels: "-", Stdin: strings.NewReader("1\n2\n")}, short)
	for _, shard := range []string{"0/2", "3/2", "1", "a/b", "1/0", "-1/-1"} {
		wantError(t, "--shard...such as 3/8", Options{Shard: shard}, short)
	}
}

func TestResumes(t *testing.T) {
	s, _ := read(t, Options{Sequence: "run", Columns: "a"}, csv(t, "a,run\nNA,1\n1,1\nNA,1\n2,1\nNA,2\n3,2\n4,3\n"))
	for delays := range 3 {
		var firsts []int
		if err := Delay(s, delays).Scan(t.Context(), func(b Block) error {
			if b.Start && !b.Resumes {
				firsts = append(firsts, b.Offset)
			}
			return nil
		}); err != nil || !slices.Equal(firsts, []int{0, 4, 6}) {
			t.Errorf("with %d delays, runs begin at %v: %v", delays, firsts, err)
		}
	}
}
