package xlsx

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// style is what a cell's number format makes of its number. Digits, percent and currency signs change only the display.
type style uint8

const (
	plain        style = iota
	date               // days since the workbook's day 0
	dateAndClock       // the same, with the time of day shown
	clock              // a time of day
	elapsed            // a duration, which may exceed a day
)

func (w *Workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := w.decode(part, &sheet)
	custom := map[int]style{}
	for _, f := range sheet.Custom {
		custom[f.ID] = customStyle(f.Code)
	}
	for _, f := range sheet.Cells {
		s, isCustom := custom[f.ID]
		if !isCustom {
			s = builtInStyle(f.ID)
		}
		w.styles = append(w.styles, s)
	}
	return err
}

// builtInStyle follows ECMA-376, part 1, section 18.8.30. The formats from 27 to 36 and from 50 on are East Asian.
func builtInStyle(id int) style {
	switch {
	case id == 22:
		return dateAndClock
	case id == 46:
		return elapsed
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return clock
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return date
	}
	return plain
}

var (
	elapsedUnit = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// literal matches the parts of a format that are shown as they are, and its colours, conditions and languages.
	literal = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`)
)

func customStyle(code string) style {
	code = strings.ToLower(code)
	bare := literal.ReplaceAllString(code, "")
	hasClock := strings.ContainsAny(bare, "hs")
	switch hasDate := strings.ContainsAny(bare, "yd") || !hasClock && strings.Contains(bare, "m"); {
	case elapsedUnit.MatchString(code):
		return elapsed
	case strings.ContainsAny(bare, "#?"):
		return plain // its letters are a unit
	case hasDate && hasClock:
		return dateAndClock
	case hasDate:
		return date
	case hasClock:
		return clock
	}
	return plain
}

// formatDays writes a number of days in a style other than plain. Excel keeps time to the millisecond.
func (w *Workbook) formatDays(days float64, s style) string {
	const (
		day      = 24 * time.Hour
		fraction = ".999"
		leapDay  = 60 // Excel counts a 29 February 1900, which did not exist
	)
	milliseconds := int64(math.Round(days * float64(day.Milliseconds())))
	zero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		zero = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days < leapDay {
		zero = zero.Add(day)
	}
	t := time.UnixMilli(zero.UnixMilli() + milliseconds).UTC()
	switch {
	case s == elapsed:
		return strconv.FormatInt(milliseconds/time.Hour.Milliseconds(), 10) + t.Format(":04:05"+fraction)
	case s == clock && days < 1:
		return t.Format(time.TimeOnly + fraction)
	case s == date && milliseconds%day.Milliseconds() == 0:
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime + fraction)
}

var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the characters that XML cannot hold.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		r, _ := strconv.ParseUint(code[2:6], 16, 16) // the pattern allows nothing else
		return string(rune(r))
	})
}
