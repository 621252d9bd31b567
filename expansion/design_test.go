package expansion_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
)

func ExampleExpansion_Designed() {
	cubic, _ := expansion.Parse("cexp/q3")
	e, _ := cubic.Designed([]expansion.Pattern{{0}, {0, 2}, {0, 0, 1}})
	text, _ := e.DesignFile()
	fmt.Println(e, e.Dim(60), e.Dim(4))
	fmt.Print(string(text))
	// Output:
	// cexp/q3[0;0:2;0:0:1] 180 10
	// lento design 1
	// of cexp/q3
	// # Each line gives a function for every input i. Indices wrap around.
	// x[i]
	// x[i] x[i+2]
	// x[i] x[i] x[i+1]
}

// On primes, a product tells its factors.
func TestDesignsHoldEachMonomialOfTheirPatternsOnce(t *testing.T) {
	primes := []float64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37}
	s, cubic := tm.Scope(t), parse(t, "cexp")
	rapid.Check(t, func(r *rapid.T) {
		inputs := rapid.IntRange(1, len(primes)).Draw(r, "inputs")
		few := rapid.IntRange(1, inputs).Draw(r, "few")
		var patterns []expansion.Pattern
		var want []float64
		for _, p := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 14), 1, 3), 1, 12).Draw(r, "patterns") {
			patterns = append(patterns, p)
			for i := range inputs {
				product := 1.0
				for _, offset := range p {
					product *= primes[(i+offset)%inputs]
				}
				if !slices.ContainsFunc(p, func(offset int) bool { return (i+offset)%inputs >= few }) {
					want = append(want, product)
				}
			}
		}
		want = slices.Compact(slices.Sorted(slices.Values(want)))
		e, err := cubic.Designed(patterns)
		tm.Must(t, err)
		e = parse(t, e.String())
		z, got := s.New(1, e.DimAmong(few, inputs)), make([]float64, e.DimAmong(few, inputs))
		e.PlanAmong(few, inputs).Apply(s, z, s.PutRow(primes[:few]...))
		tm.Must(t, s.Download(got, z))
		slices.Sort(got)
		if !slices.Equal(got, want) || e.IsPolynomial() || e.IsIdentity() {
			r.Errorf("%s gives %v, want %v", e, got, want)
		}
	})
}

func TestADesignOutlivesItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const path = "My 1+1.txt"
	const text = "# mine\r\nlento design 1\r\nof QExp / q2\r\n\r\nx[i+2] * x[i+1] # neighbours\r\nx[i]"
	tm.Must(t, os.WriteFile(path, []byte(text), 0o600))
	e := parse(t, "Identity + @"+path+" + @"+path+"+SExp")
	if want := "identity+@" + path + "+@" + path + "+sexp"; e.Label() != want || parse(t, "@"+path).IsQuadratic() {
		t.Errorf("the label is %s, want %s", e.Label(), want)
	}
	stored, err := json.Marshal(e)
	tm.Must(t, err)
	if err := new(expansion.Expansion).UnmarshalText([]byte("@" + path)); err == nil {
		t.Error("a stored name made lento read a file")
	}
	tm.Must(t, os.Remove(path))
	var loaded expansion.Expansion
	tm.Must(t, json.Unmarshal(stored, &loaded))
	s := tm.Scope(t)
	z := s.New(1, loaded.Dim(2))
	loaded.Plan(2).Apply(s, z, s.PutRow(1, 3))
	tm.Near(t, "the row", tm.Fetch(t, s, z).RawRowView(0), []float64{1, 3, 1. / 6, .5, .5, 1. / 6, .5, .5, 1, 3, 1, 9}, 1e-14)
}

func TestFaultyDesignFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const head = "lento design 1\nof cexp/q3\n"
	for text, want := range map[string]string{
		"":                                   "does not begin",
		"PK\x03\x04":                         "does not begin",
		"lento design 2\n":                   `version "2"`,
		"lento design 1\nx[i]":               "line 2: it must name",
		"lento design 1\nof sexp\nx[i]":      "line 2: a design chooses from one polynomial",
		"lento design 1\nof @d\nx[i]":        "line 2: expansion",
		head:                                 "at least one pattern",
		head + "x[i]\nx[i-1]":                "line 4:",
		head + "x[i] x[i] x[i] x[i]":         "line 3: a pattern has 4 factors",
		head + "x[i+99999999999999999999]":   "line 3: an offset",
		head + strings.Repeat("x[i]\n", 3e5): "longer than",
	} {
		tm.Must(t, os.WriteFile("d", []byte(text), 0o600))
		if _, err := expansion.Parse("@d"); !errors.As(err, new(*expansion.FileError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", text, err, want)
		}
	}
	if _, err := expansion.Parse("@gone+qexp"); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "design gone:") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestFamilies(t *testing.T) {
	values := map[string]float64{"a": 0.5, "b": 3, "k": 0.25}
	for name, want := range map[string]string{
		"qexp/(a+r^b)": "ab qexp/(0.5+r^3)", "KExp+cexp*k/qb": "kb 0.25exp+cexp*0.25/q3",
		"sexp+cexp/(2+r^b)[0:1]": "b sexp+cexp/(2+r^3)[0:1]",
	} {
		f, err := expansion.ParseFamily(name)
		tm.Must(t, err)
		e, err := f.At(values)
		tm.Must(t, err)
		got := ""
		for _, p := range f.Parameters() {
			got += p.Letter
		}
		got += " " + e.String()
		if got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
		if _, err := f.At(map[string]float64{"a": 1, "b": math.NaN(), "k": 1}); err == nil {
			t.Errorf("%s takes NaN", name)
		}
	}
	for _, name := range []string{"qexp/q2", "pexpn", "qexp*kk", "qexp/(a+b)"} {
		if _, err := expansion.ParseFamily(name); err == nil {
			t.Errorf("%s passes for a family", name)
		}
	}
}
