package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// untidyText returns a table of over two megabytes, in which many lines are not plain rows of numbers, and the numbers
// of its complete rows.
func untidyText() (text string, numbers []float64) {
	var out strings.Builder
	out.WriteString("kind,a,b,c,d,e,note\n")
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		row, cells := make([]float64, 5), make([]string, 5)
		for j := range row {
			row[j] = rng.NormFloat64()
			cells[j] = fmt.Sprint(row[j])
		}
		kind, note, end, j := "cat", "fine", "\n", rng.IntN(len(row))
		switch rng.IntN(40) {
		case 0:
			cells[j], row = "NA", nil
		case 1:
			cells[j] = `"` + cells[j] + `"`
		case 2:
			kind = `"dog, large"`
		case 3:
			kind = "\"dog\nx,1,2,3,4,5,\""
		case 4:
			note = "\"see\nx,1,2,3,4,5,below\""
		case 5:
			end = "\r\n\n"
		case 6:
			end = "\n# 1,2,3,4,5,6,7,8,9\n"
		}
		out.WriteString(kind + "," + strings.Join(cells, ",") + "," + note + end)
		numbers = append(numbers, row...)
	}
	return out.String(), numbers
}

func TestTextIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	text, numbers := untidyText()
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := w.Write([]byte(text))
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	good := []string{write(t, "data.csv", text), write(t, "data.csv.gz", packed.Bytes())}
	bad := write(t, "bad.csv", text+"cat,1,2,three,4,5,fine\ncat,1,two,3,4,5,fine\n")
	opt := Options{Columns: "2-6", Labels: "kind"}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		for _, path := range good {
			if _, c := read(t, opt, path); !slices.Equal(c.data, numbers) {
				t.Errorf("%s on %d threads: got %d numbers for %d, or other ones", path, threads, len(c.data), len(numbers))
			}
		}
		wantError(t, fmt.Sprintf(`line %d,..."three" is not a number`, strings.Count(text, "\n")+1), opt, bad)
	}
}
