package dataset

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func minute(i int) string {
	return time.Date(2024, 1, 1, 0, i, 0, 0, time.UTC).Format(time.DateTime)
}

func TestMaxGap(t *testing.T) {
	path := csv(t, "t,x\n0,5\n0.1,1\n0.2,4\n0.4,2\n0.5,7\n0.8,3\n0.9,6\n1.3,8\n")
	wantRows(t, "5, 1, 4 | 2, 7 | 3, 6 | 8", Options{Time: "t"}, path)
	wantRows(t, "5, 1, 4, 2, 7 | 3, 6 | 8", Options{Time: "t", MaxGap: 2}, path)
	like := wantRows(t, "5, 1, 4, 2, 7, 3, 6 | 8", Options{Time: "t", MaxGap: 3}, path).Layout()
	wantRows(t, "5, 1, 4, 2, 7, 3, 6 | 8", Options{Like: &like}, path)
	wantError(t, "--max-gap", Options{Time: "t", MaxGap: 0.5}, path)
}

func TestInterleavedUnits(t *testing.T) {
	// The unit s has no row at time 3.
	path := csv(t, "t,unit,x\n1,n,10\n1,s,25\n2,n,14\n2,s,21\n3,n,12\n4,s,23\n4,n,11\n5,n,13\n5,s,22\n")
	wantRows(t, "10, 14, 12, 11, 13", Options{Time: "t", Where: "unit=n"}, path)
	wantRows(t, "25, 21 | 23, 22", Options{Time: "t", Where: "unit!=n"}, path)
	const regrouped = "10, 14, 12, 11, 13 | 25, 21 | 23, 22"
	s := wantRows(t, regrouped, Options{Time: "t", Sequence: "unit", Regroup: true}, path)
	wantWarning(t, s, "")
	wantText(t, s.Summary(), "9 rows of 1 column in 3 sequences")

	units := write(t, "units.csv", "n\ns\nn\ns\nn\ns\nn\nn\ns\n")
	wantRows(t, regrouped, Options{Time: "t", Sequence: units, Regroup: true}, path)

	s = wantRows(t, "10 | 25 | 14 | 21 | 12 | 23 | 11, 13 | 22", Options{Time: "t", Sequence: "unit"}, path)
	wantWarning(t, s, `"n" of --sequence comes back...--where`)
	for _, opt := range []Options{{Time: "t"}, {Paired: true}} {
		s, _ = read(t, opt, path)
		wantWarning(t, s, "% of the rows repeat the time...--where or --sequence")
	}
	wantError(t, "interleaved...--shard", Options{Time: "t", Where: "unit=n", Shard: "1/2"}, path)
}

func TestASlowClockBridgesNoUnselectedRow(t *testing.T) {
	path := csv(t, "t,ok,x\n1,1,5\n1,1,1\n1,0,4\n2,1,2\n2,1,7\n2,1,3\n")
	wantRows(t, "5, 1 | 2, 7, 3", Options{Time: "t", Where: "ok=1"}, path)
}

func TestTimeThatIsNotTheModels(t *testing.T) {
	log := func(step int) string {
		return tableBesideNoise(t, "when,a,b\n", 50, func(i int) string { return minute(i * step) })
	}
	s, _ := read(t, Options{Time: "when"}, log(1), log(1))
	wantWarning(t, s, "")
	like := s.Layout()
	for step, warning := range map[int]string{1: "", 5: "step is 300 s...model's was 60 s", -1: "backwards"} {
		s, _ = read(t, Options{Like: &like, Paired: true}, log(step))
		wantWarning(t, s, warning)
		s, _ = read(t, Options{Like: &like}, log(step))
		wantWarning(t, s, "")
	}
	for _, opt := range []Options{{Time: "when"}, {Paired: true}} {
		s, _ = read(t, opt, log(1), log(1), log(5))
		wantWarning(t, s, "steps differ...60 s...300 s")
		s, _ = read(t, opt, log(-1))
		wantWarning(t, s, "backwards")
	}
}

func TestBreaksInATimeThatIsNotUsed(t *testing.T) {
	const rows = 30000
	jitter := noise(6)
	for name, c := range map[string]struct {
		time    func(i int) string
		warning string
	}{
		"even":           {minute, ""},
		"jittered":       {func(i int) string { return fmt.Sprintf("%.3f", float64(i)+jitter()/10) }, ""},
		"a few lost":     {func(i int) string { return minute(i + i/20) }, ""},
		"slow clock":     {func(i int) string { return minute(i / 10) }, ""},
		"early gaps":     {func(i int) string { return minute(i + 90*min(i/12, 3)) }, "3 long gaps, first by row 13;...--time time"},
		"a late gap":     {func(i int) string { return minute(i + 600*(i/20001)) }, "1 long gap, first by row 20033;"},
		"a late restart": {func(i int) string { return fmt.Sprint(i - 40*(i/20001)) }, "goes back 1 time...--time time"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tableBesideNoise(t, "time,a,b\n", rows, c.time)
			s, got := read(t, Options{Paired: true, Columns: "a,b"}, path)
			wantWarning(t, s, c.warning)
			if got.sequences != 1 || got.times != nil {
				t.Errorf("the time was used: %d sequences", got.sequences)
			}
			s, _ = read(t, Options{Columns: "a,b"}, path)
			wantWarning(t, s, "")
		})
	}
}

func TestARestartFromACheckpoint(t *testing.T) {
	run := func(from, to int) string {
		return series("#! FIELDS time x\n", to-from, func(i int) string { return fmt.Sprint(from+i, " ", i*i%7) })
	}
	for _, opt := range []Options{{Time: "time"}, {Paired: true, Columns: "x"}} {
		for _, rows := range []int{90, 5000} {
			s, _ := read(t, opt, csv(t, run(0, rows)+run(rows-20, rows+100)))
			wantWarning(t, s, "time goes back at a restart...--rows")
			for _, from := range []int{0, rows} {
				s, c := read(t, opt, csv(t, run(0, rows)+run(from, rows+100)))
				wantWarning(t, s, "")
				if c.sequences != 2 {
					t.Errorf("%d sequences", c.sequences)
				}
			}
		}
	}
}

func TestNamedZonesAndOtherForms(t *testing.T) {
	for _, times := range [][]string{
		{"2024-03-31 00:00:00 CET", "2024-03-31 01:00:00 CET", "2024-03-31 03:00:00 CEST", "2024-03-31 06:00:00 CEST"},
		{"Fri Mar 01 08:00:00 2024", "Fri Mar 01 08:10:00 2024", "Fri Mar 01 08:20:00 2024", "Sat Mar  2 08:30:00 2024"},
		{"20240229T235800", "20240229T235900", "20240301T000000", "20240301T000500"},
	} {
		path := csv(t, series("when,x\n", 4, func(i int) string { return fmt.Sprint(times[i], ",", i*i%5) }))
		if _, c := read(t, Options{Time: "when"}, path); c.text != "0, 1, 4 | 4" || !slices.Equal(c.times, times) {
			t.Errorf("got %s at %v", c.text, c.times)
		}
	}
}

func TestAStepThatChangesWithinAFile(t *testing.T) {
	for _, c := range []struct {
		minutes func(i int) int
		warning string
	}{
		{func(i int) int { return 10*min(i, 400) + max(i-400, 0) }, "mostly 600 s, but 60 s from row 402;"},
		{func(i int) int { return 3*i + min(i, 50) }, "mostly 180 s, but 240 s from row 2;"},
		{func(i int) int { return i * 8 / 5 }, ""}, // a coarse clock, whose steps are 1 and 2 by turns
	} {
		path := tableBesideNoise(t, "when,a,b\n", 600, func(i int) string { return minute(c.minutes(i)) })
		for _, opt := range []Options{{Time: "when", Paired: true}, {Paired: true}} {
			s, _ := read(t, opt, path)
			wantWarning(t, s, c.warning)
		}
	}
}

func TestRoundedTimesGetARemedy(t *testing.T) {
	file := csv(t, series("t,a\n", 200, func(i int) string { return fmt.Sprintf("%d,%d", i*21/20, i*i%7) }))
	s, _ := read(t, Options{Time: "t", Paired: true}, file)
	wantWarning(t, s, "skips one step at 9 of 200 rows...--max-gap 2")
	s, c := read(t, Options{Time: "t", Paired: true, MaxGap: 2}, file)
	wantWarning(t, s, "")
	if c.sequences != 1 {
		t.Errorf("got %d sequences, want 1", c.sequences)
	}
}
