package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
)

// noise returns a function that gives the same standard normal numbers in every run.
func noise(seed uint64) func() float64 { return rand.New(rand.NewPCG(seed, 1)).NormFloat64 }

// besideNoise writes an array whose first column is given, and whose other two are noise.
func besideNoise(t *testing.T, rows int, first func(i int) float64) string {
	t.Helper()
	next := noise(1)
	var values []float64
	for i := range rows {
		values = append(values, first(i), next(), next())
	}
	return write(t, "x.npy", npyBytes(values, rows, 3))
}

// tableBesideNoise is besideNoise for a text table, whose header may be empty.
func tableBesideNoise(t *testing.T, header string, rows int, first func(i int) string) string {
	t.Helper()
	next := noise(1)
	return csv(t, series(header, rows, func(i int) string { return fmt.Sprintf("%s,%.4f,%.4f", first(i), next(), next()) }))
}

func float32Array(t *testing.T, values []float64, shape ...int) string {
	t.Helper()
	data := npy.Header(ndarray.Type{Kind: ndarray.Float, Size: 4}, shape)
	for _, v := range values {
		bits := math.Float32bits(float32(v))
		data = append(data, byte(bits), byte(bits>>8), byte(bits>>16), byte(bits>>24))
	}
	return write(t, "x.npy", data)
}

func TestAClockWithARoundedStepIsLeftOut(t *testing.T) {
	for name, clock := range map[string]func(i int) string{
		"float32":       func(i int) string { return fmt.Sprintf("%.7f", float32(i)*0.01) },
		"large float32": func(i int) string { return fmt.Sprintf("%.6f", float64(i)*500*float64(float32(0.002))) },
		"256 Hz":        func(i int) string { return fmt.Sprintf("%.4f", float64(i)/256) },
		"coarse 256 Hz": func(i int) string { return fmt.Sprintf("%.3f", float64(i)/256) },
		"six digits":    func(i int) string { return fmt.Sprintf("%.6g", float64(i)/3) },
		"serial dates":  func(i int) string { return fmt.Sprintf("%.5f", 45352+float64(i)/144) },
		"restarted":     func(i int) string { return fmt.Sprintf("%.4f", float64(i%400)/256) },
		"bursts":        func(i int) string { return fmt.Sprint(1_700_000_000_000 + i/4*16) },
	} {
		for _, rows := range []int{60, 1500} {
			s, _ := read(t, Options{}, tableBesideNoise(t, "", rows, clock))
			if s.Columns() != 2 {
				t.Errorf("%s, %d rows: the clock was kept", name, rows)
			}
		}
	}
}

func TestIndicesAreLeftOutInAnyOrder(t *testing.T) {
	shuffled := func(i int) string { return fmt.Sprint(i * 37 % 101) }
	for _, name := range []string{"X", "index", "level_0", "...1", "sample_id", "PassengerId"} {
		if s, _ := read(t, Options{}, tableBesideNoise(t, name+",a,b\n", 100, shuffled)); s.Columns() != 2 {
			t.Errorf("%s was kept", name)
		}
	}
	twice := tableBesideNoise(t, ",X,a,b\n", 100, func(i int) string { return fmt.Sprint(i+1, ",", shuffled(i)) })
	if s, _ := read(t, Options{}, twice); s.Columns() != 2 {
		t.Error("the index of a frame that was saved twice was kept")
	}
	for _, header := range []string{"X,Y,Z\n", "acid,a,b\n", "weight,a,b\n"} {
		if s, _ := read(t, Options{}, tableBesideNoise(t, header, 100, shuffled)); s.Columns() != 3 {
			t.Errorf("the first of %s was left out", header)
		}
	}
}

func TestColumnsThatAreNoSignal(t *testing.T) {
	jitter, step, angle := noise(2), noise(3), 0.0
	wait, now := noise(7), 0.0
	const line, runs, wraps = "column 1: nearly a straight line...--columns 2-3", "column 1 seems...--sequence 1", "column 1 is an angle...sine"
	for name, c := range map[string]struct {
		value   func(i int) float64
		warning string
	}{
		"clock":            {func(i int) float64 { return float64(float32(i) * 0.01) }, line},
		"jittered clock":   {func(i int) float64 { return float64(i) + jitter()/10 }, line},
		"falling clock":    {func(i int) float64 { return -float64(i) }, line},
		"restarted":        {func(i int) float64 { return float64(i % 100) }, line},
		"filtered index":   {func(i int) float64 { return float64(i * 9 / 5) }, line},
		"paused clock":     {func(i int) float64 { return float64(i + 5000*(i/300)) }, line},
		"times of events":  {func(int) float64 { now += math.Pow(math.Hypot(wait(), wait()), 2); return now }, line},
		"a quarter wave":   {func(i int) float64 { return math.Sin(float64(i) / 400) }, ""},
		"run numbers":      {func(i int) float64 { return float64(i / 150) }, runs},
		"radians":          {func(int) float64 { angle += step() / 2; return math.Remainder(angle, 2*math.Pi) }, wraps},
		"degrees":          {func(int) float64 { angle += step() * 30; return math.Remainder(angle, 360) + 180 }, wraps},
		"a square root":    {func(i int) float64 { return math.Sqrt(float64(i)) }, ""},
		"a slow wave":      {func(i int) float64 { return math.Pi * math.Sin(float64(i)/50) }, ""},
		"hour of day":      {func(i int) float64 { return float64(i % 24) }, ""},
		"a valve":          {func(i int) float64 { return float64(i / 400) }, ""},
		"a switch":         {func(i int) float64 { return float64(i / 50 % 2) }, ""},
		"random angles":    {func(int) float64 { return math.Remainder(100*step(), 2*math.Pi) }, ""},
		"alternating":      {func(i int) float64 { return 3.1 * float64(i%2*2-1) }, ""},
		"outliers at 6.21": {func(i int) float64 { return max(float64(i*i%7)/10, map[int]float64{9: 6.21, 90: 6.21}[i]) }, ""},
		"mostly zero":      {func(i int) float64 { return map[int]float64{7: 1e-3, 300: 255}[i] }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			path := besideNoise(t, 600, c.value)
			s, _ := read(t, Options{Paired: true}, path)
			wantWarning(t, s, c.warning)
			if c.warning != wraps {
				s, _ = read(t, Options{Paired: true, Columns: "1-3"}, path)
				wantWarning(t, s, "")
			}
		})
	}
	walkers := tableBesideNoise(t, "walker,a,b\n", 120, func(i int) string { return fmt.Sprint(i / 60) })
	s, _ := read(t, Options{Paired: true}, walkers)
	wantWarning(t, s, "--sequence walker")
	s, _ = read(t, Options{}, walkers)
	wantWarning(t, s, "")
}

func TestRandomWalksAndHeavyTailsGetNoWarning(t *testing.T) {
	const width = 8
	for _, rows := range []int{8, 12, 30, 50, 200, 3000, 40000} {
		for seed := range uint64(min(20000/rows+1, 60)) {
			next := noise(seed)
			values, level := make([]float64, rows*width), make([]float64, width)
			for k := range values {
				switch j := k % width; j {
				case 0:
					level[j] += math.Copysign(1, next())
				case 1:
					level[j] += math.Round(next())
				case 2:
					level[j] = math.Exp(next())
				default:
					level[j] += next() * math.Pow(10, float64(j-5))
				}
				values[k] = level[k%width]
			}
			s, _ := read(t, Options{Paired: true}, write(t, "walk.npy", npyBytes(values, rows, width)))
			if warnings := s.Warnings(); len(warnings) > 0 {
				t.Errorf("%d rows, seed %d: %v", rows, seed, warnings)
			}
		}
	}
}

// The rows of a long file are only sampled, and yet no single fill value may pass.
func TestOneHugeCellIsFoundWhereverItIs(t *testing.T) {
	const rows = 200_000
	for _, c := range []struct {
		row   int
		value float64
	}{{0, 1e9}, {2500, -9.97e36}, {150_001, 1e9}, {rows - 1, 9.97e36}, {100_003, -1e5}} {
		next := noise(4)
		path := besideNoise(t, rows, func(i int) float64 {
			if i == c.row {
				return c.value
			}
			return next()
		})
		s, _ := read(t, Options{}, path)
		wantWarning(t, s, fmt.Sprintf("in row %d, column 1, holds nearly all the variance...--missing", c.row+1))
	}
}

func TestFillValuesThatCouldHideEachOther(t *testing.T) {
	for name, c := range map[string]struct {
		cells  map[int]float64
		advice []string
	}{
		"two codes":            {map[int]float64{5: -9999, 9: -9999, 15: -8888, 19: -8888}, []string{"-9999", "-8888"}},
		"a code once":          {map[int]float64{5: -999}, []string{"-999"}},
		"the end of 16 bits":   {map[int]float64{5: 3276.7, 9: 3276.7}, []string{"3276.7"}},
		"two spikes":           {map[int]float64{5: 1.2e9, 15: 2.3e9}, []string{"2.3e+09"}},
		"spikes of both signs": {map[int]float64{5: -1.2e9, 15: 2.3e9}, []string{"-1.2e+09", "2.3e+09"}},
		"a sensor that is off": {map[int]float64{5: 0, 6: 0, 7: 400, 8: 800}, nil},
	} {
		next := noise(8)
		s, _ := read(t, Options{}, besideNoise(t, 600, func(i int) float64 {
			if v, isSet := c.cells[i]; isSet {
				return v
			}
			return 1013 + 10*next()
		}))
		var advice []string
		for _, warning := range s.Warnings() {
			_, value, _ := strings.Cut(warning, "give --missing ")
			advice = append(advice, value)
		}
		if !slices.Equal(advice, c.advice) {
			t.Errorf("%s: the warnings are %q", name, s.Warnings())
		}
	}
	next := noise(8)
	s, _ := read(t, Options{}, besideNoise(t, 600, func(i int) float64 { return max(next(), 1e20*float64(i%2*2-1)) }))
	wantWarning(t, s, "1e+20 in column 1 looks like a code")
}

func TestTheAdviceOnAFillValueWorks(t *testing.T) {
	for _, fill := range []float64{-math.MaxFloat32, 9.969209968386869e36, -999.9, -8888} {
		next := noise(5)
		values := make([]float64, 200)
		for k := range values {
			values[k] = next()
		}
		values[10], values[100] = fill, fill
		path := float32Array(t, values, 100, 2)
		s, _ := read(t, Options{}, path)
		_, advice, _ := strings.Cut(strings.Join(s.Warnings(), ""), "give --missing ")
		s, c := read(t, Options{Missing: advice}, path)
		wantWarning(t, s, "")
		if c.missing != 2 {
			t.Errorf("--missing %s left out %d rows", advice, c.missing)
		}
	}
}

func TestSeveralMissingValues(t *testing.T) {
	path := csv(t, "a,b\n1,2\n-8888,3\n4,No Data\n5,-9999\nScan Timeout,6\n7,8\n")
	const want = "1 2, _, _, _, _ | 7 8"
	s := wantRows(t, want, Options{Missing: "-8888\nNo Data\n-9999\nScan Timeout"}, path)
	like := s.Layout()
	wantRows(t, want, Options{Like: &like}, path)

	// -999.9 is -1000 in float16, which is 0xe3d0; 0x3c00 is 1.
	half := append(npy.Header(ndarray.Type{Kind: ndarray.Float, Size: 2}, []int{2, 1}), 0xd0, 0xe3, 0x00, 0x3c)
	wantRows(t, "_ | 1", Options{Missing: "-999.9"}, write(t, "half.npy", half))
}

func TestOptionsWithoutEffectSaySo(t *testing.T) {
	array := write(t, "x.npy", npyBytes([]float64{1, 5, 2}, 3, 1))
	for flag, opt := range map[string]Options{
		"--missing": {Missing: "foo"}, "--delimiter": {Delimiter: "tab"}, "--decimal": {Decimal: "comma"},
		"--header": {Header: "yes"}, "--encoding": {Encoding: "utf-8"}, "--max-gap": {MaxGap: 3}, "--colour": {Colour: true},
		"--target": {Target: "value"}, "--class-values": {ClassValues: write(t, "values.csv", "5\n8\n7\n")},
	} {
		wantWarning(t, wantRows(t, "1, 5, 2", opt, array), flag+"...changes nothing")
	}
	wantWarning(t, wantRows(t, "1, 5, 2", Options{}, array, array), "more than once")
}

func TestLabelsThatHardlyDiffer(t *testing.T) {
	for pair, warning := range map[[2]string]string{
		{"v1.1", "v1.10"}:           "",
		{"a", "A"}:                  "",
		{"Setosa", "setosa"}:        "letter case...two",
		{"1.1", "1.10"}:             `"1.1" and "1.10"...the same`,
		{"True", "TRUE"}:            "the same",
		{"caf\u00e9", "cafe\u0301"}: "the same",
	} {
		s, c := read(t, Options{Labels: "y"}, csv(t, "x,y\n1,"+pair[0]+"\n5,"+pair[1]+"\n"))
		wantWarning(t, s, warning)
		if !slices.Equal(c.labels, pair[:]) {
			t.Errorf("%q came back as %q", pair, c.labels)
		}
	}
}
