package dataset_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lento/lento/dataset"
)

// follow reads a stream as a live one, and words each row: its time and values, after a bar if it begins a sequence.
func follow(ctx context.Context, stream io.Reader, like dataset.Layout, each func(row string)) error {
	set, err := dataset.Open(ctx, []string{"-"}, dataset.Options{Like: &like, Stdin: stream, Live: true})
	if err != nil {
		return err
	}
	return errors.Join(set.Scan(ctx, func(b dataset.Block) error {
		for i := range b.Rows {
			row := "missing"
			if b.Faults != nil && b.Faults[i] != nil {
				row, _, _ = strings.Cut(strings.TrimPrefix(b.Faults[i].Error(), "standard input, "), ":")
			} else if !b.Missing {
				row = fmt.Sprint(b.Data[i*set.Columns():][:set.Columns()])
				if b.Times != nil {
					row = b.Times[i] + row
				}
				if b.Start && i == 0 {
					row = "|" + row
				}
			}
			each(row)
		}
		return nil
	}), set.Close())
}

func TestLiveDialects(t *testing.T) {
	plain := dataset.Layout{Width: 3, Columns: []int{3, 1}, Missing: "-200"}
	named := dataset.Layout{Width: 3, Columns: []int{2, 3}, Names: []string{"flow rate", "T"}}
	timed := named
	timed.Time = dataset.Key{Column: 1, Name: "t"}
	for _, c := range []struct {
		like       dataset.Layout
		text, want string
	}{
		{plain, "1,2,3\n4,5,6", "|[3 1] [6 4]"},
		{plain, "  1.5e0   2\n3\t4\n", "|[1.5 2] [3 4]"},
		{plain, "1,5;2\r\n3;-200\r\n4,25;1\r\n1.5;2\r\n", "|[1.5 2] missing |[4.25 1] line 4, column 1"},
		{plain, "1\t2\r1,5\t2\r", "|[1 2] [1.5 2]"},
		{plain, "1,5 2,5\n", "|[1.5 2.5]"},
		{plain, "1,2,\n4,5,6\n,,\n", "missing |[6 4] missing"},
		{plain, "x,2\n4,5\n", "line 1, column 1 |[4 5]"},
		{plain, "a,b,c\n1,2,3\n\n# note\n1,2\n1,2,3,4\n\"1,2,3\ninf,2,3\n7,8,9\n",
			"|[3 1] line 5 line 6 line 7 line 8, column 1 (\"a\") |[9 7]"},
		{plain, "Boiler log\n# rate 1\n1,2,3\n", "|[3 1]"},
		{plain, "when,a,note,b\n12:00:00,1,fine,2\n", "|[1 2]"},
		{named, "\ufeffT;x;y;Flow rate;;\n1,5;a;b;2;;\n", "|[2 1.5]"},
		{named, "# T,flow rate\n1,2\n", "|[2 1]"},
		{named, "\"flow rate\",\"T\"\n\"140\",1,2\n\"141\",3,4\n", "|[1 2] [3 4]"},
		{dataset.Layout{Width: 3, Columns: []int{2, 3}, Names: []string{"a", "b"}},
			"#! FIELDS time a b\n#! SET min_a -pi\n0 1 2\n#! FIELDS time b a\n1 3 4\n", "|[1 2] |[4 3]"},
		{named, "T,flow rate\n1,2\nT,flow rate\n3,4\n", "|[2 1] |[4 3]"},
		{named, "1,2\n", "|[1 2]"},
		{named, "id,flow rate,T\n#7,1,2\n", "|[1 2]"},
		{timed, "t,flow rate,T\n10,1,1\n20,2,2\n30,3,3\n50,4,4\nsoon,5,5\n70,6,6\n",
			"|10[1 1] 20[2 2] 30[3 3] |50[4 4] line 6 |70[6 6]"},
		{timed, "2024-02-01 13:00:00,1,2\n", "|2024-02-01 13:00:00[1 2]"},
		{dataset.Layout{Width: 1}, "1,5\n\n2\n", "|[1.5] missing |[2]"},
		{dataset.Layout{Width: 4}, "0,1,2,3\n5,6,7,8\n", "|[5 6 7 8]"},
		{plain, "1,2,3,4,5\n", "it has 5 columns, but the model's data has 3, of which it uses 2"},
		{named, "t,flow,T\n1,2,3\n", `no single column named "flow rate"`},
		{plain, "a title\n", "there are no rows of data"},
		{plain, "", "it is empty"},
	} {
		for _, stream := range []io.Reader{strings.NewReader(c.text), iotest.OneByteReader(strings.NewReader(c.text))} {
			var rows []string
			err := follow(t.Context(), stream, c.like, func(row string) { rows = append(rows, row) })
			if got := strings.Join(rows, " "); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q gave %s and %v, want %s", c.text, got, err, c.want)
			}
		}
	}
}

// Each line is written only once the row before it has come out, and the pipe is never closed.
func TestLiveRowsDoNotWaitForLaterOnes(t *testing.T) {
	stream, writer := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, done := make(chan string), make(chan error)
	go func() { done <- follow(ctx, stream, dataset.Layout{Width: 2}, func(row string) { rows <- row }) }()
	for _, step := range [][2]string{{"1,2\n", "|[1 2]"}, {"3,4\n# note\n5,", "[3 4]"}, {"6\n", "[5 6]"}, {",\n", "missing"}} {
		if _, err := io.WriteString(writer, step[0]); err != nil {
			t.Fatal(err)
		}
		if got := <-rows; got != step[1] {
			t.Errorf("%q gave %s, want %s", step[0], got, step[1])
		}
	}
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("the scan ended with %v", err)
	}
}

func TestOtherFormatsAreNotLive(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, "a,b\n1.5,2\n3,4\n")
	var rows []string
	keep := func(row string) { rows = append(rows, row) }
	err = errors.Join(err, w.Close(), follow(t.Context(), &packed, dataset.Layout{Width: 2}, keep))
	if got := strings.Join(rows, " "); err != nil || got != "|[1.5 2] [3 4]" {
		t.Errorf("got %s and %v", got, err)
	}
}
