package text

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// powersOfTen holds those that a float64 represents exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scanNumber reads a plain number, such as -1.5, 1.5e3 or Fortran's 1.5D3, at the start of b. It returns how many
// bytes that took, or 0. The result is correctly rounded.
func scanNumber(b []byte, decimal byte) (v float64, n int) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		n++
	}
	var mantissa uint64
	start := n
	for ; n < len(b) && b[n]-'0' <= 9; n++ {
		mantissa = 10*mantissa + uint64(b[n]-'0')
	}
	digits, exponent, standard := n-start, 0, true
	if n < len(b) && b[n] == decimal {
		start = n + 1
		for n++; n < len(b) && b[n]-'0' <= 9; n++ {
			mantissa = 10*mantissa + uint64(b[n]-'0')
		}
		digits, exponent, standard = digits+n-start, start-n, decimal == '.'
	}
	if digits == 0 {
		return 0, 0
	}
	if n+1 < len(b) && (b[n]|0x20 == 'e' || b[n]|0x20 == 'd') {
		if power, size := scanExponent(b[n+1:]); size > 0 {
			standard = standard && b[n]|0x20 == 'e'
			exponent, n = exponent+power, n+1+size
		}
	}
	// With both factors exact, one multiplication or division rounds correctly.
	if digits > 19 || mantissa > 1<<53 || exponent <= -len(powersOfTen) || exponent >= len(powersOfTen) {
		return parseLong(b[:n], standard), n
	}
	if v = float64(int64(mantissa)); exponent < 0 {
		v /= powersOfTen[-exponent]
	} else {
		v *= powersOfTen[exponent]
	}
	if b[0] == '-' {
		v = -v
	}
	return v, n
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

// parseLong converts a well-formed number that has too many digits for the short way.
func parseLong(b []byte, standard bool) float64 {
	if !standard {
		var buffer [48]byte
		spelled := append(buffer[:0], b...)
		for i, c := range spelled {
			if c == ',' {
				spelled[i] = '.'
			} else if c|0x20 == 'd' {
				spelled[i] = 'e'
			}
		}
		v, _ := strconv.ParseFloat(string(spelled), 64)
		return v
	}
	v, _ := strconv.ParseFloat(unsafe.String(&b[0], len(b)), 64) // too large a number comes back infinite
	return v
}

// numbers is how a file spells numbers.
type numbers struct {
	decimal byte
	grouped bool   // the other of point and comma may divide thousands
	missing string // a word that the user says stands for a missing value
}

// isMissing reports whether a cell stands for a missing number.
func (f numbers) isMissing(text []byte) bool {
	if len(text) == 0 || string(text) == f.missing {
		return true
	}
	for _, word := range [...]string{"NA", "NaN", "-NaN", "N/A", "#N/A", "<NA>", "NULL"} {
		if len(text) == len(word) && strings.EqualFold(string(text), word) {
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
