package text

import (
	"bytes"
	"strings"
)

// blank, as a delimiter, stands for any run of spaces and tabs.
const blank = ' '

// cell is a field of a line, without its quotes and the spaces around it.
type cell struct {
	text   []byte
	quoted bool
	open   bool // its closing quote is not on this line
}

// skipBlanks returns the first place from at on that is not padding.
func skipBlanks(line []byte, at int, delimiter byte) int {
	for at < len(line) && (line[at] == ' ' || line[at] == '\t' && delimiter != '\t') {
		at++
	}
	return at
}

// endCell returns the start of the next cell, or -1 after the last, if a cell may end at the given place.
func endCell(line []byte, at int, delimiter byte) (next int, ok bool) {
	next = skipBlanks(line, at, delimiter)
	switch {
	case next == len(line):
		return -1, true
	case delimiter == blank:
		return next, next > at
	}
	return next + 1, line[next] == delimiter
}

// cutCell returns the cell that starts at the given place, and the start of the next or -1.
func cutCell(line []byte, at int, delimiter byte) (c cell, next int) {
	at = skipBlanks(line, at, delimiter)
	if at < len(line) && line[at] == '"' {
		end, doubled := closingQuote(line, at+1)
		if end < 0 {
			return cell{text: line[at:], open: true}, -1
		}
		if next, ok := endCell(line, end+1, delimiter); ok {
			c = cell{text: bytes.TrimSpace(line[at+1 : end]), quoted: true}
			if doubled {
				c.text = bytes.ReplaceAll(c.text, []byte(`""`), []byte(`"`))
			}
			return c, next
		}
	}
	end := at
	for end < len(line) && line[end] != delimiter && (delimiter != blank || line[end] != '\t') {
		end++
	}
	next, _ = endCell(line, end, delimiter)
	return cell{text: bytes.TrimSpace(line[at:end])}, next
}

// skipCell returns only the start of the next cell, which is quicker to find.
func skipCell(line []byte, at int, delimiter byte) (next int) {
	at = skipBlanks(line, at, delimiter)
	if at < len(line) && line[at] == '"' {
		_, next = cutCell(line, at, delimiter)
		return next
	}
	if delimiter == blank {
		for _, c := range line[at:] {
			if c == ' ' || c == '\t' {
				break
			}
			at++
		}
		next, _ = endCell(line, at, blank)
		return next
	}
	if end := bytes.IndexByte(line[at:], delimiter); end >= 0 {
		return at + end + 1
	}
	return -1
}

func closingQuote(line []byte, at int) (end int, doubled bool) {
	for ; at < len(line); at++ {
		if line[at] != '"' {
			continue
		}
		if at+1 == len(line) || line[at+1] != '"' {
			return at, doubled
		}
		at, doubled = at+1, true
	}
	return -1, doubled
}

func endsInQuote(line []byte, delimiter byte) bool {
	var c cell
	for at := 0; at >= 0; {
		c, at = cutCell(line, at, delimiter)
	}
	return c.open
}

// split returns the cells of a line, but no more than most.
func split(line []byte, delimiter byte, most int) []cell {
	cells := make([]cell, 0, min(bytes.Count(line, []byte{delimiter})+1, most, 1<<10))
	for at := 0; at >= 0 && len(cells) < most; {
		var c cell
		c, at = cutCell(line, at, delimiter)
		cells = append(cells, c)
	}
	return cells
}

// isEmpty reports whether a line has no content, and if so whether it still has cells, as ",,," does.
func isEmpty(line []byte, delimiter byte) (empty, cells bool) {
	for _, c := range line {
		switch {
		case c == '"' || c == delimiter && c != blank:
			cells = true
		case c != ' ' && c != '\t' && c != '\f':
			return false, false
		}
	}
	return true, cells
}

// commentText returns what follows the comment mark that a line begins with: #, %, //, the @ of GROMACS, or the
// fence that comes along when a table is pasted from Markdown.
func commentText(line []byte) (text []byte, ok bool) {
	line = line[skipBlanks(line, 0, blank):]
	if len(line) == 0 || line[0] != '#' && line[0] != '%' && line[0] != '@' &&
		!bytes.HasPrefix(line, []byte("//")) && !bytes.HasPrefix(line, []byte("```")) {
		return nil, false
	}
	// A spreadsheet's error values are cells: to skip their rows would bridge a gap in silence.
	for fault := range strings.FieldsSeq("#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #NV #WERT!") {
		if bytes.HasPrefix(line, []byte(fault)) {
			return nil, false
		}
	}
	if names, isFields := bytes.CutPrefix(line, []byte(fieldsMark)); isFields {
		return names, true
	}
	text = bytes.TrimLeft(line, "#%@/")
	overflow := len(line)-len(text) > 2 && len(text) > 0 && strings.IndexByte(",;\t", text[0]) >= 0
	return text, !overflow
}
