package lento

import (
	"encoding/json"
	"math"

	"github.com/lento/lento/internal/base/digits"
)

// Number is a float64 that may be undefined: NaN or infinite. It is then null in JSON, and prints as a dash.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if digits.Undefined(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

func (n Number) String() string { return digits.Fixed(float64(n)) }

func numbers(values []float64) []Number {
	all := make([]Number, len(values))
	for i, v := range values {
		all[i] = Number(v)
	}
	return all
}

// Score is a [Number] that is NaN where it does not apply, as accuracy does not to a quantity. JSON then lacks its key.
type Score float64

// IsZero tells encoding/json to leave the score out. It reports whether the score is NaN, and not whether it is 0.
func (s Score) IsZero() bool { return math.IsNaN(float64(s)) }

// MarshalJSON implements json.Marshaler.
func (s Score) MarshalJSON() ([]byte, error) { return Number(s).MarshalJSON() }

func (s Score) String() string { return Number(s).String() }
