// Package stamp reads dates and times of day as loggers and spreadsheets write them.
package stamp

import (
	"regexp"
	"strings"
	"time"
)

// Day is the length of a day in seconds.
const Day = 86400

// Stamp is a date, a time of day, or both.
type Stamp struct {
	HasDate, HasClock bool
	year, a, b        int
	ordered           bool    // a is known to be the month and b the day
	clock             float64 // seconds since midnight, less the time zone's offset
}

// Seconds returns the time since 1970 or, without a date, since midnight. dayFirst says how to read 01/02/2024. It
// reports false if there is no such date.
func (s Stamp) Seconds(dayFirst bool) (float64, bool) {
	if !s.HasDate {
		return s.clock, true
	}
	month, day := s.a, s.b
	if dayFirst && !s.ordered {
		month, day = day, month
	}
	t := time.Date(s.year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return float64(t.Unix()) + s.clock, month >= 1 && month <= 12 && t.Day() == day
}

// MayBeDayFirst reports whether s is a date whose form leaves open which number is the day.
func (s Stamp) MayBeDayFirst() bool { return s.HasDate && !s.ordered }

// IsAmbiguous reports whether the day could be the month, and the month the day.
func (s Stamp) IsAmbiguous() bool { return s.MayBeDayFirst() && s.a <= 12 && s.b <= 12 }

// Parse reads such forms as 2024-02-01T13:00:00.5+01:00, 01/02/2024 1:00 PM CET, 1 Feb 2024, 2024-02, 18.00.00,
// 20240201T130000, Thu Feb 1 13:00:00 2024 and the elapsed time 2 days 13:00:00.
func Parse(text string) (s Stamp, ok bool) {
	text = respell(text)
	p := parser{text}
	days := 0
	if s.HasDate = p.date(&s); !s.HasDate {
		p, s = parser{text}, Stamp{}
		days = p.days()
	}
	p.skip(" T_,")
	if p.rest != "" {
		if s.HasClock = p.clock(&s); !s.HasClock {
			return s, false
		}
	}
	s.clock += Day * float64(days)
	_, monthFirst := s.Seconds(false)
	_, dayFirst := s.Seconds(true)
	return s, (s.HasDate || s.HasClock) && (monthFirst || dayFirst)
}

var (
	// basicForm matches ISO 8601 without its separators.
	basicForm = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`)
	// yearLast matches what C's ctime and the program date write after the weekday.
	yearLast = regexp.MustCompile(`^(\pL+ +\d+) (\d+:.*) (\d{4})$`)
)

// respell drops a weekday, and rewrites the forms that the parser does not know as ones that it does.
func respell(text string) string {
	const dateDigits = len("20060102")
	if len(text) <= dateDigits {
		return text
	}
	if text[0] <= '9' {
		if text[dateDigits] == 'T' {
			return basicForm.ReplaceAllString(text, "$1-$2-${3}T$4:$5:$6")
		}
		return text
	}
	p := parser{text}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if name := day.String(); p.word(name) || p.word(name[:3]) {
			p.skip(", ")
			return yearLast.ReplaceAllString(p.rest, "$1 $3 $2")
		}
	}
	return text
}

// ParseCompact reads a date, and perhaps a time, written as one number: from 20240201 to 20240201130000.
func ParseCompact(text string) (Stamp, bool) {
	const layout = "20060102150405"
	if len(text) < len("20060102") || len(text) > len(layout) {
		return Stamp{}, false
	}
	t, err := time.Parse(layout[:len(text)], text)
	if err != nil || t.Year() < 1800 || t.Year() > 2200 {
		return Stamp{}, false
	}
	return Parse(t.Format(time.DateTime))
}

type parser struct{ rest string }

func (p *parser) skip(set string) string {
	before := p.rest
	for p.rest != "" && strings.IndexByte(set, p.rest[0]) >= 0 {
		p.rest = p.rest[1:]
	}
	return before[:len(before)-len(p.rest)]
}

func (p *parser) number() (n, digits int) {
	for ; digits < len(p.rest) && digits < 18 && p.rest[digits]-'0' <= 9; digits++ {
		n = 10*n + int(p.rest[digits]-'0')
	}
	p.rest = p.rest[digits:]
	return n, digits
}

func (p *parser) word(word string) bool {
	if len(p.rest) < len(word) || !strings.EqualFold(p.rest[:len(word)], word) {
		return false
	}
	p.rest = p.rest[len(word):]
	return true
}

// days reads the whole days with which pandas and Python begin an elapsed time, if there are any.
func (p *parser) days() int {
	start := p.rest
	n, digits := p.number()
	if digits > 0 && (p.word(" days") || p.word(" day")) {
		return n
	}
	p.rest = start
	return 0
}

// monthName is the number of digits that datePart gives for a month in words.
const monthName = -1

func (p *parser) datePart() (n, digits int) {
	if n, digits = p.number(); digits > 0 {
		return n, digits
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); p.word(name) || p.word(name[:3]) {
			return int(month), monthName
		}
	}
	return 0, 0
}

func (p *parser) date(s *Stamp) bool {
	const separators = "-/., "
	a, aDigits := p.datePart()
	separator := p.skip(separators)
	b, bDigits := p.datePart()
	if aDigits == 4 && separator == "-" && bDigits == 2 && p.rest == "" {
		s.year, s.a, s.b, s.ordered = a, b, 1, true
		return true
	}
	second := p.skip(separators)
	c, cDigits := p.number()
	named := aDigits == monthName || bDigits == monthName
	switch {
	case aDigits == 0 || bDigits == 0 || cDigits == 0 || bDigits > 2,
		!named && (separator != second || separator == " " || separator == ","):
		return false
	case aDigits == 4:
		s.year, s.a, s.b, s.ordered = a, b, c, true
		return cDigits <= 2
	case cDigits == 2 && separator == "." && p.rest == "" && (a == 0 || b == 0 || b > 12 || a > 31):
		return false // 18.00.00 is a time of day
	case cDigits == 2:
		const pivot = 69 // as POSIX reads a year of two digits
		c = 1900 + pivot + (c+100-pivot)%100
	case cDigits != 4:
		return false
	}
	if bDigits == monthName || !named && separator == "." {
		a, b = b, a
	}
	s.year, s.a, s.b, s.ordered = c, a, b, named || separator == "."
	return aDigits <= 2
}

func (p *parser) clock(s *Stamp) bool {
	hour, hourDigits := p.number()
	separator := p.skip(":.")
	minute, minuteDigits := p.number()
	if hourDigits == 0 || len(separator) != 1 || minuteDigits == 0 || minuteDigits > 2 || minute > 59 {
		return false
	}
	second := 0
	switch {
	case p.word(separator):
		if second, _ = p.number(); second > 60 {
			return false
		}
	case s.HasDate:
	case separator == ".":
		return false // a number
	case strings.HasPrefix(p.rest, "."):
		hour, minute, second = 0, hour, minute // a stopwatch's 12:30.5
	}
	if p.skip(".,:") != "" {
		fraction, digits := p.number()
		for s.clock = float64(fraction); digits > 0; digits-- {
			s.clock /= 10
		}
	}
	p.skip(" ")
	if p.word("AM") {
		hour %= 12
	} else if p.word("PM") {
		hour = hour%12 + 12
	}
	s.clock += float64(3600*hour + 60*minute + second - p.zone())
	return p.rest == ""
}

// zoneHours holds the offsets of the zones that change their name for the summer. Any other name counts as UTC, which
// gives the right steps for as long as the name stays the same.
var zoneHours = map[string]float64{
	"WEST": 1, "BST": 1, "IST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "IDT": 2,
	"NST": -3.5, "NDT": -2.5, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6,
	"PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// zoneName reads the name of a time zone, such as CET or Europe/Berlin, if there is one.
func (p *parser) zoneName() string {
	const capitals, longest = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 5
	start := p.rest
	name := p.skip(capitals)
	switch {
	case name != "" && strings.Contains(p.rest, "/"):
		p.skip(capitals + strings.ToLower(capitals) + "/_-")
	case name == "" || len(name) > longest:
		p.rest = start
		_ = p.word("Z") || p.word("UTC") || p.word("GMT") // in small letters
	}
	return name
}

// zone returns the offset of a time zone in seconds.
func (p *parser) zone() int {
	p.skip(" ")
	if p.rest == "" {
		return 0
	}
	name := p.zoneName()
	sign := p.skip("+-")
	if sign == "" {
		return int(3600 * zoneHours[name])
	}
	hours, digits := p.number()
	p.skip(":")
	minutes, _ := p.number()
	p.skip(" ")
	p.zoneName() // the offset says it better
	if digits == 4 {
		hours, minutes = hours/100, hours%100
	}
	if sign == "-" {
		return -3600*hours - 60*minutes
	}
	return 3600*hours + 60*minutes
}
