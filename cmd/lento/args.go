package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/option"
)

// usagef returns the error for a fault in the command line.
func usagef(format string, args ...any) error { return option.Invalid(fmt.Errorf(format, args...)) }

// asUsage marks err, which may be nil, as the command line's fault, unless it is that of a file which the line names.
func asUsage(err error) error {
	if err == nil || errors.As(err, new(*expansion.FileError)) {
		return err
	}
	return option.Invalid(err)
}

// onUsageError rewords the flag package's messages, which spell flags with one dash.
func onUsageError(c *cli.Context, err error, _ bool) error {
	message := strings.NewReplacer(
		"flag provided but not defined: -", "unknown flag --", "for flag -", "for --", "for -", "for --", ": parse error", "",
	).Replace(err.Error())
	return usagef("%s; see '%s --help'", message, c.Command.HelpName)
}

// flagsFirst reorders a command line as the command's words, its flags and then its files, since the parser stops at
// the first file. So flags may stand anywhere.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	flags, words, err := splitArgs(app, args[1:])
	if err != nil {
		return nil, err
	}
	if len(words) > 0 && words[0] == "help" {
		words, flags = words[1:], []string{"--help"}
	}
	path, err := commandPath(app, words, flags)
	if err != nil {
		return nil, err
	}
	files := words[len(path):]
	if slices.ContainsFunc(flags, isHelp) {
		flags, files = []string{"--help"}, nil
	}
	app.Metadata = map[string]any{givenFlags: flags}
	if len(files) > 0 {
		flags = append(flags, "--")
	}
	return slices.Concat(args[:1], path, flags, files), nil
}

// givenFlags is the key under which an app's Metadata holds the flags of the command line, each joined to its value.
const givenFlags = "flags"

// repeatedFlagWarnings returns a warning for each flag that takes one value, and was given different ones. The last one
// counts, so that a script can add to a command line that it was given.
func repeatedFlagWarnings(c *cli.Context) (warnings []string) {
	given, _ := c.App.Metadata[givenFlags].([]string)
	for _, flag := range c.Command.Flags {
		switch plainFlag(flag).(type) {
		case *cli.BoolFlag, *cli.StringSliceFlag, *cli.GenericFlag:
			continue
		}
		var values []string
		for _, word := range given {
			if name, value, _ := strings.Cut(strings.TrimLeft(word, "-"), "="); slices.Contains(flag.Names(), name) {
				values = append(values, value)
			}
		}
		values = slices.Compact(values)
		if n := len(values); n > 1 {
			warnings = append(warnings, fmt.Sprintf("--%s was given more than once, and takes one value: %q counts, and %q is ignored",
				flag.Names()[0], values[n-1], values[n-2]))
		}
	}
	return warnings
}

// splitArgs separates the flags, each joined to its value, from the other words.
func splitArgs(app *cli.App, args []string) (flags, words []string, err error) {
	known := map[string]cli.Flag{} // a name means the same kind of flag in every command
	learn := func(c *cli.Command) {
		for _, flag := range c.Flags {
			for _, name := range flag.Names() {
				known[name] = flag
			}
		}
	}
	learn(&cli.Command{Flags: []cli.Flag{cli.HelpFlag, cli.VersionFlag}})
	eachCommand(app.Commands, learn)
	for ; len(args) > 0; args = args[1:] {
		if args[0] == "--" {
			return flags, append(words, args[1:]...), nil
		} else if len(args[0]) < 2 || args[0][0] != '-' {
			words = append(words, args[0])
			continue
		}
		name, value, joined := strings.Cut(args[0], "=")
		flag := plainFlag(known[strings.TrimLeft(name, "-")])
		switch flag.(type) {
		case nil:
			return nil, nil, usagef("unknown flag %s; --help after the command lists its flags", name)
		case *cli.BoolFlag:
			flags = append(flags, args[0])
			continue
		}
		if !joined {
			args = args[1:]
			if len(args) == 0 {
				return nil, nil, usagef("%s needs a value", name)
			}
			value = args[0]
		}
		switch flag.(type) {
		case *cli.IntFlag, *cli.Uint64Flag: // the parser would read 010 as octal
			if n, err := strconv.ParseUint(value, 10, 64); err == nil {
				value = strconv.FormatUint(n, 10)
			}
		}
		flags = append(flags, name+"="+value)
	}
	return flags, words, nil
}

func isHelp(flag string) bool { return flag == "-h" || flag == "--help" || flag == "-help" }

// commandPath returns the leading words that name a command.
func commandPath(app *cli.App, words, flags []string) ([]string, error) {
	choices, depth, runnable := app.Commands, 0, false
	for ; depth < len(words); depth++ {
		i := slices.IndexFunc(choices, func(c *cli.Command) bool { return c.Name == words[depth] })
		if i < 0 {
			break
		}
		choices, runnable = choices[i].Subcommands, choices[i].Action != nil
	}
	if runnable || depth == len(words) && (depth == 0 || slices.ContainsFunc(flags, isHelp)) {
		return words[:depth], nil
	}
	var names []string
	for _, c := range choices {
		names = append(names, c.Name)
	}
	prefix := strings.Join(append([]string{app.Name}, words[:depth]...), " ")
	if depth == len(words) {
		return nil, usagef("'%s' needs one of: %s", prefix, strings.Join(names, ", "))
	}
	return nil, usagef("unknown command %q: '%s' takes one of: %s", words[depth], prefix, strings.Join(names, ", "))
}
