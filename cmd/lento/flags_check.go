package main

import (
	"slices"
	"strings"
)

// The checks in this file are those that only a command line needs. To the library a zero or an empty text means the default,
// but a user who typed one did not mean that.

// atLeast refuses a value below least for any of the named integer flags that the user gave.
func (r *run) atLeast(least int, names ...string) error {
	for _, name := range names {
		if r.IsSet(name) && r.Int(name) < least {
			return usagef("--%s must be at least %d, not %d", name, least, r.Int(name))
		}
	}
	return nil
}

// notEmpty refuses an empty value, such as an unset variable of the shell leaves, for any of the named flags.
func (r *run) notEmpty(names ...string) error {
	for _, name := range names {
		if r.IsSet(name) && r.String(name) == "" {
			return usagef("--%s needs a value", name)
		}
	}
	return nil
}

// oneOfItsWords refuses a value that is none of the words in the flag's definition.
func (r *run) oneOfItsWords(names ...string) error {
	for _, flag := range r.Command.Flags {
		name := flag.Names()[0]
		if f, ok := flag.(*wordsFlag); ok && slices.Contains(names, name) && r.IsSet(name) && !slices.Contains(f.words, r.String(name)) {
			return usagef("--%s takes %s, not %q", name, strings.Join(f.words, " or "), r.String(name))
		}
	}
	return nil
}

// needArgs checks the number of arguments. A negative most sets no limit.
func (r *run) needArgs(least, most int) error {
	if r.NArg() < least {
		return usagef("an argument is missing: the usage is '%s %s'", r.Command.HelpName, r.Command.ArgsUsage)
	}
	if most >= 0 && r.NArg() > most {
		return usagef("unexpected argument %q; see '%s --help'", r.Args().Get(most), r.Command.HelpName)
	}
	return nil
}

// needOutput checks that -o was given.
func (r *run) needOutput() error {
	if r.String("output") == "" {
		return usagef("-o is missing: the usage is '%s %s'", r.Command.HelpName, r.Command.ArgsUsage)
	}
	return nil
}
