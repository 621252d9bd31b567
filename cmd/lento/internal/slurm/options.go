package slurm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Options are a user's options for sbatch.
type Options struct {
	words    []string
	throttle string // as in %4, the most tasks of an array that run at once
}

// reserved lists the options that would break the chain of jobs, or hide it, and reservedLetters their short forms.
var reserved = []string{
	"array", "dependency", "job-name", "output", "error", "clusters", "wait", "quiet", "wrap", "test-only", "kill-on-invalid-dep",
}

const reservedLetters = "adJoeMWQ"

// isReserved reports whether an option is one of those, in any way that sbatch lets it be written. A long name may be
// cut short, as in --cluster, and a letter may follow others that take no value, as in -HW.
func isReserved(word string) bool {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		name, _, _ := strings.Cut(long, "=")
		return slices.ContainsFunc(reserved, func(full string) bool { return strings.HasPrefix(full, name) })
	}
	letters := strings.TrimLeft(word[1:], "HOsv")
	return letters != "" && strings.Contains(reservedLetters, letters[:1])
}

var throttle = regexp.MustCompile(`^--array=(%[1-9][0-9]*)$`)

// ParseOptions splits each text into words at blanks. Quotes keep a word together, and nothing is expanded.
func ParseOptions(texts ...string) (o Options, err error) {
	var words []string
	for _, text := range texts {
		more, err := fields(text)
		if err != nil {
			return o, err
		}
		words = append(words, more...)
	}
	takesValue := false
	for _, word := range words {
		isOption := len(word) > 1 && word[0] == '-' && word != "--"
		joined := strings.Contains(word, "=") || isOption && word[1] != '-' && len(word) > 2
		switch limit := throttle.FindStringSubmatch(word); {
		case limit != nil:
			o.throttle = limit[1]
		case isOption && isReserved(word):
			return o, fmt.Errorf("%s cannot be given, since lento sets up the jobs itself; of --array, only a limit such as "+
				"--array=%%4 can", word)
		case !isOption && !takesValue:
			return o, fmt.Errorf("%q is no option of sbatch; give them as in '--partition=gpu --time=2:00:00'", word)
		default:
			o.words = append(o.words, word)
		}
		takesValue = isOption && !joined
	}
	return o, nil
}

func fields(text string) (words []string, err error) {
	var (
		word  strings.Builder
		begun bool
		open  rune
	)
	for _, c := range text + " " {
		switch {
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open, begun = c, true
		case open != 0 || !unicode.IsSpace(c):
			word.WriteRune(c)
			begun = true
		case begun:
			words, begun = append(words, word.String()), false
			word.Reset()
		}
	}
	if open != 0 {
		return nil, errors.New("a quotation mark is never closed")
	}
	return words, nil
}
