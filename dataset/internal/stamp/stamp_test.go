package stamp

import (
	"math"
	"testing"
	"time"
)

func TestSpellingsOfOneMoment(t *testing.T) {
	want := float64(time.Date(2024, 2, 1, 13, 5, 0, 0, time.UTC).Unix())
	for _, text := range []string{
		"2024-02-01 13:05", "2024-02-01T13:05:00.000Z", "2024/2/1 14:35:00+01:30", "2024-02-01 08:05:00 -0500",
		"01/02/2024 13.05.00", "1.2.24 13:05", "1-Feb-2024 1:05 PM", "February 1, 2024 1:05:00 pm",
	} {
		s, ok := Parse(text)
		if got, valid := s.Seconds(true); !ok || !valid || got != want {
			t.Errorf("%s: got %v (%v, %v), want %v", text, got, ok, valid, want)
		}
	}
}

func TestWhatIsNoTime(t *testing.T) {
	for _, text := range []string{"", "12", "1.5", "-3", "1e-5", "1 2 3", "May", "2024-13-01", "31/31/2024", "1:99", "a:b", "3 days"} {
		if s, ok := Parse(text); ok {
			t.Errorf("%q was read as %+v", text, s)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("2024-02-01T13:05:00.25+01:00")
	f.Add("1 Feb 24, 1.05.00 PM")
	f.Fuzz(func(t *testing.T, text string) {
		s, ok := Parse(text)
		monthFirst, one := s.Seconds(false)
		dayFirst, other := s.Seconds(true)
		if ok && (!one && !other || math.IsNaN(monthFirst-dayFirst)) {
			t.Errorf("%q was read as %+v", text, s)
		}
	})
}

func TestElapsedDays(t *testing.T) {
	for text, want := range map[string]float64{"0 days 00:00:01.5": 1.5, "2 days 01:00:00": 49 * 3600, "1 day, 0:00:07": Day + 7} {
		s, ok := Parse(text)
		if got, _ := s.Seconds(false); !ok || got != want {
			t.Errorf("%s: got %v (%v), want %v", text, got, ok, want)
		}
	}
}
