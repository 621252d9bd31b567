package npy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/lento/lento/internal/files/ndarray"
)

// maxRecordsHeader leaves room for the names of a million fields.
const maxRecordsHeader = 64 << 20

// Records describes a structured array of one axis, such as pandas' to_records gives.
type Records struct {
	Fields []Field
	Size   int // of one record, in bytes
	Count  int
}

// Field is a named element of a record.
type Field struct {
	Name   string
	Type   ndarray.Type
	Offset int // in bytes
}

// HoldsRecords reports whether head begins a .npy file with a structured array.
func HoldsRecords(head []byte) bool {
	const longestPrefix = 12
	return bytes.HasPrefix(head, []byte(Magic)) &&
		bytes.Contains(head[:min(len(head), longestPrefix+len(recordsStart))], []byte(recordsStart))
}

const recordsStart = "{'descr': ["

var (
	// fieldEntry matches the name and the type of a field, as in ('price', '<f8').
	fieldEntry = regexp.MustCompile(`^\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"), '([^']*)'\)(?:, )?`)
	recordsEnd = regexp.MustCompile(`^\], 'fortran_order': (?:True|False), 'shape': \((\d+),\)`)
)

// ReadRecords is [ReadHeader] for a file of which [HoldsRecords] is true.
func ReadRecords(r io.Reader) (records Records, size int64, err error) {
	dict, size, err := readDict(r, maxRecordsHeader)
	if err != nil {
		return records, 0, err
	}
	rest := strings.TrimPrefix(dict, recordsStart)
	for entry := fieldEntry.FindStringSubmatch(rest); entry != nil; entry = fieldEntry.FindStringSubmatch(rest) {
		rest = rest[len(entry[0]):]
		if err := records.add(entry[1], entry[2]); err != nil {
			return records, 0, err
		}
	}
	end := recordsEnd.FindStringSubmatch(rest)
	if end == nil || len(records.Fields) == 0 {
		return records, 0, &TypeError{"records that are no table", "give it one axis, and each field one number or text"}
	}
	if records.Count, err = strconv.Atoi(end[1]); err != nil {
		return records, 0, errDamaged
	}
	return records, size, nil
}

// add appends a field, given the Python literal of its name. One without a name may be padding.
func (r *Records) add(literal, descr string) error {
	name, err := unquote(literal)
	if err != nil {
		return errDamaged
	}
	if digits, isPadding := strings.CutPrefix(descr, "|V"); isPadding && name == "" {
		size, err := strconv.ParseUint(digits, 10, 16)
		if err != nil {
			return errDamaged
		}
		r.Size += int(size)
		return nil
	}
	t, err := parseType(descr)
	if unusable, ok := errors.AsType[*TypeError](err); ok {
		unusable.What += fmt.Sprintf(" in the field %.60q", name)
	}
	r.Fields, r.Size = append(r.Fields, Field{name, t, r.Size}), r.Size+t.Size
	return err
}

// unquote returns the text of a Python literal in single or double quotes.
func unquote(literal string) (string, error) {
	var text []rune
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		char, _, tail, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil {
			return "", err
		}
		text, rest = append(text, char), tail
	}
	return string(text), nil
}
