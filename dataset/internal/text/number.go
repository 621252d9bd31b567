package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

// powersOfTen holds those that a float64 represents exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// maxFives is the largest power of five that fits in 63 bits.
const maxFives = 27

var powersOfFive = func() (powers [maxFives + 1]uint64) {
	powers[0] = 1
	for k := range maxFives {
		powers[k+1] = 5 * powers[k]
	}
	return powers
}()

// scanNumber reads a plain number, such as -1.5, 1.5e3 or Fortran's 1.5D3, at the start of b. It returns how many
// bytes that took, or 0. The result is correctly rounded.
func scanNumber(b []byte, decimal byte) (v float64, n int) {
	if len(b) == 0 {
		return 0, 0
	}
	var sign uint64 // no branch depends on it, since no processor could predict one
	if b[0] == '-' {
		sign = 1
	}
	n = int(sign)
	if b[0] == '+' {
		n = 1
	}
	var mantissa uint64
	start := n
	for ; n < len(b) && b[n]-'0' <= 9; n++ {
		mantissa = 10*mantissa + uint64(b[n]-'0')
	}
	digits, exponent := n-start, 0
	if n < len(b) && b[n] == decimal {
		if mantissa == 0 && digits == 1 {
			digits = 0 // the 0 of 0.5 takes no room in the mantissa
		}
		fraction := n + 1
		n = fraction
		for count := 8; count == 8 && n+8 <= len(b); n += count {
			eight := binary.LittleEndian.Uint64(b[n:])
			count = countDigits(eight)
			mantissa = (powersOfFive[count]<<count)*mantissa + eightDigits(eight<<(64-8*count))
		}
		for ; n < len(b) && b[n]-'0' <= 9; n++ {
			mantissa = 10*mantissa + uint64(b[n]-'0')
		}
		digits, exponent, start = digits+n-fraction, fraction-n, start+1
	}
	if n == start {
		return 0, 0
	}
	if n+1 < len(b) && (b[n]|0x20 == 'e' || b[n]|0x20 == 'd') {
		if power, size := scanExponent(b[n+1:]); size > 0 {
			exponent, n = exponent+power, n+1+size
		}
	}
	// With both factors exact, one multiplication or division rounds correctly.
	switch exact := mantissa <= 1<<53; {
	case digits > 19 || exponent < -maxFives:
		return parseLong(b[:n]), n
	case exact && exponent >= 0 && exponent < len(powersOfTen):
		v = float64(int64(mantissa)) * powersOfTen[exponent]
	case exact && exponent < 0 && -exponent < len(powersOfTen):
		v = float64(int64(mantissa)) / powersOfTen[-exponent]
	case exponent <= 0:
		v = divide(mantissa, -exponent)
	default:
		return parseLong(b[:n]), n
	}
	return math.Float64frombits(math.Float64bits(v) | sign<<63), n
}

// countDigits returns how many of eight bytes, from the lowest on, are from '0' to '9'.
func countDigits(x uint64) int {
	const each = 0x0101010101010101
	return bits.TrailingZeros64(((x+each*(0x7f-'9'))|(x-each*'0'))&(each*0x80)) / 8
}

// eightDigits returns the value of eight digits, the first in the lowest byte, by joining neighbours three times.
func eightDigits(x uint64) uint64 {
	x &= 0x0f0f0f0f0f0f0f0f
	x = (10*x + x>>8) & 0x00ff00ff00ff00ff
	x = (100*x + x>>16) & 0x0000ffff0000ffff
	return (10000*x + x>>32) & 0xffffffff
}

// divide returns mantissa / 10^k, correctly rounded, for the 17 to 19 digits that Python and NumPy write. It divides
// by 5^k in integers to at least 61 bits, and sets the last if anything remains, so that rounding happens only once.
func divide(mantissa uint64, k int) float64 {
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(powersOfFive[k])
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, powersOfFive[k]<<down)
	quotient |= min(remainder, 1)
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023-62-up+down-k)<<52)
}

func scanExponent(b []byte) (power, n int) {
	if b[0] == '-' || b[0] == '+' {
		n++
	}
	start := n
	for ; n < len(b) && b[n]-'0' <= 9; n++ {
		power = min(10*power+int(b[n]-'0'), 1e9)
	}
	if n == start {
		return 0, 0
	}
	if b[0] == '-' {
		power = -power
	}
	return power, n
}

// parseLong converts a well-formed number that is beyond the short ways.
func parseLong(b []byte) float64 {
	var buffer [32]byte
	spelled := append(buffer[:0], b...)
	for i, c := range spelled {
		if c == ',' {
			spelled[i] = '.'
		} else if c|0x20 == 'd' {
			spelled[i] = 'e'
		}
	}
	v, _ := strconv.ParseFloat(string(spelled), 64) // too large a number comes back infinite
	return v
}

// numbers is how a file spells numbers.
type numbers struct {
	decimal byte
	grouped bool     // the other of point and comma may divide thousands
	missing []string // words that the user says stand for a missing value
}

// isMissing reports whether a cell stands for a missing number.
func (f numbers) isMissing(text []byte) bool {
	if len(text) == 0 || f.isMissingWord(text) {
		return true
	}
	for _, word := range [...]string{"NA", "NaN", "-NaN", "N/A", "#N/A", "<NA>", "NULL"} {
		if len(text) == len(word) && strings.EqualFold(string(text), word) {
			return true
		}
	}
	return false
}

func (f numbers) isMissingWord(text []byte) bool {
	for _, word := range f.missing {
		if string(text) == word {
			return true
		}
	}
	return false
}

// parse reads a whole cell. A missing value is NaN.
func (f numbers) parse(text []byte) (v float64, ok bool) {
	if f.isMissing(text) {
		return math.NaN(), true
	}
	if v, n := scanNumber(text, f.decimal); n == len(text) {
		return v, true
	}
	var buffer [48]byte
	plain := f.simplify(buffer[:0], text)
	if v, n := scanNumber(plain, f.decimal); n == len(plain) && n > 0 {
		return v, true
	}
	switch word := bytes.TrimLeft(plain, "+-"); {
	case bytes.EqualFold(text, []byte("true")):
		return 1, true
	case bytes.EqualFold(text, []byte("false")):
		return 0, true
	case bytes.EqualFold(word, []byte("inf")), bytes.EqualFold(word, []byte("infinity")):
		if plain[0] == '-' {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	}
	return 0, false
}

// simplify appends text without what only dresses a number up: a typographic minus and marks between thousands.
func (f numbers) simplify(dst, text []byte) []byte {
	if rest, ok := bytes.CutPrefix(text, []byte("\u2212")); ok {
		dst, text = append(dst, '-'), rest
	} else if text[0] == '-' || text[0] == '+' {
		dst, text = append(dst, text[0]), text[1:]
	}
	if n := leadingDigits(text); n >= 1 && n <= 3 && text[0] != '0' {
		for dst, text = append(dst, text[:n]...), text[n:]; ; text = text[3:] {
			mark, size := utf8.DecodeRune(text)
			if !f.dividesThousands(mark) || leadingDigits(text[size:]) != 3 {
				break
			}
			text = text[size:]
			dst = append(dst, text[:3]...)
		}
	}
	// Fortran drops the letter from an exponent of three digits: 1.5-100.
	if n := len(text) - 4; n > 1 && (text[n] == '-' || text[n] == '+') && text[n-1]-'0' <= 9 && text[n+1] != '0' &&
		bytes.IndexByte(text, '.') >= 0 {
		dst, text = append(append(dst, text[:n]...), 'e'), text[n:]
	}
	return append(dst, text...)
}

func (f numbers) dividesThousands(mark rune) bool {
	if mark == '.' || mark == ',' {
		return f.grouped && byte(mark) != f.decimal
	}
	return strings.ContainsRune(" '\u00a0\u2009\u202f\u2019", mark)
}

func leadingDigits(b []byte) (n int) {
	for n < len(b) && b[n]-'0' <= 9 {
		n++
	}
	return n
}

// isNumber reports whether a cell is a number, and not a missing one.
func (f numbers) isNumber(text []byte) bool {
	v, ok := f.parse(text)
	return ok && !math.IsNaN(v)
}

// isAnyNumber reports whether a cell is a number in any spelling.
func isAnyNumber(text []byte) bool {
	return numbers{decimal: '.', grouped: true}.isNumber(text) || numbers{decimal: ',', grouped: true}.isNumber(text)
}
