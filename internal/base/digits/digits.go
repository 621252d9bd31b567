// Package digits writes numbers for tables, with a dash for one that is undefined.
package digits

import (
	"fmt"
	"math"
)

// Undefined reports whether v is NaN or infinite.
func Undefined(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

// Fixed writes v with four decimals, or with an exponent if it is large.
func Fixed(v float64) string {
	switch {
	case Undefined(v):
		return "-"
	case v >= 1e4:
		return fmt.Sprintf("%.2e", v)
	}
	return fmt.Sprintf("%.4f", v)
}

// Significant writes v with this many significant digits.
func Significant(v float64, count int) string {
	if Undefined(v) {
		return "-"
	}
	return fmt.Sprintf("%.*g", count, v)
}
