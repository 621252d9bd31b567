package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
)

func TestSelections(t *testing.T) {
	path := csv(t, "run,a-b,c,\"d, e\",on\np,5,2,3,1\np,4,9,6,1.0\nq,7,8,1,0\nq,1,3,2,1\np,6,6,5,1\n")
	for _, c := range []struct {
		opt  Options
		want string
	}{
		{Options{Columns: "4,2-3", Rows: "1"}, "3 5 2"},
		{Options{Columns: "d, e,A-B", Rows: "1"}, "3 5"},
		{Options{Columns: "a-b-c,5-", Rows: "1"}, "5 2 1"},
		{Options{Columns: "c", Rows: "-2,4-"}, "2, 9 | 3, 6"},
		{Options{Columns: "c", Rows: "1-2,3"}, "2, 9, 8"},
		{Options{Where: "on=1"}, "5 2 3, 4 9 6 | 1 3 2, 6 6 5"},
		{Options{Columns: "c", Where: "run!=q"}, "2, 9 | 6"},
		{Options{Columns: "c", Where: "c >= 8"}, "9, 8"},
		{Options{Columns: "c", Sequence: "run"}, "2, 9 | 8, 3 | 6"},
		{Options{Columns: "2-3", Labels: "c", Rows: "1"}, "5=2"},
	} {
		wantRows(t, c.want, c.opt, path)
	}
	wantError(t, `--columns..."z"..."run"`, Options{Columns: "z"}, path)
	wantError(t, `--columns..."2-9"`, Options{Columns: "2-9"}, path)
	wantError(t, "twice", Options{Columns: "2-3,c"}, path)
	wantError(t, `--labels..."z"`, Options{Labels: "z"}, path)
	wantError(t, "--where", Options{Where: "on=7"}, path)
	wantError(t, "3 values, fewer", Options{Labels: csv(t, "1\n2\n1\n")}, path)
	wantError(t, "6 values...5 rows", Options{Labels: "testdata/labelled.npz:y"}, path)
}

func TestMalformedOptions(t *testing.T) {
	for _, opt := range []Options{
		{Rows: "5-2"}, {Rows: "0"}, {Rows: "x"}, {Rows: "5,1"}, {Columns: "3-1"}, {Columns: "1,,2"}, {Where: "a"},
		{Where: "a<b"}, {Shape: "3x0"}, {Shape: "-3x-2"}, {Axes: "h,w"}, {Axes: "time,time"}, {Target: "x"},
		{Axes: "time", Transpose: true}, {Header: "1"}, {Decimal: ";"}, {Delimiter: "ab"},
	} {
		var want *OptionError
		if _, err := Open(t.Context(), []string{"absent"}, opt); !errors.As(err, &want) {
			t.Errorf("%+v: got %v", opt, err)
		}
	}
}

func TestAJumpInTimeEndsASequence(t *testing.T) {
	// Each list has its one jump before the last time.
	for _, times := range []string{
		"0;0.1;0.2;0.3;0.5", "9;8;7;6;4", "1;2;3;4;1", "0;59;120;180;300", "1;1;2;2;9",
		"2024-02-28;2024-02-29;2024-03-01;2024-03-02;2024-03-04",
		"2023-11;2023-12;2024-01;2024-02;2024-04",
		"20240130;20240131;20240201;20240202;20240204",
		"2024-03-31T00:00+01:00;2024-03-31T01:00+01:00;2024-03-31T03:00+02:00;2024-03-31T02:00Z;2024-03-31T04:00Z",
		"01/02/2024 22:00;01/02/2024 23:00;02/02/2024 00:00;02/02/2024 01:00;03/02/2024 02:00",
		"2/1/24 10:00 PM;2/1/24 11:00 PM;2/2/24 12:00 AM;2/2/24 1:00 AM;2/2/24 1:00 PM",
		"30 Jan 2024;31 Jan 2024;1 Feb 2024;2 Feb 2024;2 Mar 2024",
		"23:59:58.5;23:59:59.0;23:59:59.5;00:00:00.0;00:00:01.0",
	} {
		list := strings.Split(times, ";")
		path := csv(t, series("when,x\n", 5, func(i int) string { return fmt.Sprint(list[i], ",", i*i%5) }))
		if _, c := read(t, Options{Time: "when"}, path); c.text != "0, 1, 4, 4 | 1" || !slices.Equal(c.times, list) {
			t.Errorf("%s: got %s at %v", times, c.text, c.times)
		}
	}
	wantError(t, `line 3..."soon"`, Options{Time: "1"}, csv(t, "t,x\n1,2\nsoon,3\n"))
}

func TestTrials(t *testing.T) {
	path := write(t, "x.npy", npyBytes([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 2, 2, 3))
	labels := csv(t, "u\nv\n")
	wantRows(t, "1 4=u, 2 5=u, 3 6=u | 7 10=v, 8 11=v, 9 12=v", Options{Axes: "trial,channel,time", Labels: labels}, path)
	wantRows(t, "1 2 3, 7 8 9 | 4 5 6, 10 11 12", Options{Axes: "time,trial,channel"}, path)
	wantRows(t, "1 4 7 10, 2 5 8 11, 3 6 9 12", Options{Transpose: true}, path)
}

func TestSeveralFilesAreReadLikeTheFirst(t *testing.T) {
	first := write(t, "cat.csv", "a,b,k\n1,2,u\n")
	wantRows(t, "1 2=u | 3 4=v", Options{Labels: "last"}, first, csv(t, "k,b,a\nv,4,3\n"))
	wantRows(t, "1 2=u | 3 4=v", Options{Labels: "k"}, first, csv(t, "3,4,v\n"))
	wantRows(t, "1 2=cat | 3 4=dog", Options{Labels: "file"}, first, write(t, "dog.npy", npyBytes([]float64{3, 4}, 1, 2)))
	wantWarning(t, wantRows(t, "1 2 | 3 4", Options{}, first, csv(t, "a,z,b\n3,9,4\n")), `"z"...left out`)
	wantError(t, "4 columns...cat.csv has 3", Options{}, first, csv(t, "3,4,5,6\n"))
}

func TestNewDataIsReadLikeAModels(t *testing.T) {
	opt := Options{Columns: "c,a", Labels: "k", Missing: "-1", Target: "value", ClassValues: "testdata/labelled.npz:values"}
	trained, _ := read(t, opt, csv(t, "a,b,c,k\n1,2,3,u\n"))
	saved, err := json.Marshal(trained.Layout())
	var like Layout
	if err != nil || json.Unmarshal(saved, &like) != nil || !reflect.DeepEqual(like, trained.Layout()) ||
		!slices.Equal(like.ClassValues, []float64{0.5, 1.5}) {
		t.Fatalf("the layout %s came back as %+v: %v", saved, like, err)
	}
	for _, content := range []string{"k,c,z,a\nu,3,0,1\nu,-1,0,1\n", "1,2,3,u\n1,2,-1,u\n", "3,1\n-1,1\n"} {
		wantRows(t, "3 1, _", Options{Like: &like}, csv(t, content))
	}
	wantRows(t, "3 1=w", Options{Like: &like, NeedLabels: true}, csv(t, "k,c,a\nw,3,1\n"))
	wantError(t, "no labels...--labels last", Options{NeedLabels: true}, csv(t, "1,2\n3,4\n"))
	wantError(t, "3 columns...has 4...it uses 2", Options{Like: &like}, "testdata/version3.npy")
	wantError(t, `named "c"...2 columns...has 4`, Options{Like: &like}, csv(t, "a,b\n1,2\n"))
	_, _, err = tryRead(t, Options{Like: &like, NeedLabels: true}, csv(t, "c,a\n3,1\n"))
	if !errors.Is(err, ErrNoLabels) {
		t.Errorf("got %v", err)
	}
	for _, damaged := range []Layout{
		{}, {Width: 1 << 30}, {Width: 3, Columns: []int{0}}, {Width: 3, Columns: []int{4}}, {Width: 3, Columns: []int{1, 1}},
		{Width: 3, Columns: []int{}}, {Width: 3, Names: []string{"a"}}, {Width: 3, Shape: []int{-1, -3}},
		{Width: 3, Time: Key{Column: 4}}, {Width: 3, Target: "x"},
	} {
		wantError(t, "damaged", Options{Like: &damaged}, "testdata/version3.npy")
	}
}

func TestLongDataAcrossChunks(t *testing.T) {
	const rows = 50000
	path := csv(t, series("x,seq\n", rows, func(i int) string { return fmt.Sprint(i*i%1009, ",", i/7) }))
	labels := csv(t, series("", rows, func(i int) string { return fmt.Sprint(i % 3) }))
	s, c := read(t, Options{Sequence: "seq", Labels: labels}, path)
	for i, v := range c.data {
		if v != float64(i*i%1009) || c.labels[i] != fmt.Sprint(i%3) {
			t.Fatalf("row %d is %v=%s", i, v, c.labels[i])
		}
	}
	if c.rows != rows || c.sequences != (rows+6)/7 || s.Rows() != rows {
		t.Errorf("%d rows in %d sequences", c.rows, c.sequences)
	}
	wantText(t, s.Summary(), "data.csv...50000 rows of 1 column in 7143 sequences")

	var shares []float64
	stop := errors.New("enough")
	err := s.Scan(t.Context(), func(Block) error {
		if shares = append(shares, s.Progress()); len(shares) == 7000 {
			return stop
		}
		return nil
	})
	if !errors.Is(err, stop) || !slices.IsSorted(shares) || shares[0] >= shares[6999] || shares[6999] > 1 {
		t.Errorf("got %v, progress from %v to %v", err, shares[0], shares[len(shares)-1])
	}
	ctx, cancel := context.WithCancel(t.Context())
	visits := 0
	err = s.Scan(ctx, func(Block) error { cancel(); visits++; return nil })
	if !errors.Is(err, context.Canceled) || visits > 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
}

func TestWaitingOnAPipeEndsWithTheContext(t *testing.T) {
	silent, other := io.Pipe()
	defer func() { _ = other.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, []string{"-"}, Options{Stdin: silent}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatChangesBetweenScans(t *testing.T) {
	path := csv(t, "a\n1\n2\n")
	s, _ := read(t, Options{}, path)
	if os.WriteFile(path, []byte("a\n7\n8\n"), 0o600) != nil || os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)) != nil {
		t.Fatal("cannot change the file")
	}
	_, err := collect(t.Context(), s)
	wantText(t, fmt.Sprint(err), "changed")
}

func TestMatricesAndDelays(t *testing.T) {
	column := func(values ...float64) mat.Matrix { return mat.NewDense(len(values), 1, values) }
	wide := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	for want, src := range map[string]Source{
		"1, _ | 3 | 4":                FromMatrices(column(1, math.NaN(), 3), column(4)),
		"1 4, 2 5, 3 6 | 2 3, 5 6":    FromMatrices(wide.T(), wide.Slice(0, 2, 1, 3)),
		"_, _ | 3 2 1, 4 3 2, _, _":   Delay(FromMatrices(column(1, 2, 3, 4), column(5, 6)), 2),
		"_ | 2 1, _, _ | 5 4":         Delay(FromMatrices(column(1, 2, math.NaN(), 4, 5)), 1),
		"_ | 4 5 6 1 2 3=b":           Delay(FromLabelled(wide, []string{"a", "b"}), 1),
		"row 2, column 1: the value":  FromMatrices(column(1, math.Inf(1))),
		"3 columns, but matrix 1 has": FromMatrices(column(1), wide),
		"0 labels for 2 rows":         FromLabelled(wide, nil),
		"--delays":                    Delay(FromMatrices(wide), -1),
	} {
		if c, err := collect(t.Context(), src); err != nil {
			wantText(t, err.Error(), want)
		} else if c.text != want {
			t.Errorf("got %s, want %s", c.text, want)
		}
	}
}

func TestDelaysAcrossBlocks(t *testing.T) {
	const rows, delays = 40000, 9
	x := mat.NewDense(rows, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
	c, err := collect(t.Context(), Delay(FromMatrices(x), delays))
	if err != nil || c.rows != rows-delays || c.missing != delays || c.sequences != 1 {
		t.Fatalf("%d rows, %d missing, %d sequences: %v", c.rows, c.missing, c.sequences, err)
	}
	for k, v := range c.data {
		if want := k/(delays+1) + delays - k%(delays+1); v != float64(want) {
			t.Fatalf("value %d is %v, want %d", k, v, want)
		}
	}
}
