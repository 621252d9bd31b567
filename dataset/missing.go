package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset/internal/table"
)

// parseMissing settles the values that stand for missing ones, and sorts them into numbers and words.
func (s *settings) parseMissing() {
	values := strings.Split(s.Missing, "\n")
	if s.Missing == "" && s.Like != nil {
		values = s.Like.MissingValues()
	}
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value == "" || slices.Contains(s.missing, value) {
			continue
		}
		s.missing = append(s.missing, value)
		if code, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64); err == nil && !math.IsNaN(code) {
			s.codes = append(s.codes, code)
		} else {
			s.missingWords = append(s.missingWords, value)
		}
	}
}

// storedCodes returns the numbers that stand for missing values in p: as they were given, and as a float32 or p's own
// type holds them. Even a float64 array or a text may have been made from float32.
func (s *settings) storedCodes(p *part) []float64 {
	var codes []float64
	for _, code := range s.codes {
		codes = append(codes, code, roundToDigits(code, table.Float32Digits))
		if digits := p.PrecisionOf(p.request.Numbers); digits > 0 {
			codes = append(codes, roundToDigits(code, digits))
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// roundToDigits rounds v to so many binary digits.
func roundToDigits(v float64, digits int) float64 {
	fraction, exponent := math.Frexp(v)
	return math.Ldexp(math.RoundToEven(math.Ldexp(fraction, digits)), exponent-digits)
}
