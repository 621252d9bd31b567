// Package option lets an error name the options that caused it or would mend it, without deciding how they are spelled.
//
// An option has one name everywhere, in lower case with dashes, such as "class-values". The command line spells it
// --class-values, and the field of an options struct is ClassValues. A message marks it with braces:
//
//	option.Errorf("%d rows are too few; lower {neighbours}", rows)
//
// The Error method spells options as flags. [Spell] gives the same message in any other spelling.
package option

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Error is an error about options.
type Error struct {
	// Names lists the options that the message mentions, in its order.
	Names []string
	// Invalid is set if the options would be wrong for any data. The command line then exits with the status 2.
	Invalid bool

	format string
	args   []any
}

var placeholder = regexp.MustCompile(`\{[a-z][a-z0-9-]*\}`)

// Errorf is like fmt.Errorf, and takes each {name} in the format for an option. Braces in the arguments are plain text.
func Errorf(format string, args ...any) error { return newError(false, format, args) }

// Invalidf is like [Errorf], for options that would be wrong for any data.
func Invalidf(format string, args ...any) error { return newError(true, format, args) }

// Invalid marks err as caused by options that would be wrong for any data. It returns nil for nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Names: Names(err), Invalid: true, format: "%w", args: []any{err}}
}

func newError(invalid bool, format string, args []any) error {
	e := &Error{Invalid: invalid, format: format, args: args}
	for _, marked := range placeholder.FindAllString(format, -1) {
		e.Names = append(e.Names, strings.Trim(marked, "{}"))
	}
	return e
}

func (e *Error) Error() string { return e.formatted(Flag).Error() }

// Unwrap returns the errors that the format wraps with %w.
func (e *Error) Unwrap() []error { return wrapped(e.formatted(Flag)) }

func (e *Error) formatted(spell func(name string) string) error {
	format := placeholder.ReplaceAllStringFunc(e.format, func(marked string) string {
		return strings.ReplaceAll(spell(strings.Trim(marked, "{}")), "%", "%%")
	})
	return fmt.Errorf(format, e.args...)
}

// IsInvalid reports whether err, or any error that it wraps, is an [Error] with Invalid set.
func IsInvalid(err error) bool {
	if e, ok := err.(*Error); ok && e.Invalid { //nolint:errorlint // the loop below visits the wrapped errors
		return true
	}
	for _, inner := range wrapped(err) {
		if IsInvalid(inner) {
			return true
		}
	}
	return false
}

// Flag spells an option as the command line does.
func Flag(name string) string { return "--" + name }

// Spell returns the message of err, with the options in it and in every error that it wraps spelled by spell.
func Spell(err error, spell func(name string) string) string {
	switch e := err.(type) { //nolint:errorlint // the loop below visits the wrapped errors
	case renamed:
		return Spell(e.err, func(name string) string { return spell(e.rename(name)) })
	case *Error:
		err = e.formatted(spell)
	}
	message := err.Error()
	for _, inner := range wrapped(err) {
		message = strings.Replace(message, inner.Error(), Spell(inner, spell), 1)
	}
	return message
}

// Names lists the options that err, or any error that it wraps, mentions.
func Names(err error) (names []string) {
	Spell(err, func(name string) string {
		names = append(names, name)
		return Flag(name)
	})
	return names
}

// Rename returns err with its options under other names. A job uses it when it has passed one of its own options on
// as another, such as "test-labels" as "labels".
func Rename(err error, rename func(name string) string) error { return renamed{err, rename} }

type renamed struct {
	err    error
	rename func(string) string
}

func (r renamed) Error() string { return Spell(r, Flag) }
func (r renamed) Unwrap() error { return r.err }

// wrapped returns the errors that err wraps directly.
func wrapped(err error) []error {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return several.Unwrap()
	}
	if inner := errors.Unwrap(err); inner != nil {
		return []error{inner}
	}
	return nil
}
