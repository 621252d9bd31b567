package expansion_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
)

func Example() {
	e, err := expansion.Parse("Identity + QExp/q2")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(e, e.Dim(60))
	// Output: identity+qexp/q2 1950
}

func parse(t *testing.T, name string) expansion.Expansion {
	t.Helper()
	e, err := expansion.Parse(name)
	tm.Must(t, err)
	return e
}

func TestTableI(t *testing.T) {
	const n = 60
	quadratic, cubic := n*(n+3)/2, n*(n*n+6*n+11)/6
	names := strings.Fields("identity qexp cexp qexp/q2 cexp/q3 qexp*0.4 cexp*0.3 0.8exp sexp")
	dims := []int{n, quadratic, cubic, quadratic, cubic, quadratic, cubic, 2 * n, 2 * n}
	for i, e := range expansion.Paper() {
		if e.String() != names[i] || e.Dim(n) != dims[i] || parse(t, strings.ToUpper(names[i])).String() != names[i] {
			t.Errorf("expansion %d is %s of dimension %d, want %s of %d", i, e, e.Dim(n), names[i], dims[i])
		}
	}
	if dim := parse(t, "pexp90").Dim(1000); dim != math.MaxInt {
		t.Errorf("a dimension beyond counting is %d", dim)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"pexp1": "identity", "pexp2*1": "qexp", "2exp": "sexp", "qexp/(1+r^2)": "qexp/q2", "qexp/(.5+r)": "qexp/(0.5+r^1)",
		"PExp4*0.25/Q1.5": "pexp4*0.25/q1.5", "qexp/(1e+30+r^2)+1.2exp": "qexp/(1e+30+r^2)+1.2exp",
	} {
		if got := parse(t, name).String(); got != want {
			t.Errorf("%s is named %s, want %s", name, got, want)
		}
	}
	if got := (expansion.Expansion{}).Join(parse(t, "sexp")).String(); got != "identity+sexp" {
		t.Errorf("the join is %s", got)
	}
	for _, name := range []string{
		"", "exp", "qexp+", "+qexp", "qexpp", "qexp/", "qexp*0", "qexp*-1", "0exp", "pexp0", "pexp101", "pexp99999999999999999999",
		"qexp/(0+r^2)", "qexp*1e999", "sexp/q2", "qexp/(a+r^b)", "kexp", "@", "qexp@d", "qexp[]", "qexp[0:0:0]", "sexp[0]",
	} {
		if e, err := expansion.Parse(name); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", name)) {
			t.Errorf("%q gives %v and the error %v", name, e, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("identity+pexp4*0.5/(0.5+r^1.5)+0.8exp+qexp/q2[0;0:1]")
	f.Fuzz(func(t *testing.T, name string) {
		if e := new(expansion.Expansion); e.UnmarshalText([]byte(name)) == nil {
			if again := parse(t, e.String()); again.String() != e.String() || again.Dim(3) != e.Dim(3) || e.Dim(3) < 1 {
				t.Errorf("%q is named %s, which reads back as %s", name, e, again)
			}
		}
	})
}

func TestValues(t *testing.T) {
	const x, y = -2.0, 3.0
	cubic := func(x, y, q float64) []float64 {
		return []float64{x / q, y / q, x * x / q, x * y / q, y * y / q, x * x * x / q, x * x * y / q, x * y * y / q, y * y * y / q}
	}
	r := math.Sqrt((x*x + y*y) / 2)
	for name, want := range map[string][]float64{
		"identity":              {x, y},
		"qexp":                  cubic(x, y, 1)[:5],
		"cexp/q3":               cubic(x, y, 1+r*r*r),
		"cexp*0.3":              cubic(-math.Pow(-x, 0.3), math.Pow(y, 0.3), 1),
		"qexp*2/(0.5+r^1.5)":    cubic(-x*x, y*y, 0.5+math.Pow(r, 1.5))[:5],
		"0.8exp":                {x, y, math.Pow(-x, 0.8), math.Pow(y, 0.8)},
		"sexp+identity+qexp/q2": slices.Concat([]float64{x, y, x * x, y * y, x, y}, cubic(x, y, 1+r*r)[:5]),
	} {
		s, e := tm.Scope(t), parse(t, name)
		plan, z := e.Plan(2), s.New(1, e.Dim(2))
		plan.Apply(s, z, s.PutRow(x, y))
		tm.Near(t, name, tm.Fetch(t, s, z).RawRowView(0), want, 1e-13)
		if e.IsQuadratic() {
			f := tm.Fetch(t, s, plan.Factors(s, s.PutRow(x, y))).RawRowView(0)
			tm.Near(t, name+" by factors", []float64{f[0] * f[1], f[0] * f[2], f[1] * f[1], f[1] * f[2], f[2] * f[2]}, want, 1e-13)
		}
	}
}
