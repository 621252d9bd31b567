package dataset

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWriterRoundTrip(t *testing.T) {
	for _, name := range []string{"out.npy", "out.CSV"} {
		path := filepath.Join(t.TempDir(), name)
		w, err := Create(path, []string{"a", "b"})
		if err != nil {
			t.Fatal(err)
		}
		err = errors.Join(w.Write(nil, 1, nil), w.Write([]float64{0.1, -1e-300, 1.0 / 3, 4}, 2, nil),
			w.WriteLabels([]string{"7"}, []float64{8}, nil))
		if _, early := os.Stat(path); err != nil || early == nil || w.Write([]float64{1}, 1, nil) == nil {
			t.Fatalf("%s: %v, or it exists before Commit, or took half a row", name, err)
		}
		if err := w.Commit(); err != nil {
			t.Fatal(err)
		}
		wantRows(t, "_ | 0.1 -1e-300, 0.3333333333333333 4, 7 8", Options{}, path)
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	path := write(t, "out.csv", "old")
	w, err := Create(path, []string{"=name"})
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(w.WriteLabels([]string{"=1+1", "-2.5", `a,"b"`}, nil, []string{"@t", "-1", "1;2"}),
		w.Write(nil, 1, []string{"+x"}), w.Commit())
	const want = "time,'=name\n'@t,'=1+1\n-1,-2.5\n\"1;2\",\"a,\"\"b\"\"\"\n'+x,\n"
	if got := string(slurp(t, path)); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWriterRefusals(t *testing.T) {
	var option *OptionError
	if _, err := Create("out.txt", nil); !errors.As(err, &option) {
		t.Errorf("got %v", err)
	}
	path := write(t, "out.npy", "old")
	w, err := Create(path, []string{"class"})
	if err != nil {
		t.Fatal(err)
	}
	err = w.WriteLabels([]string{"cat"}, nil, nil)
	w.Abort()
	if err == nil || string(slurp(t, path)) != "old" {
		t.Errorf("got %v and %q", err, slurp(t, path))
	}
}

func TestTimesKeepTheirName(t *testing.T) {
	s, c := read(t, Options{Time: "Day"}, csv(t, "Day,Hour,x\n2024-02-01,10:00,3\n"))
	path := write(t, "out.csv", "old")
	w, err := Create(path, []string{"f"})
	if err != nil {
		t.Fatal(err)
	}
	w.TimeName = new(s.Layout()).TimeName()
	err = errors.Join(w.Write(c.data, 1, c.times), w.Commit())
	if got := string(slurp(t, path)); err != nil || got != "Day Hour,f\n2024-02-01 10:00,3\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
