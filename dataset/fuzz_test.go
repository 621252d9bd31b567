package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// checkAny reads any bytes at all: the outcome is an error of one line, or finite rows that are the same each time.
func checkAny(t *testing.T, data []byte, member string, opt Options) {
	t.Helper()
	// A few bytes can rightly stand for gigabytes, as in a sparse matrix.
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	opt.Stdin = bytes.NewReader(data)
	s, err := Open(ctx, []string{"-:" + member}, opt)
	var first, second contents
	if err == nil {
		defer func() { _ = s.Close() }()
		first, err = collect(ctx, s)
		_, _ = s.Summary(), s.Warnings()
	}
	if err != nil {
		if strings.Contains(err.Error(), "\n") {
			t.Fatalf("malformed error %q", err)
		}
		return
	}
	if second, err = collect(ctx, s); errors.Is(err, context.DeadlineExceeded) {
		return
	}
	layout := s.Layout()
	if err = errors.Join(err, layout.Validate()); err != nil || !slices.Equal(first.data, second.data) ||
		slices.ContainsFunc(first.data, func(v float64) bool { return math.IsInf(v, 0) }) {
		t.Fatalf("read %s, then %s: %v", first.text, second.text, err)
	}
}

func FuzzText(f *testing.F) {
	for i, seed := range []string{
		"a,b\n1,2\n3,4\n", "title\n\"a\";\"b\"\n[m];[s]\n1,5;\"x\ny\"\n;;\n2;z\n", "# a b\r1 2D3\r4 5\r",
		"d,t,x\n1/2/24,1:00,5\n2/2/24,2:00,NA\n", asUTF16("\ufeff0\t1\t2\n.5\t1\t2\n3\t1\t.5\n", false),
	} {
		f.Add([]byte(seed), uint8(i))
	}
	options := []Options{{}, {Labels: "last"}, {Transpose: true}, {Time: "1"}, {Header: "yes", Rows: "2-"},
		{Header: "no", Sequence: "1"}, {Labels: "-"}, {Decimal: "comma", Delimiter: "comma"}}
	f.Fuzz(func(t *testing.T, data []byte, pick uint8) { checkAny(t, data, "", options[int(pick)%len(options)]) })
}

func fuzzArchives(f *testing.F, seeds ...[3]string) {
	for _, seed := range seeds {
		f.Add(slurp(f, "testdata/"+seed[0]), seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, data []byte, member, labels string) {
		if isPlain(member + labels) {
			checkAny(t, data, member, Options{Labels: labels})
		}
	})
}

// isPlain keeps a fuzzed name from being a path to some file of the machine, or a part of a malformed message.
func isPlain(name string) bool {
	return !strings.ContainsAny(name, "/\\%\n") && !strings.Contains(name, "..")
}

func FuzzNumPy(f *testing.F) {
	fuzzArchives(f, [3]string{"version3.npy", "", "1"}, [3]string{"labelled.npz", "X", "text"},
		[3]string{"types.npz", "fortran", ""})
}

func FuzzMATLAB(f *testing.F) {
	fuzzArchives(f, [3]string{"v4.mat", "", "y"}, [3]string{"v7.mat", "cells", "each"}, [3]string{"v5.mat", "s", "y"},
		[3]string{"v5.mat", "sparse", "cellstr"}, [3]string{"v5.mat", "trials.data", "label"},
		[3]string{"v5.mat", "X", "chars"})
}

func FuzzParquet(f *testing.F) {
	fuzzArchives(f, [3]string{"table.parquet", "", "when"}, [3]string{"lists.parquet", "", "kind"},
		[3]string{"indexed.parquet", "", "when"})
}

func FuzzWorkbook(f *testing.F) {
	fuzzArchives(f, [3]string{"openpyxl.xlsx", "", "kind"}, [3]string{"xlsxwriter.xlsx", "First", "when"})
}

func FuzzIDX(f *testing.F) {
	f.Add([]byte(idxImages), false)
	f.Add(gzipped([]byte(idxImages)), true)
	f.Fuzz(func(t *testing.T, data []byte, transpose bool) { checkAny(t, data, "", Options{Transpose: transpose}) })
}

func FuzzOptions(f *testing.F) {
	f.Add("a-b,3", "1-2,4-", "c>=2", "1x3", "a,b", `{"width":3,"columns":[3,1],"names":["c","a"],"time":{"column":2}}`)
	f.Add("", "", "", "", "", `{"width":3,"shape":[3,1],"labels":{"name":"file"},"clock":{"column":2}}`)
	f.Fuzz(func(t *testing.T, columns, rows, where, shape, times, layout string) {
		opt := Options{Columns: columns, Rows: rows, Where: where, Shape: shape, Time: times}
		if json.Unmarshal([]byte(layout), &opt.Like) != nil {
			opt.Like = nil
		}
		if isPlain(columns + rows + where + shape + times + layout) {
			checkAny(t, []byte("a,b,c\n1,2,3\n4,9,6\n2,1,1\n7,3,5\n"), "", opt)
		}
	})
}
