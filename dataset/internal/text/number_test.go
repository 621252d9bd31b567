package text

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// checkNumber holds scanNumber to the standard library, bit for bit.
func checkNumber(t *testing.T, text string) {
	t.Helper()
	got, n := scanNumber([]byte(text), '.')
	standard := strings.NewReplacer("d", "e", "D", "e")
	if _, err := strconv.ParseFloat(text, 64); err == nil && n < len(text) && strings.Trim(text, "0123456789+-.eE") == "" {
		t.Fatalf("%q was read only to byte %d", text, n)
	}
	if n == 0 {
		return
	}
	want, err := strconv.ParseFloat(standard.Replace(text[:n]), 64)
	if errors.Is(err, strconv.ErrSyntax) || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, want %v (%v)", text[:n], got, want, err)
	}
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		v := rng.NormFloat64() * math.Pow10(rng.IntN(50)-25)
		checkNumber(t, strconv.FormatFloat(v, "efg"[rng.IntN(3)], rng.IntN(22)-1, 64))
		checkNumber(t, fmt.Sprintf("%de-%d", rng.Uint64()>>rng.IntN(12), rng.IntN(30)))
		// Exactly halfway between two float64s, and just to either side.
		half := 1<<52 + rng.Uint64()>>12
		for _, fraction := range []string{".5", ".499", ".501"} {
			checkNumber(t, fmt.Sprint(half, fraction))
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-0", "0.", ".", "+.5e-3", "1D400", "0.0000000000000000000000001", "9007199254740993",
		"1.234567890123456789e-01", "12345678.12345678,1", "0e-25"} {
		f.Add(seed)
	}
	f.Fuzz(checkNumber)
}
